package dev.snowmelt.action.check;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What {@code check} estimates, and what {@code suggest} proposes. */
@Tag("slow")
class AdviceTest extends Scenario {
  /** About 40 MiB, so that its bill is above BigQuery's minimums. */
  private static final String ORDERS =
      "CREATE TABLE orders CHANGE_TRACKING = TRUE AS SELECT SEQ8() customer_id, SEQ8() order_id, DATEADD(day, -MOD(SEQ8(), 700), CURRENT_DATE()) updated_on,"
          + " DATEADD(day, -MOD(SEQ8(), 700), CURRENT_DATE()) placed,"
          + " MD5(SEQ8()::VARCHAR) || REPEAT('x', 4000) v FROM TABLE(GENERATOR(ROWCOUNT => 10000))";

  private void everyMinute(Object... params) {
    configure(params);
    extend("'schedule': '* * * * *'");
  }

  private static double dollarsAfter(String words, String text) {
    Matcher amount = Pattern.compile(words + " \\$([\\d,.]*\\d)").matcher(text);
    assertThat(amount.find()).as(text).isTrue();
    return Double.parseDouble(amount.group(1).replace(",", ""));
  }

  @Test
  void theEstimateFromSizeIsNearTheBillAndGivesWayToMeasuredRuns() {
    source(ORDERS);
    everyMinute("write_mode", "MIRROR");
    run();
    String modelled = run("action", "check").findings("OK");
    source("UPDATE orders SET v = 'x' WHERE order_id = 1");
    double billed =
        run().table("ORDERS").path("bytesBilled").asDouble() * 43_200 / (1L << 40) * 6.25;

    assertThat(modelled).contains("from their size", "43,200 runs");
    assertThat(dollarsAfter("BigQuery", modelled)).isCloseTo(billed, withinPercentage(15));
    Answer measured = run("action", "check");
    assertThat(measured.findings("WARNING"))
        .contains("ORDERS: About $", "from measured runs", "\"suggest\"");
    assertThat(dollarsAfter("BigQuery", measured.findings("OK")))
        .isCloseTo(billed, withinPercentage(5));

    advance(Duration.ofMinutes(100));
    assertThat(dollarsAfter("BigQuery", run("action", "check").findings("OK")))
        .as("one change in a hundred runs")
        .isCloseTo(billed / 100, withinPercentage(5));
  }

  @Test
  void aSmallHourlyTransferCostsTheWarehousesMinimumAndItsWarningsAreGrouped() {
    source(
        "CREATE TABLE a(id INT)",
        "CREATE TABLE b(id INT)",
        "CREATE TABLE built(id INT)",
        "CREATE VIEW w AS SELECT 1 n");
    configure("write_mode", "MIRROR", "table_name_patterns", "BUILT");
    run();
    source("CREATE OR REPLACE TABLE built(id INT)");
    configure("write_mode", "MIRROR");
    extend("'schedule': 'every 1 hours'");

    Answer checked = run("action", "check");
    assertThat(checked.findings("OK"))
        .contains(
            "egress $0.00",
            "the warehouse $52.65",
            "720 times for 65 s",
            "A view that has not been copied");
    assertThat(checked.findings("WARNING"))
        .containsPattern(
            "A, B: Change tracking is off.*\"A\" SET CHANGE_TRACKING = TRUE;\nALTER TABLE .*\"B\" SET")
        .doesNotContain("BUILT");
  }

  @Test
  void proposalsAreMergedWithWhatTheUserWrote() {
    source(
        ORDERS,
        "CREATE TABLE small(id INT, day DATE, \"homePhone\" VARCHAR, email VARCHAR, shipped INT)");
    String written =
        "{'Original_Name': 'orders', 'name': 'sold', 'COLUMNS': [{'originalName': 'placed', 'usage_type': 'CLUSTERING'}]}";
    everyMinute(
        "write_mode",
        "MIRROR",
        "custom_schema_file_path",
        schemaFile(written),
        "exclude_columns",
        "*.EMAIL");
    run();

    Answer suggested = run("action", "suggest");
    assertThat(suggested.body().at("/schemaFile/databases/0/tables").toString().replace('"', '\''))
        .isEqualTo(
            "[{'Original_Name':'orders','name':'sold','COLUMNS':[{'originalName':'placed','usage_type':['CLUSTERING','PARTITIONING'],'partitionUnit':'DAY'},"
                + "{'originalName':'ORDER_ID','usageType':['PRIMARY_KEY']}]}]");
    assertThat(suggested.findings("WARNING"))
        .contains(
            "The key ORDER_ID would save about $",
            "each day of PLACED would save",
            "in BigQuery and egress",
            "For a new layout")
        .contains(
            "sensitive: homePhone in [SMALL].",
            "\"exclude_columns\": [\"*.EMAIL\",\"*.homePhone\"]");
  }

  @Test
  void aProposedFileCanBeAppliedAndThenNothingMoreIsProposed() {
    source(ORDERS);
    everyMinute("write_mode", "MIRROR", "prices", Map.of("bigquery_tib", 1000));
    run();
    JsonNode proposed = run("action", "suggest").body().path("schemaFile");
    assertThat(proposed.findValuesAsText("originalName"))
        .containsExactly("MY_DB", "ORDERS", "ORDER_ID", "PLACED");

    sandbox.write(id + ".schema.json", proposed.toString());
    everyMinute("write_mode", "MIRROR", "custom_schema_file_path", id + ".schema.json");
    source("UPDATE orders SET v = 'x' WHERE order_id = 1");
    assertThat(run().table("ORDERS").path("writeMode").asText()).isEqualTo("MIRROR");
    assertThat(run("action", "suggest").body().path("schemaFile")).isEqualTo(proposed);
  }
}
