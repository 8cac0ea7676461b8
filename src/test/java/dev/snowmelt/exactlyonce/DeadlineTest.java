package dev.snowmelt.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.Scenario;
import dev.snowmelt.Stack;
import dev.snowmelt.app.Application;
import dev.snowmelt.app.Wiring;
import dev.snowmelt.config.Call.Action;
import dev.snowmelt.http.Handler;
import dev.snowmelt.sandbox.core.Call;
import dev.snowmelt.sandbox.core.Service;
import dev.snowmelt.spi.Platform;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Calls answer in time, and say so when the time is too short. */
@Tag("slow")
class DeadlineTest extends Scenario {
  /** The shortest time that has room for storing the report. */
  private static final Duration LIMIT = Duration.ofSeconds(10);

  /** For a machine that is busy. */
  private static final Duration SLACK = Duration.ofSeconds(2);

  private final List<Callable<Void>> calls = new ArrayList<>();
  private final List<Pattern> unreachableDocuments = new ArrayList<>();

  /** All hang at once, so that the test waits only once. */
  @Test
  void everyActionAndTheStatusAnswerInTimeWhenSnowflakeOrFirestoreHangs()
      throws InterruptedException, ExecutionException {
    Map.of("run", 202, "verify", 202, "resume", 202, "plan", 500, "check", 500)
        .forEach((action, status) -> expectAnswer(withPendingRun(), status, "action", action));
    // A run that could not be stored is not continued, so it is no 202, unless its caller repeats
    // it.
    Map.of("run", 500, "verify", 500, "resume", 202, "plan", 500, "check", 500)
        .forEach((action, status) -> expectAnswer(withoutFirestore(), status, "action", action));
    expectAnswer(withoutFirestore(), 500, "action", "forget", "tables", List.of("T"));
    expectAnswer(withoutFirestore(), 202, "requestId", "nightly");
    Wiring wiring = stack.wiring();
    var limited =
        new Scenario(
            new Stack(
                sandbox,
                wiring,
                new Handler(
                    wiring.project(),
                    new Application(wiring.files(), wiring.services(), LIMIT),
                    line -> {}),
                stack.log()));
    for (String path : List.of("/", "/transfers/" + withoutFirestore().id)) {
      expectInTime(
          () ->
              assertThat(limited.request("GET", path, "", Map.of()).body())
                  .contains("UNAVAILABLE"));
    }
    var answered = new CompletableFuture<Void>();
    ExecutorService callers = Executors.newFixedThreadPool(calls.size());

    try (var unused = sandbox.traffic().before(call -> hangIfChosen(call, answered))) {
      for (Future<Void> call : callers.invokeAll(calls, 1, TimeUnit.MINUTES)) {
        call.get();
      }
    } finally {
      answered.complete(null);
      callers.shutdown();
    }
  }

  private void hangIfChosen(Call call, CompletableFuture<Void> answered) {
    if (call.service() == Service.SNOWFLAKE
        || (call.service() == Service.FIRESTORE
            && unreachableDocuments.stream().anyMatch(path -> path.matcher(call.body()).find()))) {
      answered.join();
    }
  }

  private static Scenario withPendingRun() {
    var scenario = new Scenario();
    scenario.configure();
    StateStore store = scenario.stack.wiring().services().stateStore();
    StateStore.StoredTransfer blank = store.transfer(scenario.id);
    var run =
        new Request("earlier", "earlier", Action.RUN, List.of(), false, false, blank.now(), null);
    store.saveTransfer(scenario.id, blank.state().withRequests(List.of(run)), null, List.of());
    return scenario;
  }

  private Scenario withoutFirestore() {
    var scenario = new Scenario();
    scenario.configure();
    unreachableDocuments.add(Pattern.compile(new TransferResources(scenario).documents() + "\\b"));
    return scenario;
  }

  private void expectAnswer(Scenario scenario, int status, Object... fields) {
    Object[] limited =
        Stream.concat(Stream.of(fields), Stream.of("maxSeconds", LIMIT.toSeconds())).toArray();
    expectInTime(() -> scenario.call(limited).is(status));
  }

  private void expectInTime(Runnable call) {
    calls.add(
        () -> {
          Duration started = Platform.REAL.elapsed();
          call.run();
          assertThat(Platform.REAL.elapsed().minus(started)).isLessThan(LIMIT.plus(SLACK));
          return null;
        });
  }

  @Test
  void aCallThatIsTooShortToStartABatchSaysSoAndCanBeRepeatedWithMoreTime() {
    var paced = new Scenario(CallControl.stack());
    var sample = new SampleTables(paced);
    sample.startAppend("settle_seconds", 5);

    paced
        .call("requestId", "nightly", "full", true, "maxSeconds", 11)
        .refused(400, "BAD_REQUEST", "maxSeconds is too short", "\"maxSeconds\": 40");

    paced.run("requestId", "nightly", "full", true, "maxSeconds", 40).moved("T", "FULL REQUESTED");
    sample.assertAppendedOnce();
  }
}
