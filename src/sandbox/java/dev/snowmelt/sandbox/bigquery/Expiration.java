package dev.snowmelt.sandbox.bigquery;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** When tables and partitions expire, and what they take from their dataset's defaults. */
final class Expiration {
  private static final String OF_TABLE = "expirationTime";
  private static final String OF_PARTITIONS = "expirationMs";

  private Expiration() {}

  /**
   * Gives a table the defaults for which it has no setting of its own. A table partitioned by time
   * takes a default for partitions in place of one for tables.
   */
  static void inherit(ObjectNode table, JsonNode dataset) {
    JsonNode ofPartitions = dataset.get("defaultPartitionExpirationMs");
    JsonNode ofTables = dataset.get("defaultTableExpirationMs");
    if (ofPartitions != null && table.get("timePartitioning") instanceof ObjectNode time) {
      time.putIfAbsent(OF_PARTITIONS, ofPartitions);
    } else if (ofTables != null && !table.has(OF_TABLE)) {
      table.put(OF_TABLE, String.valueOf(table.get("creationTime").asLong() + ofTables.asLong()));
    }
  }

  /** Makes the expiration of the table's partitions that of the other's, which may be none. */
  static void takeOfPartitions(ObjectNode table, JsonNode other) {
    if (table.get("timePartitioning") instanceof ObjectNode time) {
      Resources.take(time, other.path("timePartitioning"), OF_PARTITIONS);
    }
  }

  static boolean isAlive(Table table, long now) {
    return table.metadata().path(OF_TABLE).asLong(Long.MAX_VALUE) > now;
  }

  /**
   * The table less the rows of its expired partitions, whose time counts from their end. The docs
   * do not say that this moves lastModifiedTime, so it does not.
   */
  static Table withoutExpiredRows(Table table, long now, Engine engine) {
    JsonNode time = table.metadata().path("timePartitioning");
    if (!time.has(OF_PARTITIONS)) {
      return table;
    }
    LocalDateTime limit =
        Times.ofMicros(now * 1000).minus(time.get(OF_PARTITIONS).asLong(), ChronoUnit.MILLIS);
    ChronoUnit unit = ChronoUnit.valueOf(time.get("type").asText() + "S");
    List<String> expired =
        table.rows().sizes().keySet().stream()
            .filter(
                name ->
                    Partitioning.startOf(name)
                        .filter(start -> !start.plus(1, unit).isAfter(limit))
                        .isPresent())
            .toList();
    if (expired.isEmpty()) {
      return table;
    }
    Partitioning partitioning = table.partitioning().orElseThrow();
    return engine.fill(
        table,
        "SELECT * FROM (%s) WHERE %s NOT IN (%s)"
            .formatted(
                table.scan(),
                partitioning.keyOf("c" + partitioning.column()),
                expired.stream().map(Values::quote).collect(joining(", "))));
  }
}
