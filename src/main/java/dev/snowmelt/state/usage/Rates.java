package dev.snowmelt.state.usage;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.LongSummaryStatistics;
import org.jspecify.annotations.Nullable;

/**
 * What a transfer's Snowflake account pays for, at list prices.
 *
 * @param egressPerTb in dollars, from the account's cloud and region to the destination's location
 * @param autoSuspendSeconds 0 if the warehouse never suspends
 */
public record Rates(double egressPerTb, double creditsPerHour, int autoSuspendSeconds) {
  /**
   * Until a run has asked Snowflake: an account on AWS, with the warehouse that {@code init}
   * creates.
   */
  public static final Rates ASSUMED = new Rates(90, 1, 30);

  /** How many tables a run unloads at once. */
  private static final int AT_ONCE = 32;

  /** Snowflake bills at least a minute each time that a warehouse wakes. */
  private static final long LEAST_SECONDS = 60;

  /**
   * How long a run keeps the warehouse busy, if its tables' queries take this long.
   *
   * @param limit {@code max_parallel_tables}, if that is set
   */
  public static Duration busy(LongSummaryStatistics millis, @Nullable Integer limit) {
    return Duration.ofMillis(
        Math.max(
            0,
            Math.max(
                millis.getMax(),
                millis.getSum() / Math.min(AT_ONCE, requireNonNullElse(limit, AT_ONCE)))));
  }

  /**
   * The time that one run adds to the bill, if Snowmelt alone wakes the warehouse.
   *
   * @param sinceLastWork from the end of the last run's work to the end of this one's. The
   *     warehouse cannot have been awake for longer
   */
  public long secondsAwake(Duration busy, Duration sinceLastWork) {
    long untilSuspended =
        autoSuspendSeconds == 0 ? Long.MAX_VALUE : busy.toSeconds() + autoSuspendSeconds;
    return Math.max(LEAST_SECONDS, Math.min(untilSuspended, sinceLastWork.toSeconds()));
  }
}
