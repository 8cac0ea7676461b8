package dev.snowmelt.action.run;

import dev.snowmelt.action.TableResult;
import dev.snowmelt.action.TableScheduler;
import dev.snowmelt.batch.BatchDriver;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.plan.demand.Demand;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.LastCopy;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;

/**
 * The first stage of a run: deletes tables' stored state, except for what a stop may depend on. It
 * never changes a destination.
 */
record Forget(CallContext context, Progress progress) {
  private static final Set<ErrorCode> STOPS =
      Set.of(ErrorCode.UNPROTECTED_COPY, ErrorCode.SCHEMA_CHANGED);

  void forgetTables() {

    Set<TableId> tables = progress.toDo(Demand.Stage.FORGET);
    TableScheduler.each(
        context,
        tables,
        table -> {
          while (progress.hasToDo(Demand.Stage.FORGET, table)) {
            progress.add(Demand.Stage.FORGET, step(progress.states().of(table)));
          }
        });
  }

  /** A batch is ended first, since its job could otherwise change the destination later, unseen. */
  private TableResult step(TableState state) {
    TableId table = state.table();
    TableStates states = progress.states();
    try {
      context.deadline().check();
      if (state.batch() == null) {
        Optional<LastCopy> kept = state.lastCopy().filter(copy -> stopMayNeed(state, copy));
        if (kept.isPresent()) {
          Instant now = progress.stored().now();
          states.save(
              TableState.blank(table)
                  .withCreatedAt(now)
                  .withAbsence(new TableState.Absence(now, false))
                  .withForgotten(kept.get()));
        } else {
          states.delete(table);
        }
        return new TableResult.Forgotten(table, state);
      }
      var driver = new BatchDriver(context, states, table, progress.payer());
      Optional<TableReport> committed = driver.commitIfApplied();
      if (committed.isPresent()) {
        return new TableResult.Committed(table, committed.get());
      }
      driver.drop(states.of(table), query -> {});
      return new TableResult.Ongoing(table);
    } catch (RuntimeException e) {
      return TableResult.of(states.of(table), e);
    }
  }

  /**
   * Without the columns of a table that is protected or stopped, a later run could not tell that
   * one of them is new, has been renamed, or has reappeared in another table.
   */
  private boolean stopMayNeed(TableState state, LastCopy copy) {
    Layout layout = copy.layout();
    return state.forgotten() != null
        || (state.failure() != null && STOPS.contains(state.failure().error().code()))
        || !layout.withheldSince(null).isEmpty()
        || !context
            .bigQuery()
            .target(BatchLocations.of(context.transfer(), copy.dataset(), ""), layout.destination())
            .taggedColumns()
            .isEmpty();
  }
}
