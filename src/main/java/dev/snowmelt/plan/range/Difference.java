package dev.snowmelt.plan.range;

import com.google.common.base.Utf8;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.range.RangeSelection;
import dev.snowmelt.table.range.Ranges;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The ranges of one column that would have to be replaced.
 *
 * @param rows how many the source has in the selection
 * @param replaced how many ranges in the selection hold rows, on either side
 * @param kept how many of the source's ranges are outside it
 */
public record Difference(
    Ranges ranges, RangeSelection selection, long rows, int replaced, int kept) {
  /** BigQuery takes a megabyte of SQL, and a script can hold the condition several times. */
  private static final int CONDITION_BYTES = 150_000;

  /**
   * What each of the table's columns takes from that, since it lengthens the rest of the script.
   */
  private static final int BYTES_PER_COLUMN = 74;

  /** An interval names its column twice, and has two literals. */
  private static final int BYTES_PER_INTERVAL = 140;

  /** One for each column that was hashed by the same ranges both times. */
  static List<Difference> all(Fingerprints baseline, Source.Hashes taken, Layout layout) {
    List<Difference> all = new ArrayList<>();
    taken
        .byRange()
        .forEach(
            (ranges, sums) ->
                baseline
                    .hashesOf(ranges)
                    .ifPresent(hashes -> all.add(of(ranges, hashes, sums, layout))));
    return all;
  }

  private static Difference of(
      Ranges ranges, Map<String, String> before, Map<String, Source.Sum> now, Layout layout) {
    Set<String> occupied = Sets.union(before.keySet(), now.keySet());
    List<String> differing =
        occupied.stream()
            .filter(key -> !now.containsKey(key) || !now.get(key).digest().equals(before.get(key)))
            .toList();
    RangeSelection selection =
        RangeSelection.of(ranges, differing)
            .joined(mostIntervals(layout, ranges.column()), occupied);
    Predicate<String> selects = selection.selects();
    Collection<Source.Sum> moved = Maps.filterKeys(now, selects::test).values();
    return new Difference(
        ranges,
        selection,
        moved.stream().mapToLong(Source.Sum::rows).sum(),
        (int) occupied.stream().filter(selects).count(),
        now.size() - moved.size());
  }

  /** How many intervals of this column a batch's statements have room for. */
  public static int mostIntervals(Layout layout, Identifier column) {
    int name =
        Math.max(
            Utf8.encodedLength(column.text()),
            Utf8.encodedLength(layout.column(column).orElseThrow().name().text()));
    int room = CONDITION_BYTES - BYTES_PER_COLUMN * layout.columns().size();
    return Math.max(1, room / (BYTES_PER_INTERVAL + 2 * name));
  }
}
