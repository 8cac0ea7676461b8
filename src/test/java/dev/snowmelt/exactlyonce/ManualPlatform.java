package dev.snowmelt.exactlyonce;

import com.google.common.util.concurrent.MoreExecutors;
import dev.snowmelt.spi.Platform;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A platform with one thread, whose stopwatch moves only when it sleeps or is told to. A stalled
 * instance therefore wakes believing that no time has passed, which is the worst case.
 */
final class ManualPlatform implements Platform {
  /** Ends an instance. It is an error so that the product cannot catch it. */
  static final class Killed extends Error {
    private static final long serialVersionUID = 1;
  }

  /** Lets time pass outside the instance. */
  interface Sleep {
    void through(Duration time) throws InterruptedException;
  }

  private final Sleep sleep;
  private final AtomicLong nanos = new AtomicLong();
  private final List<Runnable> timers = new CopyOnWriteArrayList<>();
  private volatile boolean dead;
  private volatile boolean threaded;

  ManualPlatform(Sleep sleep) {
    this.sleep = sleep;
  }

  /** Moves the stopwatch on, and no service's clock. */
  void skip(Duration time) {
    nanos.addAndGet(time.toNanos());
  }

  /** Uses up the time of any call that is under way. */
  void useUpTime() {
    skip(Duration.ofHours(2));
  }

  /** From now on tables queue for real threads. */
  void useThreads() {
    threaded = true;
  }

  void kill() {
    dead = true;
  }

  boolean dead() {
    return dead;
  }

  void requireAlive() {
    if (dead) {
      throw new Killed();
    }
  }

  @Override
  public Duration elapsed() {
    requireAlive();
    return Duration.ofNanos(nanos.get());
  }

  @Override
  public void sleep(Duration time) throws InterruptedException {
    requireAlive();
    sleep.through(time);
    nanos.addAndGet(time.toNanos());
    timers.forEach(Runnable::run);
  }

  /** The task runs in a thread that sleeps, when that wakes. */
  @Override
  public Timer repeat(Duration interval, Runnable task) {
    var due = new AtomicLong(nanos.get() + interval.toNanos());
    Runnable timer =
        () -> {
          if (nanos.get() >= due.get()) {
            due.set(nanos.get() + interval.toNanos());
            task.run();
          }
        };
    timers.add(timer);
    return () -> timers.remove(timer);
  }

  @Override
  public ExecutorService threads(int count) {
    return threaded ? REAL.threads(count) : MoreExecutors.newDirectExecutorService();
  }
}
