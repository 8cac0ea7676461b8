package dev.snowmelt.bigquery;

import com.google.api.client.util.Data;
import com.google.api.services.bigquery.model.Clustering;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableReference;
import dev.snowmelt.bigquery.sql.SqlTable;
import dev.snowmelt.bigquery.sql.SwapSql;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.spi.Destination.Prepared;
import dev.snowmelt.spi.SideTable;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.Tally;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.TableName;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A full copy that gives the destination other partitions. A replacement is built beside it, and
 * one job renames first the destination, which is kept, and then the replacement.
 *
 * <p>The first rename commits the batch. From then on the two tables alone show that the second is
 * due, so any call can make it, even with no stored state. It cannot happen twice, because each
 * attempt has a replacement of its own.
 *
 * @param id of the {@linkplain SideTable replacement and the kept table}
 */
record Swap(Jobs jobs, Batch batch, String id) {
  /** The function may not delete a table, so one that it does not need is left to expire. */
  private static final Duration UNNEEDED_LIFE = Duration.ofDays(3);

  /** The next attempt at a batch. A table that has been modified since takes another. */
  static Swap next(Jobs jobs, Batch batch, Table live) {
    int attempts = ((Step.Loading) batch.step()).attempts();
    String seed = batch.id() + "/" + attempts + "/" + live.getLastModifiedTime();
    return new Swap(jobs, batch, SideTable.id(batch.end().instant(), seed));
  }

  /** As {@link Rebuild#prepare}. */
  Optional<Prepared> prepare(
      Rebuild rebuild,
      Set<String> former,
      Unloaded unloaded,
      BooleanSupplier stillSafe,
      List<String> notes) {
    Table live = rebuild.live();
    Table staged =
        api()
            .table(rebuild.work().table(batch))
            .orElseThrow(() -> new RestartBatchException("its work table has expired."));
    Table blueprint =
        blueprint(rebuild).setExpirationTime(staged.getCreationTime() + UNNEEDED_LIFE.toMillis());
    Optional<Table> replacement = api().create(blueprint).or(() -> api().table(replacement()));
    if (replacement.isEmpty()) {
      return Optional.empty();
    }
    String name = batch.name() + "_build" + id + "_" + replacement.get().getCreationTime() + "_";
    Long seeding = 0L;
    if (rebuild.migration().keepsVersions()) {
      String sql = SwapSql.copyRows(live, replacement());
      seeding = Jobs.billed(jobs.complete(name + "rows", jobs.query(sql), null));
    }
    Tally tally = rebuild.build(name, replacement.get(), former, unloaded).alsoBilled(seeding);
    if (!rebuild.unmoved() || !stillSafe.getAsBoolean()) {
      return Optional.empty();
    }
    String script =
        SwapSql.swap(staged.getTableReference(), live.getTableReference(), kept(), replacement());
    return Optional.of(
        new Prepared(
            live.getCreationTime(),
            live.getLastModifiedTime().longValue(),
            new Step.Rebuilt(tally, rebuild.settings(), id),
            notes,
            () -> withoutKey(live).flatMap(table -> Labels.setWatermark(api(), table, batch)),
            (applying, matching) -> jobs.insert(applying.jobId(), jobs.query(script))));
  }

  private Table blueprint(Rebuild rebuild) {
    SchemaMigration migration = rebuild.migration();
    Table live = rebuild.live();
    Table table = rebuild.blueprint(replacement());
    if (migration.keepsVersions()) {
      table.setSchema(migration.extended().orElse(live.getSchema()).clone());
      for (Column column : migration.widened(true)) {
        SqlTable.fields(table).stream()
            .filter(field -> field.getName().equalsIgnoreCase(column.name().text()))
            .forEach(field -> field.setType(column.type().name()));
      }
    }
    List<String> clustering =
        batch.storage().clusteringColumns().stream()
            .filter(
                name ->
                    batch
                        .layout()
                        .columnNamed(new ColumnName(name))
                        .map(column -> column.type().clusters())
                        .orElseGet(() -> rebuild.keeps(name)))
            .toList();
    return TableChanges.partitioned(table, batch.storage())
        .setClustering(clustering.isEmpty() ? null : new Clustering().setFields(clustering))
        .setFriendlyName(live.getFriendlyName())
        .setDefaultCollation(live.getDefaultCollation())
        .setDefaultRoundingMode(live.getDefaultRoundingMode());
  }

  /** BigQuery does not rename a table that has a primary key. The stored settings remember it. */
  private Optional<Table> withoutKey(Table live) {
    return PrimaryKeys.declared(live).isEmpty()
        ? Optional.of(live)
        : api().patch(live, new Table().setTableConstraints(PrimaryKeys.without(live)));
  }

  /** Whether the first rename has been made. */
  boolean begun() {
    return api().table(kept()).isPresent();
  }

  /**
   * Makes the second rename if that is due, and gives the kept table its life.
   *
   * @return whether the swap had begun
   */
  boolean finish(@Nullable Duration life) {
    Optional<Table> kept = api().table(kept());
    if (kept.isEmpty()) {
      return false;
    }
    if (api().table(replacement()).isPresent()) {
      rename();
    }
    Duration left = BigInteger.ZERO.equals(kept.get().getNumRows()) ? UNNEEDED_LIFE : life;
    if (left != null || kept.get().getExpirationTime() != null) {
      long since = kept.get().getLastModifiedTime().longValue();
      Long expiry = left == null ? Data.NULL_LONG : Long.valueOf(since + left.toMillis());
      patchUnlessRefused(kept.get(), new Table().setExpirationTime(expiry));
    }
    return true;
  }

  /** The job's id is new each time, so that a failure can be mended and the rename tried again. */
  private void rename() {
    String sql = SwapSql.rename(replacement(), destination());
    try {
      jobs.complete(batch.name() + "_rename" + Batch.newId() + "_", jobs.query(sql), null);
    } catch (TransferException | RestartBatchException e) {
      if (api().table(replacement()).isPresent()) {
        throw ErrorCode.UNAVAILABLE.exception(
            "%s is being replaced, and its rows are in %s. The next call tries again to rename that, which needs the name to be free. %s",
            batch.layout().destination(), replacement().getTableId(), e.getMessage());
      }
    }
  }

  /**
   * After a job that renamed nothing: puts the primary key back, and lets the replacement expire.
   */
  void abandon(Step.Applying step, Step.Rebuilt rebuilt, long endedAt) {
    List<String> key = PrimaryKeys.declared(Rebuild.restoring(rebuilt));
    // Snowmelt's own is declared by the next batch that commits.
    if (!key.isEmpty() && !key.equals(PrimaryKeys.of(batch.layout()))) {
      api()
          .table(destination())
          .filter(live -> live.getCreationTime() == step.created())
          .ifPresent(
              live ->
                  patchUnlessRefused(
                      live,
                      new Table()
                          .setTableConstraints(
                              PrimaryKeys.declaring(live.getTableConstraints(), key))));
    }
    api()
        .table(replacement())
        .filter(table -> table.getExpirationTime() == null)
        .ifPresent(
            table ->
                patchUnlessRefused(
                    table, new Table().setExpirationTime(endedAt + UNNEEDED_LIFE.toMillis())));
  }

  /** No row depends on the patch, and failing would keep the batch for ever. */
  private void patchUnlessRefused(Table table, Table changes) {
    try {
      api().patch(table, changes);
    } catch (TransferException e) {
      if (e.isRetryable()) {
        throw e;
      }
    }
  }

  private TableReference destination() {
    return reference(batch.layout().destination());
  }

  private TableReference kept() {
    return reference(SideTable.KEPT.of(batch.layout().destination(), id));
  }

  private TableReference replacement() {
    return reference(SideTable.REPLACEMENT.of(batch.layout().destination(), id));
  }

  private TableReference reference(TableName name) {
    return api().reference(batch.locations().dataset(), name.text());
  }

  private Api api() {
    return jobs.api();
  }
}
