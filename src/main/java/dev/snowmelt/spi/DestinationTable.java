package dev.snowmelt.spi;

import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Owner;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.TableName;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What BigQuery has under a destination's name.
 *
 * @param ordinary false for a view, a snapshot or an external table
 * @param created its creation time, which tells a recreated table from the original
 * @param owner null if it has no label of Snowmelt's
 * @param watermark of the last batch that sent a job to change its rows, by its label; the epoch if
 *     it has none
 */
public record DestinationTable(
    boolean ordinary, long created, @Nullable Owner owner, Instant watermark) {
  /**
   * Whether this is the very table that these rows were written to, and no batch that the state
   * does not know may have changed it. A state that was restored from a backup is behind its table,
   * and would repeat increments.
   */
  public boolean holds(SyncedTable synced, DatasetName dataset, TableName name, Owner expected) {
    return expected.equals(owner)
        && synced.isIn(dataset, name, created)
        && !watermark.isAfter(synced.latestLabel());
  }

  /** Whether a later batch than this one may have changed the rows. */
  public boolean passed(Batch batch) {
    return watermark.isAfter(batch.end().instant());
  }

  /** Whether its label is that of a batch which the table's state does not know. */
  public boolean aheadOf(TableState state) {
    return watermark.isAfter(state.synced() == null ? Instant.EPOCH : state.synced().latestLabel());
  }
}
