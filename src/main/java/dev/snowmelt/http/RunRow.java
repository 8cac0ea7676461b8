package dev.snowmelt.http;

import dev.snowmelt.action.status.RunHistory;
import dev.snowmelt.config.Call;
import dev.snowmelt.report.BillText;
import dev.snowmelt.report.ByteCount;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.RunSummary;
import java.util.List;
import java.util.Objects;

/** A run in a list of runs. */
record RunRow(RunSummary run, List<RunHistory.FullCopies> fullCopies) {
  static RunRow of(RunSummary run) {
    return new RunRow(run, List.of());
  }

  /** Its colour. */
  String kind() {
    return provedNothing() ? "inconclusive" : run.idle() ? "idle" : state();
  }

  String state() {
    return run.died() ? "died" : provedNothing() ? "not compared" : Words.of(run.state());
  }

  private boolean provedNothing() {
    return run.action() == Call.Action.VERIFY
        && run.state() == RunState.SUCCEEDED
        && Objects.equals(run.compared(), 0);
  }

  String outcome() {
    if ((run.state() == RunState.FAILED || run.died()) && run.tables() == 0) {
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
          case VERIFY ->
              run.compared() == null
                  ? "verify of " + tables
                  : Words.of(run.compared()) + " of " + tables + " compared";
          case FORGET, PLAN, CHECK, SUGGEST -> Words.of(run.action()) + " of " + tables;
        };
    boolean repaired = run.action() == Call.Action.VERIFY && run.transferred() > 0;
    return done
        + (repaired ? ", " + Words.of(run.transferred()) + " copied again" : "")
        + (run.failed() == 0 ? "" : ", " + Words.of(run.failed()) + " failed");
  }

  List<String> reasons() {
    return fullCopies.stream().map(RunRow::reason).toList();
  }

  private static String reason(RunHistory.FullCopies copies) {
    int more = copies.count() - copies.tables().size();
    String others = more > 0 ? " and " + Words.of(more) + " more" : "";
    return "Full copy of %s%s: %s"
        .formatted(String.join(", ", copies.tables()), others, Words.reason(copies.reason()));
  }

  String took() {
    return Words.millis(run.millis());
  }

  String unloaded() {
    return ByteCount.text(run.bytesUnloaded());
  }

  String billed() {
    return BillText.billed(run.bytesBilled(), run.billedUnknown());
  }
}
