package dev.snowmelt.config;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Maps;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.mapping.TableConfig;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One transfer configuration.
 *
 * @param salt gives the salt of hashed columns. It is read once, so one call uses one salt
 * @param resourceName its name in BigQuery Data Transfer Service, which subscribers may filter on
 * @param shownParams the parameters as given, without the secrets
 */
public record Transfer(
    String id,
    String displayName,
    Account account,
    Identifier database,
    Schemas schemas,
    NamePatterns tables,
    boolean includeViews,
    TableConfigs tableConfigs,
    @Nullable String schemaFilePath,
    Supplier<String> salt,
    OnSchemaChange onSchemaChange,
    OnMissingTable onMissingTable,
    PartitioningMode partitioning,
    Stage stage,
    Datasets datasets,
    Timing timing,
    Prices prices,
    @Nullable Double monthlyBudget,
    Schedule schedule,
    @Nullable String topic,
    @Nullable String resourceName,
    Map<String, String> shownParams) {
  /** An id names a file, a Firestore document and a staging folder, and is safe as each. */
  public static final Pattern ID = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_-]{0,99}");

  private static final ObjectMapper JSON = new ObjectMapper();

  private static final Set<String> NOT_IN_DIGEST =
      Param.values().stream().filter(param -> !param.inDigest()).map(Param::key).collect(toSet());

  /** Whether runs copy every row, or the changes. */
  public enum Ingestion {
    FULL,
    INCREMENTAL
  }

  /** What an incremental transfer does when the source's columns have changed. */
  public enum OnSchemaChange {
    FAIL,
    EVOLVE
  }

  /** What a run does when a table that was copied stays invisible. */
  public enum OnMissingTable {
    FAIL,
    KEEP
  }

  /** Whether Snowmelt chooses the parts of a layout that the schema file leaves open. */
  public enum PartitioningMode {
    NONE,
    AUTO
  }

  /** The pace of a run. */
  public record Timing(
      Duration settle, @Nullable Integer maxParallelTables, @Nullable Duration verifyEvery) {}

  /** Whether the settings select this table, whether or not it exists. */
  public boolean includes(TableId table) {
    return schemas.schemaOf(table).isPresent() && tables.match(table.name());
  }

  /** The same for an object whose kind is known. */
  public boolean includes(SourceTable table) {
    return includes(table.id()) && (includeViews || table.kind() != SourceTable.Kind.VIEW);
  }

  /** Names a table's schema: state kept for another one says nothing about this one. */
  public String origin(TableId table) {
    return account.identifier() + "/" + schemaSql(table);
  }

  /** A table's database and schema, as SQL names them. */
  public String schemaSql(TableId table) {
    Identifier schema =
        table.schema() != null ? table.schema() : schemas.schemaOf(table).orElseThrow();
    return database.sql() + "." + schema.sql();
  }

  public String tableSql(TableId table) {
    return schemaSql(table) + "." + table.name().sql();
  }

  /** All that the transfer reads, as the IN clause of a SHOW or a GRANT names it. */
  public String scopeSql() {
    return schemas instanceof Schemas.One one
        ? "SCHEMA " + database.sql() + "." + one.name().sql()
        : "DATABASE " + database.sql();
  }

  /** Changes with any setting that bears on how one table is transferred. */
  public String configDigest(TableConfig table) {
    List<@Nullable Object> settings =
        Arrays.asList(
            Maps.filterKeys(shownParams, key -> !NOT_IN_DIGEST.contains(key)),
            datasets.destination(),
            datasets.kmsKey(),
            table.settings(),
            table.hashed().equals(TableConfig.Columns.NONE)
                ? null
                : table.defaults().saltDigest().get());
    return Digest.of(JSON.valueToTree(settings).toString(), 16);
  }
}
