package dev.snowmelt.table;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.math.BigInteger;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
    var source =
        new SourceColumn(new Identifier("X"), new SourceType(kind, "", 38, 0), true, false, null);
    var column = new Column(source, new ColumnName("X"), type, false, null);
    for (int round = 0; round < 500; round++) {
      BigInteger centre = List.of(lowest, BigInteger.ZERO, highest).get(round % 3);
      int bits = 1 + random.nextInt(highest.bitLength() + 1);
      List<BigInteger> deciles =
          Stream.generate(() -> near(centre, bits)).limit(random.nextInt(10)).sorted().toList();
      Ranges by = Ranges.ofDeciles(column, deciles);
      assertThat(List.of(by.first(), by.last()))
          .allSatisfy(bound -> assertThat(bound).isBetween(lowest, highest));
      List<BigInteger> positions =
          Stream.of(lowest, highest, by.first(), by.last(), key(by, near(centre, bits)))
              .flatMap(at -> Stream.of(at.subtract(by.width()), at, at.add(by.width())))
              .flatMap(at -> Stream.of(at.subtract(BigInteger.ONE), at))
              .toList();
      List<String> keys =
          positions.stream()
              .filter(at -> random.nextInt(6) == 0)
              .map(at -> key(by, at).toString())
              .toList();

      String condition = by.condition(keys, "x", BigInteger::toString);

      for (BigInteger at : positions) {
        assertThat(selects(condition, at))
            .as("%s in %s of %s", at, condition, by)
            .isEqualTo(keys.contains(key(by, at).toString()));
      }
    }
  }

  private BigInteger near(BigInteger centre, int bits) {
    return centre.add(new BigInteger(bits, random)).subtract(new BigInteger(bits, random));
  }

  /** As the fingerprint query computes it. */
  private static BigInteger key(Ranges by, BigInteger position) {
    BigInteger within = position.max(by.first()).min(by.last());
    return within.subtract(within.mod(by.width()));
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
