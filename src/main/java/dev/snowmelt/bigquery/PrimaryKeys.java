package dev.snowmelt.bigquery;

import com.google.api.client.util.Data;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableConstraints;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.WriteMode;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The primary key of a destination. BigQuery does not enforce one, and a key that does not hold
 * makes queries wrong. So only an upsert's key that cannot be NULL is declared, and only after a
 * job has left the rows unique.
 */
final class PrimaryKeys {
  private static final int MAX_COLUMNS = 16;
  private static final Set<TargetType> NO_KEYS =
      Set.of(TargetType.FLOAT64, TargetType.TIME, TargetType.JSON, TargetType.GEOGRAPHY);

  private PrimaryKeys() {}

  /** The columns to declare; empty for none. */
  static List<String> of(Layout layout) {
    List<Column> key = layout.keyColumns();
    boolean holds =
        layout.writeMode().oneRowPerKey()
            && key.size() <= MAX_COLUMNS
            && key.stream()
                .allMatch(
                    column ->
                        !NO_KEYS.contains(column.type())
                            && (column.required() || !column.source().nullable()));
    return holds ? key.stream().map(column -> column.name().text()).toList() : List.of();
  }

  static List<String> declared(Table table) {
    return Optional.ofNullable(table.getTableConstraints())
        .map(TableConstraints::getPrimaryKey)
        .map(TableConstraints.PrimaryKey::getColumns)
        .orElse(List.of());
  }

  /**
   * Whether the declared key must go before the batch's job. Ours goes when it is no longer the
   * layout's, or is in the way of retyping its columns. Any other goes when the rows may break it.
   */
  static boolean mustGo(
      Table live, @Nullable Layout previous, Layout layout, List<Column> retyped) {
    List<String> declared = declared(live);
    if (declared.isEmpty()) {
      return false;
    }
    if (declared.equals(of(layout))) {
      return retyped.stream().anyMatch(column -> declared.contains(column.name().text()));
    }
    if (previous != null && declared.equals(of(previous))) {
      return true;
    }
    WriteMode mode = layout.writeMode();
    if (mode == WriteMode.HISTORY) {
      return declared.stream().noneMatch(WriteMode.VALID_FROM.text()::equalsIgnoreCase);
    }
    // A user vouches only for rows like those over which the key was declared.
    return previous == null
        || (mode.oldRows() != WriteMode.OldRows.REMOVED && mode != previous.writeMode());
  }

  /** These constraints with this primary key. */
  static TableConstraints declaring(@Nullable TableConstraints others, List<String> key) {
    return (others == null ? new TableConstraints() : others.clone())
        .setPrimaryKey(new TableConstraints.PrimaryKey().setColumns(key));
  }

  /** What a patch sets to remove the table's primary key. */
  static TableConstraints without(Table live) {
    TableConstraints all = live.getTableConstraints();
    return all.getForeignKeys() == null
        ? Data.nullOf(TableConstraints.class)
        : all.clone().setPrimaryKey(Data.nullOf(TableConstraints.PrimaryKey.class));
  }
}
