package dev.snowmelt.firestore.format;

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
        scope instanceof Scope.Changes changes ? changes.from() : null,
        scope.fullCopy().map(FullCopyReason::name).orElse(null),
        scope.totals().map(totals -> ComparedJson.of(totals, scope)).orElse(null),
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
      return new Scope.Changes(requireNonNull(from));
    }
    return compared == null
        ? new Scope.Whole(FullCopyReason.valueOf(reason), null)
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
    static ComparedJson of(Scope.Totals totals, Scope scope) {
      return scope instanceof Scope.Partitions some
          ? new ComparedJson(
              totals.rows(),
              totals.partitions(),
              some.modified(),
              LayoutJson.PartitioningJson.of(some.by()),
              some.keys(),
              some.kept())
          : new ComparedJson(
              totals.rows(),
              totals.partitions(),
              scope.requiredModified().orElse(null),
              null,
              List.of(),
              0);
    }

    Scope read(FullCopyReason reason) {
      var totals = new Scope.Totals(rows, partitions);
      if (modified == null) {
        return new Scope.Whole(reason, totals);
      }
      return by == null
          ? new Scope.Nothing(reason, totals, modified)
          : new Scope.Partitions(reason, totals, by.read(), keys, kept, modified);
    }
  }
}
