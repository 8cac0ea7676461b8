package dev.snowmelt.database;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.Scenario;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A transfer's file is renamed, and a schema file runs ahead of its tables. */
class TakeoverTest extends Scenario {
  private final String earlier = id + "-earlier";

  private void runEarlierTransfer(Object... params) {
    Map<String, Object> all =
        new HashMap<>(Map.of("database", "MY_DB", "schema", id, "ingestion_mode", "INCREMENTAL"));
    all.putAll(pairs(params));
    sandbox.writeTransfer(earlier, id, all);
    assertThat(request("POST", "/", "{\"transfer\": \"" + earlier + "\"}", Map.of()).status())
        .isEqualTo(200);
  }

  private void deleteEarlierFile() throws IOException {
    Files.delete(sandbox.transfers().resolve(earlier + ".json"));
  }

  @Test
  void tablesAreTakenOverOnlyOnRequestOnceTheirFileIsGoneAndPlanListsTheChanges()
      throws IOException {
    source("CREATE TABLE t(id NUMBER(9,0), v VARCHAR)", "INSERT INTO t VALUES (1, 'a')");
    runEarlierTransfer();
    configure("replace_existing_tables", true);
    call().failed("T", "DESTINATION_NOT_OWNED", "delete that transfer's file");
    deleteEarlierFile();
    configure();
    call().failed("T", "DESTINATION_NOT_OWNED", "whose file is gone", "replace_existing_tables");
    configure("replace_existing_tables", true, "type_mapping", "NATIVE");

    assertThat(run("action", "plan").table("T").path("schemaChanges"))
        .map(JsonNode::asText)
        .containsExactly("retyped ID from NUMERIC to INT64");
    JsonNode entry = run().moved("T", "FULL FIRST_RUN");

    assertThat(rows(entry.path("preservedAs").asText())).containsExactly("1|a");
    assertThat(resource("T").at("/labels/snowmelt_transfer").asText()).isEqualTo(id);
    configure("type_mapping", "NATIVE");
    run().moved("T", "UNCHANGED");
  }

  @Test
  void aRuleNamesTheSnapshotsFromBeforeAndFromTheTakeover() throws IOException {
    source("CREATE TABLE t AS SELECT 1 id, '123-45' ssn");
    destination("CREATE TABLE DS.T AS SELECT '123-45' AS SSN");
    runEarlierTransfer("replace_existing_tables", true);
    deleteEarlierFile();
    configure("replace_existing_tables", true, "exclude_columns", List.of("*.SSN"));

    String notes = run().table("T").path("notes").toString();

    assertThat(bigQuery.tableIds(id))
        .filteredOn(name -> !name.equals("T"))
        .hasSize(2)
        .allMatch(notes::contains);
  }

  @Test
  void historyGoesOnUnderTheNewName() throws IOException {
    source(
        "CREATE TABLE t(id INT PRIMARY KEY, v VARCHAR)", "INSERT INTO t VALUES (1, 'a'), (2, 'b')");
    runEarlierTransfer("write_mode", "HISTORY");
    deleteEarlierFile();
    source("UPDATE t SET v = 'x' WHERE id = 1");
    configure("write_mode", "HISTORY", "replace_existing_tables", true);

    run();

    assertThat(rows("T")).hasSize(3);
    assertVerified();
  }

  @Test
  void tablesWhoseNamesCollideKeepTheirDestinations() throws IOException {
    source("CREATE TABLE \"OrderLines\" AS SELECT 1 a");
    runEarlierTransfer("naming", "SNAKE_CASE");
    source("CREATE TABLE order_lines AS SELECT 2 a");
    runEarlierTransfer("naming", "SNAKE_CASE");
    deleteEarlierFile();
    configure("naming", "SNAKE_CASE", "replace_existing_tables", true);

    run();

    assertThat(rows("order_lines")).containsExactly("1");
  }

  @Test
  void anEntryWaitsForItsTable() {
    start("custom_schema_file_path", schemaFile("{'originalName': 'LATER', 'name': 'soon'}"));
    assertThat(run().notes()).contains("do not exist yet", "[LATER]");
    assertThat(run("action", "check").findings("WARNING")).contains("[LATER]");

    source("CREATE TABLE later AS SELECT 1 a");

    assertThat(run().notes()).isEmpty();
    assertThat(rows("soon")).containsExactly("1");
  }

  @Test
  void aSimilarNameIsATypoOnlyIfItsTableIsCopiedWithNoEntry() {
    source("CREATE TABLE sales_2026(id INT)", "CREATE TABLE other(id INT)");
    String next = "{'originalName': 'SALES_2027'}";
    configure("custom_schema_file_path", schemaFile(next));
    call().refused(400, "INVALID_CONFIG", "Did you mean SALES_2026?", "an entry of its own");

    configure("custom_schema_file_path", schemaFile(next), "table_name_patterns", "other");
    run();
    configure("custom_schema_file_path", schemaFile(next, "{'originalName': 'SALES_2026'}"));
    run();
  }

  @Test
  void aMistypedSchemaIsATypoAndAnotherSchemasEntryIsSkipped() {
    source("CREATE TABLE t(id INT)", "CREATE TABLE people(ssn INT)");
    String entry = "{'schema': '%s', 'originalName': '%s'}";
    configure(
        "custom_schema_file_path",
        schemaFile(entry.formatted(id, "T"), entry.formatted(id + "x", "PEOPLE")));
    call().refused(400, "INVALID_CONFIG", "Did you mean PEOPLE?");

    schemaFile(entry.formatted(id, "T"), entry.formatted("ELSEWHERE", "PEOPLE"));

    assertThat(run().notes()).isEmpty();
  }

  @Test
  void aPlanNamesWhatWouldBreakAndItsSettingsKeepTheMarkedRows() {
    destination(
        "CREATE TABLE DS.T(id INT64, first_name STRING, price FLOAT64, _tool_deleted BOOL, _tool_synced TIMESTAMP, _tool_id STRING)");
    destination(
        "INSERT INTO DS.T (id, first_name, _tool_deleted, _tool_id) VALUES (1, 'old', FALSE, 'x'), (7, 'gone', TRUE, 'y')");
    source(
        "CREATE TABLE t(id INT PRIMARY KEY, \"firstName\" VARCHAR, price NUMBER(9, 2)) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1, 'a', NULL)");
    configure("write_mode", "UPSERT");

    assertThat(call("action", "plan").notes().replace("\\", ""))
        .contains(
            "ID, which changes from INT64 to",
            "first_name, which is dropped",
            "_tool_deleted, which is dropped")
        .contains(
            "\"convert_number_to_int64\": true",
            "\"type\": \"FLOAT64\" for PRICE",
            "\"name\": \"first_name\" for firstName",
            "\"deleted_column\": \"_tool_deleted\"",
            "\"synced_at_column\": \"_tool_synced\"");

    configure(
        "replace_existing_tables",
        true,
        "convert_number_to_int64",
        true,
        "write_mode",
        "SOFT_DELETE",
        "deleted_column",
        "_tool_deleted",
        "synced_at_column",
        "_tool_synced",
        "custom_schema_file_path",
        schemaFile(
            "{'originalName': 'T', 'columns': [{'originalName': 'PRICE', 'type': 'FLOAT64'}, {'originalName': 'firstName', 'name': 'first_name'}]}"));

    assertThat(run("action", "plan").notes())
        .contains(
            "queries that read _tool_id, which keeps its values but is no longer written. No setting avoids that.");
    run();
    assertThat(
            bigQuery
                .query("SELECT id, first_name, _tool_deleted, _tool_id FROM " + id + ".T")
                .lines())
        .containsExactlyInAnyOrder("1|a|false|x", "7|gone|true|y");
    assertVerified();
    assertThat(run("action", "plan").notes()).doesNotContain("Taking over");
  }

  @Test
  void aMarkThatIsATimeIsKeptByFollowingThePlan() {
    destination("CREATE TABLE DS.T(ID INT64, _sdc_deleted_at TIMESTAMP)");
    destination("INSERT INTO DS.T VALUES (1, NULL), (7, TIMESTAMP '2025-01-01 00:00:00')");
    source("CREATE TABLE t(id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)");
    configure("write_mode", "SOFT_DELETE");
    String notes = call("action", "plan").notes();
    assertThat(notes).contains("will leave T", "\"deleted_column\": \"_deleted\"");

    configure(
        "write_mode",
        "SOFT_DELETE",
        "replace_existing_tables",
        true,
        "deleted_column",
        "_sdc_deleted_at");
    call().failed("T", "DESTINATION_INCOMPATIBLE", "is not a BOOL", "ADD COLUMN _deleted BOOL");

    destination(notes.substring(notes.indexOf("ALTER TABLE"), notes.lastIndexOf(';')));
    configure(
        "write_mode",
        "SOFT_DELETE",
        "replace_existing_tables",
        true,
        "convert_number_to_int64",
        true);
    assertThat(run("action", "plan").notes()).doesNotContain("will leave", "ALTER TABLE");
    run();
    assertThat(bigQuery.query("SELECT ID, _deleted FROM " + id + ".T").lines())
        .containsExactlyInAnyOrder("1|false", "7|true");
  }

  @Test
  void aPlanPairsTablesWhoseNamesAreAlike() {
    destination("CREATE TABLE DS.invoice_c(id INT64)");
    source("CREATE TABLE invoice__c(id INT)");
    configure();
    assertThat(run("action", "plan").notes())
        .contains("give INVOICE__C the \"name\": \"invoice_c\"");

    configure(
        "custom_schema_file_path",
        schemaFile("{'originalName': 'INVOICE__C', 'name': 'invoice_c'}"));
    assertThat(call("action", "plan").notes())
        .contains("Taking over invoice_c")
        .doesNotContain("beside");
  }

  @Test
  void aSecondTryKeepsWhatOthersWroteSinceTheFirst() {
    destination("CREATE TABLE DS.T(ID INT64, V STRING, _deleted BOOL)");
    destination("INSERT INTO DS.T VALUES (1, 'a', FALSE)");
    source(
        "CREATE TABLE t(id INT PRIMARY KEY, v VARCHAR)",
        "INSERT INTO t VALUES (2, 'b'), (2, 'twin')");
    configure(
        "write_mode",
        "SOFT_DELETE",
        "replace_existing_tables",
        true,
        "convert_number_to_int64",
        true);
    call().failed("T", "DUPLICATE_KEY");
    destination("INSERT INTO DS.T VALUES (2, 'written since', TRUE)");
    source("DELETE FROM t WHERE v = 'twin'");

    assertThat(rows(run().table("T").path("preservedAs").asText()))
        .contains("2|written since|true");
  }

  @Test
  void snapshotDaysEndsNewSnapshotsOnly() {
    start("write_mode", "APPEND");
    List<String> snapshots = new ArrayList<>();
    for (String days : List.of("", "30")) {
      configure("write_mode", "APPEND", "snapshot_days", days);
      source("INSERT INTO t VALUES (3, 'c')");
      run().moved("T", "INCREMENTAL");
      snapshots.add(run("full", true).table("T").path("preservedAs").asText());
    }

    assertThat(resource(snapshots.get(0)).has("expirationTime")).isFalse();
    JsonNode expiring = resource(snapshots.get(1));
    assertThat(expiring.path("expirationTime").asLong() - expiring.path("creationTime").asLong())
        .isEqualTo(Duration.ofDays(30).toMillis());
  }
}
