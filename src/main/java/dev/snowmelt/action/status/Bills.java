package dev.snowmelt.action.status;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.google.common.math.LongMath;
import dev.snowmelt.config.Prices;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.report.Bill;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.state.usage.Ledger;
import dev.snowmelt.state.usage.Tariff;
import java.math.RoundingMode;
import java.time.YearMonth;
import java.util.List;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Sums of the ledgers of a transfer and its tables.
 *
 * @param own the transfer's ledger
 * @param prices only for the totals that were carried over without dollars
 */
record Bills(StoredFacts stored, Ledger own, Tariff prices) {
  /** With the warehouse's time for the calls that have not ended. */
  static Bills of(Transfer transfer, StoredFacts stored) {
    TransferState counted = stored.state();
    for (TransferState.ActiveCall call : stored.state().uncountedCalls()) {
      counted = counted.counting(call.runId(), stored.tables(), transfer);
    }
    return new Bills(stored, counted.ledger(), counted.tariff(transfer.prices()));
  }

  static Bills withoutFile(StoredFacts stored) {
    return new Bills(stored, stored.state().ledger(), stored.state().tariff(Prices.LIST));
  }

  Bill ofTable(TableState table, int monthsAgo) {
    Ledger.Entry sum = inMonth(table.usageOrNone().ledger().entries(), monthsAgo);
    return Bill.of(sum.used(), null, sum.dollarsOr(prices));
  }

  Bill ofTransfer(int monthsAgo) {
    Ledger.Entry sum = inMonth(everyEntry(), monthsAgo);
    return Bill.of(sum.used(), sum.awakeSeconds(), sum.dollarsOr(prices));
  }

  /** A total that was carried over belongs to no one day. */
  List<DailyUsage> daysOf(TableState table) {
    return byDay(
        table.usageOrNone().ledger().notCarriedOver(),
        sum -> LongMath.divide(sum.used().warehouseMillis(), 1000, RoundingMode.CEILING));
  }

  List<DailyUsage> daysOfTransfer() {
    return byDay(everyEntry(), Ledger.Entry::awakeSeconds);
  }

  private List<Ledger.Entry> everyEntry() {
    return Stream.concat(
            own.entries().stream(),
            stored.tables().stream()
                .flatMap(table -> table.usageOrNone().ledger().notCarriedOver().stream()))
        .toList();
  }

  private Ledger.Entry inMonth(List<Ledger.Entry> entries, int monthsAgo) {
    YearMonth month = YearMonth.from(Ledger.dayOf(stored.now())).minusMonths(monthsAgo);
    return Ledger.sum(
        entries.stream().filter(entry -> YearMonth.from(entry.day()).equals(month)).toList(),
        prices);
  }

  private List<DailyUsage> byDay(List<Ledger.Entry> entries, ToLongFunction<Ledger.Entry> seconds) {
    return entries.stream()
        .collect(groupingBy(Ledger.Entry::day, TreeMap::new, toList()))
        .values()
        .stream()
        .map(day -> Ledger.sum(day, prices))
        .map(
            sum ->
                new DailyUsage(
                    sum.day(),
                    sum.used().rows(),
                    sum.used().bytesUnloaded(),
                    sum.used().bytesBilled(),
                    sum.used().billedUnknown(),
                    seconds.applyAsLong(sum),
                    Bill.of(sum.used(), sum.awakeSeconds(), sum.dollarsOr(prices)).dollars()))
        .toList();
  }
}
