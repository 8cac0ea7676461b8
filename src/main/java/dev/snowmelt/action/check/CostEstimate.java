package dev.snowmelt.action.check;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.FormatMethod;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.Advice;
import dev.snowmelt.error.AdvisedCall;
import dev.snowmelt.report.Bill;
import dev.snowmelt.report.ByteCount;
import dev.snowmelt.report.Finding;
import dev.snowmelt.state.usage.Rates;
import dev.snowmelt.state.usage.Tariff;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.TableId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** A transfer's monthly bill by cause, and the tables that cost most. */
final class CostEstimate {
  private static final int MOST_LISTED = 10;
  private static final double COSTLY_DOLLARS = 10;

  private CostEstimate() {}

  static List<Finding> findings(Transfer transfer, Rates rates, List<TableCost> tables) {
    List<TableCost> known = tables.stream().filter(TableCost::known).toList();
    if (known.isEmpty()) {
      return List.of();
    }
    double runs = known.get(0).runs();
    Tariff prices = Tariff.of(transfer.prices(), rates);
    Usage all = known.stream().map(table -> table.month(prices)).reduce(Usage.NONE, Usage::plus);
    long secondsEach =
        rates.secondsAwake(
            known.stream()
                .map(table -> table.month(prices))
                .mapToLong(month -> month.warehouseMillis() / Math.max(1, month.batches()))
                .summaryStatistics());
    long wakes = Math.round(Math.min(runs, (double) all.batches()));
    Bill bill = Bill.of(all, wakes * secondsEach, transfer.prices(), rates);
    long measured = known.stream().filter(table -> table.measured() != null).count();
    List<String> sentences = new ArrayList<>();
    sentences.add(
        text(
            "About %s a month: BigQuery %s, egress %s, and the warehouse %s if Snowmelt alone wakes it, %,d times for %,d s.",
            Bill.money(bill.dollars()),
            Bill.money(bill.bigqueryDollars()),
            Bill.money(bill.egressDollars()),
            Bill.money(requireNonNull(bill.warehouseDollars())),
            wakes,
            secondsEach));
    if (measured > 0) {
      sentences.add(text("For %,d table(s) this is from measured runs.", measured));
    }
    if (measured < known.size()) {
      sentences.add(
          text(
              "For %,d table(s) it is from their size, if %.1f%% of the rows change before each of %,.0f runs%s.",
              known.size() - measured,
              TableCost.CHANGED * 100,
              runs,
              transfer.schedule().enabled() ? "" : ", since there is no schedule to go by"));
    }
    if (known.size() < tables.size()) {
      sentences.add(
          text(
              "Left out: %,d view(s) whose size is unknown until their first copy.",
              tables.size() - known.size()));
    }
    List<Finding> findings =
        new ArrayList<>(List.of(Finding.ok("cost", String.join(" ", sentences))));
    Function<TableCost, Bill> bills =
        table -> Bill.of(table.month(prices), null, transfer.prices(), rates);
    known.stream()
        .filter(table -> bills.apply(table).dollars() >= COSTLY_DOLLARS)
        .sorted(Comparator.comparingDouble(table -> -bills.apply(table).dollars()))
        .limit(MOST_LISTED)
        .forEach(table -> findings.add(costly(transfer, table, bills.apply(table))));
    return findings;
  }

  private static Finding costly(Transfer transfer, TableCost table, Bill bill) {
    TableId id = table.source().table().id();
    return Finding.warning(
            id.text(),
            text(
                "About %s a month in BigQuery and %s in egress, from %s.",
                Bill.money(bill.bigqueryDollars()),
                Bill.money(bill.egressDollars()),
                table.measured() != null
                    ? "measured runs"
                    : "its size of " + ByteCount.text((long) table.bytes())),
            null)
        .fixedBy(
            new Advice(
                "Run it less often, or for other ways",
                AdvisedCall.of(transfer.id(), "suggest", id)));
  }

  @FormatMethod
  private static String text(String format, Object... values) {
    return String.format(Locale.ROOT, format, values);
  }
}
