package dev.snowmelt.safety;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.Scenario;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Firestore is restored from a backup, so that the destination is ahead of the state. */
class RestoredStateTest extends Scenario {
  /** Gives what restores the transfer's documents as they are now. */
  private Runnable backUp() {
    var documents = Map.copyOf(sandbox.firestore().documents("snowmelt_transfers/" + id));
    return () -> {
      loseState();
      documents.forEach(sandbox.firestore()::put);
      advance(Duration.ofMinutes(5));
    };
  }

  @ParameterizedTest
  @ValueSource(strings = {"APPEND", "MIRROR"})
  void theTableIsCopiedInFullAndItsRowsAreKept(String mode) {
    start("write_mode", mode);
    Runnable restore = backUp();
    source("INSERT INTO t VALUES (3, 'c'), (4, 'd')");
    run();
    source("DELETE FROM t WHERE id = 4");
    restore.run();

    JsonNode entry = run().moved("T", "FULL DESTINATION_CHANGED");

    assertThat(rows("T")).containsExactlyInAnyOrder("1|a", "2|b", "3|c");
    assertThat(rows(entry.path("preservedAs").asText())).contains("4|d");
    destination("UPDATE DS.T SET V = 'mine' WHERE ID = 1");
    source("INSERT INTO t VALUES (5, 'e')");
    run().moved("T", "INCREMENTAL");
  }

  /** The backup is taken while the batch waits for the job whose id has this in it. */
  @ParameterizedTest
  @CsvSource({"_load, false", "_apply, false", "_load, true", "_apply, true"})
  void aBatchInTheBackupIsNotAppliedAgain(String job, boolean rebuild) {
    start("write_mode", "MIRROR", "on_schema_change", "EVOLVE");
    source("INSERT INTO t VALUES (3, 'c')");
    if (rebuild) {
      source("ALTER TABLE t DROP COLUMN v");
    }
    var held =
        sandbox
            .bigQuery()
            .faults()
            .holdJobs(
                sent ->
                    sent.at("/jobReference/jobId").asText().contains(job)
                        && sent.toString().contains(id));
    try (held) {
      call("maxSeconds", 3).is(202);
    }
    Runnable restore = backUp();
    run();
    source("INSERT INTO t (id) VALUES (4)");
    run();
    restore.run();

    run().moved("T", "FULL DESTINATION_CHANGED");

    assertThat(rows("T")).hasSize(4);
  }

  /** The job has been sent, and no call has seen it end. */
  @ParameterizedTest
  @CsvSource({"APPEND, true", "MIRROR, true", "APPEND, false"})
  void anIncrementThatNoCallSawEndIsNotAppliedTwice(String mode, boolean endsFirst) {
    start("write_mode", mode);
    Runnable restore = backUp();
    source("INSERT INTO t VALUES (3, 'c')");
    var first = new AtomicReference<String>();
    var held =
        sandbox
            .bigQuery()
            .faults()
            .holdJobs(
                sent -> {
                  String job = sent.at("/jobReference/jobId").asText();
                  return job.contains("_apply")
                      && sent.toString().contains(id)
                      && first.updateAndGet(seen -> seen == null ? job : seen).equals(job);
                });
    try (held) {
      call("maxSeconds", 3).is(202);
      restore.run();
      if (!endsFirst) {
        call("maxSeconds", 3).is(202);
      }
    }
    advance(Duration.ofMinutes(5));
    run().moved("T", "FULL DESTINATION_CHANGED");
    assertThat(rows("T")).containsExactlyInAnyOrder("1|a", "2|b", "3|c");
  }

  @Test
  void aLabelThatBigQueryRefusesIsNotedAndStopsNothing() {
    start("write_mode", "MIRROR");
    source("INSERT INTO t VALUES (3, 'c')");
    var denied = sandbox.bigQuery().faults().denyMethod("tables.patch");

    try (denied) {
      assertThat(run().moved("T", "INCREMENTAL").path("notes").toString())
          .contains("bigquery.tables.update", "snowmelt_watermark");
    }

    run().moved("T", "UNCHANGED");
  }
}
