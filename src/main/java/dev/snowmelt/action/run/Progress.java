package dev.snowmelt.action.run;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import dev.snowmelt.action.TableResult;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.Call;
import dev.snowmelt.plan.demand.Demand;
import dev.snowmelt.plan.demand.Demands;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Request;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.usage.Ledger;
import dev.snowmelt.state.usage.Rates;
import dev.snowmelt.state.usage.TableUsage;
import dev.snowmelt.state.usage.Tariff;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How far a call has come with its requests: the tables' states and this call's results, compared
 * with what was asked. Thread-safe, so a report can be built when the deadline interrupts the
 * workers.
 */
final class Progress {
  /** A result, and the stage that gave it. */
  record Staged(Demand.Stage stage, TableResult result) {}

  private final CallContext context;
  private final StateStore.StoredTransfer stored;
  private final Request own;
  private final Map<TableId, List<Staged>> results = new ConcurrentHashMap<>();
  private final Set<String> notes = new CopyOnWriteArraySet<>();
  private volatile TableStates states = TableStates.inMemory();
  private volatile List<TableState> statesAtStart = List.of();
  private volatile List<Request> served;
  private volatile Demands demands;
  private volatile boolean hasStates;
  private volatile boolean surveyed;
  private volatile @Nullable Rates rates;
  private volatile Instant sweptAt = Instant.EPOCH;

  Progress(CallContext context, Opening.Leased opening) {
    this.context = context;
    stored = opening.stored();
    own = opening.own();
    rates = stored.state().rates();
    served = List.of(own);
    demands = new Demands(stored.state(), List.of(), List.of(), Set.of());
  }

  /** A resume works for every open request, and for what the states show to be left. */
  void readStates() {
    states = TableStates.read(context.stateStore(), context.transfer().id());
    statesAtStart = states.all();
    if (own.action() == Call.Action.RESUME) {
      served =
          Stream.concat(
                  stored.state().requests().stream(),
                  UnaskedWork.ofResume(context.transfer(), stored, states).stream())
              .toList();
    }
    applyRequestsTo(states.names());
    hasStates = true;
  }

  /** Takes in the tables that a survey has found, and returns those that the call is about. */
  Set<TableId> takeIn(Set<TableId> found) {
    if (!surveyed) {
      applyRequestsTo(Sets.union(known(), found));
    }
    return served.stream()
        .filter(request -> request.action() != Call.Action.FORGET)
        .flatMap(request -> tablesOf(request).stream())
        .filter(found::contains)
        .collect(toSet());
  }

  /** Says that the survey which {@link #takeIn} was called for has passed every check. */
  void surveyed() {
    surveyed = true;
  }

  private void applyRequestsTo(Set<TableId> tables) {
    List<Request> refresh =
        own.action() == Call.Action.RUN && !own.hasId()
            ? List.of(Request.unasked(Call.Action.RUN, own.tables(), stored.now()))
            : List.of();
    demands = new Demands(stored.state(), served, refresh, Set.copyOf(tables));
  }

  Request own() {
    return own;
  }

  boolean hasStates() {
    return hasStates;
  }

  /** The transfer's state when the call took the lease. */
  StateStore.StoredTransfer stored() {
    return stored;
  }

  TableStates states() {
    return states;
  }

  /** The requests that this call works for. */
  List<Request> served() {
    return served;
  }

  /** Whether it cannot be told without a survey which tables the call's requests cover. */
  boolean needsSurvey() {
    return !served.stream().allMatch(this::coversKnownTables);
  }

  /**
   * Whether {@link #tablesOf} can be relied on. Only a {@code forget} is about stored tables alone.
   */
  boolean coversKnownTables(Request request) {
    return request.action() == Call.Action.FORGET ? hasStates : surveyed;
  }

  Set<TableId> known() {
    return demands.known();
  }

  Set<TableId> tablesOf(Request request) {
    return demands.tablesOf(request);
  }

  void add(Demand.Stage stage, TableResult result) {
    results
        .computeIfAbsent(result.table(), table -> new CopyOnWriteArrayList<>())
        .add(new Staged(stage, result));
    RunReport.log(context, states.of(result.table()), result);
  }

  /** The table's results, oldest first. */
  List<Staged> results(TableId table) {
    return results.getOrDefault(table, List.of());
  }

  void note(String note) {
    notes.add(note);
  }

  List<String> notes() {
    return List.copyOf(notes);
  }

  @Nullable Rates rates() {
    return rates;
  }

  TableUsage.Payer payer() {
    return new TableUsage.Payer(
        context.runId(),
        stored.now(),
        Tariff.of(context.transfer().prices(), requireNonNullElse(rates, Rates.ASSUMED)));
  }

  /** The ledgers of the tables whose states this call has deleted, which pass to the transfer's. */
  List<Ledger.Entry> ledgersOfForgotten() {
    return statesAtStart.stream()
        .filter(
            before -> !Objects.equals(before.createdAt(), states.of(before.table()).createdAt()))
        .flatMap(before -> before.usageOrNone().ledger().notCarriedOver().stream())
        .map(entry -> entry.as(Ledger.Kind.ONE_OFF))
        .toList();
  }

  void learn(Rates found) {
    rates = found;
  }

  void swept() {
    sweptAt = stored.now();
  }

  Instant sweptAt() {
    return sweptAt;
  }

  /** Whether this call has found the table current, or made it so. */
  boolean current(TableId table) {
    return states.of(table).synced() != null && !currentAt(states.of(table)).isBefore(stored.now());
  }

  private Instant currentAt(TableState state) {
    return results(state.table()).stream()
            .anyMatch(staged -> staged.result() instanceof TableResult.Unchanged)
        ? stored.now()
        : stored.state().currentAt(state);
  }

  /** What the table is still owed by this call. One that is left unfinished gets no other work. */
  Demand demand(TableState state) {
    List<Staged> given = results(state.table());
    List<Demand.Stage> over =
        given.stream().anyMatch(staged -> staged.result() instanceof TableResult.Unfinished)
            ? List.of(Demand.Stage.values())
            : given.stream()
                .filter(staged -> staged.result() instanceof TableResult.Final)
                .map(Staged::stage)
                .toList();
    return demands.of(state, currentAt(state), over);
  }

  /** The tables for which this call still has work in a stage. */
  Set<TableId> toDo(Demand.Stage stage) {
    return known().stream()
        .filter(table -> hasToDo(stage, table))
        .collect(toCollection(TreeSet::new));
  }

  boolean hasToDo(Demand.Stage stage, TableId table) {
    return demand(states.of(table)).owed().isIn(stage);
  }

  /** The tables that are still to be synced, if each of them has a batch; otherwise none. */
  Set<TableId> tablesToKeep() {
    Set<TableId> left = surveyed ? toDo(Demand.Stage.SYNC) : Set.of();
    return left.stream().allMatch(table -> states.of(table).batch() != null) ? left : Set.of();
  }

  /** Whether any request that the call works for still waits for this table. */
  boolean awaited(TableId table) {
    return demands.servedFor(table).stream().anyMatch(request -> waits(request, table));
  }

  /** Whether a request still waits for this table. */
  boolean waits(Request request, TableId table) {
    TableState state = states.of(table);
    Demand.Owed owed = Demand.owedTo(request, state, currentAt(state));
    return owed != Demand.Owed.NOTHING
        && results(table).stream()
            .noneMatch(
                staged ->
                    owed.isIn(staged.stage()) && staged.result() instanceof TableResult.Final);
  }

  /** Whether nothing more is owed to a request, be it this call's or another's. */
  boolean done(Request request) {
    return coversKnownTables(request)
        && tablesOf(request).stream().noneMatch(table -> waits(request, table));
  }

  /** Whether any table has a batch or a comparison under way, or has had one in this call. */
  boolean anyWorkBegun() {
    return states.all().stream()
            .anyMatch(state -> state.batch() != null || state.verification().pending() != null)
        || results.values().stream()
            .flatMap(List::stream)
            .map(Staged::result)
            .anyMatch(
                result ->
                    result instanceof TableResult.Committed
                        || result instanceof TableResult.Verified);
  }

  /** Whether the call was to sync the table, that is done, and no stage has failed or left it. */
  boolean syncedWithoutFailure(TableId table) {
    TableState state = states.of(table);
    List<Request> runs =
        demands.servedFor(table).stream()
            .filter(
                request ->
                    request.action() == Call.Action.RUN || request.action() == Call.Action.RESUME)
            .toList();
    return !runs.isEmpty()
        && state.failure() == null
        && results(table).stream().noneMatch(staged -> staged.result() instanceof TableResult.Final)
        && runs.stream().noneMatch(request -> waits(request, table));
  }
}
