package dev.snowmelt.table.range;

import dev.snowmelt.table.Column;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.TargetType;
import java.math.BigInteger;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The ranges into which one column's values are divided.
 *
 * <p>A value has a whole-number <i>position</i>: a number is its own, and a time's is the count of
 * units since the year 1 began. A range's <i>key</i> is the position at which it starts. The first
 * and the last range are open, and NULLs have a range of their own, so every row is in exactly one.
 *
 * @param segments in order. Dense values get narrow ranges, and the gaps between them wide ones
 * @param last the key of the last range
 */
public record Ranges(Identifier column, Unit unit, List<Segment> segments, BigInteger last) {
  public static final LocalDateTime ORIGIN = LocalDateTime.of(1, 1, 1, 0, 0);

  /** The key of the range that holds the NULLs. */
  public static final String NULLS = "";

  static final LocalDateTime LATEST = LocalDateTime.of(9999, 12, 31, 0, 0);

  /** What a position counts. */
  public enum Unit {
    NUMBER,
    SECOND,
    HOUR,
    DAY,
    MONTH,
    YEAR;

    /** The position of a time, which must not be before the year 1. */
    public BigInteger position(LocalDateTime time) {
      return BigInteger.valueOf(span().between(ORIGIN, time));
    }

    /** The time at which a position begins, in UTC if the column has zones. */
    public LocalDateTime time(BigInteger position) {
      return ORIGIN.plus(position.longValueExact(), span());
    }

    private ChronoUnit span() {
      return ChronoUnit.valueOf(name() + "S");
    }
  }

  /** From {@code start} to the next segment, a new range begins at each multiple of the width. */
  public record Segment(BigInteger start, BigInteger width) {
    /** The first multiple of the width that is greater than the position. */
    public BigInteger multipleAfter(BigInteger position) {
      return position.subtract(position.mod(width)).add(width);
    }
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
    boolean whole =
        source.kind() == SourceType.Kind.NUMBER
            && source.scale() == 0
            && Set.of(TargetType.INT64, TargetType.NUMERIC, TargetType.BIGNUMERIC)
                .contains(column.type());
    return whole ? Optional.of(Unit.NUMBER) : Optional.empty();
  }

  /** One range for each of the destination's partitions. */
  public static Ranges ofPartitions(Identifier column, Partitioning partitioning) {
    if (partitioning instanceof Partitioning.ByNumber numbers) {
      long width = numbers.interval();
      var segment =
          new Segment(
              BigInteger.valueOf(numbers.start() / width * width), BigInteger.valueOf(width));
      return new Ranges(
          column, Unit.NUMBER, List.of(segment), BigInteger.valueOf(numbers.end() / width * width));
    }
    Unit unit = Unit.valueOf(((Partitioning.ByTime) partitioning).unit().name());
    return new Ranges(
        column, unit, List.of(new Segment(BigInteger.ZERO, BigInteger.ONE)), unit.position(LATEST));
  }

  /** The key of the first range. */
  public BigInteger first() {
    return segments.get(0).start();
  }

  /** The key of a position's range. Snowflake's fingerprint query must compute the same. */
  public BigInteger keyOf(BigInteger position) {
    BigInteger within = position.max(first()).min(last);
    Segment segment = segments.get(indexAt(within));
    return within.subtract(within.mod(segment.width())).max(segment.start());
  }

  /** The key of the next range; null for the last. */
  @Nullable BigInteger keyAfter(BigInteger key) {
    int index = indexAt(key);
    BigInteger next = segments.get(index).multipleAfter(key);
    if (index + 1 < segments.size()) {
      return next.min(segments.get(index + 1).start());
    }
    return key.equals(last) ? null : next;
  }

  BigInteger widthAt(BigInteger position) {
    return segments.get(indexAt(position)).width();
  }

  private int indexAt(BigInteger position) {
    int index = segments.size() - 1;
    while (index > 0 && segments.get(index).start().compareTo(position) > 0) {
      index--;
    }
    return index;
  }
}
