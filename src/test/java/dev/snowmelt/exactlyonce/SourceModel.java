package dev.snowmelt.exactlyonce;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The history of a table's name, as a list of moments. It knows nothing of how a transfer works.
 */
final class SourceModel implements SourceEdits {
  /**
   * The table after one edit.
   *
   * @param table which table had the name; only its identity counts
   * @param inserted the row that the edit inserted, if it did
   */
  private record Moment(
      Instant at, Table table, Set<String> columns, Multiset<Row> rows, @Nullable Row inserted) {}

  private static final class Table {
    final List<String> columns = new ArrayList<>(List.of("V", Row.DAY));
    final List<Row> rows = new ArrayList<>();
    boolean timeTravels = true;
  }

  private final List<Moment> moments = new ArrayList<>();
  private final Set<String> droppedColumns = new HashSet<>();
  private Table table = new Table();
  private Table spare = new Table();
  private @Nullable Row inserted;

  void commit(Instant at, Consumer<SourceEdits> edit) {
    inserted = null;
    edit.accept(this);
    Set<String> columns = Sets.union(Set.of(Row.KEY), Set.copyOf(table.columns));
    moments.add(new Moment(at, table, columns, HashMultiset.create(table.rows), inserted));
  }

  int latest() {
    return moments.size() - 1;
  }

  /** The moment that Time Travel shows at an instant. */
  int momentAt(Instant instant) {
    return (int) moments.stream().filter(moment -> !moment.at().isAfter(instant)).count() - 1;
  }

  /** The present columns, other than the key. */
  List<String> columns() {
    return List.copyOf(table.columns);
  }

  List<Row> rows() {
    return List.copyOf(table.rows);
  }

  boolean timeTravels() {
    return table.timeTravels;
  }

  /** The columns at a moment, with the key. */
  Set<String> columnsAt(int moment) {
    return moments.get(moment).columns();
  }

  Set<String> droppedColumns() {
    return droppedColumns;
  }

  Multiset<Row> rowsAt(int moment, Set<String> hidden) {
    Multiset<Row> rows = HashMultiset.create();
    moments.get(moment).rows().forEach(row -> rows.add(row.without(hidden)));
    return rows;
  }

  /**
   * The moments at which {@code base}, followed by every row inserted into the same table after the
   * moment {@code from}, gives exactly {@code held}.
   */
  List<Integer> reachedByAppending(
      Multiset<Row> base, int from, Multiset<Row> held, Set<String> hidden) {
    List<Integer> reached = new ArrayList<>();
    Multiset<Row> rows = HashMultiset.create(base);
    for (int i = from; i < moments.size() && rows.size() <= held.size(); i++) {
      Moment moment = moments.get(i);
      if (moment.table().equals(moments.get(from).table())) {
        if (i > from && moment.inserted() != null) {
          rows.add(moment.inserted().without(hidden));
        }
        if (rows.equals(held)) {
          reached.add(i);
        }
      }
    }
    return reached;
  }

  @Override
  public void insert(Row row) {
    table.rows.add(row);
    inserted = row;
  }

  @Override
  public void update(String key, String column, String value) {
    table.rows.replaceAll(row -> row.key().equals(key) ? row.with(column, value) : row);
  }

  @Override
  public void delete(String key) {
    table.rows.removeIf(row -> row.key().equals(key));
  }

  @Override
  public void addColumn(String name, @Nullable String fill) {
    table.columns.add(name);
    if (fill != null) {
      table.rows.replaceAll(row -> row.with(name, fill));
    }
  }

  @Override
  public void dropColumn(String name) {
    table.columns.remove(name);
    table.rows.replaceAll(row -> row.without(Set.of(name)));
    droppedColumns.add(name);
  }

  @Override
  public void replace() {
    table = new Table();
  }

  @Override
  public void replaceByClone() {
    var clone = new Table();
    clone.columns.clear();
    clone.columns.addAll(table.columns);
    clone.rows.addAll(table.rows);
    table = clone;
  }

  @Override
  public void replaceSpare(Row row) {
    spare = new Table();
    spare.rows.add(row);
  }

  @Override
  public void swapWithSpare() {
    Table former = table;
    table = spare;
    spare = former;
  }

  @Override
  public void setRetentionDays(int days) {
    table.timeTravels = days > 0;
  }

  // The rest changes no row.

  @Override
  public void putBehindView() {}

  @Override
  public void drop() {}

  @Override
  public void undrop() {}

  @Override
  public void startTracking() {}

  @Override
  public void stopTracking() {}
}
