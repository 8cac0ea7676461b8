package dev.snowmelt.database;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.Scenario;
import java.util.List;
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
    assertThat(run().table("T").has("preservedAs")).isFalse();
    assertRows("1|a|true|NULL", "2|NULL|false|7");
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
