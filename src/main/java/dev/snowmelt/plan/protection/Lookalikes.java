package dev.snowmelt.plan.protection;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** Finds the tables that another may be a copy of: those of which it has over half the columns. */
public final class Lookalikes<T> {
  private final ListMultimap<Set<String>, T> byColumns = ArrayListMultimap.create();
  private final ListMultimap<String, Set<String>> columnSetsWith = ArrayListMultimap.create();

  /** Adds a table that has columns of these folded names. */
  public void add(T table, Set<String> names) {
    Set<String> columns = Set.copyOf(names);
    if (!byColumns.containsKey(columns)) {
      columns.forEach(column -> columnSetsWith.put(column, columns));
    }
    byColumns.put(columns, table);
  }

  public List<T> of(Set<String> columns) {
    // By identity, since hashing a set takes a pass over it.
    var shared = new IdentityHashMap<Set<String>, Integer>();
    columns.stream()
        .filter(columnSetsWith::containsKey)
        .flatMap(column -> columnSetsWith.get(column).stream())
        .forEach(set -> shared.merge(set, 1, Integer::sum));
    return shared.entrySet().stream()
        .filter(entry -> entry.getValue() * 2 > entry.getKey().size())
        .flatMap(entry -> byColumns.get(entry.getKey()).stream())
        .toList();
  }
}
