package dev.snowmelt.action.check;

import static java.util.Objects.requireNonNullElse;

import dev.snowmelt.config.Transfer;
import dev.snowmelt.plan.range.CopyCost;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.usage.TableUsage;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.range.Ranges;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What one table costs in a month: by its stored measurements, or else by its size. The model of
 * its size also gives the share that a change to its layout would save.
 *
 * @param bytes its logical size in BigQuery; 0 if that is unknown
 * @param increments false if every change is found by a scan
 * @param partitioning what the destination has, or will get
 * @param runs of the transfer in a month
 * @param measured its month, if runs since its first copy tell that
 */
record TableCost(
    Source.Listed source,
    Layout layout,
    double bytes,
    boolean increments,
    @Nullable Partitioning partitioning,
    double runs,
    @Nullable Usage measured) {
  /** The model takes this share of the rows to change before each run. */
  static final double CHANGED = 0.002;

  /** A scan finds changes by range, and so unloads about this share. */
  private static final double IN_CHANGED_RANGES = 0.025;

  /** BigQuery bills at least 10 MiB for each table that each statement reads. */
  private static final double LEAST_BILLED = 30 << 20;

  private static final double UNLOAD_MILLIS = 5000;
  private static final double BYTES_SCANNED_PER_MILLI = 50_000;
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
        stored > 0 ? stored : requireNonNullElse(source.bytes(), 0L) * CopyCost.COMPRESSION,
        layout.writeMode().incremental()
            && source.table().trackable(layout)
            && source.table().tracking()
            && !rebuilt(state, survey),
        destination
            .map(Destination.Target::partitioning)
            .orElse(Optional.ofNullable(layout.partitioning()))
            .orElse(null),
        runs,
        state.synced() == null
            ? null
            : measured(state.usageOrNone(), survey.calledAt(), runs, scheduled));
  }

  /** Whether its last change replaced it, as each build of a dbt model does. */
  static boolean rebuilt(TableState state, Survey survey) {
    SyncedTable synced = state.synced();
    return synced != null
        && (synced.lastBatch().reason() == FullCopyReason.TABLE_REPLACED
            || !synced.watermark().sameTable(survey.watermark(state.table())));
  }

  /** A schedule bounds the batches. Without one, only a whole day tells how often they come. */
  private static @Nullable Usage measured(
      TableUsage usage, Instant now, double runs, boolean scheduled) {
    Duration span = Duration.between(usage.recurringSince(), now);
    long batches = scheduled ? usage.recurring().batches() : 0;
    double runsInSpan = runs * span.toSeconds() / MONTH.toSeconds();
    if (usage.recurring().billedUnknown()
        || (batches == 0 && (span.toDays() < 1 || runsInSpan < 1))) {
      return null;
    }
    return usage.recurring().times(runs / Math.max((double) batches, runsInSpan));
  }

  boolean known() {
    return measured != null || bytes > 0 || source.bytes() != null;
  }

  Usage month() {
    return measured != null ? measured : modelled();
  }

  /** The share of BigQuery's bill that these partitions, or a key of one column, would save. */
  double savedBy(@Nullable Partitioning by, boolean newKey) {
    return 1
        - billedPerChange(by, newKey ? 1 : layout.key().size())
            / billedPerChange(partitioning, layout.key().size());
  }

  private Usage modelled() {
    double compressed = bytes / CopyCost.COMPRESSION;
    boolean byRanges =
        layout.columns().stream().anyMatch(column -> Ranges.unitOf(column).isPresent());
    return new Usage(
            1,
            0,
            (long) (compressed * (increments ? CHANGED : byRanges ? IN_CHANGED_RANGES : 1)),
            (long) billedPerChange(partitioning, layout.key().size()),
            false,
            (long) (UNLOAD_MILLIS + (increments ? 0 : compressed / BYTES_SCANNED_PER_MILLI)))
        .times(runs);
  }

  /** A statement pays for the columns that it reads, and again for all that it may rewrite. */
  private double billedPerChange(@Nullable Partitioning by, int keyColumns) {
    if (increments && !layout.writeMode().appliesDeletes()) {
      return LEAST_BILLED;
    }
    double keyShare = (double) keyColumns / layout.columns().size();
    boolean byKey = increments && keyColumns > 0 && !layout.writeMode().mergesFullCopies();
    double touched =
        by == null || !source.table().timeTravels()
            ? 1
            : by.unit() == Partitioning.Unit.DAY ? 0.01 : 0.05;
    // A unique key is looked for in every partition, since its row may have moved.
    double search = by == null || layout.uniqueKey().isEmpty() ? 0 : 2 * keyShare;
    return Math.max(LEAST_BILLED, bytes * (search + touched * (byKey ? 1 + keyShare : 2)));
  }
}
