package dev.snowmelt.exactlyonce;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.snowmelt.app.Application;
import dev.snowmelt.config.Call;
import dev.snowmelt.config.TransferFiles;
import dev.snowmelt.report.Reply;
import dev.snowmelt.report.RunState;
import dev.snowmelt.spi.Services;
import dev.snowmelt.spi.Source;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Reading;
import dev.snowmelt.state.TableTimes;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One call of the function. If it is to stall it gets a thread of its own, but it and the test take
 * turns, and never run at once.
 */
final class FunctionInstance {
  private static final Duration LONG_WAIT = Duration.ofSeconds(3);

  /**
   * A message to the transfer's topic.
   *
   * @param decidedAt the tick of the call's last write of the transfer's state before it
   */
  record Notification(RunState state, int decidedAt) {}

  private final ModelledTransfer transfer;
  private final Backend backend;
  private final ManualPlatform platform;
  private final Call call;
  private final Application application;
  private final String runId = UUID.randomUUID().toString();
  private final Semaphore itsTurn = new Semaphore(0);
  private final Semaphore testsTurn = new Semaphore(0);
  private final List<Notification> notifications = new ArrayList<>();
  private final Set<ModelledTable> verified = new HashSet<>();
  private final Set<ModelledTable> verifiedAfterGivingUp = new HashSet<>();
  private List<ModelledTable> givenUp = List.of();
  private int savedTransferAt;
  private boolean wrote;
  private @Nullable Thread thread;
  private Interruption interruption = Interruption.NONE;
  private Pattern aim = Pattern.compile("");
  private int requests;
  private String lastRequest = "";
  private @Nullable String interruptedAt;
  private boolean leftFirestore;
  private volatile boolean ended;
  private @Nullable Reply reply;
  private @Nullable Throwable thrown;

  FunctionInstance(ModelledTransfer transfer, TransferFiles files, Call call) {
    this.transfer = transfer;
    this.call = call;
    backend = transfer.backend();
    platform = new ManualPlatform(backend::sleep);
    Services real = backend.services();
    var services =
        new Services(
            (config, run) ->
                Watched.of(
                    Source.Session.class,
                    real.source().open(config, run),
                    this::beforeQuery,
                    (method, argument) -> {}),
            real.destination(),
            real.staging(),
            Watched.of(
                StateStore.class, real.stateStore(), this::beforeStoring, this::afterStoring),
            (config, topic, run) ->
                notifications.add(new Notification(run.state(), savedTransferAt)),
            platform);
    application = new Application(files, services, call.budget());
  }

  private void execute() {
    try {
      reply =
          application.call(
              call, Application.Caller.PERSON, runId, (level, event, text, detail) -> {});
    } catch (ManualPlatform.Killed expected) {
      // No reply.
    } catch (RuntimeException | Error e) {
      thrown = e;
    } finally {
      ended = true;
      Thread.interrupted();
      testsTurn.release();
    }
  }

  /** Lets the instance run until it ends or stalls. */
  void proceed(Interruption next) {
    interruption = next;
    aim = Pattern.compile(next.aim());
    requests = 0;
    interruptedAt = null;
    backend.gate().admit(this);
    if (thread != null) {
      itsTurn.release();
    } else if (next.stalls()) {
      thread = new Thread(this::execute);
      thread.setDaemon(true);
      thread.start();
    } else {
      thread = Thread.currentThread();
      execute();
    }
    boolean answered = Uninterruptibles.tryAcquireUninterruptibly(testsTurn, Duration.ofMinutes(3));
    backend.gate().admit(null);
    assertThat(answered).as("the call hangs after %s", lastRequest).isTrue();
    if (thrown != null) {
      throw new AssertionError(thrown.getMessage(), thrown);
    }
  }

  void kill() {
    platform.kill();
    proceed(Interruption.NONE);
  }

  boolean stalled() {
    return !ended;
  }

  /** Empty if it has crashed, or has not ended. */
  Optional<Reply> reply() {
    return Optional.ofNullable(platform.dead() ? null : reply);
  }

  /** The request at which the latest interruption came, unless the call ended before that. */
  Optional<String> interruptedAt() {
    return Optional.ofNullable(interruptedAt);
  }

  String runId() {
    return runId;
  }

  boolean contactedOnlyFirestore() {
    return !leftFirestore;
  }

  boolean onlyReadFirestore() {
    return !leftFirestore && !wrote;
  }

  /** Those that it has sent since this was last asked. */
  List<Notification> takeNotifications() {
    List<Notification> sent = List.copyOf(notifications);
    notifications.clear();
    return sent;
  }

  boolean verified(ModelledTable table) {
    return verified.contains(table);
  }

  boolean verifiedAfterGivingUp(ModelledTable table) {
    return verifiedAfterGivingUp.contains(table);
  }

  /** Whether a call that has answered did so well before its deadline. */
  boolean hadTimeLeft() {
    return platform.elapsed().plusMinutes(1).compareTo(call.budget()) < 0;
  }

  /** Polls in a row count as one request, since their number depends on chance. */
  void reach(String request, RequestGate.Timing timing) {
    if (timing == RequestGate.Timing.BEFORE) {
      boolean polling = request.equals(lastRequest) && request.contains(" GET ");
      lastRequest = request;
      leftFirestore |= !request.startsWith("FIRESTORE");
      requests += !polling && aim.matcher(request).find() ? 1 : 0;
    }
    if (interruptedAt == null
        && requests == interruption.request()
        && timing == interruption.timing()) {
      interruptedAt = request;
      switch (interruption.kind()) {
        case STALL -> stall();
        case CRASH -> platform.kill();
        case FAIL -> throw new RequestGate.InjectedFailure();
        case TIME_OUT -> platform.useUpTime();
        case LONG_WAIT -> {
          // For Snowflake too, or the wait would use up part of the settle time.
          backend.advance(LONG_WAIT);
          platform.skip(LONG_WAIT);
        }
      }
    }
    if (platform.dead()
        && request.startsWith("SNOWFLAKE")
        && !thread.equals(Thread.currentThread())) {
      thread.interrupt(); // Any refusal of Snowflake's would be retried for twenty seconds.
    }
    platform.requireAlive();
  }

  private void stall() {
    testsTurn.release();
    itsTurn.acquireUninterruptibly();
  }

  private void beforeQuery(String method, Object argument) {
    if (method.equals("checksum") && argument instanceof Reading reading) {
      ModelledTable table = transfer.table(MemorySnowflake.tableOf(reading).text());
      verified.add(table);
      if (givenUp.contains(table)) {
        verifiedAfterGivingUp.add(table);
      }
    }
  }

  private void beforeStoring(String method, Object argument) {
    wrote |= argument instanceof StateStore.Stored;
    if (argument instanceof TransferState) {
      savedTransferAt = transfer.tick();
    } else if (argument instanceof StateStore.Stored stored && !method.equals("delete")) {
      platform.requireAlive();
      DestinationChecker checker = transfer.table(stored.state().table().text()).checker();
      backend.gate().bypass(() -> checker.beforeSaving(stored.state()));
    }
  }

  /** No answer shows that a call shares its lease, so this reads it from what the call stores. */
  private void afterStoring(String method, Object argument) {
    if (argument instanceof TransferState state) {
      Set<String> kept =
          state.calls().stream()
              .filter(active -> active.runId().equals(runId))
              .flatMap(active -> active.waitingFor().stream())
              .collect(toSet());
      givenUp =
          transfer.tables().stream()
              .filter(
                  table ->
                      !kept.isEmpty() && !kept.contains(TableTimes.key(TableId.of(table.name()))))
              .toList();
      if (!kept.isEmpty() && interruption.kind() == Interruption.Kind.LONG_WAIT) {
        interruptedAt = "sharing the lease";
        stall();
        platform.requireAlive();
      }
    }
  }
}
