package dev.snowmelt.action.run;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.AdvisedCall;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.plan.survey.Selection;
import dev.snowmelt.report.Reply;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Request;
import dev.snowmelt.state.TransferState;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** How a call begins: one write stores its request and takes the lease. */
sealed interface Opening {
  /** All open requests are in one Firestore document. */
  int MAX_REQUESTS = 200;

  int MAX_NAME_CHARS = 450_000;

  /** The request has an id, and has already ended. */
  record Ended(Reply outcome) implements Opening {}

  /** The request is stored, but another call has the lease. */
  record Busy() implements Opening {}

  /** It is a resume, and there is nothing to take the lease for. */
  record Idle(TableStates states) implements Opening {}

  /**
   * The call has the lease.
   *
   * @param stored the transfer's state with the lease taken. Its time is the call's own
   * @param own the call's request, which may be one that it continues. That of a resume is not
   *     stored
   */
  record Leased(StateStore.StoredTransfer stored, Request own) implements Opening {}

  static Opening open(CallContext context, Lease lease) {
    Call call = context.call();
    if (call.action() == Call.Action.RESUME
        && call.requestId() == null
        && lease.stored().state().requests().isEmpty()) {
      TableStates states = TableStates.read(context.stateStore(), call.transfer());
      if (UnaskedWork.ofResume(context.transfer(), lease.stored(), states).isEmpty()) {
        return new Idle(states);
      }
    }
    return lease.change(stored -> open(context, lease, stored));
  }

  private static Lease.Change<Opening> open(
      CallContext context, Lease lease, StateStore.StoredTransfer stored) {
    Request asked = Request.of(context.call(), context.runId(), stored.now());
    Optional<Request> open =
        stored.state().requests().stream()
            .filter(other -> other.key().equals(asked.key()))
            .findFirst();
    // An outcome is written only together with the transfer's state, so the two agree.
    Optional<StateStore.Outcome> earlier =
        open.isPresent() ? Optional.empty() : outcome(context, asked, stored.now());
    if (open.map(Request::workDigest)
        .or(() -> earlier.map(StateStore.Outcome::workDigest))
        .filter(digest -> !digest.equals(asked.workDigest()))
        .isPresent()) {
      throw ErrorCode.BAD_REQUEST.exception(
          "This requestId was used for another request in the last week. Send the same body again, or choose a new id.");
    }
    Optional<Reply> reply = earlier.map(StateStore.Outcome::reply);
    if (reply.isPresent()) {
      return new Lease.Change<>(stored.state(), new Ended(reply.get()));
    }
    // Checked before it is stored: later, a wrong name looks like one that has been forgotten.
    if (asked.action() == Call.Action.FORGET && open.isEmpty() && earlier.isEmpty()) {
      Selection.requireKnown(
          asked.tables(), TableStates.read(context.stateStore(), context.transfer().id()).names());
    }
    Request own =
        open.map(Request::repeated)
            .or(() -> earlier.map(ended -> asked.alreadyServedSince(ended.at())))
            .orElse(asked);
    TransferState requested =
        own.action() == Call.Action.RESUME
            ? stored.state()
            : with(own, stored.state(), context.call());
    return lease
        .taken(requested, stored.now())
        .map(
            taken ->
                new Lease.Change<Opening>(
                    taken,
                    new Leased(new StateStore.StoredTransfer(taken, null, stored.now()), own)))
        .orElseGet(() -> new Lease.Change<>(requested, new Busy()));
  }

  /** The stored outcome of a request, if it has an id and ended in the last week. */
  static Optional<StateStore.Outcome> outcome(CallContext context, Request request, Instant now) {
    return request.hasId()
        ? context
            .stateStore()
            .outcome(context.transfer().id(), request.key())
            .filter(outcome -> outcome.at().plus(StateStore.OUTCOMES_LAST).isAfter(now))
        : Optional.empty();
  }

  private static TransferState with(Request own, TransferState state, Call call) {
    Map<String, Request> byKey = new LinkedHashMap<>();
    state.requests().forEach(request -> byKey.put(request.key(), request));
    boolean added = byKey.put(own.key(), own) == null;
    int nameChars =
        byKey.values().stream().flatMap(r -> r.tables().stream()).mapToInt(String::length).sum();
    // A plain call for all tables is always taken, since it is what ends the others.
    if (added
        && (own.hasId() || !own.tables().isEmpty())
        && (byKey.size() > MAX_REQUESTS || nameChars > MAX_NAME_CHARS)) {
      throw new TransferException(
          ErrorCode.UNAVAILABLE
              .error("Too many runs are unfinished. To finish them,")
              .advising(
                  AdvisedCall.of(call.transfer(), "resume"),
                  " until it no longer answers 202, then call again."));
    }
    return state.withRequests(List.copyOf(byKey.values()));
  }
}
