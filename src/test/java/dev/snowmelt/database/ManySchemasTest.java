package dev.snowmelt.database;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Maps;
import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.client.BigQueryClient;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One transfer for a whole database, which is named like the scenario. */
class ManySchemasTest extends Scenario {
  private final String perSchema = id + "_{schema}";

  @BeforeEach
  void createDatabase() {
    source(
        "CREATE DATABASE " + id, "USE DATABASE " + id, "CREATE SCHEMA shop", "CREATE SCHEMA crm");
    create("shop.t", 1);
    create("crm.t", 2);
  }

  private void create(String table, int value) {
    source("CREATE TABLE " + table + " CHANGE_TRACKING = TRUE AS SELECT " + value + "::INT id");
  }

  private void into(String dataset, Object... params) {
    Map<String, Object> all =
        new HashMap<>(
            Map.of(
                "database",
                id,
                "schema_name_patterns",
                ".*",
                "ingestion_mode",
                "INCREMENTAL",
                "write_mode",
                "MIRROR",
                "dataset_location",
                "EU"));
    all.putAll(pairs(params));
    sandbox.writeTransfer(id, dataset, all);
  }

  private String entries(String... tables) {
    String file = "{'databases': [{'tables': [" + String.join(", ", tables) + "]}]}";
    sandbox.write(id + ".schema.json", file.replace('\'', '"'));
    return id + ".schema.json";
  }

  private List<String> rowsIn(String schema, String table) {
    return bigQuery.rows(id + "_" + schema, table).lines();
  }

  /** Each table's dataset and name in BigQuery, with the scenario's id left out. */
  private Map<String, String> places(Answer answer) {
    return Maps.toMap(
        answer.tables(),
        table ->
            (answer.table(table).path("dataset").asText()
                    + "."
                    + answer.table(table).path("destination").asText())
                .replace(id, ""));
  }

  @Test
  void eachSchemaGetsADatasetAndANewOneIsNoticed() {
    into(perSchema, "naming", "SNAKE_CASE");
    assertThat(run().tables()).containsExactly("CRM.T", "SHOP.T");
    source(
        "UPDATE shop.t SET id = 5",
        "CREATE SCHEMA late",
        "CREATE TABLE late.\"OrderLines\" AS SELECT 3 \"lineNo\"");

    Answer answer = run();

    answer.moved("CRM.T", "UNCHANGED");
    assertThat(answer.moved("SHOP.T", "INCREMENTAL").path("watermark"))
        .isEqualTo(answer.moved("LATE.OrderLines", "FULL FIRST_RUN").path("watermark"));
    assertThat(rowsIn("shop", "t")).containsExactly("5");
    assertThat(rowsIn("late", "order_lines")).containsExactly("3");
    assertThat(bigQuery.get("datasets/" + id + "_late").path("location").asText()).isEqualTo("EU");
    assertVerified();
    assertThat(run("full", true, "tables", List.of("crm.t")).tables()).containsExactly("CRM.T");
    call("tables", List.of("T")).refused(400, "BAD_REQUEST");
  }

  @Test
  void planAndCheckCreateNoDataset() {
    into(perSchema);

    assertThat(places(run("action", "plan")))
        .isEqualTo(Map.of("SHOP.T", "_SHOP.T", "CRM.T", "_CRM.T"));
    assertThat(run("action", "check").findings("OK")).contains("CHANGES");

    assertThatThrownBy(() -> bigQuery.get("datasets/" + id + "_SHOP"))
        .hasMessageContaining("Not found");
  }

  @Test
  void theDatasetsMayBeInAnotherProject() {
    into(
        perSchema,
        "destination_project",
        "far-away",
        "on_schema_change",
        "EVOLVE",
        "write_mode",
        "APPEND");
    run();
    source("ALTER TABLE shop.t ADD COLUMN w INT", "INSERT INTO shop.t VALUES (3, 4)");
    run().moved("SHOP.T", "INCREMENTAL");
    source("CREATE OR REPLACE TABLE shop.t AS SELECT 'x' w");

    String snapshot = run().moved("SHOP.T", "FULL TABLE_REPLACED").path("preservedAs").asText();

    var far = new BigQueryClient(bigQuery.uri(), "far-away");
    assertThat(far.rows(id + "_SHOP", "T").lines()).containsExactly("x");
    assertThat(far.rows(id + "_SHOP", snapshot).lines()).containsExactlyInAnyOrder("1|NULL", "3|4");
    into(perSchema, "destination_project", "far-away");
    run();
    assertVerified();
  }

  @Test
  void patternsChooseSchemasAndOneThatMatchesNothingIsNoted() {
    into(id, "schema_name_patterns", "(?!CRM).*;information_schema");

    Answer answer = run();

    assertThat(places(answer)).isEqualTo(Map.of("SHOP.T", ".SHOP_T"));
    assertThat(answer.notes()).contains("information_schema of schema_name_patterns");
  }

  @Test
  void schemaPatternsThatMatchNothingFailTheCall() {
    into(id, "schema_name_patterns", "shop,crm");

    call().refused(400, "INVALID_CONFIG", "schema_name_patterns");
  }

  @Test
  void aSchemaThatTheRoleLosesStopsNoOtherAndItsMessageGivesTheGrants() {
    String role =
        roleWith(
            "USAGE ON DATABASE " + id,
            "USAGE ON ALL SCHEMAS IN DATABASE " + id,
            "SELECT ON ALL TABLES IN DATABASE " + id);
    into(id, "role", role);
    run();
    source("REVOKE USAGE ON SCHEMA crm FROM ROLE " + role, "UPDATE shop.t SET id = 5");
    run().moved("SHOP.T", "INCREMENTAL");
    advance(Duration.ofMinutes(10));

    String message = call().failed("CRM.T", "SOURCE_MISSING").at("/error/message").asText();

    Pattern.compile("GRANT [^;]+")
        .matcher(message)
        .results()
        .forEach(grant -> source(grant.group()));
    run().moved("CRM.T", "UNCHANGED");
  }

  @Test
  void aBrokenViewADeniedDatasetAndADatasetElsewhereEachFailAlone() {
    source(
        "CREATE SCHEMA broken",
        "CREATE SCHEMA abroad",
        "CREATE TABLE broken.gone(a INT)",
        "CREATE VIEW broken.v AS SELECT a FROM broken.gone",
        "DROP TABLE broken.gone");
    create("abroad.t", 3);
    bigQuery.createDataset(id + "_CRM", "EU");
    bigQuery.createDataset(id + "_ABROAD", "US");
    into(perSchema);

    var denied = sandbox.bigQuery().faults().denyDataset(id + "_CRM");
    try (denied) {
      Answer answer = call();

      answer.moved("SHOP.T", "FULL FIRST_RUN");
      answer.failed("BROKEN.V", "SNOWFLAKE_ERROR");
      answer.failed("CRM.T", "PERMISSION_DENIED");
      answer.failed("ABROAD.T", "INVALID_CONFIG", "in US", "dataset_location");
    }
  }

  @Test
  void aDestinationNeedsNoAccessListAndAMissingOneThatIsDeniedNamesTheGrant() {
    into(perSchema, "schema_name_patterns", "shop");
    run();
    into(perSchema);
    var accessList = sandbox.bigQuery().faults().denyAccessList(id + "_SHOP");
    var missing = sandbox.bigQuery().faults().denyMissingDatasets();

    try (accessList;
        missing) {
      Answer answer = call();

      answer.moved("SHOP.T", "UNCHANGED");
      answer.failed(
          "CRM.T", "PERMISSION_DENIED", "bigquery.datasets.get and", "roles/bigquery.user");
    }
  }

  @Test
  void aSchemaGetsNoHiddenDatasetUnlessItHasOneAlready() {
    String earlier = "_" + id.toUpperCase(Locale.ROOT);
    source("CREATE SCHEMA " + earlier, "CREATE SCHEMA " + earlier + "_NEW");
    create(earlier + ".t", 3);
    create(earlier + "_NEW.t", 4);
    Map<String, String> labels =
        Map.of(
            "snowmelt_transfer",
            id,
            "snowmelt_table",
            new TableId(new Identifier(earlier), new Identifier("T")).digest(12));
    bigQuery.createDataset(earlier, "EU");
    bigQuery.query("CREATE TABLE `" + earlier + ".T` (ID BIGNUMERIC)");
    bigQuery.send("PATCH", BigQueryClient.tablePath(earlier, "T"), Map.of("labels", labels));
    into("{schema}", "schema_name_patterns", "_.*");

    Answer answer = run();

    assertThat(bigQuery.rows(earlier, "T").lines()).containsExactly("3");
    assertThat(answer.table(earlier + ".T").path("notes").toString()).contains("BigQuery hides it");
    assertThat(answer.table(earlier + "_NEW.T").path("dataset").asText())
        .matches("x" + earlier + "_NEW_\\p{XDigit}{8}");
    run().moved(earlier + ".T", "UNCHANGED");
  }

  @Test
  void namesThatCollideInASharedDatasetStayDistinctThroughLostState() {
    source("CREATE SCHEMA shop_a");
    create("shop_a.b", 3);
    into(id);
    run();
    create("shop.a_b", 4);

    Map<String, String> places = places(run());

    assertThat(places).containsEntry("SHOP_A.B", ".SHOP_A_B");
    assertThat(places.values()).doesNotHaveDuplicates();
    assertThat(rows("SHOP_A_B")).containsExactly("3");
    loseState();
    assertThat(places(run())).isEqualTo(places);
  }

  @Test
  void schemasThatWantOneDatasetStayDistinctThroughLostState() {
    source("CREATE SCHEMA \"myApp\"");
    create("\"myApp\".t", 3);
    into(perSchema, "naming", "SNAKE_CASE");
    run();
    source("CREATE SCHEMA my_app");
    create("my_app.t", 4);

    Map<String, String> places = places(run());

    assertThat(places).containsEntry("myApp.T", "_my_app.t");
    assertThat(places.values()).doesNotHaveDuplicates();
    loseState();
    assertThat(places(run())).isEqualTo(places);
    assertThat(rowsIn("my_app", "t")).containsExactly("3");
  }

  @Test
  void aTableThatLeavesThePatternsKeepsItsName() {
    source("CREATE SCHEMA shop_a");
    create("shop_a.b", 3);
    into(id);
    run();
    create("shop.a_b", 4);
    into(id, "schema_name_patterns", "shop");

    run();

    assertThat(rows("SHOP_A_B")).containsExactly("3");
  }

  @Test
  void aSchemaIsNeverGivenTheWorkDataset() {
    into(perSchema, "work_dataset", id + "_CRM", "destination_project", sandbox.project());

    assertThat(places(run()).get("CRM.T")).matches(".*_CRM_\\p{XDigit}{8}\\.T");
  }

  @Test
  void namesWithDotsAndQuotesAreToldApart() {
    source("CREATE SCHEMA \"a.b\"", "CREATE SCHEMA \"a\"", "CREATE SCHEMA \"販売 'x'\"");
    create("\"a.b\".\"c\"", 3);
    create("\"a\".\"b.c\"", 4);
    create("\"販売 'x'\".t", 5);
    into(perSchema);

    assertThat(places(run()).values()).hasSize(5).doesNotHaveDuplicates();

    assertThat(run("full", true, "tables", List.of("a.\"b.c\"")).tables())
        .containsExactly("a.\"b.c\"");
    assertVerified();
  }

  @Test
  void rulesNameTablesWithTheirSchemaAndAnEntryWithoutOneIsForEverySchema() {
    source(
        "CREATE TABLE shop.u AS SELECT 1 id, 'x' ssn",
        "CREATE TABLE crm.u AS SELECT 2 id, 'y' note");
    into(
        id,
        "exclude_columns",
        List.of("shop.u.ssn"),
        "custom_schema_file_path",
        entries(
            "{'originalName': 'T', 'writeMode': 'APPEND'}",
            "{'schema': 'crm', 'originalName': 'U', 'name': 'notes'}"));

    Answer answer = run();

    assertThat(rows("SHOP_U")).containsExactly("1");
    assertThat(rows("notes")).containsExactly("2|y");
    assertThat(answer.body().findValuesAsText("writeMode"))
        .containsExactly("APPEND", "MIRROR", "APPEND", "MIRROR");
    into(id, "exclude_columns", List.of("U.SSN"));
    call().refused(400, "INVALID_CONFIG", "SCHEMA.TABLE.COLUMN");
  }

  @Test
  void aCloneOfASchemaDoesNotShedItsTablesRules() {
    source("CREATE TABLE shop.people AS SELECT 1 id, 'x' ssn");
    into(id, "exclude_columns", List.of("SHOP.PEOPLE.SSN"));
    run();
    source("CREATE TABLE crm.people CLONE shop.people", "ALTER SCHEMA shop RENAME TO store");

    Answer answer = call();

    answer.failed("CRM.PEOPLE", "UNPROTECTED_COPY", "SSN");
    answer.failed("STORE.PEOPLE", "UNPROTECTED_COPY", "SSN");
    answer.moved("STORE.T", "FULL FIRST_RUN");
  }

  @Test
  void anEntryMayWaitForItsTableThoughAnotherSchemaHasThatName() {
    create("crm.orders", 3);
    into(id, "custom_schema_file_path", entries("{'schema': 'SHOP', 'originalName': 'ORDERS'}"));
    assertThat(run().notes()).contains("do not exist yet", "SHOP.ORDERS");

    entries("{'schema': 'CMR', 'originalName': 'ORDERS'}");

    call().refused(400, "INVALID_CONFIG", "Did you mean CRM.ORDERS?");
  }

  @Test
  void aTransferWithOneSchemaKeepsItsNamesAndLabels() {
    into(id, "schema_name_patterns", "", "schema", "SHOP");

    assertThat(places(run())).isEqualTo(Map.of("T", ".T"));

    // The first hex digits of the SHA-256 of "T".
    assertThat(resource("T").at("/labels/snowmelt_table").asText()).startsWith("e632b7095b0b");
  }

  @Test
  void aSwitchFromOneSchemaKeepsTheHistoryAndDropsNoRule() {
    source(
        "CREATE TABLE shop.people(id INT PRIMARY KEY, v INT, ssn INT)",
        "INSERT INTO shop.people VALUES (1, 1, 123)");
    Object[] history = {"write_mode", "HISTORY", "table_name_patterns", "people"};
    into(
        perSchema,
        ArrayUtils.addAll(
            history,
            "schema_name_patterns",
            "",
            "schema",
            "SHOP",
            "exclude_columns",
            List.of("PEOPLE.SSN")));
    run();
    source("UPDATE shop.people SET v = 2");
    into(perSchema, ArrayUtils.addAll(history, "exclude_columns", List.of("PEOPLE.SSN")));
    call().failed("SHOP.PEOPLE", "UNPROTECTED_COPY", "SSN");

    into(perSchema, ArrayUtils.addAll(history, "exclude_columns", List.of("SHOP.PEOPLE.SSN")));

    assertThat(run().moved("SHOP.PEOPLE", "FULL FIRST_RUN").has("preservedAs")).isTrue();
    assertThat(rowsIn("SHOP", "PEOPLE")).hasSize(2);
    assertVerified();
  }

  @Test
  void aDatabaseWithMoreTablesAndColumnsThanShowListsIsReadWhole() {
    source("CREATE SCHEMA big");
    sandbox
        .snowflake()
        .execute(
            IntStream.range(0, 9_998)
                .mapToObj(i -> "CREATE TABLE " + id + ".big.a" + i + "(x INT)")
                .toArray(String[]::new));
    source("CREATE TABLE crm.u AS SELECT 1 a, 2 b", "CREATE TABLE crm.v AS SELECT 3 a");
    into(id, "table_name_patterns", "[tuv]");

    assertThat(run().tables()).containsExactly("CRM.T", "CRM.U", "CRM.V", "SHOP.T");

    assertThat(rows("CRM_U")).containsExactly("1|2");
    source("DROP DATABASE " + id);
  }

  @Test
  void anIdleRunOverManySchemasListsTheirDatasetsInTurn() {
    for (int i = 0; i < 12; i++) {
      source("CREATE SCHEMA s" + i);
      create("s" + i + ".t", i);
    }
    into(perSchema);
    run();
    assertThat(cost(Counter.REQUESTS, this::run)).isLessThanOrEqualTo(40);
    bigQuery.query("DROP TABLE " + id + "_S7.T");

    advance(Duration.ofHours(4));

    run().moved("S7.T", "FULL DESTINATION_CHANGED");
  }
}
