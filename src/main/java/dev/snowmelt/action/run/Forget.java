package dev.snowmelt.action.run;

import dev.snowmelt.action.TableResult;
import dev.snowmelt.action.TableScheduler;
import dev.snowmelt.batch.BatchDriver;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.TableConfigs;
import dev.snowmelt.plan.Demand;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.TableId;
import java.util.Optional;
import java.util.Set;

/** The first stage of a run: deletes tables' stored state. It never touches a destination. */
record Forget(CallContext context, Progress progress) {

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
    TableConfigs rules = context.transfer().tableConfigs();
    if (!tables.isEmpty() && !(rules.exclusions().isEmpty() && rules.hashes().isEmpty())) {
      progress.note(
          "If exclude_columns or hash_columns names a forgotten table that no longer exists, remove that entry: runs take it for a typo.");
    }
  }

  /** A batch is ended first, since its job could otherwise change the destination later, unseen. */
  private TableResult step(TableState state) {
    TableId table = state.table();
    TableStates states = progress.states();
    try {
      context.deadline().check();
      if (state.batch() == null) {
        states.delete(table);
        return new TableResult.Forgotten(table, state);
      }
      var driver = new BatchDriver(context, states, table, progress.stored().now());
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
}
