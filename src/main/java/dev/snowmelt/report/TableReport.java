package dev.snowmelt.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.snowmelt.error.Advice;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.Tally;
import dev.snowmelt.state.VerificationState;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.range.WholeBecause;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One table's entry in a report.
 *
 * @param step how far its unfinished batch has come
 */
@RecordBuilder
public record TableReport(
    TableId table,
    RunState state,
    @JsonUnwrapped @Nullable Work work,
    @Nullable Instant watermark,
    @Nullable String step,
    @JsonUnwrapped @Nullable Effects effects,
    @JsonUnwrapped @Nullable Bytes bytes,
    VerificationState.@Nullable Result verification,
    @Nullable ErrorInfo error)
    implements TableReportBuilder.With {
  /**
   * What is to be done to the table.
   *
   * @param writeMode null when every transfer replaces the rows
   * @param renamedColumns Snowflake's name to BigQuery's, where they differ
   * @param layout null if it has no part
   */
  public record Work(
      @Nullable DatasetName dataset,
      @Nullable TableName destination,
      @Nullable Mode mode,
      @Nullable FullCopyReason reason,
      @Nullable WriteMode writeMode,
      List<String> schemaChanges,
      Map<String, String> renamedColumns,
      @Nullable StorageLayout layout) {
    static Work of(
        DatasetName dataset,
        Layout layout,
        StorageLayout storage,
        @Nullable Mode mode,
        @Nullable FullCopyReason reason,
        List<String> changes) {
      WriteMode kind = layout.writeMode();
      return new Work(
          dataset,
          layout.destination(),
          mode,
          reason,
          kind.reported(),
          changes,
          layout.renamed(),
          storage.equals(StorageLayout.NONE) ? null : storage);
    }
  }

  /**
   * What committed batches did.
   *
   * @param preservedAs the snapshot, in the same dataset, of what a full copy replaced
   * @param millis this call's time in each step
   * @param advice the parts of each note that advises a request
   */
  public record Effects(
      Tally.Rows rows,
      @JsonProperty("partitions") @Nullable RangeCounts ranges,
      @Nullable WholeBecause wholeBecause,
      @Nullable TableName preservedAs,
      Map<String, Long> lostNanoseconds,
      Map<String, Long> millis,
      List<String> notes,
      List<Advice> advice) {
    Effects plus(Effects later) {
      return new Effects(
          rows.plus(later.rows),
          later.ranges != null ? later.ranges : ranges,
          later.wholeBecause != null ? later.wholeBecause : wholeBecause,
          later.preservedAs != null ? later.preservedAs : preservedAs,
          sum(lostNanoseconds, later.lostNanoseconds),
          sum(millis, later.millis),
          Stream.concat(notes.stream(), later.notes.stream()).distinct().toList(),
          Stream.concat(advice.stream(), later.advice.stream()).distinct().toList());
    }

    private static Map<String, Long> sum(Map<String, Long> first, Map<String, Long> second) {
      Map<String, Long> sum = new LinkedHashMap<>(first);
      second.forEach((key, value) -> sum.merge(key, value, Long::sum));
      return sum;
    }
  }

  /**
   * How many ranges a fingerprinted full copy wrote or deleted, and how many it left.
   *
   * @param column whose ranges they are; null if the copy moved every row, or none
   */
  public record RangeCounts(@Nullable Identifier column, int replaced, int kept) {}

  /**
   * What the call's batches and verifications of the table cost, whether or not they succeeded.
   *
   * @param bytesBilled null if BigQuery hid all of it
   * @param billedUnknown true if it hid any; otherwise null
   */
  public record Bytes(
      long bytesUnloaded, @Nullable Long bytesBilled, @Nullable Boolean billedUnknown) {
    public static Bytes of(Usage used) {
      return used.billedUnknown()
          ? new Bytes(
              used.bytesUnloaded(), used.bytesBilled() == 0 ? null : used.bytesBilled(), true)
          : new Bytes(used.bytesUnloaded(), used.bytesBilled(), null);
    }
  }

  public static TableReport of(TableId table, RunState state, @Nullable Work work) {
    return new TableReport(table, state, work, null, null, null, null, null, null);
  }

  public static TableReport of(Batch batch, RunState state) {
    FullCopyReason reason = batch.scope().reason();
    return of(
        batch.table(),
        state,
        Work.of(
            batch.locations().dataset(),
            batch.layout(),
            batch.storage(),
            Mode.of(reason),
            reason,
            batch.schemaChanges()));
  }

  /** A table as its stored state shows it. */
  public static TableReport of(TableState stored, RunState state) {
    Batch batch = stored.batch();
    SyncedTable synced = stored.synced();
    if (batch == null) {
      return synced == null ? of(stored.table(), state, null) : of(synced, state, null, null);
    }
    TableReport report = of(batch, state).atStepOf(batch);
    return synced == null ? report : report.withWatermark(synced.watermark().instant());
  }

  private static TableReport of(
      SyncedTable synced, RunState state, @Nullable Mode mode, @Nullable FullCopyReason reason) {
    return of(
            synced.watermark().source().id(),
            state,
            Work.of(
                synced.dataset(),
                synced.layout(),
                synced.recordedStorage(),
                mode,
                reason,
                List.of()))
        .withWatermark(synced.watermark().instant());
  }

  /**
   * A table that is current, with the mode of its last batch if that was planned since this time.
   */
  public static TableReport current(SyncedTable synced, Instant since) {
    SyncedTable.LastBatch last = synced.lastBatch();
    return last.plannedAt().isBefore(since)
        ? of(synced, RunState.SUCCEEDED, Mode.UNCHANGED, null)
        : of(synced, RunState.SUCCEEDED, Mode.of(last.reason()), last.reason());
  }

  public static TableReport paced(SyncedTable synced) {
    return of(synced, RunState.SUCCEEDED, Mode.PACED, null);
  }

  public static TableReport paused(TableState stored) {
    return stored.synced() != null
        ? of(stored.synced(), RunState.SUCCEEDED, Mode.PAUSED, null)
        : of(
            stored.table(),
            RunState.SUCCEEDED,
            new Work(null, null, Mode.PAUSED, null, null, List.of(), Map.of(), null));
  }

  public static TableReport failed(TableState stored, ErrorInfo error) {
    return of(stored, RunState.FAILED).withError(error);
  }

  public @Nullable Mode mode() {
    return work == null ? null : work.mode();
  }

  public TableReport atStepOf(@Nullable Batch batch) {
    return withStep(batch == null ? null : batch.step().label());
  }

  public TableReport costing(Usage used) {
    return effects == null && used.equals(Usage.NONE) ? this : withBytes(Bytes.of(used));
  }

  public TableReport failing(ErrorInfo cause) {
    return withState(RunState.FAILED).withError(cause);
  }

  /** This entry followed by a later one of the same call. */
  public TableReport then(TableReport later) {
    return new TableReport(
        table,
        later.state,
        keepsWorkOver(later) ? work : later.work,
        later.watermark,
        later.step,
        effects == null
            ? later.effects
            : later.effects == null ? effects : effects.plus(later.effects),
        later.bytes,
        later.verification != null ? later.verification : verification,
        later.error);
  }

  /** Work that was done stays in the report, unless a full copy follows it. */
  private boolean keepsWorkOver(TableReport later) {
    return effects != null
        ? later.mode() != Mode.FULL
        : work != null && state == RunState.SUCCEEDED && later.mode() == null;
  }
}
