package dev.snowmelt.action.check;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.Scenario;
import dev.snowmelt.table.WriteMode;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class CostEstimateTest extends Scenario {
  /** About 40 MiB, so that its bill is above BigQuery's minimums. */
  private static final String ROWS =
      "SELECT SEQ8() id, '2025-01-01'::DATE day, MD5(SEQ8()::VARCHAR) || REPEAT('x', 4000) v FROM TABLE(GENERATOR(ROWCOUNT => 10000))";

  @Test
  void aMirrorOf100GibibytesEvery15Minutes() {
    var model =
        new CostModel(100L << 30, WriteMode.MIRROR, 0, CostModel.Partitions.NONE, true, 2880);
    assertThat(model.dollars()).isCloseTo(3516, withinPercentage(0.1));
    assertThat(model.with(CostModel.Partitions.KNOWN).dollars())
        .isCloseTo(35.16, withinPercentage(0.1));
  }

  @Test
  void aCostlyMirrorIsEstimatedAsItIsBilledAndToldWhatWouldCutThat() {
    source("CREATE TABLE t CHANGE_TRACKING = TRUE AS " + ROWS);
    everyMinute("MIRROR");
    run();
    source("UPDATE t SET v = 'x' WHERE id = 1");
    double billed = run().table("T").path("bytesBilled").asDouble() * 43_200 / (1L << 40) * 6.25;

    JsonNode finding = estimates().get(1);

    String message = finding.path("message").asText();
    assertThat(finding.path("level").asText()).isEqualTo("WARNING");
    assertThat(Double.parseDouble(message.replaceAll("About \\$(\\d+) .*", "$1")))
        .isCloseTo(billed, withinPercentage(15));
    assertThat(message).contains("if it changes before each of 43,200 runs", "all of it");
    assertThat(finding.path("fix").asText())
        .containsSubsequence("every 1 hours", "such as DAY", "PARTITIONING", "primary key")
        .doesNotContain("CHANGE_TRACKING");
  }

  @Test
  void anUntrackedTableIsToldToTrackChanges() {
    source("CREATE TABLE t AS " + ROWS);
    everyMinute("APPEND");
    run();

    assertThat(estimates().get(1).path("fix").asText())
        .contains("\"T\" SET CHANGE_TRACKING = TRUE");
  }

  @Test
  void manyTablesGetATotalAndOnlyTheCostliestAFindingEach() {
    for (int i = 0; i < 22; i++) {
      source("CREATE TABLE t" + i + "(id INT) CHANGE_TRACKING = TRUE");
    }
    source("CREATE VIEW w AS SELECT 1 n");
    configure("write_mode", "MIRROR");

    List<JsonNode> estimates = estimates();

    assertThat(estimates).hasSize(21).allMatch(found -> found.path("level").asText().equals("OK"));
    assertThat(estimates.get(0).path("message").asText())
        .contains("22 table(s)", "30 runs", "The costliest 20", "Left out: 1 view");
    assertThat(estimates.get(1).path("message").asText()).contains("4 times its size in Snowflake");
    assertThat(estimates.get(1).hasNonNull("fix")).isFalse();
  }

  private void everyMinute(String mode) {
    configure("write_mode", mode);
    extend("'schedule': '* * * * *'");
  }

  /** The total first. */
  private List<JsonNode> estimates() {
    return run("action", "check")
        .body()
        .path("findings")
        .valueStream()
        .filter(finding -> finding.path("message").asText().contains(" a month"))
        .sorted(Comparator.comparing(f -> !f.path("subject").asText().equals("cost")))
        .toList();
  }
}
