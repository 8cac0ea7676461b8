package dev.snowmelt.spi;

import com.google.common.collect.Comparators;
import dev.snowmelt.error.OutOfTimeException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/**
 * The time that a call has left. All waiting goes through it, and ends with {@link
 * OutOfTimeException}.
 */
public final class Deadline {
  private static final Duration SHORTEST_POLL = Duration.ofMillis(25);
  private static final Duration LONGEST_POLL = Duration.ofSeconds(5);

  /** Keeps a call's polls, all together, under BigQuery's 100 requests a second for one user. */
  private static final Duration POLL_PER_WAITER = Duration.ofMillis(12);

  private final Platform platform;
  private final Duration budget;
  private final AtomicInteger waiters = new AtomicInteger();
  private volatile Duration end;

  public Deadline(Platform platform, Duration budget) {
    this.platform = platform;
    this.budget = budget;
    this.end = platform.elapsed().plus(budget);
  }

  /** The time that there was at first. */
  public Duration budget() {
    return budget;
  }

  /** Negative once the deadline has passed. */
  public Duration remaining() {
    return end.minus(platform.elapsed());
  }

  public void expire() {
    end = Comparators.min(end, platform.elapsed());
  }

  public void check() {
    if (remaining().compareTo(Duration.ZERO) <= 0) {
      throw new OutOfTimeException();
    }
  }

  public void pause(Duration time) {
    check();
    try {
      platform.sleep(Comparators.min(time, remaining()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new OutOfTimeException();
    }
    check();
  }

  /** Waits before trying again something that has failed this many times. */
  public void backOff(int failures) {
    pause(Duration.ofMillis(500L << (2 * Math.min(failures - 1, 3))));
  }

  /**
   * Polls, at least once, until there is a result. The wait adds at most a twentieth to a long job.
   */
  public <T> T await(Supplier<Optional<T>> poll) {
    Duration started = platform.elapsed();
    waiters.incrementAndGet();
    try {
      while (true) {
        Optional<T> result = poll.get();
        if (result.isPresent()) {
          return result.get();
        }

        Duration byAge = platform.elapsed().minus(started).dividedBy(20);
        Duration floor =
            Comparators.max(SHORTEST_POLL, POLL_PER_WAITER.multipliedBy(waiters.get()));
        pause(Comparators.max(floor, Comparators.min(byAge, LONGEST_POLL)));
      }
    } finally {
      waiters.decrementAndGet();
    }
  }
}
