package dev.snowmelt.table.mapping;

import static java.util.stream.Collectors.toSet;

import dev.snowmelt.table.Condition;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.WriteMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A table's entry in the custom schema file. Columns that it does not list are copied too.
 *
 * @param schema null if the entry is for a table of this name in any schema
 * @param where the conditions that a row must all meet to be copied
 * @param everyRow whether the entry has {@code "where": []}, which says that no filter is wanted
 */
public record Overlay(
    @Nullable String schema,
    String originalName,
    @Nullable String name,
    @Nullable WriteMode writeMode,
    List<Entry> columns,
    List<Where> where,
    boolean everyRow,
    boolean paused) {
  /** What a column is used for. */
  public enum Usage {
    DEFAULT,
    PRIMARY_KEY,
    CLUSTERING,
    PARTITIONING,
    /** A cursor for sources without change tracking; it has no effect here. */
    COMMIT_TIMESTAMP
  }

  /** A column's entry. */
  public record Entry(
      String originalName,
      @Nullable String name,
      @Nullable TargetType type,
      boolean required,
      Set<Usage> usage,
      Partitioning.Unit partitionUnit) {}

  /** A condition as the user wrote it. */
  public record Where(String column, Condition.Operator operator, List<String> values) {}

  /** Stands for the entry of a table that the file does not list. No real entry has no name. */
  public static final Overlay NONE =
      new Overlay(null, "", null, null, List.of(), List.of(), false, false);

  /** The table as the entry names it, for messages. */
  public String tableText() {
    return schema == null ? originalName : schema + "." + originalName;
  }

  /** The {@linkplain Identifier#fold folded} names of the columns that the filter reads. */
  public Set<String> filterColumns() {
    return where.stream().map(Where::column).map(Identifier::fold).collect(toSet());
  }

  public Overlay inAnySchema() {
    return new Overlay(null, originalName, name, writeMode, columns, where, everyRow, paused);
  }

  /** The entry's values, in a fixed order. Pausing a table changes none of them. */
  List<@Nullable Object> settings() {
    List<@Nullable Object> values = new ArrayList<>(Arrays.asList(name, writeMode));
    for (Entry c : columns) {
      values.add(
          Arrays.asList(
              c.originalName(),
              c.name(),
              c.type(),
              c.required(),
              new TreeSet<>(c.usage()),
              c.partitionUnit()));
    }
    where.forEach(w -> values.add(List.of(w.column(), w.operator(), w.values())));
    return values;
  }
}
