package dev.snowmelt.batch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.plan.Admission;
import dev.snowmelt.plan.range.Baseline;
import dev.snowmelt.plan.range.Comparison;
import dev.snowmelt.plan.range.CopyCost;
import dev.snowmelt.plan.range.Difference;
import dev.snowmelt.plan.range.RangeColumns;
import dev.snowmelt.plan.range.Remeasuring;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.state.Reading;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.range.Ranges;
import dev.snowmelt.table.range.WholeBecause;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * The queries that narrow a full copy to the ranges that differ. {@link Comparison} decides; this
 * class asks Snowflake, and stores the outcome as the batch's {@link Scope}. The steps come in this
 * order, and most are optional:
 *
 * <ol>
 *   <li>Measuring, if the table has no ranges yet.
 *   <li>Fingerprinting, and the comparison.
 *   <li>Measuring and fingerprinting again, if the ranges served poorly. That is for the next copy,
 *       and leaves this one's scope as it is.
 *   <li>Checking the keys, if only some ranges are replaced.
 *   <li>The unload, which {@link Unload} sends.
 *   <li>Rechecking, if the source has no Time Travel.
 * </ol>
 */
record Narrowing(ActiveBatch active, Source.Session session) {
  /** Sends the first query, unless the batch is no full copy that is likely to recur. */
  Next start() {
    Batch batch = active.batch();
    if (!batch.full() || !recurs(batch)) {
      return new Next.Unload();
    }
    RangeColumns columns = columns(active.target());
    Optional<List<Ranges>> known =
        active
            .context()
            .platform()
            .holdingFingerprints(() -> store().earlierAlike().map(Fingerprints::ranges));
    Optional<Next> measuring =
        known.isEmpty()
                && requireNonNullElse(batch.end().rows(), Long.MAX_VALUE) >= Comparison.MIN_ROWS
            ? measure(columns)
            : Optional.empty();
    return measuring.orElseGet(
        () -> fingerprint(columns.toHash(known.orElse(List.of())), firstReading()));
  }

  /**
   * Whether another full copy is likely, so that fingerprints are worth their scan. A tracked table
   * has none after its first copy or an increment, so its next rebuild moves every row.
   */
  private boolean recurs(Batch batch) {
    SourceTable source = batch.end().source();
    SyncedTable synced = active.state().synced();
    return !active.context().transfer().tableConfigs().defaults().incremental()
        || !(source.tracking() && source.trackable(batch.layout()))
        || Set.of(FullCopyReason.TABLE_REPLACED, FullCopyReason.RETENTION_EXPIRED)
            .contains(batch.scope().reason())
        || (synced != null && synced.contents().fingerprints() != null);
  }

  /**
   * Read without a time, an idle table gives the same statement as last time, which Snowflake's
   * result cache answers. That is done only with {@code ingestion_mode} FULL, where no increment
   * follows.
   */
  private Reading firstReading() {
    Batch batch = active.batch();
    SyncedTable synced = active.state().synced();
    boolean idle =
        !batch.layout().writeMode().incremental()
            && synced != null
            && synced.watermark().unchangedAt(batch.end())
            && synced.contents().fingerprints() != null
            && Baseline.doubt(active.state(), batch).isEmpty();
    return idle && batch.end().exact() ? new Reading.Current(batch.table()) : reading();
  }

  private Reading reading() {
    return active.rescans() && !active.batch().end().exact()
        ? new Reading.Current(active.batch().table(), Reading.Cache.OFF)
        : active.batch().reading();
  }

  /** Empty if no column can be measured. */
  private Optional<Next> measure(RangeColumns candidates) {
    Batch batch = active.batch();
    List<Column> columns = candidates.toMeasure(() -> session.clusteringKey(batch.end().source()));
    if (columns.isEmpty()) {
      return Optional.empty();
    }
    String query = session.measure(batch.layout().projection().with(columns), batch.reading());
    List<Identifier> names = columns.stream().map(column -> column.source().name()).toList();
    return Optional.of(new Next.Await(new Step.Measuring(new Step.Query(query, false), names)));
  }

  Next after(Step.Measuring step) {
    List<Ranges> hashed = rangesTaken();
    List<Ranges> fitted =
        columns(active.target()).fitted(step.columns(), session.spread(step.query().id()), hashed);
    return active.batch().scope() instanceof Scope.Compared
            && Set.copyOf(fitted).equals(Set.copyOf(hashed))
        ? checkKeys()
        : fingerprint(fitted, reading());
  }

  private Next fingerprint(List<Ranges> by, Reading reading) {
    var query = new Step.Query(session.fingerprint(active.batch().layout(), by, reading), false);
    return new Next.Await(new Step.Fingerprinting(query, by, reading instanceof Reading.Current));
  }

  Next after(Step.Fingerprinting step) {
    return active
        .context()
        .platform()
        .holdingFingerprints(
            () -> {
              Source.Hashes taken =
                  session.fingerprints(active.batch().layout(), step.by(), step.query().id());
              if (active.batch().scope() instanceof Scope.Compared) {
                // A second scan, which only renews the ranges for the next copy.
                store().replaceRanges(taken);
                return checkKeys();
              }
              return compare(step, taken);
            });
  }

  private Next compare(Step.Fingerprinting step, Source.Hashes taken) {
    Batch batch = active.batch();
    Destination.Target target = active.target();
    RangeColumns columns = columns(target);
    Optional<Fingerprints> earlier = store().earlier();
    Baseline baseline = Baseline.of(active.state(), batch, earlier, untouched(target));
    Comparison comparison =
        Comparison.decide(baseline, taken, costs(columns, target), active.tariff());
    boolean equal = comparison instanceof Comparison.Equal;
    if (step.current() && batch.end().exact() && !(equal && stillIdle(batch))) {
      // The query read the table as it is now, which need not be as it was at the batch's end.
      return fingerprint(step.by(), reading());
    }
    Scope.Compared scope = scope(comparison, totals(taken, earlier, columns));
    if (equal) {
      active.save(batch.withScope(scope).withStep(new Step.Loading(Unloaded.NOTHING, 0)));
      return new Next.Load(Unloaded.NOTHING);
    }
    int poorInARow =
        baseline instanceof Baseline.Trusted trusted
                && Remeasuring.poor(trusted.fingerprints(), taken, batch.layout())
            ? trusted.fingerprints().poorInARow() + 1
            : 0;
    store().save(taken, poorInARow, baseline);
    active.save(batch.withScope(scope));
    return (Remeasuring.due(poorInARow) ? measure(columns) : Optional.<Next>empty())
        .orElseGet(this::checkKeys);
  }

  private Scope.Compared scope(Comparison comparison, Scope.Totals totals) {
    FullCopyReason reason = requireNonNull(active.batch().scope().reason());
    if (comparison instanceof Comparison.Replace replace) {
      Difference some = replace.ranges();
      return new Scope.SomeRanges(
          reason, totals, some.selection(), some.rows(), some.replaced(), some.kept());
    }
    return comparison instanceof Comparison.Whole whole
        ? new Scope.EveryRange(reason, totals, whole.reason())
        : new Scope.NoRange(reason, totals);
  }

  private Scope.Totals totals(
      Source.Hashes taken, Optional<Fingerprints> earlier, RangeColumns columns) {
    long rows = taken.total().rows();
    return new Scope.Totals(
        store().slotToWrite(),
        rows,
        Math.max(1, columns.partitions().flatMap(taken::rangeCount).orElse(1)),
        earlier
            .filter(found -> rows >= Comparison.MIN_ROWS)
            .map(found -> found.stampedIn(taken.constants()))
            .orElse(List.of()));
  }

  /** The job that replaces some ranges cannot see that a key is also in a range that stays. */
  private Next checkKeys() {
    Batch batch = active.batch();
    List<Identifier> key = batch.layout().uniqueKey();
    return batch.scope() instanceof Scope.SomeRanges some
            && !key.isEmpty()
            && !key.contains(some.selection().column())
        ? new Next.Await(
            new Step.CheckingKeys(
                new Step.Query(session.findDuplicateKey(batch.layout(), reading()), false)))
        : new Next.Unload();
  }

  /** The job of a whole copy then fails on the duplicate, as it would for any table. */
  Next after(Step.CheckingKeys step) {
    if (session.foundDuplicateKey(step.query().id())
        && active.batch().scope() instanceof Scope.SomeRanges some) {
      active.save(
          active
              .batch()
              .withScope(
                  new Scope.EveryRange(some.reason(), some.totals(), WholeBecause.DUPLICATE_KEYS)));
    }
    return new Next.Unload();
  }

  /** Without Time Travel, the fingerprint and the unload may have seen two states of the object. */
  Next afterUnload(Unloaded files) {
    Batch batch = active.batch();
    if (!(batch.scope() instanceof Scope.Compared) || batch.end().exact()) {
      return new Next.Load(files);
    }
    // By the same ranges as the next run's first query, so that the result cache can answer that.
    String query =
        session.fingerprint(
            batch.layout(), columns(active.target()).toHash(rangesTaken()), reading());
    return new Next.Await(new Step.Rechecking(new Step.Query(query, false), files));
  }

  /**
   * If the object has changed, a whole copy still stands, since one statement read it. A part does
   * not.
   */
  Next after(Step.Rechecking step) {
    Batch batch = active.batch();
    Source.Sum now =
        active
            .context()
            .platform()
            .holdingFingerprints(
                () -> session.fingerprints(batch.layout(), List.of(), step.query().id()).total());
    boolean unchanged = taken(Fingerprints::whole).equals(Optional.of(now.digest()));
    if (batch.scope() instanceof Scope.SomeRanges && !unchanged) {
      throw new RestartBatchException(
          "the source changed while some of its ranges were unloaded.", batch.scope().reason());
    }
    if (batch.scope() instanceof Scope.EveryRange every
        && !(unchanged && now.rows() == step.unloaded().rows())) {
      active.save(
          batch
              .withScope(new Scope.EveryRow(every.reason(), every.because()))
              .withStep(new Step.Loading(step.unloaded(), 0)));
    }
    return new Next.Load(step.unloaded());
  }

  /** If nothing was committed since the survey, the rows read now are those at the batch's end. */
  private boolean stillIdle(Batch batch) {
    return Objects.equals(
        batch.end().token(), session.tokens(List.of(batch.table())).get(batch.table()));
  }

  private boolean untouched(Destination.Target target) {
    return Admission.admit(active.context(), active.batch(), active.state(), target)
        .map(SyncedTable::contents)
        .filter(
            left ->
                Objects.equals(left.modified(), target.modified())
                    && Objects.equals(left.rows(), target.rows()))
        .isPresent();
  }

  private RangeColumns columns(Destination.Target target) {
    Batch batch = active.batch();
    return new RangeColumns(
        batch.layout(), batch.storage().partitions().orElse(null), target.taggedColumns());
  }

  private CopyCost.Table costs(RangeColumns columns, Destination.Target target) {
    return new CopyCost.Table(
        columns.layout(),
        Math.max(1, (double) target.bytes() / Math.max(1, target.rows())),
        columns.partitions().orElse(null),
        active.batch().storage().clustering() != null,
        !columns.usable().isEmpty());
  }

  private List<Ranges> rangesTaken() {
    return taken(Fingerprints::ranges).orElse(List.of());
  }

  /** A part of the batch's own fingerprints, if it has stored some. */
  private <T> Optional<T> taken(Function<Fingerprints, T> part) {
    return active.context().platform().holdingFingerprints(() -> store().taken().map(part));
  }

  private FingerprintStore store() {
    return new FingerprintStore(active);
  }
}
