package dev.snowmelt.exactlyonce;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.config.Call;
import dev.snowmelt.config.TransferFiles;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.report.RunState;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TransferState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Makes calls, and asserts that each answer keeps what it promises. */
final class AnswerChecker {
  /** A call that is under way. */
  static final class Caller {
    final FunctionInstance instance;
    final Call call;
    private final int calledAt;
    private final boolean misconfigured;

    /** Whether it is certain that its request had ended before the call. */
    private final boolean repeatsDone;

    /** What an earlier call with its id was told. */
    private final @Nullable Answer repeatsOutcome;

    private Request request;
    private int turns;

    /** Whether a write of its may be missing, because that failed or the state was lost. */
    private boolean unreliable;

    private Caller(
        FunctionInstance instance,
        Call call,
        Request request,
        int calledAt,
        boolean misconfigured) {
      this.instance = instance;
      this.call = call;
      this.request = request;
      this.calledAt = calledAt;
      this.misconfigured = misconfigured;
      repeatsDone = request.done();
      repeatsOutcome = request.outcome;
    }

    /** Whether nothing else has happened since the call began. */
    private boolean alone() {
      return turns == 1 && !unreliable;
    }

    /** Whether it is certain that it continues and repeats no earlier call. */
    private boolean madeRequest() {
      return request.since == calledAt;
    }
  }

  private final ModelledTransfer transfer;
  private final RequestLedger ledger;
  private final List<Caller> stalled = new ArrayList<>();

  /** Whether a call that has died or stalled may still have the lease. */
  private boolean leaseMayBeHeld;

  private int lastCalledAt;

  /** The request that the last call made, if that answered 202. */
  private @Nullable Request justLeftUnfinished;

  AnswerChecker(ModelledTransfer transfer) {
    this.transfer = transfer;
    ledger = new RequestLedger(transfer);
  }

  List<Caller> stalled() {
    return List.copyOf(stalled);
  }

  boolean leaseMayBeHeld() {
    return leaseMayBeHeld;
  }

  void advance(Duration time) {
    transfer.backend().advance(time);
    leaseMayBeHeld &= time.compareTo(TransferState.LEASE) <= 0;
  }

  void inject(Backend.ServiceFault fault) {
    transfer.backend().inject(fault);
    if (fault == Backend.ServiceFault.STATE_IS_LOST) {
      ledger.stateLost();
      transfer.tables().forEach(table -> table.events().stateLost());
    }
  }

  /** Whether no call, request or batch is unfinished. */
  boolean quiet() {
    return stalled.isEmpty()
        && ledger.open().allMatch(request -> request.is(Call.Action.RESUME))
        && transfer.tables().stream().noneMatch(AnswerChecker::hasBatch);
  }

  private static boolean hasBatch(ModelledTable table) {
    return table.checker().stored().map(TableState::batch).isPresent();
  }

  Caller begin(Call call) {
    return begin(call, transfer.files());
  }

  /** {@code files} are invalid unless they are the transfer's own. */
  Caller begin(Call call, TransferFiles files) {
    lastCalledAt = transfer.tick();
    Request request = ledger.of(call, lastCalledAt);
    return new Caller(
        new FunctionInstance(transfer, files, call),
        call,
        request,
        lastCalledAt,
        !files.equals(transfer.files()));
  }

  /** Makes a call that nothing interrupts. */
  @CanIgnoreReturnValue
  Answer call(Call call) {
    return proceed(begin(call), Interruption.NONE).orElseThrow();
  }

  /** Lets a call run until it ends or stalls, and gives its answer if it has one. */
  @CanIgnoreReturnValue
  Optional<Answer> proceed(Caller caller, Interruption interruption) {
    stalled.remove(caller);
    boolean leaseWasFree = !leaseMayBeHeld;
    beforeTurn(caller);
    List<ModelledTable> leftWithBatch =
        transfer.tables().stream().filter(AnswerChecker::hasBatch).toList();
    var waits = new WaitChecker(transfer, caller.call);
    FunctionInstance instance = caller.instance;
    instance.proceed(interruption);
    caller.unreliable |=
        interruption.kind() == Interruption.Kind.FAIL && instance.interruptedAt().isPresent();
    if (instance.stalled()) {
      stalled.add(caller);
    }
    Optional<Answer> answer = instance.reply().map(Answer::of);
    leaseMayBeHeld |= answer.isEmpty() || caller.unreliable;
    transfer.inspect();
    caller.request.lastActiveAt = transfer.tick();
    checkWork(caller, answer, leftWithBatch);
    answer.filter(given -> caller.alone() && !given.replayed()).ifPresent(waits::check);
    answer.ifPresent(given -> checkAnswer(caller, given, leaseWasFree));
    justLeftUnfinished =
        answer
            .filter(
                given ->
                    given.state() == RunState.RUNNING && caller.alone() && caller.madeRequest())
            .map(given -> caller.request)
            .orElse(null);
    ledger.requireEachDoneOnce();
    return answer;
  }

  private void beforeTurn(Caller caller) {
    if (caller.turns++ > 0 && !ledger.isKept(caller.request)) {
      caller.request = ledger.of(caller.call, transfer.tick());
      caller.unreliable = true;
    }
    if (caller.call.action() == Call.Action.RESUME) {
      transfer.tables().stream()
          .filter(ModelledTable::changesExpireSoon)
          .forEach(ledger::mayBeRunUnasked);
    }
  }

  /** Checks what the call has asked of the services. */
  private void checkWork(
      Caller caller, Optional<Answer> answer, List<ModelledTable> leftWithBatch) {
    FunctionInstance instance = caller.instance;
    for (ModelledTable table : transfer.tables()) {
      if (caller.turns == 1
          && !leftWithBatch.contains(table)
          && !ledger.needs(table, caller.calledAt)) {
        assertThat(table.events().batchBegunSince(caller.calledAt) || instance.verified(table))
            .as("work on %s, which no request needs", table)
            .isFalse();
      }
      if (lastCalledAt > caller.calledAt) {
        assertThat(instance.verifiedAfterGivingUp(table))
            .as("%s was given up, and then verified", table)
            .isFalse();
      }
    }
    // A call that fails and leaves its run unfinished may say so too.
    boolean ended =
        answer.filter(Answer::leavesNothingUnfinished).isPresent() && !caller.unreliable;
    instance.takeNotifications().stream()
        .filter(sent -> ended || sent.state() == RunState.SUCCEEDED)
        .forEach(sent -> ledger.notified(sent.decidedAt()));
  }

  private void checkAnswer(Caller caller, Answer answer, boolean leaseWasFree) {
    assertThat(answer.codes()).as("%s", answer).doesNotContain(ErrorCode.INTERNAL);
    if (caller.misconfigured) {
      assertThat(answer.error()).contains(ErrorCode.INVALID_CONFIG);
    } else {
      checkRepeat(caller, answer);
    }
    if (answer.refused()) {
      checkRefusal(caller, answer);
      return;
    }
    for (ModelledTable table : transfer.tables()) {
      if (answer.runId().equals(caller.instance.runId())) {
        assertThat(answer.differs(table) && !table.mayHaveDifferedSince(caller.request.since))
            .as("a false alarm: %s", answer)
            .isFalse();
        checkBackOff(caller, answer, table);
      }
    }
    List<Request> ended = record(caller, answer);
    if (answer.succeeded()) {
      // Any other run may have ended before, and in failure.
      ended.stream()
          .filter(request -> request.done() && caller.alone())
          .filter(request -> request.equals(justLeftUnfinished) || request.is(Call.Action.VERIFY))
          .forEach(this::checkServed);
      checkSuccess(caller, leaseWasFree);
    }
  }

  private boolean namesAreKnown(Call call) {
    return transfer.settings().tables().containsAll(call.tables());
  }

  private void checkRefusal(Caller caller, Answer answer) {
    Call call = caller.call;
    boolean mayBeUnknown =
        !namesAreKnown(call)
            || call.action() == Call.Action.FORGET
            || transfer.tables().stream()
                .anyMatch(
                    table ->
                        table.droppedSince(
                            answer.replayed() ? caller.request.since : caller.calledAt));
    assertThat(
            caller.misconfigured
                || mayBeUnknown
                || call.budget().compareTo(ModelledTransfer.BUDGET) < 0)
        .as("a reason for %s", answer)
        .isTrue();
    if (caller.alone() && (caller.madeRequest() || call.requestId() == null)) {
      ledger.refuse(caller.request);
    } else if (!caller.alone()) {
      ledger.refuseLate(caller.request);
    }
  }

  private void checkRepeat(Caller caller, Answer answer) {
    boolean firstHand = caller.call.requestId() == null || (caller.madeRequest() && caller.alone());
    if (firstHand) {
      assertThat(answer.replayed()).as("replayed in %s", answer).isFalse();
    } else if (!answer.runId().equals(caller.instance.runId())) {
      assertThat(answer.replayed()).as("replayed in %s", answer).isTrue();
    }
    if (firstHand || caller.unreliable || !ledger.isKept(caller.request)) {
      return;
    }
    Answer outcome = caller.request.outcome;

    if (outcome != null && (caller.repeatsOutcome != null || answer.isOutcome())) {
      assertThat(answer.summary())
          .as("the outcome of %s", caller.request)
          .isEqualTo(outcome.summary());
    }
    if (caller.repeatsDone || caller.repeatsOutcome != null) {
      // A request that was accepted with unchecked names may have ended in a refusal.
      assertThat((answer.isOutcome() || answer.refused()) && caller.instance.onlyReadFirestore())
          .as("%s has ended, so a repeat gets its outcome and does no work", caller.request)
          .isTrue();
      assertThat(answer.replayed()).as("replayed in %s", answer).isTrue();
    }
  }

  /** A table that is backing off is tried for a run that names it, or has a new id. */
  private void checkBackOff(Caller caller, Answer answer, ModelledTable table) {
    if (!answer.backingOff(table)) {
      return;
    }
    Request own = caller.request;
    String untried = "%s was not tried for".formatted(table);
    if (own.is(Call.Action.RESUME)) {
      List<Request> waiting = ledger.waitingFor(table, own.since).toList();
      assertThat(waiting).as(untried).allMatch(request -> request.call.tables().isEmpty());
      assertThat(waiting).as(untried).allMatch(request -> request.call.requestId() == null);
    } else if (own.is(Call.Action.RUN)
        && own.covers(table)
        && !table.events().hadBatchSince(own.since)) {
      assertThat(own.call.tables().isEmpty() && !own.call.full())
          .as("%s %s", untried, own)
          .isTrue();
      assertThat(own.call.requestId()).as(untried).isNull();
    }
  }

  /** Notes what the answer makes certain, and returns the requests that it shows to have ended. */
  private List<Request> record(Caller caller, Answer answer) {
    Request own = caller.request;
    if (caller.unreliable || !ledger.isKept(own)) {
      return List.of();
    }
    int now = transfer.tick();
    // With an id, a call that runs out of time answers 202 even before it has stored its request.
    boolean stored =
        answer.isOutcome()
            || own.call.requestId() == null
            || caller.instance.hadTimeLeft()
            || answer.tables().findAny().isPresent()
            || !caller.instance.contactedOnlyFirestore();
    if (stored && answer.error().isEmpty() && namesAreKnown(own.call)) {
      own.acceptedAt = Math.min(own.acceptedAt, now);
    }
    List<Request> ended = new ArrayList<>();
    if (own.call.requestId() != null && answer.isOutcome()) {
      own.acceptedAt = answer.error().isEmpty() ? own.acceptedAt : Request.NEVER;
      own.outcome = requireNonNullElse(own.outcome, answer);
      ended.add(own);
    }
    if (answer.leavesNothingUnfinished()) {
      ended.add(own);
      ledger
          .open()
          .filter(
              other ->
                  own.is(Call.Action.RESUME)
                      ? !other.is(Call.Action.RESUME) && other.lastActiveAt < own.since
                      : other.hasBodyOf(own.call) && other.lastActiveAt < caller.calledAt)
          .filter(other -> stalled.stream().noneMatch(late -> late.request.equals(other)))
          .forEach(ended::add);
    }
    ended.forEach(request -> request.endedAt = Math.min(request.endedAt, now));
    return ended;
  }

  private void checkSuccess(Caller caller, boolean leaseWasFree) {
    Request own = caller.request;
    boolean firstHand = caller.alone() && (own.call.requestId() == null || caller.madeRequest());
    assertThat(caller.madeRequest() && firstHand && !namesAreKnown(own.call))
        .as("an unknown name was accepted")
        .isFalse();
    checkServed(own);
    for (ModelledTable table : transfer.tables()) {
      if (own.is(Call.Action.RESUME) && firstHand) {
        assertThat(hasBatch(table)).as("a resume left a batch of %s", table).isFalse();
      } else if (own.is(Call.Action.FORGET)
          && own.covers(table)
          && firstHand
          && caller.madeRequest()) {
        // A stopped table keeps its last columns, since forgetting releases no stop.
        assertThat(table.checker().stored().filter(state -> !state.onlyRemembered()))
            .as("the forgotten table's state")
            .isEmpty();
      } else if (own.is(Call.Action.RUN) && own.covers(table) && !table.droppedSince(own.since)) {
        ledger.requireCopies(table, own);
        // A plain call that continues a run also moves newer changes. A view has no token to show
        // them.
        if (firstHand
            && leaseWasFree
            && caller.instance.hadTimeLeft()
            && !hasBatch(table)
            && !WaitChecker.excuses(own.call, table)
            && table
                .checker()
                .stored()
                .map(TableState::synced)
                .map(synced -> synced.watermark().token())
                .isPresent()) {
          table.requireReached(caller.calledAt);
        }
        if (caller.madeRequest() && quiet() && !WaitChecker.excuses(own.call, table)) {
          table.caughtUp();
        }
      }
    }
  }

  /** Checks the tables of a request that has succeeded. */
  private void checkServed(Request request) {
    for (ModelledTable table : transfer.tables()) {
      if (request.covers(table) && request.is(Call.Action.RUN)) {
        if (!WaitChecker.excuses(request.call, table)) {
          table.requireReached(request.since);
        }
      } else if (request.covers(table)
          && request.is(Call.Action.VERIFY)
          && !table.droppedSince(request.since)
          && table.events().copiedThroughout(request.since)) {
        assertThat(table.events().verifiedSince(request.since))
            .as("%s was verified for %s", table, request)
            .isTrue();
      }
    }
  }
}
