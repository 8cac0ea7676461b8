package dev.snowmelt.action.status;

import dev.snowmelt.config.Prices;
import dev.snowmelt.report.Bill;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.state.usage.TableUsage;
import dev.snowmelt.state.usage.Usage;
import java.time.YearMonth;

/** What a transfer and its tables have cost in a month, by what is stored. */
record Bills(StoredFacts stored, Prices prices) {

  Bill ofTable(TableState table, int monthsAgo) {
    return Bill.of(
        table.usageOrNone().in(month(monthsAgo)), null, prices, stored.state().ratesOrAssumed());
  }

  /**
   * The tables miss what forgotten ones cost, and the days may miss part of a call that died, so
   * the larger of the two sums counts.
   */
  Bill ofTransfer(int monthsAgo) {
    YearMonth month = month(monthsAgo);
    Usage byDays = Usage.NONE;
    long warehouseSeconds = 0;
    for (TransferState.DailyUsage day : stored.usage()) {
      if (YearMonth.from(day.day()).equals(month)) {
        byDays =
            byDays.plus(
                new Usage(
                    0, day.rows(), day.bytesUnloaded(), day.bytesBilled(), day.billedUnknown(), 0));
        warehouseSeconds += day.warehouseSeconds();
      }
    }
    Usage byTables =
        stored.tables().stream()
            .map(table -> table.usageOrNone().in(month))
            .reduce(Usage.NONE, Usage::plus);
    return Bill.of(byDays.max(byTables), warehouseSeconds, prices, stored.state().ratesOrAssumed());
  }

  private YearMonth month(int monthsAgo) {
    return TableUsage.monthOf(stored.now()).minusMonths(monthsAgo);
  }
}
