package dev.snowmelt.snowflake;

import static java.util.stream.Collectors.joining;

import dev.snowmelt.state.Reading;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.SourceType.Kind;
import java.util.List;

/**
 * The awkward values that {@code check} sends through both warehouses. The first column is a key.
 */
final class Sample {
  static final String ACTION = "\"action\"";

  private record Values(String name, Kind kind, int size, int scale, String first, String second) {}

  private static final List<Values> COLUMNS =
      List.of(
          new Values("ID", Kind.NUMBER, 9, 0, "1", "2"),
          new Values("WIDE", Kind.NUMBER, 38, 0, "9".repeat(38), "-1"),
          new Values("PRICE", Kind.NUMBER, 12, 4, "10.5000::NUMBER(12,4)", "-0.0100::NUMBER(12,4)"),
          new Values("RATIO", Kind.FLOAT, 0, 0, "'0.30000000000000004'::DOUBLE", "'NaN'::DOUBLE"),
          new Values(
              "EXTREME",
              Kind.FLOAT,
              0,
              0,
              "'1.7976931348623157e308'::DOUBLE",
              "'-1.25e-300'::DOUBLE"),
          new Values("ROUND", Kind.FLOAT, 0, 0, "0::DOUBLE", "1024::DOUBLE"),
          new Values("COLLATED", Kind.TEXT, 0, 0, "COLLATE('Aa', 'en-ci')", "NULL"),
          new Values("WORDS", Kind.TEXT, 0, 0, "'é ''漢'' \\\\ 😀\\n'", "''"),
          new Values("RAW", Kind.BINARY, 0, 0, "TO_BINARY('00FF10', 'HEX')", "NULL"),
          new Values("FLAG", Kind.BOOLEAN, 0, 0, "TRUE", "FALSE"),
          new Values(
              "DAY",
              Kind.DATE,
              0,
              0,
              Sql.time(Kind.DATE, "0001-01-01"),
              Sql.time(Kind.DATE, "9999-12-31")),
          new Values("CLOCK", Kind.TIME, 0, 9, Sql.time(Kind.TIME, "23:59:59.123456789"), "NULL"),
          new Values(
              "LOCAL",
              Kind.TIMESTAMP_NTZ,
              0,
              9,
              Sql.time(Kind.TIMESTAMP_NTZ, "1969-12-31 23:59:59.999999999"),
              "NULL"),
          new Values(
              "ZONED",
              Kind.TIMESTAMP_TZ,
              0,
              9,
              Sql.time(Kind.TIMESTAMP_TZ, "2025-03-01 10:00:00.5 +05:30"),
              Sql.time(Kind.TIMESTAMP_TZ, "2025-03-01 10:00:00.0 +00:00")),
          new Values(
              "DOCUMENT",
              Kind.VARIANT,
              0,
              0,
              "ARRAY_CONSTRUCT('undefined', NULL, 9.3::DOUBLE)::VARIANT",
              "PARSE_JSON('{\"b\": 67.174118, \"a\": null}')"),
          new Values(
              "PLACE",
              Kind.GEOGRAPHY,
              0,
              0,
              "TO_GEOGRAPHY('POINT(-122.35 37.55)')",
              "TO_GEOGRAPHY('LINESTRING(0 0, 1 1)')"));

  private Sample() {}

  static List<SourceColumn> columns() {
    return COLUMNS.stream()
        .map(
            c ->
                new SourceColumn(
                    new Identifier(c.name()),
                    new SourceType(c.kind(), c.kind().name(), c.size(), c.scale()),
                    true,
                    false,
                    null))
        .toList();
  }

  static String relation(Reading.Sample sample) {
    return """
        (SELECT %s
            UNION ALL SELECT %s) AS "rows"
          CROSS JOIN (SELECT 'INSERT' AS %s%s) AS "actions"\s"""
        .formatted(
            COLUMNS.stream()
                .map(c -> c.first() + " AS \"" + c.name() + "\"")
                .collect(joining(", ")),
            COLUMNS.stream().map(Values::second).collect(joining(", ")),
            ACTION,
            sample == Reading.Sample.UPDATED ? " UNION ALL SELECT 'DELETE'" : "");
  }
}
