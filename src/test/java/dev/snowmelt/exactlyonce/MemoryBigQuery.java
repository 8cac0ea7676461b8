package dev.snowmelt.exactlyonce;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.google.api.services.bigquery.model.Dataset;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.report.Finding;
import dev.snowmelt.spi.Checksums;
import dev.snowmelt.spi.Deadline;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.DestinationTable;
import dev.snowmelt.spi.SideTable;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.Owner;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.Tally;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.WriteMode;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** BigQuery in memory. A job runs once for its id, and takes effect all at once when it ends. */
final class MemoryBigQuery implements Destination {
  /** A destination. Each change makes another, so a reading of it stays as it was. */
  private record Table(
      long created,
      long modified,
      Owner owner,
      @Nullable Partitioning by,
      List<String> columns,
      List<Row> rows,
      Instant watermark) {}

  private final VirtualClock clock;
  private final Map<String, StagedRows> files;
  private final Map<String, StagedRows> workTables = new HashMap<>();
  private final Map<TableName, Multiset<Row>> snapshots = new HashMap<>();
  private final Map<String, Outcome> jobs = new HashMap<>();
  private final Map<String, Checksums> sums = new HashMap<>();
  private final List<TransferException> plannedFailures = new ArrayList<>();
  private final Map<TableName, Table> tables = new HashMap<>();

  private final Map<String, Tally> built = new HashMap<>();
  private int swaps;

  /** The replacements whose swap has made only its first rename, by their destination. */
  private final Map<TableName, TableName> halfSwapped = new HashMap<>();

  MemoryBigQuery(VirtualClock clock, Map<String, StagedRows> files) {
    this.clock = clock;
    this.files = files;
  }

  Optional<Multiset<Row>> rows(TableName name) {
    return Optional.ofNullable(tables.get(name))
        .or(() -> Optional.ofNullable(halfSwapped.get(name)).map(tables::get))
        .map(found -> HashMultiset.create(found.rows()));
  }

  List<Multiset<Row>> snapshots(TableName of) {
    Map<TableName, Multiset<Row>> all = new HashMap<>(snapshots);
    tables.keySet().stream()
        .filter(name -> SideTable.KEPT.idIn(name.text()).isPresent())
        .forEach(name -> all.put(name, rows(name).orElseThrow()));
    return List.copyOf(Maps.filterKeys(all, name -> name.text().startsWith(of.text())).values());
  }

  Set<String> workTables() {
    return workTables.keySet();
  }

  List<TransferException> plannedFailures() {
    return plannedFailures;
  }

  /** Whether the table's name is absent, between the two renames of a swap. */
  boolean halfSwapped(TableName name) {
    return halfSwapped.containsKey(name);
  }

  void drop(TableName name) {
    tables.remove(name);
  }

  void edit(TableName name, Function<Row, Stream<Row>> change) {
    write(name, existing(name).columns(), existing(name).rows().stream().flatMap(change).toList());
  }

  void addColumn(TableName name, String column) {
    Table old = existing(name);
    write(
        name,
        Stream.concat(old.columns().stream(), Stream.of(column)).distinct().toList(),
        old.rows());
  }

  void insert(TableName name, Row row) {
    Table old = existing(name);
    write(name, old.columns(), Stream.concat(old.rows().stream(), Stream.of(row)).toList());
  }

  private Table existing(TableName name) {
    return found(tables.get(name));
  }

  private static <T> T found(@Nullable T value) {
    return Optional.ofNullable(value)
        .orElseThrow(() -> new RestartBatchException("BigQuery did not find it."));
  }

  private void write(TableName name, List<String> columns, List<Row> rows) {
    write(name, columns, rows, existing(name).watermark());
  }

  private void write(TableName name, List<String> columns, List<Row> rows, Instant watermark) {
    Table old = existing(name);
    tables.put(
        name,
        new Table(old.created(), clock.next(), old.owner(), old.by(), columns, rows, watermark));
  }

  private void send(String kind, String id, Runnable effect) {
    submit(
        kind,
        id,
        () -> {
          effect.run();
          return new Outcome.Committed(Tally.NOTHING, clock.next());
        });
  }

  private void submit(String kind, String id, Supplier<Outcome> effect) {
    clock.tell(
        "BIGQUERY send " + kind,
        () -> {
          if (jobs.putIfAbsent(id, new Outcome.Pending()) == null) {
            clock.later(() -> jobs.put(id, execute(effect)));
          }
        });
  }

  private Outcome execute(Supplier<Outcome> effect) {
    try {
      if (!plannedFailures.isEmpty()) {
        throw plannedFailures.remove(0);
      }
      return effect.get();
    } catch (TransferException | RestartBatchException e) {
      return new Outcome.Failed(e, Usage.NONE);
    }
  }

  private Outcome poll(String id) {
    return clock.ask("BIGQUERY GET job", () -> jobs.getOrDefault(id, new Outcome.Missing()));
  }

  private Outcome apply(
      Batch batch, Step.Applying applying, Matching matching, Set<String> former) {
    StagedRows work = found(workTables.get(batch.name()));
    TableName name = batch.layout().destination();
    boolean inPlace = applying.rebuilt() == null;
    List<Row> held = existing(name).rows();
    List<String> columns = inPlace ? existing(name).columns() : names(batch.layout());
    if (!columns.containsAll(names(batch.layout()))) {
      throw ErrorCode.BIGQUERY_ERROR.exception("A column is not present in the table.");
    }
    Multiset<String> keys = HashMultiset.create(Lists.transform(held, Row::key));
    if (matching == Matching.PLAIN
        && batch.layout().writeMode() == WriteMode.MIRROR
        && work.deletes().stream().anyMatch(row -> keys.count(row.key()) > 1)) {
      return new Outcome.Declined(Usage.NONE);
    }
    MemoryWrite written = MemoryWrite.of(batch, inPlace ? held : List.of(), work, former);
    write(name, columns, written.rows());
    return new Outcome.Committed(written.tally(), clock.next());
  }

  /** Every other swap fails after its first rename, which the adapter reports as committed. */
  private Outcome swap(Batch batch, String id, Tally tally) {
    TableName name = batch.layout().destination();
    TableName replacement = SideTable.REPLACEMENT.of(name, id);
    found(workTables.get(batch.name()));
    existing(replacement);
    rename(name, SideTable.KEPT.of(name, id));
    halfSwapped.put(name, replacement);
    if (++swaps % 2 == 0) {
      secondRename(name, replacement);
    }
    return new Outcome.Committed(tally, clock.next());
  }

  private void secondRename(TableName name, TableName replacement) {
    if (tables.containsKey(replacement)) {
      rename(replacement, name);
      halfSwapped.remove(name);
    }
  }

  private void rename(TableName from, TableName to) {
    if (tables.putIfAbsent(to, existing(from)) != null) {
      throw ErrorCode.BIGQUERY_ERROR.exception("Already exists: %s", to);
    }
    tables.remove(from);
  }

  private static List<String> names(Layout layout) {
    return layout.destinationColumns().stream().map(column -> column.name().text()).toList();
  }

  private static DestinationTable describe(Table table) {
    return new DestinationTable(true, table.created(), table.owner(), table.watermark());
  }

  @Override
  public Session open(Transfer transfer, String runId, Deadline deadline) {
    return new Client(deadline);
  }

  @Override
  public void discard(Batch batch) {
    clock.tell("BIGQUERY discard", () -> workTables.remove(batch.name()));
  }

  private final class Client implements Session {
    private final Deadline deadline;

    Client(Deadline deadline) {
      this.deadline = deadline;
    }

    /** Runs a job that is safe to repeat, under numbered ids, until it succeeds. */
    private void complete(String kind, String name, Runnable effect) {
      for (int tries = 1; ; tries++) {
        String id = name + "_" + kind + tries;
        send(kind, id, effect);
        if (!(settled(id) instanceof Outcome.Failed failed)) {
          return;
        }
        if (!(failed.cause() instanceof TransferException failure
            && failure.code().isRetryable())) {
          throw failed.cause();
        }
      }
    }

    private Outcome settled(String id) {
      return deadline.await(() -> Optional.of(poll(id)).filter(Outcome::known));
    }

    @Override
    public Optional<Dataset> dataset(DatasetName name) {
      SortedMap<String, DestinationTable> listed = new TreeMap<>();
      clock.tell(
          "BIGQUERY list",
          () -> tables.forEach((id, table) -> listed.put(id.text(), describe(table))));
      return Optional.of(new Dataset("EU", listed));
    }

    @Override
    public void createDataset(BatchLocations locations) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Access workDataset(BatchLocations locations) {
      return Access.PRIVATE;
    }

    @Override
    public void createWorkDataset(BatchLocations locations) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Target target(BatchLocations locations, TableName name) {
      return clock.ask("BIGQUERY read table", () -> new Seen(this, name));
    }

    @Override
    public void load(Batch batch, Unloaded unloaded) {
      complete(
          "load",
          batch.name(),
          () -> {
            StagedRows rows = found(files.get(batch.prefix().toString()));
            workTables.put(
                batch.name(),
                new StagedRows(batch.id(), clock.now(), rows.inserts(), rows.deletes()));
          });
    }

    @Override
    public void forfeit(Batch batch, Step.Applying applying) {
      send(
          "forfeit",
          applying.jobId(),
          () -> {
            throw ErrorCode.UNAVAILABLE.exception("The id was forfeited.");
          });
    }

    @Override
    public Outcome outcome(Batch batch, Step.Applying applying) {
      return poll(applying.jobId());
    }

    @Override
    public boolean finishSwap(Batch batch, String swapId) {
      TableName name = batch.layout().destination();
      TableName replacement = SideTable.REPLACEMENT.of(name, swapId);
      if (!clock.ask(
          "BIGQUERY read table", () -> tables.containsKey(SideTable.KEPT.of(name, swapId)))) {
        return false;
      }
      if (clock.ask("BIGQUERY read table", () -> tables.containsKey(replacement))) {
        complete("rename", batch.name() + clock.next(), () -> secondRename(name, replacement));
      }
      return true;
    }

    @Override
    public void fence(BatchLocations locations, Set<String> prefixes) {
      Predicate<String> fenced = name -> prefixes.stream().anyMatch(name::startsWith);
      clock.tell("BIGQUERY fence", () -> workTables.keySet().removeIf(fenced));
      Supplier<Boolean> quiet =
          () -> Maps.filterKeys(jobs, fenced::test).values().stream().allMatch(Outcome::known);
      deadline.await(
          () -> Optional.of(clock.ask("BIGQUERY GET jobs", quiet)).filter(Boolean::booleanValue));
    }

    @Override
    public void sweep(Set<String> liveBatches, Instant before) {
      clock.tell(
          "BIGQUERY sweep",
          () -> workTables.values().removeIf(work -> work.sweptBy(liveBatches, before)));
    }

    @Override
    public String checksum(BatchLocations locations, Layout layout, List<Column> columns) {
      Supplier<List<Row>> current =
          () -> existing(layout.destination()).rows().stream().filter(Row::current).toList();
      String id = "verify" + clock.next();
      send("checksum", id, () -> sums.put(id, MemoryBackend.checksums(current.get(), columns)));
      return id;
    }

    @Override
    public Checksums checksums(BatchLocations locations, String jobId) {
      if (settled(jobId) instanceof Outcome.Failed failed) {
        throw failed.cause();
      }
      return sums.get(jobId);
    }

    @Override
    public void dropTrial(BatchLocations locations, TableName name) {
      throw new UnsupportedOperationException();
    }
  }

  private final class Seen implements Target {
    private final Client client;
    private final TableName name;
    private final @Nullable Table seen;

    Seen(Client client, TableName name) {
      this.client = client;
      this.name = name;
      seen = tables.get(name);
    }

    @Override
    public Optional<DestinationTable> table() {
      return Optional.ofNullable(seen).map(MemoryBigQuery::describe);
    }

    @Override
    public long modified() {
      return requireNonNull(seen).modified();
    }

    @Override
    public long rows() {
      return seen == null ? 0 : seen.rows().size();
    }

    @Override
    public long bytes() {
      return rows();
    }

    @Override
    public Optional<Partitioning> partitioning() {
      return Optional.ofNullable(seen).map(Table::by);
    }

    @Override
    public List<String> clustering() {
      return List.of();
    }

    @Override
    public boolean partitionsExpire() {
      return false;
    }

    @Override
    public boolean holds(Column column) {
      return seen != null && seen.columns().contains(column.name().text());
    }

    @Override
    public Map<String, String> columnTypes() {
      return seen == null
          ? Map.of()
          : seen.columns().stream().collect(toMap(ColumnName::fold, column -> "STRING"));
    }

    @Override
    public Set<String> taggedColumns() {
      return Set.of();
    }

    @Override
    public boolean hasRowPolicies() {
      return false;
    }

    @Override
    public Optional<String> swapObstacle() {
      return Optional.empty();
    }

    @Override
    public boolean snapshotWouldExpire() {
      return false;
    }

    @Override
    public Optional<Long> finish(Batch batch, Step.@Nullable Rebuilt rebuilt) {
      return label(requireNonNull(seen), batch);
    }

    private Optional<Long> label(Table read, Batch batch) {
      Instant watermark = batch.end().instant();
      return (read.watermark().equals(watermark)
              ? Optional.of(read)
              : ifUnmoved(read, "label", () -> write(name, read.columns(), read.rows(), watermark)))
          .map(Table::modified);
    }

    @Override
    public Optional<Long> describe(Map<String, String> descriptions, Set<String> ours) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void checkReplaceable(Batch batch, @Nullable SyncedTable previous) {}

    @Override
    public void preserve(Batch batch, TableName snapshot, @Nullable Duration life) {
      if (!snapshots.containsKey(snapshot)) {
        client.complete(
            "snapshot",
            batch.name() + snapshot,
            () -> snapshots.put(snapshot, HashMultiset.create(existing(name).rows())));
      }
    }

    @Override
    public Optional<Prepared> prepare(
        Batch batch, @Nullable Layout previous, Set<String> former, Unloaded unloaded) {
      List<String> wanted = names(batch.layout());
      if (seen == null) {
        Partitioning by = batch.storage().partitions().orElse(null);
        ifUnmoved(
            "create",
            () ->
                tables.put(
                    name,
                    new Table(
                        clock.next(),
                        clock.next(),
                        batch.owner(),
                        by,
                        wanted,
                        List.of(),
                        Instant.EPOCH)));
        return Optional.empty();
      }
      boolean keepsVersions =
          Stream.of(Row.VALID_FROM, Row.DELETED)
              .anyMatch(mark -> wanted.contains(mark) && seen.columns().contains(mark));
      if (batch.scope().whole() && !batch.storage().partitions().equals(partitioning())) {
        return prepareSwap(batch, seen, keepsVersions, former);
      }
      if (batch.scope().whole()
          && !keepsVersions
          && (wanted.contains(Row.DELETED) || !wanted.containsAll(seen.columns()))) {
        client.complete("build", batch.name(), () -> found(workTables.get(batch.name())));
        return ifUnmoved("read table again", () -> {})
            .map(
                ready ->
                    prepared(batch, ready, new Step.Rebuilt(Tally.NOTHING, "", null), Set.of()));
      }
      List<String> extended =
          Stream.concat(seen.columns().stream(), wanted.stream()).distinct().toList();
      return (extended.equals(seen.columns())
              ? Optional.of(seen)
              : ifUnmoved("patch", () -> write(name, extended, seen.rows())))
          .map(ready -> prepared(batch, ready, null, former));
    }

    private Optional<Prepared> prepareSwap(
        Batch batch, Table old, boolean keepsVersions, Set<String> former) {
      // Unlike a batch's id, this is the same whenever a seed is replayed.
      String id =
          SideTable.id(
              batch.end().instant(),
              name + "/" + batch.plannedAt() + batch.step() + old.modified());
      client.complete(
          "build",
          batch.name() + id,
          () -> {
            StagedRows work = found(workTables.get(batch.name()));
            MemoryWrite written =
                MemoryWrite.of(batch, keepsVersions ? old.rows() : List.of(), work, former);
            Stream<String> staying = keepsVersions ? old.columns().stream() : Stream.empty();
            tables.put(
                SideTable.REPLACEMENT.of(name, id),
                new Table(
                    clock.next(),
                    clock.next(),
                    batch.owner(),
                    batch.storage().partitions().orElse(null),
                    Stream.concat(staying, names(batch.layout()).stream()).distinct().toList(),
                    written.rows(),
                    old.watermark()));
            built.put(id, written.tally());
          });
      return ifUnmoved("read table again", () -> {})
          .map(
              ready ->
                  prepared(batch, ready, new Step.Rebuilt(found(built.get(id)), "", id), former));
    }

    @CanIgnoreReturnValue
    private Optional<Table> ifUnmoved(String request, Runnable change) {
      return ifUnmoved(seen, request, change);
    }

    private Optional<Table> ifUnmoved(@Nullable Table read, String request, Runnable change) {
      return clock.ask(
          "BIGQUERY " + request,
          () -> {
            if (!Objects.equals(tables.get(name), read)) {
              return Optional.empty();
            }
            change.run();
            return Optional.of(existing(name));
          });
    }

    private Prepared prepared(
        Batch batch, Table ready, Step.@Nullable Rebuilt rebuilt, Set<String> former) {
      return new Prepared(
          ready.created(),
          ready.modified(),
          rebuilt,
          List.of(),
          () -> label(ready, batch),
          (applying, matching) ->
              submit(
                  "apply",
                  applying.jobId(),
                  () ->
                      applying
                          .swapId()
                          .map(id -> swap(batch, id, found(built.get(id))))
                          .orElseGet(() -> apply(batch, applying, matching, former))));
    }

    @Override
    public List<Finding> check() {
      throw new UnsupportedOperationException();
    }
  }
}
