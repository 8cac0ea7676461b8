package dev.snowmelt.table;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.common.math.BigIntegerMath;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * A division of a table's rows by the values of one column. A value has a whole-number position: a
 * number is its own, and a time's is the count of units since the year 1 began. A range's key is
 * the position at which it starts; that of the NULLs is empty. The first and the last range are
 * open, so every value is in exactly one, however far out it lies.
 *
 * @param width of each range, in positions
 * @param first the key of the first range; like every key, a multiple of the width
 */
public record Ranges(
    Identifier column, Unit unit, BigInteger first, BigInteger width, BigInteger last) {
  public static final LocalDateTime ORIGIN = LocalDateTime.of(1, 1, 1, 0, 0);
  private static final LocalDateTime LATEST = LocalDateTime.of(9999, 12, 31, 0, 0);

  /** This makes a thousand ranges of evenly spread values. */
  private static final BigInteger PER_DECILE = BigInteger.valueOf(100);

  /** How far the ranges reach on each side of the usual values, so that a table can grow. */
  private static final BigInteger EACH_SIDE = BigInteger.valueOf(2500);

  /** What a position counts. */
  public enum Unit {
    NUMBER,
    SECOND,
    HOUR,
    DAY,
    MONTH,
    YEAR
  }

  /**
   * Empty unless the column is copied in the clear, into a type that BigQuery orders as Snowflake
   * does.
   */
  public static Optional<Unit> unitOf(Column column) {
    SourceType source = column.unloadedType();
    boolean time = source.timestamp() || source.kind() == SourceType.Kind.DATE;
    if (time && column.type().partitions()) {
      return Optional.of(
          source.timestamp() && column.type() != TargetType.DATE ? Unit.SECOND : Unit.DAY);
    }
    boolean whole = source.kind() == SourceType.Kind.NUMBER && source.scale() == 0;
    return Optional.of(Unit.NUMBER)
        .filter(
            unit ->
                whole
                    && Set.of(TargetType.INT64, TargetType.NUMERIC, TargetType.BIGNUMERIC)
                        .contains(column.type()));
  }

  /** One range for each of the destination's partitions. */
  public static Ranges ofPartitions(Identifier column, Partitioning.Unit partition) {
    Unit unit = Unit.valueOf(partition.name());
    return new Ranges(column, unit, BigInteger.ZERO, BigInteger.ONE, position(unit, LATEST));
  }

  /**
   * Ranges for a column whose positions have these deciles, in order. The median gap between two
   * deciles sets the width, so a far value such as 9999-12-31 has no effect, even if it is common.
   */
  public static Ranges ofDeciles(Column column, List<BigInteger> deciles) {
    Unit unit = unitOf(column).orElseThrow();
    BigInteger highest = unit == Unit.NUMBER ? highestNumber(column) : position(unit, LATEST);
    BigInteger lowest = unit == Unit.NUMBER ? highest.negate() : BigInteger.ZERO;
    List<BigInteger> marks =
        deciles.stream().map(at -> at.max(lowest).min(highest)).distinct().toList();
    IntFunction<BigInteger> gapAfter = i -> marks.get(i + 1).subtract(marks.get(i));
    List<Integer> byGap =
        IntStream.range(0, marks.size() - 1)
            .boxed()
            .sorted(Comparator.comparing(gapAfter::apply))
            .toList();
    BigInteger centre = marks.isEmpty() ? BigInteger.ZERO : marks.get(0);
    BigInteger width = BigInteger.ONE;
    if (!byGap.isEmpty()) {
      int median = byGap.get((byGap.size() - 1) / 2);
      centre = marks.get(median);
      width = BigIntegerMath.divide(gapAfter.apply(median), PER_DECILE, RoundingMode.CEILING);
    }
    // Whole widths, so that no bound is a row's own value unless the width is one.
    BigInteger middle = centre.divide(width);
    return new Ranges(
        column.source().name(),
        unit,
        middle.subtract(EACH_SIDE).max(lowest.divide(width)).multiply(width),
        width,
        middle.add(EACH_SIDE).min(highest.divide(width)).multiply(width));
  }

  private static BigInteger highestNumber(Column column) {
    int digits = column.type() == TargetType.NUMERIC ? 29 : 38;
    BigInteger highest =
        BigInteger.TEN
            .pow(Math.min(digits, column.source().type().size()))
            .subtract(BigInteger.ONE);
    return column.type() == TargetType.INT64
        ? highest.min(BigInteger.valueOf(Long.MAX_VALUE))
        : highest;
  }

  /** Whether these ranges serve nearly as well as newly measured ones, so that they can stay. */
  public boolean serveAsWellAs(Ranges measured) {
    BigInteger middle = measured.first.add(measured.last).divide(BigInteger.TWO);
    BigInteger margin = measured.width.multiply(PER_DECILE).multiply(BigInteger.TEN);
    return column.equals(measured.column)
        && unit == measured.unit
        && width.max(measured.width).compareTo(width.min(measured.width).shiftLeft(2)) <= 0
        && first.compareTo(middle.subtract(margin).max(measured.first)) <= 0
        && last.compareTo(middle.add(margin).min(measured.last)) >= 0;
  }

  /** The position of a time, which must not be before the year 1. */
  public static BigInteger position(Unit unit, LocalDateTime time) {
    return BigInteger.valueOf(span(unit).between(ORIGIN, time));
  }

  /** The time at which a position begins, in UTC if the column has zones. */
  public LocalDateTime time(BigInteger position) {
    return ORIGIN.plus(position.longValueExact(), span(unit));
  }

  private static ChronoUnit span(Unit unit) {
    return ChronoUnit.valueOf(unit.name() + "S");
  }

  /**
   * The condition that a row is in one of these ranges. Both warehouses get it from here, so they
   * cannot disagree. It only compares the column with constants, so both can skip what it excludes.
   */
  public String condition(
      List<String> keys, String columnSql, Function<BigInteger, String> literal) {
    RangeSet<BigInteger> joined = TreeRangeSet.create();
    keys.stream()
        .filter(key -> !key.isEmpty())
        .map(BigInteger::new)
        .forEach(start -> joined.add(Range.closedOpen(start, start.add(width))));
    List<String> alternatives = new ArrayList<>();
    for (Range<BigInteger> range : joined.asRanges()) {
      List<String> bounds = new ArrayList<>();
      if (!range.contains(first)) {
        bounds.add(columnSql + " >= " + literal.apply(range.lowerEndpoint()));
      }
      if (!range.contains(last)) {
        bounds.add(columnSql + " < " + literal.apply(range.upperEndpoint()));
      }
      alternatives.add(
          bounds.isEmpty() ? columnSql + " IS NOT NULL" : "(" + String.join(" AND ", bounds) + ")");
    }
    if (keys.contains("")) {
      alternatives.add(columnSql + " IS NULL");
    }
    return "(" + String.join("\n  OR ", alternatives) + ")";
  }
}
