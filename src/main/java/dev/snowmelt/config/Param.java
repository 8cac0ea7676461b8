package dev.snowmelt.config;

import static dev.snowmelt.config.Params.Type.COLUMN;
import static dev.snowmelt.config.Params.Type.FLAG;
import static dev.snowmelt.config.Params.Type.INLINE_SECRET;
import static dev.snowmelt.config.Params.Type.NAME;
import static dev.snowmelt.config.Params.Type.SECRET_FILE;
import static dev.snowmelt.config.Params.Type.TEXT;
import static dev.snowmelt.config.Params.Type.TEXTS;
import static dev.snowmelt.config.Params.Type.atLeast;
import static dev.snowmelt.config.Params.Type.number;
import static dev.snowmelt.config.Params.Type.oneOf;
import static dev.snowmelt.config.Params.Type.path;
import static dev.snowmelt.config.Params.Type.text;

import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.mapping.Naming;
import dev.snowmelt.table.mapping.TypeMapping;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Every key of a transfer file's {@code params}, with its type, bounds and default. {@link Params}
 * reads by these declarations, and the reference page is made from them.
 *
 * @param fallback the default value as it would be written; empty if there is none
 */
public record Param<T>(
    String key, Use use, Params.Type<T> type, String help, String fallback, boolean inDigest) {
  private static final Map<String, Param<?>> ALL = new LinkedHashMap<>();
  private static final String GCS_ONLY =
      "S3 and Azure staging are not supported: stage in Cloud Storage, with `staging_gcs_uri`.";
  private static final String OWN_NETWORK =
      "Connect the function to your VPC instead, and give the account's privatelink identifier.";

  public static final Param<String> ACCOUNT_IDENTIFIER =
      declare(
          "account_identifier",
          Use.REQUIRED,
          text(Account.IDENTIFIER, "of the form org-account, and not a URL")
              .map(Account::identifierOf),
          "The Snowflake account, as `org-account`.");
  public static final Param<String> USERNAME =
      optional("username", TEXT, "The Snowflake user. Required, except with `WORKLOAD_IDENTITY`.");
  public static final Param<Identifier> ROLE =
      optional("role", NAME, "The role to use. By default, the user's default role.");
  public static final Param<Identifier> WAREHOUSE =
      declare("warehouse", Use.REQUIRED, NAME, "The warehouse that unloads.");
  public static final Param<Identifier> DATABASE =
      declare("database", Use.REQUIRED, NAME, "The source database.");
  public static final Param<Identifier> SCHEMA =
      optional("schema", NAME, "The source schema. This or `schema_name_patterns` is required.");
  public static final Param<List<String>> SCHEMA_NAME_PATTERNS =
      optional(
              "schema_name_patterns",
              TEXTS,
              "Reads every schema that matches. Written like `table_name_patterns`.")
          .outsideDigest();
  public static final Param<Account.Mechanism> AUTH_MECHANISM =
      optional(
          "auth_mechanism",
          oneOf(Account.Mechanism.values()),
          "`WORKLOAD_IDENTITY`, `KEY_PAIR`, `ACCESS_TOKEN` or `PASSWORD`. By default, the one whose"
              + " secret is given.");
  public static final Param<Secret> PRIVATE_KEY =
      declare(
          "private_key", Use.SECRET, INLINE_SECRET, "A PKCS#8 key in PEM form, encrypted or not.");
  public static final Param<Secret> PRIVATE_KEY_FILE =
      optional(
          "private_key_file",
          SECRET_FILE,
          "The path of a mounted secret, in place of the parameter without `_file`.");
  public static final Param<Boolean> IS_PRIVATE_KEY_ENCRYPTED =
      optional("is_private_key_encrypted", FLAG, "Whether the key needs a passphrase.")
          .byDefault("false");
  public static final Param<Secret> PRIVATE_KEY_PASSPHRASE =
      declare(
          "private_key_passphrase",
          Use.SECRET,
          INLINE_SECRET,
          "The passphrase of an encrypted key.");
  public static final Param<Secret> PRIVATE_KEY_PASSPHRASE_FILE =
      optional(
          "private_key_passphrase_file",
          SECRET_FILE,
          "The path of a mounted secret, in place of the parameter without `_file`.");
  public static final Param<Secret> TOKEN =
      declare("token", Use.SECRET, INLINE_SECRET, "A programmatic access token.");
  public static final Param<Secret> TOKEN_FILE =
      optional(
          "token_file",
          SECRET_FILE,
          "The path of a mounted secret, in place of the parameter without `_file`.");
  public static final Param<Secret> PASSWORD =
      declare("password", Use.SECRET, INLINE_SECRET, "The user's password.");
  public static final Param<Secret> PASSWORD_FILE =
      optional(
          "password_file",
          SECRET_FILE,
          "The path of a mounted secret, in place of the parameter without `_file`.");
  public static final Param<List<String>> TABLE_NAME_PATTERNS =
      optional(
              "table_name_patterns",
              TEXTS,
              "Java regular expressions, as a list or joined by `;`. Each matches whole names, ignoring case.")
          .byDefault(".*")
          .outsideDigest();
  public static final Param<List<String>> EXCLUDE_SCHEMA_PATTERNS =
      optional(
              "exclude_schema_patterns",
              TEXTS,
              "Leaves out schemas that `schema_name_patterns` matches. Written like it.")
          .outsideDigest();
  public static final Param<List<String>> EXCLUDE_TABLE_PATTERNS =
      optional(
              "exclude_table_patterns",
              TEXTS,
              "Leaves out tables that `table_name_patterns` matches. Written like it.")
          .outsideDigest();
  public static final Param<Boolean> INCLUDE_VIEWS =
      optional("include_views", FLAG, "`false` leaves out views of every kind.")
          .byDefault("true")
          .outsideDigest();
  public static final Param<Transfer.Ingestion> INGESTION_MODE =
      optional(
              "ingestion_mode",
              oneOf(Transfer.Ingestion.values()),
              "`FULL` copies every table on every run; `INCREMENTAL` copies changes.")
          .byDefault("FULL");
  public static final Param<Transfer.Ingestion> INGESTION_TYPE =
      optional(
          "ingestion_type",
          oneOf(Transfer.Ingestion.values()),
          "Another spelling of `ingestion_mode`.");
  public static final Param<WriteMode> WRITE_MODE =
      optional(
          "write_mode",
          oneOf(WriteMode.SETTINGS),
          "`APPEND`, `UPSERT`, `MIRROR`, `SOFT_DELETE` or `HISTORY`. By default `UPSERT` for tables whose key the schema file"
              + " marks, and `APPEND` for the others.");
  public static final Param<Transfer.OnSchemaChange> ON_SCHEMA_CHANGE =
      optional(
              "on_schema_change",
              oneOf(Transfer.OnSchemaChange.values()),
              "`FAIL` stops a table whose columns changed; `EVOLVE` follows them.")
          .byDefault("FAIL");
  public static final Param<Transfer.OnMissingTable> ON_MISSING_TABLE =
      optional(
              "on_missing_table",
              oneOf(Transfer.OnMissingTable.values()),
              "`FAIL` fails a copied table that stays invisible for ten minutes; `KEEP` only notes it.")
          .byDefault("FAIL")
          .outsideDigest();
  public static final Param<String> CUSTOM_SCHEMA_FILE_PATH =
      optional(
              "custom_schema_file_path",
              path(
                  TransferFiles.SCHEMA_PATH,
                  "a gs:// path, or a path inside the transfers' folder"),
              "The schema file: a `gs://` path, or a path relative to the transfer file.")
          .outsideDigest();
  public static final Param<TypeMapping> TYPE_MAPPING =
      optional(
              "type_mapping",
              oneOf(TypeMapping.values()),
              "`DTS` or `NATIVE`: see [Types and names](types.md).")
          .byDefault("DTS");
  public static final Param<Boolean> CONVERT_NUMBER_TO_INT64 =
      optional("convert_number_to_int64", FLAG, "Sends every `NUMBER(p,0)` to `INT64`.")
          .byDefault("false");
  public static final Param<Transfer.PartitioningMode> PARTITIONING =
      optional(
              "partitioning",
              oneOf(Transfer.PartitioningMode.values()),
              "`AUTO` [chooses](layout.md) each large table's partitions, clustering and merge key. With `NONE`, only the schema file does.")
          .byDefault("NONE")
          .outsideDigest();
  public static final Param<Naming> NAMING =
      optional(
              "naming",
              oneOf(Naming.values()),
              "`SOURCE` keeps Snowflake's names; `SNAKE_CASE` makes `lineNo` into `line_no`.")
          .byDefault("SOURCE");
  public static final Param<List<String>> EXCLUDE_COLUMNS =
      optional(
              "exclude_columns",
              TEXTS,
              "A list of `TABLE.COLUMN` or `*.COLUMN` that never leave Snowflake. In the column, `*` matches any text.")
          .outsideDigest();
  public static final Param<List<String>> HASH_COLUMNS =
      optional(
              "hash_columns",
              TEXTS,
              "Columns that leave Snowflake only as salted hashes. Written like `exclude_columns`.")
          .outsideDigest();
  public static final Param<List<String>> ALLOW_COLUMNS =
      optional(
              "allow_columns",
              TEXTS,
              "Columns that are copied although they [may hold protected values](protecting.md#when-a-table-stops). Written like `exclude_columns`.")
          .outsideDigest();
  public static final Param<Secret> HASH_SALT_FILE =
      optional(
          "hash_salt_file",
          SECRET_FILE,
          "The path of a mounted secret that holds the salt. Required with `hash_columns`.");
  public static final Param<ColumnName> DELETED_COLUMN =
      optional(
              "deleted_column",
              COLUMN,
              "The name of the `BOOL` column by which `SOFT_DELETE` marks deleted rows.")
          .byDefault("_deleted");
  public static final Param<ColumnName> SYNCED_AT_COLUMN =
      optional(
          "synced_at_column",
          COLUMN,
          "The name of a last column, for the watermark of the batch that last wrote the row.");
  public static final Param<GcsPath> STAGING_GCS_URI =
      declare(
          "staging_gcs_uri",
          Use.REQUIRED,
          path(GcsPath.FORM, "of the form gs://bucket/prefix/").map(GcsPath::parse),
          "Where Snowflake unloads: `gs://bucket/prefix/`.");
  public static final Param<Identifier> STORAGE_INTEGRATION_OBJECT_NAME =
      optional(
          "storage_integration_object_name",
          NAME,
          "The storage integration for that location. This or `stage` is required.");
  public static final Param<String> STAGE =
      optional(
          "stage",
          text(Stage.QUALIFIED, "a stage's name, such as MY_DB.PUBLIC.MY_STAGE"),
          "A named stage whose URL is `staging_gcs_uri`, used in place of the integration:"
              + " `[[database.]schema.]name`.");
  public static final Param<Integer> MAX_FILE_SIZE_MB =
      optional(
              "max_file_size_mb",
              number(16, 5120),
              "The size at which Snowflake starts another file.")
          .byDefault("512");
  public static final Param<String> DESTINATION_PROJECT =
      optional(
          "destination_project",
          text(DatasetName.PROJECT, "a project's id"),
          "The project of the destination datasets. By default, the function's own.");
  public static final Param<String> DATASET_LOCATION =
      optional(
          "dataset_location",
          text(Datasets.LOCATION, "a location such as EU or europe-west1"),
          "Where a schema's dataset is created. Required with `{schema}` in `destinationDatasetId`.");
  public static final Param<String> WORK_DATASET =
      optional(
          "work_dataset",
          text(Datasets.ID, Datasets.ID_IN_WORDS),
          "The private dataset for work tables, in the function's project. By default the destination's name and `_snowmelt`; with `{schema}`, `snowmelt_` and the transfer's id.");
  public static final Param<Boolean> REPLACE_EXISTING_TABLES =
      optional(
              "replace_existing_tables",
              FLAG,
              "Lets the transfer take over, after a snapshot, tables of no transfer or of one whose file is gone.")
          .byDefault("false");
  public static final Param<Duration> SNAPSHOT_DAYS =
      optional(
              "snapshot_days",
              number(1, 36_500).map(Duration::ofDays),
              "After how many days a new snapshot expires. By default never.")
          .outsideDigest();
  public static final Param<Long> MAX_BYTES_BILLED =
      optional(
          "max_bytes_billed",
          atLeast(Datasets.LEAST_BILL),
          "Stops a BigQuery job that would bill more bytes.");
  public static final Param<Prices> PRICES =
      optional(
          "prices",
          new Params.Type<>(Prices::read),
          "What [estimates](cost.md) use in place of list prices: an object with any of `bigquery_tib`, `egress_tb` and `credit`, in dollars.");
  public static final Param<Double> MONTHLY_BUDGET =
      optional(
              "monthly_budget",
              new Params.Type<>(Prices::amount),
              "In dollars. Costly tables [wait](cost.md#a-budget), so that the transfer keeps to it. By default there is none; `init` writes 1000.")
          .outsideDigest();
  public static final Param<Duration> VERIFY_EVERY_HOURS =
      optional(
              "verify_every_hours",
              number(1, 8784).map(Duration::ofHours),
              "Makes runs [verify each table](verification.md#in-every-run) this often. By default they never do; `init` writes 168.")
          .outsideDigest();
  public static final Param<Duration> SETTLE_SECONDS =
      optional(
              "settle_seconds",
              number(0, 300).map(Duration::ofSeconds),
              "How far Snowflake's commit times may stray from its clock.")
          .byDefault("5");
  public static final Param<Integer> MAX_PARALLEL_TABLES =
      optional(
              "max_parallel_tables",
              number(1, 200),
              "The most tables in flight at once. By default 32 unload while 64 more are in"
                  + " BigQuery.")
          .outsideDigest();

  // The parameters of BigQuery Data Transfer Service that nothing reads.
  static {
    unread(Use.IGNORED, "cloud_provider", "Snowflake unloads to Cloud Storage from any cloud.");
    unread(Use.IGNORED, "service_account", "The function's own service account reads the files.");
    unread(
        Use.IGNORED, "specify_translation_output", "It only changes what Google's console shows.");
    unread(
        Use.REFUSED,
        "translation_output_gcs_path",
        "Translation output is not read: put its names and types in a schema file.");
    unread(Use.REFUSED, "staging_s3_uri", GCS_ONLY);
    unread(Use.REFUSED, "aws_access_key_id", GCS_ONLY);
    unread(Use.REFUSED, "aws_secret_access_key", GCS_ONLY);
    unread(Use.REFUSED, "azure_storage_account", GCS_ONLY);
    unread(Use.REFUSED, "staging_azure_container", GCS_ONLY);
    unread(Use.REFUSED, "azure_sas_token", GCS_ONLY);
    unread(Use.REFUSED, "use_private_network", OWN_NETWORK);
    unread(Use.REFUSED, "service_attachment", OWN_NETWORK);
    unread(Use.REFUSED, "private_network_service", OWN_NETWORK);
  }

  /** What Snowmelt does with a parameter. */
  public enum Use {
    REQUIRED,
    OPTIONAL,
    /** Optional, and never shown. */
    SECRET,
    /** Accepted, because it cannot affect the result. */
    IGNORED,
    /** An error unless it is blank or false. */
    REFUSED
  }

  private static <T> Param<T> declare(String key, Use use, Params.Type<T> type, String help) {
    return new Param<>(key, use, type, (help + " " + type.bounds()).strip(), "", true).listed();
  }

  private static <T> Param<T> optional(String key, Params.Type<T> type, String help) {
    return declare(key, Use.OPTIONAL, type, help);
  }

  private static void unread(Use use, String key, String help) {
    declare(key, use, TEXT, help);
  }

  private Param<T> byDefault(String written) {
    return new Param<>(key, use, type, help, written, inDigest).listed();
  }

  /**
   * Leaves it out of {@link Transfer#configDigest}: it chooses tables or sets the pace of a run, or
   * a table's own settings hold what it says.
   */
  private Param<T> outsideDigest() {
    return new Param<>(key, use, type, help, fallback, false).listed();
  }

  private Param<T> listed() {
    ALL.put(key, this);
    return this;
  }

  /** In the order of the reference page. */
  public static List<Param<?>> values() {
    return List.copyOf(ALL.values());
  }

  public boolean namesSecretFile() {
    return type.equals(SECRET_FILE);
  }
}
