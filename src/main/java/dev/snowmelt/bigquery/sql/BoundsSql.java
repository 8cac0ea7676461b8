package dev.snowmelt.bigquery.sql;

import dev.snowmelt.table.Column;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.TargetType;
import java.util.ArrayList;
import java.util.List;

/**
 * Filters for the columns of which any function stops pruning. Each passes at least the values that
 * a query selects, and keeps its variables under BigQuery's limit of 1 MB.
 */
final class BoundsSql {
  private static final int INTERVALS = 16;

  /**
   * Lists the values of the partitions that have the fewest. Intervals cover the other partitions,
   * and leave out the widest gaps between them.
   */
  private static final String NUMBERS =
      """
      SET ({variables}) = (
        WITH parts AS (
          SELECT {part} AS part, MIN(id) AS low, MAX(id) AS high,
            COUNT(DISTINCT id) AS size, ARRAY_AGG(DISTINCT id LIMIT 100) AS ids
          FROM (
            SELECT {value} AS id
            FROM {from})
          WHERE id IS NOT NULL
          GROUP BY part),
        sized AS (SELECT *, size <= 100 AND SUM(size) OVER (ORDER BY size, part) <= 10000 AS listed FROM parts),
        gaps AS (SELECT *, part - LAG(part) OVER (PARTITION BY listed ORDER BY part) AS gap FROM sized),
        cuts AS (SELECT *, NOT listed AND ROW_NUMBER() OVER (PARTITION BY listed ORDER BY gap DESC) < {most} AS cut FROM gaps),
        runs AS (SELECT *, IF(listed, NULL, COUNTIF(cut) OVER (ORDER BY part)) AS run FROM cuts)
        SELECT AS STRUCT ARRAY_CONCAT_AGG(IF(listed, ids, NULL)),
          {bounds}
        FROM runs);
      """;

  private BoundsSql() {}

  static String partition(Partitioning.ByNumber by, String x) {
    return "DIV(LEAST(GREATEST(%s, %s), %s), %s)".formatted(x, by.start(), by.end(), by.interval());
  }

  static PartitionSql ofNumbers(
      BatchSql sql, Column column, Partitioning.ByNumber by, String value, String from) {
    String held = sql.target().value(column);
    String listed = sql.variable("listed");
    List<String> variables = new ArrayList<>();
    List<String> bounds = new ArrayList<>();
    List<String> filters = new ArrayList<>(List.of(held + " IN UNNEST(" + listed + ")"));
    for (int run = 0; run < INTERVALS; run++) {
      String low = sql.variable("low" + run);
      String high = sql.variable("high" + run);
      variables.add(low + ", " + high);
      bounds.add("MIN(IF(run = %1$s, low, NULL)), MAX(IF(run = %1$s, high, NULL))".formatted(run));
      filters.add("%s BETWEEN %s AND %s".formatted(held, low, high));
    }
    String names = String.join(", ", variables);
    return new PartitionSql(
        "DECLARE %s ARRAY<INT64>;\nDECLARE %s INT64;\n".formatted(listed, names),
        new Template(NUMBERS)
            .with("variables", listed + ", " + names)
            .with("part", partition(by, "id"))
            .with("value", value)
            .with("from", from)
            .with("most", Integer.toString(INTERVALS))
            .with("bounds", String.join(",\n", bounds))
            .fill(),
        String.join("\n  OR ", filters));
  }

  /** Long text is cut short. If the greatest value may have been, it is no bound. */
  static PartitionSql ofBlocks(BatchSql sql, Column column, String value, String from) {
    String low = sql.variable("low");
    String high = sql.variable("high");
    boolean text = column.type() == TargetType.STRING;
    return new PartitionSql(
        "DECLARE %s, %s %s;\n".formatted(low, high, column.type()),
        "SET (%1$s, %2$s) = (\n  SELECT AS STRUCT MIN(%3$s), MAX(%3$s)\n  FROM %4$s);\n"
            .formatted(
                low,
                high,
                text ? "SUBSTR(" + value + ", 1, 1024)" : value,
                from.replace("\n", "\n  ")),
        "%s BETWEEN %s AND %s".formatted(sql.target().value(column), low, high)
            + (text ? " OR LENGTH(" + high + ") = 1024" : ""));
  }
}
