package dev.snowmelt.batch;

import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.SnowmeltException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Destination.Outcome;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.Tally;
import dev.snowmelt.state.Unloaded;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs the one job that changes the destination's rows.
 *
 * <p>It is exactly once because that job is atomic, its id is stored before it is sent, BigQuery
 * runs an id at most once, and a stored id is never given up on a guess.
 */
record Apply(ActiveBatch active) {
  private static final int MAX_FAILURES = 4;

  /**
   * A batch whose rows are in the destination.
   *
   * @param endedAt when its job ended; null if it needed none
   */
  record Applied(Step.Applying step, Tally tally, @Nullable Long endedAt, List<String> notes) {}

  /**
   * Loads the files, or learns the outcome of the stored job. Then sends jobs until one commits.
   */
  Applied complete() {
    Destination.Matching matching = Destination.Matching.PLAIN;
    if (active.batch().step() instanceof Step.Applying stored) {
      Outcome outcome = active.timed("apply", () -> awaitOutcome(stored));
      if (outcome instanceof Outcome.Committed committed) {
        return new Applied(stored, committed.tally(), committed.endedAt(), List.of());
      }
      if (outcome instanceof Outcome.Failed failed && !failed.cause().isRetryable()) {
        throw failed.cause();
      }
      matching = outcome instanceof Outcome.Declined ? Destination.Matching.GENERAL : matching;
    } else if (changesRows(loading().unloaded())) {
      active.timed("load", () -> bigQuery().load(active.batch(), loading().unloaded()));
    }
    return sendUntilCommitted(matching);
  }

  /** Learns what became of the stored job, if there is one, and sends no other. */
  Optional<Applied> storedJobIfCommitted() {
    return active.batch().step() instanceof Step.Applying stored
            && awaitOutcome(stored) instanceof Outcome.Committed committed
        ? Optional.of(new Applied(stored, committed.tally(), committed.endedAt(), List.of()))
        : Optional.empty();
  }

  private Applied sendUntilCommitted(Destination.Matching first) {
    Destination.Matching matching = first;
    int failures = 0;
    while (true) {
      active.context().deadline().check();
      Unloaded unloaded = loading().unloaded();
      Preparation.Ready ready =
          active.timed("prepare", () -> new Preparation(active).prepare(unloaded));
      Destination.Prepared prepared = ready.prepared();
      int attempt = loading().attempts() + 1;
      var step =
          new Step.Applying(
              active.batch().applyId(attempt),
              attempt,
              unloaded,
              prepared.created(),
              ready.rowsBefore(),
              prepared.rebuilt());
      TableState state =
          active
              .state()
              .seenModifiedAt(ready.modifiedBefore())
              .afterPatch(ready.modifiedBefore(), prepared.modified());
      if (!changesRows(unloaded)) {
        active.save(state);
        return new Applied(step, Tally.NOTHING, null, ready.notes());
      }
      Instant watermark = active.batch().end().instant();
      active.save(
          state
              .withBatch(active.batch().withStorage(ready.storage()).withStep(step))
              .withContents(contents -> contents.withLabelled(watermark)));
      Destination.Matching chosen = matching;
      Outcome outcome = active.timed("apply", () -> send(prepared, step, chosen));
      if (outcome instanceof Outcome.Committed committed) {
        return new Applied(step, committed.tally(), committed.endedAt(), ready.notes());
      }
      if (outcome instanceof Outcome.Failed failed) {
        if (!failed.cause().isRetryable() || ++failures == MAX_FAILURES) {
          throw failed.cause();
        }
        active.context().deadline().backOff(failures);
      } else {
        matching = Destination.Matching.GENERAL;
      }
    }
  }

  private boolean changesRows(Unloaded unloaded) {
    return unloaded.rows() > 0
        || (active.batch().full() && !(active.batch().scope() instanceof Scope.NoRange));
  }

  private Outcome send(
      Destination.Prepared prepared, Step.Applying step, Destination.Matching matching) {
    try {
      label(prepared);
      prepared.sender().accept(step, matching);
    } catch (SnowmeltException refused) {
      Outcome outcome = awaitOutcome(step);
      return outcome instanceof Outcome.Failed
          ? new Outcome.Failed(refused, outcome.used())
          : outcome;
    }
    return awaitOutcome(step);
  }

  /**
   * The label comes before the job, so that a state which is restored from a backup is found out
   * even if nobody sees the job end. If BigQuery refuses labels, {@link Finishing} says so.
   */
  private void label(Destination.Prepared prepared) {
    Optional<Long> modified;
    try {
      modified = prepared.labeller().get();
    } catch (TransferException refusal) {
      if (refusal.isRetryable()) {
        throw refusal;
      }
      return;
    }
    if (modified.isEmpty()) {
      throw ErrorCode.UNAVAILABLE.exception(
          "%s kept changing just before its job was sent. The next call tries again.",
          active.batch().layout().destination());
    }
    active.save(active.state().afterPatch(prepared.modified(), modified.get()));
  }

  /**
   * Waits until the id has committed or failed. An id with no job is forfeited, since a stalled
   * instance may yet send one. A failure is stored, so only a batch in doubt is stored as applying.
   */
  private Outcome awaitOutcome(Step.Applying step) {
    Batch batch = active.batch();
    Outcome outcome =
        active
            .context()
            .deadline()
            .await(
                () -> {
                  Outcome seen = bigQuery().outcome(batch, step);
                  if (seen instanceof Outcome.Missing) {
                    bigQuery().forfeit(batch, step);
                  }
                  return Optional.of(seen).filter(Outcome::known);
                });
    if (outcome instanceof Outcome.Committed) {
      step.swapId().ifPresent(id -> bigQuery().finishSwap(batch, id));
    } else {
      active.charge(outcome.used());
      active.save(
          active
              .state()
              .withBatch(
                  batch
                      .withStorage(
                          outcome instanceof Outcome.Declined && batch.stagesDeletes()
                              ? batch.storage().afterDeclinedMerge()
                              : batch.storage())
                      .withStep(new Step.Loading(step.unloaded(), step.attempt()))));
    }
    return outcome;
  }

  private Step.Loading loading() {
    return (Step.Loading) active.batch().step();
  }

  private Destination.Session bigQuery() {
    return active.context().bigQuery();
  }
}
