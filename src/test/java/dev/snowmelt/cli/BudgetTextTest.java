package dev.snowmelt.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the commands say of a budget. */
class BudgetTextTest {
  private static final String STATUS =
      """
      {'transfer': 's', 'health': 'PACED',
       'monthToDate': {'bigqueryDollars': 1.005, 'egressDollars': 0.094, 'warehouseDollars': 22.394},
       'budget': {'dollars': 200, 'fullScheduleDollars': 730.5, 'pacedDollars': 182.25, 'met': true},
       'tables': [{'table': 'CHEAP', 'health': 'CURRENT'},
         {'table': 'COSTLY', 'health': 'PACED', 'pace': {'waitSeconds': 16200,
          'nextBatchAt': '2026-03-01T10:00:00Z', 'fullScheduleDollars': 729, 'freedAtDollars': 731}}]}
      """;
  private static final String PACE =
      "COSTLY: To keep to the budget, its next batch is due at 2026-03-01 10:00:00 UTC. The wait is 4 hours 30 minutes."
          + " On the full schedule it would cost about $729.00 a month. With a monthly_budget of 731 it would not wait.";

  private static final Launch LAUNCH = Launch.of(List.of("snowmelt"), "--project", "p");

  private static JsonNode json(String text) throws IOException {
    return new ObjectMapper().readTree(text.replace('\'', '"'));
  }

  private static String printed(List<String> lines) {
    return Text.printable(String.join("\n", lines));
  }

  @Test
  void statusSaysWhenAPacedTableIsDueAndTakesItAsHealthy() throws IOException {
    assertThat(new Answer(json(STATUS)).exitCodeByHealth()).isZero();
    assertThat(printed(new ReportText(LAUNCH).report(json(STATUS))))
        .containsPattern("COSTLY +PACED")
        .contains(PACE);
  }

  @Test
  void costSaysWhatWaitsAndWhatWouldFreeIt() throws IOException {
    for (String out :
        List.of(
            printed(new CostText(LAUNCH).transfer(json(STATUS))),
            printed(new CostText(LAUNCH).transfers(json("{'transfers': [" + STATUS + "]}"))))) {
      assertThat(out)
          .contains(
              "s: The monthly_budget is $200.00",
              "$730.50 on the full schedule, and about $182.25 with the waits",
              PACE,
              "\n  snowmelt suggest s --project p")
          .doesNotContain("CHEAP:");
    }
  }

  @Test
  void aTotalIsTheSumOfItsPartsAsTheyAreShown() throws IOException {
    assertThat(printed(new CostText(LAUNCH).transfer(json(STATUS))))
        .containsPattern("This month +\\$23.48 +\\$1.00 +\\$0.09 +\\$22.39");
  }

  @Test
  void aDirectionMarkIsSpelledOutAndKeepsTheColumnsInLine() throws IOException {
    assertThat(printed(new ReportText(LAUNCH).report(json(STATUS.replace("COSTLY", "A\u202E")))))
        .contains("CHEAP      CURRENT\nA[U+202E]  PACED", "A[U+202E]: To keep");
  }
}
