package dev.snowmelt.state;

import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Ranges;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Which of a table's rows a batch moves. How they are written is up to its write mode.
 *
 * @param from the watermark since which an increment takes the changes; null for a full copy
 * @param reason why the batch is a full copy; null for an increment
 * @param totals null unless fingerprints of the source's rows are stored under the batch's id
 * @param partial null unless those have shown that some of the destination's rows can stay
 */
public record Scope(
    @Nullable Instant from,
    @Nullable FullCopyReason reason,
    @Nullable Totals totals,
    @Nullable Partial partial) {

  /**
   * What a table's fingerprints add up to.
   *
   * @param partitions how many have rows; one if the destination has no partitions
   * @param stamped the columns to which the last build gave a new value in every row
   */
  public record Totals(long rows, int partitions, List<Identifier> stamped) {}

  /**
   * The part of a full copy that has to move.
   *
   * @param by null if nothing differs
   * @param keys of the ranges to replace, or to delete if the source no longer has rows in them
   * @param rows how many the source has in those; null if the batch was planned in format 2
   * @param kept how many ranges stay
   */
  public record Partial(@Nullable Ranges by, List<String> keys, @Nullable Long rows, int kept) {}

  public static Scope changesSince(Instant watermark) {
    return new Scope(watermark, null, null, null);
  }

  public static Scope everyRow(FullCopyReason reason) {
    return new Scope(null, reason, null, null);
  }

  /** This full copy, with what its fingerprints have shown. */
  public Scope compared(@Nullable Totals newTotals, @Nullable Partial newPartial) {
    return new Scope(null, reason, newTotals, newPartial);
  }

  /** Whether it is a full copy that moves every row. */
  public boolean whole() {
    return reason != null && partial == null;
  }

  /** Whether it is a full copy in which nothing differs, so that only the watermark moves. */
  public boolean nothing() {
    return partial != null && partial.keys().isEmpty();
  }
}
