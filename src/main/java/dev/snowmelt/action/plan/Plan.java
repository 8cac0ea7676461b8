package dev.snowmelt.action.plan;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.action.ReportBuilder;
import dev.snowmelt.action.TableScheduler;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.plan.Planner;
import dev.snowmelt.plan.ProtectionAdvice;
import dev.snowmelt.plan.Selection;
import dev.snowmelt.plan.Survey;
import dev.snowmelt.plan.SurveyNotes;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.spi.CallContext;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.spi.TableStates;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.PendingRun;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** The action {@code plan}: a run's decisions, with nothing started and nothing stored. */
public final class Plan {
  private Plan() {}

  public static void make(CallContext context, ReportBuilder report) {
    StateStore.StoredTransfer stored = context.stateStore().transfer(context.transfer().id());
    TableStates states = TableStates.read(context.stateStore(), context.transfer().id());
    try (Survey survey =
        Survey.take(context, stored, states, Selection.named(context.call().tables()))) {
      SurveyNotes.of(context.transfer(), survey, states).forEach(report::note);
      var planner = new Planner(context, survey, states);
      List<PendingRun> runs = new ArrayList<>(stored.state().pending());
      runs.add(PendingRun.of(context.call(), stored.now()));
      Map<TableId, TableState> requested = new HashMap<>();
      runs.forEach(
          run ->
              planner
                  .withFullCopies(run, table -> requested.getOrDefault(table, states.of(table)))
                  .forEach(state -> requested.put(state.table(), state)));
      Queue<Decision> decisions = new ConcurrentLinkedQueue<>();
      TableScheduler.each(
          context,
          survey.selected(),
          table -> {
            TableState state = requested.getOrDefault(table, states.of(table));
            try {
              context.deadline().check();
              entry(planner, state, decisions).ifPresent(report::progress);
            } catch (RuntimeException e) {
              report.progress(TableReport.failed(state, ErrorInfo.of(e)));
            }
          });
      ProtectionAdvice.waivers(context.transfer(), decisions).forEach(report::note);
    }
    report.complete();
  }

  private static Optional<TableReport> entry(
      Planner planner, TableState state, Queue<Decision> decisions) {
    Optional<Decision> cheap = planner.decideCheaply(state);
    Batch unfinished = state.batch();
    if (cheap.isEmpty()
        && unfinished != null
        && planner.continues(state, unfinished)
        && Objects.equals(unfinished.fulfils(), state.needsFull())) {
      return Optional.of(TableReport.of(state, RunState.SUCCEEDED));
    }
    Decision decision = cheap.orElseGet(() -> planner.decide(state));
    decisions.add(decision);
    if (decision instanceof Decision.Work work) {
      return Optional.of(TableReport.of(planner.preflight(state, work), RunState.SUCCEEDED));
    }
    if (decision instanceof Decision.Unchanged) {
      return Optional.of(TableReport.current(requireNonNull(state.synced()), Instant.MAX));
    }
    return decision instanceof Decision.Paused
        ? Optional.of(TableReport.paused(state))
        : decision.failure().map(error -> TableReport.failed(state, error));
  }
}
