package dev.snowmelt.safety;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.Scenario;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A table that can no longer be seen does not pass for fresh. */
class MissingTableTest extends Scenario {
  private static final Duration GRACE = Duration.ofMinutes(10);

  /** Copies T and OTHER, and then rebuilds T, which drops the role's grant on it. */
  private void loseTheGrant(String kind, Object... params) {
    source("CREATE " + kind + " t AS SELECT 1 id", "CREATE TABLE other AS SELECT 1 id");
    String role =
        roleWith(
            "USAGE ON DATABASE MY_DB",
            "USAGE ON SCHEMA MY_DB." + id,
            "SELECT ON " + kind + " t",
            "SELECT ON TABLE other");
    configure(ArrayUtils.addAll(params, "role", role));
    run();
    source("CREATE OR REPLACE " + kind + " t AS SELECT 7 id");
  }

  private int storedTables() {
    return sandbox.firestore().documents("snowmelt_transfers/" + id + "/tables/").size();
  }

  @ParameterizedTest
  @ValueSource(strings = {"TABLE", "VIEW"})
  void itIsNotedThenFailsUntilTheStatementsInTheMessageAreRun(String kind) {
    loseTheGrant(kind);
    assertThat(run().notes()).contains("hidden from the role", "[T]");
    advance(GRACE.minusMinutes(1));
    run();
    advance(Duration.ofMinutes(1));

    call("action", "plan").failed("T", "SOURCE_MISSING");
    call().failed("T", "SOURCE_MISSING", "forget", "on_missing_table");
    String message = call().failed("T", "SOURCE_MISSING").at("/error/message").asText();

    Pattern.compile("GRANT [^;]+")
        .matcher(message)
        .results()
        .forEach(grant -> source(grant.group()));
    assertThat(run().notes()).isEmpty();
    assertThat(rows("T")).containsExactly("7");
  }

  @Test
  void theTenMinutesStartAgainOnceTheTableHasBeenSeen() {
    start();
    source("ALTER TABLE t RENAME TO t__dbt_backup");
    run();
    source("ALTER TABLE t__dbt_backup RENAME TO t");
    run().moved("T", "UNCHANGED");
    advance(GRACE);
    source("DROP TABLE t");

    assertThat(run().notes()).contains("[T]");
  }

  @Test
  void aViewThatIsLeftOutIsNeitherMissingNorOverdueEvenIfItWasCopied() {
    source(
        "CREATE TABLE t AS SELECT 1 id",
        "CREATE TABLE turned AS SELECT 1 id",
        "CREATE VIEW w AS SELECT * FROM t",
        "CREATE VIEW gone AS SELECT * FROM t");
    configure();
    run();
    configure("include_views", false);
    source(
        "CREATE MATERIALIZED VIEW later AS SELECT * FROM t",
        "DROP VIEW gone",
        "DROP TABLE turned",
        "CREATE VIEW turned AS SELECT 2 id",
        "UPDATE t SET id = 2");
    run();
    advance(Duration.ofDays(3));

    assertThat(run().tables()).containsExactly("T");

    assertThat(rows("W")).containsExactly("1");
    assertThat(call("action", "check").findings("ERROR")).isEmpty();
    String status = request("GET", "/transfers/" + id, "", Map.of()).body();
    assertThat(status).contains("CURRENT").doesNotContain("OVERDUE", "MISSING");
  }

  @Test
  void checkNamesItAtOnce() {
    loseTheGrant("TABLE");

    assertThat(call("action", "check").is(500).findings("ERROR"))
        .contains("T was copied, but the role cannot see it")
        .containsSubsequence(
            "GRANT SELECT ON FUTURE TABLES IN DATABASE",
            "SHOW FUTURE GRANTS IN SCHEMA",
            "If that lists a grant on TABLE",
            "GRANT SELECT ON FUTURE TABLES IN SCHEMA");
  }

  @Test
  void keepLeavesItANoteAndDeletesItsStateAfter30Days() {
    loseTheGrant("TABLE", "on_missing_table", "KEEP", "custom_schema_file_path", keyed());
    run();
    advance(Duration.ofDays(29));
    assertThat(run().notes()).contains("[T]");
    assertThat(run("action", "check").findings("WARNING")).contains("T was copied");
    assertThat(storedTables()).isEqualTo(2);

    advance(Duration.ofDays(2));
    run();

    assertThat(storedTables()).isEqualTo(1);
    assertThat(run().tables()).containsExactly("OTHER");
    assertThat(rows("T")).containsExactly("1");
  }

  @Test
  void aStateIsKeptWhileARuleWouldBeRefusedWithoutIt() {
    start("on_missing_table", "KEEP", "exclude_columns", List.of("T.V"));
    source("DROP TABLE t");
    run();
    advance(Duration.ofDays(31));
    run();

    assertThat(run().notes()).contains("[T]");
  }

  @Test
  void forgetEndsTheFailureAndKeepsTheDestination() {
    loseTheGrant("TABLE");
    run();
    advance(GRACE);
    call().failed("T", "SOURCE_MISSING");

    run("action", "forget", "tables", List.of("t"));

    assertThat(run().tables()).containsExactly("OTHER");
    assertThat(storedTables()).isEqualTo(1);
    assertThat(rows("T")).containsExactly("1");
  }

  @Test
  void aForgottenTableThatStillExistsIsCopiedAgainAfterASnapshot() {
    start();
    source("DELETE FROM t WHERE id = 1");
    run("action", "forget", "tables", List.of("T"));

    JsonNode entry = run().moved("T", "FULL FIRST_RUN");

    assertThat(rows(entry.path("preservedAs").asText())).containsExactlyInAnyOrder("1|a", "2|b");
  }

  @Test
  void forgetNeedsTheNamesOfStoredTables() {
    start();

    call("action", "forget").refused(400, "BAD_REQUEST", "tables is required");
    call("action", "forget", "tables", List.of("T", "NOTHING"))
        .refused(400, "BAD_REQUEST", "NOTHING");
    assertThat(storedTables()).isEqualTo(1);
  }

  @Test
  void aTableThatLeavesThePatternsIsNeverMissing() {
    start();
    source("CREATE TABLE other(id INT)", "DROP TABLE t");
    configure("table_name_patterns", "other");
    run();
    advance(GRACE);

    assertThat(run().notes()).contains("No longer in the patterns");
  }

  @Test
  void patternsThatMatchNothingFailTheCall() {
    source("CREATE TABLE t(id INT)", "CREATE TABLE u(id INT)");
    configure("table_name_patterns", "t,u");

    call().refused(400, "INVALID_CONFIG", "table_name_patterns", "[\"t\",\"u\"]");
    call("action", "plan").refused(400, "INVALID_CONFIG", "table_name_patterns");
    assertThat(call("action", "check").is(500).findings("ERROR")).contains("table_name_patterns");
  }
}
