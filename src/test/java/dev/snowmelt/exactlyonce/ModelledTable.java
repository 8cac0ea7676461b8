package dev.snowmelt.exactlyonce;

import dev.snowmelt.state.TableState;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

/** A table on a backend. Each edit of its source also goes to the model. */
final class ModelledTable {
  private final Backend backend;
  private final String name;
  private final IntSupplier tick;
  private final SourceModel model = new SourceModel();
  private final TableEvents events;
  private final DestinationChecker checker;
  private final NavigableMap<Integer, Integer> momentByTick = new TreeMap<>();
  private int serial;
  private int droppedAt;
  private boolean sourceDropped;
  private int mayDifferUntil;

  ModelledTable(Backend backend, String name, IntSupplier tick) {
    this.backend = backend;
    this.name = name;
    this.tick = tick;
    events = new TableEvents(tick);
    checker = new DestinationChecker(backend, name, model, events);
    Row spare = new Row(Map.of(Row.KEY, "0", "V", "spare"));
    edit(source -> source.replaceSpare(spare));
    edit(SourceEdits::replace);
  }

  String name() {
    return name;
  }

  SourceModel model() {
    return model;
  }

  TableEvents events() {
    return events;
  }

  DestinationChecker checker() {
    return checker;
  }

  void edit(Consumer<SourceEdits> edit) {
    model.commit(backend.commit(name, edit), edit);
    momentByTick.put(tick.getAsInt(), model.latest());
  }

  /** A number that this table has not used yet. */
  String fresh() {
    return String.valueOf(++serial);
  }

  /** Inserts a row with a new key. It has a value in every column, except that some have no day. */
  void insert() {
    String key = fresh();
    Map<String, String> values = new HashMap<>(Map.of(Row.KEY, key));
    model.columns().forEach(column -> values.put(column, "i" + key));
    values.compute(Row.DAY, (column, text) -> serial % 4 == 0 ? null : "2030-01-0" + serial % 4);
    edit(source -> source.insert(new Row(values)));
  }

  void setSourceDropped(boolean dropped) {
    sourceDropped = dropped;
    droppedAt = tick.getAsInt();
  }

  /** See {@link DestinationChecker#editDestination}. */
  void editDestination(Backend.DestinationEdit edit, String key, boolean callsStalled) {
    mayDifferUntil = Request.NEVER;
    if (edit == Backend.DestinationEdit.DROP) {
      backend.editDestination(name, edit, key);
      droppedAt = tick.getAsInt();
    } else {
      checker.editDestination(edit, key, callsStalled);
    }
  }

  /**
   * Whether the source or the destination has been dropped, so that a call may have done nothing.
   */
  boolean droppedSince(int time) {
    return sourceDropped || droppedAt > time;
  }

  /** Asserts that all that was committed before this tick has arrived. */
  void requireReached(int time) {
    if (!droppedSince(time)) {
      checker.requireReached(momentByTick.floorEntry(time).getValue());
    }
  }

  /** Whether a verification may rightly find a difference. */
  boolean mayHaveDifferedSince(int time) {
    return mayDifferUntil > time;
  }

  /** Says that a new run has served the table, and nothing is unfinished. */
  void caughtUp() {
    if (!checker.editedByOthers()) {
      mayDifferUntil = Math.min(mayDifferUntil, tick.getAsInt());
    }
  }

  /** Whether its changes expire so soon that a resume may run it unasked. Retention is one day. */
  boolean changesExpireSoon() {
    return checker
        .stored()
        .map(TableState::synced)
        .filter(
            synced ->
                synced.watermark().instant().plus(Duration.ofHours(22)).isBefore(backend.now()))
        .isPresent();
  }

  @Override
  public String toString() {
    return name;
  }
}
