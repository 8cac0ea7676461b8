package dev.snowmelt.snowflake;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import dev.snowmelt.spi.Profile;
import dev.snowmelt.state.Reading;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Projection;
import dev.snowmelt.table.range.Ranges;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The statement that computes a {@link Profile} of some columns, and how to read its one row. */
record ProfileQuery(Queries queries, List<Column> columns) {
  /** A sample gives the percentiles. What an outlier would falsify is computed from all rows. */
  String sql(Projection table, Reading reading) {
    List<String> sampled = new ArrayList<>(List.of(variableBytes(table) + " AS \"bytes\""));
    List<String> ofSample =
        new ArrayList<>(List.of("COUNT(*) AS \"sampled\"", "SUM(\"bytes\") AS \"bytes\""));
    List<String> ofAll = new ArrayList<>(List.of("COUNT(*) AS \"rows\""));
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      Optional<Ranges.Unit> unit =
          Ranges.unitOf(column).map(found -> found == Ranges.Unit.NUMBER ? found : Ranges.Unit.DAY);
      String value =
          unit.map(by -> RangeQueries.position(column, by))
              .orElseGet(() -> queries.unloadedText(column));
      String name = alias("v", i);
      sampled.add(value + " AS " + name);
      ofSample.add("COUNT(" + name + ") AS " + alias("set", i));
      ofSample.add("COUNT(DISTINCT " + name + ") AS " + alias("distinct", i));
      if (unit.isPresent()) {
        String percentile = "PERCENTILE_DISC(%s) WITHIN GROUP (ORDER BY " + name + ") AS %s";
        ofSample.add(percentile.formatted("0.05", alias("low", i)));
        ofSample.add(percentile.formatted("0.5", alias("median", i)));
        ofSample.add(percentile.formatted("0.95", alias("high", i)));
        ofAll.add("MIN(" + value + ") AS " + alias("least", i));
        ofAll.add("MAX(" + value + ") AS " + alias("greatest", i));
        ofAll.add(
            (unit.get() == Ranges.Unit.DAY ? "COUNT(DISTINCT " + value + ")" : "0")
                + " AS "
                + alias("days", i));
      }
    }
    return """
        SELECT *
        FROM (
          SELECT
            %1$s
          FROM (
            SELECT
              %2$s
            FROM %4$s
            ORDER BY RANDOM() LIMIT %5$s))
        CROSS JOIN (
          SELECT
            %3$s
          FROM %4$s)"""
        .formatted(
            String.join(",\n    ", ofSample),
            String.join(",\n      ", sampled),
            String.join(",\n    ", ofAll),
            queries.rows(table, reading),
            RangeQueries.SAMPLE_ROWS);
  }

  /** BigQuery's other types have a fixed size. The brackets keep a sum of 2,000 lengths shallow. */
  private String variableBytes(Projection table) {
    List<String> lengths =
        table.columns().stream()
            .filter(column -> column.type().fixedBytes() == 0)
            .map(column -> "COALESCE(LENGTH(" + queries.unloadedText(column) + "), 0)")
            .toList();
    return lengths.isEmpty()
        ? "0"
        : Lists.partition(lengths, 50).stream()
            .map(some -> "(" + String.join(" + ", some) + ")")
            .collect(joining(" + "));
  }

  private static String alias(String name, int column) {
    return "\"" + name + column + "\"";
  }

  Profile read(ResultSet row) throws SQLException {
    Map<Identifier, Profile.Values> values = new LinkedHashMap<>();
    for (int i = 0; i < columns.size(); i++) {
      long notNull = row.getLong("set" + i);
      Profile.Spread spread =
          notNull == 0 || Ranges.unitOf(columns.get(i)).isEmpty()
              ? null
              : new Profile.Spread(
                  number(row, "least" + i),
                  number(row, "low" + i),
                  number(row, "median" + i),
                  number(row, "high" + i),
                  number(row, "greatest" + i),
                  row.getLong("days" + i));
      values.put(
          columns.get(i).source().name(),
          new Profile.Values(notNull, row.getLong("distinct" + i), spread));
    }
    long sampled = row.getLong("sampled");
    return new Profile(
        row.getLong("rows"), sampled, row.getDouble("bytes") / Math.max(1, sampled), values);
  }

  private static BigInteger number(ResultSet row, String name) throws SQLException {
    return row.getBigDecimal(name).toBigIntegerExact();
  }
}
