package dev.snowmelt.table.range;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Iterables;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.snowmelt.table.Identifier;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Some of a column's {@link Ranges}, as the bounds that a statement needs.
 *
 * @param intervals in order; each is a run of neighbouring ranges
 * @param nulls whether the range of the NULLs is among them
 */
public record RangeSelection(
    Identifier column, Ranges.Unit unit, List<Interval> intervals, boolean nulls) {

  /** The positions from one up to, and not including, another. A bound that is null is open. */
  public record Interval(@Nullable BigInteger from, @Nullable BigInteger before) {}

  /** Exactly the ranges that have these keys. */
  public static RangeSelection of(Ranges ranges, Collection<String> keys) {
    List<Interval> intervals = new ArrayList<>();
    for (BigInteger key : positions(keys)) {
      boolean continues =
          !intervals.isEmpty() && key.equals(requireNonNull(Iterables.getLast(intervals)).before());
      BigInteger from = key.equals(ranges.first()) ? null : key;
      intervals.add(
          new Interval(
              continues ? intervals.remove(intervals.size() - 1).from() : from,
              ranges.keyAfter(key)));
    }
    return new RangeSelection(
        ranges.column(), ranges.unit(), List.copyOf(intervals), keys.contains(Ranges.NULLS));
  }

  private static NavigableSet<BigInteger> positions(Collection<String> keys) {
    return keys.stream()
        .filter(key -> !key.equals(Ranges.NULLS))
        .map(BigInteger::new)
        .collect(toCollection(TreeSet::new));
  }

  /**
   * This selection with at most so many intervals. Neighbours are joined, first those with the
   * fewest ranges between them. Where no row lies between two, they are always joined.
   *
   * @param occupied the keys of the ranges that hold rows
   */
  public RangeSelection joined(int most, Collection<String> occupied) {
    NavigableSet<BigInteger> keys = positions(occupied);
    List<Integer> between =
        IntStream.range(1, intervals.size())
            .mapToObj(
                i -> keys.subSet(intervals.get(i - 1).before(), intervals.get(i).from()).size())
            .toList();
    Set<Integer> breaks =
        IntStream.range(0, between.size())
            .filter(i -> between.get(i) > 0)
            .boxed()
            .sorted(Comparator.comparing(between::get).reversed())
            .limit(most - 1)
            .collect(toSet());
    List<Interval> joined = new ArrayList<>();
    int first = 0;
    for (int i = 0; i < intervals.size(); i++) {
      if (breaks.contains(i) || i == intervals.size() - 1) {
        joined.add(new Interval(intervals.get(first).from(), intervals.get(i).before()));
        first = i + 1;
      }
    }
    return new RangeSelection(column, unit, List.copyOf(joined), nulls);
  }

  /** Whether the range of this key is selected. */
  public Predicate<String> selects() {
    RangeSet<BigInteger> all = TreeRangeSet.create();
    for (Interval interval : intervals) {
      Range<BigInteger> upper =
          interval.before() == null ? Range.all() : Range.lessThan(interval.before());
      all.add(interval.from() == null ? upper : upper.intersection(Range.atLeast(interval.from())));
    }
    return key -> key.equals(Ranges.NULLS) ? nulls : all.contains(new BigInteger(key));
  }

  /**
   * The condition that a row is selected. Both warehouses get it from here, so they cannot
   * disagree. It only compares the column with constants, so both can skip what it excludes.
   */
  public String condition(String columnSql, Function<BigInteger, String> literal) {
    List<String> alternatives = new ArrayList<>();
    for (Interval interval : intervals) {
      List<String> bounds = new ArrayList<>();
      if (interval.from() != null) {
        bounds.add(columnSql + " >= " + literal.apply(interval.from()));
      }
      if (interval.before() != null) {
        bounds.add(columnSql + " < " + literal.apply(interval.before()));
      }
      alternatives.add(
          bounds.isEmpty() ? columnSql + " IS NOT NULL" : "(" + String.join(" AND ", bounds) + ")");
    }
    if (nulls) {
      alternatives.add(columnSql + " IS NULL");
    }
    return "(" + String.join("\n  OR ", alternatives) + ")";
  }
}
