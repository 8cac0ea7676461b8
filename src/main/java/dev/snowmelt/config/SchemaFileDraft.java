package dev.snowmelt.config;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A copy of a transfer's schema file, to which uses of columns are added. All that its author wrote
 * stays.
 */
public final class SchemaFileDraft {
  private final Transfer transfer;
  private final Fields file;
  private final String basedOn;

  SchemaFileDraft(Transfer transfer, Fields file) {
    this.transfer = transfer;
    this.file = file;
    file.list("databases");
    basedOn = digest(file.json());
  }

  /** The same for two files that differ only in layout. */
  public static String digest(JsonNode content) {
    return Digest.of(content.toString(), 32);
  }

  /** The digest of the file before anything was added. */
  public String basedOn() {
    return basedOn;
  }

  public JsonNode json() {
    return file.json();
  }

  /**
   * Gives a column a use. A new entry names its schema, since other transfers may share the file.
   */
  public void mark(
      TableConfig table, Identifier column, Overlay.Usage usage, Partitioning.@Nullable Unit unit) {
    String schema = transfer.schemas().schemaOf(table.table()).orElseThrow().text();
    String name = table.hasEntry() ? table.overlay().originalName() : table.table().name().text();
    List<Fields> databases = SchemaFile.entriesOf(file, transfer.database());
    Fields entry =
        databases.stream()
            .flatMap(database -> database.objects("tables").stream())
            .filter(one -> SchemaFile.originalName(one).equals(name))
            .filter(one -> one.verbatim("schema").orElse(schema).equalsIgnoreCase(schema))
            .findFirst()
            .orElseGet(
                () ->
                    (databases.isEmpty()
                            ? file.add("databases", transfer.database())
                            : databases.get(0))
                        .add("tables", table.table().name())
                        .put("schema", schema));
    List<Fields> columns = entry.objects("columns");
    Fields marked =
        columns.stream()
            .filter(one -> SchemaFile.originalName(one).equals(column.text()))
            .findFirst()
            .or(
                () ->
                    columns.stream()
                        .filter(one -> column.text().equalsIgnoreCase(SchemaFile.originalName(one)))
                        .findFirst())
            .orElseGet(() -> entry.add("columns", column));
    marked.list("usageType").add(usage.name());
    if (unit != null) {
      marked.put("partitionUnit", unit.name());
    }
  }
}
