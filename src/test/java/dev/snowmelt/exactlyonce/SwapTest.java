package dev.snowmelt.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ObjectArrays;
import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.client.BigQueryClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A requested full copy gives a table other partitions, by a new table and two renames. */
class SwapTest extends Scenario {
  @RegisterExtension final CallControl control = new CallControl(this);

  SwapTest() {
    super(CallControl.stack());
  }

  /** T has been copied with no partitions, has lost its row 2, and is now to be partitioned. */
  private void begin(String mode, Object... params) {
    source(
        "CREATE TABLE t(id INT NOT NULL, v VARCHAR, d DATE) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1, 'a', '2001-01-01'), (2, 'b', '2002-02-02')");
    Object[] usual = {"write_mode", mode, "custom_schema_file_path", keyed()};
    configure(ObjectArrays.concat(usual, params, Object.class));
    run();
    source("DELETE FROM t WHERE id = 2");
    run();
    schemaFile(
        "{'originalName': 'T', 'columns': [{'originalName': 'ID', 'usageType': ['PRIMARY_KEY']},"
            + " {'originalName': 'D', 'usageType': ['PARTITIONING']}]}");
  }

  private String partitionColumn() {
    return resource("T").at("/timePartitioning/field").asText();
  }

  private List<String> beside(String kind) {
    return bigQuery.tableIds(id).stream().filter(name -> name.startsWith("T_" + kind)).toList();
  }

  private void patch(Map<String, Object> changes) {
    bigQuery.send("PATCH", BigQueryClient.tablePath(id, "T"), changes);
  }

  @ParameterizedTest
  @CsvSource({"UPSERT,1", "MIRROR,1", "APPEND,1", "HISTORY,2", "SOFT_DELETE,2"})
  void theNewTableHasWhatTheOldOneHadAndTheOldOneIsKept(String mode, int rows) {
    begin(mode, "snapshot_days", 30);
    tagColumn(1);
    patch(Map.of("description", "mine", "labels", Map.of("team", "sales")));
    JsonNode before = resource("T");
    List<String> old = rows("T");
    assertThat(run("action", "plan", "full", true).notes()).contains("absent for a moment");

    String kept = run("full", true).moved("T", "FULL REQUESTED").path("preservedAs").asText();

    assertThat(partitionColumn()).isEqualTo("D");
    assertThat(rows("T")).hasSize(rows).isSubsetOf(old);
    for (String part : List.of("/schema", "/description", "/labels/team", "/tableConstraints")) {
      assertThat(resource("T").at(part)).as(part).isEqualTo(before.at(part));
    }
    assertThat(resource("T").has("expirationTime")).isFalse();
    assertThat(bigQuery.tableIds(id)).containsExactlyInAnyOrder("T", kept);
    assertThat(rows(kept)).containsExactlyInAnyOrderElementsOf(old);
    assertThat(resource(kept).has("expirationTime")).isTrue();
    assertThat(
            request("GET", "/transfers/" + id + "/tables/T", "", Map.of("Accept", "text/html"))
                .body())
        .containsPattern("DROP TABLE IF EXISTS \\S+" + kept);
    source("INSERT INTO t VALUES (3, 'c', '2003-03-03')");
    run().moved("T", "INCREMENTAL");
  }

  @Test
  void aColumnOfTheUsersStaysWithTheOldRows() {
    begin("SOFT_DELETE");
    destination("ALTER TABLE DS.T ADD COLUMN note STRING");
    destination("UPDATE DS.T SET note = 'mine' WHERE TRUE");

    run("full", true);

    assertThat(partitionColumn()).isEqualTo("D");
    assertThat(rows("T")).hasSize(2).allMatch(row -> row.endsWith("|mine"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"run", "forget", "lost state", "other settings"})
  void whateverComesBetweenTheRenamesTheOldRowsGetTheirNameBack(String event) {
    begin("SOFT_DELETE");
    // Undoing the second rename leaves what a job leaves that fails between the two.
    try (var unused =
        sandbox.bigQuery().faults().holdJobs(new TransferResources(this).jobs("_apply"))) {
      control.cutOffAfter(CallControl.APPLY, "full", true);
    }
    destination("SELECT 1"); // The sandbox ends its jobs in order.
    String kept = beside("kept").get(0);
    destination("ALTER TABLE DS.T RENAME TO " + kept.replace("kept", "replacement"));

    switch (event) {
      case "forget" -> control.takeOver("action", "forget", "tables", List.of("T"));
      case "lost state" -> loseState();
      case "other settings" -> keyed();
      default -> {}
    }
    control.takeOver();

    assertThat(partitionColumn()).isEqualTo("D");
    assertThat(rows("T")).containsExactlyInAnyOrderElementsOf(rows(kept)).hasSize(2);
    assertThat(beside("replacement")).isEmpty();
  }

  @Test
  void aJobThatFailsLeavesTheTableWithItsKeyAndItsReplacementExpires() {
    begin("MIRROR");
    Map<String, Object> key = Map.of("primaryKey", Map.of("columns", List.of("V")));
    patch(Map.of("tableConstraints", key));
    sandbox
        .bigQuery()
        .faults()
        .failNextJob(new TransferResources(this).jobs("_apply"), "quotaExceeded", "No.");

    call("full", true).failed("T", "QUOTA_EXCEEDED");

    assertThat(resource("T").at("/tableConstraints/primaryKey/columns/0").asText()).isEqualTo("V");
    assertThat(resource(beside("replacement").get(0)).has("expirationTime")).isTrue();
    run();
    assertThat(partitionColumn()).isEqualTo("D");
    assertThat(resource("T").at("/tableConstraints/primaryKey/columns/0").asText()).isEqualTo("V");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "row access policies",
        "own grants",
        "default table expiration",
        "default partition expiration"
      })
  void theLayoutStaysIfAnythingWouldBeLost(String what) {
    begin("SOFT_DELETE");
    String table = BigQueryClient.tablePath(id, "T");
    String dataset = table.substring(0, table.indexOf("/tables/"));
    long day = Duration.ofDays(1).toMillis();
    var binding =
        Map.of("role", "roles/bigquery.dataViewer", "members", List.of("user:a@example.com"));
    switch (what) {
      case "own grants" ->
          bigQuery.send(
              "POST",
              table + ":setIamPolicy",
              Map.of("policy", Map.of("bindings", List.of(binding))));
      case "default table expiration" ->
          bigQuery.send("PATCH", dataset, Map.of("defaultTableExpirationMs", day));
      case "default partition expiration" ->
          bigQuery.send("PATCH", dataset, Map.of("defaultPartitionExpirationMs", day));
      default ->
          destination(
              "CREATE ROW ACCESS POLICY p ON DS.T GRANT TO ('allAuthenticatedUsers') FILTER USING (TRUE)");
    }

    assertThat(run("action", "plan", "full", true).notes())
        .contains("keeps its layout", what)
        .doesNotContain("is replaced");
    Answer answer = run("full", true);

    assertThat(answer.moved("T", "FULL REQUESTED").toString()).contains("keeps its layout", what);
    assertThat(partitionColumn()).isEmpty();
    assertThat(rows("T")).hasSize(2);
    assertThat(bigQuery.tableIds(id)).containsExactly("T");
  }

  @Test
  void withNoStateOnlyARequestChangesTheLayout() {
    begin("SOFT_DELETE");
    loseState();
    run();
    assertThat(partitionColumn()).isEmpty();

    loseState();
    run("full", true);

    assertThat(partitionColumn()).isEqualTo("D");
    assertThat(rows("T")).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"false,D", "true,''"})
  void anEmptyTableFromAFailedFirstCopyBindsOnlyIfAUserMadeIt(boolean usersTable, String column) {
    source("CREATE TABLE t AS SELECT 'a' v, '2001-01-01'::DATE d");
    if (usersTable) {
      destination("CREATE TABLE DS.T (V STRING, D DATE)");
    }
    configure("replace_existing_tables", true);
    sandbox
        .bigQuery()
        .faults()
        .failNextJob(new TransferResources(this).jobs("_apply"), "quotaExceeded", "No.");
    call().failed("T", "QUOTA_EXCEEDED");

    configure(
        "custom_schema_file_path",
        schemaFile(
            "{'originalName': 'T', 'columns': [{'originalName': 'D', 'usageType': ['PARTITIONING']}]}"));
    run();

    assertThat(partitionColumn()).isEqualTo(column);
    assertThat(rows("T")).containsExactly("a|2001-01-01");
  }
}
