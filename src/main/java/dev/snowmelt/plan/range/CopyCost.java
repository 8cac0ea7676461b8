package dev.snowmelt.plan.range;

import dev.snowmelt.spi.Source;
import dev.snowmelt.state.usage.Tariff;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.range.Ranges;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What each way to make a full copy costs in egress and in BigQuery, by BigQuery's documented
 * formula and without its minimums.
 *
 * @param differences those of every column, among them the partition column's
 */
public record CopyCost(
    Table table, Tariff prices, Source.Hashes taken, List<Difference> differences) {
  /** How many of BigQuery's logical bytes make one byte of Parquet, in a usual table. */
  public static final int COMPRESSION = 4;

  /** BigQuery lets one statement change no more partitions. */
  private static final int MAX_PARTITIONS = 4000;

  /**
   * The destination.
   *
   * @param bytesPerRow in BigQuery's logical bytes
   * @param partitions a range for each of its partitions; null if it has none that ranges can
   *     follow
   * @param hasRangeColumn whether any of its columns can be divided into ranges
   */
  public record Table(
      Layout layout,
      double bytesPerRow,
      @Nullable Ranges partitions,
      boolean clustered,
      boolean hasRangeColumn) {}

  /** Emptying a table is free, but a merge reads all of it and may rewrite all of it. */
  double ofWhole() {
    long rows = taken.total().rows();
    return toMove(rows) + (merges() ? 2 * toRead(rows) : 0);
  }

  /** A DELETE pays for the column that it tests, and for the partitions that it changes. */
  double of(Difference some) {
    double touched =
        toRead(
            touchedPartitions(some)
                .map(found -> Math.max(found.rows(), some.rows()))
                .orElse(taken.total().rows()));
    if (merges()) {
      return toMove(some.rows()) + 2 * touched;
    }
    boolean deletesForFree = some.ranges().equals(table.partitions()) && !table.clustered();
    return toMove(some.rows())
        + (deletesForFree ? 0 : touched * (1 + 1.0 / table.layout().columns().size()));
  }

  boolean allowed(Difference some) {
    return table.partitions() == null
        || touchedPartitions(some)
                .map(Difference::replaced)
                .orElse(taken.rangeCount(table.partitions()).orElse(Integer.MAX_VALUE))
            <= MAX_PARTITIONS;
  }

  /** Empty if BigQuery cannot skip partitions, since the ranges are of another column. */
  private Optional<Difference> touchedPartitions(Difference some) {
    return differences.stream()
        .filter(other -> other.ranges().equals(table.partitions()))
        .filter(partitions -> partitions.ranges().column().equals(some.ranges().column()))
        .findFirst();
  }

  /** Rows are unloaded, and then read from the work table. */
  private double toMove(long rows) {
    return rows * table.bytesPerRow() / COMPRESSION * prices.perByteUnloaded() + toRead(rows);
  }

  private double toRead(long rows) {
    return rows * table.bytesPerRow() * prices.perByteBilled();
  }

  private boolean merges() {
    return table.layout().writeMode().mergesFullCopies();
  }
}
