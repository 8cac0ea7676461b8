package dev.snowmelt.exactlyonce;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import dev.snowmelt.config.ConfigStore;
import dev.snowmelt.config.GcsPath;
import dev.snowmelt.config.TransferFiles;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.report.Finding;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.spi.Checksums;
import dev.snowmelt.spi.Platform;
import dev.snowmelt.spi.Services;
import dev.snowmelt.spi.Staging;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Fakes of the services' interfaces, under the real core. Time is virtual and nothing runs at once,
 * so a seed replays exactly. It has no SQL and no client: {@link SandboxBackend} has those.
 */
final class MemoryBackend implements Backend, Staging {
  private static final Map<TransferSettings, TransferFiles> FILES = new ConcurrentHashMap<>();

  private final VirtualClock clock;
  private final Map<String, StagedRows> files = new HashMap<>();
  private final MemorySnowflake snowflake;
  private final MemoryBigQuery bigQuery;
  private final MemoryStateStore stateStore;

  MemoryBackend(long seed) {
    clock = new VirtualClock(seed);
    snowflake = new MemorySnowflake(clock, files);
    bigQuery = new MemoryBigQuery(clock, files);
    stateStore = new MemoryStateStore(clock);
  }

  static Checksums checksums(List<Row> rows, List<Column> columns) {
    Function<List<Column>, BigInteger> sum =
        some ->
            rows.stream()
                .map(
                    row ->
                        some.stream()
                            .map(column -> row.values().get(column.name().text()))
                            .toList())
                .map(values -> new BigInteger(Digest.of(values.toString(), 15), 16))
                .reduce(BigInteger.ZERO, BigInteger::add);
    return new Checksums(
        rows.size(),
        sum.apply(columns),
        columns.stream().map(List::of).map(sum).toList(),
        Usage.NONE);
  }

  @Override
  public RequestGate gate() {
    return clock.gate();
  }

  @Override
  public int requestsPerTable() {
    return 30;
  }

  @Override
  public Services services() {
    return new Services(
        snowflake, bigQuery, this, stateStore, (transfer, topic, run) -> {}, Platform.REAL);
  }

  @Override
  public String transferId() {
    return "sales";
  }

  @Override
  public TransferFiles configure(TransferSettings settings) {
    return FILES.computeIfAbsent(settings, MemoryBackend::files);
  }

  private static TransferFiles files(TransferSettings settings) {
    Map<String, Object> params = settings.params();
    params.putAll(
        Map.of(
            "account_identifier", "org-account",
            "auth_mechanism", "WORKLOAD_IDENTITY",
            "warehouse", "XS",
            "database", "MY_DB",
            "schema", "PUBLIC",
            "storage_integration_object_name", "GCS",
            "staging_gcs_uri", "gs://staging/"));
    return files(
        Json.write(
            Map.of(
                "destinationDatasetId",
                "sales",
                "schedule",
                settings.schedule(),
                "notificationPubsubTopic",
                "projects/p/topics/runs",
                "params",
                params)),
        settings.schemaFile());
  }

  /** Files in which every transfer has this text. */
  static TransferFiles files(String transferFile, String schemaFile) {
    return new TransferFiles(
        new ConfigStore() {
          @Override
          public List<String> names() {
            return List.of("sales.json");
          }

          @Override
          public Optional<byte[]> read(String path, int maxBytes) {
            return Optional.of(
                (path.endsWith(".schema.json") ? schemaFile : transferFile).getBytes(UTF_8));
          }
        });
  }

  @Override
  public Instant commit(String table, Consumer<SourceEdits> edit) {
    return snowflake.commit(TableId.of(table), edit);
  }

  @Override
  public Instant now() {
    return clock.now();
  }

  @Override
  public void advance(Duration time) {
    clock.advance(time);
  }

  @Override
  public void sleep(Duration time) {
    clock.advance(time);
  }

  @Override
  public void inject(ServiceFault fault) {
    switch (fault) {
      case JOB_FAILS_RETRYABLY ->
          bigQuery.plannedFailures().add(ErrorCode.UNAVAILABLE.exception("backendError"));
      case JOB_FAILS_PERMANENTLY ->
          bigQuery.plannedFailures().add(ErrorCode.QUOTA_EXCEEDED.exception("quotaExceeded"));
      case SCRIPT_FAILS_AFTER_COMMIT -> {} // The adapter reports it as committed.
      case UNLOAD_IS_ABORTED -> snowflake.abortNextUnload();
      case FILES_EXPIRE -> files.clear();
      case WORK_TABLES_EXPIRE -> bigQuery.workTables().clear();
      case STATE_IS_LOST -> stateStore.wipe();
    }
  }

  @Override
  public boolean named(String table) {
    return !bigQuery.halfSwapped(new TableName(table));
  }

  @Override
  public void stopFaults() {
    clock.makeWorkQuick();
    bigQuery.plannedFailures().clear();
  }

  @Override
  public void editDestination(String table, DestinationEdit edit, String key) {
    var name = new TableName(table);
    switch (edit) {
      case UPDATE_KEY ->
          bigQuery.edit(
              name, row -> Stream.of(row.key().equals(key) ? row.with("V", "edited") : row));
      case DELETE_KEY ->
          bigQuery.edit(name, row -> Stream.of(row).filter(kept -> !kept.key().equals(key)));
      case DELETE_ALL -> bigQuery.edit(name, row -> Stream.empty());
      case DROP -> bigQuery.drop(name);
    }
  }

  @Override
  public void addNote(String table, String key, String note) {
    var name = new TableName(table);
    bigQuery.addColumn(name, Row.NOTE);
    bigQuery.edit(name, row -> Stream.of(row.key().equals(key) ? row.with(Row.NOTE, note) : row));
  }

  @Override
  public void addMarkedRow(String table, String key, String value) {
    bigQuery.insert(
        new TableName(table), new Row(Map.of(Row.KEY, key, "V", value, Row.DELETED, "true")));
  }

  @Override
  public Optional<Multiset<Row>> destination(String table) {
    return bigQuery.rows(new TableName(table));
  }

  @Override
  public List<Multiset<Row>> snapshots(String table) {
    return bigQuery.snapshots(new TableName(table));
  }

  @Override
  public List<String> leftovers() {
    return List.copyOf(Sets.union(files.keySet(), bigQuery.workTables()));
  }

  @Override
  public void discard(GcsPath prefix) {
    clock.tell("STORAGE discard", () -> files.remove(prefix.toString()));
  }

  @Override
  public void sweep(GcsPath root, Set<String> liveBatches, Instant before) {
    clock.tell(
        "STORAGE sweep",
        () -> files.values().removeIf(staged -> staged.sweptBy(liveBatches, before)));
  }

  @Override
  public List<Finding> check(GcsPath staging, String location) {
    throw new UnsupportedOperationException();
  }
}
