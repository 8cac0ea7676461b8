package dev.snowmelt.bigquery;

import static java.util.Objects.requireNonNullElse;

import com.google.api.services.bigquery.model.Dataset;
import com.google.api.services.bigquery.model.EncryptionConfiguration;
import com.google.api.services.bigquery.model.JobConfiguration;
import com.google.api.services.bigquery.model.JobConfigurationLoad;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableFieldSchema;
import com.google.api.services.bigquery.model.TableList;
import com.google.api.services.bigquery.model.TableReference;
import com.google.api.services.bigquery.model.TableSchema;
import dev.snowmelt.bigquery.sql.Conversion;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.Owner;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.DatasetName;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The private dataset where batches wait. Its tables have no policy tags. */
record WorkDataset(Jobs jobs, BatchLocations locations) {
  private static final Duration EXPIRATION = Duration.ofDays(3);
  private static final String REBUILT = "_new";

  /** A work table's name: the prefix of its transfer and table, then its batch. */
  private static final Pattern WORK_TABLE =
      Pattern.compile("(snowmelt_\\p{XDigit}{12}_\\p{XDigit}{12}_)(" + Batch.ID + ")(_new)?");

  private Api api() {
    return jobs.api();
  }

  TableReference table(Batch batch) {
    return api().reference(locations.workDataset(), batch.name());
  }

  TableReference rebuilt(Batch batch) {
    return api().reference(locations.workDataset(), batch.name() + REBUILT);
  }

  @Nullable EncryptionConfiguration encryption() {
    return locations.kmsKey() == null
        ? null
        : new EncryptionConfiguration().setKmsKeyName(locations.kmsKey());
  }

  Destination.Access access() {
    Optional<Dataset> dataset = api().dataset(locations.workDataset(), Api.DatasetView.FULL);
    dataset.ifPresent(this::requireLocation);
    return dataset
        .map(found -> shared(found) ? Destination.Access.SHARED : Destination.Access.PRIVATE)
        .orElse(Destination.Access.MISSING);
  }

  /** With no access list, BigQuery would open it to all of the project's viewers. */
  void create() {
    api()
        .create(
            locations.workDataset(),
            new Dataset()
                .setLocation(locations.location())
                .setDescription(
                    "Snowmelt's work tables. They hold rows without their policy tags: keep it private.")
                .setDefaultTableExpirationMs(EXPIRATION.toMillis())
                .setAccess(
                    List.of(
                        new Dataset.Access().setRole("OWNER").setUserByEmail(api().identity()))));
  }

  private void requireLocation(Dataset dataset) {
    if (!dataset.getLocation().equalsIgnoreCase(locations.location())) {
      throw ErrorCode.INVALID_CONFIG.exception(
          "The work dataset %s is in %s, but the destination %s is in %s. Set work_dataset to a new name, and it is created in the right location.",
          locations.workDataset(),
          dataset.getLocation(),
          locations.dataset(),
          locations.location());
    }
  }

  /** Whether its access list admits people whom nobody named. */
  private static boolean shared(Dataset dataset) {
    return requireNonNullElse(dataset.getAccess(), List.<Dataset.Access>of()).stream()
        .anyMatch(
            entry ->
                entry.getDomain() != null
                    || "allUsers".equals(entry.getIamMember())
                    || (entry.getSpecialGroup() != null
                        && !entry.getSpecialGroup().equals("projectOwners")));
  }

  void load(Batch batch, Unloaded unloaded) {
    if (unloaded.rows() == 0) {
      // Snowflake writes no file for no rows. The apply still needs a work table: deleting that is
      // what stops a forgotten batch from emptying its destination.
      List<Column> columns = batch.layout().columns();
      List<TableFieldSchema> fields = new ArrayList<>();
      for (int i = 0; i < columns.size(); i++) {
        fields.add(
            new TableFieldSchema().setName("c" + i).setType(Conversion.stagedType(columns.get(i))));
        if (columns.get(i).losesNanoseconds() && !batch.plannedInFormat1()) {
          fields.add(new TableFieldSchema().setName("n" + i).setType("BOOL"));
        }
      }
      api()
          .create(
              new Table()
                  .setTableReference(table(batch))
                  .setSchema(new TableSchema().setFields(fields))
                  .setEncryptionConfiguration(encryption()));
      return;
    }
    List<String> files = unloaded.files().isEmpty() ? List.of("*") : unloaded.files();
    var load =
        new JobConfigurationLoad()
            .setSourceFormat("PARQUET")
            .setSourceUris(
                files.stream().map(file -> batch.prefix().resolve(file).toString()).toList())
            .setDestinationTable(table(batch))
            .setWriteDisposition("WRITE_TRUNCATE")
            .setDestinationEncryptionConfiguration(encryption());
    jobs.complete(batch.name() + "_load", new JobConfiguration().setLoad(load), null);
  }

  static void discard(Api api, Batch batch) {
    DatasetName dataset = batch.locations().workDataset();
    api.delete(api.reference(dataset, batch.name()));
    if (batch.full()) {
      api.delete(api.reference(dataset, batch.name() + REBUILT));
    }
  }

  void fence(Set<String> prefixes) {
    delete(api(), locations.workDataset(), (name, created) -> prefixes.contains(name.group(1)));
    jobs.deadline()
        .await(
            () -> {
              boolean quiet =
                  jobs.unfinished().stream()
                      .map(WORK_TABLE::matcher)
                      .noneMatch(id -> id.lookingAt() && prefixes.contains(id.group(1)));
              return quiet ? Optional.of(true) : Optional.empty();
            });
  }

  static void sweep(Api api, Transfer transfer, Set<String> liveBatches, Instant before) {
    delete(
        api,
        transfer.datasets().work(),
        (name, created) ->
            name.group(1).startsWith(Owner.prefix(transfer.id()))
                && !liveBatches.contains(name.group(2))
                && created.isBefore(before));
  }

  private static void delete(Api api, DatasetName dataset, BiPredicate<Matcher, Instant> unwanted) {
    for (TableList.Tables table : api.tables(dataset)) {
      Matcher name = WORK_TABLE.matcher(table.getTableReference().getTableId());
      if (name.matches() && unwanted.test(name, Instant.ofEpochMilli(table.getCreationTime()))) {
        api.delete(table.getTableReference());
      }
    }
  }
}
