package dev.snowmelt.action;

import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.plan.survey.Selection;
import dev.snowmelt.report.Report;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.spi.Services;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.TableState;
import java.util.List;
import java.util.Optional;

/**
 * The action {@code forget} for a transfer that has no file: deletes the state of the named tables,
 * or of all, with what their unfinished batches have made. With the last of them go the transfer's
 * own state and its requests' outcomes. It never touches a destination.
 */
public record RemovedTransfer(Services services, Call call, String runId) {
  /** Empty if nothing is stored of the transfer. */
  public Optional<Report> forget() {
    String id = call.transfer();
    StateStore store = services.stateStore();
    StateStore.StoredTransfer stored = store.transfer(id);
    if (stored.revision() == null) {
      return Optional.empty();
    }
    if (!stored.state().liveCalls(stored.now()).isEmpty()) {
      throw ErrorCode.UNAVAILABLE.exception(
          "A call is still working on %s. Try again when it has ended.", id);
    }
    TableStates states = TableStates.read(store, id);
    List<TableState> named =
        Selection.named(call.tables()).of(states.names()).stream()
            .sorted()
            .map(states::of)
            .toList();
    for (TableState state : named) {
      // Only the state says where these are, so they go first.
      Batch batch = state.batch();
      if (batch != null) {
        services.staging().discard(batch.prefix());
        services.destination().discard(batch);
      }
      states.delete(state.table());
    }
    if (states.names().isEmpty()) {
      store.deleteTransfer(id, stored.revision());
    }
    return Optional.of(
        Report.empty(id, runId, null)
            .withTables(
                named.stream().map(state -> TableReport.of(state, RunState.SUCCEEDED)).toList()));
  }
}
