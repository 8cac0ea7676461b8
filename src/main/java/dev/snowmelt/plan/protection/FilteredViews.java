package dev.snowmelt.plan.protection;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import dev.snowmelt.table.TableId;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the views that may show a filtered table's rows. It is a pure function. It searches the
 * whole text of a definition, so a name in a comment or a string counts too.
 */
public final class FilteredViews {
  private static final Pattern WORD = Pattern.compile("[\\w$]+");

  private FilteredViews() {}

  /**
   * Why each such view may show them.
   *
   * @param definitions those of the views that have no {@code where}; empty text for a hidden one
   */
  public static Map<TableId, String> find(
      Collection<TableId> filtered, Map<TableId, String> definitions) {
    Map<TableId, String> found = new HashMap<>();
    if (filtered.isEmpty()) {
      return found;
    }
    Queue<TableId> toFollow = new ArrayDeque<>(filtered);
    SetMultimap<String, TableId> viewsByWord = HashMultimap.create();
    definitions.forEach(
        (view, text) -> {
          words(text).forEach(word -> viewsByWord.put(word, view));
          if (text.isBlank()) {
            found.put(view, "hides its definition, so it may read a table that has a filter");
            toFollow.add(view);
          }
        });
    while (!toFollow.isEmpty()) {
      TableId read = toFollow.remove();
      Pattern mention = mention(read);
      Set<TableId> candidates =
          words(read.name().text()).findFirst().map(viewsByWord::get).orElse(definitions.keySet());
      for (TableId view : candidates) {
        if (!found.containsKey(view)
            && mention.matcher(plain(definitions.getOrDefault(view, ""))).find()) {
          String which = found.containsKey(read) ? "may show filtered rows" : "has a filter";
          found.put(view, "names %s in its definition, which %s".formatted(read, which));
          toFollow.add(view);
        }
      }
    }
    return found;
  }

  /** The table's whole name, unless the name of another schema stands before it. */
  private static Pattern mention(TableId table) {
    String inItsSchema =
        table.schema() == null
            ? ""
            : "(?:(?<![\\w$]\\.)|(?<=%s\\.))"
                .formatted(Pattern.quote(plain(table.schema().text())));
    return Pattern.compile(
        "(?<![\\w$])" + inItsSchema + Pattern.quote(plain(table.name().text())) + "(?![\\w$])");
  }

  private static Stream<String> words(String text) {
    return WORD.matcher(plain(text)).results().map(MatchResult::group);
  }

  /** In upper case and without double quotes. */
  private static String plain(String text) {
    return text.toUpperCase(Locale.ROOT).replaceAll("\"*+\\.\"*+", ".").replaceAll("\"+", " ");
  }
}
