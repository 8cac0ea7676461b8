package dev.snowmelt.plan.budget;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PacingTest {
  private static final Duration PERIOD = Duration.ofMinutes(15);

  /**
   * Each table is the dollars of a batch, the minutes between its batches on the full schedule, and
   * then options. The result is each table's wait in minutes.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # dollars an hour | tables | waits | fits
          5    | 1 15; 0.25 15             | 0 0      | true
          2    | 1 15; 0.25 15             | 60 0     | true
          2    | 1 15; 0.25 15; 0.001 15   | 75 30 0  | true
          1    | 1 15; 2 15                | 120 240  | true
          1    | 4 60; 0.05 15             | 300 0    | true
          1    | 12 1440; 0.1 15           | 0 0      | true
          1    | 1 15 last=3               | 165      | true
          1    | 1 15 last=0.95            | 60       | true
          1    | 1 15 last=1.05            | 60       | true
          1    | 1 15 last=0               | 0        | true
          1    | 100 15; 0.001 15          | 1440 0   | false
          1    | 20 15 longest=720         | 720      | false
          1    | 20 15 longest=10          | 0        | false
          """)
  void costlyTablesWaitAndCheapOnesDoNot(double rate, String tables, String waits, boolean fits) {
    Pacing pacing = pacing(rate * Pacing.HOURS_A_MONTH, tables);

    assertThat(
            pacing.tables().keySet().stream()
                .map(table -> String.valueOf(pacing.waitOf(table).toMinutes()))
                .collect(joining(" ")))
        .isEqualTo(waits);
    assertThat(pacing.fits()).isEqualTo(fits);
    assertThat(pacing.pacedDollars() <= pacing.monthlyBudget() + 1e-6).isEqualTo(fits);
  }

  @Test
  void theBudgetThatIsSaidToFreeATableDoes() {
    String tables = "4 15; 1 15; 0.25 15";
    Pacing tight = pacing(500, tables);
    for (TableId table : tight.tables().keySet()) {
      assertThat(tight.waitOf(table)).isGreaterThan(PERIOD);
      assertThat(pacing((double) tight.budgetThatFrees(table), tables).waitOf(table)).isZero();
    }
  }

  private static Pacing pacing(double budget, String tables) {
    Map<TableId, Pacing.Spend> spends = new TreeMap<>();
    for (String table : Splitter.on("; ").split(tables)) {
      List<String> words = Splitter.on(' ').splitToList(table);
      String option = words.size() > 2 ? words.get(2) : "";
      spends.put(
          TableId.of("T" + spends.size()),
          new Pacing.Spend(
              Double.parseDouble(words.get(0)),
              Double.parseDouble(option.startsWith("last=") ? option.substring(5) : words.get(0)),
              Duration.ofMinutes(Long.parseLong(words.get(1))),
              Duration.ofMinutes(
                  option.startsWith("longest=") ? Long.parseLong(option.substring(8)) : 1440)));
    }
    return Pacing.of(budget, PERIOD, spends);
  }
}
