package dev.snowmelt.config;

import java.util.Locale;

/** Every key of a transfer file's {@code params}. The reference page is made from this list. */
public enum Param {
  ACCOUNT_IDENTIFIER(Use.REQUIRED, "The Snowflake account, as `org-account`."),
  USERNAME(Use.OPTIONAL, "The Snowflake user. Required, except with `WORKLOAD_IDENTITY`."),
  ROLE(Use.OPTIONAL, "The role to use. By default, the user's default role."),
  WAREHOUSE(Use.REQUIRED, "The warehouse that unloads."),
  DATABASE(Use.REQUIRED, "The source database."),
  SCHEMA(Use.OPTIONAL, "The source schema. This or `schema_name_patterns` is required."),
  SCHEMA_NAME_PATTERNS(
      Use.OPTIONAL, "Reads every schema that matches. Written like `table_name_patterns`."),
  AUTH_MECHANISM(
      Use.OPTIONAL,
      "`WORKLOAD_IDENTITY`, `KEY_PAIR`, `ACCESS_TOKEN` or `PASSWORD`. By default, the one whose"
          + " secret is given."),
  PRIVATE_KEY(Use.SECRET, "A PKCS#8 key in PEM form, encrypted or not."),
  PRIVATE_KEY_FILE(Use.OPTIONAL, "The path of a mounted secret that holds `private_key`."),
  IS_PRIVATE_KEY_ENCRYPTED("false", "Whether the key needs a passphrase."),
  PRIVATE_KEY_PASSPHRASE(Use.SECRET, "The passphrase of an encrypted key."),
  PRIVATE_KEY_PASSPHRASE_FILE(Use.OPTIONAL, "The path of a mounted secret that holds it."),
  TOKEN(Use.SECRET, "A programmatic access token."),
  TOKEN_FILE(Use.OPTIONAL, "The path of a mounted secret that holds `token`."),
  PASSWORD(Use.SECRET, "The user's password."),
  PASSWORD_FILE(Use.OPTIONAL, "The path of a mounted secret that holds `password`."),
  TABLE_NAME_PATTERNS(
      ".*",
      "Java regular expressions, as a list or joined by `;`. Each matches whole names, ignoring case."),
  INCLUDE_VIEWS("true", "`false` leaves out views of every kind."),
  INGESTION_MODE("FULL", "`FULL` copies every table on every run; `INCREMENTAL` copies changes."),
  INGESTION_TYPE(Use.OPTIONAL, "Another spelling of `ingestion_mode`."),
  WRITE_MODE(
      Use.OPTIONAL,
      "`APPEND`, `UPSERT`, `MIRROR`, `SOFT_DELETE` or `HISTORY`. By default `UPSERT` for tables whose key the schema file"
          + " marks, and `APPEND` for the others."),
  ON_SCHEMA_CHANGE("FAIL", "`FAIL` stops a table whose columns changed; `EVOLVE` follows them."),
  ON_MISSING_TABLE(
      "FAIL",
      "`FAIL` fails a copied table that stays invisible for ten minutes; `KEEP` only notes it."),
  CUSTOM_SCHEMA_FILE_PATH(
      Use.OPTIONAL, "The schema file: a `gs://` path, or a path relative to the transfer file."),
  TYPE_MAPPING("DTS", "`DTS` or `NATIVE`: see [Types and names](types.md)."),
  CONVERT_NUMBER_TO_INT64("false", "Sends every `NUMBER(p,0)` to `INT64`."),
  NAMING("SOURCE", "`SOURCE` keeps Snowflake's names; `SNAKE_CASE` makes `lineNo` into `line_no`."),
  EXCLUDE_COLUMNS(
      Use.OPTIONAL, "A list of `TABLE.COLUMN` or `*.COLUMN` that never leave Snowflake."),
  HASH_COLUMNS(
      Use.OPTIONAL,
      "Columns that leave Snowflake only as salted hashes. Written like `exclude_columns`."),
  ALLOW_COLUMNS(
      Use.OPTIONAL,
      "Columns that are copied although they are [named like a protected one](protecting.md#names-are-protected-in-every-table). Written like `exclude_columns`."),
  HASH_SALT_FILE(
      Use.OPTIONAL,
      "The path of a mounted secret that holds the salt. Required with `hash_columns`."),
  DELETED_COLUMN(
      "_deleted", "The name of the `BOOL` column by which `SOFT_DELETE` marks deleted rows."),
  SYNCED_AT_COLUMN(
      Use.OPTIONAL,
      "The name of a last column, for the watermark of the batch that last wrote the row."),
  STAGING_GCS_URI(Use.REQUIRED, "Where Snowflake unloads: `gs://bucket/prefix/`."),
  STORAGE_INTEGRATION_OBJECT_NAME(
      Use.OPTIONAL, "The storage integration for that location. This or `stage` is required."),
  STAGE(
      Use.OPTIONAL,
      "A named stage whose URL is `staging_gcs_uri`, used in place of the integration:"
          + " `[[database.]schema.]name`."),
  MAX_FILE_SIZE_MB("512", "The size at which Snowflake starts another file, from 16 to 5120."),
  DESTINATION_PROJECT(
      Use.OPTIONAL, "The project of the destination datasets. By default, the function's own."),
  DATASET_LOCATION(
      Use.OPTIONAL,
      "Where a schema's dataset is created. Required with `{schema}` in `destinationDatasetId`."),
  WORK_DATASET(
      Use.OPTIONAL,
      "The private dataset for work tables, in the function's project. By default the destination's name and `_snowmelt`; with `{schema}`, `snowmelt_` and the transfer's id."),
  REPLACE_EXISTING_TABLES(
      "false",
      "Lets the transfer take over, after a snapshot, tables of no transfer or of one whose file is gone."),
  SNAPSHOT_DAYS(Use.OPTIONAL, "After how many days a new snapshot expires. By default never."),
  MAX_BYTES_BILLED(
      Use.OPTIONAL, "Stops a BigQuery job that would bill more bytes. At least 10485760."),
  PRICES(
      Use.OPTIONAL,
      "What [estimates](cost.md) use in place of list prices: an object with any of `bigquery_tib`, `egress_tb` and `credit`, in dollars."),
  VERIFY_EVERY_HOURS(
      Use.OPTIONAL, "Makes runs verify each table this often. By default they never do."),
  SETTLE_SECONDS("5", "How far Snowflake's commit times may stray from its clock, up to 300."),
  MAX_PARALLEL_TABLES(
      Use.OPTIONAL,
      "The most tables in flight at once, up to 200. By default 32 unload while 64 more are in"
          + " BigQuery."),
  CLOUD_PROVIDER(Use.IGNORED, "Snowflake unloads to Cloud Storage from any cloud."),
  SERVICE_ACCOUNT(Use.IGNORED, "The function's own service account reads the files."),
  SPECIFY_TRANSLATION_OUTPUT(Use.IGNORED, "It only changes what Google's console shows."),
  TRANSLATION_OUTPUT_GCS_PATH(
      Use.REFUSED, "Translation output is not read: put its names and types in a schema file."),
  STAGING_S3_URI(Use.REFUSED, Param.GCS_ONLY),
  AWS_ACCESS_KEY_ID(Use.REFUSED, Param.GCS_ONLY),
  AWS_SECRET_ACCESS_KEY(Use.REFUSED, Param.GCS_ONLY),
  AZURE_STORAGE_ACCOUNT(Use.REFUSED, Param.GCS_ONLY),
  STAGING_AZURE_CONTAINER(Use.REFUSED, Param.GCS_ONLY),
  AZURE_SAS_TOKEN(Use.REFUSED, Param.GCS_ONLY),
  USE_PRIVATE_NETWORK(Use.REFUSED, Param.OWN_NETWORK),
  SERVICE_ATTACHMENT(Use.REFUSED, Param.OWN_NETWORK),
  PRIVATE_NETWORK_SERVICE(Use.REFUSED, Param.OWN_NETWORK);

  private static final String GCS_ONLY =
      "S3 and Azure staging are not supported: stage in Cloud Storage, with `staging_gcs_uri`.";
  private static final String OWN_NETWORK =
      "Connect the function to your VPC instead, and give the account's privatelink identifier.";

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

  private final Use use;
  private final String fallback;
  private final String help;

  Param(Use use, String help) {
    this.use = use;
    this.fallback = "";
    this.help = help;
  }

  Param(String fallback, String help) {
    this.use = Use.OPTIONAL;
    this.fallback = fallback;
    this.help = help;
  }

  public String key() {
    return name().toLowerCase(Locale.ROOT);
  }

  public Use use() {
    return use;
  }

  /** The default value; empty if there is none. */
  public String fallback() {
    return fallback;
  }

  public String help() {
    return help;
  }
}
