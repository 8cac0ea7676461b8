package dev.snowmelt.bigquery;

import static java.util.Objects.requireNonNullElse;

import com.google.api.client.json.gson.GsonFactory;
import com.google.api.client.util.Data;
import com.google.api.services.bigquery.model.Clustering;
import com.google.api.services.bigquery.model.Job;
import com.google.api.services.bigquery.model.JobConfiguration;
import com.google.api.services.bigquery.model.JobConfigurationTableCopy;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableConstraints;
import com.google.api.services.bigquery.model.TableReference;
import dev.snowmelt.bigquery.sql.BatchSql;
import dev.snowmelt.bigquery.sql.SqlTable;
import dev.snowmelt.bigquery.sql.WriteSql;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Destination.Prepared;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.Tally;
import dev.snowmelt.state.Unloaded;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/**
 * A full copy whose columns BigQuery cannot reach in place. The new table is built, with its tags,
 * in the work dataset, and one copy job puts it in the old one's place. A {@link Swap} builds its
 * table in the same way.
 */
record Rebuild(Jobs jobs, WorkDataset work, Batch batch, Table live, SchemaMigration migration) {
  /**
   * Builds the new table.
   *
   * @param stillSafe asked after the build, which can take hours
   * @return empty if the destination has moved meanwhile
   */
  Optional<Prepared> prepare(Unloaded unloaded, BooleanSupplier stillSafe, List<String> notes) {
    Api api = jobs.api();
    TableReference built = work.rebuilt(batch);
    Optional<Table> replacement =
        api.create(blueprint(built))
            .or(
                () ->
                    api.table(built)
                        .flatMap(
                            earlier ->
                                api.patch(earlier, new Table().setSchema(migration.rebuilt()))));
    // The work dataset's default for partitions would delete rows as they are written.
    replacement =
        replacement.flatMap(
            table ->
                Expiration.ofPartitions(table) && !Expiration.ofPartitions(live)
                    ? api.patch(table, Expiration.removal(table))
                    : Optional.of(table));
    if (replacement.isEmpty()) {
      return Optional.empty();
    }
    // A build that succeeded says nothing about a table that has expired and been created again.
    String name = batch.name() + "_build" + replacement.get().getCreationTime() + "_";
    Tally tally = build(name, replacement.get(), Set.of(), unloaded);
    if (!unmoved() || !stillSafe.getAsBoolean()) {
      return Optional.empty();
    }
    // A copy job needs both tables clustered alike.
    Optional<Table> ready =
        clustering().equals(Optional.ofNullable(live.getClustering()))
            ? Optional.of(live)
            : api.patch(
                live,
                new Table().setClustering(clustering().orElse(Data.nullOf(Clustering.class))));

    var copy =
        new JobConfigurationTableCopy()
            .setSourceTable(built)
            .setDestinationTable(live.getTableReference())
            .setCreateDisposition("CREATE_NEVER")
            .setWriteDisposition("WRITE_TRUNCATE")
            .setDestinationEncryptionConfiguration(live.getEncryptionConfiguration());
    return ready.map(
        table ->
            new Prepared(
                table.getCreationTime(),
                table.getLastModifiedTime().longValue(),
                new Step.Rebuilt(tally, settings(), null),
                notes,
                () -> Labels.setWatermark(api, table, batch),
                (applying, matching) ->
                    jobs.insert(applying.jobId(), new JobConfiguration().setCopy(copy))));
  }

  /** Writes the batch's rows to the new table, by a job of this name. */
  Tally build(String name, Table replacement, Set<String> former, Unloaded unloaded) {
    var sql =
        new BatchSql(
            batch,
            SqlTable.quote(work.table(batch)),
            SqlTable.of(replacement),
            former,
            unloaded.rows());
    Job build;
    try {
      String script = WriteSql.script(sql, Destination.Matching.PLAIN);
      build = jobs.complete(name, jobs.query(script), batch.layout());
    } catch (TransferException e) {
      if (e.code() != ErrorCode.TOO_MANY_PARTITIONS) {
        throw e;
      }
      String split = WriteSql.script(sql, Destination.Matching.GENERAL);
      build = jobs.complete(name + "split", jobs.query(split), batch.layout());
    }
    return new ScriptResult(jobs, batch, build).tally(unloaded.rows());
  }

  boolean unmoved() {
    return jobs.api()
        .table(live.getTableReference())
        .filter(now -> now.getEtag().equals(live.getEtag()))
        .isPresent();
  }

  /** Whether the new table has this column of the old one's. */
  boolean keeps(String column) {
    return migration.keepsVersions() || migration.keeps(column);
  }

  Table blueprint(TableReference built) {
    return new Table()
        .setTableReference(built)
        .setLabels(labels())
        .setDescription(live.getDescription())
        .setSchema(migration.rebuilt())
        .setTimePartitioning(
            live.getTimePartitioning() == null
                ? null
                : live.getTimePartitioning().clone().setRequirePartitionFilter(null))
        .setRangePartitioning(live.getRangePartitioning())
        .setClustering(clustering().orElse(null))
        .setEncryptionConfiguration(live.getEncryptionConfiguration());
  }

  /** The batch's clustering, less the columns that do not stay as they are. */
  private Optional<Clustering> clustering() {
    return Optional.of(
            batch.storage().clusteringColumns().stream().filter(migration::keeps).toList())
        .filter(kept -> !kept.isEmpty())
        .map(kept -> new Clustering().setFields(kept));
  }

  private Map<String, String> labels() {
    Map<String, String> labels = new TreeMap<>(requireNonNullElse(live.getLabels(), Map.of()));
    labels.putAll(Labels.of(batch.owner()));

    return labels;
  }

  /** What the documentation does not promise that a copy job leaves alone. */
  String settings() {
    Table settings =
        new Table()
            .setLabels(labels())
            .setDescription(live.getDescription())
            .setFriendlyName(live.getFriendlyName())
            .setRequirePartitionFilter(live.getRequirePartitionFilter())
            .setExpirationTime(live.getExpirationTime())
            .setTableConstraints(constraints().orElse(null));
    try {
      return GsonFactory.getDefaultInstance().toString(settings);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The user's primary and foreign keys whose columns all remain. */
  private Optional<TableConstraints> constraints() {
    return Optional.ofNullable(live.getTableConstraints())
        .map(
            all ->
                new TableConstraints()
                    .setPrimaryKey(
                        Optional.ofNullable(all.getPrimaryKey())
                            .filter(key -> key.getColumns().stream().allMatch(this::keeps))
                            .orElse(null))
                    .setForeignKeys(
                        all.getForeignKeys() == null
                            ? null
                            : all.getForeignKeys().stream()
                                .filter(
                                    key ->
                                        key.getColumnReferences().stream()
                                            .allMatch(c -> keeps(c.getReferencingColumn())))
                                .toList()))
        .filter(kept -> !kept.isEmpty());
  }

  /** The patch that puts the settings back after the copy job. */
  static Table restoring(Step.Rebuilt rebuilt) {
    try {
      Table settings = GsonFactory.getDefaultInstance().fromString(rebuilt.settings(), Table.class);
      return settings.setExpirationTime(
          requireNonNullElse(settings.getExpirationTime(), Data.NULL_LONG));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
