package dev.snowmelt.batch;

import dev.snowmelt.error.TransferException;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.DestinationTable;
import dev.snowmelt.state.Step;
import dev.snowmelt.table.StorageLayout;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Gives the destination its settings between a batch's job and its commit.
 *
 * <p>The rows are in place, so a refusal is only noted: failing would keep the batch for ever.
 *
 * @param endedAt when the job ended
 */
record Finishing(ActiveBatch active, Step.Applying step, long endedAt) {
  /**
   * The destination afterwards.
   *
   * @param modified its modification time; null if anything else has written to it since the job
   */
  record Finished(
      long created, @Nullable Long modified, StorageLayout storage, List<String> notes) {}

  Finished complete() {
    try {
      return active.context().deadline().await(() -> finish(active.target()));
    } catch (TransferException unreadable) {
      return new Finished(step.created(), null, active.batch().storage(), noted(unreadable));
    }
  }

  /** Empty if the table has moved and must be read again. */
  private Optional<Finished> finish(Destination.Target target) {
    Optional<DestinationTable> written = target.table().filter(this::writtenByTheJob);
    if (written.isEmpty()) {
      return Optional.of(new Finished(step.created(), null, active.batch().storage(), List.of()));
    }
    long created = written.get().created();
    StorageLayout storage =
        active.batch().storage().asFound(target.partitioning(), target.clustering());
    if (written.get().passed(active.batch())) {
      return Optional.of(new Finished(created, null, storage, List.of()));
    }
    try {
      return target
          .finish(active.batch(), step.rebuilt())
          .map(modified -> new Finished(created, untouched(target, modified), storage, List.of()));
    } catch (TransferException refusal) {
      return Optional.of(
          new Finished(created, untouched(target, target.modified()), storage, noted(refusal)));
    }
  }

  /** A copy job may give the table a new creation time. One created later is somebody else's. */
  private boolean writtenByTheJob(DestinationTable table) {
    return step.rebuilt() == null ? table.created() == step.created() : table.created() <= endedAt;
  }

  private @Nullable Long untouched(Destination.Target read, long modified) {
    return read.modified() <= endedAt ? modified : null;
  }

  /** Only the batch remembers a rebuilt table's settings, so it waits for a failure to pass. */
  private List<String> noted(TransferException failure) {
    if (failure.isRetryable() && step.rebuilt() != null) {
      throw failure;
    }
    return List.of(
        "The rows were written, but not all of the table's settings. " + failure.getMessage());
  }
}
