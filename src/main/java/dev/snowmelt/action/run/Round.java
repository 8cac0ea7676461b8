package dev.snowmelt.action.run;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import dev.snowmelt.action.TableResult;
import dev.snowmelt.action.verify.Verification;
import dev.snowmelt.batch.Housekeeping;
import dev.snowmelt.call.BestEffort;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.SupersededException;
import dev.snowmelt.plan.demand.Demand;
import dev.snowmelt.plan.survey.Selection;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.plan.survey.SurveyNotes;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** One survey of both sides, and the work that follows from it. */
record Round(CallContext context, Lease lease, Progress progress, Survey survey)
    implements AutoCloseable {
  private static final Duration SWEEP_EVERY = Duration.ofHours(1);

  /** A caller's own names must be right. The tables of other requests may have gone since. */
  static Round survey(CallContext context, Lease lease, Progress progress) {
    context.deadline().check();
    Selection selection =
        known -> {
          Selection.requireKnown(context.call().tables(), Sets.union(known, progress.known()));
          return progress.takeIn(known);
        };
    Survey survey = Survey.take(context, progress.stored(), progress.states(), selection);
    progress.surveyed();
    return new Round(context, lease, progress, survey);
  }

  /** In the {@code last} round, a table that moves under its batch fails. */
  void sync(boolean last) {
    SurveyNotes.of(context.transfer(), survey, progress.states()).forEach(progress::note);
    // What this call has forgotten, and the source no longer has, is not in the survey.
    Sets.difference(progress.toDo(Demand.Stage.SYNC), survey.known())
        .forEach(table -> progress.add(Demand.Stage.SYNC, new TableResult.Absent(table)));
    Set<TableId> tables = lease.reclaim(progress.toDo(Demand.Stage.SYNC));
    createStates(tables);
    // A first copy is the largest, so it must not be priced by assumed rates.
    if (progress.rates() == null) {
      readRates();
    }
    new Sync(context, survey, progress, last).sync(tables, lease.keptByOthers());
  }

  /**
   * Since we read the states, another call may have copied one of these tables, and its state been
   * lost. That call would have taken the lease, so check that we still hold it.
   */
  private void createStates(Set<TableId> tables) {
    List<TableId> unknown = List.copyOf(Sets.difference(tables, progress.states().names()));
    progress.states().create(unknown, survey.calledAt());
    if (!unknown.isEmpty() && !lease.renew()) {
      throw new SupersededException();
    }
  }

  void verify() {
    verify(progress.toDo(Demand.Stage.VERIFY));
  }

  private void verify(Set<TableId> tables) {
    verification()
        .verify(lease.reclaim(tables), result -> progress.add(Demand.Stage.VERIFY, result));
  }

  /**
   * Verifies the synced tables whose turn has come, reads the rates and deletes leftovers. No
   * request waits for it.
   */
  void doRoutineWork() {
    if (context.call().action() == Call.Action.VERIFY) {
      return;
    }
    verify(
        survey.selected().stream()
            .filter(
                table -> progress.syncedWithoutFailure(table) && verification().turnHasCome(table))
            .collect(toSet()));
    boolean hourly =
        progress.stored().state().sweptAt().plus(SWEEP_EVERY).isBefore(survey.calledAt());
    if (hourly
        && progress.states().all().stream()
            .anyMatch(state -> state.usageInRun(context.runId()).warehouseMillis() > 0)) {
      readRates();
    }
    if (hourly && new Housekeeping(context).sweep(progress.states(), survey.calledAt())) {
      progress.swept();
    }
  }

  private void readRates() {
    BestEffort.run(
        context.log(), "read the warehouse's rates", () -> progress.learn(survey.rates()));
  }

  private Verification verification() {
    return new Verification(context, survey, progress.states(), progress.payer());
  }

  @Override
  public void close() {
    survey.close();
  }
}
