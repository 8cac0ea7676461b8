package dev.snowmelt.live;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.api.client.googleapis.json.GoogleJsonResponseException;
import com.google.api.services.bigquery.Bigquery;
import com.google.api.services.bigquery.model.DatasetList;
import com.google.cloud.firestore.DocumentReference;
import com.google.cloud.firestore.DocumentSnapshot;
import com.google.cloud.firestore.Firestore;
import com.google.cloud.storage.Blob;
import com.google.cloud.storage.Storage;
import dev.snowmelt.config.ConfigStore;
import dev.snowmelt.config.GcsPath;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.config.TransferFiles;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.table.Identifier;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * What one run creates. Every name begins with the run's own random {@link #name}, and removal
 * deletes by that prefix, so it also finds what a failed step or the product left.
 */
final class Scratch {
  private static final String TRANSFERS = "snowmelt_transfers";

  /** The collections under a transfer's document. */
  private static final List<String> COLLECTIONS =
      List.of("tables", "fingerprints", "runs", "requests");

  /** Removes one service's part. */
  record Removal(String what, Probe.Body body) {}

  final String name = "snowmelt_live_" + UUID.randomUUID().toString().substring(24);
  final String schema = name.toUpperCase(Locale.ROOT);
  final Accounts accounts;

  /** The options as the product reads them, with this run's schema. */
  final Transfer transfer;

  /** This run's folder of the bucket. */
  final GcsPath folder;

  private final Deque<Removal> removals = new ArrayDeque<>();
  private final Set<String> documents = new HashSet<>();
  private @Nullable SnowflakeSql snowflake;
  private @Nullable BigQuerySql bigQuery;
  private @Nullable Firestore firestore;

  /** Has the product validate the options. Contacts nothing. */
  Scratch(Accounts accounts) {
    this.accounts = accounts;
    transfer = transferWith(Map.of());
    folder = transfer.stage().location().resolve(name + "/");
  }

  /**
   * Creates the empty schema and dataset. Each removal is noted first, since a reply can be lost.
   */
  void create() throws Exception {
    BigQuerySql dataset = accounts.bigQuery(name);
    Storage storage = accounts.storage();
    snowflake = accounts.snowflake(transfer, Map.of());
    removeLater("Snowflake's schemas", this::dropSchemas);
    createSchema(schema);
    bigQuery = dataset;
    removeLater("BigQuery's datasets", this::deleteDatasets);
    dataset.createDataset();
    removeLater("the staged files", () -> deleteFiles(storage));
    firestore = accounts.firestore();
    removeLater("Firestore's documents", this::deleteDocuments);
    snowflake.execute("USE SCHEMA " + schemaSql(schema));
  }

  /** A session in this run's schema. */
  SnowflakeSql snowflake() {
    return requireNonNull(snowflake);
  }

  BigQuerySql bigQuery() {
    return requireNonNull(bigQuery);
  }

  /** One day of Time Travel is the least that increments need, whatever the database's default. */
  void createSchema(String schemaName) {
    checkArgument(schemaName.startsWith(schema));
    snowflake()
        .execute("CREATE SCHEMA " + schemaSql(schemaName) + " DATA_RETENTION_TIME_IN_DAYS = 1");
  }

  String schemaSql(String schemaName) {
    return transfer.database().sql() + "." + new Identifier(schemaName).sql();
  }

  /** The document of the transfer with this id, which is removed with all below it. */
  DocumentReference document(String id) {
    checkArgument(id.startsWith(name));
    documents.add(id);
    return requireNonNull(firestore).collection(TRANSFERS).document(id);
  }

  /** Opens another session in this run's schema, with some params of the sign-in replaced. */
  SnowflakeSql session(Map<String, Object> params) {
    return session(params, Map.of());
  }

  /** The same, with session variables that are sent at sign-in. Their names start with $. */
  SnowflakeSql session(Map<String, Object> params, Map<String, String> variables) {
    SnowflakeSql session = accounts.snowflake(transferWith(params), variables);
    session.execute("USE SCHEMA " + schemaSql(schema));
    return session;
  }

  /** A session in which every statement that needs a warehouse fails. */
  SnowflakeSql sessionWithoutWarehouse() {
    SnowflakeSql session = session(Map.of("warehouse", schema + "_NO_SUCH_WAREHOUSE"));
    if (session.query("SELECT CURRENT_WAREHOUSE()").single() != null) {
      session.close();
      throw new Probe.NotProbedException(
          "Snowflake gave a warehouse to a session that named none that exists.");
    }
    return session;
  }

  void removeLater(String what, Probe.Body body) {
    removals.push(new Removal(what, body));
  }

  List<Removal> removals() {
    return List.copyOf(removals);
  }

  /** The text of a transfer file with the options' params and these. */
  String transferFile(String dataset, Map<String, ?> params) {
    Map<String, Object> all = accounts.options().params();
    all.putAll(params);
    return Json.write(Map.of("destinationDatasetId", dataset, "params", all));
  }

  private Transfer transferWith(Map<String, Object> params) {
    Map<String, Object> all = new HashMap<>(params);
    all.put("schema", schema);
    all.put("type_mapping", "NATIVE");
    byte[] file = transferFile(name, all).getBytes(UTF_8);
    var store =
        new ConfigStore() {
          @Override
          public List<String> names() {
            return List.of();
          }

          @Override
          public Optional<byte[]> read(String path, int maxBytes) {
            return Optional.of(file);
          }
        };
    return new TransferFiles(store).read("options").orElseThrow();
  }

  /** In a new session, since the failure that ended the run may have been the old one's. */
  private void dropSchemas() {
    snowflake().close();
    try (SnowflakeSql session = accounts.snowflake(transfer, Map.of())) {
      String ours =
          "SHOW SCHEMAS IN DATABASE %s STARTS WITH '%s'"
              .formatted(transfer.database().sql(), schema);
      for (String found : session.column(ours, "name")) {
        if (found.startsWith(schema)) {
          session.execute("DROP SCHEMA " + schemaSql(found) + " CASCADE");
        }
      }
    }
  }

  private void deleteDatasets() throws IOException {
    Bigquery.Datasets datasets = bigQuery().client().datasets();
    String project = bigQuery().project();
    Set<String> ours = new TreeSet<>(Set.of(name));
    String token = null;
    do {
      DatasetList page = datasets.list(project).setPageToken(token).execute();
      requireNonNullElse(page.getDatasets(), List.<DatasetList.Datasets>of()).stream()
          .map(found -> found.getDatasetReference().getDatasetId())
          .filter(id -> id.startsWith(name))
          .forEach(ours::add);
      token = page.getNextPageToken();
    } while (token != null);
    for (String id : ours) {
      try {
        datasets.delete(project, id).setDeleteContents(true).execute();
      } catch (GoogleJsonResponseException e) {
        if (e.getStatusCode() != 404) {
          throw e;
        }
      }
    }
  }

  private void deleteFiles(Storage storage) {
    for (Blob file :
        storage.list(folder.bucket(), Storage.BlobListOption.prefix(folder.name())).iterateAll()) {
      storage.delete(file.getBlobId());
    }
  }

  private void deleteDocuments() throws ExecutionException, InterruptedException {
    for (String id : List.copyOf(documents)) {
      for (String collection : COLLECTIONS) {
        for (DocumentSnapshot child : document(id).collection(collection).get().get()) {
          child.getReference().delete().get();
        }
      }
      document(id).delete().get();
    }
    requireNonNull(firestore).shutdownNow();
  }
}
