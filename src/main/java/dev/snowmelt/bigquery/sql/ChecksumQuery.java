package dev.snowmelt.bigquery.sql;

import dev.snowmelt.table.Column;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceType.Kind;
import dev.snowmelt.table.TargetType;
import java.util.ArrayList;
import java.util.List;

/** BigQuery's side of a verification. It must agree, value for value, with Snowflake's. */
public final class ChecksumQuery {
  private ChecksumQuery() {}

  public static String sql(SqlTable table, Layout layout, List<Column> columns) {
    String current = WriteSql.of(layout.writeMode()).current(layout);
    List<String> values = new ArrayList<>();
    List<String> hashes = new ArrayList<>();
    List<String> row = new ArrayList<>();
    List<String> sums = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      // Short aliases keep the statement of a wide table within BigQuery's 1 MB.
      values.add(table.value(column) + " AS c" + i);
      hashes.add("TO_HEX(MD5(" + canonical(column, "c" + i) + ")) AS h" + i);
      row.add("IFNULL(h" + i + ", '-')");
      sums.add(sum("h" + i));
    }
    return """
        SELECT
          COUNT(*),
          %s,
          %s
        FROM (
          SELECT
            %s
          FROM (
            SELECT %s
            FROM %s AS t%s))"""
        .formatted(
            sum("TO_HEX(MD5(CONCAT('row', " + String.join(", ", row) + ")))"),
            String.join(",\n  ", sums),
            String.join(",\n    ", hashes),
            String.join(", ", values),
            table.name(),
            current == null
                ? table.whereEveryRow()
                : " WHERE " + BatchSql.and(current, table.everyRow()));
  }

  private static String sum(String hash) {
    return "IFNULL(SUM(CAST(CAST(CONCAT('0x', SUBSTR("
        + hash
        + ", 1, 15)) AS INT64) AS BIGNUMERIC)), 0)";
  }

  private static String canonical(Column column, String x) {
    if (!column.comparable()) {
      return "IF(" + x + " IS NULL, NULL, 'set')";
    }
    if (column.unloadedType().kind() == Kind.FLOAT) {
      return exactly(column.type() == TargetType.FLOAT64 ? x : "SAFE_CAST(" + x + " AS FLOAT64)");
    }
    return switch (column.type()) {
      case STRING -> x;
      case INT64, NUMERIC, BIGNUMERIC, BOOL, DATE -> "CAST(" + x + " AS STRING)";
      case FLOAT64 -> "CAST(SAFE_CAST(CAST(" + x + " AS STRING) AS BIGNUMERIC) AS STRING)";
      case BYTES -> "TO_BASE64(" + x + ")";
      case TIME -> "FORMAT_TIME('%H:%M:%E6S', " + x + ")";
      case DATETIME -> "FORMAT_DATETIME('%E4Y-%m-%d %H:%M:%E6S', " + x + ")";
      case TIMESTAMP -> "FORMAT_TIMESTAMP('%E4Y-%m-%d %H:%M:%E6S', " + x + ", 'UTC')";
      case JSON, GEOGRAPHY -> throw new IllegalArgumentException("not comparable");
    };
  }

  /** A float as a whole mantissa and a power of two. */
  private static String exactly(String x) {
    String exponent =
        "GREATEST(-1022, LEAST(1023, FLOOR(LN(ABS(%s)) / LN(2) + 0.3137)))".formatted(x);
    return ("CASE WHEN IS_NAN(%1$s) THEN 'nan' WHEN IS_INF(%1$s) THEN IF(%1$s > 0, 'inf', '-inf')"
            + " WHEN %1$s = 0 THEN '0'"
            + " ELSE CONCAT(CAST(CAST(%1$s / POW(2, %2$s) * 9007199254740992 AS INT64) AS STRING),"
            + " 'p', CAST(CAST(%2$s AS INT64) AS STRING)) END")
        .formatted(x, exponent);
  }
}
