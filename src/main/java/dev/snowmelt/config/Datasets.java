package dev.snowmelt.config;

import dev.snowmelt.table.DatasetName;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The BigQuery side of a transfer.
 *
 * @param destination a dataset's id, in which {@code {schema}} may stand for the source's schema
 * @param project of the destinations; null for the function's own
 * @param location in which a schema's dataset is created
 * @param snapshotLife null if snapshots never expire
 * @param kmsKey encrypts the tables that the transfer creates
 */
public record Datasets(
    String destination,
    @Nullable String project,
    @Nullable String location,
    DatasetName work,
    boolean replaceExisting,
    @Nullable Duration snapshotLife,
    @Nullable String kmsKey,
    @Nullable Long maxBytesBilled) {
  private static final String SCHEMA = "{schema}";
  private static final Pattern ID = Pattern.compile("\\w{1,1000}");
  private static final Pattern TEMPLATE = Pattern.compile(ID + "|\\w{0,300}\\{schema}\\w{0,300}");
  private static final Pattern KMS_KEY =
      Pattern.compile("projects/[\\w.:-]+/locations/[\\w-]+/keyRings/[\\w-]+/cryptoKeys/[\\w-]+");

  /** BigQuery bills a query at least this much, so a lower limit would stop every job. */
  private static final long LEAST_BILL = 10 << 20;

  static Datasets read(String transferId, Fields file, Params params) {
    String form = "a dataset's id: letters, digits and _, without the project";
    file.require("destinationDatasetId");
    String destination =
        file.text("destinationDatasetId", TEMPLATE, form + ", and at most one {schema}")
            .orElse("_");
    boolean perSchema = destination.contains(SCHEMA);
    String work =
        params
            .text(Param.WORK_DATASET, ID, form)
            .orElse(
                perSchema ? "snowmelt_" + transferId.replace('-', '_') : destination + "_snowmelt");
    String project =
        params.text(Param.DESTINATION_PROJECT, DatasetName.PROJECT, "a project's id").orElse(null);
    if (work.equals(destination)) {
      params.problem(
          Param.WORK_DATASET,
          "must not be the destination, whose readers would see work tables without policy tags.");
    }
    if (perSchema && !params.has(Param.DATASET_LOCATION)) {
      params.problem(
          Param.DATASET_LOCATION,
          "is required with {schema} in destinationDatasetId: give the location of the new datasets, such as EU.");
    }
    return new Datasets(
        destination,
        project,
        params
            .text(
                Param.DATASET_LOCATION,
                Pattern.compile("[A-Za-z][A-Za-z0-9-]{1,40}"),
                "a location such as EU or europe-west1")
            .orElse(null),
        new DatasetName(null, work),
        params.flag(Param.REPLACE_EXISTING_TABLES),
        params.number(Param.SNAPSHOT_DAYS, 1, 36_500).map(Duration::ofDays).orElse(null),
        file.object("encryptionConfiguration")
            .allow("kmsKeyName")
            .text("kmsKeyName", KMS_KEY, "the full name of a Cloud KMS key")
            .orElse(null),
        params
            .fields()
            .wholeNumber(Param.MAX_BYTES_BILLED.key(), LEAST_BILL, 1L << 59)
            .orElse(null));
  }

  /** The one dataset of all tables; empty if each schema has its own. */
  public Optional<DatasetName> shared() {
    return destination.contains(SCHEMA)
        ? Optional.empty()
        : Optional.of(new DatasetName(project, destination));
  }

  /** The dataset in which this text, of letters, digits and _, stands for the schema. */
  public DatasetName of(String schema) {
    return new DatasetName(project, destination.replace(SCHEMA, schema));
  }
}
