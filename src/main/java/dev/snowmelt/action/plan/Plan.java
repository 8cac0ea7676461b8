package dev.snowmelt.action.plan;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.action.Action;
import dev.snowmelt.action.TableScheduler;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.plan.Planner;
import dev.snowmelt.plan.Preflight;
import dev.snowmelt.plan.demand.Demand;
import dev.snowmelt.plan.demand.Demands;
import dev.snowmelt.plan.protection.ProtectionAdvice;
import dev.snowmelt.plan.survey.Selection;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.plan.survey.SurveyNotes;
import dev.snowmelt.report.Report;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;

/** The action {@code plan}: a run's decisions, with nothing started and nothing stored. */
public record Plan(CallContext context) implements Action {

  /** A table's entry, and the decision behind it if one was needed. */
  private record Planned(
      Optional<TableReport> entry, Optional<Decision> decision, List<String> notes) {
    Planned(TableReport entry) {
      this(Optional.of(entry), Optional.empty(), List.of());
    }
  }

  @Override
  public Report perform() {
    Transfer transfer = context.transfer();
    StateStore.StoredTransfer stored = context.stateStore().transfer(transfer.id());
    TableStates states = TableStates.read(context.stateStore(), transfer.id());
    try (Survey survey =
        Survey.take(context, stored, states, Selection.named(context.call().tables()))) {
      List<String> notes = new ArrayList<>(SurveyNotes.of(transfer, survey, states));
      Function<TableState, Demand> demands = Demands.ofNewRun(context, survey);
      var planner = new Planner(context, survey, states, demands);
      var preflight = new Preflight(context, survey);
      Map<TableId, Planned> planned = new ConcurrentSkipListMap<>();
      TableScheduler.each(
          context,
          survey.selected(),
          table ->
              planned.put(
                  table,
                  plan(
                      survey,
                      planner,
                      preflight,
                      states.of(table),
                      demands.apply(states.of(table)))));
      notes.addAll(
          ProtectionAdvice.of(
              planned.values().stream().flatMap(one -> one.decision().stream()).toList()));
      planned.values().forEach(one -> notes.addAll(one.notes()));
      List<TableReport> entries =
          planned.values().stream().flatMap(one -> one.entry().stream()).toList();
      return Report.ended(transfer.id(), context.runId(), null, notes, entries, List.of());
    }
  }

  private Planned plan(
      Survey survey, Planner planner, Preflight preflight, TableState state, Demand demand) {
    List<String> notes = new ArrayList<>();
    try {
      context.deadline().check();
      Optional<Decision> cheap = planner.decideCheaply(state);
      Batch unfinished = state.batch();
      if (cheap.isEmpty()
          && unfinished != null
          && planner.continues(state, unfinished)
          && !demand.fullCopyOwedAfter(unfinished)) {
        return new Planned(TableReport.of(state, RunState.SUCCEEDED));
      }
      Decision decision = cheap.orElseGet(() -> planner.decide(state));
      decision
          .copiedAs()
          .ifPresent(layout -> notes.addAll(preflight.layoutNotes(state.table(), layout)));
      notes.addAll(DestinationAdvice.of(survey, planner, state, decision, context.transfer().id()));

      return new Planned(entry(preflight, state, decision), Optional.of(decision), notes);
    } catch (RuntimeException e) {
      return new Planned(
          Optional.of(TableReport.failed(state, ErrorInfo.of(e))), Optional.empty(), notes);
    }
  }

  private static Optional<TableReport> entry(
      Preflight preflight, TableState state, Decision decision) {
    if (decision instanceof Decision.Work work) {
      return Optional.of(TableReport.of(preflight.batch(state, work), RunState.SUCCEEDED));
    }
    if (decision instanceof Decision.Unchanged) {
      return Optional.of(TableReport.current(requireNonNull(state.synced()), Instant.MAX));
    }
    return decision instanceof Decision.Paused
        ? Optional.of(TableReport.paused(state))
        : decision.failure().map(error -> TableReport.failed(state, error));
  }

  @Override
  public Report stoppedBy(RuntimeException cause) {
    return Action.notBegun(context.call(), context.runId(), cause);
  }
}
