package dev.snowmelt.action.run;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.snowmelt.action.ReportBuilder;
import dev.snowmelt.action.Staleness;
import dev.snowmelt.action.verify.Verification;
import dev.snowmelt.batch.Housekeeping;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.SupersededException;
import dev.snowmelt.plan.Planner;
import dev.snowmelt.plan.Selection;
import dev.snowmelt.plan.Survey;
import dev.snowmelt.plan.SurveyNotes;
import dev.snowmelt.report.RunState;
import dev.snowmelt.spi.CallContext;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.spi.TableStates;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Freshness;
import dev.snowmelt.state.PendingRun;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;

/** The work of a call that holds the lease, on the pending runs that it serves. */
final class Run {
  private static final int MAX_ROUNDS = 3;
  private static final Duration SWEEP_EVERY = Duration.ofHours(1);

  private final CallContext context;
  private final Lease lease;
  private final ReportBuilder report;
  private final StateStore.StoredTransfer stored;
  private final TableStates states;
  private final Set<TableId> current = ConcurrentHashMap.newKeySet();

  private final List<PendingRun> finished = new CopyOnWriteArrayList<>();

  /** Every table of the transfer, if the call has looked at them all. */
  private volatile Optional<Set<TableId>> everyTable = Optional.empty();

  private volatile Instant sweptAt = Instant.EPOCH;

  Run(CallContext context, Lease lease, ReportBuilder report) {
    this.context = context;
    this.lease = lease;
    this.report = report;
    stored = lease.stored();
    states = TableStates.read(context.stateStore(), context.transfer().id());
  }

  /**
   * Transfers go together, so that a slow table of one holds up no other. A table has one entry in
   * the report, so the next action begins only when the last has left none unfinished.
   */
  void serve(List<PendingRun> runs) {
    Function<Call.Action, List<PendingRun>> of =
        action -> runs.stream().filter(run -> run.action() == action).toList();
    List<Runnable> actions = new ArrayList<>();
    of.apply(Call.Action.FORGET).forEach(run -> actions.add(() -> forget(run)));
    actions.add(() -> transfer(of.apply(Call.Action.RUN), of.apply(Call.Action.VERIFY).isEmpty()));
    of.apply(Call.Action.VERIFY).forEach(run -> actions.add(() -> verify(run)));
    for (Runnable action : actions) {
      if (report.tablesIn(RunState.RUNNING).isEmpty()) {
        report.keepingFailures(action);
      }
    }
    report.complete();
  }

  /** Records that these runs have ended, unless a table is unfinished. */
  private void finish(List<PendingRun> runs) {
    if (report.tablesIn(RunState.RUNNING).isEmpty()) {
      finished.addAll(runs);
    }
  }

  /** Only the first call's names must be known, since it may have forgotten some of them. */
  private void forget(PendingRun run) {
    boolean first = run.since().equals(stored.now());
    new Forget(context, states, report)
        .tables(
            first ? Selection.named(run.tables()) : Selection.namedIfKnown(run.tables()),
            stored.now());
    finish(List.of(run));
  }

  private void transfer(List<PendingRun> runs, boolean lastWork) {
    Set<TableId> leftWithBatches = resuming() ? withBatches() : Set.of();
    Set<TableId> unasked =
        resuming() ? Sets.union(leftWithBatches, expiring(context, stored, states)) : Set.of();
    if (runs.isEmpty() && unasked.isEmpty()) {
      return;
    }
    List<Batch> leftBatches =
        leftWithBatches.stream().map(table -> requireNonNull(states.of(table).batch())).toList();
    try (Survey survey =
        Survey.take(
            context, stored, states, known -> Sets.union(selection(runs).of(known), unasked))) {
      SurveyNotes.of(context.transfer(), survey, states).forEach(report::note);
      createStates(survey.selected());
      noteFullCopies(survey);
      if (runs.stream().anyMatch(run -> run.tables().isEmpty())) {
        everyTable = Optional.of(survey.selected());
      }
      transferInRounds(survey, survey.selected(), runs, leftBatches);
      finish(runs);
      if (lastWork) {
        report.complete();
      }
      new Verification(context, survey, states, report).verifyDue();
      if (stored.state().sweptAt().plus(SWEEP_EVERY).isBefore(stored.now())
          && new Housekeeping(context).sweep(states, stored.now())) {
        sweptAt = stored.now();
      }
    }
  }

  private void transferInRounds(
      Survey first, Set<TableId> tables, List<PendingRun> runs, List<Batch> leftBatches) {
    var goal = new Goal(context, first, runs, leftBatches);
    try {
      Set<TableId> left = round(first, goal, tables, 1);
      for (int number = 2; !left.isEmpty(); number++) {
        context.deadline().check();
        Set<TableId> again = left;
        try (Survey survey = Survey.take(context, stored, states, known -> again)) {
          left = round(survey, new Goal(context, survey, runs, leftBatches), again, number);
        }
      }
    } finally {
      // A table that the run has served may be in a newer batch, which the run need not wait for.
      report.tablesIn(RunState.RUNNING).stream()
          .filter(table -> goal.met(states.of(table)))
          .forEach(table -> report.setState(table, RunState.SUCCEEDED));
    }
  }

  /** Returns the tables that need another round. */
  private Set<TableId> round(Survey survey, Goal goal, Set<TableId> tables, int number) {
    Set<TableId> retries = new ConcurrentSkipListSet<>();
    new Round(context, survey, goal, states, report, lease, current)
        .transfer(tables, number < MAX_ROUNDS ? retries : null);
    return retries;
  }

  private void verify(PendingRun run) {
    try (Survey survey = Survey.take(context, stored, states, selection(List.of(run)))) {
      SurveyNotes.of(context.transfer(), survey, states).forEach(report::note);
      Set<TableId> differing =
          new Verification(context, survey, states, report).verifyAll(run.since());
      if (run.repair() && !differing.isEmpty()) {

        // A repair that an earlier call of this run asked for keeps its failure, or it might never
        // end.
        states.saveAll(
            differing.stream()
                .map(states::of)
                .filter(
                    state ->
                        state.needsFull() == null
                            || state.failure() == null
                            || state.failure().at().isBefore(run.since()))
                .map(state -> state.needingFull(FullCopyReason.DESTINATION_CHANGED))
                .toList());
        differing.forEach(table -> report.setState(table, RunState.RUNNING));
        try (Survey later = Survey.take(context, stored, states, known -> differing)) {
          transferInRounds(later, differing, List.of(run), List.of());
        }
      }
    }
    finish(List.of(run));
  }

  /** A caller's own names must be right. Those of a stored run may have gone since. */
  private Selection selection(List<PendingRun> runs) {
    return resuming()
        ? known ->
            runs.stream()
                .flatMap(run -> Selection.namedIfKnown(run.tables()).of(known).stream())
                .collect(toSet())
        : Selection.named(context.call().tables());
  }

  /**
   * A missing document is no proof that nothing happened since it was found missing: another call
   * may have written it, and the state been lost. That call would have taken the lease.
   */
  private void createStates(Set<TableId> tables) {
    List<TableId> unknown = List.copyOf(Sets.difference(tables, states.names()));
    states.create(unknown);
    if (!unknown.isEmpty() && !lease.renew()) {
      throw new SupersededException();
    }
  }

  /** Moves the requests for a full copy to their tables, where they last until one commits. */
  private void noteFullCopies(Survey survey) {
    // A call that took over before the states were read may have made these copies already.
    if (stored.state().pending().stream().anyMatch(PendingRun::fullToNote) && !lease.renew()) {
      throw new SupersededException();
    }
    for (PendingRun run : lease.stored().state().pending()) {
      if (run.fullToNote()) {
        List<TableState> requested =
            new Planner(context, survey, states).withFullCopies(run, states::of);
        createStates(requested.stream().map(TableState::table).collect(toSet()));
        states.saveAll(requested);
        lease.change(
            now ->
                new Lease.Change(
                    now.state()
                        .withPending(
                            now.state().pending().stream()
                                .map(other -> other.equals(run) ? run.noted() : other)
                                .toList())));
      }
    }
  }

  static Set<TableId> expiring(
      CallContext context, StateStore.StoredTransfer stored, TableStates states) {
    var staleness = new Staleness(context.transfer(), stored.state(), states.all(), stored.now());
    return states.all().stream()
        .filter(staleness::expiring)
        .map(TableState::table)
        .collect(toSet());
  }

  private boolean resuming() {
    return context.call().action() == Call.Action.RESUME;
  }

  /** The tables that have an unfinished batch, but for the paused ones, which are left alone. */
  Set<TableId> withBatches() {
    Set<TableId> tables =
        states.all().stream()
            .filter(state -> state.batch() != null)
            .map(TableState::table)
            .collect(toSet());
    return Maps.filterValues(
            context.transfer().tableConfigs().resolve(tables, new ArrayList<>()),
            config -> !config.overlay().paused())
        .keySet();
  }

  /** The runs of which this call has left nothing to do. */
  List<PendingRun> finished() {
    return List.copyOf(finished);
  }

  TableStates states() {
    return states;
  }

  Instant sweptAt() {
    return sweptAt;
  }

  /** Which tables this call has found current. */
  Freshness freshness() {
    Set<TableId> found = Set.copyOf(current);
    return everyTable
        .map(all -> Freshness.ofAllBut(Sets.difference(all, found), stored.now()))
        .orElse(Freshness.ofOnly(found, stored.now()));
  }
}
