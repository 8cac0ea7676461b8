package dev.snowmelt.bigquery.sql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.snowmelt.spi.Destination.Matching;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Tally;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Layout;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the live rows equal to the source's, and marks those that it no longer has. With no key,
 * the whole row is the key, and equal rows are counted.
 *
 * <p>A key's only row is updated in place, so it keeps its values in the columns that users added.
 * No other marked row is touched. MERGE cannot mark some of several equal rows, so to mark any it
 * removes all of them and inserts each again, with every column.
 */
record SoftDeleteSql() implements WriteSql {
  /**
   * For a row of the pool, {@code copies} and {@code marked} count the live and the marked rows of
   * its key. Of the live rows equal to it, the destination has {@code present}, and should have
   * {@code wanted}. A {@code stale} row is equal, but must be written all the same.
   */
  private static final String MERGE =
      """
      MERGE {target} AS t
      USING (
        WITH changed AS (
          SELECT {op}*
          FROM (
            {converted})),
        pool AS (
          SELECT *, {content} AS content
          FROM (
            SELECT *, FALSE AS stale{noOthers} FROM changed
            UNION ALL
            SELECT IF({mark}, 'MARKED', 'HELD') AS op, {held}, {stale} AS stale{others}
            FROM {target} AS t{onlyChangedKeys}
            WHERE {compared})),
        counted AS (
          SELECT *,
            COUNTIF(op = 'HELD') OVER (PARTITION BY {key}) AS copies,
            COUNTIF(op = 'MARKED') OVER (PARTITION BY {key}) AS marked,
            COUNTIF(op = 'INSERT') OVER (PARTITION BY {key}) AS inserts,
            COUNTIF(op = 'DELETE') OVER (PARTITION BY {key}) AS deletes,
            COUNTIF(op = 'HELD') OVER (PARTITION BY {equal}) AS present,
            {wanted} OVER (PARTITION BY {equal}) AS wanted,
            COUNTIF(op = 'HELD' AND stale) OVER (PARTITION BY {equal}) AS stales,
            ROW_NUMBER() OVER (PARTITION BY {equal}, op) AS n
          FROM pool{onlyChangedRows}{inSlice}),
        decided AS (
          SELECT *,
            CASE
              WHEN NOT {check} THEN NULL
              WHEN {inPlace} THEN IF(op = 'INSERT' AND (present = 0 OR stales > 0), 'UPDATE', NULL)
              WHEN op = 'HELD' AND (present > wanted OR stales > 0) THEN IF(n > wanted, 'MARK', 'KEEP')
              WHEN op != 'INSERT' OR n > wanted - present THEN NULL
              WHEN n = 1 AND copies = 0 AND marked = 1 THEN 'UNMARK'
              ELSE 'INSERT'
            END AS action
          FROM counted)
        SELECT *
        FROM decided
        CROSS JOIN (SELECT FALSE AS removes UNION ALL SELECT TRUE AS removes) AS twice
        WHERE action IS NOT NULL AND (NOT removes OR (op = 'HELD' AND n = 1))) AS s
      ON {match}
      WHEN MATCHED AND s.removes THEN DELETE
      WHEN MATCHED THEN UPDATE SET
        {updates}
      {insertWithDefaults}WHEN NOT MATCHED AND NOT s.removes THEN
        INSERT ({names})
        VALUES ({values});
      """;

  private static String mark(Layout layout) {
    return "t." + requireNonNull(layout.deleted()).sql();
  }

  @Override
  public String current(Layout layout) {
    return "NOT IFNULL(" + mark(layout) + ", FALSE)";
  }

  /** A key may return in another range than the one in which it was marked. */
  @Override
  public String fullCopy(BatchSql sql, SplitSql split) {
    Layout layout = sql.batch().layout();

    PartitionSql ranges = PartitionSql.ofFullCopy(sql);
    if (!(sql.batch().scope() instanceof Scope.SomeRanges some)
        || layout.key().isEmpty()
        || layout.key().contains(some.selection().column())) {
      return merge(sql, split, Matching.GENERAL, ranges, BatchSql.and(ranges.filter()));
    }
    PartitionSql partitions = PartitionSql.ofKeysAnd(sql, ranges);
    String compared = "(%s OR (%s))".formatted(mark(layout), ranges.filter());
    return merge(
        sql, split, Matching.GENERAL, partitions, BatchSql.and(compared, partitions.filter()));
  }

  @Override
  public String increment(BatchSql sql, Matching matching) {
    PartitionSql partitions = PartitionSql.ofKeys(sql, matching);
    return merge(
        sql, SplitSql.of(sql, matching), matching, partitions, BatchSql.and(partitions.filter()));
  }

  private String merge(
      BatchSql sql, SplitSql split, Matching matching, PartitionSql partitions, String compared) {
    Layout layout = sql.batch().layout();
    var others = new OtherColumns(sql);
    String rowCountCheck =
        WriteSql.countsGrowth(layout) ? sql.rowCountCheck(growth(sql)) : sql.rowCountCheck();
    Template merge =
        sql.template(MERGE)
            .with("inSlice", split.keys(sql.key().isEmpty() ? "content" : sql.keyValues()))
            .with("op", sql.batch().full() ? "'INSERT' AS op, " : "")
            .with("content", sql.content(sql::staged))
            .with("noOthers", others.each(name -> "NULL AS " + others.alias(name)))
            .with("mark", mark(layout))
            .with("held", sql.held())
            .with("stale", others.stale())
            .with("others", others.each(name -> "t." + name.sql() + " AS " + others.alias(name)))
            .with("compared", compared)
            .with("match", BatchSql.and(match(sql, matching), partitions.filter()))
            .with("updates", updates(sql, others))
            .with("insertWithDefaults", others.insertWithDefaults())
            .with(
                "names",
                BatchSql.each(sql.columns(), c -> c.name().sql()) + others.each(ColumnName::sql))
            .with(
                "values",
                BatchSql.each(sql.columns(), c -> "s." + sql.staged(c))
                    + others.each(others::value))
            .with("wanted", "COUNTIF(op = 'INSERT')")
            .with("onlyChangedRows", "");
    Template whole = sql.key().isEmpty() ? byContent(sql, merge) : byKey(sql, matching, merge);
    return partitions.declaration()
        + rowCountCheck
        + partitions.assignment()
        + split.atomic(whole.fill());
  }

  private static Template byKey(BatchSql sql, Matching matching, Template merge) {
    return merge
        .with("onlyChangedKeys", sql.onlyChangedKeys(matching))
        .with("equal", sql.keyValues() + ", content")
        .with("check", sql.keyIsUnique(matching))
        .with("inPlace", "copies = 1 AND inserts = 1");
  }

  private static Template byContent(BatchSql sql, Template merge) {
    merge
        .with("onlyChangedKeys", "")
        .with("key", "content")
        .with("equal", "content")
        .with("check", "IF(deletes > copies, %s, TRUE)".formatted(Marker.DRIFT.raise()))
        .with("inPlace", "FALSE");
    return sql.batch().full()
        ? merge
        : merge
            .with("wanted", "SUM(CASE op WHEN 'DELETE' THEN -1 WHEN 'MARKED' THEN 0 ELSE 1 END)")
            .with(
                "onlyChangedRows",
                "\nWHERE content IN (SELECT content FROM pool WHERE op IN ('INSERT', 'DELETE'))");
  }

  private static String match(BatchSql sql, Matching matching) {
    String sameContent = "s.content = " + sql.content(sql.target()::value);
    return BatchSql.and(
        "(s.removes OR s.action IN ('UPDATE', 'UNMARK'))",
        "IFNULL(%s, FALSE) = (s.action = 'UNMARK')".formatted(mark(sql.batch().layout())),
        sql.key().isEmpty() ? sameContent : sql.sameKey(matching),
        sql.key().isEmpty() ? null : "(NOT s.removes OR " + sameContent + ")");
  }

  private static String updates(BatchSql sql, OtherColumns others) {
    List<String> updates = new ArrayList<>();
    if (!sql.key().isEmpty()) {
      sql.columns()
          .forEach(column -> updates.add(column.name().sql() + " = s." + sql.staged(column)));
    }
    sql.addedColumns()
        .forEach(added -> updates.add(added.name().sql() + " = " + sql.addedValue(added)));
    others.former().forEach(name -> updates.add(name.sql() + " = NULL"));
    return String.join(", ", updates);
  }

  /** By how many the live rows grow. */
  private String growth(BatchSql sql) {
    Scope scope = sql.batch().scope();
    if (!sql.batch().full()) {
      return "COUNT(*) - 2 * COUNTIF(op = 'DELETE')";
    }
    return "%s - (SELECT COUNT(*) FROM %s AS t WHERE %s)"
        .formatted(
            scope instanceof Scope.SomeRanges some ? some.totals().rows() : "COUNT(*)",
            sql.target().name(),
            BatchSql.and(current(sql.batch().layout()), sql.target().everyRow()));
  }

  /**
   * Unmarked rows count as updated, and marked rows as deleted. With no key, some of the removed
   * rows may have come back live, so the marked ones follow from the growth.
   */
  @Override
  public Tally.Rows tally(Tally.Rows merged, Counts counts) {
    long added = merged.inserted() - merged.deleted();
    Long growth = counts.growth();
    return new Tally.Rows(
        added,
        merged.updated(),
        growth == null ? merged.deleted() : added + merged.updated() - growth);
  }

  /**
   * The destination's columns that the source does not fill: Snowmelt's, users' and former ones.
   */
  private record OtherColumns(BatchSql sql, List<ColumnName> names) {
    OtherColumns(BatchSql sql) {
      this(
          sql,
          sql.target().columns().stream()
              .filter(name -> sql.batch().layout().columnNamed(name).isEmpty())
              .toList());
    }

    String each(Function<ColumnName, String> text) {
      return names.stream().map(name -> ", " + text.apply(name)).collect(joining());
    }

    String alias(ColumnName name) {
      return "o" + names.indexOf(name);
    }

    Stream<ColumnName> former() {
      return names.stream().filter(sql::former);
    }

    /** Queries say {@code WHERE NOT _deleted}, so a mark that is NULL becomes FALSE. */
    String stale() {
      return mark(sql.batch().layout())
          + " IS NULL"
          + former().map(name -> " OR t." + name.sql() + " IS NOT NULL").collect(joining());
    }

    /** Its value in a row that is inserted, for the first time or again. */
    String value(ColumnName name) {
      Layout layout = sql.batch().layout();
      String held = "s." + alias(name);
      if (same(name, layout.deleted())) {
        return "s.action = 'MARK'";
      }
      if (same(name, layout.syncedAt())) {
        return "IF(s.action = 'KEEP', %s, %s)".formatted(held, sql.watermark());
      }
      return sql.former(name) ? "IF(s.action = 'MARK', " + held + ", NULL)" : held;
    }

    private static boolean same(ColumnName name, @Nullable ColumnName other) {
      return other != null && name.text().equalsIgnoreCase(other.text());
    }

    /** A new row gets a column's default only from an INSERT that leaves the column out. */
    String insertWithDefaults() {
      return sql.target().nullUnlessWritten().containsAll(names)
          ? ""
          : "WHEN NOT MATCHED AND s.action = 'INSERT' THEN\n" + sql.insertClause() + "\n";
    }
  }
}
