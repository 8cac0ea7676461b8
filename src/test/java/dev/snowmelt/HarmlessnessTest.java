package dev.snowmelt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.sandbox.client.BigQueryClient;
import dev.snowmelt.sandbox.core.Counter;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nothing of the user's is destroyed or exposed. */
@Tag("slow")
class HarmlessnessTest extends Scenario {
  private static final String TAG = "projects/p/locations/eu/taxonomies/1/policyTags/2";
  private static final String REPLACE =
      "CREATE OR REPLACE TABLE t CHANGE_TRACKING = TRUE AS SELECT ";

  @Test
  void aTableOfTheUsersIsTakenOverOnlyOnRequestAndAfterASnapshot() {
    destination("CREATE TABLE DS.T AS SELECT 'keep' AS mine");
    source("CREATE TABLE t(id INT)", "INSERT INTO t VALUES (1)");
    configure();

    assertThat(
            cost(
                Counter.UNLOADS,
                () -> call().failed("T", "DESTINATION_NOT_OWNED", "replace_existing_tables")))
        .isZero();
    assertThat(rows("T")).containsExactly("keep");

    configure("replace_existing_tables", true);
    assertThat(rows(run().table("T").path("preservedAs").asText())).containsExactly("keep");
    assertThat(rows("T")).containsExactly("1");
    run().moved("T", "UNCHANGED");
  }

  @Test
  void aViewAndTheTableOfATransferThatStillExistsAreNeverTakenOver() {
    destination("CREATE TABLE DS.A (x INT64) OPTIONS (labels = [('snowmelt_transfer', 'other')])");
    destination("CREATE VIEW DS.B AS SELECT 1 AS x");
    source("CREATE TABLE a(id INT)", "CREATE TABLE b(id INT)");
    configure("replace_existing_tables", true);
    sandbox.writeTransfer("other", id, Map.of("database", "MY_DB", "schema", id));

    Answer answer = call();

    answer.failed("A", "DESTINATION_NOT_OWNED", "transfer other");
    answer.failed("B", "DESTINATION_NOT_OWNED", "view");
  }

  @Test
  void aResetKeepsAppendedRowsInASnapshotThatNeverExpires() {
    start();
    bigQuery.send("PATCH", "datasets/" + id, Map.of("defaultTableExpirationMs", "3600000"));
    source("INSERT INTO t VALUES (3, 'c')", "DELETE FROM t");
    run();
    source("CREATE OR REPLACE TABLE t(id INT, v VARCHAR) CHANGE_TRACKING = TRUE");

    String kept = run().table("T").path("preservedAs").asText();
    advance(Duration.ofHours(2));

    assertThat(rows("T")).isEmpty();
    assertThat(rows(kept)).containsExactlyInAnyOrder("1|a", "2|b", "3|c");
    assertThat(run("full", true).table("T").has("preservedAs")).isFalse();
  }

  @Test
  void aNewDestinationDoesNotTakeItsDatasetsExpiration() {
    bigQuery.send("PATCH", "datasets/" + id, Map.of("defaultTableExpirationMs", "3600000"));
    start();
    advance(Duration.ofHours(2));

    assertThat(rows("T")).hasSize(2);
  }

  @Test
  void aResetThatKeepsFailingTakesOneSnapshot() {
    start();
    source("INSERT INTO t VALUES (1, 'twin')");
    run();
    configure("write_mode", "UPSERT");
    call().failed("T", "DUPLICATE_KEY");
    call().failed("T", "DUPLICATE_KEY");
    source("DELETE FROM t WHERE v = 'twin'");

    String kept = run().table("T").path("preservedAs").asText();

    assertThat(bigQuery.tableIds(id)).containsExactlyInAnyOrder("T", kept);
    assertThat(rows(kept)).hasSize(3);
  }

  @Test
  void aResetThatFailedTakesAnotherSnapshotOnceTheRowsHaveChanged() {
    destination("CREATE TABLE DS.T AS SELECT 1 AS ID");
    source("CREATE TABLE t(id NUMBER(5) PRIMARY KEY)", "INSERT INTO t VALUES (7), (7)");
    configure("replace_existing_tables", true, "write_mode", "UPSERT", "type_mapping", "NATIVE");
    call().failed("T", "DUPLICATE_KEY");
    call().failed("T", "DUPLICATE_KEY");
    assertThat(bigQuery.tableIds(id)).hasSize(2);
    destination("UPDATE DS.T SET ID = 2 WHERE TRUE");
    source("DELETE FROM t");

    assertThat(rows(run().table("T").path("preservedAs").asText())).containsExactly("2");
  }

  @Test
  void aColumnThatTheUserAddedOutlivesIncrementsAndIsKeptBeforeAReset() {
    start("write_mode", "UPSERT");
    destination("ALTER TABLE DS.T ADD COLUMN note STRING");
    destination("UPDATE DS.T SET note = 'mine' WHERE TRUE");
    source("UPDATE t SET v = 'x' WHERE id = 1");
    run().moved("T", "INCREMENTAL");

    String kept = run("full", true).table("T").path("preservedAs").asText();

    assertThat(rows(kept)).containsExactlyInAnyOrder("1|x|mine", "2|b|mine");
    assertThat(rows("T")).containsExactlyInAnyOrder("1|x", "2|b");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
          1::INT id, 'z' v            ; 1|z
          1::INT id, 'z' v, 2 w       ; 1|z|2
          1::INT id, 2 w, 'z' v       ; 1|2|z
          'one' id, 'z' v             ; one|z
          1::INT id, 7 v              ; 1|7
          """)
  void aResetKeepsWhatTheUserPutOnTheTable(String columns, String row) {
    start("custom_schema_file_path", keyed(), "on_schema_change", "EVOLVE");
    tag("V");
    patch(Map.of("description", "ours", "friendlyName", "Tee", "labels", Map.of("team", "data")));
    source(REPLACE + columns);

    assertThat(run().moved("T", "FULL TABLE_REPLACED").has("preservedAs")).isFalse();

    JsonNode table = resource("T");
    assertThat(rows("T")).containsExactly(row);
    assertTagged("V");
    assertThat(
            List.of(
                table.path("description"), table.path("friendlyName"), table.at("/labels/team")))
        .extracting(JsonNode::asText)
        .containsExactly("ours", "Tee", "data");
    assertThat(table.has("expirationTime")).isFalse();
    assertThat(bigQuery.tableIds(id + "_snowmelt")).isEmpty();
    source("DELETE FROM t");
    run().moved("T", "INCREMENTAL");
  }

  @Test
  void aTaggedColumnThatMayHaveBeenRenamedStopsTheTableUntilTheNewOneIsTagged() {
    start("write_mode", "UPSERT", "on_schema_change", "EVOLVE");
    tag("V");
    source("ALTER TABLE t RENAME COLUMN v TO w");

    assertThat(cost(Counter.UNLOADS, () -> call().failed("T", "POLICY_TAG_AT_RISK", "[V]", "[W]")))
        .isZero();
    destination("ALTER TABLE DS.T ADD COLUMN W STRING");
    call("full", true).failed("T", "POLICY_TAG_AT_RISK");
    tag("W");
    run();

    assertThat(columns("T")).containsExactly("ID BIGNUMERIC", "W STRING");
    assertThat(rows("T")).containsExactlyInAnyOrder("1|a", "2|b");
    assertTagged("W");
  }

  @Test
  void aTaggedColumnWhoseNameWasGivenToANewColumnStopsTheTable() {
    start("write_mode", "UPSERT", "on_schema_change", "EVOLVE");
    tag("V");
    source("ALTER TABLE t RENAME COLUMN v TO old_v", "ALTER TABLE t ADD COLUMN v VARCHAR");

    call().failed("T", "POLICY_TAG_AT_RISK", "[V]", "[OLD_V]");
    configure(
        "write_mode",
        "UPSERT",
        "on_schema_change",
        "EVOLVE",
        "exclude_columns",
        List.of("T.OLD_V"));
    run();

    assertThat(rows("T")).containsExactlyInAnyOrder("1|NULL", "2|NULL");
  }

  @Test
  void aTagFollowsAColumnThatTheSchemaFileRenames() {
    start();
    tag("V");
    configure(
        "custom_schema_file_path",
        schemaFile("{'originalName': 'T', 'columns': [{'originalName': 'V', 'name': 'value'}]}"));

    run().moved("T", "FULL CONFIG_CHANGED");

    assertTagged("value");
  }

  @Test
  void rowAccessPoliciesOutliveAResetOrPreventIt() {
    start("custom_schema_file_path", keyed(), "on_schema_change", "EVOLVE");
    destination(
        "CREATE ROW ACCESS POLICY everything ON DS.T GRANT TO ('allAuthenticatedUsers') FILTER USING (TRUE)");
    source(REPLACE + "1::INT id, 2 w, 'z' v");
    run().moved("T", "FULL TABLE_REPLACED");
    source(REPLACE + "1::INT id");

    call().failed("T", "DESTINATION_INCOMPATIBLE", "row access policies");

    assertThat(rows("T")).containsExactly("1|z|2");
    assertThat(
            bigQuery
                .get(BigQueryClient.tablePath(id, "T") + "/rowAccessPolicies")
                .path("rowAccessPolicies"))
        .hasSize(1);
  }

  @Test
  void partitionsOutliveAResetOrPreventIt() {
    source("CREATE TABLE t CHANGE_TRACKING = TRUE AS SELECT 1 id, '2020-01-01'::DATE day, 'a' v");
    String file =
        schemaFile(
            "{'originalName': 'T', 'columns': [{'originalName': 'ID', 'usageType': ['PRIMARY_KEY']},"
                + " {'originalName': 'DAY', 'usageType': ['PARTITIONING']}]}");
    configure("custom_schema_file_path", file);
    run();
    patch(Map.of("requirePartitionFilter", true));
    source("UPDATE t SET day = '2021-01-01'");
    run().moved("T", "INCREMENTAL");
    run("full", true);
    run("action", "verify");
    source(REPLACE + "2 id, '2020-01-02'::DATE day");
    run();

    assertThat(resource("T").at("/timePartitioning/field").asText()).isEqualTo("DAY");
    assertThat(resource("T").path("requirePartitionFilter").asBoolean()).isTrue();
    source(REPLACE + "3 id");
    call().failed("T", "DESTINATION_INCOMPATIBLE", "partitioned by DAY");
    assertThat(rows("T")).containsExactly("2|2020-01-02");
  }

  @Test
  void theWorkDatasetIsPrivateAndLeftEmpty() {
    start();

    JsonNode work = bigQuery.get("datasets/" + id + "_snowmelt");

    assertThat(work.path("location").asText()).isEqualTo("EU");
    assertThat(work.path("defaultTableExpirationMs").asLong()).isPositive();
    assertThat(work.path("access"))
        .singleElement()
        .satisfies(entry -> assertThat(entry.has("userByEmail")).isTrue());
    assertThat(bigQuery.tableIds(id + "_snowmelt")).isEmpty();
    assertThat(sandbox.buckets().list("sandbox-staging", "snowmelt/" + id + "/")).isEmpty();
  }

  @Test
  void aProtectedTablesRowsStayOutOfAnOpenWorkDataset() {
    bigQuery.createDataset(id + "_open", "EU");
    start("work_dataset", id + "_open");
    tag("V");
    source("INSERT INTO t VALUES (3, 'c')");

    assertThat(
            cost(Counter.UNLOADS, () -> call().failed("T", "WORK_DATASET_EXPOSED", id + "_open")))
        .isZero();
  }

  @Test
  void twoTablesNeverShareADestination() {
    start();
    source("CREATE TABLE other(id INT)");
    configure("custom_schema_file_path", schemaFile("{'originalName': 'OTHER', 'name': 'T'}"));

    Answer answer = call();

    answer.failed("OTHER", "INVALID_CONFIG", "would all be written to T");
    answer.moved("T", "UNCHANGED");
  }

  private void patch(Map<String, ?> changes) {
    bigQuery.send("PATCH", BigQueryClient.tablePath(id, "T"), changes);
  }

  private void tag(String column) {
    ArrayNode fields = (ArrayNode) resource("T").at("/schema/fields");
    ((ObjectNode) field(fields, column))
        .put("description", "private")
        .putObject("policyTags")
        .putArray("names")
        .add(TAG);
    patch(Map.of("schema", Map.of("fields", fields)));
  }

  private void assertTagged(String column) {
    JsonNode field = field(resource("T").at("/schema/fields"), column);
    assertThat(field.at("/policyTags/names/0").asText()).isEqualTo(TAG);
    assertThat(field.path("description").asText()).isEqualTo("private");
  }

  private static JsonNode field(JsonNode fields, String name) {
    return fields
        .valueStream()
        .filter(field -> field.path("name").asText().equals(name))
        .findFirst()
        .orElseThrow();
  }
}
