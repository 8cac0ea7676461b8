package dev.snowmelt.table;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How one Snowflake table is laid out in BigQuery.
 *
 * @param key empty if the mode uses none, or the table has none
 * @param clustering what the schema file asks for; a table with a key otherwise clusters on that
 * @param deleted the column that marks deleted rows; null unless the mode is SOFT_DELETE
 * @param syncedAt the column that holds the watermark of the batch that wrote the row
 * @param excluded source columns that never leave Snowflake
 * @param excludedAt the position of each of those among the source's columns. May be empty in
 *     layouts that were stored by release 0.3.0 or earlier
 * @param retired columns that the configuration names and that were dropped. Remembering them is
 *     what tells a dropped column from a typo.
 */
public record Layout(
    TableName destination,
    WriteMode writeMode,
    List<Identifier> key,
    Projection projection,
    List<ColumnName> clustering,
    Partitioning.@Nullable ByTime partitioning,
    @Nullable ColumnName deleted,
    @Nullable ColumnName syncedAt,
    List<SourceColumn> excluded,
    List<Integer> excludedAt,
    List<Identifier> retired) {

  /** The columns that come from the source. */
  public List<Column> columns() {
    return projection.columns();
  }

  /** The columns that tell old rows from current ones. */
  public List<Column> markColumns() {
    return switch (writeMode) {
      case HISTORY ->
          List.of(
              Column.ofWatermarks(WriteMode.VALID_FROM), Column.ofWatermarks(WriteMode.VALID_TO));
      case SOFT_DELETE -> List.of(Column.ofMarks(requireNonNull(deleted)));
      case APPEND, UPSERT, MIRROR, REPLACE -> List.of();
    };
  }

  /** Whether a table that has these columns holds old rows which this layout goes on with. */
  public boolean continuesMarks(Set<String> foldedNames) {
    return writeMode.mergesFullCopies()
        && markColumns().stream()
            .allMatch(column -> foldedNames.contains(ColumnName.fold(column.name().text())));
  }

  /** The columns that Snowmelt adds. */
  public List<Column> addedColumns() {
    return Stream.concat(
            markColumns().stream(), Stream.ofNullable(syncedAt).map(Column::ofWatermarks))
        .toList();
  }

  /** All of the destination's columns, in order. */
  public List<Column> destinationColumns() {
    return Stream.concat(columns().stream(), addedColumns().stream()).toList();
  }

  /** The {@linkplain ColumnName#fold folded} names of all of the destination's columns. */
  public Set<String> foldedNames() {
    return destinationColumns().stream()
        .map(column -> ColumnName.fold(column.name().text()))
        .collect(toSet());
  }

  public Optional<Column> column(Identifier source) {
    return columns().stream().filter(column -> column.source().name().equals(source)).findFirst();
  }

  /** The key that two of the source's rows may not share; empty if there is none. */
  public List<Identifier> uniqueKey() {
    return writeMode.keyUse().unique() ? key : List.of();
  }

  public List<Column> keyColumns() {
    return key.stream().map(name -> column(name).orElseThrow()).toList();
  }

  /** The column of this name in BigQuery, which ignores case. */
  public Optional<Column> columnNamed(ColumnName name) {
    return columns().stream()
        .filter(c -> c.name().text().equalsIgnoreCase(name.text()))
        .findFirst();
  }

  /** The columns that are transferred. */
  public List<SourceColumn> sources() {
    return columns().stream().map(Column::source).toList();
  }

  /** All of the source's columns. Excluded ones are last, unless their positions are known. */
  public List<SourceColumn> allSources() {
    List<SourceColumn> all = new ArrayList<>(sources());
    for (int i = 0; i < excluded.size(); i++) {
      all.add(excludedAt.isEmpty() ? all.size() : excludedAt.get(i), excluded.get(i));
    }
    return List.copyOf(all);
  }

  public boolean excludes(Identifier column) {
    return excluded.stream().anyMatch(other -> other.name().equals(column));
  }

  /** Whether a table with these columns is still the one that this layout was made for. */
  public boolean fits(List<SourceColumn> live) {
    return live.stream().filter(column -> !excludes(column.name())).toList().equals(sources());
  }

  /**
   * For each known column of {@code live} that stands behind new ones, those new columns. Snowflake
   * adds columns only at the end, so in one and the same table any of them may be the known column,
   * renamed to free its name.
   */
  public Map<Identifier, List<Identifier>> newColumnsBefore(List<SourceColumn> live) {
    Set<Identifier> known = sourceNames();
    List<Identifier> added =
        live.stream().map(SourceColumn::name).filter(name -> !known.contains(name)).toList();
    Map<Identifier, List<Identifier>> before = new LinkedHashMap<>();
    int passed = 0;
    for (SourceColumn column : live) {
      if (!known.contains(column.name())) {
        passed++;
      } else if (passed > 0) {
        before.put(column.name(), added.subList(0, passed));
      }
    }
    return before;
  }

  /**
   * Whether a source column, excluded or not, has this name but for case and underscores. A leading
   * underscore counts, so that a tool's _id is not the source's ID.
   */
  public boolean hasSourceLike(String name) {
    return sourceNames().stream()
        .filter(source -> source.text().startsWith("_") == name.startsWith("_"))
        .anyMatch(source -> source.folded().equals(Identifier.fold(name)));
  }

  /** The names of all of the source's columns, excluded or not. */
  public Set<Identifier> sourceNames() {
    return allSources().stream().map(SourceColumn::name).collect(toSet());
  }

  /**
   * What this layout withholds and an earlier one let through, one phrase each.
   *
   * @param earlier null if it is not known, and so may have let everything through
   */
  public List<String> withheldSince(@Nullable Layout earlier) {
    Optional<Layout> known = Optional.ofNullable(earlier);
    List<String> phrases = new ArrayList<>();
    excluded.stream()
        .map(SourceColumn::name)
        .filter(name -> known.map(was -> was.column(name).isPresent()).orElse(true))
        .forEach(name -> phrases.add("the excluded column " + name));
    columns().stream()
        .filter(Column::hashed)
        .map(column -> column.source().name())
        .filter(name -> known.map(was -> was.copiesInTheClear(name)).orElse(true))
        .forEach(name -> phrases.add("the hashed column " + name));
    projection.filter().stream()
        .filter(rule -> known.map(was -> !was.projection.filter().contains(rule)).orElse(true))
        .map(rule -> "the filter on " + rule.column())
        .distinct()
        .forEach(phrases::add);
    return phrases;
  }

  private boolean copiesInTheClear(Identifier source) {
    return column(source).filter(column -> !column.hashed()).isPresent();
  }

  /** The columns whose name in BigQuery is not Snowflake's. */
  public Map<String, String> renamed() {
    Map<String, String> renamed = new LinkedHashMap<>();
    for (Column column : columns()) {
      if (!column.name().text().equals(column.source().name().text())) {
        renamed.put(column.source().name().text(), column.name().text());
      }
    }
    return renamed;
  }

  /** Whether this layout differs from an earlier one in a way that the source does not explain. */
  public boolean reconfiguredSince(Layout earlier) {
    List<Identifier> earlierKey = earlier.uniqueKey();
    boolean keyRemains = earlierKey.stream().allMatch(name -> column(name).isPresent());
    return !destination.equals(earlier.destination)
        || writeMode != earlier.writeMode
        || (keyRemains && !uniqueKey().equals(earlierKey))
        || !addedColumns().equals(earlier.addedColumns())
        || !Set.copyOf(projection.filter()).equals(Set.copyOf(earlier.projection.filter()))
        || earlier.columns().stream().anyMatch(column -> excludes(column.source().name()))
        || columns().stream().anyMatch(column -> earlier.excludes(column.source().name()))
        || (!columns().equals(earlier.columns())
            && columns().stream().anyMatch(earlier::mapsOtherwise));
  }

  private boolean mapsOtherwise(Column now) {
    return column(now.source().name()).filter(was -> remapped(was, now)).isPresent();
  }

  private static boolean remapped(Column was, Column now) {
    return !was.name().equals(now.name())
        || was.required() != now.required()
        || !Objects.equals(was.saltDigest(), now.saltDigest())
        || (was.type() != now.type() && was.source().type().equals(now.source().type()));
  }
}
