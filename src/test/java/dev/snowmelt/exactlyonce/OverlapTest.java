package dev.snowmelt.exactlyonce;

import static dev.snowmelt.exactlyonce.CallControl.APPLY;
import static dev.snowmelt.exactlyonce.CallControl.UNLOAD;
import static dev.snowmelt.exactlyonce.CallControl.storing;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Step;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Calls that overlap, instances that wake after another has taken over, and lost state. */
class OverlapTest extends Scenario {
  @RegisterExtension final CallControl control = new CallControl(this);
  private final TransferResources resources = new TransferResources(this);
  private final SampleTables sample = new SampleTables(this);

  OverlapTest() {
    super(CallControl.stack());
  }

  @Test
  void simultaneousCallsAppendOnce() throws InterruptedException, ExecutionException {
    var threaded = new Scenario();
    threaded.start();
    threaded.source("INSERT INTO t VALUES (3, 'c')");
    ExecutorService callers = Executors.newFixedThreadPool(6);
    List<Future<Answer>> answers =
        callers.invokeAll(Collections.<Callable<Answer>>nCopies(6, threaded::call));
    callers.shutdown();
    for (Future<Answer> answer : answers) {
      assertThat(answer.get().status()).isIn(200, 202);
    }
    assertThat(threaded.rows("T")).containsExactlyInAnyOrder("1|a", "2|b", "3|c");
  }

  @Test
  void aJobThatIsSentAfterATakeoverFindsItsIdForfeited() {
    sample.startAppend();
    // It wakes while the work table is still there, so only the forfeit can stop its job.
    var woken = new CompletableFuture<Void>();
    var applied = new CompletableFuture<Void>();
    var takeover = new AtomicReference<CompletableFuture<Answer>>();
    control.before(
        APPLY,
        () -> {
          control.before(
              call -> call.method().equals("DELETE"),
              () -> {
                applied.complete(null);
                woken.join();
              });
          takeover.set(
              CompletableFuture.supplyAsync(control::takeOver, work -> new Thread(work).start()));
          CompletableFuture.anyOf(applied, takeover.get()).join();
        });
    Answer stalled = call();
    woken.complete(null);
    takeover.get().join().moved("T", "INCREMENTAL");
    stalled.is(202);
    sample.assertAppendedOnce();
  }

  @Test
  void anInstanceThatWasOvertakenCanStoreNothing() {
    sample.startAppend();
    control.before(
        storing(Step.Starting.class), () -> control.takeOver().moved("T", "INCREMENTAL"));
    assertThat(cost(Counter.UNLOADS, () -> call().is(202))).isOne();
    sample.assertAppendedOnce();
  }

  @Test
  void aRequestForFullSurvivesAHeldLease() {
    sample.startAppend();
    control.before(
        UNLOAD,
        () -> assertThat(call("full", true).is(202).body().toString()).contains("Another call"));
    run().moved("T", "INCREMENTAL");
    run().moved("T", "FULL REQUESTED");
    run().moved("T", "UNCHANGED");
  }

  @Test
  void anInstanceThatWakesDoesNotClearALaterRequestForFull() {
    start();
    control.after(
        new CallControl.Write<>(StateStore.Stored.class, anyTable -> true),
        () -> {
          control.before(
              storing(Step.Applying.class), () -> call("full", true, "requestId", "later").is(202));
          control.takeOver().moved("T", "FULL REQUESTED");
        });
    call("full", true).is(202);
    run().moved("T", "FULL REQUESTED");
  }

  @Test
  void anAppendThatIsSentAfterItsStateWasLostChangesNothing() {
    sample.startAppend();
    control.before(
        APPLY,
        () -> {
          resources.loseState();
          JsonNode entry = run().moved("T", "FULL FIRST_RUN");
          assertThat(rows(entry.path("preservedAs").asText()))
              .containsExactlyInAnyOrder("1|a", "2|b");
        });
    call().is(202);
    sample.assertAppendedOnce();
  }

  @Test
  void anAppendThatIsRunningWhenItsStateIsLostIsWaitedFor() {
    sample.startAppend();
    try (var unused = sandbox.bigQuery().faults().holdJobs(resources.jobs("_apply"))) {
      control.cutOffAfter(APPLY);
      resources.loseState();
      Runnable waiting =
          () ->
              control.cutOffAfter(
                  call -> call.method().equals("GET") && call.path().endsWith("/jobs"));
      assertThat(cost(Counter.UNLOADS, waiting)).isZero();
    }
    run().moved("T", "FULL FIRST_RUN");
    sample.assertAppendedOnce();
  }

  @Test
  void aStalledFirstRunCannotTakeALostStateForAnAbsentOne() {
    sample.create(List.of("t"));
    configure();
    control.before(
        call -> call.method().equals("Commit") && call.body().contains("/tables/"),
        () -> {
          source("INSERT INTO t VALUES (2, 'b')");
          control.takeOver();
          resources.loseState();
        });
    Answer stalled = call();
    assertThat(rows("T")).containsExactlyInAnyOrder("1|a", "2|b");
    stalled.is(202);
    run().moved("T", "FULL FIRST_RUN");
  }
}
