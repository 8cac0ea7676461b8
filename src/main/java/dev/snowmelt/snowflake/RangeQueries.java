package dev.snowmelt.snowflake;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Reading;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Projection;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.range.RangeFitting;
import dev.snowmelt.table.range.Ranges;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The statements that divide a table into ranges and hash them, and how to read their results. The
 * text depends only on the arguments, so that Snowflake's result cache can answer it.
 */
record RangeQueries(Queries queries) {
  static final int SAMPLE_ROWS = 10_000;

  /** Of one column. BigQuery allows a table no more partitions. */
  private static final int MAX_RANGES = 10_000;

  /** This many fit a Firestore document. */
  private static final int MAX_RANGES_TOGETHER = 30_000;

  /** Longer values are hashed apart, so that a row of 2,000 stays within Snowflake's 16 MB. */
  private static final int MAX_PLAIN_CHARS = 1000;

  /** How many columns are watched for a value that each build stamps on every row. */
  private static final int MAX_WATCHED = 8;

  /** The sample's size, then the percentiles of each column's positions. */
  String measure(Projection projection, Reading reading) {
    List<String> positions = new ArrayList<>();
    List<String> percentiles = new ArrayList<>();
    for (Column column : projection.columns()) {
      String name = "\"p" + positions.size() + "\"";
      positions.add(position(column, Ranges.unitOf(column).orElseThrow()) + " AS " + name);
      for (int i = 0; i < RangeFitting.PERCENTILES; i++) {
        double share = (double) i / (RangeFitting.PERCENTILES - 1);
        percentiles.add("PERCENTILE_DISC(" + share + ") WITHIN GROUP (ORDER BY " + name + ")");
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
            String.join(",\n  ", percentiles),
            String.join(",\n    ", positions),
            queries.rows(projection, reading),
            SAMPLE_ROWS);
  }

  static Source.Spread spread(ResultSet row) throws SQLException {
    List<List<BigInteger>> columns = new ArrayList<>();
    for (int first = 2;
        first <= row.getMetaData().getColumnCount();
        first += RangeFitting.PERCENTILES) {
      List<BigInteger> percentiles = new ArrayList<>();
      for (int i = first;
          i < first + RangeFitting.PERCENTILES && row.getBigDecimal(i) != null;
          i++) {
        percentiles.add(row.getBigDecimal(i).toBigIntegerExact());
      }
      columns.add(percentiles);
    }
    return new Source.Spread(row.getLong(1), columns);
  }

  static String position(Column column, Ranges.Unit unit) {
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

  /** The column's position, moved into the first or the last range if it lies beyond them. */
  private static String clamped(Layout layout, Ranges by) {
    return "LEAST(GREATEST(%s, %s), %s)"
        .formatted(
            position(layout.column(by.column()).orElseThrow(), by.unit()), by.first(), by.last());
  }

  /** As {@link Ranges#keyOf} gives it, of a position that is clamped. */
  private static String key(Ranges by, String at) {
    List<Ranges.Segment> segments = by.segments();
    List<String> cases = new ArrayList<>();
    for (int i = 0; i < segments.size(); i++) {
      Ranges.Segment segment = segments.get(i);
      BigInteger end = i + 1 < segments.size() ? segments.get(i + 1).start() : null;
      if (segment.start().mod(segment.width()).signum() != 0) {
        BigInteger second =
            segment
                .multipleAfter(segment.start())
                .min(requireNonNullElse(end, by.last().add(BigInteger.ONE)));
        cases.add(
            "WHEN %s <= %s THEN %s"
                .formatted(at, second.subtract(BigInteger.ONE), segment.start()));
      }
      if (end != null) {
        cases.add("WHEN %s < %s THEN %s".formatted(at, end, multipleBelow(at, segment)));
      }
    }
    String inLast = multipleBelow(at, requireNonNull(Iterables.getLast(segments)));
    return cases.isEmpty()
        ? inLast
        : "CASE " + String.join("\n        ", cases) + "\n        ELSE " + inLast + " END";
  }

  /** Division would round, so the remainder is subtracted. One MOD alone can be negative. */
  private static String multipleBelow(String at, Ranges.Segment segment) {
    return segment.width().equals(BigInteger.ONE)
        ? at
        : "%1$s - MOD(MOD(%1$s, %2$s) + %2$s, %2$s)".formatted(at, segment.width());
  }

  /**
   * For each range of each column: the column's index in {@code by}, the range's key, its row
   * count, two sums over a hash of each row's unloaded values, and a hash of each watched column's
   * value if it has only one. Each row is read and hashed once.
   */
  String fingerprint(Layout layout, List<Ranges> by, Reading reading) {
    List<String> values = new ArrayList<>();
    List<String> cells = new ArrayList<>();
    for (Column column : layout.columns()) {
      String name = "\"c" + values.size() + "\"";
      values.add(queries.unloadedText(column) + " AS " + name);
      cells.add(cell(column, name));
    }
    List<String> passed = new ArrayList<>();
    List<String> keys = new ArrayList<>();
    for (int i = 0; i < Math.max(1, by.size()); i++) {
      String position = "\"p" + i + "\"";
      values.add((by.isEmpty() ? "NULL" : clamped(layout, by.get(i))) + " AS " + position);
      passed.add((by.isEmpty() ? position : key(by.get(i), position)) + " AS \"k" + i + "\"");
      keys.add(i + ", \"k" + i + "\"");
    }

    StringBuilder constants = new StringBuilder();
    for (int i : watched(layout)) {
      passed.add(cells.get(i) + " AS \"w" + i + "\"");
      constants.append(
          ",\n  IFF(MIN(%1$s) = MAX(%1$s), SHA2(MIN(%1$s), 256), '') AS %1$s"
              .formatted("\"w" + i + "\""));
    }
    return """
        SELECT "index" AS "index", DECODE("index", %s) AS "key", COUNT(*) AS "rows",
          SUM("first") AS "low", SUM("second") AS "high"%s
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
        CROSS JOIN (SELECT COLUMN1 AS "index" FROM (VALUES %s))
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

  /** How many keys are shared by two rows, up to one. It reads only the key's columns. */
  String duplicateKeys(Layout layout, Reading reading) {
    return """
        SELECT COUNT(*)
        FROM (
          SELECT 1 AS "found"
          FROM %s
          GROUP BY %s
          HAVING COUNT(*) > 1 LIMIT 1)"""
        .formatted(
            queries.rows(layout.projection(), reading),
            layout.keyColumns().stream().map(queries::canonical).collect(joining(", ")));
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

  /**
   * Folds the rows of a fingerprint query as they are read, since there can be tens of thousands.
   */
  static Source.Hashes hashes(Layout layout, List<Ranges> by, ResultSet rows) throws SQLException {
    List<Integer> watched = watched(layout);
    List<Map<String, Source.Sum>> sums =
        Stream.<Map<String, Source.Sum>>generate(HashMap::new).limit(by.size()).toList();
    Map<Integer, String> sameEverywhere = new HashMap<>();
    Source.Sum total = Source.Sum.NONE;
    while (rows.next()) {
      int index = rows.getInt(1);
      BigDecimal key = rows.getBigDecimal(2);
      BigInteger hashes =
          rows.getBigDecimal(5)
              .toBigIntegerExact()
              .shiftLeft(Long.SIZE * 2)
              .add(rows.getBigDecimal(4).toBigIntegerExact());
      var sum = new Source.Sum(rows.getLong(3), hashes);
      if (index < by.size() && sums.get(index).size() <= MAX_RANGES) {
        sums.get(index).put(key == null ? Ranges.NULLS : key.toBigIntegerExact().toString(), sum);
      }
      if (index == 0) {
        total = total.plus(sum);
        for (int i = 0; i < watched.size(); i++) {
          sameEverywhere.merge(
              watched.get(i), rows.getString(6 + i), (one, other) -> one.equals(other) ? one : "");
        }
      }
    }
    Map<Identifier, String> constants = new HashMap<>();
    Maps.filterValues(sameEverywhere, hash -> !hash.isEmpty())
        .forEach(
            (i, hash) ->
                constants.put(
                    layout.columns().get(i).source().name(), Digest.of("[" + hash + "]", 4)));
    return new Source.Hashes(total, storable(by, sums), constants);
  }

  private static Map<Ranges, Map<String, Source.Sum>> storable(
      List<Ranges> by, List<Map<String, Source.Sum>> sums) {
    Map<Ranges, Map<String, Source.Sum>> storable = new LinkedHashMap<>();
    int room = MAX_RANGES_TOGETHER;
    for (int i = 0; i < by.size(); i++) {
      if (sums.get(i).size() <= Math.min(MAX_RANGES, room)) {
        storable.put(by.get(i), sums.get(i));
        room -= sums.get(i).size();
      }
    }
    return storable;
  }
}
