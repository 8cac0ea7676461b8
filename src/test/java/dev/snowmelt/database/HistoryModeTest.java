package dev.snowmelt.database;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Counter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The write mode HISTORY. */
class HistoryModeTest extends Scenario {
  private static final String KEYED = "(id INT PRIMARY KEY, v VARCHAR) CHANGE_TRACKING = TRUE";

  private void startHistory(Object... params) {
    start(ArrayUtils.addAll(params, "write_mode", "HISTORY", "on_schema_change", "EVOLVE"));
  }

  /** The versions of T, each as these columns and then whether it is open or closed. */
  private List<String> versions(String columns) {
    return bigQuery
        .query(
            "SELECT %s, IF(_valid_to IS NULL, 'open', 'closed') AS state FROM %s.T"
                .formatted(columns, id))
        .lines();
  }

  private void assertVersions(String columns, String... expected) {
    assertThat(versions(columns)).containsExactlyInAnyOrder(expected);
    assertVerified();
  }

  @Test
  void anUpdateClosesAVersionAndOpensTheNextAtTheWatermark() {
    startHistory("synced_at_column", "_at");
    source(
        "UPDATE t SET v = 'never seen' WHERE id = 1",
        "UPDATE t SET v = 'x' WHERE id = 1",
        "UPDATE t SET v = v WHERE id = 2");

    String watermark = run().moved("T", "INCREMENTAL").path("watermark").asText();

    assertThat(columns("T"))
        .endsWith("_valid_from TIMESTAMP", "_valid_to TIMESTAMP", "_at TIMESTAMP");
    assertVersions(
        "V, _valid_from = TIMESTAMP '%1$s', _valid_to = TIMESTAMP '%1$s', _at = TIMESTAMP '%1$s'"
            .formatted(watermark),
        "a|false|true|true|closed",
        "x|true|NULL|true|open",
        "b|false|NULL|false|open");
    assertThat(resource("T").has("tableConstraints")).isFalse();
  }

  @Test
  void theQueriesOfTheManualGiveThePastAndTheDeletedRows() throws IOException {
    List<String> queries =
        Pattern.compile("(?s)```sql\\R(.*?)```")
            .matcher(Files.readString(Path.of("docs", "history.md")))
            .results()
            .map(found -> found.group(1).replace("sales.ORDERS", id + ".T"))
            .toList();
    startHistory();
    source("INSERT INTO t VALUES (3, 'c')", "UPDATE t SET v = 'x' WHERE id = 1");
    String then = run().table("T").path("watermark").asText();
    source("DELETE FROM t WHERE id > 0");
    run();
    source("INSERT INTO t VALUES (2, 'back')");
    run();

    List<List<String>> results =
        queries.stream()
            .map(
                sql ->
                    bigQuery.query(sql.replace("2026-03-01 10:00:00Z", then)).values().stream()
                        .map(row -> row.get(0) + "|" + row.get(1))
                        .sorted()
                        .toList())
            .toList();

    assertThat(results)
        .containsExactly(List.of("2|back"), List.of("1|x", "2|b", "3|c"), List.of("1|x", "3|c"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"rebuild", "retention", "lost state", "forget", "request"})
  void aFullCopyIsMergedWithTheCurrentVersions(String cause) {
    startHistory();
    source("INSERT INTO t VALUES (3, 'c')", "UPDATE t SET v = 'x' WHERE id = 1");
    run();
    source("UPDATE t SET v = 'y' WHERE id = 2", "DELETE FROM t WHERE id = 3");
    switch (cause) {
      case "rebuild" -> source("CREATE OR REPLACE TABLE t CLONE t");
      case "retention" -> advance(Duration.ofDays(2));
      case "lost state" -> loseState();
      case "forget" -> run("action", "forget", "tables", List.of("T"));
      default -> {}
    }

    assertThat(run("full", cause.equals("request")).table("T").path("mode").asText())
        .isEqualTo("FULL");

    assertVersions("ID, V", "1|a|closed", "1|x|open", "2|b|closed", "2|y|open", "3|c|closed");
    boolean stateIsGone = List.of("lost state", "forget").contains(cause);
    assertThat(bigQuery.tableIds(id)).as("with a snapshot").hasSize(stateIsGone ? 2 : 1);
  }

  @Test
  void aFullTransferKeepsHistoryTooAndAnEmptySourceClosesEveryVersion() {
    startHistory("ingestion_mode", "FULL");
    assertThat(cost(Counter.UNLOADS, this::run)).isZero();
    source("UPDATE t SET v = 'x' WHERE id = 1");
    run().moved("T", "FULL CONFIGURED");
    source("TRUNCATE TABLE t");
    run();

    assertVersions("ID, V", "1|a|closed", "1|x|closed", "2|b|closed");
  }

  @Test
  void aViewKeepsHistoryWithAHashedNumberUnderAnotherName() {
    source("CREATE TABLE base AS SELECT 1 id, 5 n", "CREATE VIEW t AS SELECT * FROM base");
    Object[] history = {
      "write_mode",
      "HISTORY",
      "table_name_patterns",
      "t",
      "custom_schema_file_path",
      keyed(),
      "hash_salt_file",
      saltFile("pepper")
    };
    configure(history);
    run();
    configure(ArrayUtils.addAll(history, "hash_columns", List.of("T.N")));
    call().failed("T", "DESTINATION_INCOMPATIBLE", "N STRING");

    schemaFile(
        "{'originalName': 'T', 'columns': [{'originalName': 'ID', 'usageType': ['PRIMARY_KEY']}, {'originalName': 'N', 'name': 'HASH'}]}");

    assertThat(run().table("T").path("notes").toString()).contains("hashed column N");
    assertThat(versions("N, `HASH` IS NULL"))
        .containsExactlyInAnyOrder("5|true|closed", "NULL|false|open");
    assertThat(cost(Counter.UNLOADS, this::run)).isZero();
  }

  @Test
  void aNewColumnOpensVersionsOnlyWhereItHasAValue() {
    startHistory();
    source("ALTER TABLE t ADD COLUMN w INT", "UPDATE t SET w = 5 WHERE id = 1");

    run().moved("T", "INCREMENTAL");

    assertVersions("ID, W", "1|NULL|closed", "1|5|open", "2|NULL|open");
  }

  @Test
  void aDroppedColumnStaysAndMayComeBack() {
    startHistory();
    source("ALTER TABLE t ADD COLUMN w INT DEFAULT 0", "ALTER TABLE t DROP COLUMN v");
    run().moved("T", "FULL SCHEMA_CHANGED");
    source("INSERT INTO t VALUES (3, 1)", "DELETE FROM t WHERE id = 2");
    run().moved("T", "INCREMENTAL");
    source("ALTER TABLE t ADD COLUMN v VARCHAR", "UPDATE t SET v = 'z' WHERE id = 3");

    run();

    assertVersions(
        "ID, V, W",
        "1|a|NULL|closed",
        "2|b|NULL|closed",
        "1|NULL|0|open",
        "2|NULL|0|closed",
        "3|NULL|1|closed",
        "3|z|1|open");
    assertThat(bigQuery.tableIds(id)).containsExactly("T");
  }

  @ParameterizedTest
  @ValueSource(strings = {"dropped", "excluded", "excluded with no state"})
  void noCurrentVersionKeepsAValueInAColumnThatIsNoLongerCopied(String how) {
    startHistory();
    source("INSERT INTO t VALUES (3, NULL)");
    run();
    if (how.equals("dropped")) {
      source("ALTER TABLE t DROP COLUMN v");
    } else {
      configure("write_mode", "HISTORY", "exclude_columns", List.of("T.V"));
    }
    if (how.endsWith("no state")) {
      loseState();
    }

    run();
    run("full", true);

    assertVersions(
        "ID, V", "1|a|closed", "2|b|closed", "1|NULL|open", "2|NULL|open", "3|NULL|open");
  }

  @Test
  void aKeyWidensAndStillClustersTheTable() {
    source(
        "CREATE TABLE t(id NUMBER(5,0) PRIMARY KEY) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1)");
    configure("write_mode", "HISTORY", "on_schema_change", "EVOLVE");
    run();
    source("ALTER TABLE t ALTER COLUMN id SET DATA TYPE NUMBER(38,0)", "INSERT INTO t VALUES (2)");

    run();

    assertThat(columns("T")).startsWith("ID BIGNUMERIC");
    assertThat(resource("T").at("/clustering/fields").toString()).isEqualTo("[\"ID\"]");
    assertVersions("ID", "1|open", "2|open");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void columnsThatWantOneNameDoNotSwapItAfterForget(boolean bothWereCopied) {
    Object[] snakeCase = {
      "write_mode", "HISTORY", "naming", "SNAKE_CASE", "on_schema_change", "EVOLVE"
    };
    source("CREATE TABLE t(id INT PRIMARY KEY, \"lineNo\" INT)", "INSERT INTO t VALUES (1, 5)");
    configure(snakeCase);
    run();
    source("ALTER TABLE t ADD COLUMN line_no INT DEFAULT 7");
    String name =
        bothWereCopied ? run().table("T").at("/renamedColumns/LINE_NO").asText() : "newer";
    run("action", "forget", "tables", List.of("T"));

    call().failed("T", "DESTINATION_INCOMPATIBLE", "LINE_NO", name);

    String entry = "{'originalName': 'T', 'columns': [{'originalName': 'LINE_NO', 'name': '%s'}]}";
    configure(
        ArrayUtils.addAll(snakeCase, "custom_schema_file_path", schemaFile(entry.formatted(name))));
    run();
    assertThat(bigQuery.query("SELECT line_no, %s FROM %s.t".formatted(name, id)).lines())
        .containsExactlyInAnyOrder("5|NULL", "5|7");
  }

  @Test
  void aRenamedKeyStartsANewColumnAndNewVersions() {
    startHistory();
    source("ALTER TABLE t RENAME COLUMN id TO k");

    run().moved("T", "FULL SCHEMA_CHANGED");

    assertVersions("ID, K", "1|NULL|closed", "2|NULL|closed", "NULL|1|open", "NULL|2|open");
  }

  @Test
  void aNumberMayGrowOrShrinkInARebuild() {
    source("CREATE TABLE t AS SELECT 1 id, 5::NUMBER(3,0) n");
    configure(
        "write_mode", "HISTORY", "type_mapping", "NATIVE", "custom_schema_file_path", keyed());
    run();
    source("CREATE OR REPLACE TABLE t AS SELECT id, n::NUMBER(38,0) n FROM t");
    run();
    source(
        "CREATE OR REPLACE TABLE t AS SELECT id, n::NUMBER(10,2) n FROM t UNION ALL SELECT 2, 1.5");
    run();

    assertVersions("ID, N", "1|5|open", "2|1.5|open");
  }

  @Test
  void aColumnOfAnotherTypeStopsTheTableUntilItHasAnotherName() {
    startHistory();
    source(
        "CREATE OR REPLACE TABLE t(id INT PRIMARY KEY, v DATE)",
        "INSERT INTO t VALUES (1, '2026-03-01')");
    call("action", "plan").failed("T", "DESTINATION_INCOMPATIBLE", "V DATE");
    assertThat(
            cost(
                Counter.UNLOADS,
                () -> call().failed("T", "DESTINATION_INCOMPATIBLE", "another \"name\"")))
        .isZero();

    configure(
        "write_mode",
        "HISTORY",
        "custom_schema_file_path",
        schemaFile("{'originalName': 'T', 'columns': [{'originalName': 'V', 'name': 'DAY'}]}"));
    run();

    assertVersions("ID, V, DAY", "1|a|NULL|closed", "2|b|NULL|closed", "1|NULL|2026-03-01|open");
  }

  @Test
  void keysMayBeCompositeAndNullAndRowsMayChangePartitions() {
    source(
        "CREATE TABLE t(a INT, b VARCHAR, d DATE) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1, NULL, '2026-01-01'), (NULL, NULL, NULL), (1, 'x', '2026-03-01')");
    configure(
        "write_mode",
        "HISTORY",
        "custom_schema_file_path",
        schemaFile(
            """
        {'originalName': 'T', 'columns': [{'originalName': 'A', 'usageType': ['PRIMARY_KEY']},
          {'originalName': 'B', 'usageType': ['PRIMARY_KEY']}, {'originalName': 'D', 'usageType': ['PARTITIONING']}]}"""));
    run();
    source(
        "UPDATE t SET d = IFF(d IS NULL, '2026-05-01'::DATE, NULL) WHERE b IS NULL",
        "UPDATE t SET a = 2 WHERE b = 'x'");

    run().moved("T", "INCREMENTAL");
    run("full", true);

    assertVersions(
        "A, B, D",
        "1|NULL|2026-01-01|closed",
        "1|NULL|NULL|open",
        "NULL|NULL|NULL|closed",
        "NULL|NULL|2026-05-01|open",
        "1|x|2026-03-01|closed",
        "2|x|2026-03-01|open");
  }

  @Test
  void aDuplicateKeyChangesNothingInAnIncrementOrAFullCopy() {
    startHistory();
    source("INSERT INTO t VALUES (1, 'twin')");

    call().failed("T", "DUPLICATE_KEY");
    call("full", true).failed("T", "DUPLICATE_KEY");

    source("DELETE FROM t WHERE v = 'twin'");
    run();
    assertVersions("ID, V", "1|a|open", "2|b|open");
  }

  @Test
  void aRepairMendsTheCurrentVersions() {
    startHistory();
    destination("UPDATE DS.T SET V = 'edited' WHERE ID = 1");
    destination("INSERT INTO DS.T SELECT * FROM DS.T WHERE ID = 2");
    call("action", "verify").failed("T", "DATA_DIFFERS");

    run("action", "verify", "repair", true);

    assertThat(versions("ID, V"))
        .filteredOn(row -> row.endsWith("open"))
        .containsExactlyInAnyOrder("1|a|open", "2|b|open");
  }

  @Test
  void anUpsertBecomesAHistoryAndItsVersionsAreKeptInASnapshotWhenItGoesBack() {
    source("CREATE TABLE t" + KEYED, "INSERT INTO t VALUES (1, 'a')");
    configure("write_mode", "UPSERT");
    run();
    configure("write_mode", "HISTORY");
    run().moved("T", "FULL CONFIG_CHANGED");
    source("UPDATE t SET v = 'x'");
    run();
    assertVersions("ID, V", "1|a|closed", "1|x|open");
    assertThat(resource("T").has("tableConstraints")).isFalse();
    configure("write_mode", "UPSERT");

    JsonNode entry = run().moved("T", "FULL CONFIG_CHANGED");

    assertThat(rows("T")).containsExactly("1|x");
    assertThat(rows(entry.path("preservedAs").asText())).hasSize(2);
  }

  @Test
  void aTableNeedsAKeyAndNoColumnOfTheSameNameAsAVersionsOwn() {
    source("CREATE TABLE keyless(id INT)", "CREATE TABLE t(id INT PRIMARY KEY, _valid_to DATE)");
    configure("write_mode", "HISTORY");

    Answer answer = call();

    answer.failed("KEYLESS", "NO_KEY", "HISTORY needs a key");
    answer.failed("T", "INVALID_CONFIG", "_VALID_TO another name");
    assertThat(bigQuery.tableIds(id)).isEmpty();
  }
}
