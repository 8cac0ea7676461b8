package dev.snowmelt.plan.layout;

import static java.util.Objects.requireNonNullElse;

import com.google.common.math.BigIntegerMath;
import dev.snowmelt.plan.range.CopyCost;
import dev.snowmelt.spi.Profile;
import dev.snowmelt.spi.Source;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.range.Ranges;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.Optional;
import java.util.regex.Pattern;

/** What a table's {@link Profile} says about its layout. It is a pure function. */
public record Measured(LayoutColumns candidates, Profile profile, Instant now) {
  /** BigQuery bills at least this much of a table, so a smaller one gains nothing from a layout. */
  public static final long LEAST_BYTES = 10 << 20;

  /** A listed size says little, since repeated text compresses to almost nothing. */
  private static final long FEWEST_ROWS = 100;

  /** Half of what one statement may change, so that the table can grow. */
  private static final int MOST_DAYS = 2000;

  /** A table that one statement can no longer fill has outgrown its days. */
  private static final int OUTGROWN_DAYS = 2 * MOST_DAYS;

  /**
   * Of a serial number, as the table is now. Ten times as many stay within one statement's limit.
   */
  private static final int NUMBER_PARTITIONS = 390;

  private static final int GROWTH = 10;

  /** Numbers that lie further apart than this, on average, are taken for hashes. */
  private static final int WIDEST_STEP = 1000;

  /**
   * A time is like a birthday if its values span more days than this, or the newest are older than
   * a third of it.
   */
  private static final int LONGEST_SPAN = 30 * 365;

  /** Times whose newest values are within so many days of each other count as equally recent. */
  private static final int EQUALLY_RECENT = 90;

  /** Each update of such a column would move its row to another partition. */
  private static final Pattern MOVING =
      Pattern.compile("(?i)updat|modif|chang|load|sync|delet|last|valid_?to|expir");

  /** Whether a source is worth profiling. Snowflake lists no size for a view. */
  public static boolean mayBeLarge(Source.Listed source) {
    return requireNonNullElse(source.rows(), FEWEST_ROWS) >= FEWEST_ROWS
        || requireNonNullElse(source.bytes(), 0L) >= LEAST_BYTES / CopyCost.COMPRESSION;
  }

  /** The table's logical size in BigQuery. */
  public double bytes() {
    int fixed =
        candidates.layout().columns().stream()
            .mapToInt(column -> column.type().fixedBytes() == 0 ? 2 : column.type().fixedBytes())
            .sum();
    return profile.rows() * (fixed + profile.variableBytes());
  }

  private boolean large() {
    return bytes() >= LEAST_BYTES;
  }

  /**
   * By the most recent well-spread time, or else by a serial number. Appending reads no partition.
   */
  Optional<Partitioning> partitioning() {
    return large() && candidates.layout().writeMode().appliesDeletes()
        ? byTime().or(this::byNumber)
        : Optional.empty();
  }

  private Optional<Partitioning> byTime() {
    return candidates.times().stream()
        .filter(column -> spread(column).filter(this::wellSpread).isPresent())
        .min(
            Comparator.comparing(
                    (Column column) -> Math.abs(age(spread(column).orElseThrow())) / EQUALLY_RECENT)
                .thenComparing(column -> MOVING.matcher(column.source().name().text()).find()))
        .map(
            column ->
                new Partitioning.ByTime(
                    column.name(),
                    spread(column).orElseThrow().days() > MOST_DAYS
                        ? Partitioning.Unit.MONTH
                        : Partitioning.Unit.DAY));
  }

  /**
   * No day holds nearly half of the rows, as a constant's or a build's does, and it is no birthday.
   */
  private boolean wellSpread(Profile.Spread days) {
    return days.low().compareTo(days.median()) < 0
        && days.median().compareTo(days.high()) < 0
        && days.high().subtract(days.low()).longValue() <= LONGEST_SPAN
        && Math.abs(age(days)) <= LONGEST_SPAN / 3;
  }

  /** How many days ago its newest values were, leaving out the odd ones. */
  private long age(Profile.Spread days) {
    return Ranges.Unit.DAY
        .position(LocalDateTime.ofInstant(now, ZoneOffset.UTC))
        .subtract(days.high())
        .longValue();
  }

  private Optional<Partitioning> byNumber() {
    return candidates.numbers().stream()
        .filter(this::unique)
        .flatMap(column -> spread(column).flatMap(numbers -> serial(column, numbers)).stream())
        .findFirst();
  }

  /**
   * The bounds come from the percentiles, so a stray value such as -1 or 999999999 has no effect.
   */
  private Optional<Partitioning> serial(Column column, Profile.Spread numbers) {
    BigInteger middle = numbers.high().subtract(numbers.low());
    BigInteger tail = middle.divide(BigInteger.valueOf(15));
    BigInteger from = numbers.least().max(numbers.low().subtract(tail));
    BigInteger span =
        numbers.greatest().min(numbers.high().add(tail)).subtract(from).add(BigInteger.ONE);
    BigInteger interval =
        BigIntegerMath.divide(span, BigInteger.valueOf(NUMBER_PARTITIONS), RoundingMode.CEILING);
    BigInteger start = from.subtract(from.mod(interval));
    BigInteger end =
        start.add(interval.multiply(BigInteger.valueOf(NUMBER_PARTITIONS * GROWTH + 1)));
    boolean dense =
        span.compareTo(BigInteger.valueOf(profile.rows()).multiply(BigInteger.valueOf(WIDEST_STEP)))
            <= 0;
    return dense && Math.max(start.bitLength(), end.bitLength()) < Long.SIZE
        ? Optional.of(
            new Partitioning.ByNumber(
                column.name(), start.longValue(), end.longValue(), interval.longValue()))
        : Optional.empty();
  }

  /** Whether the table has grown beyond partitions that Snowmelt chose earlier. */
  boolean outgrew(Partitioning partitions) {
    return candidates
        .layout()
        .columnNamed(partitions.column())
        .flatMap(this::spread)
        .filter(
            values ->
                partitions instanceof Partitioning.ByNumber numbers
                    ? values.high().compareTo(BigInteger.valueOf(numbers.end())) >= 0
                    : ((Partitioning.ByTime) partitions).unit() == Partitioning.Unit.DAY
                        && values.days() > OUTGROWN_DAYS)
        .isPresent();
  }

  /** A column in which no two sampled rows agree. */
  Optional<Column> likelyKey() {
    return candidates.keys().stream().filter(column -> large() && unique(column)).findFirst();
  }

  private boolean unique(Column column) {
    Profile.Values values = profile.columns().get(column.source().name());
    return values != null && values.distinct() == profile.sampledRows();
  }

  /** Empty if over a tenth of the values are NULL, since every merge reads the NULLs' partition. */
  private Optional<Profile.Spread> spread(Column column) {
    return Optional.ofNullable(profile.columns().get(column.source().name()))
        .filter(values -> values.notNull() * 10 >= profile.sampledRows() * 9)
        .map(Profile.Values::spread);
  }
}
