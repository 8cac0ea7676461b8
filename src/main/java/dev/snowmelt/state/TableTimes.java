package dev.snowmelt.state;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;

/**
 * A time for each table of a transfer, by the state store's clock. It is one value in the
 * transfer's document, so that setting it takes no write for each table.
 *
 * @param usual the time of every table that has no exception
 * @param exceptions by {@link #key}
 */
public record TableTimes(Instant usual, Map<String, Instant> exceptions) {
  public static final TableTimes NEVER = new TableTimes(Instant.EPOCH, Map.of());

  /** Short, so that the exceptions of 10,000 tables fit the transfer's document. */
  public static String key(TableId table) {
    return table.digest(12);
  }

  public static TableTimes ofAllBut(Collection<TableId> others, Instant at) {
    return new TableTimes(
        at, Maps.toMap(Iterables.transform(others, TableTimes::key), key -> Instant.EPOCH));
  }

  public static TableTimes ofOnly(Collection<TableId> tables, Instant at) {
    return new TableTimes(
        Instant.EPOCH, Maps.toMap(Iterables.transform(tables, TableTimes::key), key -> at));
  }

  /** The later of the two times for each table. */
  public TableTimes merge(TableTimes other) {
    Instant latest = Comparators.max(usual, other.usual);
    Map<String, Instant> merged = new TreeMap<>();
    for (String key : Sets.union(exceptions.keySet(), other.exceptions.keySet())) {
      merged.put(key, Comparators.max(of(key), other.of(key)));
    }
    merged.values().removeIf(latest::equals);
    return new TableTimes(latest, merged);
  }

  public Instant of(TableId table) {
    return exceptions.isEmpty() ? usual : of(key(table));
  }

  private Instant of(String key) {
    return exceptions.getOrDefault(key, usual);
  }
}
