package dev.snowmelt.batch;

import com.google.common.collect.Sets;
import dev.snowmelt.plan.Admission;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.state.Reading;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.SourceType;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Narrows a full copy to the partitions that differ. Stored fingerprints are trusted only while
 * they describe exactly the destination's rows; any doubt costs a whole copy.
 */
record FingerprintComparison(ActiveBatch active, Source.Session session) {
  /** Their keys are in the batch's statements and its document. */
  private static final int MAX_REPLACED = 2000;

  /**
   * Sends the query for the fingerprints, unless the batch is no full copy that is likely to recur.
   */
  Optional<Step> start() {
    Batch batch = active.batch();
    if (!batch.full() || !recurs(batch)) {
      return Optional.empty();
    }
    SyncedTable synced = active.state().synced();
    // Read without a time, an idle table gives the same statement as last time, which Snowflake's
    // result cache answers. No increment ever starts at the watermark of a table in this mode.
    boolean idle =
        !batch.layout().writeMode().incremental()
            && synced != null
            && synced.watermark().unchangedAt(batch.end())
            && trusted().isPresent();
    return Optional.of(send(partitioning(batch), idle || !batch.end().exact()));
  }

  private boolean recurs(Batch batch) {
    SourceTable source = batch.end().source();
    SyncedTable synced = active.state().synced();
    return !active.context().transfer().tableConfigs().defaults().incremental()
        || !(source.tracking() && source.trackable(batch.layout()))
        || Set.of(FullCopyReason.TABLE_REPLACED, FullCopyReason.RETENTION_EXPIRED)
            .contains(batch.scope().reason())
        || (synced != null && synced.contents().fingerprinted() != null);
  }

  /** Null unless single partitions can be replaced, and Snowflake can tell a row's partition. */
  private @Nullable Partitioning partitioning(Batch batch) {
    if (!batch.end().exact() || batch.layout().writeMode().mergesFullCopies()) {
      return null;
    }
    Destination.Target target = active.target();
    Optional<Partitioning> by =
        target.table().isPresent()
            ? target.partitioning()
            : Optional.ofNullable(batch.layout().partitioning());
    return by.filter(
            found ->
                batch
                    .layout()
                    .columnNamed(found.column())
                    .filter(
                        column ->
                            column.type().partitions()
                                && column.unloadedType().kind() != SourceType.Kind.TEXT)
                    .isPresent())
        .orElse(null);
  }

  private Step.Fingerprinting send(@Nullable Partitioning by, boolean current) {
    Batch batch = active.batch();
    Reading reading = current ? new Reading.Current(batch.table()) : batch.reading();
    return new Step.Fingerprinting(
        new Step.Query(session.fingerprint(batch.layout(), by, reading), false), by, current);
  }

  /**
   * Narrows the batch by the query's result. Gives the next step, or nothing if that is the unload.
   */
  Optional<Step> finish(Step.Fingerprinting step) {
    Batch batch = active.batch();
    Source.Hashes hashes = session.fingerprints(step.query().id());
    var taken =
        new Fingerprints(
            batch.id(), Fingerprints.basis(batch.layout(), step.by()), hashes.partitions());
    var totals = new Scope.Totals(hashes.rows(), Math.max(1, taken.partitions().size()));

    Optional<SyncedTable.Fingerprinted> trusted = trusted().filter(this::destinationUntouched);
    Optional<List<String>> differing =
        trusted
            .flatMap(stamp -> stored(stamp.batch()))
            .filter(earlier -> earlier.basis().equals(taken.basis()))
            .map(earlier -> taken.differences(earlier.partitions()));
    boolean readLater = step.current() && batch.end().exact();
    if (differing.filter(List::isEmpty).isPresent() && (!readLater || stillIdle(batch))) {
      active.save(
          batch
              .withScope(
                  batch
                      .scope()
                      .compared(
                          totals,
                          new Scope.Partial(
                              null,
                              List.of(),
                              totals.partitions(),
                              trusted.orElseThrow().modified())))
              .withStep(new Step.Loading(Unloaded.NOTHING, 0)));
      return Optional.of(active.batch().step());
    }
    if (readLater) {
      return Optional.of(send(step.by(), false));
    }
    if (taken.partitions().size() > Fingerprints.MAX_PARTITIONS
        || !taken.partitions().keySet().stream().allMatch(Partitioning::isKey)) {
      return Optional.empty();
    }
    active.context().stateStore().saveFingerprints(batch.transfer(), batch.table(), taken);
    List<String> keys = differing.orElse(List.of());
    int kept = Sets.difference(taken.partitions().keySet(), Set.copyOf(keys)).size();
    Partitioning by = step.by();
    Scope.Partial partial =
        by != null
                && !keys.isEmpty()
                && kept > 0
                && keys.size() <= MAX_REPLACED
                && hashes.keyUnique()
            ? new Scope.Partial(by, keys, kept, trusted.orElseThrow().modified())
            : null;
    active.save(
        batch.withScope(batch.scope().compared(totals, partial)).withStep(new Step.Starting()));
    return Optional.empty();
  }

  /** If nothing was committed since the survey, the rows read now are those at the batch's end. */
  private boolean stillIdle(Batch batch) {
    return Objects.equals(
        batch.end().token(), session.tokens(List.of(batch.table())).get(batch.table()));
  }

  /** Without Time Travel, the fingerprint and the unload may have seen two states of the object. */
  Step afterUnload(Unloaded unloaded) {
    Batch batch = active.batch();
    return batch.scope().totals() != null && !batch.end().exact()
        ? new Step.Rechecking(send(null, true).query(), unloaded)
        : new Step.Loading(unloaded, 0);
  }

  Step finish(Step.Rechecking step) {
    Batch batch = active.batch();
    Source.Hashes after = session.fingerprints(step.query().id());
    var loading = new Step.Loading(step.unloaded(), 0);
    if (stored(batch.id())
            .filter(before -> before.partitions().equals(after.partitions()))
            .isEmpty()
        || after.rows() != step.unloaded().rows()) {
      active.save(batch.withScope(batch.scope().compared(null, null)).withStep(loading));
    }
    return loading;
  }

  /** None are trusted by a requested copy, under other rules, or once the rows are in doubt. */
  private Optional<SyncedTable.Fingerprinted> trusted() {
    Batch batch = active.batch();
    TableState state = active.state();
    boolean inDoubt = state.needsFull() != null || state.verification().difference() != null;
    return Optional.ofNullable(state.synced())
        .filter(synced -> !batch.meetsFullCopyRequests() && !inDoubt)
        .filter(synced -> synced.watermark().origin().equals(batch.end().origin()))
        .filter(synced -> !batch.layout().reconfiguredSince(synced.layout()))
        .filter(synced -> batch.layout().clustering().equals(synced.layout().clustering()))
        .map(synced -> synced.contents().fingerprinted());
  }

  private boolean destinationUntouched(SyncedTable.Fingerprinted stamp) {
    Destination.Target target = active.target();
    return Admission.admit(active.context(), active.batch(), active.state(), target).isPresent()
        && target.modified() == stamp.modified()
        && target.rows() == stamp.rows();
  }

  private Optional<Fingerprints> stored(String batchId) {
    Batch batch = active.batch();
    return active
        .context()
        .stateStore()
        .fingerprints(batch.transfer(), batch.table())
        .filter(found -> found.batch().equals(batchId));
  }
}
