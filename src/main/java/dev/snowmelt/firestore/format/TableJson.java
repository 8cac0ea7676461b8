package dev.snowmelt.firestore.format;

import static dev.snowmelt.firestore.format.Values.each;
import static dev.snowmelt.firestore.format.Values.ifSet;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.snowmelt.state.KeptRows;
import dev.snowmelt.state.LastFailure;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.VerificationState;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.TableName;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A {@link TableState}. */
record TableJson(
    @Nullable String schema,
    String table,
    @Nullable Instant createdAt,
    Instant requestedCopyAt,
    @Nullable CopyJson copy,
    @Nullable BatchJson batch,
    Values.@Nullable FullCopyJson needsFull,
    @Nullable SnapshotJson preserved,
    List<String> addedColumns,
    @Nullable FailureJson failure,
    VerificationJson verification,
    @Nullable AbsenceJson absence) {
  static TableJson of(TableState state) {
    return new TableJson(
        ifSet(state.table().schema(), Identifier::text),
        state.table().name().text(),
        state.createdAt(),
        state.requestedCopyAt(),
        ifSet(state.synced(), CopyJson::of),
        ifSet(state.batch(), BatchJson::of),
        ifSet(state.needsFull(), Values.FullCopyJson::of),
        ifSet(state.preparation().snapshot(), s -> new SnapshotJson(s.name().text(), s.modified())),
        List.copyOf(new TreeSet<>(state.preparation().addedColumns())),
        ifSet(
            state.failure(),
            f ->
                new FailureJson(
                    Values.ErrorJson.of(f.error()), f.billedAttempts(), f.at(), f.configDigest())),
        VerificationJson.of(state.verification()),
        ifSet(state.absence(), a -> new AbsenceJson(a.since(), a.missing())));
  }

  TableState read() {
    return new TableState(
        Values.tableId(schema, table),
        requireNonNullElse(createdAt, Instant.EPOCH),
        requestedCopyAt,
        ifSet(copy, CopyJson::read),
        ifSet(batch, BatchJson::read),
        ifSet(needsFull, Values.FullCopyJson::read),
        new TableState.Preparation(
            ifSet(
                preserved, s -> new TableState.Snapshot(new TableName(s.snapshot()), s.modified())),
            Set.copyOf(addedColumns)),
        ifSet(
            failure,
            f -> new LastFailure(f.error().read(), f.billedAttempts(), f.at(), f.configDigest())),
        verification.read(),
        ifSet(absence, a -> new TableState.Absence(a.since(), a.missing())));
  }

  record CopyJson(
      Values.WatermarkJson watermark,
      Instant checkedAt,
      @Nullable String project,
      String dataset,
      LayoutJson layout,
      long created,
      boolean pure,
      @Nullable Long rows,
      @Nullable FingerprintedJson fingerprinted,
      LastBatchJson lastBatch,
      List<String> snapshots,
      List<String> laterRules,
      List<String> unprotected,
      List<String> described) {
    static CopyJson of(SyncedTable synced) {
      SyncedTable.LastBatch last = synced.lastBatch();
      return new CopyJson(
          Values.WatermarkJson.of(synced.watermark()),
          synced.checkedAt(),
          synced.dataset().project(),
          synced.dataset().id(),
          LayoutJson.of(synced.layout()),
          synced.created(),
          synced.contents().pure(),
          synced.contents().rows(),
          ifSet(
              synced.contents().fingerprinted(),
              f -> new FingerprintedJson(f.batch(), f.modified(), f.rows())),
          new LastBatchJson(
              ifSet(last.reason(), FullCopyReason::name),
              last.plannedAt(),
              ifSet(last.rows(), Values.RowsJson::of),
              last.millis(),
              last.heavyInARow()),
          each(synced.kept().snapshots(), TableName::text),
          synced.kept().laterRules(),
          each(synced.kept().unprotected(), TableName::text),
          List.copyOf(new TreeSet<>(synced.described())));
    }

    SyncedTable read() {
      return new SyncedTable(
          watermark.read(),
          requireNonNull(checkedAt),
          new DatasetName(project, dataset),
          layout.read(),
          created,
          new SyncedTable.Contents(
              pure,
              rows,
              ifSet(
                  fingerprinted,
                  f -> new SyncedTable.Fingerprinted(f.batch(), f.modified(), f.rows()))),
          new SyncedTable.LastBatch(
              ifSet(lastBatch.reason(), FullCopyReason::valueOf),
              lastBatch.plannedAt(),
              ifSet(lastBatch.rows(), Values.RowsJson::read),
              lastBatch.millis(),
              lastBatch.heavyInARow()),
          new KeptRows(
              each(snapshots, TableName::new), laterRules, each(unprotected, TableName::new)),
          Set.copyOf(described));
    }
  }

  record FingerprintedJson(String batch, long modified, long rows) {}

  record LastBatchJson(
      @Nullable String reason,
      Instant plannedAt,
      Values.@Nullable RowsJson rows,
      long millis,
      int heavyInARow) {}

  record SnapshotJson(String snapshot, long modified) {}

  record FailureJson(Values.ErrorJson error, int billedAttempts, Instant at, String configDigest) {}

  record AbsenceJson(Instant since, boolean missing) {}

  record VerificationJson(
      @Nullable ResultJson last,
      Values.@Nullable ErrorJson failure,
      @Nullable ResultJson difference,
      @Nullable Instant provenAt,
      @Nullable PendingJson pending) {
    static VerificationJson of(VerificationState state) {
      return new VerificationJson(
          ifSet(state.last(), ResultJson::of),
          ifSet(state.failure(), Values.ErrorJson::of),
          ifSet(state.difference(), ResultJson::of),
          state.provenAt(),
          ifSet(
              state.pending(),
              p ->
                  new PendingJson(
                      p.at(),
                      p.watermark(),
                      p.modified(),
                      each(p.columns(), Identifier::text),
                      p.queryId(),
                      p.jobId())));
    }

    VerificationState read() {
      return new VerificationState(
          ifSet(last, ResultJson::read),
          ifSet(failure, Values.ErrorJson::read),
          ifSet(difference, ResultJson::read),
          provenAt,
          ifSet(
              pending,
              p ->
                  new VerificationState.Pending(
                      p.at(),
                      p.watermark(),
                      p.modified(),
                      each(p.columns(), Identifier::new),
                      p.queryId(),
                      p.jobId())));
    }
  }

  record ResultJson(
      String verdict,
      Instant at,
      @Nullable Long rows,
      List<String> notCompared,
      String explanation) {
    static ResultJson of(VerificationState.Result result) {
      return new ResultJson(
          result.verdict().name(),
          result.at(),
          result.rows(),
          result.notCompared(),
          result.explanation());
    }

    VerificationState.Result read() {
      return new VerificationState.Result(
          VerificationState.Verdict.valueOf(verdict), at, rows, notCompared, explanation);
    }
  }

  record PendingJson(
      Instant at,
      Instant watermark,
      long modified,
      List<String> columns,
      String queryId,
      String jobId) {}
}
