package dev.snowmelt.cost;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ObjectArrays;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.client.BigQueryClient;
import dev.snowmelt.sandbox.core.Counter;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * With {@code partitioning} AUTO, a large table gets a layout under which a change reads little of
 * it.
 */
class AutomaticLayoutTest extends Scenario {
  private static final String PLACED =
      "DATEADD(hour, -n * 8, CURRENT_DATE()::TIMESTAMP_NTZ) placed";

  /** About 12 MB. */
  private void create(String name, int rows, String columns) {
    source(
        "CREATE OR REPLACE TABLE %s CHANGE_TRACKING = TRUE AS SELECT %s, REPEAT(MD5(n::VARCHAR), 190) v FROM (SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => %s)))"
            .formatted(name, columns, rows));
  }

  private void automatic(Object... params) {
    Object[] usual = {
      "write_mode", "MIRROR", "partitioning", "AUTO", "convert_number_to_int64", true
    };
    configure(ObjectArrays.concat(usual, params, Object.class));
  }

  private static String chosen(JsonNode entry, String part) {
    return entry.at("/layout/" + part + "/value").toString().replace('"', '\'');
  }

  @Test
  void aPlanShowsTheLayoutThatTheFirstCopyGives() {
    create("t", 2000, "n id, " + PLACED);
    automatic();
    assertThat(
            cost(
                Counter.WAREHOUSE_STATEMENTS,
                () -> assertThat(run("action", "plan").notes()).contains("are sampled")))
        .isZero();
    JsonNode planned = run("action", "plan", "tables", List.of("T")).table("T");

    JsonNode copied = run().table("T");

    assertThat(copied.path("layout")).isEqualTo(planned.path("layout"));
    assertThat(chosen(copied, "partitioning")).isEqualTo("{'column':'PLACED','unit':'DAY'}");
    assertThat(chosen(copied, "mergeKey")).isEqualTo("['ID']");
    assertThat(resource("T").at("/timePartitioning/field").asText()).isEqualTo("PLACED");
    assertThat(resource("T").path("tableConstraints").isMissingNode()).isTrue();
  }

  @Test
  void aViewWithOnlyASerialNumberGetsIntegerRanges() {
    create("t", 2000, "n id");
    source("CREATE VIEW w AS SELECT * FROM t");
    automatic("table_name_patterns", "W");
    run();
    source("UPDATE t SET v = 'x' WHERE id = 1999");

    assertThat(run().table("W").at("/rows/inserted").asInt()).isLessThan(10);
    assertThat(resource("W").at("/rangePartitioning/range/end").asLong()).isGreaterThan(20_000);
    assertThat(bigQuery.rows(id, "W").notIn(snowflake.query("SELECT * FROM w"))).isEmpty();
  }

  @Test
  void aWrongGuessAtTheKeyCostsOneJobAndIsNotTriedAgain() {
    create("t", 2000, "n id");
    automatic();
    run();
    source("INSERT INTO t VALUES (1, 'twin'), (2, 'twin')");
    run();
    source("DELETE FROM t WHERE id = 1 AND v = 'twin'");
    long first =
        cost(
            Counter.BIGQUERY_JOBS,
            () ->
                assertThat(run().table("T").at("/layout/mergeKey"))
                    .hasToString("{\"chosenBy\":\"SNOWMELT\"}"));
    source("DELETE FROM t WHERE id = 2 AND v = 'twin'");

    assertThat(cost(Counter.BIGQUERY_JOBS, this::run)).isEqualTo(first - 1);
    assertVerified();
  }

  @Test
  void suggestSaysWhenATableThatBeganSmallHasGrownEnough() {
    create("t", 20, "n id, " + PLACED);
    automatic();
    run();
    assertThat(run("action", "suggest").findings("WARNING")).isEmpty();
    create("t", 2000, "n id, " + PLACED);
    run();

    assertThat(resource("T").has("timePartitioning")).isFalse();
    assertThat(run("action", "suggest").findings("WARNING"))
        .contains("has grown enough", "each day of PLACED");
    assertThat(run("action", "plan", "full", true).notes())
        .contains("each day of PLACED", "absent for a moment");
  }

  @ParameterizedTest
  @ValueSource(strings = {"MIRROR", "UPSERT", "HISTORY", "SOFT_DELETE"})
  void theChosenColumnMayLeaveTheSource(String mode) {
    create("t", 2000, "n id, " + PLACED);
    automatic("write_mode", mode, "on_schema_change", "EVOLVE", "custom_schema_file_path", keyed());
    run();

    create("t", 3, "n id");
    assertThat(run().table("T").toString()).contains("stays as NULLs");
    create("t", 3, "n id, 1 other");
    run();
    source("UPDATE t SET v = 'x' WHERE id = 1");
    run().moved("T", "INCREMENTAL");

    assertThat(resource("T").at("/timePartitioning/field").asText()).isEqualTo("PLACED");
    assertThat(bigQuery.tableIds(id)).containsExactly("T");
    assertVerified();
    run("full", true);
    assertThat(resource("T").has("timePartitioning")).isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRequestedCopyMendsAChosenColumnThatIsRetyped(boolean stateIsLost) {
    create("t", 2000, "n id, " + PLACED);
    automatic("on_schema_change", "EVOLVE");
    run();
    if (stateIsLost) {
      loseState();
    }
    create("t", 3, "n id, 'soon' placed");

    call().failed("T", "DESTINATION_INCOMPATIBLE", "partitioned by PLACED", "\"full\"");
    run("full", true);

    assertThat(rows("T")).hasSize(3);
  }

  @Test
  void aDefaultPartitionExpirationDeletesNoRowAndStopsNothing() {
    String table = BigQueryClient.tablePath(id, "T");
    bigQuery.send(
        "PATCH",
        table.substring(0, table.indexOf("/tables/")),
        Map.of("defaultPartitionExpirationMs", 86_400_000));
    create("t", 2000, "n id, " + PLACED);
    automatic();
    run();
    loseState();
    create("t", 2000, "n id, 1 other, " + PLACED);

    String kept = run().table("T").path("preservedAs").asText();

    assertThat(resource("T").at("/timePartitioning/field").asText()).isEqualTo("PLACED");
    assertThat(resource("T").path("numRows").asInt()).isEqualTo(2000);
    assertThat(resource(kept).path("numRows").asInt()).isEqualTo(2000);
  }

  @Test
  void suggestProposesTheSameForAViewOfAnotherTransfer() {
    create("t", 2000, PLACED);
    source("CREATE VIEW w AS SELECT * FROM t");
    automatic("table_name_patterns", "W", "partitioning", "NONE");

    assertThat(run("action", "suggest").body().path("schemaFile").toString())
        .contains("\"PLACED\"", "PARTITIONING", "DAY");
    run();
    assertThat(resource("W").has("timePartitioning")).isFalse();
  }
}
