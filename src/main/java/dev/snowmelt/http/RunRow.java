package dev.snowmelt.http;

import dev.snowmelt.action.status.RunHistory;
import dev.snowmelt.config.Call;
import dev.snowmelt.report.ByteCount;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.RunSummary;
import java.util.List;

/** A run in a list of runs. */
record RunRow(RunSummary run, List<RunHistory.FullCopies> fullCopies) {
  /** Its colour: a run that succeeded and had nothing to do is grey. */
  String kind() {
    boolean idle =
        run.state() == RunState.SUCCEEDED
            && run.transferred() == 0
            && run.action() != Call.Action.VERIFY;
    return idle ? "idle" : state();
  }

  /** A past call that answered 202 is not running now. */
  String state() {
    return state(run.state());
  }

  static String state(RunState state) {
    return state == RunState.RUNNING ? "unfinished" : Words.of(state);
  }

  String outcome() {
    if (run.state() == RunState.FAILED && run.tables() == 0) {
      return "reached no table";
    }
    String tables = Words.count(run.tables(), "table");
    String done =
        switch (run.action()) {
          case RUN, RESUME ->
              run.transferred() == 0
                  ? "none of " + tables + " moved"
                  : "%s of %s moved, %s"
                      .formatted(
                          Words.of(run.transferred()), tables, Words.count(run.rows(), "row"));
          case VERIFY, FORGET, PLAN, CHECK -> Words.of(run.action()) + " of " + tables;
        };
    return done + (run.failed() == 0 ? "" : ", " + Words.of(run.failed()) + " failed");
  }

  List<String> reasons() {
    return fullCopies.stream()
        .map(
            copies -> {
              int more = copies.count() - copies.tables().size();
              return "Full copy of %s%s: %s"
                  .formatted(
                      String.join(", ", copies.tables()),
                      more > 0 ? " and " + Words.of(more) + " more" : "",
                      Words.reason(copies.reason()));
            })
        .toList();
  }

  String took() {
    return Words.millis(run.millis());
  }

  String unloaded() {
    return ByteCount.text(run.bytesUnloaded());
  }

  String billed() {
    return ByteCount.text(run.bytesBilled());
  }
}
