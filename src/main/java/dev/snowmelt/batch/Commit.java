package dev.snowmelt.batch;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.snowmelt.error.Advice;
import dev.snowmelt.plan.layout.LayoutNotes;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.spi.SideTable;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.state.KeptRows;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Stamped;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.Tally;
import dev.snowmelt.state.VerificationState;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.WriteMode;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Ends an applied batch: one write moves the watermark and removes the batch. */
record Commit(ActiveBatch active, Apply.Applied applied) {
  private static final int HEAVY_BATCHES = 3;

  /**
   * Stores the new state, and gives the table's entry for the report.
   *
   * @param listedSnapshots those of the destination that its dataset lists
   */
  TableReport store(List<TableName> listedSnapshots) {
    TableState state = active.state();
    Batch batch = active.batch();
    Finishing.Finished finished =
        applied.endedAt() == null
            ? new Finishing.Finished(
                applied.step().created(),
                requireNonNull(state.synced()).contents().modified(),
                batch.storage(),
                List.of())
            : new Finishing(active, applied.step(), applied.endedAt()).complete();
    Optional<SyncedTable> before =
        Optional.ofNullable(state.synced())
            .filter(synced -> synced.dataset().equals(batch.locations().dataset()));
    List<TableName> taken = new ArrayList<>();
    Optional.ofNullable(state.preparation().snapshot()).ifPresent(one -> taken.add(one.name()));
    applied
        .step()
        .swapId()
        .filter(id -> applied.step().rowsBefore() > 0)
        .ifPresent(id -> taken.add(SideTable.KEPT.of(batch.layout().destination(), id)));
    KeptRows kept = kept(before, taken, listedSnapshots);
    var synced =
        new SyncedTable(
            batch.end(),
            batch.plannedAt(),
            batch.locations().dataset(),
            batch.layout(),
            finished.storage(),
            finished.created(),
            contents(batch, before, finished),
            lastBatch(batch, before, active.calledAt()),
            kept,
            before
                .filter(stored -> stored.created() == applied.step().created())
                .map(SyncedTable::described)
                .orElse(Set.of()));
    Tally tally = applied.tally();
    Usage used =
        Usage.billed(tally.bytesBilled())
            .withRows(tally.rows().total())
            .withBatches(cached(state, batch) ? 0 : 1);
    Duration waited =
        state.paced() == null
            ? Duration.ZERO
            : Duration.between(state.paced().since(), batch.plannedAt());
    boolean whole = batch.scope().whole();
    active.save(
        active
            .charged(state)
            .charged(used, waited, active.payer())
            .withPaced(null)
            .withRequestedCopyAt(
                batch.meetsFullCopyRequests() ? batch.plannedAt() : state.requestedCopyAt())
            .withSynced(synced)
            .withBatch(null)
            .withNeedsFull(whole ? null : state.needsFull())
            .withPreparation(state.preparation().committed(batch.layout()))
            .withFailure(null)
            .withVerification(verification(state, batch, finished))
            .withAbsence(null));
    List<String> notes = new ArrayList<>(applied.notes());
    notes.addAll(finished.notes());
    List<Advice> advice =
        applied.endedAt() == null
            ? List.of()
            : LayoutNotes.of(batch.transfer(), batch.table(), batch.layout(), finished.storage());
    advice.forEach(note -> notes.add(note.message()));
    if (!kept.warning().equals(before.flatMap(stored -> stored.kept().warning()))) {
      kept.warning().ifPresent(notes::add);
    }
    if (synced.lastBatch().heavyInARow() >= HEAVY_BATCHES) {
      notes.add(
          "The last %s batches each touched most of the rows. A transfer with ingestion_mode FULL would cost less."
              .formatted(synced.lastBatch().heavyInARow()));
    }
    Optional.ofNullable(synced.lastBatch().stamped())
        .filter(found -> !(batch.scope() instanceof Scope.NoRange))
        .ifPresent(found -> notes.add(found.advice(batch.table())));
    var effects =
        new TableReport.Effects(
            tally.rows(),
            rangeCounts(batch.scope()),
            batch.scope().because(),
            Iterables.getLast(taken, null),
            tally.lostNanoseconds(),
            active.millis(),
            List.copyOf(notes),
            advice);
    return TableReport.of(batch.withStorage(finished.storage()), RunState.SUCCEEDED)
        .withWatermark(batch.end().instant())
        .withEffects(effects);
  }

  /**
   * Whether Snowflake's result cache has shown that nothing differs, so that the batch was free.
   */
  private boolean cached(TableState state, Batch batch) {
    return batch.scope() instanceof Scope.NoRange
        && state.usageInRun(active.payer().runId()).warehouseMillis() == 0;
  }

  /**
   * Where earlier rows are now, and which of those places may hold values that are now withheld.
   */
  private KeptRows kept(
      Optional<SyncedTable> before, List<TableName> taken, List<TableName> listedSnapshots) {
    Layout today = active.batch().layout();
    KeptRows kept = before.map(SyncedTable::kept).orElse(KeptRows.NONE);
    for (TableName snapshot : taken) {
      kept = kept.plus(snapshot, today.destination());
    }
    if (before.isPresent()) {
      kept = kept.after(before.get().layout(), today);
    }
    boolean takenOver =
        before.filter(synced -> synced.created() == applied.step().created()).isEmpty();
    if (takenOver && applied.step().rowsBefore() > 0) {
      // Its rows are in the snapshot, and a mode that marks old rows may also have kept them.
      boolean stayed =
          taken.isEmpty()
              || (today.writeMode().mergesFullCopies()
                  && (applied.step().rebuilt() == null || applied.step().swapId().isPresent()));
      kept =
          kept.writtenUnder(
              null,
              Stream.concat(taken.stream(), Stream.of(today.destination()).filter(name -> stayed))
                  .toList(),
              today);
    }
    return kept.plusListed(listedSnapshots, today);
  }

  private SyncedTable.Contents contents(
      Batch batch, Optional<SyncedTable> before, Finishing.Finished finished) {
    if (batch.scope() instanceof Scope.NoRange) {
      return before.orElseThrow().contents();
    }
    WriteMode mode = batch.layout().writeMode();
    Tally.Rows changed = applied.tally().rows();
    boolean pure =
        switch (mode.oldRows()) {
          case REMOVED ->
              batch.full() || before.filter(synced -> synced.contents().pure()).isPresent();
          case KEPT -> batch.full();
          case MARKED -> false;
        };
    long rows;
    if (mode.mergesFullCopies()) {
      rows = applied.step().rowsBefore() + changed.inserted();
    } else if (batch.full()) {
      rows =
          batch.scope() instanceof Scope.Compared compared
              ? compared.totals().rows()
              : changed.inserted();
    } else {
      rows = applied.step().rowsBefore() + changed.inserted() - changed.deleted();
    }
    Fingerprints.Place place =
        batch.scope() instanceof Scope.Compared compared
            ? new Fingerprints.Place(batch.id(), compared.totals().slot())
            : null;
    return new SyncedTable.Contents(pure, rows, finished.modified(), place, null);
  }

  private VerificationState verification(
      TableState state, Batch batch, Finishing.Finished finished) {
    VerificationState known =
        batch.scope().whole() ? state.verification().recopied() : state.verification();
    boolean writtenBesideTheJob = applied.endedAt() != null && finished.modified() == null;
    return known
        .withEdited(known.edited() || writtenBesideTheJob)
        .withProvenAt(active.rescans() ? batch.plannedAt() : known.provenAt());
  }

  private SyncedTable.LastBatch lastBatch(Batch batch, Optional<SyncedTable> before, Instant now) {
    Tally.Rows rows = applied.tally().rows();
    boolean heavy = batch.stagesDeletes() && rows.touched() * 2 > applied.step().rowsBefore();
    return new SyncedTable.LastBatch(
        batch.scope().reason(),
        batch.scope().because(),
        batch.plannedAt(),
        rows,
        Math.max(0, Duration.between(batch.plannedAt(), now).toMillis())
            + active.millis().values().stream().mapToLong(Long::longValue).sum(),
        active
            .tariff()
            .ofBytes(
                Usage.billed(applied.tally().bytesBilled())
                    .withBytesUnloaded(applied.step().unloaded().bytes())),
        heavy ? before.map(synced -> synced.lastBatch().heavyInARow()).orElse(0) + 1 : 0,
        stamped(batch.scope(), before));
  }

  private @Nullable Stamped stamped(Scope scope, Optional<SyncedTable> before) {
    if (scope instanceof Scope.NoRange) {
      return before.orElseThrow().lastBatch().stamped();
    }
    return scope instanceof Scope.Compared compared && !compared.totals().stamped().isEmpty()
        ? new Stamped(compared.totals().stamped(), applied.step().unloaded().bytes())
        : null;
  }

  private static TableReport.@Nullable RangeCounts rangeCounts(Scope scope) {
    if (scope instanceof Scope.SomeRanges some) {
      return new TableReport.RangeCounts(some.selection().column(), some.replaced(), some.kept());
    }
    if (scope instanceof Scope.NoRange none) {
      return new TableReport.RangeCounts(null, 0, none.totals().partitions());
    }
    return scope instanceof Scope.EveryRange every
        ? new TableReport.RangeCounts(null, every.totals().partitions(), 0)
        : null;
  }
}
