package dev.snowmelt.plan.survey;

import dev.snowmelt.table.Digest;
import java.time.Duration;
import java.time.Instant;

/**
 * Spreads over runs what is too costly to read on each of them. Every item has its own moments, one
 * period apart, and is due if one of them has passed since it was last found current.
 */
public final class Rotation {
  private static final long PERIOD_SECONDS = Duration.ofHours(4).toSeconds();

  private Rotation() {}

  public static boolean due(Object item, Instant last, Instant now) {
    long offset = Long.parseLong(Digest.of(item.toString(), 8), 16);
    return (last.getEpochSecond() + offset) / PERIOD_SECONDS
        != (now.getEpochSecond() + offset) / PERIOD_SECONDS;
  }
}
