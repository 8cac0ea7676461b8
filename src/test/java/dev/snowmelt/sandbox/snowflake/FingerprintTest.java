package dev.snowmelt.sandbox.snowflake;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.sandbox.core.Buckets;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hashes, their sums and filters, wherever a table can be read. */
class FingerprintTest extends Sandboxed {
  @Test
  void hashesHaveTheirDocumentedValues() throws SQLException {
    assertThat(
            rows(
                "SELECT MD5_NUMBER_UPPER64('Snowflake'), MD5_NUMBER_LOWER64('Snowflake'), MD5_NUMBER_LOWER64(NULL), LEFT(SHA2('abc', 256), 8), SUBSTR(SHA2_HEX('a' || 'bc'), 57), LEFT(MD5('é'), 8)"))
        .containsExactly(
            "17145559544104499780|9203306159527282910|null|ba7816bf|f20015ad|66ddcd97");
  }

  @Test
  void aPercentileIsTheFirstValueThatReachesItsShareAndIgnoresNulls() throws SQLException {
    String query =
        "SELECT PERCENTILE_DISC(%s) WITHIN GROUP (ORDER BY column1) FROM (VALUES (4), (NULL), (1), (3), (2))";
    assertThat(rows(query.formatted("0.5"))).containsExactly("2");
    assertThat(rows(query.formatted("0.51"))).containsExactly("3");
    assertThat(rows(query.formatted("0.5") + " WHERE column1 IS NULL")).containsExactly("null");
  }

  @Test
  void sumsOfHashesAreExactInEveryKindOfRead() throws SQLException {
    run("CREATE TABLE t(d DATE, v VARCHAR COLLATE 'en-ci') CHANGE_TRACKING = TRUE");
    String start = now();
    run(
        "INSERT INTO t SELECT '2025-01-01', 'Snowflake' FROM TABLE(GENERATOR(ROWCOUNT => 1000))",
        "INSERT INTO t VALUES (NULL, 'Snowflake'), (NULL, NULL)");
    String at = " AT(TIMESTAMP => " + now() + ")";
    String changes = " CHANGES(INFORMATION => DEFAULT) AT(TIMESTAMP => " + start + ")";
    for (String source : List.of("t", "t" + at, "t" + changes)) {
      for (String key : List.of("p", "1", "LEFT(TO_VARCHAR(d), 7)")) {
        String query =
            ("SELECT LEFT(TO_VARCHAR(d), 7) p, COUNT(*) n, SUM(MD5_NUMBER_UPPER64(COLLATE(v, '') || '')) s,"
                    + " MIN(LEFT(SHA2(v, 256), 0)) h FROM %s WHERE v IS NOT NULL GROUP BY %s"
                    + " UNION ALL SELECT 'none', 0, 0, ''")
                .formatted(source, key);
        assertThat(rows(query))
            .containsExactlyInAnyOrder(
                "2025-01|1000|17145559544104499780000|",
                "null|1|17145559544104499780|",
                "none|0|0|");
        assertThat(
                rows(
                    "COPY INTO 'gcs://%s/%s/' FROM (%s) STORAGE_INTEGRATION = gcs_int FILE_FORMAT = (TYPE = PARQUET)"
                        .formatted(Buckets.STAGING, UUID.randomUUID(), query),
                    "rows_unloaded"))
            .containsExactly("3");
      }
    }
  }

  /** The table holds a low value, a high one and NULL. The literal equals the low one. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          NUMBER(38,0) | 1 | 99999999999999999999999999999999999999 | '1'::NUMBER(38,0)
          NUMBER(10,2) | -1.5 | 2 | '-1.50'::NUMBER(10,2)
          FLOAT | 0.1 | 'NaN' | '0.1'::FLOAT
          DATE | '0001-01-01' | '9999-12-31' | '0001-01-01'::DATE
          TIME | '00:00:00.000000001' | '23:59:59' | '00:00:00.000000001'::TIME
          TIMESTAMP_NTZ(3) | '2025-01-01' | '2025-01-01 00:00:00.001' | '2025-01-01T00:00:00'::TIMESTAMP_NTZ
          TIMESTAMP_TZ | '2025-01-01 05:00:00 +05:00' | '2025-01-01 01:00:00 +00:00' | '2025-01-01T00:00:00Z'::TIMESTAMP_TZ
          TIMESTAMP_LTZ | '2025-01-01 05:00:00 +05:00' | '2025-01-01 01:00:00 +00:00' | '2025-01-01 00:00:00 +0000'::TIMESTAMP_TZ
          BOOLEAN | FALSE | TRUE | 'false'::BOOLEAN
          VARCHAR | 'Z''s' | 'a' | 'Z''s'::VARCHAR
          VARCHAR COLLATE 'en-ci' | 'a' | 'B' | 'A'
          VARCHAR COLLATE 'en' | 'a' | 'A' | 'a'
          VARCHAR COLLATE 'en-ai-pi-trim' | ' é-a' | 'f' | 'ea'
          VARCHAR COLLATE 'en-ci' | 'A' | 'a' | COLLATE('A', 'utf8')
          """)
  void filtersCompareByTheColumnsType(String type, String low, String high, String literal)
      throws SQLException {
    run("CREATE TABLE t(id INT, x " + type + ") CHANGE_TRACKING = TRUE");
    String start = now();
    run(
        "INSERT INTO t VALUES (1, %s)".formatted(low),
        "INSERT INTO t VALUES (2, %s)".formatted(high),
        "INSERT INTO t VALUES (3, NULL)");
    Map<String, String> matches =
        Map.of(
            "IN (%1$s, %1$s)",
            "1", "NOT IN (%s)", "2", "IS NULL", "3", "= %s", "1", "> %s", "2", "<= %s", "1");
    for (String clause :
        List.of(
            "",
            "AT(TIMESTAMP => " + now() + ")",
            "CHANGES(INFORMATION => DEFAULT) AT(TIMESTAMP => " + start + ")")) {
      for (var match : matches.entrySet()) {
        String query =
            "SELECT id FROM t " + clause + " WHERE x " + match.getKey().formatted(literal);
        assertThat(rows(query)).as(query).containsExactly(match.getValue());
      }
    }
  }

  @Test
  void differentCollationsCannotMeetUntilOneIsRemoved() throws SQLException {
    run(
        "CREATE TABLE t(a VARCHAR COLLATE 'en-ci', b VARCHAR COLLATE 'fr')",
        "INSERT INTO t VALUES ('a', 'A')");

    assertThat(errorOf("SELECT a || b FROM t")).isEqualTo(2322);
    assertThat(errorOf("SELECT a = b FROM t")).isEqualTo(2322);
    assertThat(
            rows("SELECT COLLATE(a, '') || b, a = COLLATE(b, ''), COLLATE(a, '') IN ('A') FROM t"))
        .containsExactly("aA|TRUE|FALSE");
  }
}
