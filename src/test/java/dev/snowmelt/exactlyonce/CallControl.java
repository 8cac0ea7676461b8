package dev.snowmelt.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import dev.snowmelt.Stack;
import dev.snowmelt.sandbox.core.Call;
import dev.snowmelt.sandbox.core.Service;
import dev.snowmelt.sandbox.core.Traffic;
import dev.snowmelt.spi.Services;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.TransferState;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Holds up or cuts off a scenario's calls at a chosen request. The scenario must use {@link
 * #stack}. A test fails if a request that it waits for never comes.
 */
final class CallControl implements AfterEachCallback {
  static final Predicate<Call> UNLOAD = statement("COPY INTO");
  static final Predicate<Call> FINGERPRINT = statement("GROUP BY");
  static final Predicate<Call> LOAD = sending("_load");
  static final Predicate<Call> APPLY = sending("_apply");

  /** Are shown each state that a product on {@link #stack} is about to store, or has stored. */
  private static final List<Consumer<Object>> BEFORE_WRITE = new CopyOnWriteArrayList<>();

  private static final List<Consumer<Object>> AFTER_WRITE = new CopyOnWriteArrayList<>();

  /** A write to the state store, chosen by the state that it stores. */
  record Write<T>(Class<T> type, Predicate<T> wanted) {
    boolean stores(Object state) {
      return type.isInstance(state) && wanted.test(type.cast(state));
    }
  }

  private final Scenario scenario;
  private final List<Traffic.Installed> installed = new CopyOnWriteArrayList<>();
  private final AtomicInteger unreached = new AtomicInteger();
  private final FailureCollector failures = new FailureCollector();

  CallControl(Scenario scenario) {
    this.scenario = scenario;
  }

  /** The shared sandbox, with a product that makes one request at a time. */
  static Stack stack() {
    Stack shared = Stack.shared();
    var platform = new ManualPlatform(time -> SandboxBackend.sleep(shared.sandbox(), time));
    Services real = shared.wiring().services();
    StateStore store =
        Watched.of(
            StateStore.class, real.stateStore(), showing(BEFORE_WRITE), showing(AFTER_WRITE));
    return shared.with(
        new Services(
            real.source(), real.destination(), real.staging(), store, real.notifier(), platform));
  }

  private static Watched.Listener showing(List<Consumer<Object>> watchers) {
    return (method, argument) -> {
      if (method.startsWith("save")) {
        watchers.forEach(watcher -> watcher.accept(argument));
      }
    };
  }

  ManualPlatform platform() {
    return (ManualPlatform) scenario.stack.wiring().services().platform();
  }

  static Predicate<Call> statement(String text) {
    return call -> call.service() == Service.SNOWFLAKE && call.body().contains(text);
  }

  private static Predicate<Call> sending(String kind) {
    return call ->
        call.method().equals("POST") && call.path().endsWith("/jobs") && call.body().contains(kind);
  }

  /** The write that stores a batch at this step. */
  static Write<StateStore.Stored> storing(Class<? extends Step> step) {
    return new Write<>(
        StateStore.Stored.class,
        table -> table.state().batch() != null && step.isInstance(table.state().batch().step()));
  }

  /** Holds up the next such request, before it takes effect, for as long as the work takes. */
  void before(Predicate<Call> request, Runnable work) {
    installed.add(scenario.sandbox.traffic().before(once(request, work)::accept));
  }

  void before(Write<?> write, Runnable work) {
    BEFORE_WRITE.add(once(write::stores, work));
  }

  /** Holds up the reply to the next such request. */
  void after(Predicate<Call> request, Runnable work) {
    installed.add(scenario.sandbox.traffic().after(once(request, work)::accept));
  }

  void after(Write<?> write, Runnable work) {
    AFTER_WRITE.add(once(write::stores, work));
  }

  private <T> Consumer<T> once(Predicate<T> request, Runnable work) {
    var reached = new AtomicBoolean();
    unreached.incrementAndGet();
    return call -> {
      if (!reached.get() && request.test(call) && !reached.getAndSet(true)) {
        unreached.decrementAndGet();
        failures.attempt(work);
      }
    };
  }

  /** Makes a call whose time runs out at this request. */
  void cutOffAfter(Predicate<Call> request, Object... fields) {
    after(request, platform()::useUpTime);
    scenario.call(fields).is(202);
  }

  void cutOffAfter(Write<?> write, Object... fields) {
    after(write, platform()::useUpTime);
    scenario.call(fields).is(202);
  }

  /** Leaves a batch whose unload was still running when its call answered. */
  void leaveUnloading() {
    scenario.sandbox.traffic().setLatency(Duration.ZERO, Duration.ofMillis(400));
    try {
      cutOffAfter(UNLOAD);
    } finally {
      scenario.sandbox.traffic().setLatency(Duration.ZERO, Duration.ZERO);
    }
  }

  /** Leaves a batch whose apply job ended only after its call had answered. */
  void leaveApplying() {
    Predicate<JsonNode> apply = new TransferResources(scenario).jobs("_apply");
    try (var unused = scenario.sandbox.bigQuery().faults().holdJobs(apply)) {
      cutOffAfter(APPLY);
    }
    scenario.destination("SELECT 1"); // The sandbox ends its jobs in order.
  }

  /** Lets the lease expire, and makes a call that must succeed. */
  @CanIgnoreReturnValue
  Answer takeOver(Object... fields) {
    scenario.advance(TransferState.LEASE.plusSeconds(1));
    return scenario.run(fields);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    installed.forEach(Traffic.Installed::close);
    BEFORE_WRITE.clear();
    AFTER_WRITE.clear();
    failures.requireNone();
    assertThat(unreached).as("requests that never came").hasValue(0);
  }
}
