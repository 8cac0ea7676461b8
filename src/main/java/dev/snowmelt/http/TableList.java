package dev.snowmelt.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Ints;
import dev.snowmelt.report.DirectionMarks;
import java.net.URLEncoder;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.apache.commons.lang3.StringUtils;

/**
 * One page of a long list of tables, narrowed by the query parameters {@code table} and {@code
 * page}.
 *
 * @param search the text that one of a table's names must contain, in any case
 * @param first the position of the first row among those that match, from 1
 * @param previous the link to the previous page; empty if there is none, as is {@code next}
 * @param searchable whether the list is long enough to need a search field
 */
record TableList<T>(
    List<T> rows,
    String search,
    int first,
    int last,
    int matching,
    String previous,
    String next,
    boolean searchable) {
  private static final int PAGE_SIZE = 100;
  private static final int SEARCH_FROM = 15;

  /** A table, which is found by its name in Snowflake or in BigQuery. */
  interface Row {
    String name();

    /** As {@code dataset.table}; empty if it has none. */
    String destination();

    /**
     * Its page, from its transfer's. Servers refuse or rewrite some characters in a path even when
     * they are encoded, so a name with those goes in the query.
     */
    default String link() {
      boolean fitsPath = name().matches("(?!\\.+$)[^/\\\\%;\\p{Cc}]+");
      return (fitsPath ? "tables/" : "tables?name=")
          + URLEncoder.encode(name(), UTF_8).replace("+", "%20");
    }
  }

  static <T extends Row> TableList<T> of(List<T> all, Request request) {
    String search = request.parameter("table").orElse("").strip();
    List<T> matching = find(all, comparable(search));
    int pages = Math.max(1, (matching.size() + PAGE_SIZE - 1) / PAGE_SIZE);
    int page =
        Ints.constrainToRange(request.parameter("page").map(Ints::tryParse).orElse(1), 1, pages);
    int from = (page - 1) * PAGE_SIZE;
    int to = Math.min(matching.size(), from + PAGE_SIZE);
    return new TableList<>(
        matching.subList(from, to),
        search,
        from + 1,
        to,
        matching.size(),
        page > 1 ? link(search, page - 1) : "",
        page < pages ? link(search, page + 1) : "",
        all.size() >= SEARCH_FROM || !search.isEmpty());
  }

  /**
   * Tables that match by their own name come before those that match by their dataset. A row's
   * names lack the database and the project, so a search that finds nothing is tried again without
   * its first part.
   */
  private static <T extends Row> List<T> find(List<T> all, String search) {
    List<T> found =
        all.stream()
            .filter(row -> has(row.name(), search) || has(row.destination(), search))
            .sorted(
                Comparator.comparing(
                    row ->
                        !has(row.name(), search)
                            && !has(
                                StringUtils.substringAfterLast(row.destination(), "."), search)))
            .toList();
    String rest = StringUtils.substringAfter(search, ".");
    return found.isEmpty() && !rest.isEmpty() ? find(all, rest) : found;
  }

  private static boolean has(String name, String search) {
    return comparable(name).contains(search);
  }

  /** As the page shows it, but without case or quotes. */
  private static String comparable(String name) {
    return StringUtils.replaceChars(DirectionMarks.spelledOut(name), "\"`", "")
        .toLowerCase(Locale.ROOT);
  }

  private static String link(String search, int page) {
    String table = search.isEmpty() ? "" : "table=" + URLEncoder.encode(search, UTF_8) + "&";
    return "?" + table + "page=" + page + "#tables";
  }

  boolean paged() {
    return rows.size() < matching;
  }
}
