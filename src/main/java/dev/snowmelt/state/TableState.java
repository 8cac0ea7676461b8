package dev.snowmelt.state;

import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.WriteMode;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * All that is stored about one table of a transfer.
 *
 * @param synced null until a batch has committed
 * @param absence null while the table is in the source and the patterns
 */
public record TableState(
    TableId table,
    @Nullable SyncedTable synced,
    @Nullable Batch batch,
    @Nullable FullCopyReason needsFull,
    Preparation preparation,
    @Nullable LastFailure failure,
    VerificationState verification,
    @Nullable Absence absence) {
  /**
   * What batches that have not committed did to the destination.
   *
   * @param addedColumns the folded names of the columns that they added, which are thus not a
   *     user's
   */
  public record Preparation(@Nullable Snapshot snapshot, Set<String> addedColumns) {
    public static final Preparation NONE = new Preparation(null, Set.of());
  }

  /**
   * A snapshot, which holds the rows of its table for as long as that has this modification time.
   */
  public record Snapshot(TableName name, long modified) {}

  /**
   * A table that runs no longer find.
   *
   * @param missing true if the patterns still match it; false if they no longer do
   */
  public record Absence(Instant since, boolean missing) {}

  public static TableState blank(TableId table) {
    return new TableState(
        table, null, null, null, Preparation.NONE, null, VerificationState.NONE, null);
  }

  public boolean fullCopyRequested() {
    return needsFull == FullCopyReason.REQUESTED;
  }

  /**
   * When Snowflake will no longer have the changes since the watermark, if increments read them.
   */
  public Optional<Instant> changesExpire() {
    return Optional.ofNullable(synced)
        .filter(s -> s.layout().writeMode().kind() != WriteMode.Kind.REPLACE)
        .filter(
            s -> s.watermark().source().tracking() && s.watermark().source().trackable(s.layout()))
        .map(
            s ->
                s.watermark()
                    .instant()
                    .plus(Duration.ofDays(s.watermark().source().retentionDays())));
  }

  /** When the table is next tried, if it is waiting after failures. */
  public Optional<Instant> retryAt() {
    return Optional.ofNullable(failure).flatMap(last -> last.retryAt(changesExpire()));
  }

  /**
   * With a full copy due. That ends any wait after failures, and never weakens a caller's request.
   * A batch that is already under way does not meet a caller's new request.
   */
  public TableState needingFull(FullCopyReason reason) {
    return withNeedsFull(fullCopyRequested() ? needsFull : reason)
        .withFailure(null)
        .withBatch(
            batch != null && reason == FullCopyReason.REQUESTED
                ? batch.fulfillingNothing()
                : batch);
  }

  public TableState withSynced(@Nullable SyncedTable value) {
    return new TableState(
        table, value, batch, needsFull, preparation, failure, verification, absence);
  }

  public TableState withBatch(@Nullable Batch value) {
    return new TableState(
        table, synced, value, needsFull, preparation, failure, verification, absence);
  }

  public TableState withNeedsFull(@Nullable FullCopyReason value) {
    return new TableState(table, synced, batch, value, preparation, failure, verification, absence);
  }

  public TableState withPreparation(Preparation value) {
    return new TableState(table, synced, batch, needsFull, value, failure, verification, absence);
  }

  public TableState withFailure(@Nullable LastFailure value) {
    return new TableState(
        table, synced, batch, needsFull, preparation, value, verification, absence);
  }

  public TableState withVerification(VerificationState value) {
    return new TableState(table, synced, batch, needsFull, preparation, failure, value, absence);
  }

  public TableState withAbsence(@Nullable Absence value) {
    return new TableState(
        table, synced, batch, needsFull, preparation, failure, verification, value);
  }
}
