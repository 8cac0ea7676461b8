package dev.snowmelt.snowflake;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Reading;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Projection;
import dev.snowmelt.table.Ranges;
import dev.snowmelt.table.SourceType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/**
 * The statements that divide a table into ranges and hash them, and how to read their results. The
 * text depends only on the arguments, so that Snowflake's result cache can answer it.
 */
record RangeQueries(Queries queries) {
  private static final int SAMPLE_ROWS = 10_000;

  /** Longer values are hashed apart, so that a row of 2,000 stays within Snowflake's 16 MB. */
  private static final int MAX_PLAIN_CHARS = 1000;

  /** How many columns are watched for a value that each build stamps on every row. */
  private static final int MAX_WATCHED = 8;

  /** The sample's size, then nine deciles of each column's positions. */
  String measure(Projection projection, Reading reading) {
    List<String> positions = new ArrayList<>();
    List<String> deciles = new ArrayList<>();
    for (Column column : projection.columns()) {
      String name = "\"p" + positions.size() + "\"";
      positions.add(position(column, Ranges.unitOf(column).orElseThrow()) + " AS " + name);
      for (int tenth = 1; tenth <= 9; tenth++) {
        deciles.add("PERCENTILE_DISC(0." + tenth + ") WITHIN GROUP (ORDER BY " + name + ")");
      }
    }
    return """
        SELECT COUNT(*),
          %s
        FROM (
          SELECT
            %s
          FROM %s
          ORDER BY RANDOM() LIMIT %s)"""
        .formatted(
            String.join(",\n  ", deciles),
            String.join(",\n    ", positions),
            queries.rows(projection, reading),
            SAMPLE_ROWS);
  }

  static Source.Spread spread(ResultSet row) throws SQLException {
    List<List<BigInteger>> columns = new ArrayList<>();
    for (int first = 2; first <= row.getMetaData().getColumnCount(); first += 9) {
      List<BigInteger> deciles = new ArrayList<>();
      for (int i = first; i < first + 9 && row.getBigDecimal(i) != null; i++) {
        deciles.add(row.getBigDecimal(i).toBigIntegerExact());
      }
      columns.add(deciles);
    }
    return new Source.Spread(row.getLong(1), columns);
  }

  private static String position(Column column, Ranges.Unit unit) {
    String value = column.source().name().sql();
    if (unit == Ranges.Unit.NUMBER) {
      return value;
    }
    SourceType.Kind kind = column.source().type().kind();
    boolean zoned = kind == SourceType.Kind.TIMESTAMP_LTZ || kind == SourceType.Kind.TIMESTAMP_TZ;
    return "DATEDIFF(%s, %s, %s::TIMESTAMP_NTZ)"
        .formatted(
            unit,
            Sql.bound(SourceType.Kind.TIMESTAMP_NTZ, Ranges.ORIGIN),
            zoned ? "CONVERT_TIMEZONE('UTC', " + value + ")" : value);
  }

  /** Division would round, so the remainder is subtracted. One MOD alone can be negative. */
  private static String key(Layout layout, Ranges by) {
    String within =
        "LEAST(GREATEST(%s, %s), %s)"
            .formatted(
                position(layout.column(by.column()).orElseThrow(), by.unit()),
                by.first(),
                by.last());
    return by.width().equals(BigInteger.ONE)
        ? within
        : "%1$s - MOD(MOD(%1$s, %2$s) + %2$s, %2$s)".formatted(within, by.width());
  }

  /**
   * For each range of each division: its key, its row count, two sums over a hash of each row's
   * unloaded values, how many rows at most share a unique key with one of its own, and a hash of
   * each watched column's value if it has only one. Each row is read and hashed once.
   */
  String fingerprint(Layout layout, List<Ranges> by, Reading reading) {
    List<String> values = new ArrayList<>();
    List<String> cells = new ArrayList<>();
    for (Column column : layout.columns()) {
      String name = "\"c" + values.size() + "\"";
      values.add(queries.unloadedText(column) + " AS " + name);
      cells.add(cell(column, name));
    }
    List<String> passed = new ArrayList<>(List.of("\"copies\""));
    List<String> keys = new ArrayList<>();
    for (int i = 0; i < Math.max(1, by.size()); i++) {
      values.add((by.isEmpty() ? "NULL" : key(layout, by.get(i))) + " AS \"k" + i + "\"");
      passed.add("\"k" + i + "\"");
      keys.add(i + ", \"k" + i + "\"");
    }
    values.add(copies(layout, by) + " AS \"copies\"");
    StringBuilder constants = new StringBuilder();
    for (int i : watched(layout)) {
      passed.add(cells.get(i) + " AS \"w" + i + "\"");
      constants.append(
          ",\n  IFF(MIN(%1$s) = MAX(%1$s), SHA2(MIN(%1$s), 256), '') AS %1$s"
              .formatted("\"w" + i + "\""));
    }
    return """
        SELECT "division" AS "division", DECODE("division", %s) AS "key", COUNT(*) AS "rows",
          SUM("first") AS "low", SUM("second") AS "high", MAX("copies") AS "most"%s
        FROM (
          SELECT *, %s AS "first", %s AS "second"
          FROM (
            SELECT
              %s,
              SHA2(CONCAT_WS('|', 'row',
                %s), 256) AS "hash"
            FROM (
              SELECT
                %s
              FROM %s)))
        CROSS JOIN (SELECT COLUMN1 AS "division" FROM (VALUES %s))
        GROUP BY 1, 2"""
        .formatted(
            String.join(", ", keys),
            constants,
            Queries.number("\"hash\"", 0),
            Queries.number("\"hash\"", 1),
            String.join(",\n      ", passed),
            String.join(",\n        ", cells),
            String.join(",\n        ", values),
            queries.rows(layout.projection(), reading),
            IntStream.range(0, keys.size()).mapToObj(i -> "(" + i + ")").collect(joining(", ")));
  }

  /**
   * NULL is empty. A value that could be empty too, or hold the separator, comes after its length.
   */
  private static String cell(Column column, String value) {
    return switch (column.unloadedType().kind()) {
      case NUMBER,
          FLOAT,
          DECFLOAT,
          BOOLEAN,
          DATE,
          TIME,
          TIMESTAMP_NTZ,
          TIMESTAMP_LTZ,
          TIMESTAMP_TZ,
          UUID ->
          "COALESCE(" + value + ", '')";
      case TEXT, BINARY, VARIANT, VECTOR, GEOGRAPHY, GEOMETRY, UNKNOWN ->
          "COALESCE(LENGTH(%1$s) || ':' || IFF(LENGTH(%1$s) > %2$s, SHA2(%1$s, 256), %1$s), '')"
              .formatted(value, MAX_PLAIN_CHARS);
    };
  }

  /** Replacing some ranges cannot show that a key is also in one that stays. */
  private String copies(Layout layout, List<Ranges> by) {
    return layout.uniqueKey().isEmpty()
            || by.stream().map(Ranges::column).allMatch(layout.uniqueKey()::contains)
        ? "1"
        : layout.keyColumns().stream()
            .map(queries::canonical)
            .collect(joining(", ", "COUNT(*) OVER (PARTITION BY ", ")"));
  }

  /**
   * The positions of the watched columns: the times first, and of each kind the last ones first.
   */
  private static List<Integer> watched(Layout layout) {
    List<Column> columns = layout.columns();
    return IntStream.range(0, columns.size())
        .filter(i -> !columns.get(i).hashed())
        .boxed()
        .sorted(
            Comparator.comparing((Integer i) -> columns.get(i).source().type().timestamp())
                .thenComparing(i -> i)
                .reversed())
        .limit(MAX_WATCHED)
        .toList();
  }

  static Source.Hashes hashes(Layout layout, List<Map<String, String>> rows) {
    BiFunction<Map<String, String>, String, BigInteger> number =
        (row, name) -> new BigDecimal(requireNonNull(row.get(name))).toBigIntegerExact();
    Map<BigInteger, Map<String, Source.Sum>> divisions = new TreeMap<>();
    for (Map<String, String> row : rows) {
      String key =
          requireNonNull(row.get("key")).isEmpty() ? "" : number.apply(row, "key").toString();
      BigInteger hashes =
          number.apply(row, "high").shiftLeft(Long.SIZE * 2).add(number.apply(row, "low"));
      divisions
          .computeIfAbsent(number.apply(row, "division"), index -> new HashMap<>())
          .put(key, new Source.Sum(number.apply(row, "rows").longValueExact(), hashes));
    }
    Map<Identifier, String> constants = new HashMap<>();
    for (int i : watched(layout)) {
      Set<String> found = rows.stream().map(row -> row.getOrDefault("w" + i, "")).collect(toSet());
      if (found.size() == 1 && !found.contains("")) {
        constants.put(layout.columns().get(i).source().name(), Digest.of(found.toString(), 4));
      }
    }
    return new Source.Hashes(
        List.copyOf(divisions.values()),
        rows.stream().allMatch(row -> number.apply(row, "most").equals(BigInteger.ONE)),
        constants);
  }
}
