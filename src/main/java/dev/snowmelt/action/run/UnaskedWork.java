package dev.snowmelt.action.run;

import dev.snowmelt.action.Staleness;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.Call;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Request;
import dev.snowmelt.state.TableState;
import java.util.ArrayList;
import java.util.List;

/** What {@code resume} takes on beside the open requests. */
final class UnaskedWork {
  private UnaskedWork() {}

  /**
   * A request for each batch that an earlier call left, as of when it was planned, so that
   * committing it is enough. And one for each table whose changes are about to expire.
   */
  static List<Request> ofResume(
      Transfer transfer, StateStore.StoredTransfer stored, TableStates states) {
    var staleness = new Staleness(transfer, stored.state(), states.all(), stored.now());
    List<Request> requests = new ArrayList<>();
    for (TableState state : states.all()) {
      List<String> name = List.of(state.table().text());
      if (state.batch() != null && !staleness.paused(state)) {
        requests.add(Request.unasked(Call.Action.RESUME, name, state.batch().plannedAt()));
      } else if (staleness.expiring(state)) {
        requests.add(Request.unasked(Call.Action.RESUME, name, stored.now()));
      }
    }
    return requests;
  }
}
