package dev.snowmelt.action.run;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.action.ReportBuilder;
import dev.snowmelt.action.TableScheduler;
import dev.snowmelt.batch.BatchDriver;
import dev.snowmelt.batch.Descriptions;
import dev.snowmelt.batch.Housekeeping;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.OutOfTimeException;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.SupersededException;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.plan.Planner;
import dev.snowmelt.plan.Survey;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.spi.CallContext;
import dev.snowmelt.spi.RunLog;
import dev.snowmelt.spi.Source;
import dev.snowmelt.spi.TableStates;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.LastFailure;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One table in one round: ends the batch that an earlier call left, decides, and drives the new
 * batch. Whatever goes wrong stays with this table.
 */
final class TableRun implements TableScheduler.Task {
  /**
   * What the tables of a round share.
   *
   * @param unchanged receives the tables found unchanged, whose states are stored together
   * @param retries receives the tables that need another survey; null in the last round
   */
  record Shared(
      CallContext context,
      Survey survey,
      Planner planner,
      Goal goal,
      TableStates states,
      BatchStarter starter,
      TableOutcomes outcomes,
      ReportBuilder report,
      Map<TableId, Decision> unchanged,
      @Nullable Set<TableId> retries) {}

  private final Shared round;
  private final TableId table;

  /** The batch that an earlier call left. */
  private final Optional<Batch> inherited;

  private final BatchDriver driver;

  TableRun(Shared round, TableId table) {
    this.round = round;
    this.table = table;
    inherited = Optional.ofNullable(state().batch());
    driver = new BatchDriver(round.context(), round.states(), table, round.survey().calledAt());
  }

  @Override
  public TableScheduler.Queue first() {
    return inherited.filter(batch -> batch.step().inBigQuery()).isPresent()
        ? TableScheduler.Queue.BIGQUERY
        : TableScheduler.Queue.SNOWFLAKE;
  }

  @Override
  public Optional<TableScheduler.Queue> advance() {
    try {
      try {
        round.context().deadline().check();
        Batch batch = state().batch();
        return batch == null ? decide() : proceed(batch);
      } catch (RestartBatchException e) {
        return restart(e);
      }
    } catch (OutOfTimeException | SupersededException e) {
      reportRunning();
      return Optional.empty();
    } catch (RuntimeException e) {
      return fail(ErrorInfo.of(e));
    }
  }

  private Optional<TableScheduler.Queue> decide() {
    Optional<TableReport> served = round.goal().alreadyServed(state());
    if (served.isPresent()) {
      round.report().progress(served.get());
      return Optional.empty();
    }
    Decision decision =
        inherited.isPresent()
            ? round.planner().decideAgain(state())
            : round.planner().decide(state());
    if (!(decision instanceof Decision.Work work)) {
      if (decision instanceof Decision.Unchanged) {
        round.unchanged().put(table, decision);
      } else {
        round.states().save(round.outcomes().stateAfter(state(), decision));
      }
      round.outcomes().report(table, decision);
      return decision instanceof Decision.Unchanged ? describe() : Optional.empty();
    }
    if (round.goal().repeats(state(), work)) {
      round
          .report()
          .progress(
              TableReport.current(requireNonNull(state().synced()), round.goal().since(table)));
      return Optional.empty();
    }
    return unload(round.starter().start(state(), work));
  }

  private Optional<TableScheduler.Queue> unload(Source.Session session) {
    reportRunning();
    driver.unload(session);
    return Optional.of(TableScheduler.Queue.BIGQUERY);
  }

  private Optional<TableScheduler.Queue> proceed(Batch batch) {
    if (!round.planner().continues(state(), batch)) {
      TableReport settled =
          driver
              .settle()
              .orElseThrow(
                  () ->
                      new RestartBatchException(
                          "it was interrupted, or the configuration changed."));
      round.outcomes().committed(batch, settled);
      return decideAgain();
    }
    if (!batch.step().inBigQuery()) {
      return unload(round.survey().catalog());
    }
    List<TableName> snapshots =
        round
            .survey()
            .destinations()
            .snapshots(batch.locations().dataset(), batch.layout().destination());
    round.outcomes().committed(batch, driver.apply(snapshots));
    return isInherited(batch) ? decideAgain() : describe();
  }

  private Optional<TableScheduler.Queue> decideAgain() {
    reportRunning();
    return Optional.of(TableScheduler.Queue.SNOWFLAKE);
  }

  private Optional<TableScheduler.Queue> describe() {
    new Descriptions(round.context(), round.survey(), round.states()).update(table);
    return Optional.empty();
  }

  /** An inherited batch is older than this survey, so its successor needs no new one. */
  private Optional<TableScheduler.Queue> restart(RestartBatchException restart) {
    TableState state = state();
    Batch batch = state.batch();
    FullCopyReason reason =
        batch == null || batch.scope() instanceof Scope.Whole ? null : restart.fullCopy();
    if (!isInherited(batch) && round.retries() == null && reason == null) {
      return fail(restart.error());
    }
    drop(reason != null && state.needsFull() == null ? state.withNeedsFull(reason) : state);
    round
        .context()
        .log()
        .write(
            RunLog.Severity.INFO,
            "batch_restarted",
            table + ": " + restart.getMessage(),
            Map.of("table", table));
    if (isInherited(batch)) {
      return decideAgain();
    }
    Optional.ofNullable(round.retries()).ifPresent(retries -> retries.add(table));
    reportRunning();
    return Optional.empty();
  }

  /** A retryable failure, or one whose effect is unknown, leaves the batch for the next call. */
  private Optional<TableScheduler.Queue> fail(ErrorInfo cause) {
    TableState state = state();
    Batch batch = state.batch();
    ErrorInfo error = withWayOut(cause, batch);
    boolean dropping =
        batch != null && !error.code().isRetryable() && !(batch.step() instanceof Step.Applying);
    Runnable store =
        () -> {
          LastFailure failure = round.outcomes().failure(table, error);
          if (dropping) {
            drop(
                state.withFailure(
                    billed(requireNonNull(batch), error)
                        ? failure.billedAfter(state.failure())
                        : failure));
          } else {
            round.states().save(state.withAbsence(null).withFailure(failure));
          }
        };
    boolean stored =
        new Housekeeping(round.context()).attempt("store the failure of " + table, store);
    if (dropping
        && stored
        && isInherited(batch)
        && state.fullCopyRequested()
        && !Objects.equals(requireNonNull(batch).fulfils(), state.needsFull())) {
      new Housekeeping(round.context())
          .attempt(
              "clear the failure of " + table,
              () -> round.states().save(state().withFailure(null)));
      return decideAgain();
    }
    round.report().add(TableReport.failed(state, error).withStep(state().batch()));
    return Optional.empty();
  }

  /** A query that lacks its warehouse, stage or table is refused before it costs anything. */
  private static boolean billed(Batch batch, ErrorInfo error) {
    return !(batch.step() instanceof Step.Starting
        && Set.of(ErrorCode.NOT_FOUND, ErrorCode.WAREHOUSE_UNAVAILABLE).contains(error.code()));
  }

  /** An append reads each row as it was inserted, so mending the row in Snowflake does not help. */
  private ErrorInfo withWayOut(ErrorInfo error, @Nullable Batch batch) {
    return batch != null
            && !batch.full()
            && !batch.stagesDeletes()
            && error.code() == ErrorCode.VALUE_DOES_NOT_FIT
        ? error.and(
            "APPEND reads a row as it was inserted, even if it has been mended or deleted since. In that case copy the table in full, which keeps a snapshot: "
                + Call.fullCopyOf(batch.transfer(), table))
        : error;
  }

  private void drop(TableState next) {
    driver.drop(next, round.survey().catalog()::cancel);
  }

  private boolean isInherited(@Nullable Batch batch) {
    return batch != null && inherited.filter(left -> left.id().equals(batch.id())).isPresent();
  }

  private void reportRunning() {
    round.report().progress(TableReport.of(state(), RunState.RUNNING));
  }

  private TableState state() {
    return round.states().of(table);
  }
}
