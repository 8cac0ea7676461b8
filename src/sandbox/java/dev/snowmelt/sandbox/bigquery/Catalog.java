package dev.snowmelt.sandbox.bigquery;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.sandbox.core.Environment;
import dev.snowmelt.sandbox.core.Json;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** All datasets and tables. Readers see committed versions and never wait; writers take turns. */
final class Catalog {
  /** Holds the results of queries. It is in every location, and is not listed. */
  static final String RESULTS = "_results";

  private final Environment environment;
  private final Engine engine;
  private final BigQueryFaults faults;
  private final NavigableMap<String, Dataset> datasets = new ConcurrentSkipListMap<>();
  private long lastCreation;

  Catalog(Environment environment, Engine engine, BigQueryFaults faults) {
    this.environment = environment;
    this.engine = engine;
    this.faults = faults;
    ObjectNode results =
        Json.object().put("defaultTableExpirationMs", Duration.ofDays(1).toMillis());
    results
        .putObject("datasetReference")
        .put("projectId", environment.project())
        .put("datasetId", RESULTS);
    datasets.put(
        environment.project() + ":" + RESULTS, new Dataset(results, new ConcurrentSkipListMap<>()));
  }

  /** The project that runs jobs. Every other project exists too, but holds only datasets. */
  String project() {
    return environment.project();
  }

  long now() {
    return environment.clock().now().toEpochMilli();
  }

  /** By id, which is {@code project:name}. */
  NavigableMap<String, Dataset> datasets() {
    return datasets;
  }

  Dataset dataset(String project, String name) {
    Dataset dataset = datasets.get(project + ":" + name);
    if (dataset == null) {
      throw Failure.notFound("Dataset " + project + ":" + name);
    }
    return dataset;
  }

  Stream<Table> tables(Dataset dataset) {
    return dataset.tables().values().stream().filter(table -> Expiration.isAlive(table, now()));
  }

  Optional<Table> find(TableId id) {
    Dataset dataset = dataset(id.project(), id.dataset());
    String key = dataset.key(id.table());
    Table stored = dataset.tables().get(key);
    Optional<Table> found = unexpired(Optional.ofNullable(stored));
    // Saves the next reader from removing the same rows.
    found
        .filter(table -> table.rows().count() < stored.rows().count())
        .ifPresent(table -> dataset.tables().replace(key, stored, table));
    return found;
  }

  Table get(TableId id) {
    return find(id).orElseThrow(() -> Failure.notFound("Table " + id));
  }

  private Optional<Table> unexpired(Optional<Table> stored) {
    return stored
        .filter(table -> Expiration.isAlive(table, now()))
        .map(table -> Expiration.withoutExpiredRows(table, now(), engine));
  }

  /**
   * Makes changes, and commits those still pending unless it throws.
   *
   * @param location a job's, to which every dataset used must belong
   */
  synchronized <T> T change(Optional<String> location, Function<Changes, T> work) {
    Changes changes = new Changes(location);
    T result = work.apply(changes);
    changes.commit();
    return result;
  }

  /** The catalog as one writer sees it, with what that writer has not yet committed. */
  final class Changes {
    private final Optional<String> location;
    private final Map<TableId, Optional<Table>> pending = new LinkedHashMap<>();

    private Changes(Optional<String> location) {
      this.location = location;
    }

    long now() {
      return Catalog.this.now();
    }

    Optional<Table> find(TableId id) {
      Optional<Table> changed = pending.get(keyed(id));
      return changed != null ? unexpired(changed) : Catalog.this.find(id);
    }

    Table get(TableId id) {
      return find(id)
          .orElseThrow(
              () ->
                  Failure.notFound(
                      "Table "
                          + id
                          + location.map(l -> " was not found in location " + l).orElse("")));
    }

    /** A new table with its dataset's defaults, which is not yet in the catalog. */
    Table define(TableId id, String type, ObjectNode given) {
      JsonNode dataset = reach(id).resource();
      lastCreation = Math.max(now(), lastCreation + 1);
      ObjectNode metadata =
          given.deepCopy().put("type", type).put("creationTime", String.valueOf(lastCreation));
      Resources.take(metadata, dataset, "location");
      Expiration.inherit(metadata, dataset);
      if (!metadata.has("encryptionConfiguration")
          && dataset.has("defaultEncryptionConfiguration")) {
        metadata.set("encryptionConfiguration", dataset.get("defaultEncryptionConfiguration"));
      }
      return Table.of(id, metadata);
    }

    void requireAbsent(TableId id) {
      if (find(id).isPresent()) {
        throw Failure.duplicate("Table " + id);
      }
    }

    /** Stores a change that the limit on a table's updates can refuse. */
    Table put(Table table) {
      faults.checkUpdateRate(table.id(), now());
      return putRows(table);
    }

    /** Stores the effect of DML, which counts towards that limit but is never refused by it. */
    Table putRows(Table table) {
      faults.countUpdate(table.id(), now());
      return putUnstamped(table.stamped(now()));
    }

    /** Stores a change that leaves the table's etag and lastModifiedTime as they are. */
    Table putUnstamped(Table table) {
      pending.put(keyed(table.id()), Optional.of(table));
      return table;
    }

    /**
     * The docs say that a rename creates the table again with its old creation time, so that the
     * dataset's default expiration may delete it at once. They are silent on the default for
     * partitions, so it takes that too.
     */
    void rename(Table table, String name) {
      TableId id = new TableId(table.id().project(), table.id().dataset(), name);
      requireAbsent(id);
      ObjectNode metadata = table.metadata().deepCopy();
      Expiration.inherit(metadata, reach(id).resource());
      faults.checkUpdateRate(table.id(), now());
      put(table.redefined(id, metadata));
      drop(table.id());
    }

    Table drop(TableId id) {
      Table table = get(id);
      pending.put(keyed(id), Optional.empty());
      return table;
    }

    void commit() {
      pending.forEach(
          (key, table) ->
              dataset(key.project(), key.dataset())
                  .tables()
                  .compute(key.table(), (name, old) -> table.orElse(null)));
      pending.clear();
    }

    void rollBack() {
      pending.clear();
    }

    private TableId keyed(TableId id) {
      return new TableId(id.project(), id.dataset(), reach(id).key(id.table()));
    }

    private Dataset reach(TableId id) {
      faults.checkDataset(id.project(), id.dataset());
      Dataset dataset = dataset(id.project(), id.dataset());
      if (location.isPresent()
          && !id.dataset().equals(RESULTS)
          && !dataset.location().equalsIgnoreCase(location.get())) {
        throw Failure.notFound(
            "Dataset %s:%s was not found in location %s"
                .formatted(id.project(), id.dataset(), location.get()));
      }
      return dataset;
    }
  }
}
