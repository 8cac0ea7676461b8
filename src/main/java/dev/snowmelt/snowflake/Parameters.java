package dev.snowmelt.snowflake;

import dev.snowmelt.table.Column;
import dev.snowmelt.table.SourceType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The Snowflake parameters that Snowmelt overrides. Snowflake evaluates a view under its reader's
 * time zone and formats, so the session leaves those as the user has them.
 */
final class Parameters {
  static final Map<String, String> SESSION =
      Map.ofEntries(
          Map.entry("QUOTED_IDENTIFIERS_IGNORE_CASE", "false"),
          Map.entry("ENABLE_UNLOAD_PHYSICAL_TYPE_OPTIMIZATION", "false"),
          Map.entry("ROWS_PER_RESULTSET", "0"),
          // Otherwise a SQL NULL in an array is written as undefined, which is not JSON.
          Map.entry("STRICT_JSON_OUTPUT", "true"),
          // Otherwise the fingerprint of an idle view wakes the warehouse.
          Map.entry("USE_CACHED_RESULT", "true"),
          // An unload must outlive the call that started it.
          Map.entry("ABORT_DETACHED_QUERY", "false"),
          // Arrow results need JVM flags that Cloud Functions does not set.
          Map.entry("JDBC_QUERY_RESULT_FORMAT", "JSON"),
          Map.entry("CLIENT_TELEMETRY_ENABLED", "false"));

  /** TO_JSON takes no format, so only these fix the dates, times and bytes inside a VARIANT. */
  static final Map<String, String> FIXED_FORMATS =
      Map.of(
          "TIMEZONE", "UTC",
          "DATE_OUTPUT_FORMAT", ParquetValue.DATE,
          "TIME_OUTPUT_FORMAT", ParquetValue.TIME,
          "TIMESTAMP_NTZ_OUTPUT_FORMAT", ParquetValue.LOCAL,
          "TIMESTAMP_LTZ_OUTPUT_FORMAT", ParquetValue.ZONED,
          "TIMESTAMP_TZ_OUTPUT_FORMAT", ParquetValue.ZONED,
          "BINARY_OUTPUT_FORMAT", "HEX");

  private Parameters() {}

  /** The parameters of one statement that reads these columns. */
  static Map<String, String> ofQuery(Catalog.Form form, List<Column> columns) {
    Map<String, String> parameters = new HashMap<>();
    // A value's hash must be the same in every table and view, or they could not be joined.
    if (form != Catalog.Form.VIEW || columns.stream().anyMatch(Parameters::hashesJson)) {
      parameters.putAll(FIXED_FORMATS);
    }
    // A change to an external table's files does not end its cached results.
    if (form == Catalog.Form.EXTERNAL) {
      parameters.put("USE_CACHED_RESULT", "false");
    }
    return parameters;
  }

  private static boolean hashesJson(Column column) {
    return column.hashed() && column.source().type().kind() == SourceType.Kind.VARIANT;
  }
}
