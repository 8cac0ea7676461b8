package dev.snowmelt.spi;

import dev.snowmelt.state.usage.Usage;
import java.math.BigInteger;
import java.util.List;

/**
 * Sums of hashes, which do not depend on the order of rows.
 *
 * @param columns one for each column asked for, in order
 */
public record Checksums(long rows, BigInteger wholeRows, List<BigInteger> columns, Usage used) {
  /** Reads a result row: the count, the sum over whole rows, then each column's. */
  public static Checksums of(List<BigInteger> row, Usage used) {
    return new Checksums(row.get(0).longValueExact(), row.get(1), row.subList(2, row.size()), used);
  }
}
