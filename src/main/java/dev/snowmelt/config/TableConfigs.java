package dev.snowmelt.config;

import com.google.common.collect.Maps;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Spelling;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.mapping.ColumnRule;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What the configuration says about tables and columns, by the names that the user wrote.
 *
 * @param exclusions entries of the form {@code TABLE.COLUMN} or {@code *.COLUMN}, as are {@code
 *     hashes} and {@code allowances}
 */
public record TableConfigs(
    TableConfig.Defaults defaults,
    List<Overlay> overlays,
    List<String> exclusions,
    List<String> hashes,
    List<String> allowances) {
  /** With several schemas a user may as well write {@code *.*.COLUMN}. */
  private static final Pattern EVERY_TABLE = Pattern.compile("(\\*\\.){1,2}");

  /** Suggestions compare every pair of names, so only the first problems get one. */
  private static final int MAX_HINTS = 20;

  /**
   * Gives each table its configuration.
   *
   * @param tables those in the source and those transferred earlier, so that dropping a table does
   *     not make its entry a typo
   * @param problems receives the entries that are ambiguous, and the rules for columns that name no
   *     table. Ignoring one of those could let a protected column through
   */
  public Map<TableId, TableConfig> resolve(Set<TableId> tables, List<String> problems) {
    Map<TableId, Overlay> entries = entries(tables, problems);
    var index = new TableId.Index(tables);
    Function<TableId, TableConfig.Columns> excluded =
        columns(Param.EXCLUDE_COLUMNS, exclusions, index, tables, problems);
    Function<TableId, TableConfig.Columns> hashed =
        columns(Param.HASH_COLUMNS, hashes, index, tables, problems);
    // An allowance that names no table lets nothing through, so it is no problem.
    Function<TableId, TableConfig.Columns> allowed =
        columns(Param.ALLOW_COLUMNS, allowances, index, tables, new ArrayList<>());
    return Maps.toMap(
        tables,
        table ->
            new TableConfig(
                table,
                defaults,
                entries.getOrDefault(table, Overlay.NONE),
                excluded.apply(table),
                hashed.apply(table),
                allowed.apply(table)));
  }

  /** The schema file's entries that name none of these tables. */
  public List<Overlay> unbuilt(Set<TableId> tables) {
    Map<String, List<TableId>> byName = byName(tables);
    return overlays.stream().filter(overlay -> find(overlay, byName).isEmpty()).toList();
  }

  /** The columns that are excluded or hashed in every table. */
  public List<ColumnRule> protectedEverywhere() {
    return everywhere(Stream.concat(exclusions.stream(), hashes.stream()).toList());
  }

  /** An entry with a schema is for that table; one without is for the name in every schema. */
  private Map<TableId, Overlay> entries(Set<TableId> tables, List<String> problems) {
    Map<String, List<TableId>> byName = byName(tables);
    Map<TableId, Overlay> entries = new HashMap<>();

    for (Overlay overlay : overlays) {
      List<TableId> found = find(overlay, byName);
      if (found.stream().map(TableId::schema).distinct().count() < found.size()
          || (overlay.schema() != null && found.size() > 1)) {
        problems.add(ambiguous("The schema file", overlay.tableText(), found));
      } else if (found.stream().filter(table -> entries.put(table, overlay) != null).count() > 0) {
        problems.add(
            "The schema file lists the table %s twice: merge the entries.%s"
                .formatted(
                    overlay.originalName(),
                    found.get(0).schema() == null
                        ? ""
                        : " An entry with no schema counts for every schema."));
      }
    }
    return entries;
  }

  private static Map<String, List<TableId>> byName(Set<TableId> tables) {
    Map<String, List<TableId>> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    tables.forEach(t -> byName.computeIfAbsent(t.name().text(), name -> new ArrayList<>()).add(t));
    return byName;
  }

  private static List<TableId> find(Overlay overlay, Map<String, List<TableId>> byName) {
    List<TableId> sameName = byName.getOrDefault(overlay.originalName(), List.of());
    String schema = overlay.schema();
    List<TableId> found = sameName;
    if (schema != null) {
      List<Identifier> schemas =
          Identifier.matching(
              schema, sameName.stream().map(TableId::schema).filter(Objects::nonNull).toList());
      found =
          sameName.stream()
              .filter(t -> t.schema() != null && schemas.contains(t.schema()))
              .toList();
    }
    // Within a schema, the exact spelling wins over those that differ in case.
    Set<TableId> all = Set.copyOf(found);
    var exact = new Identifier(overlay.originalName());
    return found.stream()
        .filter(t -> t.name().equals(exact) || !all.contains(new TableId(t.schema(), exact)))
        .toList();
  }

  private static Function<TableId, TableConfig.Columns> columns(
      Param<?> setting,
      List<String> entries,
      TableId.Index index,
      Set<TableId> tables,
      List<String> problems) {
    Map<TableId, List<String>> named = new HashMap<>();
    for (String entry : entries) {
      if (everywhere(entry).isPresent()) {
        continue;
      }
      // Names may hold dots. The longest beginning that names a table is the table.
      int dot = entry.lastIndexOf('.');
      while (dot > 0 && index.find(entry.substring(0, dot)).isEmpty()) {
        dot = entry.lastIndexOf('.', dot - 1);
      }
      String written = entry.substring(0, dot > 0 ? dot : entry.lastIndexOf('.'));
      List<TableId> found = index.find(written);
      String place = setting.key() + " (" + entry + ")";
      if (found.size() == 1) {
        named
            .computeIfAbsent(found.get(0), table -> new ArrayList<>())
            .add(entry.substring(dot + 1));
      } else if (found.isEmpty()) {
        boolean qualified = tables.stream().anyMatch(table -> table.schema() != null);
        problems.add(
            "%s names the table %s, which the source does not have or the role cannot see.%s%s"
                .formatted(
                    place,
                    written,
                    problems.size() < MAX_HINTS ? Spelling.hint(written, tables) : "",
                    qualified ? " Write SCHEMA.TABLE.COLUMN or *.COLUMN." : ""));
      } else {
        problems.add(ambiguous(place, written, found));
      }
    }
    Set<ColumnRule> everywhere = new TreeSet<>(Comparator.comparing(ColumnRule::key));
    everywhere.addAll(everywhere(entries));
    return table -> new TableConfig.Columns(named.getOrDefault(table, List.of()), everywhere);
  }

  private static List<ColumnRule> everywhere(List<String> entries) {
    return entries.stream()
        .flatMap(entry -> everywhere(entry).stream())
        .map(ColumnRule::of)
        .toList();
  }

  /** The column of an entry that is for every table. */
  static Optional<String> everywhere(String entry) {
    Matcher start = EVERY_TABLE.matcher(entry);
    return start.lookingAt() ? Optional.of(entry.substring(start.end()).strip()) : Optional.empty();
  }

  private static String ambiguous(String place, String written, List<TableId> found) {
    return "%s names the table %s, which could be any of %s: spell it exactly."
        .formatted(place, written, found);
  }
}
