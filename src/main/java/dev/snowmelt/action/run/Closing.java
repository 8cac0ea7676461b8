package dev.snowmelt.action.run;

import com.google.common.collect.Comparators;
import com.google.common.collect.Sets;
import dev.snowmelt.call.BestEffort;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.RunLog;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.plan.survey.Selection;
import dev.snowmelt.report.Reply;
import dev.snowmelt.report.Report;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Request;
import dev.snowmelt.state.TableTimes;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * How a call ends: one write gives up the lease, ends every request to which nothing is owed,
 * stores their outcomes, and records the run.
 *
 * @param error what stopped the whole call
 */
record Closing(CallContext context, Lease lease, Progress progress, @Nullable ErrorInfo error) {
  /** Bounds the size of the write. Requests beyond it are ended by the next call. */
  private static final int MAX_STORED_ENTRIES = 100_000;

  /**
   * What the write did.
   *
   * @param firstOutcome present if another call had already ended this call's request
   */
  private record Closed(List<Request> ended, Optional<Reply> firstOutcome) {}

  /**
   * One reading of the progress. Workers that ran out of time may still commit, so the write and
   * the report must share it.
   *
   * @param done the requests that the write may end
   */
  private record Result(Ending ending, List<Request> done, Report report) {}

  Report report() {
    return result().report();
  }

  private Result result() {
    List<Request> done = error == null ? done() : List.of();
    Report report = new RunReport(context, progress).ofCall(error);
    boolean unfinished =
        progress.served().stream()
            .anyMatch(
                request ->
                    request.action() == Call.Action.RESUME
                        ? !progress.done(request)
                        : !done.contains(request));
    Ending ending =
        Ending.of(
            own(),
            error == null ? null : error.code(),
            report.state() == RunState.FAILED,
            unfinished);
    return new Result(
        ending,
        ending.requests() == Ending.Requests.END_OWN ? List.of(own()) : done,
        ending.running() ? running(report) : report);
  }

  private Report running(Report report) {
    return context.deadline().remaining().isNegative() && !progress.anyWorkBegun()
        ? report.running().plusNote(tooShort())
        : report.running();
  }

  private String tooShort() {
    return "maxSeconds was too short to make progress. A call looks at the tables and then waits twice settle_seconds, which is %d s, before it starts a batch. Raise maxSeconds."
        .formatted(context.transfer().timing().settle().multipliedBy(2).toSeconds());
  }

  /** If the write fails, the requests stay open, and a later call ends them. */
  Reply close(Duration took) {
    Result result = result();
    Report report = result.report();
    RunSummary summary = summary(report, took);
    Optional<Closed> closed =
        BestEffort.get(
            context.log(),
            "store the report",
            () -> lease.change(stored -> write(stored, result, summary)));
    Report noted =
        closed
            .flatMap(written -> publish(written.ended(), summary, took))
            .map(report::plusNote)
            .orElse(report);
    return closed.flatMap(Closed::firstOutcome).map(Reply::replayed).orElse(noted);
  }

  /** The requests, among those that were open when the call began, to which nothing is owed. */
  private List<Request> done() {

    List<Request> done = new ArrayList<>();
    int entries = 0;
    for (Request request : progress.stored().state().requests()) {
      if ((request.equals(own()) || !request.hasId() || entries < MAX_STORED_ENTRIES)
          && progress.done(request)) {
        done.add(request);
        entries += request.hasId() ? progress.tablesOf(request).size() : 0;
      }
    }
    return done;
  }

  private Lease.Change<Closed> write(
      StateStore.StoredTransfer stored, Result result, RunSummary summary) {
    Ending ending = result.ending();
    Report report = result.report();
    List<Request> open = new ArrayList<>(stored.state().requests());
    boolean ownIsOpen = open.stream().anyMatch(own()::sameAs);
    if (ending.requests() == Ending.Requests.WITHDRAW_OWN) {
      open.removeIf(request -> context.runId().equals(request.openedBy()));
    }
    List<Request> ended = new ArrayList<>();
    for (Request request : result.done()) {
      if (open.removeIf(request::sameAs)) {
        ended.add(request);
      }
    }

    List<StateStore.Attachment> records = new ArrayList<>();
    Optional<Reply> firstOutcome =
        ownIsOpen
            ? Optional.empty()
            : Opening.outcome(context, own(), stored.now()).map(StateStore.Outcome::reply);
    if (ending.storesOutcome() && firstOutcome.isEmpty()) {
      records.add(new StateStore.Outcome(own().key(), own().workDigest(), stored.now(), report));
    }
    ended.stream()
        .filter(request -> request.hasId() && !request.equals(own()))
        .forEach(
            request ->
                records.add(
                    new StateStore.Outcome(
                        request.key(), request.workDigest(), stored.now(), outcomeOf(request))));
    if (ending.recordsRun()) {
      records.add(new StateStore.FinishedRun(summary, report));
    }

    TransferState next =
        stored
            .state()
            .withRates(progress.rates())
            .withLedger(
                stored
                    .state()
                    .ledger()
                    .plus(progress.ledgersOfForgotten(), progress.payer().prices()))
            .counting(context.runId(), progress.states().all(), context.transfer())
            .withRequests(open)
            .withFullCopyAsked(
                ended.stream()
                    .map(this::fullCopiesLeft)
                    .reduce(stored.state().fullCopyAsked(), TableTimes::merge))
            .withFoundCurrent(stored.state().foundCurrent().merge(foundCurrent()))
            .withSweptAt(Comparators.max(stored.state().sweptAt(), progress.sweptAt()));
    return new Lease.Change<>(next, records, new Closed(ended, firstOutcome));
  }

  /** A request that was accepted while the lease was held has not had its names checked. */
  private Report outcomeOf(Request request) {
    List<String> names = request.action() == Call.Action.FORGET ? List.of() : request.tables();
    return new RunReport(context, progress)
        .of(List.of(request), Selection.unknownName(names, progress.known()).orElse(null));
  }

  /**
   * The wish for a full copy outlives its request, for the tables that failed or were paused. That
   * of a first call which failed before it had seen the tables does not: nobody was told to expect
   * it.
   */
  private TableTimes fullCopiesLeft(Request request) {
    if (!request.full() || (request.askedOnce() && !progress.coversKnownTables(request))) {
      return TableTimes.NEVER;
    }
    Predicate<TableId> absent = table -> progress.states().of(table).absence() != null;
    if (request.tables().isEmpty()) {
      return TableTimes.ofAllBut(
          progress.known().stream().filter(absent).toList(), request.since());
    }
    return TableTimes.ofOnly(
        progress.tablesOf(request).stream()
            .filter(absent.negate())
            .filter(
                table -> progress.states().of(table).requestedCopyAt().isBefore(request.since()))
            .toList(),
        request.since());
  }

  private TableTimes foundCurrent() {
    Set<TableId> current = Sets.filter(progress.known(), progress::current);
    boolean sawEveryTable =
        progress.served().stream()
            .anyMatch(
                request ->
                    request.action() == Call.Action.RUN
                        && request.tables().isEmpty()
                        && progress.coversKnownTables(request));
    Instant calledAt = progress.stored().now();
    return sawEveryTable
        ? TableTimes.ofAllBut(Sets.difference(progress.known(), current), calledAt)
        : TableTimes.ofOnly(current, calledAt);
  }

  private RunSummary summary(Report report, Duration took) {
    return RunSummary.of(report, context.call().action(), progress.stored().now(), took);
  }

  /** Only the call whose write ended a run says so. Returns a note if the message was not sent. */
  private Optional<String> publish(List<Request> ended, RunSummary ofCall, Duration took) {
    String topic = context.transfer().topic();
    List<Request> runs =
        ended.stream().filter(request -> request.action() == Call.Action.RUN).toList();
    if (topic == null || runs.isEmpty()) {
      return Optional.empty();
    }
    try {
      RunSummary summary =
          runs.contains(own())
              ? ofCall
              : summary(new RunReport(context, progress).of(runs, null), took);
      context.services().notifier().finished(context.transfer(), topic, summary);
      return Optional.empty();
    } catch (TransferException e) {
      context
          .log()
          .write(
              RunLog.Severity.ERROR,
              "notification_failed",
              e.error().message(),
              Map.of("error", e.error()));
      return Optional.of(e.error().message());
    }
  }

  private Request own() {
    return progress.own();
  }
}
