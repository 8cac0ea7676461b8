package dev.snowmelt.bigquery.sql;

import dev.snowmelt.spi.Destination.Matching;
import dev.snowmelt.state.Scope;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.range.RangeSelection;
import dev.snowmelt.table.range.Ranges;
import java.math.BigInteger;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Limits a statement to some partitions of the destination, only by forms that BigQuery documents
 * as pruning. It prunes by a variable, but not by a subquery. A clustered table with no partitions
 * is limited to some blocks instead.
 *
 * @param declaration of the variables
 * @param assignment the statements that compute them
 * @param filter on {@code t}; null if every partition is read and none has to be named
 */
record PartitionSql(String declaration, String assignment, @Nullable String filter) {

  static PartitionSql everyRow(BatchSql sql) {
    return new PartitionSql("", "", sql.target().everyRow());
  }

  /** The filter as a WHERE clause on a line of its own, or nothing. */
  String where() {
    return filter == null ? "" : "\nWHERE " + filter;
  }

  /**
   * The partitions in which the batch's deleted rows were. The staged rows must have all values.
   */
  static PartitionSql ofDeletedRows(BatchSql sql) {
    return column(sql)
        .or(() -> clusteringColumn(sql))
        .map(
            column ->
                touched(
                    sql,
                    column,
                    sql.staged(column),
                    subquery(sql.converted(List.of(column))) + "\nWHERE op = 'DELETE'"))
        .orElse(everyRow(sql));
  }

  /**
   * The partitions that hold the batch's keys, or with no key its rows. If the column is no part of
   * the key, a row may have moved or collide anywhere, so the destination's keys are searched. That
   * is not worth doing for a clustering column.
   */
  static PartitionSql ofKeys(BatchSql sql, Matching matching) {
    Predicate<Column> inKey = column -> sql.key().isEmpty() || sql.key().contains(column);
    return column(sql)
        .or(() -> clusteringColumn(sql).filter(inKey))
        .map(
            column ->
                inKey.test(column)
                    ? touched(
                        sql, column, sql.staged(column), subquery(sql.converted(List.of(column))))
                    : touched(sql, column, sql.target().value(column), search(sql, matching)))
        .orElse(everyRow(sql));
  }

  /** The partitions that hold the batch's keys or these rows. */
  static PartitionSql ofKeysAnd(BatchSql sql, PartitionSql rows) {
    return column(sql)
        .map(
            column -> {
              String select = "SELECT " + sql.target().value(column) + " AS held\nFROM ";
              String both =
                  (select + search(sql, Matching.GENERAL))
                      + "\nUNION ALL\n"
                      + (select + sql.target().name() + " AS t" + rows.where());
              return touched(sql, column, "held", subquery(both));
            })
        .orElse(everyRow(sql));
  }

  private static String search(BatchSql sql, Matching matching) {
    return "%s AS t\nJOIN %s AS s\nON %s%s"
        .formatted(
            sql.target().name(),
            subquery(sql.converted(sql.key())),
            sql.sameKey(matching),
            everyRow(sql).where());
  }

  private static String subquery(String query) {
    return new Template("(\n  {query})").with("query", query).fill();
  }

  private static Optional<Column> column(BatchSql sql) {
    return Optional.ofNullable(sql.target().partitioning())
        .flatMap(by -> sql.batch().layout().columnNamed(by.column()));
  }

  private static Optional<Column> clusteringColumn(BatchSql sql) {
    return Optional.ofNullable(sql.target().sortedBy())
        .filter(name -> sql.target().partitioning() == null)
        .flatMap(sql.batch().layout()::columnNamed)
        .filter(column -> column.type() != TargetType.GEOGRAPHY);
  }

  /** Passes at least the rows whose column is NULL, or has a value that this query selects. */
  private static PartitionSql touched(BatchSql sql, Column column, String value, String from) {
    Partitioning by = sql.target().partitioning();
    PartitionSql values =
        by instanceof Partitioning.ByTime time
            ? byTime(sql, column, time.unit(), value, from)
            : by instanceof Partitioning.ByNumber numbers
                ? BoundsSql.ofNumbers(sql, column, numbers, value, from)
                : BoundsSql.ofBlocks(sql, column, value, from);
    String filter = "(%s OR %s IS NULL)".formatted(values.filter(), sql.target().value(column));
    return new PartitionSql(
        values.declaration(), values.assignment(), BatchSql.and(filter, sql.target().everyRow()));
  }

  private static PartitionSql byTime(
      BatchSql sql, Column column, Partitioning.Unit unit, String value, String from) {
    String touched = sql.variable("touched");
    UnaryOperator<String> partition =
        x -> {
          if (column.type() == TargetType.DATETIME) {
            // This is the only function of a DATETIME that BigQuery documents as pruning.
            return "DATETIME_DIFF(%s, DATETIME '1970-01-01 00:00:00', %s)".formatted(x, unit);
          }
          return column.type() == TargetType.DATE && unit == Partitioning.Unit.DAY
              ? x
              : "%s_TRUNC(%s, %s)".formatted(column.type(), x, unit);
        };
    return new PartitionSql(
        "DECLARE %s ARRAY<%s>;\n"
            .formatted(
                touched, column.type() == TargetType.DATETIME ? TargetType.INT64 : column.type()),
        new Template(
                """
                SET {touched} = (
                  SELECT ARRAY_AGG(DISTINCT {partition} IGNORE NULLS)
                  FROM {from});
                """)
            .with("touched", touched)
            .with("partition", partition.apply(value))
            .with("from", from)
            .fill(),
        "%s IN UNNEST(%s)".formatted(partition.apply(sql.target().value(column)), touched));
  }

  /** The rows that a full copy replaces: those in the ranges that differ, or else all. */
  static PartitionSql ofFullCopy(BatchSql sql) {
    if (!(sql.batch().scope() instanceof Scope.SomeRanges some)) {
      return everyRow(sql);
    }
    RangeSelection by = some.selection();
    Column column = sql.batch().layout().column(by.column()).orElseThrow();
    String among =
        by.condition(
            sql.target().value(column), position -> literal(column.type(), by.unit(), position));
    return new PartitionSql("", "", BatchSql.and(among, sql.target().everyRow()));
  }

  private static String literal(TargetType type, Ranges.Unit unit, BigInteger position) {
    if (unit == Ranges.Unit.NUMBER) {
      return type == TargetType.INT64 ? position.toString() : type + " '" + position + "'";
    }
    LocalDateTime time = unit.time(position);
    String clock =
        type == TargetType.DATE ? "" : " " + DateTimeFormatter.ISO_LOCAL_TIME.format(time);
    return type
        + " '"
        + time.toLocalDate()
        + clock
        + (type == TargetType.TIMESTAMP ? "+00:00'" : "'");
  }
}
