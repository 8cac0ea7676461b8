package dev.snowmelt.cost;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.sandbox.core.Service;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A full copy is skipped only if it would leave the destination as it is. */
class SkippedCopyTest extends Scenario {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          an offset      | '2025-01-01 12:00:00 +0000'::TIMESTAMP_TZ a | '2025-01-01 13:00:00 +0100'::TIMESTAMP_TZ a
          the last bit   | '0.1'::FLOAT a                              | '0.10000000000000002'::FLOAT a
          a tiny float   | '4.9e-324'::FLOAT a                         | '1e-323'::FLOAT a
          a zero's sign  | '0'::FLOAT a                                | '-0'::FLOAT a
          NaN            | 'NaN'::FLOAT a                              | NULL::FLOAT a
          a letter's case | COLLATE('a', 'en-ci') a                    | COLLATE('A', 'en-ci') a
          a last space   | 'a'::VARCHAR a                              | 'a '::VARCHAR a
          empty text     | ''::VARCHAR a                               | NULL::VARCHAR a
          a dash         | '-'::VARCHAR a                              | NULL::VARCHAR a
          a JSON null    | PARSE_JSON('null') a                        | NULL::VARIANT a
          a boundary     | 'ab'::VARCHAR a, 'c'::VARCHAR b             | 'a'::VARCHAR a, 'bc'::VARCHAR b
          a separator    | ~'a|b'::VARCHAR a, 'c'::VARCHAR b~          | ~'a'::VARCHAR a, 'b|c'::VARCHAR b~
          a false length | ~'a|1:b'::VARCHAR a, NULL::VARCHAR b~       | ~'a'::VARCHAR a, 'b|'::VARCHAR b~
          a long text    | REPEAT('a', 1001) a                         | REPEAT('b', 1001) a
          empty bytes    | ''::BINARY a                                | NULL::BINARY a
          two numbers    | 1::INT a, NULL::INT b                       | NULL::INT a, 1::INT b
          two columns    | 'x'::VARCHAR a, NULL::VARCHAR b             | NULL::VARCHAR a, 'x'::VARCHAR b
          a type         | 1::INT a                                    | '1'::VARCHAR a
          a name         | 1::INT a                                    | 1::INT b
          repeated rows  | 1 a UNION ALL SELECT 1 UNION ALL SELECT 2   | 1 a UNION ALL SELECT 2 UNION ALL SELECT 2
          """)
  void theSmallestDifferenceIsCopied(String what, String before, String after) {
    source("CREATE TABLE t AS SELECT " + before);
    configure("ingestion_mode", "FULL");
    run();
    assertThat(unloads()).isZero();
    source("CREATE OR REPLACE TABLE t AS SELECT " + after);

    assertThat(unloads()).as(what).isOne();

    run("action", "verify");
  }

  @Test
  void aColumnThatIsDroppedAndAddedAgainLosesItsValues() {
    start("ingestion_mode", "FULL");
    source("ALTER TABLE t DROP COLUMN v", "ALTER TABLE t ADD COLUMN v VARCHAR");

    run();

    assertThat(rows("T")).containsExactlyInAnyOrder("1|NULL", "2|NULL");
  }

  @Test
  void anIdleTableOfAFullTransferWakesNoWarehouse() {
    start("ingestion_mode", "FULL");
    run();

    assertThat(cost(Counter.WAREHOUSE_STATEMENTS, this::run)).isZero();

    source("UPDATE t SET v = 'x' WHERE id = 1");
    run();
    assertThat(rows("T")).containsExactlyInAnyOrder("1|x", "2|b");
  }

  @Test
  void aTypeThatTheSchemaFileChangesIsApplied() {
    start("ingestion_mode", "FULL");
    configureTable("'columns': [{'originalName': 'ID', 'type': 'STRING'}]");

    run();

    assertThat(columns("T")).containsExactly("ID STRING", "V STRING");
    assertThat(rows("T")).containsExactlyInAnyOrder("1|a", "2|b");
  }

  @Test
  void aChangedFilterIsAppliedAndRowsOutsideItCostNothing() {
    start("ingestion_mode", "FULL");
    configureTable("'where': [{'column': 'ID', 'in': [1]}]");
    run();
    assertThat(rows("T")).containsExactly("1|a");
    source("UPDATE t SET v = 'x' WHERE id = 2");
    assertThat(unloads()).isZero();

    configureTable("'where': [{'column': 'ID', 'in': [2]}]");
    run();

    assertThat(rows("T")).containsExactly("2|x");
  }

  @Test
  void aChangedSaltIsApplied(@TempDir Path dir) throws IOException {
    Path salt = Files.writeString(dir.resolve("salt"), "the first salt, which is long enough");
    start(
        "ingestion_mode",
        "FULL",
        "hash_columns",
        List.of("T.V"),
        "hash_salt_file",
        salt.toString());
    List<String> first = rows("T");
    assertThat(unloads()).isZero();
    Files.writeString(salt, "the second salt, which is long enough");

    run();

    assertThat(rows("T")).hasSize(2).doesNotContainAnyElementsOf(first);
  }

  @Test
  void aHistoryGetsNoVersionAndNoJobFromAnIdenticalRebuild() {
    start("write_mode", "HISTORY");
    String rebuild = "CREATE OR REPLACE TABLE t(id INT PRIMARY KEY, v VARCHAR) AS SELECT * FROM t";
    source(rebuild);
    run();
    source(rebuild);
    assertThat(cost(Counter.BIGQUERY_JOBS, this::run)).isZero();
    source(rebuild, "UPDATE t SET v = 'x' WHERE id = 1");

    run();

    assertThat(rows("T")).hasSize(3);
  }

  @Test
  void anIdleViewIsFreeAndFollowsItsBaseTable() {
    view("SELECT * FROM base");
    assertThat(cost(Counter.WAREHOUSE_STATEMENTS, this::run)).isZero();
    assertThat(cost(Counter.BIGQUERY_JOBS, this::run)).isZero();

    source("CREATE TABLE other AS SELECT 2 n", "ALTER TABLE base SWAP WITH other");
    run();

    assertThat(rows("W")).containsExactly("2");
  }

  @Test
  void aVolatileViewIsCopiedOnEveryRun() {
    view("SELECT n, UUID_STRING() AS u FROM base");
    List<String> first = rows("W");

    run();

    assertThat(rows("W")).hasSize(1).isNotEqualTo(first);
  }

  @Test
  void aViewThatChangesUnderItsUnloadAndThenBackIsCopiedAgain() {
    view("SELECT * FROM base");
    source("UPDATE base SET n = 2");
    runWith(
        Service.SNOWFLAKE, "COPY INTO", () -> source("CREATE OR REPLACE TABLE base AS SELECT 3 n"));
    assertThat(rows("W")).containsExactly("3");
    source("UPDATE base SET n = 2");

    run();

    assertThat(rows("W")).containsExactly("2");
  }

  @Test
  void anEditWhileOtherPartitionsAreUnloadedIsUndone() {
    source("CREATE TABLE t AS SELECT '2025-01-01'::DATE d, 1 n UNION ALL SELECT NULL, 2");
    configureTable("'columns': [{'originalName': 'D', 'usageType': ['PARTITIONING']}]");
    run();
    source("UPDATE t SET n = 3 WHERE n = 2");

    runWith(Service.SNOWFLAKE, "COPY INTO", () -> destination("UPDATE DS.T SET N = 9 WHERE N = 1"));

    assertThat(rows("T")).containsExactlyInAnyOrder("2025-01-01|1", "NULL|3");
  }

  @Test
  void anEditJustBeforeTheJobThatKeepsItsPartitionIsFoundByVerify() {
    source("CREATE TABLE t AS SELECT '2025-01-01'::DATE d, 1 n UNION ALL SELECT NULL, 2");
    configureTable("'columns': [{'originalName': 'D', 'usageType': ['PARTITIONING']}]");
    run();
    source("UPDATE t SET n = 3 WHERE n = 2");
    runWith(
        Service.BIGQUERY,
        "BEGIN TRANSACTION",
        () -> destination("UPDATE DS.T SET N = 9 WHERE N = 1"));

    call("action", "verify").failed("T", "DATA_DIFFERS");

    call("action", "verify", "repair", true);
    assertThat(rows("T")).containsExactlyInAnyOrder("2025-01-01|1", "NULL|3");
  }

  private void view(String query) {
    source("CREATE TABLE base AS SELECT 1 n", "CREATE VIEW w AS " + query);
    configure("table_name_patterns", "w");
    run();
  }

  private void configureTable(String settings) {
    configure(
        "ingestion_mode",
        "FULL",
        "custom_schema_file_path",
        schemaFile("{'originalName': 'T', " + settings + "}"));
  }

  private long unloads() {
    return cost(Counter.UNLOADS, this::run);
  }
}
