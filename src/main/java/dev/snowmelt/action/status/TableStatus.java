package dev.snowmelt.action.status;

import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.report.Bill;
import dev.snowmelt.report.Mode;
import dev.snowmelt.state.Tally;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.range.WholeBecause;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one table is doing.
 *
 * @param dataset with {@code destination}, where it is copied to, or will be
 * @param mode that of its unfinished batch, or else of its last
 * @param writeMode null when every transfer replaces the rows
 * @param withheld the excluded and hashed columns and the filters, one phrase each
 * @param lagSeconds since the destination was last known to be current
 * @param retentionLeftSeconds until its changes can no longer be read from the watermark
 * @param absentSince since when runs have not found it in the source and the patterns
 * @param preservedAs the latest of {@code snapshots}
 * @param snapshots those that Snowmelt took and nobody has deleted, oldest first
 * @param warning where rows from before a protection still are
 */
public record TableStatus(
    TableId table,
    @Nullable DatasetName dataset,
    @Nullable TableName destination,
    Health health,
    @Nullable Mode mode,
    @Nullable FullCopyReason reason,
    @Nullable WriteMode writeMode,
    List<String> withheld,
    @Nullable Instant watermark,
    @Nullable Long lagSeconds,
    @Nullable Long retentionLeftSeconds,
    @Nullable LastBatch lastBatch,
    @Nullable Progress batch,
    @Nullable ErrorInfo error,
    @Nullable Instant retryAt,
    @Nullable Instant absentSince,
    @Nullable Instant provenAt,
    @Nullable TableName preservedAs,
    List<TableName> snapshots,
    @Nullable String warning,
    @Nullable StorageLayout layout,
    BudgetStatus.@Nullable Pace pace,
    Bill monthToDate,
    Bill lastMonth) {

  /** Whether it is in the patterns, and was in the source when a run last looked. */
  boolean present() {
    return health != Health.GONE && absentSince == null;
  }

  /**
   * The last batch that committed.
   *
   * @param reason why it was a full copy, if it was
   * @param rows null if an earlier release committed it
   */
  public record LastBatch(
      Instant startedAt,
      long millis,
      @Nullable FullCopyReason reason,
      @Nullable WholeBecause wholeBecause,
      Tally.@Nullable Rows rows) {}

  /**
   * An unfinished batch.
   *
   * @param rows known once the unload is done
   * @param live whether a call is working on it now
   */
  public record Progress(String step, Instant since, @Nullable Long rows, boolean live) {}
}
