package dev.snowmelt.batch;

import dev.snowmelt.error.OutOfTimeException;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Reading;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.SourceTable;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;

/** The Snowflake half of a batch: from a stored intention to complete files. */
record Unload(ActiveBatch active, Source.Session session, Function<Batch, Reading> reading) {
  private static final Duration RESULTS_LAST = Duration.ofDays(1);

  /** Sends the batch's queries or re-attaches to them, and ends with it stored as loading. */
  void complete() {
    boolean resumed = !(active.batch().step() instanceof Step.Starting);
    try {
      runQueries();
    } catch (RestartBatchException e) {
      // A table can list a retention and yet refuse Time Travel. It is then read as it is now.
      // But a batch that was only delayed keeps its exact watermark, and is started again.
      Batch batch = active.batch();
      if (resumed
          || e.fullCopy() == null
          || !(reading.apply(batch) instanceof Reading.At)
          || !batch.end().source().retains(batch.end().instant(), session.clock())) {
        throw e;
      }
      requireSameTable();
      active.save(batch.withoutTimeTravel().withStep(new Step.Starting()));
      runQueries();
    }
  }

  private void runQueries() {
    var narrowing = new Narrowing(active, session);
    Next next;
    if (active.batch().step() instanceof Step.Querying stored) {
      next = new Next.Await(stored);
    } else if (active.batch().profileFirst()) {
      next = new Next.Await(profiling().start(active.batch(), active.target()));
    } else {
      next = isSample() ? new Next.Unload() : narrowing.start();
    }
    while (!(next instanceof Next.Load load)) {
      Step.Querying step = next instanceof Next.Await sent ? sent.query() : sendUnload();
      await(step);
      next = after(step, narrowing);
    }
    active.save(new Step.Loading(load.files(), 0));
  }

  private Next after(Step.Querying step, Narrowing narrowing) {
    if (step instanceof Step.Profiling profiled) {
      active.save(profiling().finish(active.state(), active.batch(), profiled, active.target()));
      return narrowing.start();
    }
    if (step instanceof Step.Measuring measuring) {
      return narrowing.after(measuring);
    }
    if (step instanceof Step.Fingerprinting fingerprinting) {
      return narrowing.after(fingerprinting);
    }
    if (step instanceof Step.CheckingKeys checking) {
      return narrowing.after(checking);
    }
    return step instanceof Step.Rechecking rechecking
        ? narrowing.after(rechecking)
        : narrowing.afterUnload(unloaded(step));
  }

  /** An unload always wakes the warehouse, even if Snowflake does not say for how long. */
  private Unloaded unloaded(Step.Querying step) {
    Unloaded files = session.unloaded(step.query().id());
    active.charge(
        Usage.NONE
            .withBytesUnloaded(files.bytes())
            .withWarehouseMillis(session.used(step.query().id()).equals(Usage.NONE) ? 1 : 0));
    return files;
  }

  private Profiling profiling() {
    return new Profiling(active.context(), session);
  }

  /** Stored as starting first: a later call must not send a second unload to the same folder. */
  private Step.Querying sendUnload() {
    active.save(new Step.Starting());
    Batch batch = active.batch();
    return new Step.Unloading(new Step.Query(session.unload(batch, reading.apply(batch)), false));
  }

  private void await(Step.Querying step) {
    Step.Query query = step.query();
    boolean expired =
        query.confirmed()
            && session.clock().isAfter(active.batch().end().instant().plus(RESULTS_LAST));
    Duration patience = expired ? Duration.ZERO : QueryPolling.LONGEST_SILENCE;
    try {
      if (!query.confirmed()) {
        confirm(step, patience);
      }
      QueryPolling.await(active.context(), session, query.id(), Source.Progress.DONE, patience);
    } finally {
      active.charge(session.used(query.id()));
    }
  }

  /**
   * A query names its table, and the name may have passed to another table since the survey. Once
   * the query executes that can no longer matter, so the table is looked at again then. The query's
   * id is not stored sooner unless time runs out: after a crash it is safer to query again.
   */
  private void confirm(Step.Querying step, Duration patience) {
    try {
      QueryPolling.await(
          active.context(), session, step.query().id(), Source.Progress.EXECUTING, patience);
      requireSameTable();
    } catch (OutOfTimeException e) {
      active.save(step);
      throw e;
    } catch (RestartBatchException e) {
      session.cancel(step.query().id());
      throw e;
    } catch (TransferException e) {
      if (!e.isRetryable()) {
        // A query that failed because its table moved is no failure of the table.
        requireSameTable();
      }
      throw e;
    }
    active.save(step.confirmed());
  }

  private void requireSameTable() {
    Batch batch = active.batch();
    SourceTable surveyed = batch.end().source();
    if (!isSample()
        && !(batch.layout().fits(session.columns(surveyed).list())
            && session.version(surveyed).equals(Optional.of(surveyed.version())))) {
      throw new RestartBatchException(
          batch.table() + " was replaced or altered while it was read. Run when it is at rest.");
    }
  }

  /** The built-in sample is in no table, and is copied only once. */
  private boolean isSample() {
    return reading.apply(active.batch()) instanceof Reading.Sample;
  }
}
