package dev.snowmelt.action.run;

import dev.snowmelt.action.Staleness;
import dev.snowmelt.call.BestEffort;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.RunLog;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.plan.budget.Spending;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.TableId;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;

/**
 * The line that the alerts watch: for overdue tables or a broken budget in it, and for its absence.
 */
final class FreshnessLog {
  private FreshnessLog() {}

  static void write(
      CallContext context, StateStore.StoredTransfer stored, Supplier<TableStates> states) {
    BestEffort.run(
        context.log(), "log the freshness", () -> write(context, stored, states.get().all()));
  }

  private static void write(
      CallContext context, StateStore.StoredTransfer stored, List<TableState> tables) {
    var staleness = new Staleness(context.transfer(), stored.state(), tables, stored.now());
    List<TableId> overdue =
        tables.stream().filter(staleness::overdue).map(TableState::table).sorted().toList();
    boolean stale = !overdue.isEmpty() || staleness.overdueWithNoTables(tables);
    long lag =
        tables.stream()
            .filter(staleness::followed)
            .mapToLong(state -> staleness.lag(state).toSeconds())
            .max()
            .orElse(0);
    String message =
        overdue.isEmpty()
            ? "no table is being copied"
            : "overdue: " + StringUtils.abbreviate(overdue.toString(), 1000);
    boolean overBudget =
        Spending.pacing(context.transfer(), stored.state(), tables, stored.now())
            .filter(pacing -> !pacing.fits())
            .isPresent();
    context
        .log()
        .write(
            stale ? RunLog.Severity.ERROR : RunLog.Severity.INFO,
            "freshness",
            context.transfer().id() + ": " + (stale ? message : "fresh"),
            Map.of(
                "stale",
                stale,
                "overdueTables",
                overdue.size(),
                "lagSeconds",
                lag,
                "overBudget",
                overBudget));
  }
}
