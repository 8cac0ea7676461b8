package dev.snowmelt.action;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.error.OutOfTimeException;
import dev.snowmelt.spi.Platform;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Works on many tables at once. Each warehouse has threads of its own, so an unload never waits for
 * a BigQuery job, unless {@code max_parallel_tables} puts one limit on both.
 */
public final class TableScheduler {
  /** Four times what a warehouse runs at once, so that its queue never empties. */
  private static final int SNOWFLAKE_THREADS = 32;

  private static final int BIGQUERY_THREADS = 64;

  /** The warehouse that a task is waiting for. */
  public enum Queue {
    SNOWFLAKE,
    BIGQUERY
  }

  /** Work that goes from queue to queue. */
  public interface Task {
    /** The warehouse that its next piece of work is for; empty when there is no more. */
    Optional<Queue> queue();

    /** Does that piece of work, and never throws. */
    void advance();
  }

  private final ExecutorService snowflake;
  private final ExecutorService bigQuery;
  private final boolean shared;
  private final CountDownLatch unfinished;

  private TableScheduler(Platform platform, @Nullable Integer limit, int tasks) {
    shared = limit != null;
    snowflake = platform.threads(limit != null ? limit : SNOWFLAKE_THREADS);
    bigQuery = shared ? snowflake : platform.threads(BIGQUERY_THREADS);
    unfinished = new CountDownLatch(tasks);
  }

  /** Starts the tasks in order, at most {@code limit} at once, and returns when all have ended. */
  public static void run(Platform platform, @Nullable Integer limit, List<? extends Task> tasks) {
    var scheduler = new TableScheduler(platform, limit, tasks.size());
    try {
      tasks.forEach(scheduler::enqueue);
      scheduler.unfinished.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new OutOfTimeException();
    } finally {
      scheduler.snowflake.shutdownNow();
      scheduler.bigQuery.shutdownNow();
    }
  }

  /** Does one piece of work, which must not throw, for each item. */
  public static <T> void each(CallContext context, Collection<T> items, Consumer<T> work) {
    class OneStep implements Task {
      private final T item;
      private boolean done;

      OneStep(T item) {
        this.item = item;
      }

      @Override
      public Optional<Queue> queue() {
        return done ? Optional.empty() : Optional.of(Queue.SNOWFLAKE);
      }

      @Override
      public void advance() {
        done = true;
        work.accept(item);
      }
    }
    run(
        context.platform(),
        context.transfer().timing().maxParallelTables(),
        items.stream().map(OneStep::new).toList());
  }

  private void enqueue(Task task) {
    task.queue()
        .filter(queue -> !snowflake.isShutdown())
        .map(queue -> queue == Queue.SNOWFLAKE ? snowflake : bigQuery)
        .ifPresentOrElse(threads -> threads.execute(() -> advance(task)), unfinished::countDown);
  }

  private void advance(Task task) {
    boolean requeued = false;
    try {
      task.advance();
      if (shared && task.queue().equals(Optional.of(Queue.BIGQUERY))) {
        task.advance();
      }
      enqueue(task);
      requeued = true;
    } finally {
      if (!requeued) {
        unfinished.countDown();
      }
    }
  }
}
