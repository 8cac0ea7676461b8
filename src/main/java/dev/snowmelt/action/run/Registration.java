package dev.snowmelt.action.run;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.report.Reply;
import dev.snowmelt.spi.CallContext;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.spi.TableStates;
import dev.snowmelt.state.PendingRun;
import dev.snowmelt.state.TransferState;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/**
 * Stores what a call asks for as a pending run, in the same write that takes the lease. A call that
 * asks for what is already pending continues that run.
 *
 * @param runs those that this call is to work on
 * @param created whether this call added its run
 * @param expiring whether a resume has tables to run before their changes expire
 * @param outcome present if the request has an id and has already ended
 */
record Registration(
    List<PendingRun> runs, boolean created, Optional<Reply> outcome, boolean expiring) {
  /** All pending runs are in one Firestore document. */
  private static final int MAX_PENDING = 200;

  private static final int MAX_NAME_CHARS = 450_000;

  static Registration make(CallContext context, Lease lease) {
    boolean expiring =
        context.call().action() == Call.Action.RESUME
            && !Run.expiring(
                    context,
                    lease.stored(),
                    TableStates.read(context.stateStore(), context.transfer().id()))
                .isEmpty();
    var made = new AtomicReference<Registration>();
    lease.change(
        stored -> {
          Optional<StateStore.Request> earlier = earlierRequest(context, stored.now());
          Registration registration = of(context.call(), stored, earlier, expiring);
          made.set(registration);
          return registration.change(context.call(), lease, stored, earlier.isEmpty());
        });
    return requireNonNull(made.get());
  }

  /** It is written only together with the transfer's state, so the two are read consistently. */
  private static Optional<StateStore.Request> earlierRequest(CallContext context, Instant now) {
    Call call = context.call();
    if (call.requestId() == null) {
      return Optional.empty();
    }
    Optional<StateStore.Request> earlier =
        context
            .stateStore()
            .request(call.transfer(), PendingRun.of(call, now).key())
            .filter(request -> request.since().plus(StateStore.REQUESTS_LAST).isAfter(now));
    if (earlier.filter(request -> !request.workDigest().equals(call.workDigest())).isPresent()) {
      throw ErrorCode.BAD_REQUEST.exception(
          "This requestId was used for another request in the last week. Send the same body again, or choose a new id.");
    }
    return earlier;
  }

  private static Registration of(
      Call call,
      StateStore.StoredTransfer stored,
      Optional<StateStore.Request> earlier,
      boolean expiring) {
    List<PendingRun> pending = stored.state().pending();
    Optional<Reply> outcome = earlier.map(StateStore.Request::outcome);
    if (outcome.isPresent()) {
      return new Registration(List.of(), false, outcome, expiring);
    }
    if (call.action() == Call.Action.RESUME) {
      return new Registration(pending, false, outcome, expiring);
    }
    PendingRun asked = PendingRun.of(call, stored.now());
    // A known request that is no longer pending was finished by another call, full copies and all.
    Optional<PendingRun> known =
        pending.stream()
            .filter(run -> run.key().equals(asked.key()))
            .findFirst()
            .or(() -> earlier.map(request -> PendingRun.of(call, request.since()).noted()));
    // A refused call withdraws the run that it added. So that it cannot withdraw this call's full
    // copies with it, a run that has not stored those yet is asked for anew.
    boolean askedAnew =
        known.filter(PendingRun::fullToNote).isPresent() && call.requestId() == null;
    return new Registration(
        List.of(askedAnew ? asked : known.orElse(asked)), known.isEmpty(), outcome, false);
  }

  /** Whether there is nothing to take the lease for. */
  boolean idle(TransferState state) {
    return outcome.isPresent() || (runs.isEmpty() && !state.batchesLeft() && !expiring);
  }

  private Lease.Change change(
      Call call, Lease lease, StateStore.StoredTransfer stored, boolean newRequest) {
    TransferState state = stored.state();
    if (idle(state)) {
      return new Lease.Change(state);
    }
    Map<String, PendingRun> byKey = new LinkedHashMap<>();
    Stream.concat(state.pending().stream(), runs.stream())
        .forEach(run -> byKey.put(run.key(), run));
    List<PendingRun> pending = List.copyOf(byKey.values());
    int nameChars =
        pending.stream().flatMap(run -> run.tables().stream()).mapToInt(String::length).sum();
    // A call for all tables is always taken, since it is what finishes the others.
    if (created
        && (call.requestId() != null || !call.tables().isEmpty())
        && (pending.size() > MAX_PENDING || nameChars > MAX_NAME_CHARS)) {
      throw ErrorCode.UNAVAILABLE.exception(
          "Too many runs are unfinished. Send {\"transfer\": \"%s\", \"action\": \"resume\"} until it no longer answers 202, then call again.",
          call.transfer());
    }
    List<StateStore.Attachment> request =
        call.requestId() != null && newRequest
            ? List.of(
                new StateStore.Request(
                    PendingRun.of(call, stored.now()).key(), call.workDigest(), stored.now(), null))
            : List.of();
    return new Lease.Change(lease.taken(state.withPending(pending), stored.now()), request);
  }
}
