package dev.snowmelt.action.status;

import java.time.LocalDate;

/**
 * What a table or a transfer moved and cost on one day, in UTC.
 *
 * @param billedUnknown whether BigQuery hid a bill, which is then not in {@code bytesBilled}
 * @param warehouseSeconds a transfer's is the time that Snowflake billed; a table's is the time
 *     that its queries took, which is in no table's dollars
 */
public record DailyUsage(
    LocalDate day,
    long rows,
    long bytesUnloaded,
    long bytesBilled,
    boolean billedUnknown,
    long warehouseSeconds,
    double dollars) {}
