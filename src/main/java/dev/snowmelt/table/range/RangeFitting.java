package dev.snowmelt.table.range;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.math.BigIntegerMath;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.TargetType;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Fits about a thousand ranges to a column, so that each holds a similar share of the rows.
 *
 * @param percentiles of the column's positions in a sample, in order: the least, one at every 5%,
 *     and the greatest. Empty if the column is NULL throughout
 */
public record RangeFitting(Column column, List<BigInteger> percentiles) {
  /** How many percentiles are measured. */
  public static final int PERCENTILES = 21;

  private static final BigInteger RANGES_BETWEEN_PERCENTILES = BigInteger.valueOf(50);

  /** How many ranges lie beyond the least and the greatest value, so that the table can grow. */
  private static final BigInteger ROOM_AT_ENDS = BigInteger.valueOf(2500);

  /** The same for a dense run of values that a gap follows, such as before 9999-12-31. */
  private static final BigInteger ROOM_IN_GAPS = BigInteger.valueOf(1000);

  /** Ranges that are 2 to this power times wider than their neighbours' lie in a gap. */
  private static final int GAP_BITS = 4;

  public Ranges ranges() {
    List<Ranges.Segment> segments = new ArrayList<>();
    for (Ranges.Segment piece : pieces()) {
      add(piece, segments);
    }
    Ranges.Segment tail = requireNonNull(Iterables.getLast(segments));
    BigInteger end =
        requireNonNull(Iterables.getLast(marks())).add(tail.width().multiply(ROOM_AT_ENDS));
    return new Ranges(
        column.source().name(),
        unit(),
        List.copyOf(segments),
        multiple(end.min(highest()), tail.width()).max(tail.start()));
  }

  /** Whether earlier ranges are nearly as fine as new ones would be, wherever the rows now are. */
  public boolean servedBy(Ranges earlier) {
    Ranges fresh = ranges();
    List<BigInteger> marks = marks();
    return earlier.column().equals(fresh.column())
        && earlier.unit() == fresh.unit()
        && (marks.size() > 2 ? marks.subList(1, marks.size() - 1) : marks)
            .stream()
                .allMatch(
                    at ->
                        at.compareTo(earlier.first()) >= 0
                            && at.compareTo(earlier.last()) <= 0
                            && earlier.widthAt(at).compareTo(fresh.widthAt(at).shiftLeft(2)) <= 0);
  }

  /**
   * One piece between each two marks. A gap's ends take the narrow width of what lies beyond them.
   */
  private List<Ranges.Segment> pieces() {
    List<BigInteger> marks = marks();
    List<BigInteger> widths =
        IntStream.range(1, marks.size())
            .mapToObj(i -> width(marks.get(i).subtract(marks.get(i - 1))))
            .toList();
    BigInteger firstWidth = widths.isEmpty() ? BigInteger.ONE : widths.get(0);
    List<Ranges.Segment> pieces = new ArrayList<>();
    pieces.add(
        new Ranges.Segment(
            marks.get(0).subtract(firstWidth.multiply(ROOM_AT_ENDS)).max(lowest()), firstWidth));
    for (int i = 0; i < widths.size(); i++) {
      BigInteger width = widths.get(i);
      BigInteger third = marks.get(i + 1).subtract(marks.get(i)).divide(BigInteger.valueOf(3));
      UnaryOperator<BigInteger> room =
          narrow ->
              narrow.shiftLeft(GAP_BITS).compareTo(width) <= 0
                  ? narrow.multiply(ROOM_IN_GAPS).min(third)
                  : BigInteger.ZERO;
      pieces.add(
          new Ranges.Segment(marks.get(i).add(room.apply(widths.get(Math.max(0, i - 1)))), width));
      BigInteger following = widths.get(Math.min(i + 1, widths.size() - 1));
      if (room.apply(following).signum() > 0) {
        pieces.add(new Ranges.Segment(marks.get(i + 1).subtract(room.apply(following)), following));
      }
    }
    return pieces;
  }

  /** A piece of nearly the last segment's width only continues it, which keeps statements short. */
  private static void add(Ranges.Segment piece, List<Ranges.Segment> segments) {
    if (segments.isEmpty()) {
      segments.add(new Ranges.Segment(multiple(piece.start(), piece.width()), piece.width()));
      return;
    }
    Ranges.Segment previous = requireNonNull(Iterables.getLast(segments));
    BigInteger narrower = previous.width().min(piece.width());
    if (previous.width().max(piece.width()).compareTo(narrower.shiftLeft(1)) <= 0) {
      return;
    }
    BigInteger start = multiple(piece.start(), narrower).max(previous.start());
    if (start.equals(previous.start())) {
      segments.remove(previous);
    }
    segments.add(new Ranges.Segment(start, piece.width()));
  }

  /** The nearest power of two, so that bounds are round numbers and not the rows' own values. */
  private static BigInteger width(BigInteger distance) {
    BigInteger even =
        BigIntegerMath.divide(distance, RANGES_BETWEEN_PERCENTILES, RoundingMode.CEILING);
    return BigInteger.ONE.shiftLeft(BigIntegerMath.log2(even, RoundingMode.HALF_UP));
  }

  /** Rounds towards zero, so the result is never further out than the position. */
  private static BigInteger multiple(BigInteger position, BigInteger width) {
    return position.divide(width).multiply(width);
  }

  /** The distinct percentiles, within what both warehouses can write as a literal. */
  private List<BigInteger> marks() {
    return percentiles.isEmpty()
        ? List.of(BigInteger.ZERO)
        : percentiles.stream().map(at -> at.max(lowest()).min(highest())).distinct().toList();
  }

  private Ranges.Unit unit() {
    return Ranges.unitOf(column).orElseThrow();
  }

  private BigInteger lowest() {
    return unit() == Ranges.Unit.NUMBER ? highest().negate() : BigInteger.ZERO;
  }

  private BigInteger highest() {
    if (unit() != Ranges.Unit.NUMBER) {
      return unit().position(Ranges.LATEST);
    }
    int digits =
        Math.min(column.type() == TargetType.NUMERIC ? 29 : 38, column.source().type().size());
    BigInteger highest = BigInteger.TEN.pow(digits).subtract(BigInteger.ONE);
    return column.type() == TargetType.INT64
        ? highest.min(BigInteger.valueOf(Long.MAX_VALUE))
        : highest;
  }
}
