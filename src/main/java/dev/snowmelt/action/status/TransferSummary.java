package dev.snowmelt.action.status;

import dev.snowmelt.config.Param;
import dev.snowmelt.config.Schemas;
import dev.snowmelt.config.TableConfigs;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.TableConfig;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * What a transfer's files say that it copies, where to and how. It names each setting that it
 * shows, so no credential and no salt can slip in.
 *
 * @param schema null if {@code schemaPatterns} chooses the schemas
 * @param project null for the one that the function runs in
 * @param dataset in which {@code {schema}} may stand for each source schema
 * @param writeMode that of a table with no entry in the schema file
 * @param tables the entries of the schema file
 */
public record TransferSummary(
    String account,
    String database,
    @Nullable String schema,
    @Nullable String schemaPatterns,
    String tablePatterns,
    @Nullable String excludedSchemas,
    @Nullable String excludedTables,
    @Nullable String project,
    String dataset,
    WriteMode writeMode,
    List<String> excludedColumns,
    List<String> hashedColumns,
    @Nullable Long snapshotDays,
    List<Entry> tables) {

  /**
   * A table's entry in the schema file.
   *
   * @param name in BigQuery, if the entry chooses one
   * @param where the conditions that a copied row meets, in words
   */
  public record Entry(
      String table,
      @Nullable String name,
      WriteMode writeMode,
      List<String> where,
      boolean paused) {}

  static TransferSummary of(Transfer transfer) {
    TableConfigs configs = transfer.tableConfigs();
    Map<String, String> params = transfer.shownParams();
    return new TransferSummary(
        transfer.account().identifier(),
        transfer.database().text(),
        transfer.schemas() instanceof Schemas.One one ? one.name().text() : null,
        params.get(Param.SCHEMA_NAME_PATTERNS.key()),
        params.getOrDefault(Param.TABLE_NAME_PATTERNS.key(), Param.TABLE_NAME_PATTERNS.fallback()),
        params.get(Param.EXCLUDE_SCHEMA_PATTERNS.key()),
        params.get(Param.EXCLUDE_TABLE_PATTERNS.key()),
        transfer.datasets().project(),
        transfer.datasets().destination(),
        entry(configs, Overlay.NONE).writeMode(),
        configs.exclusions(),
        configs.hashes(),
        Optional.ofNullable(transfer.datasets().snapshotLife()).map(Duration::toDays).orElse(null),
        configs.overlays().stream().map(overlay -> entry(configs, overlay)).toList());
  }

  private static Entry entry(TableConfigs configs, Overlay overlay) {
    var config =
        new TableConfig(
            TableId.of(overlay.originalName()),
            configs.defaults(),
            overlay,
            TableConfig.Columns.NONE,
            TableConfig.Columns.NONE,
            TableConfig.Columns.NONE);
    return new Entry(
        (overlay.schema() == null ? "" : overlay.schema() + ".") + overlay.originalName(),
        config.chosenName().filter(name -> !name.equals(overlay.originalName())).orElse(null),
        config.writeMode(),
        overlay.where().stream().map(TransferSummary::words).toList(),
        overlay.paused());
  }

  private static String words(Overlay.Where where) {
    String operator = where.operator().name().toLowerCase(Locale.ROOT).replace('_', ' ');
    String values = StringUtils.abbreviate(String.join(", ", where.values()), 200);
    return where.column() + " " + operator + " " + values;
  }
}
