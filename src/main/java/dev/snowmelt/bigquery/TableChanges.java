package dev.snowmelt.bigquery;

import static java.util.stream.Collectors.joining;

import com.google.api.client.util.Data;
import com.google.api.services.bigquery.model.Clustering;
import com.google.api.services.bigquery.model.RangePartitioning;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableFieldSchema;
import com.google.api.services.bigquery.model.TableReference;
import com.google.api.services.bigquery.model.TableSchema;
import com.google.api.services.bigquery.model.TimePartitioning;
import dev.snowmelt.bigquery.sql.BatchSql;
import dev.snowmelt.bigquery.sql.SqlTable;
import dev.snowmelt.bigquery.sql.WriteSql;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.spi.Destination.Prepared;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.StorageLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The changes that make a destination ready for a batch. None of them changes a row.
 *
 * @param previous the layout last copied into this very table, if that is known
 * @param former the folded names of the columns that live rows are to be NULL in
 */
record TableChanges(
    Jobs jobs, WorkDataset work, Batch batch, @Nullable Layout previous, Set<String> former) {

  void create(TableReference reference) {
    List<TableFieldSchema> fields =
        batch.layout().destinationColumns().stream().map(SchemaMigration::field).toList();
    jobs.api()
        .create(
            partitioned(new Table(), batch.storage())
                .setTableReference(reference)
                .setLabels(Labels.of(batch.owner()))
                .setSchema(new TableSchema().setFields(fields))
                .setClustering(clustering().orElse(null))
                .setEncryptionConfiguration(work.encryption()));
  }

  /** Gives the definition of a new table this layout's partitions. */
  static Table partitioned(Table table, StorageLayout storage) {
    Partitioning by = storage.partitions().orElse(null);
    return table
        .setTimePartitioning(
            by instanceof Partitioning.ByTime time
                ? new TimePartitioning().setField(time.column().text()).setType(time.unit().name())
                : null)
        .setRangePartitioning(
            by instanceof Partitioning.ByNumber numbers
                ? new RangePartitioning()
                    .setField(numbers.column().text())
                    .setRange(
                        new RangePartitioning.Range()
                            .setStart(numbers.start())
                            .setEnd(numbers.end())
                            .setInterval(numbers.interval()))
                : null);
  }

  /** Whether the batch replaces this table by one with other partitions. */
  static boolean swaps(Batch batch, Table live) {
    return batch.scope().whole()
        && !batch
            .storage()
            .partitions()
            .equals(Optional.ofNullable(SqlTable.of(live).partitioning()));
  }

  /** Empty if the table has been changed, by this or by others, and must be read again. */
  Optional<Prepared> prepare(
      Table live,
      boolean empty,
      BooleanSupplier hasRowPolicies,
      BooleanSupplier stillReplaceable,
      Unloaded unloaded) {
    Api api = jobs.api();
    boolean ours =
        batch
            .owner()
            .equals(
                Labels.describe(live.getType(), live.getCreationTime(), live.getLabels()).owner());
    if (ours && previous == null && empty && Expiration.applies(live)) {
      api.patch(live, Expiration.removal(live));
      return Optional.empty();
    }
    var migration = new SchemaMigration(live, batch, previous);
    boolean replacesRows = batch.scope().whole() && !migration.keepsVersions();
    List<Column> widened = replacesRows ? List.of() : migration.widened(batch.full());
    if (PrimaryKeys.mustGo(live, previous, batch.layout(), widened)) {
      api.patch(live, new Table().setTableConstraints(PrimaryKeys.without(live)));
      return Optional.empty();
    }
    var rebuild = new Rebuild(jobs, work, batch, live, migration);
    if (swaps(batch, live)) {
      return Swap.next(jobs, batch, live)
          .prepare(rebuild, former, unloaded, stillReplaceable, notes(live));
    }
    // A mark that is added in place would make live rows of another mode's. Under row access
    // policies that, and columns out of order, are better than a table that stops.
    boolean fits = migration.inOrder() && batch.layout().deleted() == null;
    if (replacesRows && !(migration.additive() && (fits || hasRowPolicies.getAsBoolean()))) {
      return rebuild.prepare(unloaded, stillReplaceable, notes(live));
    }
    if (!widened.isEmpty()) {
      if (batch.full() && clusteredOn(live, widened)) {
        widenUnclustered(live, widened);
      } else {
        widen(live, widened);
      }
      return Optional.empty();
    }
    Table changes = settings(live, ours);
    migration.extended().ifPresent(changes::setSchema);
    return (changes.isEmpty() ? Optional.of(live) : api.patch(live, changes)).map(this::inPlace);
  }

  private Table settings(Table live, boolean ours) {
    Table changes = new Table();
    if (!ours) {
      changes.setLabels(Labels.of(batch.owner()));
    }
    if (batch.scope().whole()) {
      clustering()
          .filter(wanted -> !wanted.equals(live.getClustering()))
          .ifPresent(changes::setClustering);
    }
    return changes;
  }

  private static boolean clusteredOn(Table live, List<Column> columns) {
    return live.getClustering() != null
        && live.getClustering().getFields().stream()
            .anyMatch(
                name -> columns.stream().anyMatch(c -> c.name().text().equalsIgnoreCase(name)));
  }

  /**
   * BigQuery may refuse to retype a clustering column, as a key is, and a table that keeps versions
   * cannot be rebuilt instead. After a crash in between, the full copy clusters the table anew.
   */
  private void widenUnclustered(Table live, List<Column> columns) {
    Api api = jobs.api();
    if (api.patch(live, new Table().setClustering(Data.nullOf(Clustering.class))).isPresent()) {
      try {
        widen(live, columns);
      } finally {
        api.table(live.getTableReference())
            .ifPresent(now -> api.patch(now, new Table().setClustering(live.getClustering())));
      }
    }
  }

  private void widen(Table live, List<Column> columns) {
    String sql =
        columns.stream()
            .map(
                column -> "ALTER COLUMN " + column.name().sql() + " SET DATA TYPE " + column.type())
            .collect(
                joining(
                    ",\n  ",
                    "ALTER TABLE " + SqlTable.quote(live.getTableReference()) + "\n  ",
                    ""));
    try {
      jobs.complete(batch.name() + "_widen", jobs.query(sql), null);
    } catch (TransferException e) {
      if (e.code() != ErrorCode.BIGQUERY_ERROR) {
        throw e;
      }
      if (batch.full()
          && columns.stream()
              .anyMatch(
                  column ->
                      SqlTable.partitionColumn(live)
                          .filter(column.name().text()::equalsIgnoreCase)
                          .isPresent())) {
        throw LiveTable.partitionColumnLost(batch, live, Optional.empty());
      }
      throw batch.full()
          ? SchemaMigration.cannotRetype(batch.layout(), columns)
          : new RestartBatchException(
              "BigQuery cannot widen its columns in place.", FullCopyReason.SCHEMA_CHANGED);
    }
  }

  private Optional<Clustering> clustering() {
    return Optional.of(batch.storage().clusteringColumns())
        .filter(names -> !names.isEmpty())
        .map(names -> new Clustering().setFields(names));
  }

  private Prepared inPlace(Table ready) {
    return new Prepared(
        ready.getCreationTime(),
        ready.getLastModifiedTime().longValue(),
        null,
        notes(ready),
        () -> Labels.setWatermark(jobs.api(), ready, batch),
        (applying, matching) -> {
          var sql =
              new BatchSql(
                  batch,
                  SqlTable.quote(work.table(batch)),
                  SqlTable.of(ready),
                  former,
                  applying.unloaded().rows());
          jobs.insert(applying.jobId(), jobs.query(WriteSql.script(sql, matching)));
        });
  }

  private List<String> notes(Table ready) {
    List<String> notes = new ArrayList<>();

    if (batch.full() && batch.locations().dataset().hidden()) {
      notes.add(
          "The dataset's id begins with _, so BigQuery hides it from the console and from INFORMATION_SCHEMA. To avoid that, begin destinationDatasetId with a letter: the tables are then copied anew.");
    }
    if (Expiration.applies(ready)) {
      notes.add(
          "The table or its partitions are set to expire, and BigQuery then deletes their rows.");
    }
    return notes;
  }
}
