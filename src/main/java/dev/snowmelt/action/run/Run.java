package dev.snowmelt.action.run;

import dev.snowmelt.action.Action;
import dev.snowmelt.action.DeadRuns;
import dev.snowmelt.call.BestEffort;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.RunLog;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.demand.Demand;
import dev.snowmelt.report.Reply;
import dev.snowmelt.report.Report;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.TransferState;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * The actions run, resume, verify and forget. Each stores a request, and serves it under the lease.
 */
public final class Run implements Action {
  private static final int MAX_ROUNDS = 3;

  private final CallContext context;
  private final Lease lease;

  /** What to answer if the call is cut short. It is replaced as the call gets further. */
  private volatile Function<RuntimeException, Report> ifStopped;

  public Run(CallContext context) {
    this.context = context;
    lease = new Lease(context);
    ifStopped = cause -> Action.notBegun(context.call(), context.runId(), cause);
  }

  @Override
  public Reply perform() {
    Opening opening = Opening.open(context, lease);
    if (!(opening instanceof Opening.Leased leased)) {
      return answerWithoutWork(opening);
    }
    Duration started = context.platform().elapsed();
    var progress = new Progress(context, leased);
    ifStopped =
        cause ->
            new Closing(context, lease, progress, Supervisor.fault(cause).orElse(null)).report();

    Optional<ErrorInfo> error =
        new Supervisor(context, lease, progress::tablesToKeep).supervise(() -> serve(progress));

    ifStopped =
        cause ->
            new Closing(
                    context, lease, progress, error.or(() -> Supervisor.fault(cause)).orElse(null))
                .report();
    Reply reply =
        new Closing(context, lease, progress, error.orElse(null))
            .close(context.platform().elapsed().minus(started));
    if (progress.hasStates()
        && Set.of(Call.Action.RUN, Call.Action.RESUME).contains(context.call().action())) {
      FreshnessLog.write(context, lease.stored(), progress::states);
    }
    return reply;
  }

  /**
   * A table needs another round if it moved under its batch, or a verification calls for its
   * repair.
   */
  private void serve(Progress progress) {
    progress.readStates();
    recordDeadRuns(progress.states());
    new Forget(context, progress).forgetTables();
    boolean more = progress.needsSurvey();
    for (int number = 1; more && number <= MAX_ROUNDS; number++) {
      try (Round round = Round.survey(context, lease, progress)) {
        round.sync(number == MAX_ROUNDS);
        round.verify();
        more = !lease.reclaim(progress.toDo(Demand.Stage.SYNC)).isEmpty();
        if (!more) {
          round.doRoutineWork();
        }
      }
    }
  }

  /**
   * This comes before any work, since a table remembers only the last run that it cost anything in.
   */
  private void recordDeadRuns(TableStates states) {
    Function<StateStore.StoredTransfer, Lease.Change<List<StateStore.FinishedRun>>> record =
        stored -> {
          List<StateStore.FinishedRun> dead =
              DeadRuns.of(context.transfer().id(), stored.state(), stored.now(), states.all())
                  .stream()
                  .filter(run -> !run.summary().runId().equals(context.runId()))
                  .toList();
          TransferState next = stored.state();
          for (StateStore.FinishedRun run : dead) {
            next = next.counting(run.summary().runId(), states.all(), context.transfer());
          }
          return new Lease.Change<>(next, List.copyOf(dead), dead);
        };
    RunLog log = context.log();
    for (StateStore.FinishedRun run :
        BestEffort.get(log, "record the runs that died", () -> lease.change(record))
            .orElse(List.of())) {
      log.write(RunLog.Severity.WARNING, "run_died", "An earlier call died.", run.summary());
    }
  }

  private Reply answerWithoutWork(Opening opening) {
    if (opening instanceof Opening.Ended ended) {
      return ended.outcome().replayed();
    }
    Report empty = Report.empty(context.transfer().id(), context.runId(), null);
    Report report =
        opening instanceof Opening.Idle
            ? empty
            : empty.running().plusNote("Another call is working on this transfer.");
    ifStopped = cause -> report;
    if (context.call().action() == Call.Action.RESUME) {
      FreshnessLog.write(
          context,
          lease.stored(),
          () ->
              opening instanceof Opening.Idle idle
                  ? idle.states()
                  : TableStates.read(context.stateStore(), context.transfer().id()));
    }
    return report;
  }

  @Override
  public Report stoppedBy(RuntimeException cause) {
    return ifStopped.apply(cause);
  }
}
