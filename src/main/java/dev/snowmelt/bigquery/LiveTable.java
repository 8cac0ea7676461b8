package dev.snowmelt.bigquery;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import com.google.api.client.util.Data;
import com.google.api.services.bigquery.model.Clustering;
import com.google.api.services.bigquery.model.Dataset;
import com.google.api.services.bigquery.model.JobConfiguration;
import com.google.api.services.bigquery.model.JobConfigurationTableCopy;
import com.google.api.services.bigquery.model.ListRowAccessPoliciesResponse;
import com.google.api.services.bigquery.model.RowAccessPolicy;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableFieldSchema;
import com.google.api.services.bigquery.model.TableReference;
import com.google.api.services.bigquery.model.TableSchema;
import com.google.common.base.Suppliers;
import dev.snowmelt.bigquery.sql.SqlTable;
import dev.snowmelt.error.AdvisedCall;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.IamMember;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.report.Finding;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Destination.Prepared;
import dev.snowmelt.spi.DestinationTable;
import dev.snowmelt.spi.SideTable;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Comments;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.TargetType;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** One reading of a destination table. */
final class LiveTable implements Destination.Target {

  private final Api api;
  private final Jobs jobs;
  private final WorkDataset work;
  private final TableReference reference;
  private final Optional<Table> table;
  private final Supplier<List<RowAccessPolicy>> rowPolicies =
      Suppliers.memoize(this::listRowPolicies);

  private final Supplier<Optional<String>> swapObstacle =
      Suppliers.memoize(() -> findSwapObstacle(rowPolicies.get()));

  LiveTable(Jobs jobs, WorkDataset work, TableReference reference) {
    this.api = jobs.api();
    this.jobs = jobs;
    this.work = work;
    this.reference = reference;
    this.table = api.table(reference);
  }

  @Override
  public Optional<DestinationTable> table() {
    return table.map(t -> Labels.describe(t.getType(), t.getCreationTime(), t.getLabels()));
  }

  @Override
  public long modified() {
    return table.orElseThrow().getLastModifiedTime().longValue();
  }

  @Override
  public long rows() {
    // A count that BigQuery withholds must not pass for an empty table.
    long stored =
        table.map(t -> requireNonNullElse(t.getNumRows(), BigInteger.ONE).longValue()).orElse(0L);
    return table.map(Table::getStreamingBuffer).isPresent() ? stored + 1 : stored;
  }

  @Override
  public long bytes() {
    return table.map(Table::getNumBytes).orElse(0L);
  }

  @Override
  public Optional<Partitioning> partitioning() {
    return table.map(SqlTable::of).map(SqlTable::partitioning);
  }

  @Override
  public boolean partitionsExpire() {
    return table.filter(Expiration::ofPartitions).isPresent();
  }

  @Override
  public List<String> clustering() {
    return table.map(Table::getClustering).map(Clustering::getFields).orElse(List.of());
  }

  private List<TableFieldSchema> fields() {
    return table.map(SqlTable::fields).orElse(List.of());
  }

  @Override
  public boolean holds(Column column) {
    return fields().stream()
        .filter(field -> field.getName().equalsIgnoreCase(column.name().text()))
        .flatMap(field -> SchemaMigration.typeOf(field).stream())
        .anyMatch(type -> type == column.type() || column.type().widensTo(type));
  }

  @Override
  public Map<String, String> columnTypes() {
    Map<String, String> types = new LinkedHashMap<>();
    fields()
        .forEach(
            field ->
                types.put(
                    ColumnName.fold(field.getName()),
                    TargetType.named(field.getType())
                        .map(TargetType::name)
                        .orElse(field.getType())));
    return types;
  }

  @Override
  public Set<String> taggedColumns() {
    return fields().stream()
        .filter(SchemaMigration::tagged)
        .map(field -> ColumnName.fold(field.getName()))
        .collect(toSet());
  }

  @Override
  public boolean hasRowPolicies() {
    return !rowPolicies.get().isEmpty();
  }

  private Optional<String> findSwapObstacle(List<RowAccessPolicy> policies) {
    return new SwapObstacles(api, work.locations().dataset(), table.orElseThrow()).first(policies);
  }

  private List<RowAccessPolicy> listRowPolicies() {
    return table.isEmpty()
        ? List.of()
        : Api.pages(
            token ->
                api.send(
                    c ->
                        c.rowAccessPolicies()
                            .list(
                                reference.getProjectId(),
                                reference.getDatasetId(),
                                reference.getTableId())
                            .setPageToken(token)),
            ListRowAccessPoliciesResponse::getRowAccessPolicies,
            ListRowAccessPoliciesResponse::getNextPageToken);
  }

  @Override
  public void checkReplaceable(Batch batch, @Nullable SyncedTable previous) {
    if (table.isEmpty()) {
      return;
    }
    var migration =
        new SchemaMigration(table.get(), batch, previous == null ? null : previous.layout());
    migration.requireNamesKept();
    migration.requireTagsKept();
    if (previous != null && previous.watermark().sameTable(batch.end())) {
      migration.requireTagsUnmoved(previous.layout());
    }
    if (previous != null) {
      migration.requireMarksKept(previous.layout(), SqlTable.quote(reference));
    }
    if (migration.keepsVersions()) {
      migration.requireTypesKept();
      return;
    }
    if (migration.additive() || TableChanges.swaps(batch, table.get())) {
      return;
    }
    if (!rowPolicies.get().isEmpty()) {
      throw ErrorCode.DESTINATION_INCOMPATIBLE.exception(
          "Columns of %s were dropped, renamed or retyped, and BigQuery can only do that by replacing the"
              + " table, which would remove its row access policies. Give the table another name in the"
              + " schema file and put the policies on that one, or drop the policies for one run.",
          reference.getTableId());
    }
    if (SqlTable.partitionColumn(table.get()).filter(name -> !migration.keeps(name)).isPresent()) {
      throw partitionColumnLost(batch, table.get(), swapObstacle());
    }
  }

  static TransferException partitionColumnLost(Batch batch, Table live, Optional<String> obstacle) {
    return new TransferException(
        ErrorCode.DESTINATION_INCOMPATIBLE
            .error(
                "%s is partitioned by %s, which was dropped, renamed or retyped.%s For a new layout,",
                batch.layout().destination(),
                SqlTable.partitionColumn(live).orElseThrow(),
                obstacle
                    .map(
                        why ->
                            " "
                                + why
                                + " Change that first, or give the table another \"name\" in the schema file.")
                    .orElse(""))
            .advising(AdvisedCall.fullCopy(batch.transfer(), batch.table()), null));
  }

  @Override
  public Optional<String> swapObstacle() {
    return swapObstacle.get();
  }

  @Override
  public boolean snapshotWouldExpire() {
    return table.map(Table::getTimePartitioning).isPresent()
        && api.dataset(work.locations().dataset(), Api.DatasetView.METADATA)
            .map(Dataset::getDefaultPartitionExpirationMs)
            .isPresent();
  }

  @Override
  public void preserve(Batch batch, TableName name, @Nullable Duration life) {
    TableReference snapshot = reference.clone().setTableId(name.text());
    if (SideTable.KEPT.idIn(name.text()).isPresent()) {
      copyTo(batch, snapshot);
    } else if (api.table(snapshot).isEmpty()) {
      // The statement keeps the table's Cloud KMS key, where a copy job would take the dataset's.
      String sql =
          "CREATE SNAPSHOT TABLE IF NOT EXISTS "
              + SqlTable.quote(snapshot)
              + " CLONE "
              + SqlTable.quote(reference);
      jobs.complete(
          batch.name() + "_snapshot" + Digest.of(name.text(), 8) + "_", jobs.query(sql), null);
    }
    // It takes the dataset's default expiration, if there is one.
    Table kept =
        api.table(snapshot)
            .orElseThrow(() -> new RestartBatchException("its snapshot " + name + " was deleted."));
    if (Expiration.ofPartitions(kept) && table.filter(Expiration::ofPartitions).isEmpty()) {
      throw new RestartBatchException(
          "its dataset has just been given a default partition expiration.");
    }
    // A snapshot that serves again, after a failed batch, is given its whole life anew.
    Long expiry =
        life == null
            ? null
            : Math.max(kept.getCreationTime(), batch.end().instant().toEpochMilli())
                + life.toMillis();
    if (!Objects.equals(kept.getExpirationTime(), expiry)
        && api.patch(
                kept, new Table().setExpirationTime(requireNonNullElse(expiry, Data.NULL_LONG)))
            .isEmpty()) {
      throw ErrorCode.UNAVAILABLE.exception(
          "The snapshot %s changed while its expiration was being set.", name);
    }
  }

  /** The copy has no partitions, so none can expire. The job brings the row access policies. */
  private void copyTo(Batch batch, TableReference kept) {
    Table live = table.orElseThrow();
    Table blueprint =
        new Table()
            .setTableReference(kept)
            .setSchema(live.getSchema())
            .setDescription(live.getDescription())
            .setClustering(live.getClustering())
            .setEncryptionConfiguration(live.getEncryptionConfiguration());
    var copy =
        new JobConfigurationTableCopy()
            .setSourceTable(reference)
            .setDestinationTable(kept)
            .setCreateDisposition("CREATE_NEVER")
            .setWriteDisposition("WRITE_EMPTY")
            .setDestinationEncryptionConfiguration(live.getEncryptionConfiguration());
    api.create(blueprint)
        .or(() -> api.table(kept))
        .filter(found -> requireNonNullElse(found.getNumRows(), BigInteger.ZERO).signum() == 0)
        .ifPresent(
            empty ->
                jobs.complete(
                    batch.name() + "_keep" + empty.getCreationTime() + "_",
                    new JobConfiguration().setCopy(copy),
                    null));
  }

  @Override
  public Optional<Prepared> prepare(
      Batch batch, @Nullable Layout previous, Set<String> former, Unloaded unloaded) {
    var changes = new TableChanges(jobs, work, batch, previous, former);
    if (table.isEmpty()) {
      changes.create(reference);
      return Optional.empty();
    }
    // The build of a replacement can take hours, so the policies are listed again after it.
    return changes.prepare(
        table.get(),
        rows() == 0,
        this::hasRowPolicies,
        () ->
            TableChanges.swaps(batch, table.get())
                ? findSwapObstacle(listRowPolicies()).isEmpty()
                : listRowPolicies().isEmpty(),
        unloaded);
  }

  @Override
  public Optional<Long> finish(Batch batch, Step.@Nullable Rebuilt rebuilt) {
    return new FinalPatch(api, table.orElseThrow(), batch, rebuilt)
        .send()
        .map(after -> after.getLastModifiedTime().longValue());
  }

  @Override
  public Optional<Long> describe(Map<String, String> descriptions, Set<String> ours) {
    Table live = table.orElseThrow();
    BiFunction<String, @Nullable String, Optional<String>> update =
        (name, present) -> {
          String now = StringUtils.defaultString(present);
          boolean replaceable = now.isEmpty() || ours.contains(Comments.digest(name, now));
          return Optional.of(descriptions.getOrDefault(name, ""))
              .filter(wanted -> replaceable && !wanted.equals(now));
        };
    Table changes = new Table();
    update.apply("", live.getDescription()).ifPresent(changes::setDescription);
    List<TableFieldSchema> described =
        fields().stream()
            .map(
                field ->
                    update
                        .apply(ColumnName.fold(field.getName()), field.getDescription())
                        .map(text -> field.clone().setDescription(text))
                        .orElse(field))
            .toList();
    if (!described.equals(fields())) {
      changes.setSchema(new TableSchema().setFields(described));
    }
    return (changes.isEmpty() ? table : api.patch(live, changes))
        .map(after -> after.getLastModifiedTime().longValue());
  }

  @Override
  public List<Finding> check() {
    List<Finding> findings = new ArrayList<>();
    String subject = reference.getTableId();
    fields().stream()
        .flatMap(field -> SchemaMigration.tags(field).stream())
        .distinct()
        .forEach(
            tag ->
                findings.add(
                    Finding.warning(
                        subject,
                        "It has a policy tag. To merge and verify, the function must be able to read the tagged columns. To rebuild the table it also needs roles/datacatalog.viewer on the taxonomy, and for a data policy the permissions bigquery.dataPolicies.attach and bigquery.tables.setColumnDataPolicy.",
                        "gcloud data-catalog taxonomies policy-tags add-iam-policy-binding %s --member=%s --role=roles/datacatalog.categoryFineGrainedReader"
                            .formatted(tag, IamMember.of(api.identity())))));
    if (!rowPolicies.get().isEmpty()) {
      boolean open =
          rowPolicies.get().stream()
              .anyMatch(
                  policy ->
                      "TRUE"
                          .equalsIgnoreCase(StringUtils.strip(policy.getFilterPredicate(), "() ")));
      findings.add(
          new Finding(
              open ? Finding.Level.WARNING : Finding.Level.ERROR,
              subject,
              "It has row access policies. To change its rows, the function must be a grantee of one whose filter is TRUE. To snapshot it, it also needs the permissions bigquery.rowAccessPolicies.create, getIamPolicy and setIamPolicy.",
              "CREATE ROW ACCESS POLICY snowmelt ON %s GRANT TO ('%s') FILTER USING (TRUE);"
                  .formatted(SqlTable.quote(reference), IamMember.of(api.identity()))));
    }
    return findings;
  }
}
