package dev.snowmelt.database;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.client.BigQueryClient;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.mapping.Naming;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Naming, the column for the watermark, pausing, descriptions and primary keys. */
class TableSettingsTest extends Scenario {
  @ParameterizedTest
  @CsvSource({
    "ORDER_LINES, order_lines",
    "lineNo, line_no",
    "HTTPServer, http_server",
    "orderID, order_id",
    "ADDRESS2, address2",
    "line2No, line2_no",
    "Order Date, order_date",
    "A$B, a_b",
    "_LOADED, _loaded",
    "ÉtéChaud, été_chaud"
  })
  void snakeCaseBreaksWordsAtCapitalsAndPunctuation(String source, String expected) {
    assertThat(Naming.SNAKE_CASE.apply(new Identifier(source))).isEqualTo(expected);
  }

  @Test
  void namesThatCollideInSnakeCaseStayDistinctAndKeepTheirPlace() {
    source("CREATE TABLE \"OrderLines\" CHANGE_TRACKING = TRUE AS SELECT 1 \"lineNo\"");
    configure("naming", "SNAKE_CASE", "write_mode", "MIRROR", "on_schema_change", "EVOLVE");
    run();
    source(
        "CREATE TABLE order_lines AS SELECT 2 \"lineNo\", 3 line_no",
        "ALTER TABLE \"OrderLines\" ADD COLUMN line_no INT");

    Answer answer = run();

    assertThat(answer.moved("OrderLines", "INCREMENTAL").at("/renamedColumns/lineNo").asText())
        .isEqualTo("line_no");
    assertThat(rows("order_lines")).containsExactly("1|NULL");
    assertThat(answer.table("ORDER_LINES").at("/renamedColumns/LINE_NO").asText())
        .isEqualTo("line_no");
    assertThat(rows(answer.table("ORDER_LINES").path("destination").asText()))
        .containsExactly("2|3");
    assertVerified();
  }

  @Test
  void snakeCaseStartsNewTablesAndGivesWayToTheSchemaFile() {
    start("write_mode", "UPSERT");
    configure(
        "write_mode",
        "UPSERT",
        "naming",
        "SNAKE_CASE",
        "custom_schema_file_path",
        schemaFile(
            "{'originalName': 'T', 'name': 'T', 'columns': [{'originalName': 'V', 'name': 'Value'}]}"));

    run().moved("T", "FULL CONFIG_CHANGED");

    assertThat(columns("t")).containsExactly("id BIGNUMERIC", "Value STRING");
    assertThat(rows("T")).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"APPEND", "UPSERT", "MIRROR"})
  void theSyncedAtColumnHoldsTheWatermarkOfTheBatchThatWroteTheRow(String mode) {
    start("write_mode", mode, "synced_at_column", "_at", "on_schema_change", "EVOLVE");
    source("ALTER TABLE t ADD COLUMN w INT", "INSERT INTO t VALUES (3, 'c', 1)");

    String watermark = run().moved("T", "INCREMENTAL").path("watermark").asText();

    assertThat(
            bigQuery
                .query("SELECT ID, _at = TIMESTAMP '%s' FROM %s.T".formatted(watermark, id))
                .lines())
        .containsExactlyInAnyOrder("1|false", "2|false", "3|true");
    run("full", true);
    assertThat(columns("T")).endsWith("W BIGNUMERIC", "_at TIMESTAMP");
  }

  @Test
  void theSyncedAtColumnMayBeAddedAndRemovedButNotNamedLikeASourceColumn() {
    start("write_mode", "UPSERT");
    configure("write_mode", "UPSERT", "synced_at_column", "v");
    call().failed("T", "INVALID_CONFIG", "synced_at_column");
    configure("write_mode", "UPSERT", "synced_at_column", "_at");
    run().moved("T", "FULL CONFIG_CHANGED");
    assertVerified();
    configure("write_mode", "UPSERT");

    run().moved("T", "FULL CONFIG_CHANGED");

    assertThat(columns("T")).hasSize(2);
    assertThat(bigQuery.tableIds(id)).containsExactly("T");
  }

  private String paused(boolean paused) {
    return schemaFile("{'originalName': 'T', 'paused': " + paused + "}");
  }

  @Test
  void aPausedTableIsLeftAloneAndGoesOnWhereItStopped() {
    start("write_mode", "UPSERT", "custom_schema_file_path", paused(false));
    paused(true);
    source("UPDATE t SET v = 'x'");

    for (String action : List.of("run", "plan", "verify")) {
      assertThat(cost(Counter.BIGQUERY_JOBS, () -> run("action", action).moved("T", "PAUSED")))
          .isZero();
    }
    assertThat(run("action", "check").findings("WARNING")).contains("It is paused");

    paused(false);
    run().moved("T", "INCREMENTAL");
  }

  @Test
  void aPausedTableIsNeverMissing() {
    start("custom_schema_file_path", paused(false));
    paused(true);
    source("DROP TABLE t", "CREATE TABLE other(a INT)");
    run();
    advance(Duration.ofDays(40));

    Answer answer = run();

    answer.moved("T", "PAUSED");
    assertThat(answer.notes()).isEmpty();
  }

  private List<String> descriptions() {
    JsonNode table = resource("T");
    return Stream.concat(Stream.of(table), table.at("/schema/fields").valueStream())
        .map(node -> node.path("description").asText())
        .toList();
  }

  @Test
  void commentsAreFollowedWithNoJobAndNeverReplaceAUsersDescription() {
    source(
        "CREATE TABLE t(id INT COMMENT 'key', v VARCHAR COMMENT 'value', w INT COMMENT 'more') COMMENT = 'it''s \"all\"'");
    configure();
    run();
    assertThat(descriptions()).containsExactly("it's \"all\"", "key", "value", "more");
    JsonNode schema = resource("T").path("schema");
    ((ObjectNode) schema.at("/fields/1")).put("description", "mine");
    bigQuery.send("PATCH", "datasets/" + id + "/tables/T", Map.of("schema", schema));
    source(
        "COMMENT ON TABLE t IS 'new'",
        "COMMENT ON COLUMN t.id IS '" + "é".repeat(2000) + "'",
        "COMMENT ON COLUMN t.v IS 'theirs'",
        "COMMENT ON COLUMN t.w IS ''");

    assertThat(cost(Counter.BIGQUERY_JOBS, this::run)).isZero();

    assertThat(descriptions()).containsExactly("new", "é".repeat(1024), "mine", "");
  }

  @Test
  void aLongCommentIsCutBetweenItsEmoji() {
    source("CREATE TABLE t(id INT COMMENT 'a%s')".formatted("😀".repeat(1024)));
    configure();

    run();

    assertThat(resource("T").at("/schema/fields/0/description").asText())
        .isEqualTo("a" + "😀".repeat(511));
  }

  @Test
  void commentsAreFollowedThroughARebuildWithOtherColumns() {
    source("CREATE TABLE t(id INT COMMENT 'old', v VARCHAR) COMMENT = 'old'");
    configure();
    run();
    source("CREATE OR REPLACE TABLE t(id VARCHAR COMMENT 'new') COMMENT = 'new'");

    run();

    assertThat(descriptions()).containsExactly("new", "new");
  }

  private String primaryKey(String table) {
    return resource(table).at("/tableConstraints/primaryKey/columns").toString();
  }

  @Test
  void onlyAnUpsertsKeyThatCannotBeNullIsDeclared() {
    source(
        "CREATE TABLE t(a INT NOT NULL, b DATE NOT NULL, PRIMARY KEY (a, b))",
        "CREATE TABLE floating(a FLOAT NOT NULL PRIMARY KEY)",
        "CREATE TABLE nullable(a INT)",
        "CREATE TABLE mirrored(a INT NOT NULL PRIMARY KEY)");
    configure(
        "write_mode",
        "UPSERT",
        "custom_schema_file_path",
        schemaFile(
            "{'originalName': 'NULLABLE', 'columns': [{'originalName': 'A', 'usageType': ['PRIMARY_KEY']}]}",
            "{'originalName': 'MIRRORED', 'writeMode': 'MIRROR'}"));

    run();

    assertThat(Stream.of("T", "FLOATING", "NULLABLE", "MIRRORED").map(this::primaryKey))
        .containsExactly("[\"A\",\"B\"]", "", "", "");
  }

  @Test
  void aDeclaredKeyFollowsTheSourceAndGoesWhenItNoLongerHolds() {
    source(
        "CREATE TABLE t(id NUMBER(5,0) NOT NULL) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1)");
    configure("custom_schema_file_path", keyed(), "on_schema_change", "EVOLVE");
    run();
    source("ALTER TABLE t ALTER COLUMN id SET DATA TYPE NUMBER(38,0)");
    run();
    assertThat(primaryKey("T")).isEqualTo("[\"ID\"]");
    source("CREATE OR REPLACE TABLE t(id VARCHAR NOT NULL) CHANGE_TRACKING = TRUE");
    run();
    assertThat(primaryKey("T")).isEqualTo("[\"ID\"]");

    source("ALTER TABLE t ALTER COLUMN id DROP NOT NULL");
    run().moved("T", "INCREMENTAL");

    assertThat(primaryKey("T")).isEmpty();
  }

  @Test
  void aKeyIsDeclaredOnlyOnceATakeoverHasReplacedTheRows() {
    source("CREATE TABLE t(id INT NOT NULL PRIMARY KEY)", "INSERT INTO t VALUES (1), (1)");
    configure();
    run();
    loseState();
    configure("write_mode", "UPSERT");

    call().failed("T", "DUPLICATE_KEY");

    assertThat(primaryKey("T")).isEmpty();
    source("TRUNCATE TABLE t");
    run();
    assertThat(primaryKey("T")).isEqualTo("[\"ID\"]");
  }

  @Test
  void aKeyGoesWhenTheModeChangesThoughTheStateThatKnewItIsLost() {
    source("CREATE TABLE t(id INT NOT NULL PRIMARY KEY)");
    configure("write_mode", "UPSERT");
    run();
    loseState();
    source("INSERT INTO t VALUES (1), (1)");
    configure("write_mode", "MIRROR");

    run();

    assertThat(primaryKey("T")).isEmpty();
  }

  @Test
  void aUsersKeyStaysUntilTheTableKeepsOldRows() {
    start("write_mode", "MIRROR");
    patch(Map.of("tableConstraints", Map.of("primaryKey", Map.of("columns", List.of("V")))));
    run("full", true);
    assertThat(primaryKey("T")).isEqualTo("[\"V\"]");
    configure("write_mode", "APPEND");

    run();

    assertThat(primaryKey("T")).isEmpty();
  }

  private void patch(Map<String, ?> settings) {
    bigQuery.send("PATCH", BigQueryClient.tablePath(id, "T"), settings);
  }

  @Test
  void aSettingThatIsRefusedAfterARebuildCostsNoOther() {
    start("on_schema_change", "EVOLVE");
    Map<String, String> full = new HashMap<>();
    IntStream.range(0, 62).forEach(i -> full.put("label" + i, ""));
    full.put("snowmelt_watermark", null);
    patch(Map.of("labels", full, "friendlyName", "Mine"));
    source("ALTER TABLE t DROP COLUMN v");

    assertThat(run().table("T").path("notes").toString()).contains("Too many labels");

    assertThat(resource("T").path("friendlyName").asText()).isEqualTo("Mine");
  }

  @Test
  void aRebuildEndsThoughAllOfItsSettingsAreRefused() {
    start("on_schema_change", "EVOLVE");
    patch(Map.of("friendlyName", "Mine"));
    source("ALTER TABLE t DROP COLUMN v");
    var denied = sandbox.bigQuery().faults().denyMethod("tables.patch");

    try (denied) {
      assertThat(run().table("T").path("notes").toString()).contains("friendlyName", "Mine");
      run().moved("T", "UNCHANGED");
    }
  }
}
