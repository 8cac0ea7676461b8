package dev.snowmelt.state.usage;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.google.common.collect.Iterables;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What was used and spent, by day in UTC. Dollars are stored when they are incurred, so later
 * prices never change them. Each table has a ledger, and the transfer has one for what belongs to
 * no table: the warehouse, and the tables that were forgotten. Every other figure is a sum of
 * these.
 *
 * @param entries oldest first, at most one of each kind for a day
 */
public record Ledger(List<Entry> entries) {
  public static final Ledger EMPTY = new Ledger(List.of());

  private static final int DAYS_KEPT = 90;

  /** What an entry's cost says about the future. */
  public enum Kind {
    /** The schedule causes it again and again, so estimates and the budget go by it. */
    RECURRING,
    /** It does not recur: a first copy, or the work of a table that has been forgotten since. */
    ONE_OFF,
    /**
     * A total from before format 4. A table's stands for a whole month, and is also in the
     * transfer's days.
     */
    CARRIED_OVER
  }

  /** Dollars by cause. */
  public record Dollars(double bigQuery, double egress, double warehouse) {
    public static final Dollars NONE = new Dollars(0, 0, 0);

    public Dollars plus(Dollars other) {
      return new Dollars(
          bigQuery + other.bigQuery, egress + other.egress, warehouse + other.warehouse);
    }

    public double total() {
      return bigQuery + egress + warehouse;
    }
  }

  /**
   * One day's figures.
   *
   * @param awakeSeconds an estimate of the time that Snowflake billed; only in the transfer's
   *     ledger
   * @param pacedSeconds how long changes waited for the budget before the day's batches
   * @param dollars null only in an entry that was carried over, until the ledger is next written
   */
  public record Entry(
      LocalDate day,
      Kind kind,
      Usage used,
      @JsonInclude(JsonInclude.Include.NON_DEFAULT) long awakeSeconds,
      @JsonInclude(JsonInclude.Include.NON_DEFAULT) long pacedSeconds,
      @Nullable Dollars dollars) {

    /** An entry that has no dollars yet. */
    public static Entry of(
        Instant time, Kind kind, Usage used, long awakeSeconds, long pacedSeconds) {
      return new Entry(dayOf(time), kind, used, awakeSeconds, pacedSeconds, null);
    }

    /** Its stored dollars, or else those at these prices. */
    public Dollars dollarsOr(Tariff prices) {
      return requireNonNullElseGet(dollars, () -> prices.of(used, awakeSeconds));
    }

    Entry pricedAt(Tariff prices) {
      return new Entry(day, kind, used, awakeSeconds, pacedSeconds, dollarsOr(prices));
    }

    public Entry as(Kind other) {
      return new Entry(day, other, used, awakeSeconds, pacedSeconds, dollars);
    }
  }

  public static LocalDate dayOf(Instant time) {
    return LocalDate.ofInstant(time, ZoneOffset.UTC);
  }

  /** With these entries. Any that has no dollars yet gets them at these prices. */
  public Ledger plus(List<Entry> added, Tariff prices) {
    Map<List<Object>, List<Entry>> alike =
        Stream.concat(entries.stream(), added.stream())
            .sorted(Comparator.comparing(Entry::day).thenComparing(Entry::kind))
            .collect(
                groupingBy(
                    entry -> List.of(entry.day(), entry.kind()), LinkedHashMap::new, toList()));
    List<Entry> merged = alike.values().stream().map(same -> sum(same, prices)).toList();
    return new Ledger(
        merged.stream()
            .filter(
                entry ->
                    entry
                        .day()
                        .plusDays(DAYS_KEPT)
                        .isAfter(requireNonNull(Iterables.getLast(merged)).day()))
            .toList());
  }

  /** The sum of these entries, with the day and the kind of the first. */
  public static Entry sum(List<Entry> some, Tariff prices) {
    return some.stream()
        .map(entry -> entry.pricedAt(prices))
        .reduce(
            (one, other) ->
                new Entry(
                    one.day(),
                    one.kind(),
                    one.used().plus(other.used()),
                    one.awakeSeconds() + other.awakeSeconds(),
                    one.pacedSeconds() + other.pacedSeconds(),
                    one.dollarsOr(prices).plus(other.dollarsOr(prices))))
        .orElse(new Entry(LocalDate.EPOCH, Kind.RECURRING, Usage.NONE, 0, 0, Dollars.NONE));
  }

  /** The sum of what has recurred on this day and since. */
  public Entry recurringSince(LocalDate first, Tariff prices) {
    return sum(
        entries.stream()
            .filter(entry -> entry.kind() == Kind.RECURRING && !entry.day().isBefore(first))
            .toList(),
        prices);
  }

  /** A table's entries that the transfer's own ledger does not already hold. */
  public List<Entry> notCarriedOver() {
    return entries.stream().filter(entry -> entry.kind() != Kind.CARRIED_OVER).toList();
  }
}
