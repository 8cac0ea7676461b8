package dev.snowmelt.exactlyonce;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.report.Finding;
import dev.snowmelt.spi.Checksums;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Reading;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.Projection;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Snowflake in memory, at its least convenient: commit times stray from the clock, Time Travel
 * shows a session only what was committed before it opened, and a queued query binds its table's
 * name late.
 */
final class MemorySnowflake implements Source, SourceEdits {
  private static final int STRAY_MILLIS = 4000;

  private static final class Query {
    final Instant sent;
    Progress progress = Progress.QUEUED;
    @Nullable RuntimeException failure;
    @Nullable StagedRows result;
    List<Column> columns = List.of();
    boolean byDay;
    boolean keyed;

    Query(Instant sent) {
      this.sent = sent;
    }
  }

  private final VirtualClock clock;
  private final Map<String, StagedRows> files;
  private final Map<String, Query> queries = new HashMap<>();
  private Instant committed = Instant.EPOCH;
  private MemoryTable table = new MemoryTable(Instant.EPOCH);
  private MemoryTable spare = table;
  private boolean dropped;
  private boolean behindView;
  private boolean abortNext;

  MemorySnowflake(VirtualClock clock, Map<String, StagedRows> files) {
    this.clock = clock;
    this.files = files;
  }

  Instant commit(Consumer<SourceEdits> edit) {
    clock.advance(Duration.ofMillis(10));
    int stray = clock.random().nextInt(-STRAY_MILLIS, STRAY_MILLIS);
    committed = Comparators.max(committed.plusMillis(1), clock.now().plusMillis(stray));
    edit.accept(this);
    return committed;
  }

  void abortNextUnload() {
    abortNext = true;
  }

  @Override
  public void insert(Row row) {
    table.write(committed, rows -> rows.put(clock.next(), row));
  }

  @Override
  public void update(String key, String column, String value) {
    table.write(
        committed,
        rows ->
            rows.replaceAll((id, row) -> row.key().equals(key) ? row.with(column, value) : row));
  }

  @Override
  public void delete(String key) {
    table.write(committed, rows -> rows.values().removeIf(row -> row.key().equals(key)));
  }

  @Override
  public void addColumn(String name, @Nullable String fill) {
    table.addColumn(name, fill);
  }

  @Override
  public void dropColumn(String name) {
    table.dropColumn(name);
  }

  @Override
  public void replace() {
    table = new MemoryTable(committed);
    dropped = false;
  }

  @Override
  public void replaceByClone() {
    table = table.cloned(committed);
  }

  @Override
  public void replaceSpare(Row row) {
    spare = new MemoryTable(committed);
    spare.write(committed, rows -> rows.put(clock.next(), row));
  }

  @Override
  public void swapWithSpare() {
    MemoryTable former = table;
    table = spare;
    spare = former;
  }

  @Override
  public void drop() {
    dropped = true;
  }

  @Override
  public void undrop() {
    dropped = false;
  }

  @Override
  public void startTracking() {
    table.startTracking(committed);
  }

  @Override
  public void stopTracking() {
    table.stopTracking();
  }

  @Override
  public void setRetentionDays(int days) {
    table.setRetentionDays(days, committed);
  }

  @Override
  public void putBehindView() {
    behindView = true;
  }

  private SourceTable listing(MemoryTable named) {
    return behindView
        ? new SourceTable(MemoryTable.NAME, "view", SourceTable.Kind.VIEW, 0, false)
        : named.listed();
  }

  @Override
  public Session open(Transfer transfer, String runId) {
    return clock.ask("SNOWFLAKE sign in", () -> new SignedIn(committed));
  }

  private final class SignedIn implements Session {
    private final Instant seen;

    SignedIn(Instant seen) {
      this.seen = seen;
    }

    private <T> Optional<T> show(String what, Function<MemoryTable, T> property) {
      return clock.ask(
          "SNOWFLAKE " + what, () -> Optional.of(table).filter(t -> !dropped).map(property));
    }

    @Override
    public Instant clock() {
      return clock.ask("SNOWFLAKE clock", clock::now);
    }

    @Override
    public List<Listed> tables() {
      return show("tables", t -> new Listed(listing(t), null, null, "")).stream().toList();
    }

    @Override
    public Map<TableId, String> tokens(List<TableId> tables) {
      return show("tokens", t -> Maps.toMap(tables, name -> t.token())).orElse(ImmutableMap.of());
    }

    @Override
    public Map<TableId, Columns> allColumns() {
      return show("all columns", t -> Map.of(MemoryTable.NAME, new Columns(t.columns(), Map.of())))
          .orElse(Map.of());
    }

    @Override
    public Map<TableId, Columns> columnsIn(Identifier schema) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Columns columns(SourceTable listed) {
      return new Columns(show("columns", MemoryTable::columns).orElse(List.of()), Map.of());
    }

    @Override
    public List<Identifier> maskedColumns(SourceTable table) {
      return List.of();
    }

    @Override
    public List<Identifier> declaredKey(TableId name) {
      return show("key", t -> List.of(new Identifier(Row.KEY))).orElse(List.of());
    }

    @Override
    public Optional<String> version(SourceTable listed) {
      return show("version", t -> listing(t).version());
    }

    @Override
    public String unload(Batch batch, Reading reading) {
      Predicate<Row> wanted =
          row ->
              !(batch.scope() instanceof Scope.Partitions some) || some.keys().contains(row.day());
      return start(
          "SNOWFLAKE send unload",
          () -> {
            if (abortNext) {
              abortNext = false;
              throw new RestartBatchException("Snowflake aborted the query.");
            }
            StagedRows all =
                table.read(
                    reading, batch.layout().columns(), batch.stagesDeletes(), seen, clock.now());
            return new StagedRows(
                "", clock.now(), all.inserts().stream().filter(wanted).toList(), all.deletes());
          },
          rows ->
              files.put(
                  batch.prefix().toString(),
                  new StagedRows(batch.id(), clock.now(), rows.inserts(), rows.deletes())));
    }

    @Override
    public String fingerprint(Layout layout, @Nullable Partitioning by, Reading reading) {
      String id = select("SNOWFLAKE send fingerprint", layout.columns(), reading);
      queries.get(id).byDay = by != null;
      queries.get(id).keyed = !layout.writeMode().uniqueKey().isEmpty();
      return id;
    }

    @Override
    public String checksum(Projection projection, Reading reading) {
      return select("SNOWFLAKE checksum", projection.columns(), reading);
    }

    private String select(String request, List<Column> columns, Reading reading) {
      String id =
          start(request, () -> table.read(reading, columns, false, seen, clock.now()), rows -> {});
      queries.get(id).columns = columns;
      return id;
    }

    private String start(String request, Supplier<StagedRows> read, Consumer<StagedRows> write) {
      return clock.ask(
          request,
          () -> {
            var query = new Query(clock.now());
            clock.later(() -> execute(query, read, write));
            String id = "q" + clock.next();
            queries.put(id, query);
            return id;
          });
    }

    private void execute(Query query, Supplier<StagedRows> read, Consumer<StagedRows> write) {
      try {
        if (dropped) {
          throw ErrorCode.NOT_FOUND.exception("T does not exist.");
        }
        query.result = read.get();
        query.progress = Progress.EXECUTING;
        clock.later(
            () -> {
              write.accept(query.result);
              query.progress = Progress.DONE;
            });
      } catch (TransferException | RestartBatchException e) {
        query.failure = e;
      }
    }

    @Override
    public Progress progress(String queryId) {
      Query query = queries.get(queryId);
      return clock.ask(
          "SNOWFLAKE GET status",
          () -> {
            if (olderThan(query, Duration.ofDays(3))) {
              return Progress.UNKNOWN;
            }
            if (query.failure != null) {
              throw query.failure;
            }
            return query.progress;
          });
    }

    private boolean olderThan(Query query, Duration age) {
      return query.sent.plus(age).isBefore(clock.now());
    }

    private StagedRows result(String queryId) {
      Query query = queries.get(queryId);
      return clock.ask(
          "SNOWFLAKE result",
          () -> {
            if (olderThan(query, Duration.ofDays(1))) {
              throw new RestartBatchException("the result has expired.");
            }
            return requireNonNull(query.result);
          });
    }

    @Override
    public Unloaded unloaded(String queryId) {
      return new Unloaded(result(queryId).size(), 0, List.of());
    }

    @Override
    public Hashes fingerprints(String queryId) {
      Query query = queries.get(queryId);
      List<Row> rows = result(queryId).inserts();
      Map<String, List<Row>> partitions =
          rows.stream().collect(groupingBy(row -> query.byDay ? row.day() : ""));
      return new Hashes(
          Map.copyOf(
              Maps.transformValues(
                  partitions,
                  some -> MemoryBackend.checksums(some, query.columns).wholeRows().toString())),
          rows.size(),
          !query.keyed || rows.stream().map(Row::key).distinct().count() == rows.size());
    }

    @Override
    public Checksums checksums(String queryId) {
      return MemoryBackend.checksums(result(queryId).inserts(), queries.get(queryId).columns);
    }

    /** Snowflake need not heed it. */
    @Override
    public void cancel(String queryId) {}

    @Override
    public List<SourceColumn> sampleColumns() {
      throw new UnsupportedOperationException();
    }

    @Override
    public List<Finding> check() {
      throw new UnsupportedOperationException();
    }

    @Override
    public void close() {}
  }
}
