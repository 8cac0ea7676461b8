package dev.snowmelt.action.run;

import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.state.Request;
import org.jspecify.annotations.Nullable;

/**
 * What the end of a call means for the requests. {@link Closing} acts on it.
 *
 * @param running whether the caller is told to call again
 * @param storesOutcome whether the report is what every repeat of the call's own request gets
 * @param recordsRun whether the run enters the history
 */
record Ending(Requests requests, boolean running, boolean storesOutcome, boolean recordsRun) {
  /** What becomes of the open requests. */
  enum Requests {
    /** Each to which nothing is owed ends. */
    END_THOSE_DONE,
    /** The call's own ends with its failure. */
    END_OWN,
    /** One that only this call has asked for is removed, as if it had never been made. */
    WITHDRAW_OWN,
    KEEP
  }

  /**
   * Decides, with no effect.
   *
   * @param error what stopped the whole call
   * @param unfinished whether a request that the call serves is still owed something
   */
  static Ending of(
      Request own, @Nullable ErrorCode error, boolean tableFailed, boolean unfinished) {
    if (error == null) {
      // A caller who repeats the call hears of a table's failure only at the end.
      boolean repeats = own.hasId() || own.action() == Call.Action.RESUME;
      boolean running = unfinished && (repeats || !tableFailed);
      return new Ending(Requests.END_THOSE_DONE, running, own.hasId() && !running, true);
    }
    if (error.refusesCall()) {
      // A caller's mistake says nothing about the transfer, but a wrong configuration does.
      return new Ending(Requests.WITHDRAW_OWN, false, false, error != ErrorCode.BAD_REQUEST);
    }
    // A request outlasts a failure that a repeat may get past. So does one that another call has
    // asked for, unless it has an id under which that caller finds the outcome.
    return error.isRetryable() || !(own.hasId() || own.askedOnce())
        ? new Ending(Requests.KEEP, false, false, true)
        : new Ending(Requests.END_OWN, false, own.hasId(), true);
  }
}
