package dev.snowmelt.bigquery.sql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.snowmelt.spi.Destination.Matching;
import dev.snowmelt.state.Batch;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.WriteMode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * The pieces from which every write mode builds a batch's script. The destination is always {@code
 * t}, and the work table's columns are named by position: c0 and on.
 */
public final class BatchSql {
  private final Batch batch;
  private final List<Column> columns;
  private final Map<Identifier, Integer> positions = new HashMap<>();
  private final String work;
  private final SqlTable target;
  private final Set<String> former;
  private final long rows;

  /**
   * {@code work} is the quoted name of the work table, which must hold this many rows. {@code
   * former} has the folded names of the columns that live rows are to be NULL in.
   */
  public BatchSql(Batch batch, String work, SqlTable target, Set<String> former, long rows) {
    this.batch = batch;
    this.columns = batch.layout().columns();
    columns.forEach(column -> positions.put(column.source().name(), positions.size()));
    this.work = work;
    this.target = target;
    this.former = former;
    this.rows = rows;
  }

  Batch batch() {
    return batch;
  }

  List<Column> columns() {
    return columns;
  }

  List<Column> key() {
    return batch.key();
  }

  SqlTable target() {
    return target;
  }

  boolean former(ColumnName name) {
    return former.contains(ColumnName.fold(name.text()));
  }

  String work() {
    return work;
  }

  /**
   * The columns for which {@link #rowCountCheck} counts lost nanoseconds, after its first value.
   */
  public static List<Column> counted(Layout layout) {
    return layout.columns().stream().filter(Column::losesNanoseconds).toList();
  }

  /** Checks the row count, which is free, and counts flags, which are NULL and free unless set. */
  String rowCountCheck(String... more) {
    List<String> values = new ArrayList<>();
    values.add("IF(COUNT(*) = %s, TRUE, %s) AS whole".formatted(rows, Marker.ROW_COUNT.raise()));
    for (Column column : counted(batch.layout())) {
      String lost =
          batch.plannedInFormat1()
              ? "NOT ENDS_WITH(" + staged(column) + ", '000')"
              : "n" + position(column);
      values.add("COUNTIF(" + (batch.stagesDeletes() ? inserted() + " AND " : "") + lost + ")");
    }
    values.addAll(List.of(more));
    return "SELECT " + String.join(",\n  ", values) + "\nFROM " + work + ";\n";
  }

  /** A template in which the gaps {@code target}, {@code key} and {@code converted} are filled. */
  Template template(String text) {
    return new Template(text)
        .with("target", target.name())
        .with("key", keyValues())
        .with("converted", converted(columns));
  }

  String keyValues() {
    return each(key(), column -> Conversion.identity(column, staged(column)));
  }

  /** Joins {@code t} to the keys of an increment's rows, which the query calls {@code changed}. */
  String onlyChangedKeys(Matching matching) {
    return batch.full()
        ? ""
        : "\nJOIN (SELECT %s, ROW_NUMBER() OVER (PARTITION BY %s) AS n FROM changed) AS s\nON s.n = 1 AND %s"
            .formatted(each(key(), this::staged), keyValues(), sameKey(matching));
  }

  /**
   * TRUE, or fails if the source has a key twice. It reads the key's {@code inserts}, {@code
   * deletes}, and current {@code copies} in the destination.
   */
  String keyIsUnique(Matching matching) {
    String besideHeld = batch.full() ? "" : " OR (inserts = 1 AND deletes = 0 AND copies > 0)";
    return unlessNullKey(
        matching,
        "IF(inserts > 1%s, %s, TRUE)".formatted(besideHeld, Marker.DUPLICATE_KEY.raise()));
  }

  /** Unlike a new table or a truncating job, DML keeps the table's policies and settings. */
  String replace(SplitSql split) {
    boolean unique = !batch.layout().uniqueKey().isEmpty();
    return rowCountCheck()
        + "BEGIN TRANSACTION;\n"
        + deleteReplaced()
        + ";\n"
        + split.repeated((unique ? insertUnique(split) : insertAll(split)) + "\n")
        + "COMMIT TRANSACTION;\n";
  }

  /**
   * It needs no split, since ranges are replaced only where they touch at most 4,000 partitions.
   */
  private String deleteReplaced() {
    String filter = PartitionSql.ofFullCopy(this).filter();
    return filter == null
        ? "TRUNCATE TABLE " + target.name()
        : "DELETE FROM " + target.name() + " AS t\nWHERE " + filter;
  }

  /** Inserts every staged row. */
  String insertAll(SplitSql split) {
    String inSlice =
        split.rows("WHERE", column -> Conversion.of(column, position(column), inserted()));
    return "INSERT INTO %s (%s)\n%s;"
        .formatted(target.name(), names(), converted("", columns, addedValues()) + inSlice);
  }

  /** The same, but fails if two rows share a key. */
  private String insertUnique(SplitSql split) {
    return template(
            """
            INSERT INTO {target} ({names})
            SELECT {values}
            FROM (
              SELECT *, COUNT(*) OVER (PARTITION BY {key}) AS copies
              FROM (
                {converted}))
            WHERE IF(copies > 1, {duplicate}, TRUE){inSlice};""")
        .with("inSlice", split.rows("  AND", this::staged))
        .with("names", names())
        .with("values", each(columns, this::staged) + addedValues())
        .with("duplicate", Marker.DUPLICATE_KEY.raise())
        .fill();
  }

  /** The INSERT of a MERGE whose source is {@code s}. */
  String insertClause() {
    return "INSERT (%s)\nVALUES (%s%s)"
        .formatted(names(), each(columns, column -> "s." + staged(column)), addedValues());
  }

  private String names() {
    return each(
        Stream.concat(columns.stream(), addedColumns().stream()).toList(),
        column -> column.name().sql());
  }

  /** The added columns in which a row that is written gets a value. */
  List<Column> addedColumns() {
    List<Column> added = new ArrayList<>(batch.layout().addedColumns());
    if (batch.layout().writeMode() == WriteMode.HISTORY) {
      added.removeIf(column -> column.name().equals(WriteMode.VALID_TO));
    }
    return added;
  }

  /** Such a column's value: the batch's watermark, or no mark. */
  String addedValue(Column column) {
    return column.type() == TargetType.BOOL ? "FALSE" : watermark();
  }

  private String addedValues() {
    return addedColumns().stream().map(column -> ", " + addedValue(column)).collect(joining());
  }

  String watermark() {
    return "TIMESTAMP '"
        + batch.end().instant().toString().replace('T', ' ').replace("Z", "+00:00")
        + "'";
  }

  /**
   * The work table's rows, with {@code op} if it has one, and these columns in their BigQuery
   * types.
   */
  String converted(List<Column> wanted) {
    return converted(batch.stagesDeletes() ? " op," : "", wanted, "");
  }

  private String converted(String first, List<Column> wanted, String last) {
    return wanted.stream()
        .map(
            column -> Conversion.of(column, position(column), inserted()) + " AS " + staged(column))
        .collect(joining(",\n  ", "SELECT" + first + "\n  ", last + "\nFROM " + work));
  }

  private String inserted() {
    return batch.stagesDeletes() ? "op = 'INSERT'" : "TRUE";
  }

  /**
   * Matches {@code t} and {@code s} by key. Only plain equality lets BigQuery skip clustered
   * blocks.
   */
  String sameKey(Matching matching) {
    return key().stream()
        .map(
            column -> {
              String held = Conversion.identity(column, target.value(column));
              String given = Conversion.identity(column, "s." + staged(column));
              return matching == Matching.GENERAL && nullable(column)
                  ? "(%1$s = %2$s OR (%1$s IS NULL AND %2$s IS NULL))".formatted(held, given)
                  : held + " = " + given;
            })
        .collect(joining("\n  AND "));
  }

  /** Wraps a condition on staged rows, so that plain matching is declined if one has a NULL key. */
  String unlessNullKey(Matching matching, String condition) {
    String nulls =
        key().stream()
            .filter(BatchSql::nullable)
            .map(column -> staged(column) + " IS NULL")
            .collect(joining(" OR "));
    return matching == Matching.GENERAL || nulls.isEmpty()
        ? condition
        : "IF(%s, %s,\n  %s)".formatted(nulls, Marker.DECLINED.raise(), condition);
  }

  private static boolean nullable(Column column) {
    return column.source().nullable() && !column.required();
  }

  /** A hash of a whole row, whose values are given by this function. */
  String content(Function<Column, String> value) {
    return "SHA256(TO_JSON_STRING(STRUCT("
        + each(
            columns,
            column -> Conversion.identity(column, value.apply(column)) + " AS " + staged(column))
        + ")))";
  }

  /** The destination's values, under their staged names. */
  String held() {
    return each(columns, column -> target.value(column) + " AS " + staged(column));
  }

  /** A script's variable. A column of its name would hide it, so the name has the batch's id. */
  String variable(String name) {
    return name + "_" + batch.id();
  }

  String staged(Column column) {
    return "c" + position(column);
  }

  private int position(Column column) {
    return requireNonNull(positions.get(column.source().name()));
  }

  static String each(List<Column> some, Function<Column, String> text) {
    return some.stream().map(text).collect(joining(", "));
  }

  /** Joins the conditions that are not null. */
  static String and(@Nullable String... conditions) {
    return StringUtils.defaultIfEmpty(
        Stream.of(conditions).filter(Objects::nonNull).collect(joining("\n  AND ")), "TRUE");
  }
}
