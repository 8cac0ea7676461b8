package dev.snowmelt.report;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.snowmelt.state.usage.Ledger;
import dev.snowmelt.state.usage.Usage;
import java.util.Arrays;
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

  /** {@code warehouseSeconds} is null for a table. */
  public static Bill of(Usage used, @Nullable Long warehouseSeconds, Ledger.Dollars dollars) {
    return new Bill(
        used.bytesUnloaded(),
        used.bytesBilled(),
        used.billedUnknown() ? true : null,
        warehouseSeconds,
        rounded(dollars.bigQuery()),
        rounded(dollars.egress()),
        warehouseSeconds == null ? null : rounded(dollars.warehouse()));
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
    return String.format(Locale.ROOT, "$%,.2f", dollars);
  }

  /** The sum of amounts as {@link #money} shows them, so that a total agrees with its parts. */
  public static double sumInCents(double... parts) {
    return Arrays.stream(parts).map(part -> Math.round(part * 100)).sum() / 100;
  }
}
