package dev.snowmelt.state;

import static java.util.Objects.requireNonNullElse;

import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.range.WholeBecause;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a destination table holds.
 *
 * @param checkedAt it reflects all that was committed before this time, by the state store's clock
 * @param storage null until a batch of format 4 has committed
 * @param created the destination's creation time
 * @param described digests of the descriptions that were taken from Snowflake's comments
 */
@RecordBuilder
public record SyncedTable(
    Watermark watermark,
    Instant checkedAt,
    DatasetName dataset,
    Layout layout,
    @Nullable StorageLayout storage,
    long created,
    Contents contents,
    LastBatch lastBatch,
    KeptRows kept,
    Set<String> described)
    implements SyncedTableBuilder.With {
  /**
   * What is known of the rows.
   *
   * @param pure whether they are only a copy, so that a full copy destroys nothing
   * @param rows how many there should be; null until a batch of format 2 commits
   * @param modified the destination's modification time as Snowmelt left it. Null if that is not
   *     known, or if something else has modified it since
   * @param fingerprints those that describe the rows while the destination has that time and that
   *     count; null if none do
   * @param labelled the watermark with which a batch that has not committed may have labelled the
   *     destination
   */
  @RecordBuilder
  public record Contents(
      boolean pure,
      @Nullable Long rows,
      @Nullable Long modified,
      Fingerprints.@Nullable Place fingerprints,
      @Nullable Instant labelled)
      implements SyncedTableContentsBuilder.With {}

  /**
   * The last batch that committed.
   *
   * @param reason why it was a full copy, if it was
   * @param wholeBecause why it moved every row; null if it did not, or committed before format 4
   * @param rows null if it committed in format 1
   * @param millis from its planning to its commit
   * @param dollars what it cost in BigQuery and egress; 0 if it committed before format 4
   * @param heavyInARow how many batches in a row, up to this one, touched most of the rows
   * @param stamped null unless a column that every build stamps made the last copy a whole one
   */
  public record LastBatch(
      @Nullable FullCopyReason reason,
      @Nullable WholeBecause wholeBecause,
      Instant plannedAt,
      Tally.@Nullable Rows rows,
      long millis,
      double dollars,
      int heavyInARow,
      @Nullable Stamped stamped) {}

  /** The storage layout as far as it is recorded. */
  public StorageLayout recordedStorage() {
    return requireNonNullElse(storage, StorageLayout.NONE);
  }

  /** Whether the rows were written to this very table, and not to an earlier one of its name. */
  public boolean isIn(DatasetName inDataset, TableName name, long createdAt) {
    return dataset.equals(inDataset) && layout.destination().equals(name) && created == createdAt;
  }

  /** The latest watermark that the destination's label can have, as far as this state knows. */
  public Instant latestLabel() {
    return requireNonNullElse(contents.labelled(), watermark.instant());
  }
}
