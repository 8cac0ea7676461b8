package dev.snowmelt.state.usage;

import java.util.LongSummaryStatistics;

/**
 * What a transfer's Snowflake account pays for, at list prices.
 *
 * @param egressPerTb in dollars, from the account's cloud and region to the destination's location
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
   * The time that one run is billed for, if it alone wakes the warehouse and its tables wait this
   * long.
   */
  public long secondsAwake(LongSummaryStatistics millis) {
    long busy = Math.max(millis.getMax(), millis.getSum() / AT_ONCE) / 1000;
    return millis.getSum() == 0 ? 0 : Math.max(LEAST_SECONDS, busy + autoSuspendSeconds);
  }
}
