package dev.snowmelt.action;

import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.OutOfTimeException;
import dev.snowmelt.report.Reply;
import dev.snowmelt.report.Report;

/** The work of one call. */
public interface Action {
  Reply perform();

  /**
   * What to answer if {@link #perform} has thrown, or has not returned in time. In that case it may
   * still be running, in another thread.
   */
  Report stoppedBy(RuntimeException cause);

  /**
   * The answer of a call that was stopped before it had stored anything. A 202 says that a later
   * call goes on, which is then true only if the caller repeats this one.
   */
  static Report notBegun(Call call, String runId, RuntimeException cause) {
    return cause instanceof OutOfTimeException
            && call.action().takesLease()
            && call.repeatedUntilDone()
        ? Report.empty(call.transfer(), runId, null).running()
        : Report.empty(call.transfer(), runId, ErrorInfo.of(cause));
  }
}
