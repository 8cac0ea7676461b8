package dev.snowmelt.action.check;

import com.google.errorprone.annotations.FormatMethod;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.Advice;
import dev.snowmelt.error.AdvisedCall;
import dev.snowmelt.plan.budget.Pacing;
import dev.snowmelt.report.Bill;
import dev.snowmelt.report.ByteCount;
import dev.snowmelt.report.Finding;
import dev.snowmelt.state.usage.Ledger;
import dev.snowmelt.state.usage.Rates;
import dev.snowmelt.state.usage.Tariff;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeSet;

/**
 * A transfer's monthly bill on the full schedule, the tables that cost most, and those that wait.
 */
record CostEstimate(Transfer transfer, Rates rates, List<TableCost> tables) {
  private static final int MOST_LISTED = 10;
  private static final double COSTLY_DOLLARS = 10;
  private static final Duration MONTH = Duration.ofDays(30);

  List<Finding> findings(Optional<Pacing> pacing) {
    if (tables.isEmpty()) {
      return List.of();
    }
    List<Finding> findings = new ArrayList<>(List.of(Finding.ok("cost", month() + basis())));
    tables.stream()
        .filter(table -> prices().ofBytes(table.month(prices())) >= COSTLY_DOLLARS)
        .sorted(Comparator.comparingDouble(table -> -prices().ofBytes(table.month(prices()))))
        .limit(MOST_LISTED)
        .forEach(table -> findings.add(costly(table)));
    pacing.ifPresent(found -> findings.addAll(budget(found)));
    return findings;
  }

  private Tariff prices() {
    return Tariff.of(transfer.prices(), rates);
  }

  /** Queries share the warehouse, so the scans that have not been measured take their sum. */
  private String month() {
    List<Usage> months = tables.stream().map(table -> table.month(prices())).toList();
    Usage all = months.stream().reduce(Usage.NONE, Usage::plus);
    double scans =
        tables.stream().mapToDouble(TableCost::scanSeconds).sum() / rates.creditsPerHour();
    Duration busy =
        Rates.busy(
                months.stream()
                    .mapToLong(month -> month.warehouseMillis() / Math.max(1, month.batches()))
                    .summaryStatistics(),
                transfer.timing().maxParallelTables())
            .plusSeconds((long) scans);
    long wakes = Math.round(Math.min(tables.get(0).runs(), (double) all.batches()));
    long secondsEach = rates.secondsAwake(busy, MONTH.dividedBy(Math.max(1, wakes)));
    Ledger.Dollars dollars = prices().of(all, wakes * secondsEach);
    return text(
        "About %s a month on the full schedule: BigQuery %s, egress %s, and the warehouse %s if Snowmelt alone wakes it, %,d times for %,d s.",
        Bill.money(Bill.sumInCents(dollars.bigQuery(), dollars.egress(), dollars.warehouse())),
        Bill.money(dollars.bigQuery()),
        Bill.money(dollars.egress()),
        Bill.money(dollars.warehouse()),
        wakes,
        secondsEach);
  }

  private String basis() {
    long measured = tables.stream().filter(table -> table.measured() != null).count();
    String basis =
        measured == 0 ? "" : text(" For %,d table(s) this is from measured runs.", measured);
    if (measured < tables.size()) {
      basis +=
          text(
              " For %,d table(s) it is from their size, if %.1f%% of the rows change before each of %,.0f runs%s.",
              tables.size() - measured,
              TableCost.CHANGED * 100,
              tables.get(0).runs(),
              transfer.schedule().enabled() ? "" : ", since there is no schedule to go by");
    }
    return tables.stream()
            .anyMatch(table -> table.measured() == null && table.source().bytes() == null)
        ? basis
            + " A view that has not been copied is taken to be as large as the largest table that it names."
        : basis;
  }

  private Finding costly(TableCost table) {
    TableId id = table.source().table().id();
    Ledger.Dollars dollars = prices().of(table.month(prices()), 0);
    return Finding.warning(
            id.text(),
            text(
                "About %s a month in BigQuery and %s in egress, from %s.",
                Bill.money(dollars.bigQuery()),
                Bill.money(dollars.egress()),
                table.measured() != null
                    ? "measured runs"
                    : "its size of " + ByteCount.text((long) table.bytes())),
            null)
        .fixedBy(
            new Advice(
                "Run it less often, or for other ways",
                AdvisedCall.of(transfer.id(), "suggest", id)));
  }

  private List<Finding> budget(Pacing pacing) {
    List<Finding> findings = new ArrayList<>();
    for (TableId table : new TreeSet<>(pacing.tables().keySet())) {
      Duration wait = pacing.waitOf(table);
      if (wait.compareTo(pacing.period()) > 0) {
        findings.add(
            Finding.warning(
                    table.text(),
                    text(
                        "It waits %d h %d min after its last batch, to keep to monthly_budget. On the full schedule it would cost about %s a month.",
                        wait.toHours(),
                        wait.toMinutesPart(),
                        Bill.money(pacing.fullScheduleDollars(table))),
                    null)
                .fixedBy(
                    new Advice(
                        text(
                            "Raise monthly_budget to %d, or for ways to lower its cost",
                            pacing.budgetThatFrees(table)),
                        AdvisedCall.of(transfer.id(), "suggest", table))));
      }
    }
    String standing =
        findings.isEmpty() && pacing.fits()
            ? "By the runs of the last days, no table waits for the monthly_budget of "
                + Bill.money(pacing.monthlyBudget())
                + "."
            : text(
                "With %d table(s) waiting, a month costs about %s, against the monthly_budget of %s.",
                findings.size(),
                Bill.money(pacing.pacedDollars()),
                Bill.money(pacing.monthlyBudget()));
    findings.add(
        pacing.fits() ? Finding.ok("budget", standing) : Finding.warning("budget", standing, null));
    return findings;
  }

  @FormatMethod
  private static String text(String format, Object... values) {
    return String.format(Locale.ROOT, format, values);
  }
}
