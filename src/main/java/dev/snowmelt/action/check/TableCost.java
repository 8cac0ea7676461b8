package dev.snowmelt.action.check;

import static java.util.Objects.requireNonNullElse;

import dev.snowmelt.config.Transfer;
import dev.snowmelt.plan.Preflight;
import dev.snowmelt.plan.budget.Spending;
import dev.snowmelt.plan.layout.LayoutChoice;
import dev.snowmelt.plan.range.CopyCost;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.usage.Tariff;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.range.Ranges;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one table costs in a month: by its stored measurements, or else by its size. The model of
 * its size also gives the share that a change to its layout would save.
 *
 * @param bytes its logical size in BigQuery; 0 if that is unknown
 * @param increments false if every change is found by a scan
 * @param storage what the destination has, or will get
 * @param runs of the transfer in a month
 * @param measured its month, if runs since its first copy tell that
 */
record TableCost(
    Source.Listed source,
    Layout layout,
    double bytes,
    boolean increments,
    StorageLayout storage,
    double runs,
    @Nullable Usage measured) {
  /** The model takes this share of the rows to change before each run. */
  static final double CHANGED = 0.002;

  /** A scan finds changes by range, and so unloads about this share. */
  private static final double IN_CHANGED_RANGES = 0.025;

  /** BigQuery bills at least 10 MiB for each table that each statement reads. */
  private static final double LEAST_BILLED = 30 << 20;

  private static final long UNLOAD_MILLIS = 5000;
  private static final double BYTES_SCANNED_PER_SECOND = 50e6;
  private static final Duration MONTH = Duration.ofDays(30);

  static TableCost of(
      Transfer transfer,
      Survey survey,
      TableState state,
      Layout layout,
      Optional<Destination.Target> destination) {
    Source.Listed source = survey.listed(state.table()).orElseThrow();
    long stored = destination.map(Destination.Target::bytes).orElse(0L);
    boolean scheduled = transfer.schedule().enabled();
    double runs = scheduled ? transfer.schedule().cadence().monthlyCalls() : MONTH.toDays();
    return new TableCost(
        source,
        layout,
        stored > 0 ? stored : (double) listedBytes(source, survey) * CopyCost.COMPRESSION,
        layout.writeMode().incremental()
            && source.table().trackable(layout)
            && source.table().tracking()
            && !rebuilt(state, survey),
        destination
            .map(target -> Preflight.existingLayout(state, target))
            .orElseGet(() -> expected(transfer, layout)),
        runs,
        state.synced() == null
            ? null
            : measured(
                Spending.Recent.of(
                    state,
                    (int) MONTH.toDays(),
                    survey.calledAt(),
                    survey.transferState().tariff(transfer.prices())),
                runs,
                scheduled));
  }

  /**
   * Snowflake lists no size for a view, so the largest table that its definition names stands in.
   */
  private static long listedBytes(Source.Listed source, Survey survey) {
    if (source.bytes() != null) {
      return source.bytes();
    }
    Set<Identifier> named = Identifier.allIn(requireNonNullElse(source.definition(), ""));
    return survey.configs().keySet().stream()
        .filter(table -> named.contains(table.name()))
        .flatMap(table -> survey.listed(table).stream())
        .mapToLong(table -> requireNonNullElse(table.bytes(), 0L))
        .max()
        .orElse(0);
  }

  /** Before any sample is drawn, the first time column stands for what {@code AUTO} will choose. */
  private static StorageLayout expected(Transfer transfer, Layout layout) {
    StorageLayout given = LayoutChoice.ofNewTable(layout);
    return layout.columns().stream()
        .filter(
            column ->
                transfer.partitioning() == Transfer.PartitioningMode.AUTO
                    && given.partitioning() == null)
        .filter(column -> column.type().partitions())
        .findFirst()
        .map(
            column ->
                given.withPartitioning(
                    new StorageLayout.Choice<>(
                        new Partitioning.ByTime(column.name(), Partitioning.Unit.DAY),
                        StorageLayout.Chooser.SNOWMELT)))
        .orElse(given);
  }

  /** Whether its last change replaced it, as each build of a dbt model does. */
  static boolean rebuilt(TableState state, Survey survey) {
    SyncedTable synced = state.synced();
    return synced != null
        && (synced.lastBatch().reason() == FullCopyReason.TABLE_REPLACED
            || !synced.watermark().sameTable(survey.watermark(state.table())));
  }

  /** A schedule bounds the batches. Without one, only a whole day tells how often they come. */
  private static @Nullable Usage measured(Spending.Recent recent, double runs, boolean scheduled) {
    Duration span = recent.span();
    Usage used = recent.sum().used();
    long batches = scheduled ? used.batches() : 0;
    double runsInSpan = runs * span.toSeconds() / MONTH.toSeconds();
    if (used.billedUnknown() || (batches == 0 && (span.toDays() < 1 || runsInSpan < 1))) {
      return null;
    }
    return used.times(runs / Math.max((double) batches, runsInSpan));
  }

  /** With the size that a profile has found, unless its runs have been measured. */
  TableCost ofSize(double profiled) {
    return measured != null
        ? this
        : new TableCost(source, layout, profiled, increments, storage, runs, measured);
  }

  /** The seconds that a run's scans of it take on one node, unless its runs have been measured. */
  double scanSeconds() {
    return measured != null || increments
        ? 0
        : bytes / CopyCost.COMPRESSION / BYTES_SCANNED_PER_SECOND;
  }

  Usage month(Tariff prices) {
    return measured != null ? measured : modelled(storage, prices);
  }

  /** The dollars a month, in BigQuery and egress together, that another layout would save. */
  double savedBy(StorageLayout other, Tariff prices) {
    double now = prices.ofBytes(modelled(storage, prices));
    return now == 0
        ? 0
        : prices.ofBytes(month(prices)) * (1 - prices.ofBytes(modelled(other, prices)) / now);
  }

  /** A table with no increments moves ranges only where that is cheaper than a whole copy. */
  private Usage modelled(StorageLayout laidOut, Tariff prices) {
    Usage byChange = change(increments ? CHANGED : IN_CHANGED_RANGES, billedPerChange(laidOut));
    Usage whole =
        change(1, Math.max(LEAST_BILLED, bytes * (layout.writeMode().mergesFullCopies() ? 3 : 1)));
    boolean hasRanges =
        layout.columns().stream().anyMatch(column -> Ranges.unitOf(column).isPresent());
    return (increments || (hasRanges && prices.ofBytes(byChange) <= prices.ofBytes(whole))
            ? byChange
            : whole)
        .times(runs);
  }

  private Usage change(double shareUnloaded, double billed) {
    double compressed = bytes / CopyCost.COMPRESSION;

    return new Usage(
        1, 0, (long) (compressed * shareUnloaded), (long) billed, false, UNLOAD_MILLIS);
  }

  /** A statement pays for the columns that it reads, and again for all that it may rewrite. */
  private double billedPerChange(StorageLayout laidOut) {
    if (increments && !layout.writeMode().appliesDeletes()) {
      return LEAST_BILLED;
    }
    int keyColumns =
        laidOut.mergeKey() == null ? layout.key().size() : laidOut.mergeKey().value().size();
    double keyShare = (double) (increments ? keyColumns : 1) / layout.columns().size();
    boolean narrow = keyShare > 0 && !layout.writeMode().mergesFullCopies();
    double touched =
        laidOut
            .partitions()
            .map(
                by ->
                    by instanceof Partitioning.ByTime time
                            && time.unit().compareTo(Partitioning.Unit.DAY) > 0
                        ? 0.05
                        : 0.01)
            .orElse(1.0);
    // A unique key is looked for in every partition, since its row may have moved.
    double search =
        laidOut.partitioning() == null || layout.uniqueKey().isEmpty() ? 0 : 2 * keyShare;
    return Math.max(LEAST_BILLED, bytes * (search + touched * (narrow ? 1 + keyShare : 2)));
  }
}
