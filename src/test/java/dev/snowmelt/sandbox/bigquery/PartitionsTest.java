package dev.snowmelt.sandbox.bigquery;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Integer ranges, and the limits on partitions. */
class PartitionsTest extends BigQueryScenario {
  private static final String RANGES =
      "CREATE TABLE d.t (id INT64, v INT64) PARTITION BY RANGE_BUCKET(id, GENERATE_ARRAY(%s))";

  /** Each of four ranges has one row of 16 bytes, and two more rows are outside them. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SELECT v FROM d.t WHERE id = 15                         | 16
          SELECT v FROM d.t WHERE id BETWEEN 8 AND 20             | 48
          SELECT v FROM d.t WHERE id + 1 BETWEEN 8 AND 20         | 96
          SELECT v FROM d.t WHERE id < 0                          | 48
          SELECT v FROM d.t WHERE id >= 28                        | 32
          UPDATE d.t SET v = 1 WHERE id = 15                      | 24
          DELETE d.t WHERE id >= -10 AND id < 10                  | 0
          DELETE d.t WHERE id >= 20 AND id < 28                   | 0
          DELETE d.t WHERE id >= 10 AND id < 16                   | 24
          DELETE d.t WHERE id >= 28                               | 48
          """)
  void bytesProcessed(String statement, long bytes) {
    sql(RANGES.formatted("-10, 28, 10"));
    sql("INSERT d.t SELECT id, 0 FROM UNNEST([-5, 5, 15, 25, 28, 99]) id");

    assertThat(statistics(run(statement)).getTotalBytesProcessed()).isEqualTo(bytes);
  }

  @Test
  void thereAreAtMostTenThousandPossibleRanges() {
    assertRefused(RANGES.formatted("0, 100001, 10"), "possible ranges");
    assertRefused(
        RANGES.formatted("-9000000000000000000, 9000000000000000000, 1"), "possible ranges");

    sql(RANGES.formatted("0, 100000, 10"));
  }

  @Test
  void eachStatementOfATransactionMayChangeFourThousandPartitionsUpToTenThousandInAll() {
    sql("CREATE TABLE d.p (day DATE) PARTITION BY day");
    String tenThousand = days(1, 4000) + days(4001, 8000) + days(8001, 10_000);

    assertRefused(transaction(days(1, 4001)), "Too many partitions");
    assertRefused(transaction(tenThousand + days(0, 0)), "exceeding limit 10000");
    assertThat(sql("SELECT COUNT(*) FROM d.p")).isEqualTo("0");

    sql(transaction(tenThousand));
    assertRefused(transaction("DELETE d.p WHERE day < '2015-01-01';"), "Too many partitions");
    assertRefused("CREATE TABLE d.q PARTITION BY day AS SELECT * FROM d.p", "Too many partitions");
    assertThat(sql("SELECT COUNT(*) FROM d.p")).isEqualTo("10000");
  }

  private static String days(int first, int last) {
    return "INSERT d.p SELECT DATE_ADD(DATE '2000-01-01', INTERVAL n DAY) FROM UNNEST(GENERATE_ARRAY(%s, %s)) n;"
        .formatted(first, last);
  }

  private static String transaction(String statements) {
    return "BEGIN TRANSACTION; " + statements + " COMMIT TRANSACTION";
  }
}
