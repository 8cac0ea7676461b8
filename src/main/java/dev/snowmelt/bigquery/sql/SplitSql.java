package dev.snowmelt.bigquery.sql;

import dev.snowmelt.spi.Destination.Matching;
import dev.snowmelt.state.Batch;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Partitioning;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * BigQuery lets a statement change 4,000 partitions. A script that needs more divides them into
 * slices, and repeats its statements for each within one transaction.
 *
 * @param column the partition column; null if the script is not split
 */
public record SplitSql(BatchSql sql, @Nullable Column column) {
  static SplitSql of(BatchSql sql, Matching matching) {
    return new SplitSql(sql, matching == Matching.PLAIN ? null : column(sql.batch()).orElse(null));
  }

  /** The column by which a batch's script can be split. One that stages deletes cannot be. */
  public static Optional<Column> column(Batch batch) {
    return batch
        .storage()
        .partitions()
        .filter(by -> !batch.stagesDeletes())
        .flatMap(by -> batch.layout().columnNamed(by.column()));
  }

  public static boolean isSplit(String script) {
    return script.startsWith("DECLARE slice_");
  }

  /** Finds the values at which slices begin. A slice leaves room for NULLs and far values. */
  String declaration() {
    if (column == null) {
      return "";
    }
    Partitioning by = sql.batch().storage().partitions().orElseThrow();
    return template(
            """
            DECLARE {slice}, {other} INT64;
            DECLARE {cuts} DEFAULT (
              SELECT ARRAY_AGG(low ORDER BY low)
              FROM (
                SELECT MIN(x) AS low, ROW_NUMBER() OVER (ORDER BY MIN(x)) AS n
                FROM (
                  SELECT {held} AS x FROM {target} AS t{everyRow}
                  UNION ALL
                  {staged})
                GROUP BY {partition})
              WHERE MOD(n, {size}) = 0);
            """)
        .with("held", sql.target().value(column))
        .with("target", sql.target().name())
        .with("everyRow", sql.target().whereEveryRow())
        .with("staged", sql.converted(List.of(column)))
        .with(
            "partition",
            by instanceof Partitioning.ByTime time
                ? "%s_TRUNC(x, %s)".formatted(column.type(), time.unit())
                : BoundsSql.partition((Partitioning.ByNumber) by, "x"))
        .with("size", keysMove() ? "1990" : "3990")
        .fill();
  }

  /**
   * Whether a merge can find a key in another slice than its new row's. It then takes each pair.
   */
  private boolean keysMove() {
    return sql.batch().layout().writeMode().mergesFullCopies()
        && !sql.key().isEmpty()
        && !sql.key().contains(column);
  }

  /** Runs a statement for each slice, in a transaction that the caller has begun. */
  String repeated(String statement) {
    return column == null
        ? statement
        : template(
                """
                SET ({slice}, {other}) = (0, 0);
                WHILE {other} <= IFNULL(ARRAY_LENGTH({cuts}), 0) DO
                  {statement}
                  IF {pairs} AND {slice} > 0 THEN
                    SET {slice} = {slice} - 1;
                  ELSE
                    SET ({slice}, {other}) = ({other} + 1, {other} + 1);
                  END IF;
                END WHILE;
                """)
            .with("statement", statement.strip())
            .with("pairs", keysMove() ? "TRUE" : "FALSE")
            .fill();
  }

  /** A script's only statement that writes. */
  String atomic(String statement) {
    return column == null
        ? statement
        : "BEGIN TRANSACTION;\n" + repeated(statement) + "COMMIT TRANSACTION;\n";
  }

  /** After this keyword, the condition that a row is in the current slice. */
  String rows(String keyword, Function<Column, String> value) {
    return column == null
        ? ""
        : "\n%s %s = %s".formatted(keyword, sliceOf(value.apply(column)), sql.variable("slice"));
  }

  /**
   * Keeps the keys whose rows span exactly the current pair of slices. No key has two turns: a
   * merge never widens a key's span, and each pair comes after those within it.
   */
  String keys(String key) {
    return column == null
        ? ""
        : template(
                "\nQUALIFY MIN({of}) OVER (PARTITION BY {key}) = {slice}\n  AND MAX({of}) OVER (PARTITION BY {key}) = {other}")
            .with("of", sliceOf(sql.staged(column)))
            .with("key", key)
            .fill();
  }

  private String sliceOf(String value) {
    return "IFNULL(RANGE_BUCKET(%s, %s), 0)".formatted(value, sql.variable("cuts"));
  }

  private Template template(String text) {
    return new Template(text)
        .with("slice", sql.variable("slice"))
        .with("other", sql.variable("other"))
        .with("cuts", sql.variable("cuts"));
  }
}
