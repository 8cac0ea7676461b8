package dev.snowmelt.state;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.snowmelt.config.GcsPath;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.TableId;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One move of a table's destination to a new watermark. The random id is part of every name that
 * the batch gives to a job, a file or a table, so nothing repeats even if the state is lost.
 *
 * @param configDigest of the configuration that planned it; null if it was planned in format 1
 * @param plannedAt when the call that planned it began, by the state store's clock
 * @param end the next watermark, with what the survey knew of the source then
 * @param storage what the destination has once the batch has committed
 * @param profileFirst whether {@code storage} is to be chosen again, once the source is profiled
 */
@RecordBuilder
public record Batch(
    String id,
    String transfer,
    @Nullable String configDigest,
    Instant plannedAt,
    BatchLocations locations,
    Watermark end,
    Layout layout,
    StorageLayout storage,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean profileFirst,
    Scope scope,
    List<String> schemaChanges,
    Step step)
    implements BatchBuilder.With {
  public static final Pattern ID = Pattern.compile("[0-9a-f]{32}");

  public static String newId() {
    return UUID.randomUUID().toString().replace("-", "");
  }

  /** The folder that holds one folder for each batch of a transfer. */
  public static GcsPath stagingRoot(GcsPath staging, String transfer) {
    return staging.resolve(folder(transfer));
  }

  private static String folder(String transfer) {
    return "snowmelt/" + transfer + "/";
  }

  public TableId table() {
    return end.source().id();
  }

  public boolean full() {
    return scope instanceof Scope.FullCopy;
  }

  /**
   * Whether it is a full copy that skips no row and accepts any column change, as a caller may ask.
   */
  public boolean meetsFullCopyRequests() {
    return scope.reason() == FullCopyReason.REQUESTED || scope.reason() == FullCopyReason.FIRST_RUN;
  }

  /** The columns by which its rows are matched with the destination's; empty for whole rows. */
  public List<Column> key() {
    return storage.mergeKey() == null
        ? layout.keyColumns()
        : storage.mergeKey().value().stream()
            .map(name -> layout.column(name).orElseThrow())
            .toList();
  }

  /** Whether each staged row says if it is an insert or a delete. */
  public boolean stagesDeletes() {
    return !full() && layout.writeMode().appliesDeletes();
  }

  /** Such a batch has no digest, and its staged rows have no flags for lost nanoseconds. */
  public boolean plannedInFormat1() {
    return configDigest == null;
  }

  public Owner owner() {
    return Owner.of(transfer, table());
  }

  /** The work table's name, and the beginning of each job's id. */
  public String name() {
    return Owner.prefix(transfer, table()) + id;
  }

  public String applyId(int attempt) {
    return name() + "_apply" + attempt;
  }

  /** The batch's own folder, relative to the staging location. */
  public String folder() {
    return folder(transfer) + id + "/";
  }

  public GcsPath prefix() {
    return locations.staging().resolve(folder());
  }

  public Reading reading() {
    if (scope instanceof Scope.Changes changes) {
      return new Reading.Changes(table(), changes.from(), end.instant());
    }
    return end.exact() ? new Reading.At(table(), end.instant()) : new Reading.Current(table());
  }

  /** This full copy, read as the table is when the unload runs. Its watermark is then inexact. */
  public Batch withoutTimeTravel() {
    return withEnd(end.withoutTimeTravel())
        .withScope(Scope.everyRow(requireNonNull(scope.reason())));
  }
}
