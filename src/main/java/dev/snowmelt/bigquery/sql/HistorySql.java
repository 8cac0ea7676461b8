package dev.snowmelt.bigquery.sql;

import dev.snowmelt.spi.Destination.Matching;
import dev.snowmelt.state.Tally;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.WriteMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Closes the current version of each key whose row differs, and opens the next. A full copy also
 * closes the versions of the keys that it lacks.
 */
record HistorySql() implements WriteSql {
  private static final String FROM = "t." + WriteMode.VALID_FROM.sql();
  private static final String TO = "t." + WriteMode.VALID_TO.sql();
  private static final String CURRENT = TO + " IS NULL";

  @Override
  public String current(Layout layout) {
    return CURRENT;
  }

  @Override
  public String fullCopy(BatchSql sql, SplitSql split) {
    return merge(sql, Matching.GENERAL, PartitionSql.ofFullCopy(sql), split);
  }

  @Override
  public String increment(BatchSql sql, Matching matching) {
    return merge(sql, matching, PartitionSql.ofKeys(sql, matching), SplitSql.of(sql, matching));
  }

  /**
   * A key is left alone if one row stands for it and the staged row equals that. A row with no
   * _valid_from was written in another mode: it is no version, and is deleted.
   */
  private static String merge(
      BatchSql sql, Matching matching, PartitionSql partitions, SplitSql split) {
    List<String> closing = new ArrayList<>(List.of(TO + " = " + sql.watermark()));
    Optional.ofNullable(sql.batch().layout().syncedAt())
        .ifPresent(name -> closing.add("t." + name.sql() + " = " + sql.watermark()));
    String merge =
        sql.template(
                """
            MERGE {target} AS t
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
                FROM pool{inSlice})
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
            .with("inSlice", split.keys(sql.keyValues()))
            .with("op", sql.batch().full() ? "'INSERT' AS op, " : "")
            .with("held", sql.held())
            .with("mayStay", mayStay(sql))
            .with("onlyChangedKeys", sql.onlyChangedKeys(matching))
            .with("current", BatchSql.and(CURRENT, partitions.filter()))
            .with("content", sql.content(sql::staged))
            .with("check", sql.keyIsUnique(matching))
            .with(
                "match",
                BatchSql.and("s.op = 'HELD'", CURRENT, sql.sameKey(matching), partitions.filter()))
            .with("from", FROM)
            .with("closing", String.join(", ", closing))
            .with("insert", sql.insertClause())
            .fill();
    return partitions.declaration()
        + sql.rowCountCheck()
        + partitions.assignment()
        + split.atomic(merge);
  }

  /**
   * Whether a held row can stay current if its content is the staged row's. A full copy, which
   * follows each dropped or excluded column, leaves no value in a column that is not copied.
   */
  private static String mayStay(BatchSql sql) {
    Set<String> written = sql.batch().layout().foldedNames();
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
  public Tally.Rows tally(Tally.Rows merged, Counts counts) {
    return new Tally.Rows(merged.inserted(), 0, merged.updated());
  }
}
