package dev.snowmelt.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Spelling;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Reads transfer files, which are {@code TransferConfig}s of BigQuery Data Transfer Service. */
public final class TransferFiles {
  private static final int MAX_BYTES = 1 << 20;
  private static final int MAX_COLUMN_ENTRIES = 10_000;
  private static final Pattern NOT_ONE_NAME = Pattern.compile("^$|[.,;\"]");
  private static final Pattern TOPIC =
      Pattern.compile("projects/[a-z0-9][\\w.:-]*/topics/[A-Za-z][\\w.~+%-]{0,254}");

  static final Pattern SCHEMA_PATH =
      Pattern.compile(GcsPath.FORM + "|(?s)(?!/|.*://|(.*/)?\\.\\.(/|$))[^\\p{Cc}\\\\]{1,500}");
  private static final List<String> HONOURED =
      List.of(
          "name",
          "displayName",
          "dataSourceId",
          "destinationDatasetId",
          "params",
          "schedule",
          "scheduleOptions",
          "scheduleOptionsV2",
          "nextRunTime",
          "disabled",
          "notificationPubsubTopic",
          "encryptionConfiguration",
          "managedTableType");
  private static final List<String> IGNORED =
      List.of(
          "dataRefreshWindowDays",
          "emailPreferences",
          "metadataDestination",
          "userId",
          "updateTime",
          "state",
          "datasetRegion",
          "ownerInfo",
          "error");

  private final ConfigStore store;

  public TransferFiles(ConfigStore store) {
    this.store = store;
  }

  /**
   * The files' names without {@code .json}, in order. Some may not be transfers: see {@link #read}.
   */
  public List<String> ids() {
    return store.names().stream()
        .filter(name -> name.endsWith(".json") && !name.endsWith(".schema.json"))
        .map(name -> name.substring(0, name.length() - ".json".length()))
        .sorted()
        .toList();
  }

  /**
   * Reads a transfer and its schema file; empty if there is no such file or it is a schema file.
   *
   * @throws InvalidInputException with every problem of both files
   */
  public Optional<Transfer> read(String id) {
    if (!Transfer.ID.matcher(id).matches()) {
      throw new InvalidInputException(
          "A transfer's id is its file's name without .json: up to 100 letters, digits, - and _.");
    }
    List<String> problems = new ArrayList<>();
    return store
        .read(id + ".json", MAX_BYTES)
        .map(bytes -> Fields.parse(id + ".json", bytes, MAX_BYTES, problems))
        .filter(file -> !file.has("databases") || file.has("params"))
        .map(file -> transfer(id, file, problems));
  }

  /** A draft that begins as the transfer's schema file, or as an empty one. */
  public SchemaFileDraft schemaFile(Transfer transfer) {
    byte[] bytes =
        Optional.ofNullable(transfer.schemaFilePath())
            .map(path -> store.read(path, SchemaFile.MAX_BYTES).orElseThrow())
            .orElse("{}".getBytes(UTF_8));
    return new SchemaFileDraft(
        transfer, Fields.parse("The schema file", bytes, SchemaFile.MAX_BYTES, new ArrayList<>()));
  }

  private Transfer transfer(String id, Fields file, List<String> problems) {
    List<String> allowed = new ArrayList<>(HONOURED);
    allowed.addAll(IGNORED);
    file.allow(allowed);
    file.text("dataSourceId", Pattern.compile("(?i)snowflake_migration"), "snowflake_migration");
    file.text(
        "managedTableType",
        Pattern.compile("(?i)NATIVE|MANAGED_TABLE_TYPE_UNSPECIFIED"),
        "NATIVE, since Snowmelt writes no BigLake tables");
    var params = new Params(file.object("params"));
    Identifier database = params.find(Param.DATABASE).orElse(new Identifier(""));
    Schemas schemas = Schemas.read(params);
    Supplier<String> salt = salt(params);
    var transfer =
        new Transfer(
            id,
            file.text("displayName").orElse(id),
            Account.read(params),
            database,
            schemas,
            NamePatterns.read(params, Param.TABLE_NAME_PATTERNS, Param.EXCLUDE_TABLE_PATTERNS),
            params.get(Param.INCLUDE_VIEWS),
            new TableConfigs(
                defaults(params, salt),
                ofSchemas(overlays(params, database, problems), schemas, problems),
                columns(params, Param.EXCLUDE_COLUMNS),
                columns(params, Param.HASH_COLUMNS),
                columns(params, Param.ALLOW_COLUMNS)),
            params.find(Param.CUSTOM_SCHEMA_FILE_PATH).orElse(null),
            salt,
            params.get(Param.ON_SCHEMA_CHANGE),
            params.get(Param.ON_MISSING_TABLE),
            params.get(Param.PARTITIONING),
            Stage.read(params, database, schemas),
            Datasets.read(id, file, params),
            timing(params),
            params.get(Param.PRICES),
            params.find(Param.MONTHLY_BUDGET).orElse(null),
            Schedule.read(file),
            file.text("notificationPubsubTopic", TOPIC, "projects/P/topics/T").orElse(null),
            file.text("name").orElse(null),
            params.shown());
    if (!problems.isEmpty()) {
      throw new InvalidInputException(problems.stream().distinct().toList());
    }
    return transfer;
  }

  private static Supplier<String> salt(Params params) {
    Optional<Secret> file = params.find(Param.HASH_SALT_FILE);
    if (!params.has(Param.HASH_SALT_FILE)
        && !params.find(Param.HASH_COLUMNS).orElse(List.of()).isEmpty()) {
      params.problem(
          Param.HASH_SALT_FILE,
          "is required with hash_columns, since an unsalted hash can be looked up. Make a salt with: openssl rand -hex 32");
    }
    Supplier<Secret> once =
        Suppliers.memoize(
            () ->
                file.map(Secret::reveal)
                    .filter(salt -> !salt.isBlank())
                    .map(Secret.Inline::new)
                    .orElseThrow(
                        () ->
                            new InvalidInputException(
                                "params.hash_salt_file names an empty file. Make a salt with: openssl rand -hex 32")));
    return () -> once.get().reveal();
  }

  private static TableConfig.Defaults defaults(Params params, Supplier<String> salt) {
    Transfer.Ingestion mode = params.get(Param.INGESTION_MODE);
    Transfer.Ingestion type = params.find(Param.INGESTION_TYPE).orElse(mode);
    if (type != mode && params.has(Param.INGESTION_MODE)) {
      params.problem(Param.INGESTION_TYPE, "contradicts ingestion_mode: keep one.");
    }
    return new TableConfig.Defaults(
        type == Transfer.Ingestion.INCREMENTAL,
        params.find(Param.WRITE_MODE).orElse(null),
        params.get(Param.TYPE_MAPPING),
        params.get(Param.CONVERT_NUMBER_TO_INT64),
        params.get(Param.NAMING),
        params.find(Param.DELETED_COLUMN).orElse(null),
        params.find(Param.SYNCED_AT_COLUMN).orElse(null),
        () -> Digest.of("salt\0" + salt.get(), 8));
  }

  /**
   * A transfer of one schema skips the entries of other schemas, so one file can serve several. It
   * keeps those whose schema could be a typo for its own, to be checked like any entry that names
   * no table.
   */
  private static List<Overlay> ofSchemas(
      List<Overlay> overlays, Schemas schemas, List<String> problems) {
    if (!(schemas instanceof Schemas.One one)) {
      return overlays;
    }
    String ours = one.name().text();
    List<String> named =
        overlays.stream().map(Overlay::schema).filter(Objects::nonNull).distinct().toList();
    if (!named.isEmpty() && !ours.isEmpty() && named.stream().noneMatch(ours::equalsIgnoreCase)) {
      problems.add(
          "The schema file has entries for the schemas %s, but the transfer reads %s: correct their schema."
              .formatted(StringUtils.abbreviate(named.toString(), 200), ours));
    }
    return overlays.stream()
        .filter(overlay -> overlay.schema() == null || Spelling.close(overlay.schema(), ours))
        .map(overlay -> ours.equalsIgnoreCase(overlay.schema()) ? overlay.inAnySchema() : overlay)
        .toList();
  }

  private List<Overlay> overlays(Params params, Identifier database, List<String> problems) {
    Param<String> param = Param.CUSTOM_SCHEMA_FILE_PATH;
    Optional<String> path = params.find(param);
    if (path.isEmpty()) {
      return List.of();
    }
    try {
      Optional<byte[]> bytes = store.read(path.get(), SchemaFile.MAX_BYTES);
      if (bytes.isPresent()) {
        return SchemaFile.read(
            Fields.parse(path.get(), bytes.get(), SchemaFile.MAX_BYTES, problems), database);
      }
      params.problem(param, "names " + path.get() + ", which does not exist.");
    } catch (InvalidInputException e) {
      problems.add(String.valueOf(e.getMessage()));
    }
    return List.of();
  }

  private static List<String> columns(Params params, Param<List<String>> param) {
    List<String> entries = params.find(param).orElse(List.of());
    if (entries.size() > MAX_COLUMN_ENTRIES
        || !entries.stream().allMatch(entry -> entry.matches("(?s).{1,520}\\..{1,520}"))) {
      params.problem(
          param,
          "must be a list of TABLE.COLUMN or *.COLUMN, and at most " + MAX_COLUMN_ENTRIES + ".");
    }
    // A rule for every table may match nothing, so one that is miswritten would go unnoticed.
    entries.stream()
        .filter(
            entry -> TableConfigs.everywhere(entry).filter(NOT_ONE_NAME.asPredicate()).isPresent())
        .forEach(
            entry ->
                params.problem(
                    param,
                    "has %s, but *. takes one column's name, with no table or quotes. Write a list such as [\"*.SSN\", \"*.*EMAIL*\"], or name the table."
                        .formatted(StringUtils.abbreviate(entry, 80))));
    return entries;
  }

  private static Transfer.Timing timing(Params params) {
    return new Transfer.Timing(
        params.get(Param.SETTLE_SECONDS),
        params.find(Param.MAX_PARALLEL_TABLES).orElse(null),
        params.find(Param.VERIFY_EVERY_HOURS).orElse(null));
  }
}
