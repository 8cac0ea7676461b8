package dev.snowmelt.batch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Maps;
import dev.snowmelt.error.RestartBatchException;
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
import dev.snowmelt.table.Column;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Ranges;
import dev.snowmelt.table.SourceTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Narrows a full copy to the ranges that differ. Stored fingerprints are trusted only while they
 * describe exactly the destination's rows; any doubt costs a whole copy.
 *
 * <p>Each method that gives a step gives none if the unload comes next.
 */
record FingerprintComparison(ActiveBatch active, Source.Session session) {
  /** Their bounds are in the batch's statements, and their keys in its document. */
  private static final int MAX_REPLACED = 2000;

  /**
   * Ranges that leave over a tenth of the rows to move may have been outgrown, and are measured
   * anew.
   */
  private static final int POOR_SHARE = 10;

  /** Sends the first query, unless the batch is no full copy that is likely to recur. */
  Optional<Step> start() {
    Batch batch = active.batch();
    if (!batch.full() || !recurs(batch)) {
      return Optional.empty();
    }
    Optional<Fingerprints> earlier = storedAlike();
    RangeCandidates candidates = candidates();
    if (earlier.isEmpty()
        && requireNonNullElse(batch.end().rows(), Long.MAX_VALUE) >= RangeCandidates.MIN_ROWS) {
      Optional<Step> measuring = measure(candidates);
      if (measuring.isPresent()) {
        return measuring;
      }
    }
    // Read without a time, an idle table gives the same statement as last time, which Snowflake's
    // result cache answers. No increment ever starts at the watermark of a table in this mode.
    SyncedTable synced = active.state().synced();
    boolean idle =
        !batch.layout().writeMode().incremental()
            && synced != null
            && synced.watermark().unchangedAt(batch.end())
            && trusted().isPresent();
    return Optional.of(fingerprint(candidates.ranges(rangesOf(earlier)), idle));
  }

  private boolean recurs(Batch batch) {
    SourceTable source = batch.end().source();
    SyncedTable synced = active.state().synced();
    return !active.context().transfer().tableConfigs().defaults().incremental()
        || !(source.tracking() && source.trackable(batch.layout()))
        || Set.of(FullCopyReason.TABLE_REPLACED, FullCopyReason.RETENTION_EXPIRED)
            .contains(batch.scope().reason())
        || (synced != null && synced.contents().fingerprints() != null);
  }

  private Optional<Step> measure(RangeCandidates candidates) {
    Batch batch = active.batch();
    List<Column> columns = candidates.toMeasure(() -> session.clusteringKey(batch.end().source()));
    if (columns.isEmpty()) {
      return Optional.empty();
    }
    String query = session.measure(batch.layout().projection().with(columns), batch.reading());
    return Optional.of(
        new Step.Measuring(
            new Step.Query(query, false),
            columns.stream().map(column -> column.source().name()).toList()));
  }

  /**
   * If the batch has fingerprints and their ranges still serve, it goes on as they have narrowed
   * it.
   */
  Optional<Step> finish(Step.Measuring step) {
    Batch batch = active.batch();
    List<Ranges> earlier = rangesOf(storedAlike());
    List<Ranges> ranges =
        candidates().measured(step.columns(), session.spread(step.query().id()), earlier);
    if (batch.scope().totals() != null && ranges.equals(earlier)) {
      return Optional.empty();
    }
    return Optional.of(fingerprint(ranges, false));
  }

  private Step.Fingerprinting fingerprint(List<Ranges> by, boolean withoutTime) {
    Batch batch = active.batch();
    Reading reading =
        withoutTime || !batch.end().exact()
            ? new Reading.Current(
                batch.table(), active.rescans() ? Reading.Cache.OFF : Reading.Cache.ALLOWED)
            : batch.reading();
    return new Step.Fingerprinting(
        new Step.Query(session.fingerprint(batch.layout(), by, reading), false),
        by,
        withoutTime || !batch.end().exact());
  }

  /** Narrows the batch by the query's result. */
  Optional<Step> finish(Step.Fingerprinting step) {
    Batch batch = active.batch();
    Source.Hashes hashes = session.fingerprints(batch.layout(), step.query().id());
    Fingerprints taken = fingerprints(step.by(), hashes);
    RangeCandidates candidates = candidates();
    Optional<Fingerprints> earlier = stored();
    Optional<SyncedTable.Contents> stamp =
        trusted()
            .filter(
                found ->
                    earlier
                        .filter(
                            e ->
                                e.batch().equals(found.fingerprints())
                                    && e.basis().equals(taken.basis()))
                        .isPresent())
            .filter(found -> untouchedSince(found, candidates.target()));
    long rows = hashes.total().rows();
    var totals =
        new Scope.Totals(
            rows,
            candidates.partitioned() ? Math.max(1, hashes.division(0).size()) : 1,
            rows < RangeCandidates.MIN_ROWS
                ? List.of()
                : earlier.map(taken::stampedSince).orElse(List.of()));

    boolean readLater = step.current() && batch.end().exact();
    if (stamp.isPresent()
        && taken.whole().equals(earlier.orElseThrow().whole())
        && (!readLater || stillIdle(batch))) {
      var nothing = new Scope.Partial(null, List.of(), 0L, totals.partitions());
      active.save(
          batch
              .withScope(batch.scope().compared(totals, nothing))
              .withStep(new Step.Loading(Unloaded.NOTHING, 0)));
      return Optional.of(active.batch().step());
    }
    if (readLater) {
      return Optional.of(fingerprint(step.by(), false));
    }
    if (hashes.division(0).size() > Fingerprints.MAX_RANGES) {
      return Optional.empty();
    }
    active.context().stateStore().saveFingerprints(batch.transfer(), batch.table(), taken);
    Optional<Scope.Partial> best =
        stamp.flatMap(found -> fewestRows(taken, hashes, earlier.orElseThrow()));
    long toMove = best.map(Scope.Partial::rows).orElse(rows);
    // Without partitions, BigQuery reads the whole table to delete some of its rows.
    Scope.Partial partial =
        best.filter(some -> hashes.keyUnique() && (candidates.partitioned() || toMove * 2 <= rows))
            .orElse(null);
    active.save(
        batch.withScope(batch.scope().compared(totals, partial)).withStep(new Step.Starting()));
    boolean poor =
        stamp.isPresent()
            && toMove * POOR_SHARE > rows
            && totals.stamped().isEmpty()
            && (rows >= RangeCandidates.MIN_ROWS || !step.by().isEmpty());
    return poor ? measure(candidates) : Optional.empty();
  }

  private Fingerprints fingerprints(List<Ranges> by, Source.Hashes hashes) {
    List<Fingerprints.Division> divisions =
        IntStream.range(0, by.size())
            .mapToObj(
                i ->
                    new Fingerprints.Division(
                        by.get(i),
                        Map.copyOf(Maps.transformValues(hashes.division(i), Source.Sum::digest))))
            .toList();
    Batch batch = active.batch();
    return new Fingerprints(
        batch.id(),
        Fingerprints.basis(batch.layout()),
        hashes.total().digest(),
        divisions,
        hashes.constants());
  }

  /**
   * Of the columns that both fingerprints divide alike, the one that leaves the fewest rows to
   * move.
   */
  private static Optional<Scope.Partial> fewestRows(
      Fingerprints taken, Source.Hashes hashes, Fingerprints earlier) {
    List<Scope.Partial> choices = new ArrayList<>();
    for (int i = 0; i < taken.divisions().size(); i++) {
      Fingerprints.Division now = taken.divisions().get(i);
      List<String> keys = earlier.division(now.by()).map(now::differences).orElse(List.of());
      Map<String, Source.Sum> sums = hashes.division(i);
      List<Source.Sum> differing = keys.stream().filter(sums::containsKey).map(sums::get).toList();
      if (!keys.isEmpty() && keys.size() <= MAX_REPLACED && differing.size() < sums.size()) {
        long rows = differing.stream().mapToLong(Source.Sum::rows).sum();
        choices.add(new Scope.Partial(now.by(), keys, rows, sums.size() - differing.size()));
      }
    }
    return choices.stream().min(Comparator.comparing(choice -> requireNonNull(choice.rows())));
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
        ? new Step.Rechecking(fingerprint(rangesOf(stored()), true).query(), unloaded)
        : new Step.Loading(unloaded, 0);
  }

  /**
   * If the object has changed, a whole copy still stands, since one statement read it. A part does
   * not.
   */
  Step finish(Step.Rechecking step) {
    Batch batch = active.batch();
    Source.Sum after = session.fingerprints(batch.layout(), step.query().id()).total();
    boolean unchanged =
        stored()
            .filter(
                before ->
                    before.batch().equals(batch.id()) && after.digest().equals(before.whole()))
            .isPresent();
    var loading = new Step.Loading(step.unloaded(), 0);
    if (!unchanged && batch.scope().partial() != null) {
      throw new RestartBatchException(
          "the source changed while some of its ranges were unloaded.", batch.scope().reason());
    }
    if (batch.scope().whole() && !(unchanged && after.rows() == step.unloaded().rows())) {
      active.save(batch.withScope(batch.scope().compared(null, null)).withStep(loading));
    }
    return loading;
  }

  /** None are trusted by a requested copy, under other rules, or once the rows are in doubt. */
  private Optional<SyncedTable.Contents> trusted() {
    Batch batch = active.batch();
    TableState state = active.state();
    boolean inDoubt = state.needsFull() != null || state.verification().difference() != null;
    return Optional.ofNullable(state.synced())
        .filter(synced -> !batch.meetsFullCopyRequests() && !inDoubt)
        .filter(synced -> synced.watermark().origin().equals(batch.end().origin()))
        .filter(synced -> !batch.layout().reconfiguredSince(synced.layout()))
        .filter(synced -> batch.layout().clustering().equals(synced.layout().clustering()))
        .map(SyncedTable::contents)
        .filter(contents -> contents.fingerprints() != null);
  }

  private boolean untouchedSince(SyncedTable.Contents stamp, Destination.Target target) {
    return Admission.admit(active.context(), active.batch(), active.state(), target).isPresent()
        && Objects.equals(stamp.modified(), target.modified())
        && Objects.equals(stamp.rows(), target.rows());
  }

  private RangeCandidates candidates() {
    return new RangeCandidates(active.batch().layout(), active.target());
  }

  private Optional<Fingerprints> stored() {
    return active
        .context()
        .stateStore()
        .fingerprints(active.batch().transfer(), active.batch().table());
  }

  /** The stored ones, if their rows were laid out as the batch's are. */
  private Optional<Fingerprints> storedAlike() {
    return stored()
        .filter(found -> found.basis().equals(Fingerprints.basis(active.batch().layout())));
  }

  private static List<Ranges> rangesOf(Optional<Fingerprints> fingerprints) {
    return fingerprints.map(Fingerprints::ranges).orElse(List.of());
  }
}
