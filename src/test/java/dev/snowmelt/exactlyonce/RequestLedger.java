package dev.snowmelt.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Ordering;
import dev.snowmelt.config.Call;
import dev.snowmelt.table.FullCopyReason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * All the requests of a history. It asserts that each is done once, and that nothing is done
 * without one. It goes by answers and by what was done to the tables, and never reads a stored
 * request. Where a crash leaves it open whether a request was stored or has ended, it allows both.
 */
final class RequestLedger {
  /** An id is kept for a week. This leaves room for a call that stalls. */
  private static final Duration ID_IS_KEPT = Duration.ofDays(6);

  private final ModelledTransfer transfer;
  private final List<Request> requests = new ArrayList<>();
  private final Map<String, Request> byId = new HashMap<>();
  private final List<Integer> notifiedAt = new ArrayList<>();

  RequestLedger(ModelledTransfer transfer) {
    this.transfer = transfer;
  }

  /** The request that a call makes or repeats. */
  Request of(Call call, int calledAt) {
    Request known = byId.get(call.requestId());
    if (known != null && isKept(known)) {
      known.endedAt = known.done() ? known.endedAt : Request.NEVER;
      return known;
    }
    Request continued =
        known != null
            ? known
            : open()
                .filter(other -> other.hasBodyOf(call) && !other.is(Call.Action.RESUME))
                .findFirst()
                .orElse(null);
    var request = new Request(call, calledAt, transfer.backend().now(), continued);
    requests.add(request);
    if (call.requestId() != null) {
      byId.put(call.requestId(), request);
    }
    return request;
  }

  /** Allows what a run of the table may do, though no caller has asked for one. */
  void mayBeRunUnasked(ModelledTable table) {
    lose(of(transfer.call(Call.Action.RUN, table.name()), transfer.tick()));
  }

  /** Whether the product must still know the request, if it ever stored it. */
  boolean isKept(Request request) {
    return !request.lost
        && (request.call.requestId() == null
            || request.sinceInstant.plus(ID_IS_KEPT).isAfter(transfer.backend().now()));
  }

  /** The requests that may be unfinished. */
  Stream<Request> open() {
    return requests.stream().filter(request -> request.endedAt == Request.NEVER);
  }

  void stateLost() {
    requests.forEach(RequestLedger::lose);
  }

  private static void lose(Request request) {
    request.lost = true;
    request.acceptedAt = Request.NEVER;
  }

  /** Takes out a request of which nothing may remain. */
  void refuse(Request request) {
    request.refused = true;
    request.endedAt = transfer.tick();
    byId.remove(request.call.requestId());
  }

  /** A call that was refused late may have withdrawn what others have been told is accepted. */
  void refuseLate(Request request) {
    lose(request);
    open()
        .filter(other -> other.hasBodyOf(request.call) && other.askedAt > request.askedAt)
        .forEach(RequestLedger::lose);
  }

  void notified(int decidedAt) {
    notifiedAt.add(decidedAt);
  }

  /** Whether a request may need a batch or a verification of the table after this time. */
  boolean needs(ModelledTable table, int time) {
    return requests.stream()
        .filter(
            request -> !request.refused && request.covers(table) && !request.is(Call.Action.FORGET))
        .anyMatch(request -> request.endedAt > time || request.copyOwedUntil(table) > time);
  }

  /** The runs that were accepted before this time, and for which the table has had no batch. */
  Stream<Request> waitingFor(ModelledTable table, int time) {
    return open()
        .filter(
            request ->
                request.is(Call.Action.RUN) && request.covers(table) && request.acceptedAt < time)
        .filter(request -> !table.events().hadBatchSince(request.since));
  }

  /**
   * A run has succeeded for the table, so the full copies that it or an ended run asked for exist.
   */
  void requireCopies(ModelledTable table, Request succeeded) {
    for (Request request : requests) {
      boolean own = request.equals(succeeded);
      if ((own || request.endedAt < succeeded.since)
          && !request.refused
          && request.copyOwedUntil(table) == Request.NEVER) {
        request.copiedAt.put(table, transfer.tick());
        if ((own || request.acceptedAt != Request.NEVER)
            && !table.droppedSince(request.since)
            && !table.events().stateDeletedSince(request.since)) {
          assertThat(table.events().fullCopies())
              .as("a full copy of %s that began after %s", table, request)
              .anyMatch(copy -> copy.begunAt() > request.since);
        }
      }
    }
  }

  /** Asserts that no request has been done twice, and no refused one at all. */
  void requireEachDoneOnce() {
    List<Request> accepted = requests.stream().filter(request -> !request.refused).toList();
    for (ModelledTable table : transfer.tables()) {
      List<Integer> copies =
          table.events().fullCopies().stream()
              .filter(copy -> copy.reason() == FullCopyReason.REQUESTED)
              .map(TableEvents.FullCopy::begunAt)
              .toList();
      requireOneEach(
          "requested copy of " + table, copies, accepted, request -> request.copyOwedUntil(table));
      requireOneEach(
          "forgetting of " + table,
          table.events().forgottenAt(),
          accepted,
          request -> request.is(Call.Action.FORGET) && request.covers(table) ? request.endedAt : 0);
    }
    requireOneEach(
        "notification",
        notifiedAt,
        accepted,
        request -> request.is(Call.Action.RUN) ? request.endedAt : 0);
  }

  /**
   * Asserts that each event can have a request of its own, asked for before it and in force until
   * after it. Giving each the request that lapses first finds such a pairing if there is one.
   */
  private static void requireOneEach(
      String event, List<Integer> times, List<Request> candidates, ToIntFunction<Request> until) {
    List<Request> unused = new ArrayList<>(candidates);
    for (int time : Ordering.natural().sortedCopy(times)) {
      unused.remove(
          unused.stream()
              .filter(request -> request.askedAt < time && time < until.applyAsInt(request))
              .min(Comparator.comparingInt(until))
              .orElseThrow(
                  () ->
                      new AssertionError(
                          "No request is left for the " + event + " at tick " + time)));
    }
  }
}
