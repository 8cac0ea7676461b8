package dev.snowmelt.exactlyonce;

import static dev.snowmelt.exactlyonce.CallControl.APPLY;
import static dev.snowmelt.exactlyonce.CallControl.UNLOAD;
import static dev.snowmelt.exactlyonce.CallControl.statement;
import static dev.snowmelt.exactlyonce.CallControl.storing;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Call;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.TransferState;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Runs that take several calls: they end, they do their work once, and no other call loses them.
 */
class FinishingTest extends Scenario {
  private static final Predicate<Call> SURVEY = statement("SHOW TABLES");

  @RegisterExtension final CallControl control = new CallControl(this);
  private final TransferResources resources = new TransferResources(this);
  private final SampleTables sample = new SampleTables(this);

  FinishingTest() {
    super(CallControl.stack());
  }

  @Test
  void aRefusedCallDoesNotCancelAnAcceptedRequestForAFullCopy() {
    sample.startAppend();
    control.before(UNLOAD, () -> call("full", true).is(202));
    run().moved("T", "INCREMENTAL");

    call("full", true, "tables", List.of("TYPO")).refused(400, "BAD_REQUEST");
    configure("exclude_columns", List.of("TYPO.V"));
    call("full", true).refused(400, "INVALID_CONFIG");
    configure("settle_seconds", 5);
    call("full", true, "maxSeconds", 5).refused(400, "BAD_REQUEST", "too short");

    run("action", "resume").moved("T", "FULL REQUESTED");
    run().moved("T", "UNCHANGED");
  }

  @Test
  void aRefusedCallDoesNotCancelTheSameRequestThatWasAcceptedMeanwhile() {
    start();
    configure("exclude_columns", List.of("TYPO.V"));
    control.before(SURVEY, () -> call("full", true).is(202));
    call("full", true).refused(400, "INVALID_CONFIG");
    configure();

    run("action", "resume").moved("T", "FULL REQUESTED");
  }

  @Test
  void aFullCopyThatWasAlreadyAppliedDoesNotMeetALaterRequest() {
    start("write_mode", "MIRROR");
    control.cutOffAfter(storing(Step.Loading.class), "full", true);
    control.leaveApplying();
    destination("DELETE FROM DS.T WHERE ID = 1");

    run("full", true, "requestId", "mend").moved("T", "FULL REQUESTED");

    assertThat(rows("T")).containsExactlyInAnyOrder("1|a", "2|b");
  }

  @Test
  void aCallThatWakesAfterItsRequestHasEndedRepeatsNothingAndGivesTheSameOutcome() {
    start();
    Object[] request = {"full", true, "requestId", "nightly"};
    var outcome = new AtomicReference<Answer>();
    control.before(
        call -> call.method().equals("RunQuery"), () -> outcome.set(control.takeOver(request)));

    long unloads =
        cost(
            Counter.UNLOADS,
            () ->
                assertThat(call(request).body())
                    .isEqualTo(((ObjectNode) outcome.get().body()).put("replayed", true)));

    assertThat(unloads).isOne();
    run().moved("T", "UNCHANGED");
    call("requestId", "nightly").refused(400, "BAD_REQUEST", "another request");
  }

  /** Their rows differ at each reading, so no fingerprint can hide a second copy. */
  @Test
  void viewsThatOutlastACallAreEachUnloadedOnce() {
    List<String> views = IntStream.range(0, 48).mapToObj(i -> "V" + i).toList();
    views.forEach(view -> source("CREATE VIEW " + view + " AS SELECT RANDOM() AS r"));
    configure();
    var applied = new AtomicInteger();
    Runnable calls =
        () -> {
          for (int i = 0; i < 4; i++) {
            control.cutOffAfter(APPLY.and(call -> applied.incrementAndGet() % 10 == 0));
          }
          run();
        };

    assertThat(cost(Counter.UNLOADS, calls)).isEqualTo(48);

    views.forEach(view -> assertThat(rows(view)).hasSize(1));
  }

  @Test
  void fastTablesAreServedWhileASlowOneIsInItsJobs() {
    sample.create(List.of("fast", "slow"));
    configure();
    run();
    source("INSERT INTO slow VALUES (2, 'b')");
    var sharing =
        new CallControl.Write<>(
            TransferState.class,
            state -> state.calls().stream().anyMatch(call -> !call.waitingFor().isEmpty()));
    var held = sandbox.bigQuery().faults().holdJobs(resources.jobs("SLOW", "_apply"));
    control.after(
        sharing,
        () -> {
          try (held) {
            source("INSERT INTO fast VALUES (2, 'b')");
            call().is(202).moved("FAST", "INCREMENTAL");
            assertThat(rows("FAST")).containsExactlyInAnyOrder("1|a", "2|b");
            assertThat(rows("SLOW")).containsExactly("1|a");
          }
        });

    assertThat(cost(Counter.UNLOADS, () -> run().moved("SLOW", "INCREMENTAL"))).isEqualTo(2);

    assertThat(rows("SLOW")).containsExactlyInAnyOrder("1|a", "2|b");
  }

  @Test
  void aResumeEndsABatchThatNoRunWaitsForAndStartsNoOther() {
    sample.startAppend();
    control.cutOffAfter(storing(Step.Loading.class));
    source("INSERT INTO t VALUES (4, 'd')");
    control.after(storing(Step.Loading.class), control.platform()::useUpTime);
    run(); // It has the rows from before the first call, and leaves the batch of the newer one.
    source("INSERT INTO t VALUES (5, 'e')");

    assertThat(cost(Counter.UNLOADS, () -> run("action", "resume"))).isZero();

    assertThat(rows("T")).containsExactlyInAnyOrder("1|a", "2|b", "3|c", "4|d");
    assertThat(cost(Counter.SNOWFLAKE_STATEMENTS, () -> run("action", "resume"))).isZero();
  }

  @Test
  void aForgetThatTakesTwoCallsEnds() {
    List<String> tables = List.of("A", "B");
    sample.create(tables);
    configure();
    run();

    Predicate<Call> deleting =
        call -> call.method().equals("Commit") && call.body().contains("delete:");
    control.cutOffAfter(deleting, "action", "forget", "tables", tables);
    run("action", "forget", "tables", tables);

    assertThat(sandbox.firestore().documents(resources.documents() + "/tables/")).isEmpty();
  }

  @Test
  void aResumeDoesNotRepeatAForgetThatItHasFinished() {
    sample.startAppend();
    control.before(SURVEY, () -> call("action", "forget", "tables", List.of("T")).is(202));
    control.cutOffAfter(storing(Step.Loading.class));
    control.cutOffAfter(storing(Step.Loading.class), "action", "resume");

    assertThat(cost(Counter.UNLOADS, () -> run("action", "resume").moved("T", "FULL FIRST_RUN")))
        .isZero();
  }

  @Test
  void aResumeForgetsADroppedTableAndEndsTheRunThatCoveredIt() {
    sample.create(List.of("a", "b"));
    configure();
    run();
    source("DROP TABLE a", "INSERT INTO b VALUES (2, 'b')");
    control.before(SURVEY, () -> call("action", "forget", "tables", List.of("A")).is(202));
    control.cutOffAfter(UNLOAD);

    run("action", "resume").moved("B", "INCREMENTAL");

    assertThat(run().tables()).containsExactly("B");
  }

  @Test
  void aRequestForAFullCopyOutlivesAFailedTableButNotAMissingOne() {
    sample.create(List.of("failing", "missing"));
    configure();
    run();
    source("ALTER TABLE missing RENAME TO hidden__dbt_tmp");
    sandbox.snowflake().failNext("COPY INTO", 630, "Statement reached its timeout.");
    call("full", true).failed("FAILING", "SNOWFLAKE_ERROR");

    source(
        "ALTER TABLE hidden__dbt_tmp RENAME TO missing",
        "ALTER TABLE missing ADD COLUMN ssn VARCHAR");
    Answer later = call();

    later.moved("FAILING", "FULL REQUESTED");
    later.failed("MISSING", "SCHEMA_CHANGED");
  }

  @Test
  void aResumedVerificationDoesNotHideTheFailureOfARun() {
    sample.startAppend("write_mode", "UPSERT");
    source("INSERT INTO t VALUES (1, 'twin')");
    control.before(SURVEY, () -> call("action", "verify").is(202));
    control.cutOffAfter(storing(Step.Loading.class));

    JsonNode entry = call("action", "resume").failed("T", "DUPLICATE_KEY");

    assertThat(entry.at("/verification/verdict").asText()).isEqualTo("EQUAL");
  }
}
