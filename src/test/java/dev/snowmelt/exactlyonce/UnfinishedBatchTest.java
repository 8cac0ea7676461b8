package dev.snowmelt.exactlyonce;

import static dev.snowmelt.exactlyonce.CallControl.APPLY;
import static dev.snowmelt.exactlyonce.CallControl.LOAD;
import static dev.snowmelt.exactlyonce.CallControl.UNLOAD;
import static dev.snowmelt.exactlyonce.CallControl.storing;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Buckets;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.state.Owner;
import dev.snowmelt.state.Step;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Batches that outlive their call, and what may happen to them before the next. */
class UnfinishedBatchTest extends Scenario {
  @RegisterExtension final CallControl control = new CallControl(this);
  private final TransferResources resources = new TransferResources(this);
  private final SampleTables sample = new SampleTables(this);

  UnfinishedBatchTest() {
    super(CallControl.stack());
  }

  @Test
  void eachCallReattachesToTheWorkOfTheLast() {
    sample.startAppend();
    Runnable fourCalls =
        () -> {
          control.leaveUnloading();
          try (var unused = sandbox.bigQuery().faults().holdJobs(resources.jobs("_load"))) {
            control.cutOffAfter(LOAD);
          }
          control.leaveApplying();
          run().moved("T", "INCREMENTAL");
        };
    assertThat(cost(Counter.UNLOADS, fourCalls)).isOne();
    sample.assertAppendedOnce();
    assertThat(resources.leftovers()).isEmpty();
  }

  @Test
  void noTableStarvesWhenEachCallHasTimeForOneUnload() {
    List<String> tables = List.of("A", "B", "C");
    sample.create(tables);
    configure("max_parallel_tables", 1);
    control.platform().useThreads();
    run();
    for (int key = 2; key < 6; key++) {
      for (String table : tables) {
        source("INSERT INTO " + table + " VALUES (" + key + ", 'b')");
      }
      // The fourth call ends the run: every table then has the rows from before the first.
      control.after(storing(Step.Loading.class), control.platform()::useUpTime);
      call().is(key < 5 ? 202 : 200);
    }
    tables.forEach(table -> assertThat(rows(table)).contains("2|b").doesNotHaveDuplicates());
  }

  @Test
  void aFullTransferThatTakesSeveralCallsCopiesEachTableOnce() {
    List<String> tables = List.of("A", "B", "C");
    sample.create(tables);
    configure("max_parallel_tables", 1, "ingestion_mode", "FULL");
    Runnable calls =
        () -> {
          tables.forEach(table -> control.cutOffAfter(storing(Step.Loading.class)));
          run();
        };

    assertThat(cost(Counter.UNLOADS, calls)).isEqualTo(3);
    tables.forEach(table -> source("INSERT INTO " + table + " VALUES (2, 'b')"));
    assertThat(cost(Counter.UNLOADS, this::run)).isEqualTo(3);
  }

  @Test
  void aRequestForFullSurvivesAnOlderBatchAndTimeRunningOut() {
    sample.startAppend();
    control.cutOffAfter(storing(Step.Loading.class));
    control.cutOffAfter(call -> call.body().contains("SHOW COLUMNS"), "full", true);
    run().moved("T", "FULL REQUESTED");
    run().moved("T", "UNCHANGED");
    sample.assertAppendedOnce();
  }

  @Test
  void aRoutineFullCopyThatWasJustFinishedIsRepeatedOnlyIfItsDestinationIsGone() {
    sample.startAppend("ingestion_mode", "FULL");
    control.leaveApplying();
    assertThat(cost(Counter.WAREHOUSE_STATEMENTS, this::run)).isZero();

    source("INSERT INTO t VALUES (4, 'd')");
    control.leaveApplying();
    destination("DROP TABLE DS.T");
    run();

    assertThat(rows("T")).containsExactlyInAnyOrder("1|a", "2|b", "3|c", "4|d");
  }

  @Test
  void expiredFilesAndAnExpiredWorkTableEachCostAnotherUnload() {
    sample.startAppend();
    control.cutOffAfter(storing(Step.Loading.class));
    resources.expireFiles();
    control.before(APPLY, resources::expireWorkTables);
    assertThat(cost(Counter.UNLOADS, () -> run().moved("T", "INCREMENTAL"))).isEqualTo(2);
    sample.assertAppendedOnce();
    assertThat(resources.leftovers()).isEmpty();
  }

  @Test
  void aRebuiltTableThatExpiredBeforeItWasCopiedRestartsTheBatch() {
    start("write_mode", "MIRROR", "on_schema_change", "EVOLVE");
    source("ALTER TABLE t DROP COLUMN v");
    control.before(
        storing(Step.Applying.class),
        () -> {
          resources.expireWorkTables();
          control.takeOver().moved("T", "FULL SCHEMA_CHANGED");
        });
    call().is(202);
    assertThat(rows("T")).containsExactlyInAnyOrder("1", "2");
  }

  @Test
  void anExpiredQueryResultRestartsTheBatch() {
    sample.startAppend();
    source("ALTER TABLE t SET DATA_RETENTION_TIME_IN_DAYS = 3");
    control.before(
        storing(Step.Loading.class),
        () -> {
          advance(Duration.ofHours(25));
          assertThat(cost(Counter.UNLOADS, () -> run().moved("T", "INCREMENTAL"))).isOne();
        });
    call().is(202);
    sample.assertAppendedOnce();
  }

  @Test
  void aStoredApplyIdIsSettledEvenIfAllElseHasExpired() {
    sample.startAppend();
    control.leaveApplying();
    resources.expireFiles();
    resources.expireWorkTables();
    assertThat(cost(Counter.UNLOADS, () -> run().moved("T", "INCREMENTAL"))).isZero();
    sample.assertAppendedOnce();
  }

  @Test
  void aConfigurationEditDropsABatchThatHasNotBeenApplied() {
    sample.startAppend();
    control.cutOffAfter(storing(Step.Loading.class));
    configure("exclude_columns", List.of("T.V"));
    JsonNode entry = run().moved("T", "FULL CONFIG_CHANGED");
    assertThat(rows("T")).containsExactlyInAnyOrder("1", "2", "3");
    assertThat(entry.at("/rows/inserted").asInt()).as("rows of all batches").isEqualTo(3);
    assertThat(resources.leftovers()).isEmpty();
  }

  @Test
  void aConfigurationEditSettlesABatchThatMayHaveBeenApplied() {
    sample.startAppend();
    control.leaveApplying();
    configure("max_file_size_mb", 64);
    run().moved("T", "INCREMENTAL");
    sample.assertAppendedOnce();
  }

  @Test
  void tablesThatMoveBetweenTheSurveyAndTheUnloadAreSurveyedAgain() {
    List<String> tables = List.of("replaced", "swapped", "extended", "narrowed", "dropped");
    sample.create(List.of("spare"));
    source("UPDATE spare SET v = 'spare'");
    sample.create(tables);
    configure("table_name_patterns", ".*ed", "on_schema_change", "EVOLVE");
    run();
    tables.forEach(table -> source("INSERT INTO " + table + " VALUES (2, 'b')"));
    source("INSERT INTO spare VALUES (7, 'spare')");
    control.before(
        UNLOAD,
        () ->
            source(
                "CREATE OR REPLACE TABLE replaced AS SELECT 9 AS id, 'new' AS v",
                "ALTER TABLE swapped SWAP WITH spare",
                "ALTER TABLE extended ADD COLUMN w VARCHAR DEFAULT 'w'",
                "ALTER TABLE narrowed DROP COLUMN v",
                "DROP TABLE dropped"));
    var answer = run();
    answer.moved("REPLACED", "FULL TABLE_REPLACED");
    answer.moved("SWAPPED", "FULL TABLE_REPLACED");
    answer.moved("EXTENDED", "FULL SCHEMA_CHANGED");
    answer.moved("NARROWED", "FULL SCHEMA_CHANGED");
    assertThat(rows("REPLACED")).containsExactly("9|new");
    assertThat(rows("SWAPPED")).containsExactlyInAnyOrder("1|spare", "7|spare");
    assertThat(rows("EXTENDED")).containsExactlyInAnyOrder("1|a|w", "2|b|w");
    assertThat(rows("NARROWED")).containsExactlyInAnyOrder("1", "2");
    assertThat(rows("DROPPED")).containsExactly("1|a");
  }

  @Test
  void theSweeperTakesOnlyWhatIsItsOwnAndOldAndOfNoBatch() {
    sample.create(List.of("other"));
    sample.startAppend("table_name_patterns", "t;other");
    control.cutOffAfter(storing(Step.Loading.class));
    String live = resources.files().get(0);
    String liveBatch = Splitter.on('/').splitToList(live).get(2);
    String own = Owner.prefix(id, TableId.of("T"));
    String foreign = Owner.prefix(id + "x", TableId.of("T"));
    String old = "a".repeat(32);
    String young = "b".repeat(32);
    List<String> kept = new ArrayList<>(List.of(live));
    leaveFile(resources.stagingFolder() + old + "/data");
    leaveWorkTable(own + old);
    kept.add(leaveFile(resources.stagingFolder() + "notes/mine.txt"));
    kept.add(leaveWorkTable(own + liveBatch));
    kept.add(leaveWorkTable(foreign + old));
    kept.add(leaveWorkTable("mine"));
    String neighbour = leaveFile("snowmelt/" + id + "x/" + old + "/data");
    advance(Duration.ofHours(25));
    kept.add(leaveFile(resources.stagingFolder() + young + "/data"));
    kept.add(leaveWorkTable(own + young));

    run("tables", List.of("other"));
    assertThat(resources.leftovers()).containsExactlyInAnyOrderElementsOf(kept);
    assertThat(sandbox.buckets().get(Buckets.STAGING, neighbour)).isPresent();
  }

  @CanIgnoreReturnValue
  private String leaveFile(String name) {
    sandbox.buckets().put(Buckets.STAGING, name, new byte[1]);
    return name;
  }

  @CanIgnoreReturnValue
  private String leaveWorkTable(String name) {
    destination("CREATE TABLE " + id + "_snowmelt." + name + " (c0 STRING)");
    return name;
  }
}
