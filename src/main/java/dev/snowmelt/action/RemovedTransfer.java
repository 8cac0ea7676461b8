package dev.snowmelt.action;

import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.plan.Selection;
import dev.snowmelt.report.Report;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.TableState;
import java.util.List;
import java.util.Optional;

/**
 * The action {@code forget} for a transfer that has no file: deletes the state of the named tables,
 * or of all, and with the last of them the transfer's own. It never touches a destination.
 */
public record RemovedTransfer(StateStore store, Call call, String runId) {
  /** Empty if nothing is stored of the transfer. */
  public Optional<Report> forget() {
    String id = call.transfer();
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
    named.forEach(state -> states.delete(state.table()));
    if (states.names().isEmpty()) {
      store.deleteTransfer(id, stored.revision());
    }
    return Optional.of(
        Report.empty(id, runId, null)
            .withTables(
                named.stream().map(state -> TableReport.of(state, RunState.SUCCEEDED)).toList()));
  }
}
