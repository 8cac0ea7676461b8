package dev.snowmelt.call;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.error.OutOfTimeException;
import dev.snowmelt.spi.Platform;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/** Work that many tables need and only the first does. A failure, too, is shared. */
public final class Lazy<T> {
  private static final int MAP_THREADS = 16;

  private final FutureTask<T> task;

  public Lazy(Callable<T> work) {
    task = new FutureTask<>(work);
  }

  public static Lazy<?> of(Runnable work) {
    return new Lazy<>(Executors.callable(work, true));
  }

  /** Does blocking work side by side. The results are in order, and the first failure is thrown. */
  public static <I, T> List<T> map(List<I> inputs, Function<I, T> work) {
    ExecutorService threads = Platform.REAL.threads(MAP_THREADS);
    try {
      List<Lazy<T>> tasks =
          inputs.stream().map(input -> new Lazy<T>(() -> work.apply(input))).toList();
      tasks.forEach(one -> threads.execute(one.task));
      return tasks.stream().map(Lazy::get).toList();
    } finally {
      threads.shutdownNow();
    }
  }

  /** Starts the work ahead of need. */
  public Lazy<T> start(Platform platform) {
    ExecutorService thread = platform.threads(1);
    thread.execute(task);
    thread.shutdown();
    return this;
  }

  public T get() {
    task.run();
    return getWithin(Duration.ofNanos(Long.MAX_VALUE));
  }

  /** The result of work that was started. If it takes longer than this, it is interrupted. */
  @CanIgnoreReturnValue
  public T getWithin(Duration limit) {
    try {
      return task.get(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      Throwables.throwIfUnchecked(requireNonNullElse(e.getCause(), e));
      throw new IllegalStateException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new OutOfTimeException();
    } catch (TimeoutException e) {
      task.cancel(true);
      throw new OutOfTimeException();
    }
  }
}
