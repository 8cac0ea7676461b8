package dev.snowmelt.action.run;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.action.TableResult;
import dev.snowmelt.action.TableScheduler;
import dev.snowmelt.batch.BatchDriver;
import dev.snowmelt.call.BestEffort;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.RunLog;
import dev.snowmelt.error.AdvisedCall;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.OutOfTimeException;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.SupersededException;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.plan.Planner;
import dev.snowmelt.plan.demand.Demand;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.LastFailure;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Syncs one table in one round: ends the batch that an earlier call left, decides, and drives the
 * new batch. Whatever goes wrong stays with this table.
 */
final class TableRun {
  /** What the tables of a round share. */
  record Shared(
      CallContext context,
      Survey survey,
      Progress progress,
      Planner planner,
      BatchStarter starter,
      DecisionResults decisions,
      boolean lastRound) {}

  private final Shared round;
  private final TableId table;
  private final BatchDriver driver;

  /** Whether the table had a batch when the round began. */
  private final boolean hadBatch;

  /** Until this is set, the table's batch is the one that an earlier call left. */
  private boolean decided;

  TableRun(Shared round, TableId table) {
    this.round = round;
    this.table = table;
    hadBatch = state().batch() != null;
    driver =
        new BatchDriver(
            round.context(), round.progress().states(), table, round.progress().payer());
  }

  /** The warehouse that the next piece of work is for; empty if there is none in this round. */
  Optional<TableScheduler.Queue> queue() {
    Batch batch = state().batch();
    if ((decided && batch == null) || !round.progress().hasToDo(Demand.Stage.SYNC, table)) {
      return Optional.empty();
    }
    return Optional.of(
        batch != null && batch.step().inBigQuery()
            ? TableScheduler.Queue.BIGQUERY
            : TableScheduler.Queue.SNOWFLAKE);
  }

  /** Does the next piece of work. It never throws. */
  TableResult advance() {
    try {
      return work();
    } catch (OutOfTimeException | SupersededException e) {
      return new TableResult.Unfinished(table);
    } catch (RuntimeException e) {
      return fail(ErrorInfo.of(e));
    }
  }

  private TableResult work() {
    try {
      round.context().deadline().check();
      Batch batch = state().batch();
      return batch == null ? decide() : proceed(batch);
    } catch (RestartBatchException e) {
      return restart(e);
    }
  }

  private TableResult decide() {
    decided = true;
    Decision decision =
        hadBatch ? round.planner().decideAgain(state()) : round.planner().decide(state());
    if (!(decision instanceof Decision.Work work)) {
      // The states of unchanged tables are stored together, at the end of the round.
      if (!(decision instanceof Decision.Unchanged)) {
        round.progress().states().save(round.decisions().stateAfter(state(), decision));
      }
      return round.decisions().conclude(table, decision);
    }
    if (round.planner().repeats(state(), work)) {
      return new TableResult.Unfinished(table);
    }
    driver.unload(round.starter().start(state(), work));
    return new TableResult.Ongoing(table);
  }

  private TableResult proceed(Batch batch) {
    if (!round.planner().continues(state(), batch)) {
      return new TableResult.Committed(
          table,
          driver
              .commitIfApplied()
              .orElseThrow(
                  () ->
                      new RestartBatchException(
                          "it was interrupted, or the configuration changed.")));
    }
    if (!batch.step().inBigQuery()) {
      driver.unload(round.survey().catalog());
      return new TableResult.Ongoing(table);
    }
    if (!decided && batch.step() instanceof Step.Loading) {
      round.starter().finishSwaps(batch);
    }
    List<TableName> snapshots =
        round
            .survey()
            .destinations()
            .snapshots(batch.locations().dataset(), batch.layout().destination());
    return new TableResult.Committed(table, driver.apply(snapshots));
  }

  /**
   * Drops the batch. One that an earlier call left is replaced in this round, since it is older
   * than the survey. One of this round needs a new survey.
   */
  private TableResult restart(RestartBatchException restart) {
    TableState state = state();
    Batch batch = state.batch();
    FullCopyReason reason = batch == null || batch.scope().whole() ? null : restart.fullCopy();
    if (decided && round.lastRound() && reason == null) {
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
    return new TableResult.Ongoing(table);
  }

  /** A retryable failure, or one whose effect is unknown, leaves the batch for the next call. */
  private TableResult fail(ErrorInfo cause) {
    TableState state = state();
    Batch batch = state.batch();
    ErrorInfo error = withRemedy(cause, batch);
    Supplier<LastFailure> failure = () -> round.decisions().failure(table, error);
    if (batch == null || error.code().isRetryable() || batch.step() instanceof Step.Applying) {
      store(
          () -> round.progress().states().save(state.withAbsence(null).withFailure(failure.get())));
    } else if (!decided && round.progress().demand(state).fullCopyOwedAfter(batch)) {
      // The failure of an older batch does not count against the full copy that is to replace it.
      if (store(() -> drop(state))) {
        return new TableResult.Ongoing(table);
      }
    } else {
      store(
          () ->
              drop(
                  state.withFailure(
                      billed(batch, error)
                          ? failure.get().billedAfter(state.failure())
                          : failure.get())));
    }
    return new TableResult.Failed(state, error);
  }

  @CanIgnoreReturnValue
  private boolean store(Runnable write) {
    return BestEffort.run(round.context().log(), "store the failure of " + table, write);
  }

  /** A query that lacks its warehouse, stage or table is refused before it costs anything. */
  private static boolean billed(Batch batch, ErrorInfo error) {
    return !(batch.step() instanceof Step.Starting
        && Set.of(ErrorCode.NOT_FOUND, ErrorCode.WAREHOUSE_UNAVAILABLE).contains(error.code()));
  }

  /** An append reads each row as it was inserted, so mending the row in Snowflake does not help. */
  private ErrorInfo withRemedy(ErrorInfo error, @Nullable Batch batch) {
    return batch != null
            && !batch.full()
            && !batch.stagesDeletes()
            && error.code() == ErrorCode.VALUE_DOES_NOT_FIT
        ? error
            .and(
                "APPEND reads a row as it was inserted, even if it has been mended or deleted since. In that case, to copy the table in full, which keeps a snapshot,")
            .advising(AdvisedCall.fullCopy(batch.transfer(), table), null)
        : error;
  }

  private void drop(TableState next) {
    driver.drop(next, round.survey().catalog()::cancel);
  }

  private TableState state() {
    return round.progress().states().of(table);
  }
}
