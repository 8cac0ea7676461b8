package dev.snowmelt.bigquery.sql;

import static java.util.stream.Collectors.toSet;

import dev.snowmelt.spi.Destination.Matching;
import dev.snowmelt.state.Tally;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.WriteMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Merges the staged rows with the current versions. For each key whose row differs, the current
 * version is closed and the staged row opens the next. A full copy also closes the keys that it
 * lacks.
 */
record HistorySql() implements WriteSql {
  private static final String FROM = "t." + WriteMode.VALID_FROM.sql();
  private static final String TO = "t." + WriteMode.VALID_TO.sql();

  @Override
  public String fullCopy(BatchSql sql) {
    return merge(sql, Matching.GENERAL, PartitionSql.ofFullCopy(sql))
        .with("op", "'INSERT' AS op, ")
        .with("onlyChangedKeys", "")
        .with("check", "IF(inserts > 1, %s, TRUE)".formatted(Marker.DUPLICATE_KEY.raise()))
        .fill();
  }

  @Override
  public String increment(BatchSql sql, Matching matching) {
    String onlyChangedKeys =
        sql.template(
                """

                JOIN (SELECT {keyNames}, ROW_NUMBER() OVER (PARTITION BY {key}) AS n FROM changed) AS s
                ON s.n = 1 AND {sameKey}""")
            .with("keyNames", BatchSql.each(sql.key(), sql::staged))
            .with("sameKey", sql.sameKey(matching))
            .fill();
    String unique =
        "IF(inserts > 1 OR (inserts = 1 AND deletes = 0 AND copies > 0), %s, TRUE)"
            .formatted(Marker.DUPLICATE_KEY.raise());
    return merge(sql, matching, PartitionSql.ofKeys(sql, matching))
        .with("op", "")
        .with("onlyChangedKeys", onlyChangedKeys)
        .with("check", sql.unlessNullKey(matching, unique))
        .fill();
  }

  /**
   * A key is left alone if it has one current version and the staged row equals it. A row with no
   * _valid_from was written in another mode: it is no version, and is deleted.
   */
  private static Template merge(BatchSql sql, Matching matching, PartitionSql partitions) {
    List<String> closing = new ArrayList<>(List.of(TO + " = " + sql.watermark()));
    Optional.ofNullable(sql.batch().layout().syncedAt())
        .ifPresent(name -> closing.add("t." + name.sql() + " = " + sql.watermark()));
    String current = TO + " IS NULL";
    return sql.template(
            """
            {start}MERGE {target} AS t
            USING (
              WITH changed AS (
                SELECT {op}*, TRUE AS may_stay
                FROM (
                  {converted})),
              held AS (
                SELECT 'HELD' AS op, {held}, {mayStay} AS may_stay
                FROM {target} AS t{onlyChangedKeys}
                WHERE {current}),
              pool AS (
                SELECT *, {content} AS content
                FROM (SELECT * FROM changed UNION ALL SELECT * FROM held)),
              counted AS (
                SELECT *,
                  COUNTIF(op = 'HELD') OVER (PARTITION BY {key}) AS copies,
                  COUNTIF(op = 'INSERT') OVER (PARTITION BY {key}) AS inserts,
                  COUNTIF(op = 'DELETE') OVER (PARTITION BY {key}) AS deletes,
                  COUNTIF(op != 'DELETE' AND may_stay) OVER (PARTITION BY {key}, content) AS alike,
                  ROW_NUMBER() OVER (PARTITION BY {key}, op) AS n
                FROM pool)
              SELECT * FROM counted
              WHERE IF({check},
                op != 'DELETE' AND n = 1 AND NOT (copies = 1 AND inserts = 1 AND alike = 2),
                FALSE)) AS s
            ON {match}
            WHEN MATCHED AND {from} IS NULL THEN DELETE
            WHEN MATCHED THEN UPDATE SET {closing}
            WHEN NOT MATCHED AND s.op = 'INSERT' THEN
              {insert};
            """)
        .with("start", partitions.declaration() + sql.census() + partitions.assignment())
        .with("held", sql.held())
        .with("from", FROM)
        .with("mayStay", mayStay(sql))
        .with("current", BatchSql.and(current, partitions.filter()))
        .with("content", sql.content(sql::staged))
        .with(
            "match",
            BatchSql.and("s.op = 'HELD'", current, sql.sameKey(matching), partitions.filter()))
        .with("closing", String.join(", ", closing))
        .with("insert", sql.insertClause());
  }

  /**
   * Whether a held row can stay current if its content is the staged row's. A full copy, which
   * follows each dropped or excluded column, leaves no value in a column that is not copied.
   */
  private static String mayStay(BatchSql sql) {
    Set<String> written =
        sql.batch().layout().destinationColumns().stream()
            .map(column -> ColumnName.fold(column.name().text()))
            .collect(toSet());
    List<String> conditions = new ArrayList<>(List.of(FROM + " IS NOT NULL"));
    for (ColumnName name : sql.target().nullUnlessWritten()) {
      if (sql.batch().full() && !written.contains(ColumnName.fold(name.text()))) {
        conditions.add("t." + name.sql() + " IS NULL");
      }
    }
    return String.join(" AND ", conditions);
  }

  /** Versions opened count as inserted, and versions closed as deleted. */
  @Override
  public Tally.Rows tally(Tally.Rows merged, long staged) {
    return new Tally.Rows(merged.inserted(), 0, merged.updated());
  }
}
