package dev.snowmelt.bigquery.sql;

import dev.snowmelt.spi.Destination.Matching;
import dev.snowmelt.table.ColumnName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The merge of the modes that keep old rows and mark them. For each key whose row differs, the held
 * row is retired and the staged row is inserted. A full copy also retires the keys that it lacks.
 */
sealed interface MarkingSql extends WriteSql permits HistorySql, SoftDeleteSql {
  /**
   * How a mode tells and retires its rows, as SQL on the destination {@code t}.
   *
   * @param op is HELD for a row that stands for its key, and MARKED for one that is only deleted
   *     when its key returns
   * @param among the rows that a batch may change; null for all
   * @param current the rows that were written in this mode and stand for their key
   * @param removed the retired rows that are deleted, not marked
   * @param mark the assignment that marks the others
   */
  record Marks(String op, @Nullable String among, String current, String removed, String mark) {}

  Marks marks(BatchSql sql);

  /** The rows that a full copy is compared with. */
  PartitionSql compared(BatchSql sql);

  @Override
  default String fullCopy(BatchSql sql) {
    return merge(sql, Matching.GENERAL, compared(sql))
        .with("op", "'INSERT' AS op, ")
        .with("onlyChangedKeys", "")
        .with("check", "IF(inserts > 1, %s, TRUE)".formatted(Marker.DUPLICATE_KEY.raise()))
        .fill();
  }

  @Override
  default String increment(BatchSql sql, Matching matching) {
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

  /** A key is left alone if one row stands for it and the staged row equals that. */
  private Template merge(BatchSql sql, Matching matching, PartitionSql partitions) {
    Marks marks = marks(sql);
    List<String> closing = new ArrayList<>(List.of(marks.mark()));
    Optional.ofNullable(sql.batch().layout().syncedAt())
        .ifPresent(name -> closing.add("t." + name.sql() + " = " + sql.watermark()));
    return sql.template(
            """
            {start}MERGE {target} AS t
            USING (
              WITH changed AS (
                SELECT {op}*, TRUE AS may_stay
                FROM (
                  {converted})),
              held AS (
                SELECT {heldOp} AS op, {held}, {mayStay} AS may_stay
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
                op != 'DELETE' AND n = 1 AND NOT (copies = 1 AND inserts = 1 AND alike = 2)
                  AND (op != 'MARKED' OR inserts = 1),
                FALSE)) AS s
            ON {match}
            WHEN MATCHED AND {removed} THEN DELETE
            WHEN MATCHED THEN UPDATE SET {closing}
            WHEN NOT MATCHED AND s.op = 'INSERT' THEN
              {insert};
            """)
        .with("start", partitions.declaration() + sql.census() + partitions.assignment())
        .with("held", sql.held())
        .with("heldOp", marks.op())
        .with("removed", marks.removed())
        .with("mayStay", mayStay(sql, marks))
        .with("current", BatchSql.and(marks.among(), partitions.filter()))
        .with("content", sql.content(sql::staged))
        .with(
            "match",
            BatchSql.and(
                "s.op = " + marks.op(), marks.among(), sql.sameKey(matching), partitions.filter()))
        .with("closing", String.join(", ", closing))
        .with("insert", sql.insertClause());
  }

  /**
   * Whether a held row can stay current if its content is the staged row's. A full copy, which
   * follows each dropped or excluded column, leaves no value in a column that is not copied.
   */
  private static String mayStay(BatchSql sql, Marks marks) {
    Set<String> written = sql.batch().layout().foldedNames();
    List<String> conditions = new ArrayList<>(List.of(marks.current()));
    for (ColumnName name : sql.target().nullUnlessWritten()) {
      if (sql.batch().full() && !written.contains(ColumnName.fold(name.text()))) {
        conditions.add("t." + name.sql() + " IS NULL");
      }
    }
    return String.join(" AND ", conditions);
  }
}
