package dev.snowmelt.state.usage;

import static java.util.Objects.requireNonNullElse;

import dev.snowmelt.config.Prices;

/** What a unit of each cause costs, in dollars: the transfer's prices at the account's rates. */
public record Tariff(double perByteBilled, double perByteUnloaded, double perWarehouseSecond) {
  public static Tariff of(Prices prices, Rates rates) {
    return new Tariff(
        prices.bigQueryPerTib() / (1L << 40),
        requireNonNullElse(prices.egressPerTb(), rates.egressPerTb()) / 1e12,
        prices.perCredit() * rates.creditsPerHour() / 3600);
  }

  public Ledger.Dollars of(Usage used, long awakeSeconds) {
    return new Ledger.Dollars(
        used.bytesBilled() * perByteBilled,
        used.bytesUnloaded() * perByteUnloaded,
        awakeSeconds * perWarehouseSecond);
  }

  /** The dollars for what BigQuery billed and what Snowflake unloaded. */
  public double ofBytes(Usage used) {
    return of(used, 0).total();
  }
}
