package dev.snowmelt.table;

import static java.util.stream.Collectors.toSet;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Snowflake's comments on a table and its columns. A column with none is left out. */
public record Comments(String table, Map<Identifier, String> columns) {
  /** BigQuery's limits. It may count an emoji as two characters, as Java does. */
  private static final int MAX_TABLE = 16_384;

  private static final int MAX_COLUMN = 1024;

  /**
   * The descriptions that a destination should have, by folded column name; the table's is under
   * "".
   */
  public Map<String, String> descriptions(Layout layout) {
    Map<String, String> descriptions = new HashMap<>(Map.of("", head(table, MAX_TABLE)));
    for (Column column : layout.columns()) {
      String comment = columns.getOrDefault(column.source().name(), "");
      descriptions.put(ColumnName.fold(column.name().text()), head(comment, MAX_COLUMN));
    }
    descriptions.values().removeIf(String::isBlank);
    return descriptions;
  }

  /** The text up to the limit, less a character that the limit would cut in half. */
  private static String head(String text, int limit) {
    return text.length() <= limit
        ? text
        : text.substring(0, Character.isLowSurrogate(text.charAt(limit)) ? limit - 1 : limit);
  }

  /** Stands for a description in the stored state, which tells ours from a user's. */
  public static String digest(String column, String description) {
    return Digest.of(column + '\0' + description, 8);
  }

  public Set<String> digests(Layout layout) {
    return descriptions(layout).entrySet().stream()
        .map(entry -> digest(entry.getKey(), entry.getValue()))
        .collect(toSet());
  }
}
