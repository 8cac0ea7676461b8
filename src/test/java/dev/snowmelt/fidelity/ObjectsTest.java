package dev.snowmelt.fidelity;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Counter;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each kind of object, and schemas and tables at Snowflake's and BigQuery's limits. */
class ObjectsTest extends Scenario {
  @Test
  void anObjectIsIncrementalWhereChangesServesIt() {
    String dynamic = " TARGET_LAG = '1 minute' WAREHOUSE = xs AS SELECT * FROM brief";
    source(
        "CREATE TRANSIENT TABLE brief(id INT) CHANGE_TRACKING = TRUE",
        "CREATE ICEBERG TABLE iceberg(id LONG) CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = 'v' CHANGE_TRACKING = TRUE",
        "CREATE HYBRID TABLE hybrid(id INT PRIMARY KEY)",
        "INSERT INTO brief VALUES (1)",
        "INSERT INTO iceberg VALUES (1)",
        "INSERT INTO hybrid VALUES (1)",
        "CREATE DYNAMIC TABLE refreshed REFRESH_MODE = INCREMENTAL" + dynamic,
        "CREATE DYNAMIC TABLE recomputed REFRESH_MODE = FULL" + dynamic,
        "CREATE SECURE VIEW plain CHANGE_TRACKING = TRUE AS SELECT * FROM brief",
        "CREATE MATERIALIZED VIEW stored AS SELECT * FROM brief",
        "CREATE EXTERNAL TABLE outside(id INT AS (value:id::INT)) LOCATION = @files");
    configure("write_mode", "MIRROR");
    run();
    source(
        "UPDATE brief SET id = 2",
        "UPDATE iceberg SET id = 2",
        "UPDATE hybrid SET id = 2",
        "ALTER DYNAMIC TABLE refreshed REFRESH",
        "ALTER DYNAMIC TABLE recomputed REFRESH");

    Answer answer = run();

    for (String name : List.of("BRIEF", "ICEBERG", "REFRESHED")) {
      answer.moved(name, "INCREMENTAL");
      assertThat(rows(name)).containsExactly("2");
    }
    for (String name : List.of("HYBRID", "RECOMPUTED", "PLAIN", "STORED")) {
      answer.moved(name, "FULL NOT_TRACKABLE");
      assertThat(rows(name)).containsExactly("2");
    }
    answer.moved("OUTSIDE", "FULL NOT_TRACKABLE");
  }

  @Test
  void whatAppendOnlyCannotServeIsCopiedInFullWithNoFailedUnload() {
    source(
        "CREATE TABLE base(id INT) CHANGE_TRACKING = TRUE",
        "CREATE ICEBERG TABLE v3(id LONG) CATALOG = 'GLUE' ICEBERG_VERSION = 3 CHANGE_TRACKING = TRUE",
        "CREATE DYNAMIC TABLE d REFRESH_MODE = INCREMENTAL TARGET_LAG = '1 minute' WAREHOUSE = xs AS SELECT * FROM base");
    configure("table_name_patterns", "d;v3");
    run();
    source(
        "INSERT INTO base VALUES (2)",
        "INSERT INTO v3 VALUES (2)",
        "ALTER DYNAMIC TABLE d REFRESH");

    Wiretap heard = Wiretap.on(sandbox, () -> run().moved("D", "FULL NOT_TRACKABLE"));

    assertThat(heard.snowflake()).noneMatch(sql -> sql.contains("CHANGES("));
    assertThat(rows("D")).containsExactly("2");
    assertThat(rows("V3")).containsExactly("2");
    run().moved("D", "UNCHANGED");
  }

  @Test
  void anExternallyManagedIcebergTableIsMirroredIncrementallyFromVersion3() {
    source(
        "CREATE ICEBERG TABLE v2(id LONG) CATALOG = 'GLUE' CHANGE_TRACKING = TRUE",
        "CREATE ICEBERG TABLE v3(id LONG) CATALOG = 'GLUE' ICEBERG_VERSION = 3 CHANGE_TRACKING = TRUE");
    configure("write_mode", "MIRROR");
    run();
    source("INSERT INTO v2 VALUES (1)", "INSERT INTO v3 VALUES (1)");

    Answer answer = run();

    answer.moved("V2", "FULL NOT_TRACKABLE");
    answer.moved("V3", "INCREMENTAL");
  }

  @ParameterizedTest
  @CsvSource({
    "FROM SHARE provider.sales, MIRROR, FULL NOT_TRACKABLE, AT(TIMESTAMP",
    "AS REPLICA OF org.other.db, APPEND, FULL NOT_TRACKABLE, CHANGES(",
    "AS REPLICA OF org.other.db, MIRROR, INCREMENTAL, APPEND_ONLY"
  })
  void aDatabaseOfAnotherAccountIsAskedOnlyForWhatItServes(
      String origin, String writeMode, String outcome, String neverSent) {
    source("CREATE DATABASE " + id + " " + origin);
    start("database", id, "schema", "PUBLIC", "write_mode", writeMode);
    source("INSERT INTO t VALUES (3, 'c')");

    Wiretap heard = Wiretap.on(sandbox, () -> run().moved("T", outcome));

    assertThat(heard.snowflake()).noneMatch(sql -> sql.contains(neverSent));
    assertThat(rows("T")).containsExactly("1|a", "2|b", "3|c");
    run().moved("T", "UNCHANGED");
  }

  @Test
  void eventAndDynamicTablesHaveNoDeclaredKey() {
    source(
        "CREATE EVENT TABLE e",
        "CREATE TABLE base(id INT) CHANGE_TRACKING = TRUE",
        "CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' WAREHOUSE = xs AS SELECT * FROM base");
    configure("table_name_patterns", "d;e", "write_mode", "UPSERT");

    Answer answer = call();

    answer.failed("D", "NO_KEY");
    answer.failed("E", "NO_KEY");
  }

  @Test
  void checkGivesTheAlterCommandOfEachKind() {
    source(
        "CREATE ICEBERG TABLE i(id LONG) CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = 'v'",
        "CREATE TABLE base(id INT)",
        "CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' WAREHOUSE = xs DATA_RETENTION_TIME_IN_DAYS = 0 AS SELECT * FROM base");
    configure("write_mode", "MIRROR");

    assertThat(call("action", "check").toString())
        .contains("ALTER ICEBERG TABLE", "ALTER DYNAMIC TABLE", "ALTER TABLE");
  }

  /** A shared database can only be read. */
  @Test
  void aTransferOnlyReads() {
    start("write_mode", "MIRROR");
    source("INSERT INTO t VALUES (1, 'a')", "DELETE FROM t WHERE id = 2");

    Wiretap heard = Wiretap.on(sandbox, () -> run().moved("T", "INCREMENTAL"));

    assertThat(rows("T")).containsExactly("1|a", "1|a");
    assertThat(heard.snowflake())
        .isNotEmpty()
        .allMatch(sql -> sql.matches("(?is)(SHOW|SELECT|COPY INTO 'gcs:).*"));
  }

  @Test
  void aSchemaPastTheLimitsOfShowIsReadWhole() {
    sandbox.snowflake().execute("USE SCHEMA MY_DB." + id);
    sandbox
        .snowflake()
        .execute(
            IntStream.range(0, 9_999)
                .mapToObj(i -> "CREATE TABLE a" + i + "(x INT)")
                .toArray(String[]::new));
    // The list of columns is cut off inside the first of these, and the second is on another page.
    source("CREATE TABLE y AS SELECT 1 a, 2 b, 3 c", "CREATE TABLE z AS SELECT 4 a");
    configure("table_name_patterns", "y;z");

    run();

    assertThat(rows("Y")).containsExactly("1|2|3");
    assertThat(rows("Z")).containsExactly("4");
    source("DROP SCHEMA " + id);
  }

  @Test
  @EnabledIfSystemProperty(
      named = "wide",
      matches = "true",
      disabledReason = "DuckDB takes a minute")
  void theWidestTableWithTheLongestNamesFitsEveryServicesLimits() {
    List<String> types = List.of("VARCHAR", "NUMBER(38,10)", "TIMESTAMP_NTZ", "FLOAT", "VARIANT");
    String columns =
        IntStream.range(0, 2000)
            .mapToObj(i -> "COLUMN_WITH_LONG_NAME" + (1000 + i) + " " + types.get(i % types.size()))
            .collect(joining(", "));
    source("CREATE TABLE t(" + columns + ") CHANGE_TRACKING = TRUE");
    configure("write_mode", "MIRROR", "type_mapping", "NATIVE");
    run();
    source("INSERT INTO t(column_with_long_name1000) VALUES ('a')");

    Wiretap heard =
        Wiretap.on(
            sandbox,
            () -> {
              run().moved("T", "INCREMENTAL");
              run("action", "verify");
            });

    assertThat(rows("T")).containsExactly("a" + "|NULL".repeat(1999));
    assertThat(heard.bigQuery()).hasSize(2).allMatch(sql -> sql.length() < 1_000_000);
  }

  @Test
  void anExternalTableIsScannedOnEveryRun() {
    source("CREATE EXTERNAL TABLE outside(id INT AS (value:id::INT)) LOCATION = @files");
    configure();
    run();

    assertThat(cost(Counter.WAREHOUSE_STATEMENTS, this::run)).isOne();
  }
}
