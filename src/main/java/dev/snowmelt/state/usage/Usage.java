package dev.snowmelt.state.usage;

import static java.util.Objects.requireNonNullElse;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What work on tables has moved and cost.
 *
 * @param batches how many were committed
 * @param billedUnknown whether BigQuery has hidden the bill of a job, which is then not in {@code
 *     bytesBilled}
 * @param warehouseMillis how long the queries in Snowflake took
 */
@RecordBuilder
public record Usage(
    long batches,
    long rows,
    long bytesUnloaded,
    long bytesBilled,
    boolean billedUnknown,
    long warehouseMillis)
    implements UsageBuilder.With {
  public static final Usage NONE = new Usage(0, 0, 0, 0, false, 0);

  /**
   * {@code bytes} is null if BigQuery hides it, as it does for a table with row access policies.
   */
  public static Usage billed(@Nullable Long bytes) {
    return NONE.withBytesBilled(requireNonNullElse(bytes, 0L)).withBilledUnknown(bytes == null);
  }

  public Usage plus(Usage other) {
    return combine(other, Long::sum);
  }

  public Usage times(double factor) {
    return combine(NONE, (figure, zero) -> Math.round(figure * factor));
  }

  private Usage combine(Usage other, LongBinaryOperator by) {
    return new Usage(
        by.applyAsLong(batches, other.batches),
        by.applyAsLong(rows, other.rows),
        by.applyAsLong(bytesUnloaded, other.bytesUnloaded),
        by.applyAsLong(bytesBilled, other.bytesBilled),
        billedUnknown || other.billedUnknown,
        by.applyAsLong(warehouseMillis, other.warehouseMillis));
  }
}
