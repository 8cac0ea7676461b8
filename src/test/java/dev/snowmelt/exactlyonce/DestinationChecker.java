package dev.snowmelt.exactlyonce;

import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import com.google.common.collect.Sets;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.Watermark;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.WriteMode;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Compares one table's destination with the {@link SourceModel}, and asserts what must always hold.
 */
final class DestinationChecker {
  private final Backend backend;
  private final String table;
  private final SourceModel model;
  private final VersionChecker versions;
  private final MarkChecker marks;
  private final TableEvents events;
  private final Set<Instant> exactEnds = new HashSet<>();
  private final Set<Instant> inexactEnds = new HashSet<>();

  /** The moments that the destination may be at. Several fit if edits cancel or are ignored. */
  private NavigableSet<Integer> fitting = new TreeSet<>();

  private int earliest;

  /** The destination's rows, without closed versions and marked rows. */
  private Multiset<Row> held = HashMultiset.create();

  private boolean heldVersions;

  /** Whether the destination has had no row since it was last missing. */
  private boolean blank = true;

  /** Whether an incremental batch, even of no rows, has committed in APPEND mode since a reset. */
  private boolean appended;

  private boolean everAppending;

  /** Null unless somebody else has changed the destination's rows since the last full copy. */
  private @Nullable ForeignEdit foreignEdit;

  /**
   * A change to the destination by somebody else.
   *
   * @param unawareBatches when the batches that cannot know of it were planned
   */
  private record ForeignEdit(Set<Instant> unawareBatches, boolean emptied) {}

  DestinationChecker(Backend backend, String table, SourceModel model, TableEvents events) {
    this.table = table;
    this.events = events;
    this.backend = backend;
    this.model = model;
    versions = new VersionChecker(() -> backend.snapshots(table));
    marks = new MarkChecker(() -> backend.snapshots(table));
  }

  void expect(WriteMode mode) {
    everAppending |= mode == WriteMode.APPEND;
  }

  boolean editedByOthers() {
    return foreignEdit != null;
  }

  List<Row> rows() {
    return held.stream().sorted(Comparator.comparing(Row::toString)).toList();
  }

  /** Looks before each apply too, since one call may change the destination twice. */
  void beforeSaving(TableState state) {
    Batch batch = state.batch();
    if (batch != null) {
      (batch.end().exact() ? exactEnds : inexactEnds).add(batch.end().instant());
      events.beforeSaving(batch, state.synced() == null);
    }
    if (applying(state)) {
      inspect();
      versions.beforeApplying(batch);
      marks.beforeApplying(batch);
    } else if (batch == null || batch.step() instanceof Step.Starting) {
      observe(stored());
    }
  }

  Optional<TableState> stored() {
    return backend.services().stateStore().tables(backend.transferId()).stream()
        .map(StateStore.Stored::state)
        .filter(state -> state.table().equals(TableId.of(table)))
        .findFirst();
  }

  private static boolean applying(TableState state) {
    return state.batch() != null && state.batch().step() instanceof Step.Applying;
  }

  /**
   * Changes the destination as somebody else would. The next full copy must undo that, unless it
   * has already read the destination for the last time.
   *
   * @param callsStalled whether a call may be between that reading and storing its job
   */
  void editDestination(Backend.DestinationEdit edit, String key, boolean callsStalled) {
    Optional<TableState> state = stored();
    Optional<Batch> unaware =
        state
            .filter(found -> applying(found) || callsStalled)
            .map(TableState::batch)
            .filter(batch -> batch.step().inBigQuery());
    if (edit == Backend.DestinationEdit.UPDATE_KEY
        && unaware.filter(batch -> batch.scope() instanceof Scope.SomeRanges).isPresent()) {
      return; // A documented limit: the row count cannot show an update to a kept partition.
    }
    backend.editDestination(table, edit, key);
    Set<Instant> planned = new HashSet<>();
    unaware.map(Batch::plannedAt).ifPresent(planned::add);
    state.map(TableState::synced).ifPresent(synced -> planned.add(synced.lastBatch().plannedAt()));
    foreignEdit =
        new ForeignEdit(planned, edit == Backend.DestinationEdit.DELETE_ALL && unaware.isEmpty());
    versions.accept(backend.destination(table).orElseThrow());
    marks.accept(backend.destination(table).orElseThrow());
  }

  /** Lets a user add to a SOFT_DELETE table what no batch may undo. */
  void addToMarkedTable(Runnable edit) {
    edit.run();
    marks.accept(backend.destination(table).orElseThrow());
  }

  boolean holdsMarks() {
    return backend.destination(table).stream()
        .flatMap(Multiset::stream)
        .anyMatch(row -> row.has(Row.DELETED));
  }

  /** Takes note of the batch that committed last. */
  private void observe(Optional<TableState> state) {
    events.observe(state);
    SyncedTable.LastBatch last =
        state.map(TableState::synced).map(SyncedTable::lastBatch).orElse(null);
    if (last == null) {
      return;
    }
    if (foreignEdit != null && !foreignEdit.unawareBatches().contains(last.plannedAt())) {
      if (last.reason() != null) {
        // What it held says nothing about what it must hold now.
        foreignEdit = null;
        held = HashMultiset.create();
        fitting = new TreeSet<>();
      } else if (foreignEdit.emptied()) {
        throw broken("was emptied, and then took an increment", held);
      }
    }
  }

  /** Asserts all that must hold at every moment. */
  void inspect() {
    Optional<TableState> state = stored();
    observe(state);
    compare();
    SyncedTable synced =
        state.filter(found -> !applying(found)).map(TableState::synced).orElse(null);
    if (blank || synced == null || foreignEdit != null) {
      return;
    }
    appended =
        synced.layout().writeMode() == WriteMode.APPEND && synced.lastBatch().reason() == null;
    Watermark watermark = synced.watermark();
    int moment = model.momentAt(watermark.instant());
    boolean endOfBatch =
        exactEnds.contains(watermark.instant()) || inexactEnds.contains(watermark.instant());
    if (endOfBatch
        && !(watermark.exact() ? fitting.contains(moment) : fitting.ceiling(moment) != null)) {
      throw broken("is not at its stored watermark, moment " + moment, held);
    }
  }

  /** Asserts that everything up to this moment has arrived, unless others have changed the rows. */
  void requireReached(int moment) {
    if (foreignEdit == null && fitting.ceiling(moment) == null) {
      throw broken("has not reached moment " + moment, held);
    }
  }

  /** Asserts that the destination is current. */
  void requireCurrent(WriteMode mode) {
    assertThat(foreignEdit).as("a change by others that still stands").isNull();
    requireReached(model.latest());
    if (mode != WriteMode.APPEND) {
      assertThat(heldVersions ? only(held, model.columnsAt(model.latest())) : held)
          .containsExactlyInAnyOrderElementsOf(model.rows());
    }
  }

  private void compare() {
    Optional<Multiset<Row>> seen = backend.destination(table);
    Multiset<Row> all = seen.orElseGet(HashMultiset::create);
    if (seen.isEmpty()) {
      foreignEdit = null;
      versions.accept(all);
      marks.accept(all);
    }
    marks.check(all);
    Optional<Instant> versionTime = versions.check(all);
    boolean versioned =
        all.stream().anyMatch(row -> row.has(Row.VALID_FROM) || row.has(Row.DELETED));
    Multiset<Row> now =
        all.stream()
            .filter(Row::current)
            .map(row -> row.without(Set.of(Row.VALID_FROM, Row.DELETED, Row.NOTE)))
            .collect(toCollection(HashMultiset::create));
    blank = seen.isEmpty() || (blank && all.isEmpty());
    appended &= !blank;
    NavigableSet<Integer> fit = seen.isEmpty() ? new TreeSet<>() : fit(now, versioned);
    if (!blank && foreignEdit == null) {
      if (fit.isEmpty()) {
        throw broken("equals the source at no moment from " + earliest + " on", now);
      }
      if (versionTime.filter(time -> !reachedBy(time, fit)).isPresent()) {
        throw broken(
            "has versions of " + versionTime.get() + ", when the source had other rows", now);
      }
      if (!now.equals(held)) {
        if (Sets.union(exactEnds, inexactEnds).stream().noneMatch(end -> reachedBy(end, fit))) {
          throw broken("is at one of the moments " + fit + ", where no batch ends", now);
        }
        requireAppendsKept(now);
        appended = false;
      }
      earliest = fit.first();
    }
    held = now;
    heldVersions = versioned;
    fitting = fit;
  }

  /**
   * Whether a batch with this end may give one of these moments. Without Time Travel it reads
   * later.
   */
  private boolean reachedBy(Instant end, NavigableSet<Integer> moments) {
    int moment = model.momentAt(end);
    return (exactEnds.contains(end) && moments.contains(moment))
        || (inexactEnds.contains(end) && moments.ceiling(moment) != null);
  }

  /** Time Travel does not show a dropped column, so its values may be missing from any moment. */
  private Set<String> hidden(Multiset<Row> rows) {
    Set<String> hidden = new HashSet<>(model.droppedColumns());
    rows.forEach(row -> hidden.removeAll(row.values().keySet()));
    return hidden;
  }

  private static Multiset<Row> only(Multiset<Row> rows, Set<String> columns) {
    return rows.stream().map(row -> row.only(columns)).collect(toCollection(HashMultiset::create));
  }

  private NavigableSet<Integer> fit(Multiset<Row> now, boolean versioned) {
    // A version keeps its values in the columns that the source no longer has.
    Set<String> hidden = versioned ? model.droppedColumns() : hidden(now);
    NavigableSet<Integer> fit = new TreeSet<>();
    for (int moment = earliest; moment <= model.latest(); moment++) {
      Multiset<Row> copy = model.rowsAt(moment, hidden);
      if (copy.equals(
          versioned ? only(now, Sets.difference(model.columnsAt(moment), hidden)) : now)) {
        fit.add(moment);
      }
      if (everAppending && !versioned) {
        fit.addAll(model.reachedByAppending(copy, moment, now, hidden));
        if (fitting.contains(moment)) {
          fit.addAll(model.reachedByAppending(held, moment, now, hidden));
        }
      }
    }
    return fit;
  }

  /**
   * A table that has taken appends may hold rows that the source has purged, so none may vanish.
   * Rows that are no copy of any moment prove an append, even if its commit was never stored.
   */
  private void requireAppendsKept(Multiset<Row> now) {
    Set<String> hidden = hidden(held);
    if (!heldVersions
        && !Multisets.containsOccurrences(now, held)
        && (appended
            || IntStream.rangeClosed(0, model.latest())
                .noneMatch(moment -> model.rowsAt(moment, hidden).equals(held)))
        && backend.snapshots(table).stream()
            .noneMatch(kept -> Multisets.containsOccurrences(kept, held))) {
      throw broken("lost appended rows that no snapshot keeps", now);
    }
  }

  private AssertionError broken(String how, Multiset<Row> now) {
    return new AssertionError(
        "The destination %s %s.\n  It holds %s\n  It held %s, at %s\n  The source, at moment %s, holds %s"
            .formatted(table, how, now, held, fitting, model.latest(), model.rows()));
  }
}
