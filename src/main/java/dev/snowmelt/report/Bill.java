package dev.snowmelt.report;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.snowmelt.config.Prices;
import dev.snowmelt.state.usage.Rates;
import dev.snowmelt.state.usage.Usage;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a table or a transfer costs in a month. Bytes are measured or estimated, as its context
 * says. Dollars and warehouse time are always estimates.
 *
 * @param billedUnknown true if BigQuery hid some of its bill, which is then left out; otherwise
 *     null
 * @param warehouseSeconds null for a table, since the tables share the warehouse
 */
public record Bill(
    long bytesUnloaded,
    long bytesBilled,
    @Nullable Boolean billedUnknown,
    @Nullable Long warehouseSeconds,
    double bigqueryDollars,
    double egressDollars,
    @Nullable Double warehouseDollars) {

  public static Bill of(Usage used, @Nullable Long warehouseSeconds, Prices prices, Rates rates) {
    return new Bill(
        used.bytesUnloaded(),
        used.bytesBilled(),
        used.billedUnknown() ? true : null,
        warehouseSeconds,
        rounded(used.bytesBilled() * prices.bigQueryPerTib() / (1L << 40)),
        rounded(
            used.bytesUnloaded()
                * requireNonNullElse(prices.egressPerTb(), rates.egressPerTb())
                / 1e12),
        warehouseSeconds == null
            ? null
            : rounded(warehouseSeconds * rates.creditsPerHour() * prices.perCredit() / 3600));
  }

  /** To a millionth, so that small tables can still be ranked. */
  private static double rounded(double dollars) {
    return Math.round(dollars * 1e6) / 1e6;
  }

  @JsonProperty
  public double dollars() {
    return rounded(bigqueryDollars + egressDollars + requireNonNullElse(warehouseDollars, 0.0));
  }

  /** An amount as people read it. */
  public static String money(double dollars) {
    return String.format(Locale.ROOT, dollars < 10 ? "$%.2f" : "$%,.0f", dollars);
  }
}
