package dev.snowmelt.plan.survey;

import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.table.Spelling;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.lang3.StringUtils;

/**
 * The schema file's entries that name no table. Such an entry may wait for its table, unless it
 * could be meant for a table that is being copied without one. Ignoring that typo would turn an
 * upsert into an append, or copy the rows that a filter should hold back.
 */
public final class UnbuiltEntries {
  private static final int MAX_LISTED = 20;

  /** Bounds the time spent comparing each entry's name with each table's. */
  private static final long MAX_COMPARISONS = 1_000_000;

  private final List<Overlay> entries;
  private final List<TableId> withoutEntry;
  private final Set<String> schemas = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

  UnbuiltEntries(Transfer transfer, Map<TableId, TableConfig> configs, Set<TableId> matched) {
    entries = transfer.tableConfigs().unbuilt(configs.keySet());
    withoutEntry =
        matched.stream().filter(table -> !requireNonNull(configs.get(table)).hasEntry()).toList();
    configs.keySet().stream()
        .map(TableId::schema)
        .filter(Objects::nonNull)
        .forEach(schema -> schemas.add(schema.text()));
  }

  public List<Overlay> entries() {
    return entries;
  }

  List<String> names() {
    return entries.stream().map(Overlay::tableText).toList();
  }

  /** One sentence for each of the first few entries that may be typos. */
  List<String> problems() {
    if ((long) entries.size() * withoutEntry.size() > MAX_COMPARISONS) {
      return List.of(
          "The schema file names %s tables that the source does not have or the role cannot see, such as %s. That is too many to check for typos: remove their entries."
              .formatted(entries.size(), entries.get(0).tableText()));
    }
    return entries.stream().flatMap(entry -> typo(entry).stream()).limit(MAX_LISTED).toList();
  }

  /**
   * A table that has no entry may be meant if it is named much like this one, or has its name but
   * for a schema or quotes. Where the entry's schema exists, only the tables in it count.
   */
  public Optional<String> typo(Overlay entry) {
    String written = entry.originalName();
    String bare = StringUtils.strip(written.substring(written.lastIndexOf('.') + 1), "\" ");
    String schema = entry.schema();
    boolean anySchema = schema == null || !schemas.contains(schema);
    return withoutEntry.stream()
        .filter(table -> anySchema || String.valueOf(table.schema()).equalsIgnoreCase(schema))
        .filter(
            table ->
                bare.equalsIgnoreCase(table.name().text())
                    || Spelling.close(written, table.name().text()))
        .findFirst()
        .map(
            meant ->
                "The schema file names the table %s, which the source does not have or the role cannot see. %s"
                    .formatted(entry.tableText(), correction(written, meant)));
  }

  private static String correction(String written, TableId meant) {
    List<String> parts =
        Splitter.on('.').trimResults(CharMatcher.anyOf("\" ")).splitToList(written);
    if (parts.size() == 1 || meant.name().text().contains(".")) {
      return "Did you mean %s? If not, give %s an entry of its own.".formatted(meant, meant);
    }
    String schema = "\"schema\": \"%s\", ".formatted(parts.get(parts.size() - 2));
    return "An originalName has no schema in it: write %s\"originalName\": \"%s\"."
        .formatted(meant.schema() == null ? "" : schema, meant.name());
  }
}
