package dev.snowmelt.action.status;

import dev.snowmelt.plan.budget.Pacing;
import dev.snowmelt.report.Bill;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How a transfer stands against its {@code monthly_budget}. Amounts are dollars a month.
 *
 * @param fullScheduleDollars what it would cost if no table waited
 * @param pacedDollars what it costs with the waits
 * @param met false if even the longest waits cannot keep to the budget
 */
public record BudgetStatus(
    double dollars, double fullScheduleDollars, double pacedDollars, boolean met) {
  static BudgetStatus of(Pacing pacing) {
    return new BudgetStatus(
        pacing.monthlyBudget(),
        Bill.sumInCents(pacing.fullScheduleDollars()),
        Bill.sumInCents(pacing.pacedDollars()),
        pacing.fits());
  }

  /**
   * How the budget slows one table.
   *
   * @param waitSeconds after its last batch
   * @param nextBatchAt null unless changes are waiting now
   * @param freedAtDollars a budget under which it would not wait
   */
  public record Pace(
      long waitSeconds,
      @Nullable Instant nextBatchAt,
      double fullScheduleDollars,
      long freedAtDollars) {
    /** Empty for a table that stays on the schedule. */
    static Optional<Pace> of(Pacing pacing, TableState state) {
      TableId table = state.table();
      Duration wait = pacing.waitOf(table);
      return state.paced() == null && wait.compareTo(pacing.period()) <= 0
          ? Optional.empty()
          : Optional.of(
              new Pace(
                  wait.toSeconds(),
                  state.paced() == null ? null : state.paced().until(),
                  Bill.sumInCents(pacing.fullScheduleDollars(table)),
                  pacing.budgetThatFrees(table)));
    }
  }
}
