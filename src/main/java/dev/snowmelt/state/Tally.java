package dev.snowmelt.state;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What applying a batch did and cost.
 *
 * @param bytesBilled null if BigQuery hides it
 * @param lostNanoseconds by column, how many values had digits beyond the microsecond
 */
public record Tally(Rows rows, Map<String, Long> lostNanoseconds, @Nullable Long bytesBilled) {
  public static final Tally NOTHING = new Tally(new Rows(0, 0, 0), Map.of(), 0L);

  /** With what another job of the batch was billed. */
  public Tally alsoBilled(@Nullable Long more) {
    return new Tally(
        rows, lostNanoseconds, bytesBilled == null || more == null ? null : bytesBilled + more);
  }

  /**
   * Rows changed. A full copy inserts all of its rows; to a mirror an update is a delete and an
   * insert.
   */
  public record Rows(long inserted, long updated, long deleted) {
    public long total() {
      return inserted + updated + deleted;
    }

    /** Counts a delete and an insert as one row, since to a mirror they are an update. */
    public long touched() {
      return updated + Math.max(inserted, deleted);
    }

    public Rows plus(Rows other) {
      return new Rows(inserted + other.inserted, updated + other.updated, deleted + other.deleted);
    }
  }
}
