package dev.snowmelt.sandbox.bigquery;

import static dev.snowmelt.sandbox.bigquery.Failure.invalid;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.sandbox.core.Json;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Copies and snapshots. The docs do not say what an overwritten table keeps of its labels,
 * description and creation time, so it keeps none of them.
 */
final class CopyJob {
  static final String FIELDS =
      "sourceTable sourceTables destinationTable createDisposition writeDisposition operationType"
          + " destinationExpirationTime destinationEncryptionConfiguration";
  private static final String[] COPIED = {
    "schema",
    "tableConstraints",
    "labels",
    "description",
    "friendlyName",
    "timePartitioning",
    "rangePartitioning",
    "clustering",
    "requirePartitionFilter"
  };

  private final Catalog.Changes changes;
  private final Engine engine;
  private final JsonNode configuration;
  private final Destination destination;

  CopyJob(Catalog.Changes changes, Engine engine, JsonNode configuration) {
    this.changes = changes;
    this.engine = engine;
    this.configuration = configuration;
    this.destination = new Destination(changes, engine, configuration, "WRITE_EMPTY");
  }

  /** Gives the job's {@code statistics.copy}. */
  ObjectNode run() {
    if (configuration.path("sourceTables").size() > 1) {
      throw invalid("The sandbox does not support copying several tables at once");
    }
    JsonNode reference =
        configuration.has("sourceTable")
            ? configuration.get("sourceTable")
            : configuration.at("/sourceTables/0");
    Table source = changes.get(TableId.of(reference)).requireFullAccess();
    ObjectNode metadata = copied(source);
    destination.encrypt(metadata);
    if (configuration.has("destinationExpirationTime")) {
      LocalDateTime expiry =
          Times.parseTimestamp(configuration.get("destinationExpirationTime").asText());
      metadata.put("expirationTime", String.valueOf(Times.micros(expiry) / 1000));
    }
    String operation = configuration.path("operationType").asText("COPY");
    if (!operation.equals("RESTORE") || !source.type().equals("SNAPSHOT")) {
      source.requireWritable();
    }
    changes.put(
        switch (operation) {
          case "COPY", "CLONE", "RESTORE" -> copy(source, metadata);
          case "SNAPSHOT" -> {
            changes.requireAbsent(destination.id());
            yield snapshot(changes, source, destination.id(), metadata);
          }
          default -> throw invalid("Invalid value for operationType: " + operation);
        });
    return Json.object()
        .put("copiedRows", String.valueOf(source.rows().count()))
        .put("copiedLogicalBytes", String.valueOf(source.rows().bytes()));
  }

  static ObjectNode copied(Table source) {
    return Resources.take(Json.object(), source.metadata(), COPIED).deepCopy();
  }

  /** Its partitions expire by its dataset's default, and not as the source's do. */
  static Table snapshot(Catalog.Changes changes, Table source, TableId id, ObjectNode metadata) {
    Expiration.takeOfPartitions(metadata, Json.object());
    metadata
        .putObject("snapshotDefinition")
        .put("snapshotTime", Instant.ofEpochMilli(changes.now()).toString())
        .set("baseTableReference", source.id().reference());
    return changes
        .define(id, "SNAPSHOT", metadata)
        .with(source.rows())
        .withPolicies(source.policies());
  }

  private Table copy(Table source, ObjectNode metadata) {
    if (destination.disposition().equals("WRITE_TRUNCATE_DATA")) {
      throw invalid("WRITE_TRUNCATE_DATA is not supported for copy jobs.");
    }
    Optional<Table> existing = destination.existing();
    Table copy =
        changes
            .define(destination.id(), "TABLE", metadata)
            .with(source.rows())
            .withPolicies(source.policies());
    if (existing.isEmpty()) {
      return copy;
    }
    Table old = existing.get();
    if (old.partitioning().isEmpty() && copy.partitioning().isPresent()) {
      copy =
          engine.fill(
              copy.edited(
                  m ->
                      m.remove(
                          List.of(
                              "timePartitioning", "rangePartitioning", "requirePartitionFilter"))),
              source.scan());
    }
    Destination.requireSameLayout(copy, old);
    if (destination.disposition().equals("WRITE_TRUNCATE")) {
      copy = copy.edited(m -> Expiration.takeOfPartitions(m, old.metadata()));
      return configuration.has("destinationExpirationTime")
          ? copy
          : copy.edited(m -> Resources.take(m, old.metadata(), "expirationTime"));
    }
    Table appended = engine.append(old, Destination.aligned(source.columns(), source.scan(), old));
    for (Map.Entry<String, String> policy : source.policies().entrySet()) {
      if (old.policies().containsKey(policy.getKey())) {
        throw invalid(
            "Table " + old.id() + " already has the row access policy " + policy.getKey());
      }
      appended = appended.withPolicy(policy.getKey(), policy.getValue());
    }
    return appended;
  }
}
