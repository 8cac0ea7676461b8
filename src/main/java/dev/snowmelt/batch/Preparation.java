package dev.snowmelt.batch;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Sets;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.plan.Admission;
import dev.snowmelt.plan.layout.LayoutChoice;
import dev.snowmelt.plan.layout.Repartitioning;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.SideTable;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.TableName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Makes the destination ready for a batch, after keeping whatever the batch would destroy. */
record Preparation(ActiveBatch active) {
  private static final int MAX_READINGS = 8;

  /**
   * A snapshot, a creation and a change may each take a reading. More means that others are
   * writing.
   */
  private static final int USUAL_READINGS = 4;

  /** A destination that is ready, with its row count and modification time as last read. */
  record Ready(
      Destination.Prepared prepared,
      long rowsBefore,
      long modifiedBefore,
      StorageLayout storage,
      List<String> notes) {}

  /** Each try starts from a new reading, so ownership is checked just before the job is sent. */
  Ready prepare(Unloaded unloaded) {
    Batch batch = active.batch();
    boolean preserved = false;
    for (int reading = 1; reading <= MAX_READINGS; reading++) {
      if (reading > USUAL_READINGS) {
        active.context().deadline().backOff(reading - USUAL_READINGS);
      }
      Destination.Target target = active.target();
      Optional<SyncedTable> synced =
          Admission.admit(active.context(), batch, active.state(), target);
      var held = SnapshotRules.Held.in(target, active.state(), synced);
      var rules = new SnapshotRules(batch.layout(), batch.scope(), batch.end().exact(), held);
      if (!batch.scope().whole()) {
        requireRowsStand(synced.orElseThrow(), target, unloaded, rules.usersColumns());
      }
      var repartitioning = Repartitioning.of(active.state(), batch, target);
      // A swap keeps the old table itself.
      if (!preserved && !repartitioning.swaps() && rules.loss().isPresent()) {
        preserve(target);
        preserved = true;
        continue;
      }
      Set<String> former = rules.formerColumns();
      recordChanges(target, held, former);
      Batch laidOut = repartitioning.batch();
      Optional<Destination.Prepared> prepared =
          target.prepare(laidOut, held.earlier(), former, unloaded);
      if (prepared.isPresent()) {
        List<String> notes = new ArrayList<>(prepared.get().notes());
        repartitioning.refusal().ifPresent(notes::add);
        return new Ready(
            prepared.get(), target.rows(), target.modified(), laidOut.storage(), notes);
      }
    }
    throw ErrorCode.UNAVAILABLE.exception(
        "%s kept changing while it was being prepared. The next call tries again.",
        batch.layout().destination());
  }

  /** A batch that keeps rows needs the destination to be as the last batch left it. */
  private void requireRowsStand(
      SyncedTable synced, Destination.Target target, Unloaded unloaded, Set<String> usersColumns) {
    Batch batch = active.batch();
    if (batch.full() && !Objects.equals(synced.contents().modified(), target.modified())) {
      throw new RestartBatchException(
          "the destination was modified after its fingerprints were compared.");
    }
    if (batch.scope() instanceof Scope.SomeRanges some
        && some.rows() != null
        && some.rows() != unloaded.rows()) {
      throw new RestartBatchException(
          "the ranges that differ did not unload the rows that their fingerprints counted.",
          batch.scope().reason());
    }
    // Format 1 stored no count, so for its tables the source's own count has to tell.
    Long expected = synced.contents().rows();
    boolean shouldHoldRows =
        expected != null
            ? expected > 0
            : requireNonNullElse(batch.end().rows(), 0L) > unloaded.rows();
    if (target.rows() == 0 && shouldHoldRows && !target.partitionsExpire()) {
      throw new RestartBatchException(
          "the destination has been emptied.", FullCopyReason.DESTINATION_CHANGED);
    }
    Set<String> taken = Sets.intersection(usersColumns, batch.layout().foldedNames());
    if (!taken.isEmpty()) {
      throw new RestartBatchException(
          "the destination already has the source's new columns " + taken + ".",
          FullCopyReason.SCHEMA_CHANGED);
    }
  }

  /**
   * Stored before the table is created or its columns are added, so that a later call does not take
   * them for a user's. The write also stops an overtaken call that looked between a swap's renames.
   */
  private void recordChanges(
      Destination.Target target, SnapshotRules.Held held, Set<String> former) {
    Set<String> added = new HashSet<>(Sets.intersection(held.added(), held.columns()));
    added.addAll(former);
    Layout earlier = held.earlier();
    if (earlier != null) {
      added.addAll(
          Sets.difference(
              active.batch().layout().foldedNames(),
              Sets.union(held.columns(), earlier.foldedNames())));
    }
    TableState.Snapshot snapshot = active.state().preparation().snapshot();
    boolean created =
        LayoutChoice.Occasion.of(active.state(), active.batch().scope(), target)
            == LayoutChoice.Occasion.NEW_TABLE;
    active.save(
        active
            .state()
            .withPreparation(new TableState.Preparation(snapshot, Set.copyOf(added), created)));
  }

  /**
   * A snapshot taken for a batch that then failed serves again, so failures do not pile them up.
   */
  private void preserve(Destination.Target target) {
    Batch batch = active.batch();
    TableState.Preparation stored = active.state().preparation();
    SideTable kind = target.snapshotWouldExpire() ? SideTable.KEPT : SideTable.SNAPSHOT;
    String id = SideTable.id(batch.end().instant(), batch.id() + target.modified());
    TableName name =
        Optional.ofNullable(stored.snapshot())
            .filter(earlier -> earlier.modified() == target.modified())
            .map(TableState.Snapshot::name)
            .orElse(kind.of(batch.layout().destination(), id));
    target.preserve(batch, name, active.context().transfer().datasets().snapshotLife());
    active.save(
        active
            .state()
            .withPreparation(
                stored.withSnapshot(new TableState.Snapshot(name, target.modified()))));
  }
}
