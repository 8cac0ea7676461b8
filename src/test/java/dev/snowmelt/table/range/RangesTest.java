package dev.snowmelt.table.range;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.TargetType;
import java.math.BigInteger;
import java.util.List;
import java.util.Random;
import java.util.function.IntSupplier;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RangesTest {
  private final Random random = new Random(1);

  /** Also, no bound lies outside the values that both warehouses can write as a literal. */
  @ParameterizedTest
  @CsvSource({
    "NUMBER, INT64, -9223372036854775808, 9223372036854775807",
    "NUMBER, NUMERIC, -99999999999999999999999999999, 99999999999999999999999999999",
    "NUMBER, BIGNUMERIC, -99999999999999999999999999999999999999, 99999999999999999999999999999999999999",
    "DATE, DATE, 0, 3652058",
    "TIMESTAMP_NTZ, DATETIME, 0, 315537897599"
  })
  void aConditionSelectsExactlyThePositionsOfItsRanges(
      SourceType.Kind kind, TargetType type, BigInteger lowest, BigInteger highest) {
    Column column = column(kind, type);
    for (int round = 0; round < 500; round++) {
      BigInteger centre = List.of(lowest, BigInteger.ZERO, highest).get(round % 3);
      IntSupplier bits = () -> 1 + random.nextInt(highest.bitLength() + 1);
      List<BigInteger> percentiles =
          Stream.generate(() -> near(centre, bits.getAsInt()))
              .limit(random.nextInt(22))
              .sorted()
              .toList();
      Ranges by = new RangeFitting(column, percentiles).ranges();
      assertThat(Lists.transform(by.segments(), Ranges.Segment::start))
          .isSorted()
          .doesNotHaveDuplicates();
      assertThat(List.of(by.first(), by.last()))
          .allSatisfy(bound -> assertThat(bound).isBetween(lowest, highest));
      List<BigInteger> positions =
          Stream.concat(
                  Stream.of(lowest, highest, by.last(), by.keyOf(near(centre, bits.getAsInt()))),
                  by.segments().stream().map(Ranges.Segment::start))
              .flatMap(at -> Stream.of(at.subtract(by.widthAt(at)), at, at.add(by.widthAt(at))))
              .flatMap(at -> Stream.of(at.subtract(BigInteger.ONE), at))
              .toList();
      List<String> keys =
          positions.stream()
              .filter(at -> random.nextInt(6) == 0)
              .map(at -> by.keyOf(at).toString())
              .toList();

      String condition = RangeSelection.of(by, keys).condition("x", BigInteger::toString);

      for (BigInteger at : positions) {
        assertThat(selects(condition, at))
            .as("%s in %s of %s", at, condition, by)
            .isEqualTo(keys.contains(by.keyOf(at).toString()));
      }
    }
  }

  private BigInteger near(BigInteger centre, int bits) {
    return centre.add(new BigInteger(bits, random)).subtract(new BigInteger(bits, random));
  }

  private static Column column(SourceType.Kind kind, TargetType type) {
    var source =
        new SourceColumn(new Identifier("X"), new SourceType(kind, "", 38, 0), true, false, null);
    return new Column(source, new ColumnName("X"), type, false, null);
  }

  /** 100,000 rows are in two runs, the first of this many. Then 2,000 more arrive after each. */
  @ParameterizedTest
  @ValueSource(ints = {100_000, 93_000, 60_000, 7_000})
  void noRangeHoldsMuchOfTwoDistantRunsOrOfTheirGrowth(int first) {
    LongFunction<BigInteger> distant =
        n -> BigInteger.valueOf(7_000_000_000_000_000_000L + n * 4_194_304L);
    List<BigInteger> percentiles =
        LongStream.rangeClosed(0, 20)
            .map(i -> i * 5000)
            .mapToObj(n -> n <= first ? BigInteger.valueOf(n) : distant.apply(n))
            .toList();
    Ranges by =
        new RangeFitting(column(SourceType.Kind.NUMBER, TargetType.INT64), percentiles).ranges();

    Multiset<BigInteger> rows = HashMultiset.create();
    LongStream.range(0, first + 2000).forEach(n -> rows.add(by.keyOf(BigInteger.valueOf(n))));
    LongStream.range(first, first == 100_000 ? first : 102_000)
        .forEach(n -> rows.add(by.keyOf(distant.apply(n))));

    assertThat(rows.entrySet()).allMatch(range -> range.getCount() <= 300).hasSizeLessThan(2000);
  }

  @Test
  void theNearestIntervalsAreJoinedFirst() {
    var by =
        new Ranges(
            new Identifier("X"),
            Ranges.Unit.NUMBER,
            List.of(new Ranges.Segment(BigInteger.ZERO, BigInteger.ONE)),
            BigInteger.valueOf(99));
    List<String> occupied =
        IntStream.range(0, 50).filter(n -> n != 41).mapToObj(String::valueOf).toList();
    RangeSelection exact = RangeSelection.of(by, List.of("10", "12", "30", "40", "42"));

    assertThat(exact.joined(9, occupied).intervals()).hasSize(4);
    assertThat(exact.joined(2, occupied).condition("x", BigInteger::toString))
        .isEqualToIgnoringWhitespace("((x >= 10 AND x < 13) OR (x >= 30 AND x < 43))");
  }

  private static boolean selects(String condition, BigInteger x) {
    return Splitter.on("OR")
        .omitEmptyStrings()
        .splitToStream(condition.replaceAll("[()\\s]", ""))
        .anyMatch(all -> Splitter.on("AND").splitToStream(all).allMatch(one -> holds(one, x)));
  }

  private static boolean holds(String comparison, BigInteger x) {
    if (comparison.startsWith("x>=")) {
      return x.compareTo(new BigInteger(comparison.substring(3))) >= 0;
    }
    return comparison.equals("xISNOTNULL")
        || x.compareTo(new BigInteger(comparison.substring(2))) < 0;
  }
}
