package dev.snowmelt.plan.range;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.Maps;
import dev.snowmelt.config.Prices;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.state.usage.Rates;
import dev.snowmelt.state.usage.Tariff;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Projection;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.range.Ranges;
import dev.snowmelt.table.range.WholeBecause;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ComparisonTest {
  private static final int ROWS = 10_000;
  private static final Ranges ID = ranges("ID", 100);
  private static final Ranges DAY = ranges("DAY", 10);
  private static final Ranges PARTITIONS = ranges("DAY", 1000);

  private static Ranges ranges(String column, int width) {
    return new Ranges(
        new Identifier(column),
        Ranges.Unit.NUMBER,
        List.of(new Ranges.Segment(BigInteger.ZERO, BigInteger.valueOf(width))),
        BigInteger.valueOf(ROWS));
  }

  /**
   * The words of the second column say how the table differs from an unpartitioned mirror on AWS. A
   * row's ID and DAY are its number, unless DAY is {@code shuffled}.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          none          |                                    | Equal
          none          | untrusted                          | DESTINATION_MODIFIED
          newest 50     | untrusted                          | DESTINATION_MODIFIED
          newest 50     |                                    | DAY 50
          newest 50     | shuffled                           | ID 100
          newest 50     | day-measured-anew                  | ID 100
          newest 50     | day-measured-anew id-measured-anew | NO_FINGERPRINTS
          newest 50     | text                               | NO_RANGE_COLUMN
          newest 50     | text small                         | SMALL_TABLE
          newest 6010   |                                    | DAY 6010
          newest 9000   |                                    | SCATTERED_CHANGES
          every 7       |                                    | SCATTERED_CHANGES
          every 1       | stamped                            | STAMPED_COLUMN
          newest 50     | no-egress                          | CHEAPER
          newest 50     | no-egress history                  | DAY 50
          newest 50     | no-egress partitioned              | DAY 1000
          newest 50     | no-egress partitioned clustered    | DAY 50
          newest 50     | partitioned                        | DAY 50
          newest 50     | partitioned shuffled               | ID 100
          newest 50     | no-egress partitioned shuffled     | CHEAPER
          """)
  void theCheapestWayIsChosen(String changed, @Nullable String table, String expected) {
    Predicate<String> is = Splitter.on(' ').splitToList(Strings.nullToEmpty(table))::contains;
    int count =
        changed.equals("none") ? 0 : Integer.parseInt(changed.substring(changed.indexOf(' ') + 1));
    IntPredicate differs =
        changed.startsWith("every") ? row -> row % count == 0 : row -> row >= rows(is) - count;
    List<Ranges> by = new ArrayList<>(is.test("text") ? List.of() : List.of(ID, DAY));
    if (is.test("partitioned")) {
      by.add(PARTITIONS);
    }
    List<Ranges> before =
        by.stream()
            .filter(
                one -> !is.test(one.column().text().toLowerCase(Locale.ROOT) + "-measured-anew"))
            .toList();
    Baseline stored =
        is.test("untrusted")
            ? new Baseline.None(WholeBecause.DESTINATION_MODIFIED)
            : baseline(hashes(before, is, row -> false, "old"));
    var destination =
        new CopyCost.Table(
            layout(is),
            400,
            is.test("partitioned") ? PARTITIONS : null,
            is.test("clustered"),
            !is.test("text"));
    Tariff prices = Tariff.of(Prices.LIST, new Rates(is.test("no-egress") ? 0 : 90, 1, 30));

    Comparison decided =
        Comparison.decide(
            stored,
            hashes(by, is, differs, is.test("stamped") ? "new" : "old"),
            destination,
            prices);

    String shown = decided instanceof Comparison.Whole whole ? whole.reason().name() : "Equal";
    if (decided instanceof Comparison.Replace replace) {
      shown = replace.ranges().selection().column() + " " + replace.ranges().rows();
    }
    assertThat(shown).isEqualTo(expected);
  }

  @Test
  void measuringBacksOff() {
    assertThat(IntStream.rangeClosed(0, 200).filter(Remeasuring::due))
        .containsExactly(1, 4, 16, 64, 128, 192);
  }

  private static int rows(Predicate<String> is) {
    return is.test("small") ? 1000 : ROWS;
  }

  private static Source.Hashes hashes(
      List<Ranges> by, Predicate<String> is, IntPredicate changed, String stamp) {
    Map<Ranges, Map<String, Source.Sum>> byRange = new LinkedHashMap<>();
    Source.Sum total = Source.Sum.NONE;
    for (int row = 0; row < rows(is); row++) {
      var sum = new Source.Sum(1, BigInteger.valueOf(changed.test(row) ? 2 : 1));
      total = total.plus(sum);
      for (Ranges ranges : by) {
        int value =
            is.test("shuffled") && ranges.column().equals(DAY.column()) ? row * 7919 % ROWS : row;
        byRange
            .computeIfAbsent(ranges, key -> new HashMap<>())
            .merge(ranges.keyOf(BigInteger.valueOf(value)).toString(), sum, Source.Sum::plus);
      }
    }
    return new Source.Hashes(total, byRange, Map.of(new Identifier("BUILT_AT"), stamp));
  }

  private static Baseline baseline(Source.Hashes hashes) {
    List<Fingerprints.ByRange> columns = new ArrayList<>();
    hashes
        .byRange()
        .forEach(
            (ranges, sums) ->
                columns.add(
                    new Fingerprints.ByRange(
                        ranges, Maps.transformValues(sums, Source.Sum::digest))));
    return new Baseline.Trusted(
        new Fingerprints("", "", hashes.total().digest(), columns, hashes.constants(), 0));
  }

  private static Layout layout(Predicate<String> is) {
    var number = new SourceType(SourceType.Kind.NUMBER, "FIXED", 18, 0);
    List<Column> columns =
        Stream.of("ID", "DAY", "A", "B", "C")
            .map(
                name ->
                    new Column(
                        new SourceColumn(new Identifier(name), number, true, false, null),
                        new ColumnName(name),
                        TargetType.INT64,
                        false,
                        null))
            .toList();
    return new Layout(
        new TableName("T"),
        is.test("history") ? WriteMode.HISTORY : WriteMode.MIRROR,
        List.of(),
        new Projection(columns, List.of()),
        List.of(),
        null,
        null,
        null,
        List.of(),
        List.of(),
        List.of());
  }
}
