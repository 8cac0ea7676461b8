package dev.snowmelt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.sandbox.core.Counter;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Proof that a copy is right. */
@Tag("slow")
class VerifyTest extends Scenario {
  private JsonNode verified(String table) {
    return run("action", "verify").table(table).path("verification");
  }

  @Test
  void equalityIsJudgedAtTheWatermark() {
    start("write_mode", "UPSERT");
    source("INSERT INTO t VALUES (3, 'later')", "UPDATE t SET v = 'x'");

    assertThat(
            cost(
                Counter.UNLOADS,
                () -> assertThat(verified("T").path("verdict").asText()).isEqualTo("EQUAL")))
        .isZero();
  }

  @Test
  void aCopyThatLacksANewColumnIsNotCalledEqual() {
    start("write_mode", "UPSERT");
    source("ALTER TABLE t ADD COLUMN w INT DEFAULT 1");

    JsonNode proof = verified("T");

    assertThat(proof.path("verdict").asText()).isEqualTo("NOT_COMPARED");
    assertThat(proof.path("explanation").asText()).contains("agrees", "added or dropped W");
  }

  @Test
  void eachKindOfDamageIsFoundAndRepaired() {
    Map<String, String> damage =
        Map.of(
            "CHANGED", "UPDATE DS.CHANGED SET V = 'B' WHERE ID = 2",
            "EMPTIED", "UPDATE DS.EMPTIED SET V = NULL WHERE ID = 2",
            "MISSING", "DELETE FROM DS.MISSING WHERE ID = 2",
            "DOUBLED", "INSERT INTO DS.DOUBLED SELECT * FROM DS.DOUBLED",
            "EXTRA", "INSERT INTO DS.EXTRA (ID) VALUES (NULL)",
            "SWAPPED", "UPDATE DS.SWAPPED SET V = IF(ID = 1, 'b', 'a') WHERE TRUE",
            "NARROWED", "ALTER TABLE DS.NARROWED DROP COLUMN V",
            "DROPPED", "DROP TABLE DS.DROPPED");
    damage
        .keySet()
        .forEach(
            name ->
                source(
                    "CREATE TABLE "
                        + name
                        + " CHANGE_TRACKING = TRUE AS SELECT * FROM VALUES (1, 'a'), (2, 'b') AS v(id, v)"));
    start("write_mode", "MIRROR");
    damage.values().forEach(this::destination);

    Answer found = call("action", "verify");

    damage.keySet().forEach(name -> found.failed(name, "DATA_DIFFERS", "repair"));
    found.failed("CHANGED", "DATA_DIFFERS", "values differ in V.");
    found.failed("MISSING", "DATA_DIFFERS", "1 rows instead of 2");
    found.failed("SWAPPED", "DATA_DIFFERS", "wrong rows");
    assertThat(found.table("T").at("/verification/verdict").asText()).isEqualTo("EQUAL");

    Answer repaired = run("action", "verify", "repair", true);

    assertThat(repaired.table("T").has("mode")).isFalse();
    for (String name : damage.keySet()) {
      repaired.moved(name, "FULL DESTINATION_CHANGED");
      assertThat(rows(name)).containsExactlyInAnyOrder("1|a", "2|b");
    }
  }

  @Test
  void aRepairLetsNoNewColumnThrough() {
    start("write_mode", "UPSERT");
    destination("DELETE FROM DS.T WHERE ID = 1");
    source("ALTER TABLE t ADD COLUMN w INT");

    call("action", "verify", "repair", true).failed("T", "SCHEMA_CHANGED");
  }

  @Test
  void anAppendTableIsNeitherComparedNorRepaired() {
    start();
    source("DELETE FROM t WHERE id = 1", "INSERT INTO t VALUES (3, 'c')");
    run();

    JsonNode proof = run("action", "verify", "repair", true).table("T").path("verification");

    assertThat(proof.path("verdict").asText()).isEqualTo("NOT_COMPARED");
    assertThat(proof.path("explanation").asText()).contains("APPEND");
    assertThat(rows("T")).hasSize(3);
  }

  @Test
  void aTableWhoseWatermarkHasLeftRetentionIsNeitherComparedNorRepaired() {
    start("write_mode", "UPSERT");
    destination("DELETE FROM DS.T WHERE ID = 1");
    advance(Duration.ofDays(2));

    JsonNode proof = run("action", "verify", "repair", true).table("T").path("verification");

    assertThat(proof.path("explanation").asText()).contains("retention");
    assertThat(rows("T")).hasSize(1);
  }

  @Test
  void aChangeThatSnowflakeDoesNotRecordIsFound() {
    start("write_mode", "UPSERT");
    source("ALTER TABLE t DROP COLUMN v", "ALTER TABLE t ADD COLUMN v VARCHAR");
    run().moved("T", "UNCHANGED");

    call("action", "verify").failed("T", "DATA_DIFFERS", "V");
  }

  @Test
  void runsVerifyOnASchedule() {
    start("write_mode", "UPSERT", "verify_every_hours", 4);
    destination("DELETE FROM DS.T WHERE ID = 1");
    advance(Duration.ofHours(3));
    assertThat(cost(Counter.BIGQUERY_JOBS, this::run)).isZero();
    advance(Duration.ofHours(2));

    call().failed("T", "DATA_DIFFERS");
  }

  @Test
  void theFirstTurnComesAPeriodAfterTheFirstCopy() {
    start("write_mode", "MIRROR", "verify_every_hours", 4);
    source("UPDATE t SET v = 'x'");
    assertThat(run().table("T").has("verification")).isFalse();
    advance(Duration.ofHours(4));
    assertThat(run().table("T").at("/verification/verdict").asText()).isEqualTo("EQUAL");
  }

  @Test
  void anEditOfTheDestinationIsVerifiedWithTheNextBatchAtMostOnceADay() {
    start("write_mode", "MIRROR", "verify_every_hours", 168);
    destination("UPDATE DS.T SET V = V WHERE TRUE");
    source("INSERT INTO t VALUES (3, 'c')");
    assertThat(run().table("T").at("/verification/verdict").asText()).isEqualTo("EQUAL");

    destination("DELETE FROM DS.T WHERE ID = 1");
    source("INSERT INTO t VALUES (4, 'd')");
    assertThat(run().table("T").has("verification")).isFalse();
    advance(Duration.ofHours(13));
    run();
    advance(Duration.ofHours(12));
    call().failed("T", "DATA_DIFFERS");
  }

  @Test
  void aViewIsScannedWithoutTheResultCacheInItsTurn() {
    source("CREATE TABLE base AS SELECT 1 id", "CREATE VIEW w AS SELECT * FROM base");
    configure("write_mode", "MIRROR", "table_name_patterns", "W", "verify_every_hours", 4);
    run();
    assertThat(cost(Counter.WAREHOUSE_STATEMENTS, this::run)).isZero();
    advance(Duration.ofHours(4));
    assertThat(cost(Counter.WAREHOUSE_STATEMENTS, this::run)).isEqualTo(1);
    assertThat(cost(Counter.WAREHOUSE_STATEMENTS, this::run)).isZero();
  }

  @Test
  void aTableWithNoTimeTravelIsCopiedAgainInItsTurnIfItDiffers() {
    source("CREATE TABLE t DATA_RETENTION_TIME_IN_DAYS = 0 AS SELECT 1 id, 'a' v");
    configure("write_mode", "MIRROR", "verify_every_hours", 4);
    run();
    source("ALTER TABLE t DROP COLUMN v", "ALTER TABLE t ADD COLUMN v VARCHAR");
    advance(Duration.ofHours(4));
    run().moved("T", "FULL NOT_TRACKABLE");
    assertThat(rows("T")).containsExactly("1|NULL");
  }

  private void runOutOfTime() {
    var held = sandbox.bigQuery().faults().holdJobs(job -> job.toString().contains(id));
    try (held) {
      call("action", "verify", "maxSeconds", 1).is(202);
    }
  }

  @Test
  void anUnfinishedVerificationDoesNotVouchForLaterRows() {
    start("write_mode", "UPSERT");
    runOutOfTime();
    destination("DELETE FROM DS.T WHERE ID = 1");

    Runnable verify = () -> call("action", "verify").failed("T", "DATA_DIFFERS");

    assertThat(cost(Counter.BIGQUERY_JOBS, verify)).isEqualTo(1);
  }

  @Test
  void aVerificationThatOutlivesACallGoesOn() {
    start("write_mode", "UPSERT");
    runOutOfTime();

    assertThat(
            cost(
                Counter.BIGQUERY_JOBS,
                () -> assertThat(verified("T").path("verdict").asText()).isEqualTo("EQUAL")))
        .isZero();
  }
}
