package dev.snowmelt.sandbox.snowflake.engine;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** The account's persisted query results, which answer a repeated query with no warehouse. */
final class ResultCache {
  private static final long LONGEST_LIFE = 31 * Timeline.DAY;

  /** The parameters that cannot change a result. */
  private static final Pattern IRRELEVANT =
      Pattern.compile(
          "QUERY_TAG|USE_CACHED_RESULT|STATEMENT_TIMEOUT_.*|ABORT_.*|CLIENT_.*|JDBC_.*");

  /** What a query read, as found while it was translated. */
  static final class Inputs {
    private record Version(long table, List<Column> columns, long commit) {}

    private final List<Version> versions = new ArrayList<>();
    private boolean reusable = true;

    /** A replaced table or view has a new id. */
    void add(Table table, long time) {
      versions.add(new Version(table.id, table.columns, table.versions.floorKey(time)));
      reusable &= table.form != Table.Form.HYBRID;
    }

    /** The query depends on the clock, on chance, on its session or on Time Travel. */
    void forbidReuse() {
      reusable = false;
    }
  }

  private record Key(String sql, Map<String, String> parameters) {
    static Key of(Execution execution) {
      return new Key(
          execution.sql,
          Map.copyOf(
              Maps.filterKeys(
                  execution.parameters.all(), name -> !IRRELEVANT.matcher(name).matches())));
    }
  }

  private record Entry(List<Inputs.Version> versions, Result result, long created, long used) {}

  private final Map<Key, Entry> entries = new HashMap<>();

  /**
   * A result lasts a day from its last use. Translating the query has checked the role's grants.
   */
  synchronized Optional<Result> find(Execution execution, Inputs inputs, long now) {
    Key key = Key.of(execution);
    Entry entry = entries.get(key);
    if (entry == null
        || !inputs.reusable
        || !execution.parameters.flag("USE_CACHED_RESULT")
        || !entry.versions.equals(inputs.versions)
        || now - entry.used > Timeline.DAY
        || now - entry.created > LONGEST_LIFE) {
      return Optional.empty();
    }
    entries.put(key, new Entry(entry.versions, entry.result, entry.created, now));
    return Optional.of(entry.result);
  }

  synchronized void keep(Execution execution, Inputs inputs, Result result, long now) {
    if (inputs.reusable) {
      entries.put(Key.of(execution), new Entry(inputs.versions, result, now, now));
    }
  }
}
