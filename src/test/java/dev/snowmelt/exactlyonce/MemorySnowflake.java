package dev.snowmelt.exactlyonce;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.report.Finding;
import dev.snowmelt.spi.Checksums;
import dev.snowmelt.spi.Profile;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Reading;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.state.usage.Rates;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Projection;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.range.Ranges;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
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
final class MemorySnowflake implements Source {
  private static final int STRAY_MILLIS = 4000;

  private static final class Query {
    final Instant sent;
    Progress progress = Progress.QUEUED;
    @Nullable RuntimeException failure;
    @Nullable StagedRows result;
    List<Column> columns = List.of();

    Query(Instant sent) {
      this.sent = sent;
    }
  }

  private final VirtualClock clock;
  private final Map<String, StagedRows> files;
  private final Map<String, Query> queries = new HashMap<>();
  private final Map<TableId, MemorySource> sources = new TreeMap<>();
  private Instant committed = Instant.EPOCH;
  private boolean abortNext;

  MemorySnowflake(VirtualClock clock, Map<String, StagedRows> files) {
    this.clock = clock;
    this.files = files;
  }

  Instant commit(TableId table, Consumer<SourceEdits> edit) {
    clock.advance(Duration.ofMillis(10));
    int stray = clock.random().nextInt(-STRAY_MILLIS, STRAY_MILLIS);
    committed = Comparators.max(committed.plusMillis(1), clock.now().plusMillis(stray));
    sources.computeIfAbsent(table, name -> new MemorySource(name, clock)).commit(committed, edit);
    return committed;
  }

  void abortNextUnload() {
    abortNext = true;
  }

  private MemoryTable tableFor(Reading reading) {
    TableId name = tableOf(reading);
    return visible().stream()
        .filter(source -> source.name().equals(name))
        .findAny()
        .orElseThrow(() -> ErrorCode.NOT_FOUND.exception("%s does not exist.", name))
        .table();
  }

  static TableId tableOf(Reading reading) {
    return reading instanceof Reading.At at
        ? at.table()
        : reading instanceof Reading.Changes changes
            ? changes.table()
            : ((Reading.Current) reading).table();
  }

  private List<MemorySource> visible() {
    return sources.values().stream().filter(source -> !source.dropped()).toList();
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

    private <T> Map<TableId, T> show(String what, Function<MemorySource, T> property) {
      return clock.ask(
          "SNOWFLAKE " + what,
          () ->
              visible().stream()
                  .collect(ImmutableMap.toImmutableMap(MemorySource::name, property)));
    }

    @Override
    public Instant clock() {
      return clock.ask("SNOWFLAKE clock", clock::now);
    }

    @Override
    public List<Listed> tables() {
      return List.copyOf(
          show("tables", s -> new Listed(s.listing(), null, null, "", null)).values());
    }

    @Override
    public Map<TableId, String> tokens(List<TableId> tables) {
      return Maps.filterKeys(show("tokens", s -> s.table().token()), tables::contains);
    }

    @Override
    public Map<TableId, Columns> allColumns() {
      return show("all columns", s -> new Columns(s.table().columns(), Map.of()));
    }

    @Override
    public Map<TableId, Columns> columnsIn(Identifier schema) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Columns columns(SourceTable listed) {
      return new Columns(
          show("columns", s -> s.table().columns()).getOrDefault(listed.id(), List.of()), Map.of());
    }

    @Override
    public List<Identifier> maskedColumns(SourceTable table) {
      return List.of();
    }

    @Override
    public String clusteringKey(SourceTable table) {
      return "";
    }

    @Override
    public Rates rates(String location) {
      return Rates.ASSUMED;
    }

    @Override
    public List<Identifier> declaredKey(TableId name) {
      return show("key", s -> List.of(new Identifier(Row.KEY))).getOrDefault(name, List.of());
    }

    @Override
    public Optional<String> version(SourceTable listed) {
      return Optional.ofNullable(show("version", s -> s.listing().version()).get(listed.id()));
    }

    @Override
    public String unload(Batch batch, Reading reading) {
      Predicate<Row> wanted = row -> !batch.full() || row.isIn(batch.scope());
      return start(
          "SNOWFLAKE send unload",
          () -> {
            if (abortNext) {
              abortNext = false;
              throw new RestartBatchException("Snowflake aborted the query.");
            }
            StagedRows all =
                tableFor(reading)
                    .read(
                        reading,
                        batch.layout().columns(),
                        batch.stagesDeletes(),
                        seen,
                        clock.now());
            return new StagedRows(
                "", clock.now(), all.inserts().stream().filter(wanted).toList(), all.deletes());
          },
          rows ->
              files.put(
                  batch.prefix().toString(),
                  new StagedRows(batch.id(), clock.now(), rows.inserts(), rows.deletes())));
    }

    @Override
    public String profile(Projection table, List<Column> columns, Reading reading) {
      return select("SNOWFLAKE send profile", columns, reading);
    }

    /** It claims a large table with recent days and unique values, so that it gets a layout. */
    @Override
    public Profile profiled(List<Column> columns, String queryId) {
      long sampled = result(queryId).size();
      BigInteger today =
          Ranges.Unit.DAY.position(LocalDateTime.ofInstant(clock.now(), ZoneOffset.UTC));
      BigInteger first = today.subtract(BigInteger.TWO);
      var days = new Profile.Spread(first, first, first.add(BigInteger.ONE), today, today, 3);
      return new Profile(
          Integer.MAX_VALUE,
          sampled,
          0,
          columns.stream()
              .collect(
                  toMap(
                      column -> column.source().name(),
                      column -> new Profile.Values(sampled, sampled, days))));
    }

    @Override
    public String measure(Projection projection, Reading reading) {
      return select("SNOWFLAKE send measure", projection.columns(), reading);
    }

    @Override
    public String fingerprint(Layout layout, List<Ranges> by, Reading reading) {
      return select("SNOWFLAKE send fingerprint", layout.columns(), reading);
    }

    @Override
    public String findDuplicateKey(Layout layout, Reading reading) {
      return select("SNOWFLAKE send key check", layout.columns(), reading);
    }

    @Override
    public boolean foundDuplicateKey(String queryId) {
      List<Row> rows = result(queryId).inserts();
      return rows.stream().map(Row::key).distinct().count() < rows.size();
    }

    @Override
    public String checksum(Projection projection, Reading reading) {
      return select("SNOWFLAKE checksum", projection.columns(), reading);
    }

    private String select(String request, List<Column> columns, Reading reading) {
      String id =
          start(
              request,
              () -> tableFor(reading).read(reading, columns, false, seen, clock.now()),
              rows -> {});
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

    @Override
    public Usage used(String queryId) {
      return Usage.NONE.withWarehouseMillis(
          queries.get(queryId).progress == Progress.DONE ? 1000 : 0);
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
    public Spread spread(String queryId) {
      List<Row> rows = result(queryId).inserts();
      // It claims a large sample, so that these few rows are divided into ranges too.
      return new Spread(
          Long.MAX_VALUE,
          queries.get(queryId).columns.stream()
              .map(
                  column ->
                      rows.stream()
                          .flatMap(row -> row.position(column.source().name()).stream())
                          .sorted()
                          .toList())
              .toList());
    }

    @Override
    public Hashes fingerprints(Layout layout, List<Ranges> by, String queryId) {
      List<Row> rows = result(queryId).inserts();
      Function<Function<Row, String>, Map<String, Sum>> sums =
          key ->
              rows.stream()
                  .collect(
                      toMap(
                          key,
                          row ->
                              new Sum(
                                  1,
                                  MemoryBackend.checksums(List.of(row), layout.columns())
                                      .wholeRows()),
                          Sum::plus));
      return new Hashes(
          sums.apply(row -> "").getOrDefault("", Sum.NONE),
          Maps.toMap(by, ranges -> sums.apply(row -> row.range(ranges))),
          Map.of());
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
