package dev.snowmelt.action.status;

import static java.util.stream.Collectors.toSet;

import dev.snowmelt.action.DeadRuns;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TableTimes;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What the status reads of one transfer from the state store.
 *
 * @param now when it was read, by the state store's clock
 * @param runs the latest, newest first
 */
record StoredFacts(
    TransferState state, Instant now, List<TableState> tables, List<RunSummary> runs) {
  /** Twelve hours of runs at one every fifteen minutes. */
  private static final int RUNS = 48;

  static StoredFacts read(StateStore store, String id) {
    StateStore.StoredTransfer transfer = store.transfer(id);
    List<TableState> tables =
        TableStates.read(store, id).all().stream()
            .filter(table -> !table.onlyRemembered())
            .toList();
    Stream<RunSummary> dead =
        DeadRuns.of(id, transfer.state(), transfer.now(), tables).stream()
            .map(StateStore.FinishedRun::summary);
    return new StoredFacts(
        transfer.state(), transfer.now(), tables, newestFirst(dead, store.runs(id, null, RUNS)));
  }

  /**
   * The runs that died and that no call has recorded yet. The tables are read only if there are
   * any.
   */
  static List<StateStore.FinishedRun> deadRuns(StateStore store, String id) {
    StateStore.StoredTransfer stored = store.transfer(id);
    return stored.state().uncountedCalls().equals(stored.state().liveCalls(stored.now()))
        ? List.of()
        : DeadRuns.of(id, stored.state(), stored.now(), TableStates.read(store, id).all());
  }

  static List<RunSummary> newestFirst(Stream<RunSummary> dead, List<RunSummary> recorded) {
    return Stream.concat(dead, recorded.stream())
        .sorted(Comparator.comparing(RunSummary::startedAt).reversed())
        .toList();
  }

  /** Stands in where nothing can be read. */
  static StoredFacts none() {
    Instant now = Instant.now();
    return new StoredFacts(TransferState.blank(now), now, List.of(), List.of());
  }

  /** The states of those of the tables that count towards the transfer's health and lag. */
  List<TableState> counted(List<TableStatus> statuses) {
    Set<TableId> counted =
        statuses.stream()
            .filter(table -> table.health().counts())
            .map(TableStatus::table)
            .collect(toSet());
    return tables.stream().filter(table -> counted.contains(table.table())).toList();
  }

  long lagSeconds(TableState table) {
    return Math.max(0, Duration.between(state.currentAt(table), now).toSeconds());
  }

  boolean callIsLive() {
    return !state.liveCalls(now).isEmpty();
  }

  /** Whether a live call holds the lease on this table. */
  boolean callIsLive(TableId table) {
    return state.liveCalls(now).stream()
        .map(TransferState.ActiveCall::waitingFor)
        .anyMatch(keys -> keys.isEmpty() || keys.contains(TableTimes.key(table)));
  }

  /** Whether a run is unfinished, and no call is working on the transfer. */
  boolean workIsLeft() {
    return !callIsLive() && !state.requests().isEmpty();
  }
}
