package dev.snowmelt.firestore.format;

import static dev.snowmelt.firestore.format.Values.ifSet;
import static java.util.Objects.requireNonNull;

import dev.snowmelt.config.GcsPath;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.Scope;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.FullCopyReason;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A {@link Batch}. An increment has {@code from}; a full copy has {@code reason}. */
record BatchJson(
    String id,
    String transfer,
    @Nullable String configDigest,
    Instant plannedAt,
    SiteJson site,
    Values.WatermarkJson end,
    LayoutJson layout,
    @Nullable Instant from,
    @Nullable String reason,
    @Nullable ComparedJson compared,
    List<String> schemaChanges,
    StepJson step) {
  static BatchJson of(Batch batch) {
    BatchLocations at = batch.locations();
    Scope scope = batch.scope();
    return new BatchJson(
        batch.id(),
        batch.transfer(),
        batch.configDigest(),
        batch.plannedAt(),
        new SiteJson(
            at.location(),
            at.dataset().project(),
            at.dataset().id(),
            at.workDataset().id(),
            at.staging().toString(),
            at.kmsKey()),
        Values.WatermarkJson.of(batch.end()),
        LayoutJson.of(batch.layout()),
        scope.from(), ifSet(scope.reason(), FullCopyReason::name), ifSet(scope.totals(), totals -> ComparedJson.of(totals, scope.partial())),
        batch.schemaChanges(),
        StepJson.of(batch.step()));
  }

  Batch read() {
    var locations =
        new BatchLocations(
            site.location(),
            new DatasetName(site.project(), site.dataset()),
            new DatasetName(null, site.workDataset()),
            GcsPath.parse(site.staging()),
            site.kmsKey());
    return new Batch(
        requireNonNull(id),
        transfer,
        configDigest,
        requireNonNull(plannedAt),
        locations,
        end.read(),
        layout.read(),
        scope(),
        schemaChanges,
        step.read());
  }

  private Scope scope() {
    if (reason == null) {
      return Scope.changesSince(requireNonNull(from));
    }
    return compared == null
        ? Scope.everyRow(FullCopyReason.valueOf(reason))
        : compared.read(FullCopyReason.valueOf(reason));
  }

  record SiteJson(
      String location,
      @Nullable String project,
      String dataset,
      String workDataset,
      String staging,
      @Nullable String kmsKey) {}

  /**
   * What fingerprints found. With {@code modified} rows are kept: all of them, unless {@code by} is
   * set.
   */
  record ComparedJson(
      long rows,
      int partitions,
      @Nullable Long modified,
      LayoutJson.@Nullable PartitioningJson by,
      List<String> keys,
      int kept) {
    static ComparedJson of(Scope.Totals totals, Scope.@Nullable Partial some) {
      return some == null
          ? new ComparedJson(totals.rows(), totals.partitions(), null, null, List.of(), 0)
          : new ComparedJson(totals.rows(), totals.partitions(), some.modified(), ifSet(some.by(), LayoutJson.PartitioningJson::of), some.keys(), some.by() == null ? 0 : some.kept());
    }

    Scope read(FullCopyReason reason) {
      return new Scope(null, reason, new Scope.Totals(rows, partitions),
          ifSet(modified, time -> new Scope.Partial(ifSet(by, LayoutJson.PartitioningJson::read), keys, by == null ? partitions : kept, time)));
    }
  }
}
