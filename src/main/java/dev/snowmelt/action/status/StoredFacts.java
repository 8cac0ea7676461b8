package dev.snowmelt.action.status;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.config.Call;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.spi.TableStates;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TableTimes;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * What the status reads of one transfer from the state store.
 *
 * @param now when it was read, by the state store's clock
 * @param runs the latest, newest first
 * @param notes those of the latest run that listed the source's tables
 */
record StoredFacts(
    TransferState state,
    Instant now,
    List<TableState> tables,
    List<RunSummary> runs,
    List<String> notes) {
  /** Twelve hours of runs at one every fifteen minutes. */
  private static final int RUNS = 48;

  static StoredFacts read(StateStore store, String id) {
    StateStore.StoredTransfer transfer = store.transfer(id);
    List<RunSummary> runs = store.runs(id, null, RUNS);
    List<String> notes =
        runs.stream()
            .filter(run -> TransferHealth.transfers(run) && !TransferHealth.stopped(run))
            .filter(run -> run.tables() > 0 || run.action() == Call.Action.RUN)
            .findFirst()
            .flatMap(run -> store.run(id, run.runId()))
            .map(
                run ->
                    run.report().json().path("notes").valueStream().map(JsonNode::asText).toList())
            .orElse(List.of());
    return new StoredFacts(
        transfer.state(), transfer.now(), TableStates.read(store, id).all(), runs, notes);
  }

  /** Stands in where nothing can be read. */
  static StoredFacts none() {
    Instant now = Instant.now();
    return new StoredFacts(TransferState.blank(now), now, List.of(), List.of(), List.of());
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
