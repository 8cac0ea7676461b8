package dev.snowmelt.sandbox.bigquery;

import static dev.snowmelt.sandbox.bigquery.Failure.invalid;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * How a table is partitioned by one of its columns.
 *
 * @param rule DuckDB SQL for a value's partition, with {@code ?} for the value
 * @param bounds likewise, the first and last value that the value's partition can hold
 */
record Partitioning(int column, String rule, List<String> bounds) {
  private static final int MAX_RANGES = 10_000;

  static Optional<Partitioning> of(JsonNode table, List<Column> columns) {
    JsonNode time = table.path("timePartitioning");
    JsonNode range = table.path("rangePartitioning");
    if (time.isObject() && range.isObject()) {
      throw invalid("Cannot specify both time partitioning and range partitioning.");
    } else if (time.isObject()) {
      Resources.accept(time, "type field expirationMs requirePartitionFilter");
      if (time.path("expirationMs").asLong(1) <= 0) {
        throw invalid("The partition expiration must be positive.");
      }
      if (!time.has("field")) {
        throw invalid("The sandbox does not support partitioning by ingestion time");
      }
      int column = find(columns, time, Set.of(Kind.DATE, Kind.DATETIME, Kind.TIMESTAMP));
      String unit = time.path("type").asText();
      if (!Set.of("HOUR", "DAY", "MONTH", "YEAR").contains(unit)
          || (unit.equals("HOUR") && columns.get(column).type().kind() == Kind.DATE)) {
        throw invalid(
            "Invalid time partitioning type " + unit + " for field " + columns.get(column).name());
      }
      String first = "date_trunc('%s', ?)".formatted(unit);
      String last = "%s + INTERVAL 1 %s - INTERVAL 1 MICROSECOND".formatted(first, unit);
      String type = columns.get(column).type().kind() == Kind.DATE ? "DATE" : "TIMESTAMP";
      return Optional.of(
          new Partitioning(
              column,
              "CASE WHEN year(?) NOT BETWEEN 1960 AND 2159 THEN '__UNPARTITIONED__' ELSE CAST(date_trunc('%s', ?) AS VARCHAR) END"
                  .formatted(unit),
              List.of(
                  "CAST(" + first + " AS " + type + ")", "CAST(" + last + " AS " + type + ")")));
    } else if (range.isObject()) {
      return Optional.of(ofRanges(find(columns, range, Set.of(Kind.INT64)), range.path("range")));
    }
    return Optional.empty();
  }

  /** Values below the start share one partition with those from the end on. */
  private static Partitioning ofRanges(int column, JsonNode range) {
    long start = range.path("start").asLong();
    long end = range.path("end").asLong();
    long interval = range.path("interval").asLong();
    if (interval < 1 || end <= start) {
      throw invalid("Range partitioning needs a positive interval and an end above its start.");
    }
    // The difference may not fit a signed number.
    if (Long.compareUnsigned(Long.divideUnsigned(end - start - 1, interval), MAX_RANGES) >= 0) {
      throw invalid("Range partitioning allows at most " + MAX_RANGES + " possible ranges.");
    }
    String choice = "CASE WHEN ? < " + start + " OR ? >= " + end + " THEN %s ELSE %s END";
    String first = "? - (CAST(? AS HUGEINT) - (%s)) %% %s".formatted(start, interval);
    String last = "least(%s + %s, %s) - 1".formatted(first, interval, end);
    return new Partitioning(
        column,
        choice.formatted("'__UNPARTITIONED__'", "CAST(" + first + " AS VARCHAR)"),
        List.of(
            "CAST(" + choice.formatted(Long.MIN_VALUE, first) + " AS BIGINT)",
            "CAST(" + choice.formatted(Long.MAX_VALUE, last) + " AS BIGINT)"));
  }

  /** When the partition of a time begins. Those of NULLs and of far dates have no time. */
  static Optional<LocalDateTime> startOf(String name) {
    return name.startsWith("__") ? Optional.empty() : Optional.of(Times.parseTimestamp(name));
  }

  /** DuckDB SQL for the name of the partition that holds a value. */
  String keyOf(String sql) {
    return "coalesce(" + rule.replace("?", sql) + ", '__NULL__')";
  }

  private static int find(List<Column> columns, JsonNode specification, Set<Kind> kinds) {
    String name = specification.path("field").asText();
    int index = Column.indexOf(columns, name);
    if (index < 0) {
      throw invalid("The field specified for partitioning cannot be found in the schema: " + name);
    }
    if (!kinds.contains(columns.get(index).type().kind())) {
      throw invalid(
          "The field specified for partitioning can only be of type %s. The type found is: %s."
              .formatted(new TreeSet<>(kinds), columns.get(index).type()));
    }
    return index;
  }
}
