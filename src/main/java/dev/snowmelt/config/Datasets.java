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
  static final Pattern ID = Pattern.compile("\\w{1,1000}");
  static final String ID_IN_WORDS = "a dataset's id: letters, digits and _, without the project";
  public static final Pattern LOCATION = Pattern.compile("[A-Za-z][A-Za-z0-9-]{1,40}");
  private static final Pattern TEMPLATE = Pattern.compile(ID + "|\\w{0,300}\\{schema}\\w{0,300}");
  private static final Pattern KMS_KEY =
      Pattern.compile("projects/[\\w.:-]+/locations/[\\w-]+/keyRings/[\\w-]+/cryptoKeys/[\\w-]+");

  /** BigQuery bills a query at least this much, so a lower limit would stop every job. */
  static final long LEAST_BILL = 10 << 20;

  static Datasets read(String transferId, Fields file, Params params) {
    file.require("destinationDatasetId");
    String destination =
        file.text("destinationDatasetId", TEMPLATE, ID_IN_WORDS + ", and at most one {schema}")
            .orElse("_");
    boolean perSchema = destination.contains(SCHEMA);
    String work =
        params
            .find(Param.WORK_DATASET)
            .orElse(
                perSchema ? "snowmelt_" + transferId.replace('-', '_') : destination + "_snowmelt");
    String project = params.find(Param.DESTINATION_PROJECT).orElse(null);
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
        params.find(Param.DATASET_LOCATION).orElse(null),
        new DatasetName(null, work),
        params.get(Param.REPLACE_EXISTING_TABLES),
        params.find(Param.SNAPSHOT_DAYS).orElse(null),
        file.object("encryptionConfiguration")
            .allow("kmsKeyName")
            .text("kmsKeyName", KMS_KEY, "the full name of a Cloud KMS key")
            .orElse(null),
        params.find(Param.MAX_BYTES_BILLED).orElse(null));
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
