package dev.snowmelt.database;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.Scenario;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The write mode SOFT_DELETE. */
class SoftDeleteTest extends Scenario {
  private static final String KEYED = "(id INT PRIMARY KEY, v VARCHAR) CHANGE_TRACKING = TRUE";

  private void configureSoft(Object... params) {
    configure(ArrayUtils.addAll(params, "write_mode", "SOFT_DELETE", "on_schema_change", "EVOLVE"));
  }

  private void assertRows(String... expected) {
    assertThat(rows("T")).containsExactlyInAnyOrder(expected);
    assertVerified();
  }

  @Test
  void aDeletedRowIsMarkedOnceAndUnmarkedWhenItsKeyReturns() {
    start("write_mode", "SOFT_DELETE", "deleted_column", "gone", "synced_at_column", "_at");
    assertThat(columns("T")).endsWith("gone BOOL", "_at TIMESTAMP");
    source(
        "DELETE FROM t WHERE id = 1",
        "UPDATE t SET v = 'x' WHERE id = 2",
        "INSERT INTO t VALUES (3, 'c')");

    JsonNode entry = run().moved("T", "INCREMENTAL");
    assertThat(entry.path("rows").toString())
        .isEqualTo("{\"inserted\":1,\"updated\":1,\"deleted\":1}");
    run("full", true);
    String read =
        "SELECT ID, V, gone, _at = TIMESTAMP '%s' FROM %s.T"
            .formatted(entry.path("watermark").asText(), id);
    assertThat(bigQuery.query(read).lines())
        .containsExactlyInAnyOrder("1|a|true|true", "2|x|false|true", "3|c|false|true");
    assertVerified();

    source("INSERT INTO t VALUES (1, 'a')");
    run().moved("T", "INCREMENTAL");
    assertThat(bigQuery.query("SELECT ID, gone FROM " + id + ".T").lines())
        .containsExactlyInAnyOrder("1|false", "2|false", "3|false");
    source("INSERT INTO t VALUES (1, 'twice')");
    call().failed("T", "DUPLICATE_KEY");
  }

  @Test
  void marksOutliveARebuildADroppedColumnAndLostState() {
    start("write_mode", "SOFT_DELETE", "on_schema_change", "EVOLVE");
    source("CREATE OR REPLACE TABLE t(id INT PRIMARY KEY, w INT)", "INSERT INTO t VALUES (2, 7)");
    assertThat(run().table("T").has("preservedAs")).isFalse();
    loseState();
    assertThat(run().table("T").has("preservedAs")).as("the earlier key is unknown").isTrue();
    assertRows("1|a|true|NULL", "2|NULL|false|7");
  }

  private String counts(Object... fields) {
    JsonNode rows = run(fields).table("T").path("rows");
    return "+%s ~%s -%s"
        .formatted(rows.path("inserted"), rows.path("updated"), rows.path("deleted"));
  }

  private void configureKey(String... columns) {
    String entries =
        Stream.of(columns)
            .map("{'originalName': '%s', 'usageType': ['PRIMARY_KEY']}"::formatted)
            .collect(joining(", "));
    configureSoft(
        "custom_schema_file_path",
        schemaFile("{'originalName': 'T', 'columns': [" + entries + "]}"));
  }

  @Test
  void aUsersColumnOutlivesUpdatesMarksReturnsAndRebuildsButADroppedColumnDoesNotReturn() {
    source(
        "CREATE TABLE t(id INT PRIMARY KEY, v VARCHAR, w VARCHAR) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1, 'a', 'x'), (2, 'b', 'y')");
    configureSoft();
    run();
    destination("ALTER TABLE DS.T ADD COLUMN note STRING");
    destination("UPDATE DS.T SET note = V WHERE TRUE");
    source("DELETE FROM t WHERE id = 1", "UPDATE t SET v = 'c'");
    assertThat(counts()).isEqualTo("+0 ~1 -1");
    assertThat(counts("full", true)).isEqualTo("+0 ~0 -0");
    source("ALTER TABLE t DROP COLUMN w");
    run();
    assertRows("1|a|x|true|a", "2|c|NULL|false|b");

    source("INSERT INTO t VALUES (1, 'd'), (3, 'e')");
    assertThat(counts()).isEqualTo("+1 ~1 -0");
    assertRows("1|d|NULL|false|a", "2|c|NULL|false|b", "3|e|NULL|false|NULL");

    source("ALTER TABLE t ADD COLUMN note VARCHAR");
    assertThat(rows(run().table("T").path("preservedAs").asText())).contains("1|d|NULL|false|a");
  }

  @ParameterizedTest
  @ValueSource(strings = {"PRIMARY KEY", ""})
  void aTakeoverKeepsEveryMarkedRowAndRestampsNoEqualOne(String key) {
    destination("CREATE TABLE DS.T(ID INT64, V STRING, _deleted BOOL, _at TIMESTAMP, _id STRING)");
    destination(
        "INSERT INTO DS.T (ID, V, _deleted, _id) VALUES (1, 'first', TRUE, 'p'), (1, 'second', TRUE, 'q'), (1, 'a', FALSE, 'r'),"
            + " (2, 'b', TRUE, 's'), (2, 'b', TRUE, 't'), (3, 'c', NULL, 'u'), (5, 'gone', NULL, 'v')");
    source(
        "CREATE TABLE t(id INT " + key + ", v VARCHAR)",
        "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')");
    configureSoft(
        "replace_existing_tables",
        true,
        "convert_number_to_int64",
        true,
        "synced_at_column",
        "_at");

    assertThat(counts()).startsWith("+1 ").endsWith(" -1");
    assertThat(
            bigQuery
                .query("SELECT ID, V, _deleted, _id, _at IS NULL FROM " + id + ".T WHERE ID != 3")
                .lines())
        .containsExactlyInAnyOrder(
            "1|first|true|p|true",
            "1|second|true|q|true",
            "1|a|false|r|true",
            "2|b|true|s|true",
            "2|b|true|t|true",
            "2|b|false|NULL|false",
            "5|gone|true|v|false");
    assertThat(bigQuery.query("SELECT _deleted, _id FROM " + id + ".T WHERE ID = 3").lines())
        .containsExactly("false|u");
    assertVerified();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void withNoKeyEqualRowsAreCounted(boolean full) {
    source(
        "CREATE TABLE t(id INT, v VARCHAR, hidden INT) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1, NULL, 0), (2, 'b', 1), (2, 'b', 2), (2, 'b', 3)");
    configureSoft("exclude_columns", "T.HIDDEN");
    assertThat(counts()).isEqualTo("+4 ~0 -0");

    source(
        "DELETE FROM t WHERE hidden = 1",
        "UPDATE t SET v = 'c' WHERE id = 1",
        "UPDATE t SET hidden = 4 WHERE hidden = 3");
    assertThat(counts("full", full)).isEqualTo("+1 ~0 -2");
    assertRows("1|NULL|true", "1|c|false", "2|b|true", "2|b|false", "2|b|false");

    source("INSERT INTO t VALUES (1, NULL, 0), (1, NULL, 0), (2, 'b', 0)");
    assertThat(counts("full", full)).isEqualTo("+2 ~1 -0");
    assertRows(
        "1|NULL|false",
        "1|NULL|false",
        "1|c|false",
        "2|b|true",
        "2|b|false",
        "2|b|false",
        "2|b|false");
  }

  @ParameterizedTest
  @ValueSource(strings = {"DEFAULT", "PARTITIONING"})
  void withNoKeyOnlyTheRangesThatDifferAreMerged(String usage) {
    String build =
        "CREATE OR REPLACE TABLE t AS SELECT DATEADD(DAY, MOD(id, 100), '2025-01-01'::DATE) day FROM (SELECT SEQ8() id FROM TABLE(GENERATOR(ROWCOUNT => 3000))) WHERE %s";
    configureSoft(
        "custom_schema_file_path",
        schemaFile(
            "{'originalName': 'T', 'columns': [{'originalName': 'DAY', 'usageType': ['%s']}]}"
                .formatted(usage)));
    for (String kept : List.of("TRUE", "id != 5", "id NOT IN (5, 6)")) {
      source(build.formatted(kept));
      run();
    }
    source(build.formatted("id NOT IN (5, 6, 7, 107)"));

    JsonNode entry = run().table("T");
    assertThat(entry.at("/partitions/replaced").asInt()).isEqualTo(1);
    assertThat(entry.path("rows").toString())
        .isEqualTo("{\"inserted\":0,\"updated\":0,\"deleted\":2}");
    assertThat(rows("T")).hasSize(3000).filteredOn(row -> row.endsWith("true")).hasSize(4);
    assertVerified();
  }

  @Test
  void aKeyThatNarrowsTakesASnapshotAndANullKeyTouchesNoOtherRow() {
    source(
        "CREATE TABLE t(id INT, v VARCHAR) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (2, 'c'), (NULL, 'x'), (NULL, 'y')");
    configureKey("ID", "V");
    run();
    source("DELETE FROM t WHERE id IS NULL OR id = 1");
    run();
    source("DELETE FROM t WHERE v = 'b'", "INSERT INTO t VALUES (1, 'd')");
    configureKey("ID");
    assertThat(run("action", "plan").notes()).contains("a snapshot is taken first");

    JsonNode entry = run().table("T");
    assertThat(rows(entry.path("preservedAs").asText())).contains("1|a|true");
    assertThat(entry.path("rows").toString())
        .isEqualTo("{\"inserted\":0,\"updated\":1,\"deleted\":1}");
    source("INSERT INTO t VALUES (NULL, 'z')");
    run().moved("T", "INCREMENTAL");
    assertRows("1|d|false", "2|b|true", "2|c|false", "NULL|x|true", "NULL|y|true", "NULL|z|false");
  }

  @ParameterizedTest
  @ValueSource(strings = {"PRIMARY KEY", ""})
  void aRenamedKeyColumnStopsTheTableUntilItKeepsItsName(String key) {
    source("CREATE TABLE t(id INT " + key + ", v VARCHAR)", "INSERT INTO t VALUES (1, 'a')");
    configureSoft();
    run();
    source("ALTER TABLE t RENAME COLUMN id TO code");
    call().failed("T", "DESTINATION_INCOMPATIBLE", "give CODE the \"name\": \"ID\"");

    configureSoft(
        "custom_schema_file_path",
        schemaFile("{'originalName': 'T', 'columns': [{'originalName': 'CODE', 'name': 'ID'}]}"));
    assertThat(run().table("T").has("preservedAs")).isFalse();
    assertRows("1|a|false");
  }

  @Test
  void aRowThatLeavesTheFilterIsMarkedAndALaterRuleWarnsOfIt() {
    String filtered =
        schemaFile("{'originalName': 'T', 'where': [{'column': 'V', 'notIn': ['hidden']}]}");
    start("write_mode", "SOFT_DELETE", "custom_schema_file_path", filtered);
    source("UPDATE t SET v = 'hidden' WHERE id = 1");
    run();
    assertRows("1|a|true", "2|b|false");

    configureSoft(
        "custom_schema_file_path",
        filtered,
        "hash_columns",
        "T.V",
        "hash_salt_file",
        saltFile("pepper"));
    assertThat(run().table("T").path("notes").toString())
        .contains("the hashed column V", "[T]", "marked rows");
    assertThat(rows("T")).contains("1|a|true").doesNotContain("2|b|false").hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"DEFAULT", "PARTITIONING"})
  void aKeyThatReturnsInAnotherRangeKeepsOneRow(String usage) {
    String build =
        "CREATE OR REPLACE TABLE t AS SELECT id::VARCHAR id, DATEADD(DAY, %s, '2025-01-01'::DATE) day FROM (SELECT SEQ8() id FROM TABLE(GENERATOR(ROWCOUNT => 3000))) WHERE %s";
    configureSoft(
        "custom_schema_file_path",
        schemaFile(
            "{'originalName': 'T', 'columns': [{'originalName': 'ID', 'usageType': ['PRIMARY_KEY']}, {'originalName': 'DAY', 'usageType': ['%s']}]}"
                .formatted(usage)));
    for (String kept : List.of("TRUE", "id != 5", "id NOT IN (5, 6)")) {
      source(build.formatted("MOD(id, 100)", kept));
      run();
    }
    source(build.formatted("IFF(id = 5, 90, MOD(id, 100))", "id != 6"));

    assertThat(run().table("T").at("/partitions/replaced").asInt()).isEqualTo(1);
    assertThat(rows("T")).hasSize(3000).contains("5|2025-04-01|false", "6|2025-01-07|true");
    assertVerified();
  }

  @Test
  void anotherModesRowsAreNotTakenForDeletedOnes() {
    source("CREATE TABLE t" + KEYED, "INSERT INTO t VALUES (1, 'a')");
    configure("write_mode", "APPEND");
    run();
    source("DELETE FROM t", "INSERT INTO t VALUES (1, 'b')");
    run();
    configureSoft();

    assertThat(rows(run().table("T").path("preservedAs").asText()))
        .containsExactlyInAnyOrder("1|a", "1|b");
    assertRows("1|b|false");
  }

  @Test
  void theMarkGetsAnotherNameOnlyWithItsColumn() {
    start("write_mode", "SOFT_DELETE");
    source("DELETE FROM t WHERE id = 1");
    run();
    configureSoft("deleted_column", "gone");
    call().failed("T", "DESTINATION_INCOMPATIBLE", "RENAME COLUMN `_deleted` TO `gone`");

    destination("ALTER TABLE DS.T RENAME COLUMN _deleted TO gone");
    run();
    assertRows("1|a|true", "2|b|false");
  }
}
