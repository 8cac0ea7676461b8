package dev.snowmelt.spi;

import dev.snowmelt.table.Identifier;
import java.math.BigInteger;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a table's values look like. It holds some of them, so it is never stored or reported.
 *
 * @param sampledRows how many of the rows were drawn at random
 * @param variableBytes the mean size, in such a row, of the text, bytes and JSON
 */
public record Profile(
    long rows, long sampledRows, double variableBytes, Map<Identifier, Values> columns) {
  /**
   * One column's values.
   *
   * @param notNull how many are in the sample
   * @param distinct how many of those differ
   * @param spread null unless it is a time or a whole number, and has a value in the sample
   */
  public record Values(long notNull, long distinct, @Nullable Spread spread) {}

  /**
   * Where a column's values lie: numbers as they are, and times as days since the year 1 began.
   *
   * @param least of all rows, like {@code greatest}
   * @param low the sample's 5th percentile
   * @param high its 95th
   * @param days on how many the times of all rows fall; 0 for a number
   */
  public record Spread(
      BigInteger least,
      BigInteger low,
      BigInteger median,
      BigInteger high,
      BigInteger greatest,
      long days) {}
}
