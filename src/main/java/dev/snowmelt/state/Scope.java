package dev.snowmelt.state;

import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.range.RangeSelection;
import dev.snowmelt.table.range.WholeBecause;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which of a table's rows a batch moves. How they are written is up to its write mode. */
public sealed interface Scope {
  /** An increment: the changes since a watermark. */
  record Changes(Instant from) implements Scope {}

  /** A batch that makes the destination equal to the source, whatever it held. */
  sealed interface FullCopy extends Scope {
    @Override
    FullCopyReason reason();
  }

  /** A full copy that moves every row, with no fingerprints of them. */
  record EveryRow(FullCopyReason reason, WholeBecause because) implements FullCopy {}

  /** A full copy whose source has been fingerprinted. */
  sealed interface Compared extends FullCopy {
    Totals totals();
  }

  /** It moves every row, and its fingerprints serve the next copy. */
  record EveryRange(FullCopyReason reason, Totals totals, WholeBecause because)
      implements Compared {}

  /**
   * It replaces the rows of some ranges, and keeps the others.
   *
   * @param rows how many the source has in those; null if the batch was planned in format 2
   * @param replaced how many ranges it writes or empties
   * @param kept how many stay
   */
  record SomeRanges(
      FullCopyReason reason,
      Totals totals,
      RangeSelection selection,
      @Nullable Long rows,
      int replaced,
      int kept)
      implements Compared {}

  /** Nothing differs, so only the watermark moves. */
  record NoRange(FullCopyReason reason, Totals totals) implements Compared {}

  /**
   * What a batch's fingerprints add up to.
   *
   * @param slot in which they are {@linkplain Fingerprints.Place stored}
   * @param partitions how many have rows; one if the destination has no partitions
   * @param stamped the columns to which the last build gave a new value in every row
   */
  record Totals(int slot, long rows, int partitions, List<Identifier> stamped) {}

  static Scope changesSince(Instant watermark) {
    return new Changes(watermark);
  }

  /** Every full copy starts as this. Comparing fingerprints may then narrow it. */
  static Scope everyRow(FullCopyReason reason) {
    return new EveryRow(reason, WholeBecause.of(reason));
  }

  /** Why it is a full copy; null for an increment. */
  default @Nullable FullCopyReason reason() {
    return null;
  }

  /** Why it moves every row; null if it does not. */
  default @Nullable WholeBecause because() {
    return null;
  }

  /** Whether it is a full copy that moves every row. */
  default boolean whole() {
    return this instanceof EveryRow || this instanceof EveryRange;
  }
}
