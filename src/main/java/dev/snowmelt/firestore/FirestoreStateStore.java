package dev.snowmelt.firestore;

import static java.util.Objects.requireNonNull;

import com.google.auth.Credentials;
import com.google.cloud.Timestamp;
import com.google.cloud.firestore.CollectionReference;
import com.google.cloud.firestore.DocumentReference;
import com.google.cloud.firestore.DocumentSnapshot;
import com.google.cloud.firestore.Firestore;
import com.google.cloud.firestore.FirestoreOptions;
import com.google.cloud.firestore.Query;
import com.google.cloud.firestore.QueryDocumentSnapshot;
import com.google.cloud.firestore.WriteBatch;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.snowmelt.firestore.format.Format1;
import dev.snowmelt.firestore.format.StoredFormat;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.TableId;
import java.net.URI;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The state in Firestore: the document {@code snowmelt_transfers/<id>}, and under it the
 * collections {@code tables}, {@code fingerprints}, {@code runs} and {@code requests}. No query
 * needs a composite index.
 */
public final class FirestoreStateStore implements StateStore, AutoCloseable {
  /** Well under Firestore's 10 MiB for one request. */
  private static final int MAX_COMMIT_BYTES = 5_000_000;

  private static final int MAX_COMMIT_WRITES = 500;
  private static final String TRANSFERS = "snowmelt_transfers";

  private final Firestore firestore;
  private final Requests requests;

  /**
   * Connects to a database.
   *
   * @param identity the service account, for messages
   * @param endpoint an address to use, over TLS, in place of Google's
   * @param emulator a host and port to use, unencrypted, in place of Google's
   */
  public FirestoreStateStore(
      String project,
      String database,
      Credentials credentials,
      String identity,
      @Nullable URI endpoint,
      @Nullable String emulator) {
    FirestoreOptions.Builder options =
        FirestoreOptions.newBuilder()
            .setProjectId(project)
            .setDatabaseId(database)
            .setCredentials(credentials);
    Optional.ofNullable(endpoint).map(URI::getAuthority).ifPresent(options::setHost);
    Optional.ofNullable(emulator).ifPresent(options::setEmulatorHost);
    firestore = options.build().getService();
    requests = new Requests(firestore, identity);
  }

  /** Works out how stored states are read, and contacts nothing. */
  public static void warmUp() {
    StoredFormat.warmUp();
  }

  @Override
  public List<String> transfers() {
    return requests
        .send(firestore.collection(TRANSFERS).select(Documents.VERSION)::get)
        .getDocuments()
        .stream()
        .map(DocumentSnapshot::getId)
        .toList();
  }

  @Override
  public void deleteTransfer(String transfer, String revision) {
    List<QueryDocumentSnapshot> outcomes =
        requests.send(requestsOf(transfer).select(Documents.VERSION)::get).getDocuments();
    for (List<QueryDocumentSnapshot> some : Lists.partition(outcomes, MAX_COMMIT_WRITES)) {
      requests.send(
          () -> {
            WriteBatch batch = firestore.batch();
            some.forEach(outcome -> batch.delete(outcome.getReference()));
            return batch.commit();
          });
    }
    requests.delete(root(transfer), requireNonNull(precondition(revision)), List.of());
  }

  @Override
  public StoredTransfer transfer(String transfer) {
    DocumentSnapshot document = requests.send(root(transfer)::get);
    Instant now = Documents.instant(document.getReadTime());
    if (!document.exists()) {
      return new StoredTransfer(TransferState.blank(now), null, now);
    }
    long version = Documents.version(document);
    Function<String, Optional<String>> workDigests =
        key -> outcome(transfer, key).map(Outcome::workDigest);
    TransferState state =
        version == 1
            ? Format1.transfer(
                Maps.transformValues(
                    requireNonNull(document.getData()),
                    value -> value instanceof Timestamp time ? Documents.instant(time) : value),
                Documents.instant(document.getCreateTime()))
            : Documents.read(
                document,
                Documents.STATE,
                text -> StoredFormat.transfer(text, version, workDigests));
    return new StoredTransfer(state, revision(document.getUpdateTime()), now);
  }

  @Override
  public String saveTransfer(
      String transfer,
      TransferState state,
      @Nullable String revision,
      List<Attachment> attachments) {
    var write =
        new Requests.Write(
            root(transfer),
            Documents.transfer(state, UUID.randomUUID().toString()),
            precondition(revision));
    Consumer<WriteBatch> attach =
        batch -> {
          for (Attachment attachment : attachments) {
            if (attachment instanceof FinishedRun run) {
              batch.set(runsOf(transfer).document(run.summary().runId()), Documents.run(run));
            } else if (attachment instanceof Outcome outcome) {
              batch.set(requestsOf(transfer).document(outcome.key()), Documents.outcome(outcome));
            }
          }
        };
    return revision(requests.commit(List.of(write), attach).get(0));
  }

  @Override
  public List<Stored> tables(String transfer) {
    return requests.send(tablesOf(transfer)::get).getDocuments().stream()
        .map(FirestoreStateStore::table)
        .toList();
  }

  private static Stored table(DocumentSnapshot document) {
    long version = Documents.version(document);
    Instant storedAt = Documents.instant(document.getUpdateTime());
    return new Stored(
        Documents.read(
            document, Documents.STATE, text -> StoredFormat.table(text, version, storedAt)),
        storedAt.toString());
  }

  @Override
  public List<String> save(String transfer, List<Stored> tables) {
    String writeId = UUID.randomUUID().toString();
    List<String> revisions = new ArrayList<>();
    List<Requests.Write> writes = new ArrayList<>();
    int size = 0;
    for (int i = 0; i < tables.size(); i++) {
      Stored table = tables.get(i);
      Map<String, Object> fields = Documents.table(table.state(), writeId);
      size += Documents.size(fields.get(Documents.STATE));
      writes.add(
          new Requests.Write(
              tablesOf(transfer).document(Documents.id(table.state().table())),
              fields,
              precondition(table.revision())));
      if (size > MAX_COMMIT_BYTES || i == tables.size() - 1) {
        requests
            .commit(List.copyOf(writes), batch -> {})
            .forEach(time -> revisions.add(revision(time)));
        writes.clear();
        size = 0;
      }
    }
    return revisions;
  }

  @Override
  public void delete(String transfer, Stored table) {
    TableId id = table.state().table();
    requests.delete(
        tablesOf(transfer).document(Documents.id(id)),
        requireNonNull(precondition(table.revision())),
        List.of(fingerprintsOf(transfer, id, 0), fingerprintsOf(transfer, id, 1)));
  }

  @Override
  public Optional<Fingerprints> fingerprints(String transfer, TableId table, int slot) {
    return find(fingerprintsOf(transfer, table, slot))
        .map(
            document ->
                Documents.read(
                    document,
                    Documents.STATE,
                    text -> StoredFormat.fingerprints(text, Documents.version(document))));
  }

  @Override
  public void saveFingerprints(
      String transfer, TableId table, int slot, Fingerprints fingerprints) {
    requests.send(
        () -> fingerprintsOf(transfer, table, slot).set(Documents.fingerprints(fingerprints)));
  }

  @Override
  public Optional<Outcome> outcome(String transfer, String key) {
    return find(requestsOf(transfer).document(key))
        .map(
            document ->
                new Outcome(
                    key,
                    Documents.read(document, Documents.WORK, text -> text),
                    Documents.instant(document.getTimestamp(Documents.STARTED_AT)),
                    document.contains(Documents.REPORT)
                        ? Documents.read(document, Documents.REPORT, StoredFormat::report)
                        : null));
  }

  @Override
  public List<RunSummary> runs(String transfer, @Nullable Instant before, int limit) {
    Query all =
        runsOf(transfer)
            .select(Documents.VERSION, Documents.SUMMARY)
            .orderBy(Documents.STARTED_AT, Query.Direction.DESCENDING)
            .limit(limit);
    Query page =
        before == null ? all : all.whereLessThan(Documents.STARTED_AT, Documents.timestamp(before));
    return requests.send(page::get).getDocuments().stream()
        .map(document -> Documents.read(document, Documents.SUMMARY, StoredFormat::summary))
        .toList();
  }

  @Override
  public Optional<StoredRun> run(String transfer, String runId) {
    return find(runsOf(transfer).document(runId))
        .map(
            document ->
                new StoredRun(
                    Documents.read(document, Documents.SUMMARY, StoredFormat::summary),
                    Documents.read(document, Documents.REPORT, StoredFormat::report)));
  }

  private Optional<DocumentSnapshot> find(DocumentReference reference) {
    return Optional.of(requests.send(reference::get)).filter(DocumentSnapshot::exists);
  }

  /** A timestamp's own text has the digits of the JVM's locale, which it cannot read back. */
  private static String revision(@Nullable Timestamp updated) {
    return Documents.instant(updated).toString();
  }

  private static @Nullable Timestamp precondition(@Nullable String revision) {
    return revision == null ? null : Documents.timestamp(Instant.parse(revision));
  }

  private DocumentReference root(String transfer) {
    return firestore.collection(TRANSFERS).document(transfer);
  }

  private CollectionReference tablesOf(String transfer) {
    return root(transfer).collection("tables");
  }

  private CollectionReference runsOf(String transfer) {
    return root(transfer).collection("runs");
  }

  private CollectionReference requestsOf(String transfer) {
    return root(transfer).collection("requests");
  }

  private DocumentReference fingerprintsOf(String transfer, TableId table, int slot) {
    return root(transfer)
        .collection("fingerprints")
        .document(Documents.id(table) + (slot == 0 ? "" : "-" + slot));
  }

  @Override
  public void close() {
    firestore.shutdownNow();
  }
}
