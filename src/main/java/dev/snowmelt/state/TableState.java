package dev.snowmelt.state;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.google.common.collect.Sets;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.state.usage.Ledger;
import dev.snowmelt.state.usage.TableUsage;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * All that is stored about one table of a transfer.
 *
 * @param createdAt when the call that first stored it began; null while it is not stored
 * @param requestedCopyAt when its last requested copy, or else its first copy, began. A full copy
 *     is owed while this is earlier than a request for one
 * @param needsFull why the next batch must be a full copy, if a batch has found a reason
 * @param synced null until a batch has committed
 * @param usage null until it has cost something
 * @param absence null while the table is in the source and the patterns
 * @param forgotten the last copy before {@code forget}, if a stop may depend on it. The next commit
 *     clears it
 * @param paced null unless its changes are waiting for the budget
 */
@RecordBuilder
public record TableState(
    TableId table,
    @Nullable Instant createdAt,
    Instant requestedCopyAt,
    @Nullable SyncedTable synced,
    @Nullable Batch batch,
    @Nullable FullCopyReason needsFull,
    Preparation preparation,
    @Nullable LastFailure failure,
    VerificationState verification,
    @Nullable Absence absence,
    @Nullable TableUsage usage,
    @Nullable LastCopy forgotten,
    @Nullable Paced paced)
    implements TableStateBuilder.With {

  public TableState {
    forgotten = synced == null ? forgotten : null;
  }

  /**
   * What batches that have not committed did to the destination.
   *
   * @param addedColumns the folded names of the columns that they added, which are thus not a
   *     user's; and of those that earlier batches filled and that marked rows still have
   * @param createdTable whether one of them created it, so that its layout binds nobody yet
   */
  public record Preparation(
      @Nullable Snapshot snapshot,
      Set<String> addedColumns,
      @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean createdTable) {
    public static final Preparation NONE = new Preparation(null, Set.of(), false);

    public Preparation withSnapshot(Snapshot taken) {
      return new Preparation(taken, addedColumns, createdTable);
    }

    /** What remains once a batch of this layout has committed. */
    public Preparation committed(Layout layout) {
      return layout.deleted() == null
          ? NONE
          : new Preparation(
              null, Set.copyOf(Sets.difference(addedColumns, layout.foldedNames())), false);
    }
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

  /**
   * A wait for the budget.
   *
   * @param since when a run first held its changes back
   * @param until when its next batch is due
   */
  public record Paced(Instant since, Instant until) {}

  public static TableState blank(TableId table) {
    return new TableState(
        table,
        null,
        Instant.EPOCH,
        null,
        null,
        null,
        Preparation.NONE,
        null,
        VerificationState.NONE,
        null,
        null,
        null,
        null);
  }

  /** The last copy, even if the table has been forgotten since. */
  public Optional<LastCopy> lastCopy() {
    return synced == null
        ? Optional.ofNullable(forgotten)
        : Optional.of(new LastCopy(synced.watermark(), synced.dataset(), synced.layout()));
  }

  /** Whether the table was forgotten, and no run has found it since. */
  public boolean onlyRemembered() {
    return forgotten != null && absence != null;
  }

  /**
   * When Snowflake will no longer have the changes since the watermark, if increments read them.
   */
  public Optional<Instant> changesExpire() {
    return Optional.ofNullable(synced)
        .filter(s -> s.layout().writeMode().incremental())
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

  /** Whether the settings select the table as it was last copied. */
  public boolean includedIn(Transfer transfer) {
    return synced == null
        ? transfer.includes(table)
        : transfer.includes(synced.watermark().source());
  }

  /** With what a run has spent on the table. What it costs until its first copy does not recur. */
  public TableState charged(Usage used, TableUsage.Payer payer) {
    return charged(used, Duration.ZERO, payer);
  }

  /** The same for a batch whose changes had waited this long for the budget. */
  public TableState charged(Usage used, Duration waited, TableUsage.Payer payer) {
    Ledger.Kind kind = synced == null ? Ledger.Kind.ONE_OFF : Ledger.Kind.RECURRING;
    return used.equals(Usage.NONE)
        ? this
        : withUsage(usageOrNone().plus(used, kind, waited, payer));
  }

  /**
   * After a reading of the destination. Another modification time than the stored one means that
   * something else has changed it, so its rows are in doubt.
   */
  public TableState seenModifiedAt(long modified) {
    Long stored = synced == null ? null : synced.contents().modified();
    return stored == null || stored == modified
        ? this
        : withContents(contents -> contents.withModified(null))
            .withVerification(verification.withEdited(true));
  }

  /**
   * After Snowmelt has changed the destination's settings, and with them its modification time.
   * That changes no row, so fingerprints and a snapshot that held before still hold.
   */
  public TableState afterPatch(long before, long after) {
    Snapshot snapshot = preparation.snapshot();
    return withContents(
            contents ->
                Objects.equals(contents.modified(), before)
                    ? contents.withModified(after)
                    : contents)
        .withPreparation(
            snapshot != null && snapshot.modified() == before
                ? preparation.withSnapshot(new Snapshot(snapshot.name(), after))
                : preparation);
  }

  /** With what is known of the rows changed, if the table has been copied. */
  public TableState withContents(UnaryOperator<SyncedTable.Contents> change) {
    return synced == null ? this : withSynced(synced.withContents(change.apply(synced.contents())));
  }

  public TableUsage usageOrNone() {
    return usage != null
        ? usage
        : TableUsage.since(synced == null ? Instant.EPOCH : synced.lastBatch().plannedAt());
  }

  public Usage usageInRun(String runId) {
    return usage == null ? Usage.NONE : usage.inRun(runId);
  }

  /** Whether a call that began at this time or later has failed the table, and left it no batch. */
  public boolean failedSince(Instant time) {
    return batch == null && failure != null && !failure.at().isBefore(time);
  }
}
