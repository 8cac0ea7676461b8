package dev.snowmelt.call;

import com.google.common.collect.Lists;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The states of a transfer's tables, as this call read or wrote them. Each write is conditional on
 * the one before, so a call that has been overtaken can change nothing.
 */
public final class TableStates {
  private static final int WRITES_PER_REQUEST = 500;

  private final Function<List<StateStore.Stored>, List<String>> saver;
  private final Consumer<StateStore.Stored> deleter;
  private final Map<TableId, StateStore.Stored> tables = new ConcurrentHashMap<>();

  private TableStates(
      Function<List<StateStore.Stored>, List<String>> saver, Consumer<StateStore.Stored> deleter) {
    this.saver = saver;
    this.deleter = deleter;
  }

  public static TableStates read(StateStore store, String transfer) {
    var states =
        new TableStates(some -> store.save(transfer, some), one -> store.delete(transfer, one));
    store.tables(transfer).forEach(stored -> states.tables.put(stored.state().table(), stored));
    return states;
  }

  /** States that start empty and are never stored. */
  public static TableStates inMemory() {
    return new TableStates(some -> Collections.nCopies(some.size(), ""), one -> {});
  }

  public Set<TableId> names() {
    return Collections.unmodifiableSet(tables.keySet());
  }

  public List<TableState> all() {
    return tables.values().stream().map(StateStore.Stored::state).toList();
  }

  public TableState of(TableId table) {
    StateStore.Stored stored = tables.get(table);
    return stored == null ? TableState.blank(table) : stored.state();
  }

  public void save(TableState state) {
    saveAll(List.of(state));
  }

  /** Stores the states that differ from those stored. Throws as {@link StateStore#save} does. */
  public void saveAll(List<TableState> states) {
    write(states.stream().filter(state -> !state.equals(of(state.table()))).toList());
  }

  /** Stores blank states for tables that have none. */
  public void create(List<TableId> names, Instant now) {
    write(names.stream().map(name -> TableState.blank(name).withCreatedAt(now)).toList());
  }

  public void delete(TableId table) {
    Optional.ofNullable(tables.get(table)).ifPresent(deleter);
    tables.remove(table);
  }

  private void write(List<TableState> changed) {
    for (List<TableState> some : Lists.partition(changed, WRITES_PER_REQUEST)) {
      List<String> revisions = saver.apply(some.stream().map(this::replacing).toList());
      for (int i = 0; i < some.size(); i++) {
        tables.put(some.get(i).table(), new StateStore.Stored(some.get(i), revisions.get(i)));
      }
    }
  }

  private StateStore.Stored replacing(TableState state) {
    StateStore.Stored stored = tables.get(state.table());
    return new StateStore.Stored(state, stored == null ? null : stored.revision());
  }
}
