package dev.snowmelt.plan.budget;

import com.google.common.collect.Comparators;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.DoubleFunction;
import java.util.function.DoublePredicate;

/**
 * Which tables wait so that a budget holds. It is a pure function of what they spend.
 *
 * <p>The budget is a steady rate. If the full schedule costs more, there is one ceiling on what a
 * table may spend an hour: the highest at which the sum fits. A table above it waits, after each
 * batch, for as long as that batch took to earn at the ceiling.
 *
 * @param monthlyBudget in dollars
 * @param period between two scheduled runs. A wait lasts whole periods
 * @param ceiling in dollars an hour; infinite if nothing has to wait
 * @param fits false if the budget is broken even when every table waits as long as it may
 */
public record Pacing(
    double monthlyBudget,
    Duration period,
    Map<TableId, Spend> tables,
    double ceiling,
    boolean fits) {
  public static final int HOURS_A_MONTH = 730;

  private static final int HALVINGS = 40;

  /**
   * What one table spends.
   *
   * @param perBatch the mean dollars of a batch, with its share of the warehouse
   * @param lastBatch the same for its last one
   * @param interval between its batches when it does not wait
   * @param longestWait that it can afford
   */
  public record Spend(double perBatch, double lastBatch, Duration interval, Duration longestWait) {
    /** Its dollars an hour on the full schedule. */
    double demand() {
      return perBatch / hours(interval);
    }
  }

  public static Pacing of(double monthlyBudget, Duration period, Map<TableId, Spend> tables) {
    double rate = monthlyBudget / HOURS_A_MONTH;
    DoubleFunction<Pacing> at = ceiling -> new Pacing(monthlyBudget, period, tables, ceiling, true);
    if (at.apply(Double.POSITIVE_INFINITY).hourly() <= rate) {
      return at.apply(Double.POSITIVE_INFINITY);
    }
    if (at.apply(0).hourly() > rate) {
      // No ceiling fits. Tables that spend less than an equal share of the budget are not to blame.
      return new Pacing(monthlyBudget, period, tables, rate / tables.size(), false);
    }
    // Waits last whole periods, so a range of ceilings gives the same waits. Its middle is taken,
    // so that a batch which costs a little more or less than usual waits as long as usual.
    double most = tables.values().stream().mapToDouble(Spend::demand).max().orElseThrow();
    double top = highest(most, ceiling -> at.apply(ceiling).hourly() <= rate);
    double spent = at.apply(top).hourly();
    double bottom = highest(top, ceiling -> at.apply(ceiling).hourly() < spent);
    return at.apply((bottom + top) / 2);
  }

  /** The highest ceiling below a limit that passes a test which all lower ones pass too. */
  private static double highest(double limit, DoublePredicate passes) {
    double passing = 0;
    double failing = limit;
    for (int i = 0; i < HALVINGS; i++) {
      double middle = (passing + failing) / 2;
      if (passes.test(middle)) {
        passing = middle;
      } else {
        failing = middle;
      }
    }
    return passing;
  }

  /** How long the table waits after its last batch; zero if it stays on the schedule. */
  public Duration waitOf(TableId table) {
    Spend spend = tables.get(table);
    return spend == null ? Duration.ZERO : waitAfter(spend, spend.lastBatch());
  }

  private Duration waitAfter(Spend table, double dollars) {
    if (table.demand() <= ceiling || dollars == 0) {
      return Duration.ZERO;
    }
    double periods = Math.ceil(dollars / ceiling / hours(period));
    return period.multipliedBy(
        (long) Math.min(periods, (double) table.longestWait().dividedBy(period)));
  }

  /** The dollars an hour that the tables spend under the ceiling. */
  private double hourly() {
    return tables.values().stream()
        .mapToDouble(
            table ->
                table.perBatch()
                    / hours(Comparators.max(table.interval(), waitAfter(table, table.perBatch()))))
        .sum();
  }

  /** What a month costs with the waits. */
  public double pacedDollars() {
    return hourly() * HOURS_A_MONTH;
  }

  /** What a month would cost if nothing waited. */
  public double fullScheduleDollars() {
    return tables.values().stream().mapToDouble(Spend::demand).sum() * HOURS_A_MONTH;
  }

  /** The same for one table. */
  public double fullScheduleDollars(TableId table) {
    return Optional.ofNullable(tables.get(table)).map(Spend::demand).orElse(0.0) * HOURS_A_MONTH;
  }

  /** A monthly budget under which the table would not wait. */
  public long budgetThatFrees(TableId table) {
    double own = fullScheduleDollars(table);
    return (long)
        Math.ceil(
            tables.keySet().stream()
                .mapToDouble(other -> Math.min(own, fullScheduleDollars(other)))
                .sum());
  }

  private static double hours(Duration time) {
    return time.toMillis() / 3.6e6;
  }
}
