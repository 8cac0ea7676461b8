package dev.snowmelt.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Ints;
import java.net.URLEncoder;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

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
  }

  static <T extends Row> TableList<T> of(List<T> all, Request request) {
    String search = request.parameter("table").orElse("").strip();
    List<T> matching = all.stream().filter(row -> matches(row, search)).toList();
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

  /** Only a search with a dot sees the dataset, whose name would otherwise match every table. */
  private static boolean matches(Row row, String search) {
    int from = search.contains(".") ? 0 : row.destination().indexOf('.') + 1;
    return Stream.of(row.name(), row.destination().substring(from))
        .anyMatch(name -> name.toLowerCase(Locale.ROOT).contains(search.toLowerCase(Locale.ROOT)));
  }

  private static String link(String search, int page) {
    String table = search.isEmpty() ? "" : "table=" + URLEncoder.encode(search, UTF_8) + "&";
    return "?" + table + "page=" + page + "#tables";
  }

  boolean paged() {
    return rows.size() < matching;
  }
}
