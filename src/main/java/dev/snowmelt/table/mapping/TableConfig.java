package dev.snowmelt.table.mapping;

import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.WriteMode;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All that the configuration says about one table. */
public record TableConfig(
    TableId table,
    Defaults defaults,
    Overlay overlay,
    Columns excluded,
    Columns hashed,
    Columns allowed) {
  /**
   * The settings that a transfer's tables share.
   *
   * @param saltDigest reads the salt, so it is asked only for a table that has a hashed column
   */
  public record Defaults(
      boolean incremental,
      @Nullable WriteMode writeMode,
      TypeMapping typeMapping,
      boolean integersAsInt64,
      Naming naming,
      @Nullable ColumnName deleted,
      @Nullable ColumnName syncedAt,
      Supplier<String> saltDigest) {}

  /**
   * The columns that one setting lists.
   *
   * @param named those of this table, as the user wrote them
   * @param everywhere those of every table
   */
  public record Columns(List<String> named, Set<ColumnRule> everywhere) {
    public static final Columns NONE = new Columns(List.of(), Set.of());

    public boolean mentions(Identifier column) {
      return coversEverywhere(column) || named.stream().anyMatch(written -> names(written, column));
    }

    /** Whether an entry for one table names this column. */
    static boolean names(String written, Identifier column) {
      return ColumnRule.hasWildcard(written)
          ? ColumnRule.of(written).covers(column)
          : column.resembles(written);
    }

    boolean coversEverywhere(Identifier column) {
      String folded = everywhere.isEmpty() ? "" : column.folded();
      return everywhere.stream().anyMatch(rule -> rule.covers(column, folded));
    }
  }

  /** Whether a rule excludes or hashes a column of this name. */
  public boolean protects(Identifier column) {
    return excluded.mentions(column) || hashed.mentions(column);
  }

  /** Whether the schema file says which rows to copy, if only with an empty {@code where}. */
  public boolean hasWhere() {
    return !overlay.where().isEmpty() || overlay.everyRow();
  }

  public boolean hasEntry() {
    return !overlay.equals(Overlay.NONE);
  }

  /** The name that the schema file gives the table in BigQuery. */
  public Optional<String> chosenName() {
    return defaults.naming().chosen(overlay.name(), overlay.originalName());
  }

  /** Under {@code ingestion_mode} FULL only the modes that merge full copies have an effect. */
  public WriteMode writeMode() {
    WriteMode chosen = overlay.writeMode() != null ? overlay.writeMode() : defaults.writeMode();
    if (chosen == null) {
      chosen = marksKey() ? WriteMode.UPSERT : WriteMode.APPEND;
    }
    return defaults.incremental() || chosen.mergesFullCopies() ? chosen : WriteMode.REPLACE;
  }

  public boolean usesDeclaredKey() {
    return writeMode().keyUse() != WriteMode.KeyUse.NONE && !marksKey();
  }

  private boolean marksKey() {
    return overlay.columns().stream()
        .anyMatch(entry -> entry.usage().contains(Overlay.Usage.PRIMARY_KEY));
  }

  /** Whether a setting withholds something of this table by its name. */
  public boolean protectedByName() {
    return !excluded.named().isEmpty() || !hashed.named().isEmpty() || !overlay.where().isEmpty();
  }

  /** The table's own settings, in a fixed order. */
  public List<@Nullable Object> settings() {
    return List.of(
        overlay.settings(),
        excluded.named(),
        excluded.everywhere().stream().map(ColumnRule::key).toList(),
        hashed.named(),
        hashed.everywhere().stream().map(ColumnRule::key).toList());
  }

  /**
   * Lays out a table that has these columns.
   *
   * @param previous the layout last copied, whose column names are kept
   * @throws UnmappableException with every problem at once
   */
  public Layout layout(
      TableName destination,
      List<SourceColumn> columns,
      List<Identifier> declaredKey,
      @Nullable Layout previous) {
    return new LayoutBuilder(this, columns, previous).build(destination, declaredKey);
  }
}
