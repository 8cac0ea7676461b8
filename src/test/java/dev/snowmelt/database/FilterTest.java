package dev.snowmelt.database;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Counter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows that a filter holds back never leave Snowflake. */
class FilterTest extends Scenario {
  private static final String IN_EU = "{'column': 'region', 'in': ['EU']}";

  private String where(String conditions) {
    return schemaFile("{'originalName': 'T', 'where': [" + conditions + "]}");
  }

  private void create() {
    source(
        "CREATE TABLE t(id INT PRIMARY KEY, region VARCHAR) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1, 'EU'), (2, 'US'), (3, NULL)");
  }

  /**
   * Each line has a type, a lower and a higher value in SQL, and the higher one as a user writes
   * it.
   */
  @Test
  void eachOperatorWorksOnEachTypeAndNullPassesNone() {
    List<String> types =
        """
        VARCHAR       | 'a'  | 'o''clock \\\\ é😀' | "o'clock \\\\ é😀"
        VARCHAR       | ''   | '007'   | "007"
        NUMBER(38,0)  | 12345678901234567890123456789012345677 | 12345678901234567890123456789012345678 | 12345678901234567890123456789012345678
        NUMBER(10,2)  | -2   | -1.5    | "-1.50"
        FLOAT         | 0.3  | 0.30000000000000004 | 0.30000000000000004
        DECFLOAT      | 1    | 1000    | 1e3
        BOOLEAN       | FALSE | TRUE   | "True"
        DATE          | '2026-02-28' | '2026-03-01' | "2026-03-01"
        TIME          | '10:00:00' | '10:00:00.000000001' | "10:00:00.000000001"
        TIMESTAMP_NTZ | '2026-02-28 23:59:59' | '2026-03-01 00:00:00' | "2026-03-01"
        TIMESTAMP_LTZ | '2026-03-01 09:59:59 +00:00' | '2026-03-01 10:00:00 +00:00' | "2026-03-01 10:00:00"
        TIMESTAMP_TZ  | '2026-03-01 12:00:00 +05:00' | '2026-03-01 08:00:00 +00:00' | "2026-03-01T10:00:00+02:00"
        UUID          | '0a000000-0000-4000-8000-000000000000' | '0b000000-0000-4000-8000-000000000000' | "0B000000-0000-4000-8000-000000000000"
        """
            .lines()
            .toList();
    Map<String, String> passes = Map.of("in", "2", "notIn", "1", "from", "2", "before", "1");
    Map<String, String> expected = new HashMap<>();
    List<String> entries = new ArrayList<>();
    for (String line : types) {
      List<String> parts = Splitter.on('|').trimResults().splitToList(line);
      passes.forEach(
          (operator, row) -> {
            String table = "T" + entries.size();
            // A column of its own keeps one table from looking like a clone of another.
            source(
                "CREATE TABLE %s(id_%s INT, x %s)".formatted(table, table, parts.get(0)),
                "INSERT INTO %s VALUES (1, %s), (2, %s), (3, NULL)"
                    .formatted(table, parts.get(1), parts.get(2)));
            String value = operator.matches("in|notIn") ? "[" + parts.get(3) + "]" : parts.get(3);
            entries.add(
                "{\"originalName\": \"%s\", \"where\": [{\"column\": \"x\", \"%s\": %s}]}"
                    .formatted(table, operator, value));
            expected.put(table, row);
          });
    }
    sandbox.write(id + ".schema.json", "{\"databases\": [{\"tables\": " + entries + "}]}");
    configure("custom_schema_file_path", id + ".schema.json", "exclude_columns", List.of("*.X"));

    run();

    expected.forEach(
        (table, row) ->
            assertThat(rows(table))
                .as(entries.get(Integer.parseInt(table.substring(1))))
                .containsExactly(row));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UPSERT", "MIRROR", "HISTORY"})
  void rowsMoveIntoAndOutOfAFilter(String mode) {
    create();
    configure(
        "write_mode",
        mode,
        "on_schema_change",
        "EVOLVE",
        "custom_schema_file_path",
        where(IN_EU + ", {'column': 'ID', 'from': 1, 'before': 5}"));
    run();
    source(
        "ALTER TABLE t ADD COLUMN w INT",
        "UPDATE t SET region = IFF(id = 2, 'EU', 'US')",
        "INSERT INTO t VALUES (5, 'EU', 1)");

    run().moved("T", "INCREMENTAL");

    assertThat(rows("T"))
        .filteredOn(row -> !mode.equals("HISTORY") || row.matches(".*NULL\\|NULL"))
        .singleElement()
        .asString()
        .startsWith("2|EU|");
    assertVerified();
    run("action", "check");
  }

  @Test
  void anAppendTakesOnlyTheInsertedRowsThatPass() {
    create();
    configure("custom_schema_file_path", where(IN_EU));
    run();
    source("INSERT INTO t VALUES (4, 'EU'), (5, 'US')");

    run().moved("T", "INCREMENTAL");

    assertThat(rows("T")).containsExactlyInAnyOrder("1|EU", "4|EU");
  }

  @Test
  void aChangeToRowsThatAreHeldBackCostsAViewNoUnload() {
    source(
        "CREATE TABLE base AS SELECT * FROM VALUES (1, 'EU'), (2, 'US') AS v(id, region)",
        "CREATE VIEW t AS SELECT * FROM base");
    configure("table_name_patterns", "t", "custom_schema_file_path", where(IN_EU));
    run();
    source("UPDATE base SET id = 7 WHERE region = 'US'");
    assertThat(cost(Counter.UNLOADS, this::run)).isZero();

    where("{'column': 'REGION', 'in': ['US']}");
    run().moved("T", "FULL CONFIG_CHANGED");

    assertThat(rows("T")).containsExactly("7|US");
  }

  @Test
  void anotherFilterIsAConfigChangeAndAnotherSpellingIsNot() {
    create();
    configure(
        "write_mode", "UPSERT", "custom_schema_file_path", where("{'column': 'ID', 'in': [1, 2]}"));
    run();
    where("{'column': 'id', 'in': ['2.0', 1, 1]}");
    run().moved("T", "UNCHANGED");

    where(IN_EU);

    run("action", "plan").moved("T", "FULL CONFIG_CHANGED");
    run().moved("T", "FULL CONFIG_CHANGED");
    assertThat(rows("T")).containsExactly("1|EU");
  }

  @Test
  void aTableStopsWhenTheColumnOfItsFilterIsRenamed() {
    create();
    configure("on_schema_change", "EVOLVE", "custom_schema_file_path", where(IN_EU));
    run();
    source("ALTER TABLE t RENAME COLUMN region TO area");

    call().failed("T", "INVALID_CONFIG", "REGION, which was dropped");
    call("full", true, "tables", List.of("T")).failed("T", "INVALID_CONFIG");

    assertThat(rows("T")).containsExactly("1|EU");
  }

  @ParameterizedTest
  @CsvSource({
    "'id INT PRIMARY KEY, region VARCHAR', VARCHAR DEFAULT 'US'",
    "'id INT PRIMARY KEY, region VARCHAR NOT NULL', VARCHAR",
    "'id INT PRIMARY KEY, region VARCHAR', VARCHAR(2)",
    "'region VARCHAR, id INT PRIMARY KEY', VARCHAR"
  })
  void aFilterFollowsItsExcludedColumnWhenThatIsAddedAnew(String columns, String anew) {
    source(
        "CREATE TABLE t(" + columns + ") CHANGE_TRACKING = TRUE",
        "INSERT INTO t(id, region) VALUES (1, 'EU')");
    configure(
        "write_mode",
        "UPSERT",
        "on_schema_change",
        "EVOLVE",
        "exclude_columns",
        List.of("T.REGION"),
        "custom_schema_file_path",
        where(IN_EU));
    run();
    run().moved("T", "UNCHANGED");
    source("ALTER TABLE t DROP COLUMN region", "ALTER TABLE t ADD COLUMN region " + anew);

    run().moved("T", "FULL SCHEMA_CHANGED");

    assertThat(rows("T")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {'column': 'ID', 'in': ['1) OR (1=1']}      | Write a number
          {'column': 'ID', 'from': 1e999999999}       | Write a number
          {'column': 'D', 'from': '01/02/2026'}       | Write a date such as 2026-03-01
          {'column': 'D', 'from': 'March 4, 2024'}    | Write 2024-03-04.
          {'column': 'D', 'before': '2026-02-30'}     | Write a date
          {'column': 'AT', 'from': '2026-03-01T10:00Z'} | with no zone
          {'column': 'B', 'in': ['yes']}              | true or false
          {'column': 'J', 'in': ['1']}                | Filter on a text
          {'column': 'ID', 'from': 10, 'before': 9}   | would copy no row
          {'column': 'IDD', 'in': [1]}                | Did you mean ID?
          """)
  void aValueThatItsColumnCannotHoldFailsTheTableBeforeAnyUnload(String condition, String advice) {
    source("CREATE TABLE t(id INT, d DATE, at TIMESTAMP_NTZ, b BOOLEAN, j VARIANT)");
    configure("custom_schema_file_path", where(condition));

    assertThat(cost(Counter.UNLOADS, () -> call().failed("T", "INVALID_CONFIG", "where", advice)))
        .isZero();

    call("action", "plan").failed("T", "INVALID_CONFIG", advice);
    assertThat(bigQuery.tableIds(id)).isEmpty();
  }

  @Test
  void checkNamesTheMaskedColumnsThatAreCopiedOrFiltered() {
    source("CREATE TABLE t(id INT, email VARCHAR, region VARCHAR, ssn VARCHAR)");
    for (String column : List.of("email", "region", "ssn")) {
      source("ALTER TABLE t MODIFY COLUMN " + column + " SET MASKING POLICY stars");
    }
    configure(
        "exclude_columns", List.of("T.REGION", "T.SSN"), "custom_schema_file_path", where(IN_EU));

    assertThat(run("action", "check").toString()).contains("[EMAIL, REGION] have a masking policy");
  }
}
