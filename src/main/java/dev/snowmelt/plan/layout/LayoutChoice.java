package dev.snowmelt.plan.layout;

import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.StorageLayout.Choice;
import dev.snowmelt.table.StorageLayout.Chooser;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one place that chooses a destination's {@link StorageLayout}. It is a pure function.
 *
 * @param layout the table's columns and key, with what the schema file asks for
 * @param keyChosenBy who chose that key, if there is one
 */
public record LayoutChoice(Layout layout, Chooser keyChosenBy) {
  private static final int MAX_CLUSTERING = 4;

  public static LayoutChoice of(Layout layout, TableConfig config) {
    return new LayoutChoice(
        layout, config.usesDeclaredKey() ? Chooser.SNOWFLAKE : Chooser.SCHEMA_FILE);
  }

  /** The layout of a destination that is yet to be created. */
  public StorageLayout forNewTable() {
    return new StorageLayout(
        layout.partitioning() == null
            ? null
            : new Choice<>(layout.partitioning(), Chooser.SCHEMA_FILE),
        clustering(),
        mergeKey());
  }

  /** An existing table keeps its partitions and its clustering. */
  public StorageLayout keeping(StorageLayout existing) {
    StorageLayout fresh = forNewTable();
    return new StorageLayout(
        sameChoice(existing.partitioning(), fresh.partitioning()),
        sameChoice(existing.clustering(), fresh.clustering()),
        fresh.mergeKey());
  }

  /** A full copy that was asked for writes every row anew, so it can also sort them anew. */
  public StorageLayout forRequestedCopy(StorageLayout existing) {
    return layout.clustering().isEmpty()
        ? keeping(existing)
        : keeping(existing).withClustering(clustering());
  }

  /** A part that was found on the table, and is what would be chosen now, counts as chosen so. */
  private static <T> @Nullable Choice<T> sameChoice(
      @Nullable Choice<T> existing, @Nullable Choice<T> fresh) {
    return existing != null && fresh != null && existing.value().equals(fresh.value())
        ? fresh
        : existing;
  }

  /** A MERGE on a clustered key reads only the blocks that hold the changed keys. */
  private @Nullable Choice<List<String>> clustering() {
    Stream<ColumnName> columns =
        layout.clustering().isEmpty()
            ? layout.keyColumns().stream()
                .filter(column -> column.type().clusters())
                .map(Column::name)
            : layout.clustering().stream();
    List<String> names = columns.limit(MAX_CLUSTERING).map(ColumnName::text).toList();
    return names.isEmpty()
        ? null
        : new Choice<>(
            names, layout.clustering().isEmpty() ? Chooser.SNOWMELT : Chooser.SCHEMA_FILE);
  }

  private @Nullable Choice<List<Identifier>> mergeKey() {
    return layout.writeMode() == WriteMode.MIRROR && !layout.key().isEmpty()
        ? new Choice<>(layout.key(), keyChosenBy)
        : null;
  }
}
