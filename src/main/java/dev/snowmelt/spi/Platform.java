package dev.snowmelt.spi;

import dev.snowmelt.error.OutOfTimeException;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The instance's stopwatch and threads. Dates come from the services, never from here. */
public interface Platform {
  Platform REAL =
      new Platform() {
        /**
         * One table's fingerprints can take 15 MB, and an instance has 1 GiB for all of its calls.
         */
        private final Semaphore fingerprinted = new Semaphore(12);

        @Override
        public <T> T holdingFingerprints(Supplier<T> work) {
          try {
            fingerprinted.acquire();
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new OutOfTimeException();
          }
          try {
            return work.get();
          } finally {
            fingerprinted.release();
          }
        }

        @Override
        public Duration elapsed() {
          return Duration.ofNanos(System.nanoTime());
        }

        @Override
        public void sleep(Duration time) throws InterruptedException {
          TimeUnit.NANOSECONDS.sleep(time.toNanos());
        }

        @Override
        public ExecutorService threads(int count) {
          return Executors.newFixedThreadPool(count);
        }

        @Override
        public Timer repeat(Duration interval, Runnable task) {
          ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
          var unused =
              thread.scheduleWithFixedDelay(
                  task, interval.toNanos(), interval.toNanos(), TimeUnit.NANOSECONDS);
          return thread::shutdown;
        }
      };

  /** Time since an arbitrary moment. */
  Duration elapsed();

  void sleep(Duration time) throws InterruptedException;

  ExecutorService threads(int count);

  /**
   * Does work that holds a table's fingerprints, once the instance has memory for them. Never nest
   * it.
   */
  default <T> T holdingFingerprints(Supplier<T> work) {
    return work.get();
  }

  /** Runs a task, which must not throw, at this interval until the timer is closed. */
  Timer repeat(Duration interval, Runnable task);

  /** Work that repeats. */
  interface Timer extends AutoCloseable {
    @Override
    void close();
  }
}
