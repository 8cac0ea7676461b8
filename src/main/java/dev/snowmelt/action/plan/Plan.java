package dev.snowmelt.action.plan;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.action.Action;
import dev.snowmelt.action.TableScheduler;
import dev.snowmelt.batch.Profiling;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.Advice;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.plan.Planner;
import dev.snowmelt.plan.Preflight;
import dev.snowmelt.plan.demand.Demand;
import dev.snowmelt.plan.demand.Demands;
import dev.snowmelt.plan.layout.Repartitioning;
import dev.snowmelt.plan.protection.ProtectionAdvice;
import dev.snowmelt.plan.survey.Selection;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.plan.survey.SurveyNotes;
import dev.snowmelt.report.Report;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;

/** The action {@code plan}: a run's decisions, with nothing started and nothing stored. */
public record Plan(CallContext context) implements Action {

  /** A table's entry, and the decision behind it if one was needed. */
  private record Planned(
      Optional<TableReport> entry,
      Optional<Decision> decision,
      List<String> notes,
      List<Advice> advice) {
    Planned(TableReport entry) {
      this(Optional.of(entry), Optional.empty(), List.of(), List.of());
    }
  }

  @Override
  public Report perform() {
    Transfer transfer = context.transfer();
    StateStore.StoredTransfer stored = context.stateStore().transfer(transfer.id());
    TableStates states = TableStates.read(context.stateStore(), transfer.id());
    try (Survey survey =
        Survey.take(context, stored, states, Selection.named(context.call().tables()))) {
      Set<String> notes = new LinkedHashSet<>(SurveyNotes.of(transfer, survey, states));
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
      return Report.ended(
              transfer.id(), context.runId(), null, List.copyOf(notes), entries, List.of())
          .withAdvice(planned.values().stream().flatMap(one -> one.advice().stream()).toList());
    }
  }

  private Planned plan(
      Survey survey, Planner planner, Preflight preflight, TableState state, Demand demand) {
    List<String> notes = new ArrayList<>();
    List<Advice> advice = new ArrayList<>();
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
      if (!context.call().full()) {
        decision
            .copiedAs()
            .ifPresent(layout -> advice.addAll(preflight.layoutNotes(state.table(), layout)));
        advice.forEach(note -> notes.add(note.message()));
      }
      notes.addAll(DestinationAdvice.of(survey, planner, state, decision, context.transfer().id()));

      Optional<TableReport> entry =
          decision instanceof Decision.Work work
              ? Optional.of(
                  TableReport.of(
                      laidOut(survey, state, preflight.batch(state, work), notes),
                      RunState.SUCCEEDED))
              : entryWithNoBatch(state, decision);
      return new Planned(entry, Optional.of(decision), notes, advice);
    } catch (RuntimeException e) {
      return new Planned(
          Optional.of(TableReport.failed(state, ErrorInfo.of(e))), Optional.empty(), notes, advice);
    }
  }

  /**
   * Profiling wakes the warehouse, so a plan does that only if it is about a full copy or about
   * some tables.
   */
  private Batch laidOut(Survey survey, TableState state, Batch planned, List<String> notes) {
    boolean profiles =
        planned.profileFirst() && (context.call().full() || !context.call().tables().isEmpty());
    if (planned.profileFirst() && !profiles) {
      notes.add(
          "Large tables are sampled when they are copied, to choose their layout. To see that choice first, name the table in a plan.");
    }
    if (!profiles && planned.scope().reason() != FullCopyReason.REQUESTED) {
      return planned;
    }
    Destination.Target target = survey.destinations().target(state.table());
    Batch batch =
        profiles
            ? new Profiling(context, survey.catalog()).laidOutNow(state, planned, target)
            : planned;
    var repartitioning = Repartitioning.of(state, batch, target);
    repartitioning.note().ifPresent(notes::add);
    return repartitioning.batch();
  }

  private static Optional<TableReport> entryWithNoBatch(TableState state, Decision decision) {
    if (decision instanceof Decision.Unchanged) {
      return Optional.of(TableReport.current(requireNonNull(state.synced()), Instant.MAX));
    }
    if (decision instanceof Decision.Paced) {
      return Optional.of(TableReport.paced(requireNonNull(state.synced())));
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
