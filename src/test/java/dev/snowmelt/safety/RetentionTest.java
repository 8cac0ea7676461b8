package dev.snowmelt.safety;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Counter;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Changes are read before they expire, and appended rows survive when they were not. */
class RetentionTest extends Scenario {
  @ParameterizedTest
  @CsvSource({
    "every 24 hours, false, true",
    "every 25 hours, false, true",
    "every 26 hours, false, false",
    "every 24 hours, true, false"
  })
  void resumeRunsATableWhoseChangesExpireBeforeTheScheduleComes(
      String schedule, boolean disabled, boolean runs) {
    start();
    extend("'schedule': '%s', 'disabled': %s".formatted(schedule, disabled));
    source("INSERT INTO t VALUES (3, 'c')");

    advance(Duration.ofHours(22).plusMinutes(55));
    assertThat(run("action", "resume").tables()).isEmpty();
    advance(Duration.ofMinutes(10));
    run("action", "resume");

    assertThat(rows("T")).hasSize(runs ? 3 : 2);
    assertThat(cost(Counter.SNOWFLAKE_STATEMENTS, () -> run("action", "resume"))).isZero();
  }

  @Test
  void eachCopyThatLapsedRetentionForcesKeepsTheAppendedRows() {
    source(
        "CREATE TABLE t(id INT, placed DATE) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1, '2026-01-01'), (2, '2026-01-02'), (3, '2026-01-03')");
    configure(
        "custom_schema_file_path",
        schemaFile(
            "{'originalName': 'T', 'columns': [{'originalName': 'PLACED', 'usageType': ['PARTITIONING']}]}"));
    run();

    // The second of these copies replaces only one partition.
    for (int purged = 1; purged <= 2; purged++) {
      source("DELETE FROM t WHERE id = " + purged);
      advance(Duration.ofDays(2));
      String snapshot = run().moved("T", "FULL RETENTION_EXPIRED").path("preservedAs").asText();
      assertThat(rows(snapshot)).contains(purged + "|2026-01-0" + purged);
    }
  }
}
