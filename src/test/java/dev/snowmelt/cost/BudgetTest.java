package dev.snowmelt.cost;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ObjectArrays;
import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A budget slows the costly tables of plain runs, and nothing else. */
class BudgetTest extends Scenario {
  private int hour;

  /** Only egress costs anything, and a change of COSTLY costs about a dollar. */
  private void budget(Object dollars, Object... more) {
    Object[] params = {
      "write_mode",
      "MIRROR",
      "monthly_budget",
      dollars,
      "prices",
      Map.of("bigquery_tib", 0, "credit", 0, "egress_tb", 15_000_000)
    };
    configure(ObjectArrays.concat(params, more, Object.class));
    extend("'schedule': 'every 1 hours'");
  }

  private void begin(Object dollars) {
    source(
        "CREATE TABLE cheap(id INT) CHANGE_TRACKING = TRUE",
        "CREATE TABLE costly CHANGE_TRACKING = TRUE AS SELECT MD5(SEQ8()::VARCHAR) v, 'x' w, 0::INT build FROM TABLE(GENERATOR(ROWCOUNT => 1000))");
    budget(dollars);
    run();
    nextHour().moved("COSTLY", "INCREMENTAL");
  }

  private Answer nextHour() {
    advance(Duration.ofHours(1));
    hour++;
    source(
        "UPDATE costly SET v = MD5(v), build = " + hour, "INSERT INTO cheap VALUES (" + hour + ")");
    return run();
  }

  private Answer status() {
    return new Answer(200, Json.parse(request("GET", "/transfers/" + id, "", Map.of()).body()));
  }

  @Test
  void aWaitingTableKeepsItsWatermarkAndLaterGetsEveryChange() {
    begin(200);
    JsonNode watermark = status().table("COSTLY").path("watermark");

    Answer held = nextHour();
    held.moved("CHEAP", "INCREMENTAL");
    assertThat(held.moved("COSTLY", "PACED").path("watermark")).isEqualTo(watermark);
    run("action", "plan").moved("COSTLY", "PACED");
    JsonNode waiting = status().table("COSTLY");
    assertThat(waiting.path("health").asText()).isEqualTo("PACED");
    assertThat(waiting.at("/pace/fullScheduleDollars").asDouble()).isGreaterThan(200);
    assertThat(run("action", "check").findings("WARNING"))
        .contains("COSTLY: It waits", "Raise monthly_budget to");

    String page = "/transfers/" + id;
    Map<String, String> browser = Map.of("Accept", "text/html");
    assertThat(request("GET", page, "", browser).body())
        .contains("health paced", "next batch in", "$200.00 a month", "with the waits")
        .doesNotContain("health overdue");
    assertThat(request("GET", page + "/tables/COSTLY", "", browser).body())
        .contains("its next batch is due at", "On the full schedule");

    Instant due = Instant.parse(waiting.at("/pace/nextBatchAt").asText());
    while (nextHour().table("COSTLY").path("mode").asText().equals("PACED")) {
      assertThat(status().table("COSTLY").path("health").asText()).isEqualTo("PACED");
      assertThat(sandbox.clock().now()).isBefore(due.plus(Duration.ofMinutes(5)));
    }
    assertThat(hour).isBetween(3, 10);
    assertThat(rows("COSTLY")).allMatch(row -> row.endsWith("|" + hour));
    assertVerified();
  }

  @ParameterizedTest
  @ValueSource(strings = {"requestId", "tables", "full", "a rule", "a larger budget"})
  void theseNeverWait(String cause) {
    begin(200);
    nextHour().moved("COSTLY", "PACED");

    switch (cause) {
      case "requestId" -> run("requestId", "now");
      case "tables" -> run("tables", List.of("COSTLY"));
      case "full" -> run("full", true);
      case "a rule" -> {
        budget(200, "exclude_columns", List.of("*.W"));
        run();
      }
      default -> {
        budget(100_000);
        run();
      }
    }

    assertThat(rows("COSTLY")).allMatch(row -> row.endsWith("|2"));
    assertThat(status().table("COSTLY").path("health").asText()).isEqualTo("CURRENT");
  }

  @Test
  void aPausedTableTakesNoneOfTheBudget() {
    begin(200);
    assertThat(status().body().at("/budget/fullScheduleDollars").asDouble()).isGreaterThan(200);

    budget(
        200, "custom_schema_file_path", schemaFile("{'originalName': 'COSTLY', 'paused': true}"));

    assertThat(status().body().at("/budget/fullScheduleDollars").asDouble()).isLessThan(200);
  }

  @Test
  void aBudgetThatCannotHoldWarnsAndNoTableWaitsPastHalfOfItsRetention() {
    begin(1);
    while (nextHour().table("COSTLY").path("mode").asText().equals("PACED")) {
      assertThat(hour).isLessThanOrEqualTo(12);
    }

    assertThat(hour).isEqualTo(13);
    assertThat(status().table("COSTLY").path("mode").asText()).isEqualTo("INCREMENTAL");
    assertThat(status().body().path("warnings").toString()).contains("monthly_budget");
    assertThat(stack.log())
        .anyMatch(line -> line.contains("\"overBudget\":true") && line.contains("\"" + id + "\""));
  }
}
