package dev.snowmelt.fidelity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Counter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Snowflake's errors get their real cause, whatever the user's names and settings are. */
class SnowflakeErrorsTest extends Scenario {
  @Test
  void aWordInABucketsNameDoesNotMakeAHistoryError() {
    source("CREATE TABLE t AS SELECT 1 id");
    configure("staging_gcs_uri", "gs://clickstream-elsewhere/");

    long unloads =
        cost(
            Counter.UNLOADS,
            () ->
                assertThat(call().toString())
                    .contains("clickstream-elsewhere")
                    .doesNotContain("KEEPS_RESTARTING"));

    assertThat(unloads).isLessThanOrEqualTo(1);
  }

  @Test
  void aSuspendedWarehouseThatCannotResumeGetsTheStatementThatLetsIt() {
    source(
        "CREATE TABLE t AS SELECT 1 id",
        "CREATE WAREHOUSE " + id + " AUTO_RESUME = FALSE INITIALLY_SUSPENDED = TRUE");
    configure("warehouse", id);

    assertThat(call().toString()).contains("WAREHOUSE_UNAVAILABLE", "SET AUTO_RESUME = TRUE;");

    source("ALTER WAREHOUSE " + id + " SET AUTO_RESUME = TRUE");
    run().moved("T", "FULL FIRST_RUN");
  }

  @Test
  void aBrokenViewFailsAloneWithWhatSnowflakeSaidOfIt() {
    source(
        "CREATE TABLE gone AS SELECT 1 id",
        "CREATE TABLE t AS SELECT 1 id",
        "CREATE VIEW orphan AS SELECT * FROM gone",
        "CREATE VIEW narrow AS SELECT * FROM t",
        "DROP TABLE gone",
        "ALTER TABLE t ADD COLUMN more INT");
    configure();

    Answer answer = call();

    answer.failed("ORPHAN", "SNOWFLAKE_ERROR", "'GONE' does not exist", "CREATE OR REPLACE VIEW");
    answer.failed("NARROW", "SNOWFLAKE_ERROR", "declared 1 column(s)", "CREATE OR REPLACE VIEW");
    answer.moved("T", "FULL FIRST_RUN");
    assertThat(answer.toString()).doesNotContain("GRANT SELECT");
    assertThat(call("action", "check").toString()).contains("'GONE' does not exist");
  }

  @ParameterizedTest
  @CsvSource({
    "The billing account for the owning project is disabled in state closed, SNOWFLAKE_ERROR",
    "sf@example.com does not have storage.objects.create access, PERMISSION_DENIED"
  })
  void aStageFailsForMoreThanMissingAccess(String cause, String code) {
    source("CREATE TABLE t AS SELECT 1 id");
    configure();
    sandbox
        .snowflake()
        .failNext("COPY INTO", 91003, "Failure using stage area. Cause: [" + cause + "]");

    call().failed("T", code, cause);
  }
}
