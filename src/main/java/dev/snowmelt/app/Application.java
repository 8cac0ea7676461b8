package dev.snowmelt.app;

import com.google.common.base.Suppliers;
import com.google.common.collect.Comparators;
import dev.snowmelt.action.Action;
import dev.snowmelt.action.RemovedTransfer;
import dev.snowmelt.action.check.Check;
import dev.snowmelt.action.check.Suggest;
import dev.snowmelt.action.plan.Plan;
import dev.snowmelt.action.run.Run;
import dev.snowmelt.action.status.Statuses;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.Lazy;
import dev.snowmelt.call.RunLog;
import dev.snowmelt.config.Call;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.config.TransferFiles;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.OutOfTimeException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.report.Reply;
import dev.snowmelt.report.Report;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.spi.Deadline;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Platform;
import dev.snowmelt.spi.Services;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;

/**
 * The one entry to the product, which HTTP and the command line share. Every method answers in
 * time, even if a service hangs.
 *
 * @param longestCall what the deployment allows one call to take
 */
public record Application(TransferFiles files, Services services, Duration longestCall) {
  /**
   * The work ends this much before a call's time, or a fifth of that if it is less, to store its
   * report.
   */
  private static final Duration RESERVE = Duration.ofSeconds(5);

  /** Storing the report may always take this long, so a call of under ten seconds can be late. */
  private static final Duration LEAST_RESERVE = Duration.ofSeconds(2);

  private static final Duration STATUS_LIMIT = Duration.ofSeconds(20);

  /** Who makes a call. */
  public enum Caller {
    PERSON,
    /** Cloud Scheduler, whose runs are skipped outside the transfer's schedule. */
    SCHEDULER
  }

  /** Does what a call asks. Never throws: whatever goes wrong is in the reply. */
  public Reply call(Call call, Caller caller, String runId, RunLog log) {
    Platform platform = services.platform();
    Duration started = platform.elapsed();
    Duration budget = Comparators.min(call.budget(), longestCall);
    Duration reserve = Comparators.min(RESERVE, budget.dividedBy(5));
    var deadline = new Deadline(platform, budget.minus(reserve));
    var begun = new AtomicReference<Action>();
    Callable<Reply> work =
        () -> {
          Transfer transfer = files.read(call.transfer()).orElse(null);
          boolean forget = call.action() == Call.Action.FORGET;
          if (transfer == null) {
            Optional<Report> cleared =
                forget ? new RemovedTransfer(services, call, runId).forget() : Optional.empty();
            return cleared.orElseThrow(() -> unknown(call.transfer()));
          }
          if (forget && call.tables().isEmpty()) {
            throw ErrorCode.BAD_REQUEST.exception(
                "tables is required with the action forget, unless the transfer's file has been removed.");
          }
          if (caller == Caller.SCHEDULER
              && call.action() != Call.Action.RESUME
              && !transfer.schedule().covers(Instant.now())) {
            return notScheduled(transfer, runId, log);
          }
          Destination.Session bigQuery = services.destination().open(transfer, runId, deadline);
          Action action =
              action(
                  new CallContext(
                      call,
                      transfer,
                      Suppliers.memoize(files::ids),
                      runId,
                      services,
                      bigQuery,
                      deadline,
                      log));
          begun.set(action);
          return action.perform();
        };
    Reply reply;
    try {
      reply = within(budget.minus(reserve).plus(Comparators.max(reserve, LEAST_RESERVE)), work);
    } catch (RuntimeException e) {
      Action action = begun.get();
      reply = action == null ? Action.notBegun(call, runId, e) : action.stoppedBy(e);
    }
    if (reply instanceof Report made && !budget.equals(call.budget())) {
      reply =
          made.plusNote(
              "maxSeconds was lowered to %d, which is what this deployment allows."
                  .formatted(budget.toSeconds()));
    }
    if (reply instanceof Report made && worthLogging(call, made)) {
      Duration took = platform.elapsed().minus(started);
      log.write(
          made.state() == RunState.FAILED ? RunLog.Severity.ERROR : RunLog.Severity.INFO,
          "run_finished",
          call.transfer() + ": " + made.state(),
          RunSummary.of(made, call.action(), Instant.now().minus(took), took));
    }
    return reply;
  }

  private Action action(CallContext context) {
    return switch (context.call().action()) {
      case RUN, RESUME, VERIFY, FORGET -> new Run(context);
      case PLAN -> new Plan(context);
      case CHECK -> new Check(context);
      case SUGGEST -> new Suggest(context, files.schemaFile(context.transfer()));
    };
  }

  private static Report notScheduled(Transfer transfer, String runId, RunLog log) {
    log.write(
        RunLog.Severity.INFO,
        "freshness",
        transfer.id() + ": not scheduled",
        Map.of("stale", false));
    return Report.empty(transfer.id(), runId, null)
        .plusNote(
            "Nothing was done: the transfer is disabled, or outside its start and end times.");
  }

  /** A refusal has a line of its own, and a resume that found nothing to do has none. */
  private static boolean worthLogging(Call call, Report report) {
    boolean idle =
        call.action() == Call.Action.RESUME
            && report.state() == RunState.SUCCEEDED
            && report.tables().isEmpty();
    return call.action().takesLease()
        && !idle
        && (report.error() == null || !report.error().code().refusesCall());
  }

  /** Asks something about the status of transfers. */
  public <T> T status(Function<Statuses, T> question) {
    Duration limit = Comparators.min(STATUS_LIMIT, longestCall);
    try {
      return within(limit, () -> question.apply(new Statuses(files, services.stateStore())));
    } catch (OutOfTimeException e) {
      throw ErrorCode.UNAVAILABLE.exception(
          "Firestore or the transfer files did not answer within %d seconds. Try again.",
          limit.toSeconds());
    }
  }

  public static TransferException unknown(String id) {
    return ErrorCode.UNKNOWN_TRANSFER.exception(
        "There is no transfer file %s.json. GET / lists the transfers.", id);
  }

  private <T> T within(Duration limit, Callable<T> work) {
    return new Lazy<>(work).start(services.platform()).getWithin(limit);
  }
}
