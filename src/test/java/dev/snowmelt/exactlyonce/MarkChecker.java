package dev.snowmelt.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import com.google.common.collect.SetMultimap;
import dev.snowmelt.state.Batch;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.WriteMode;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Checks that a SOFT_DELETE table loses no key, no marked row and no value of a user's column. Only
 * the row of a key that returns may be overwritten with no snapshot.
 */
final class MarkChecker {
  private final Supplier<List<Multiset<Row>>> snapshots;
  private Multiset<Row> held = HashMultiset.create();

  /**
   * What the last batch left, which a snapshot holds if others changed the table after it was
   * taken.
   */
  private Multiset<Row> written = HashMultiset.create();

  /** The layouts of the batches whose jobs may have been sent. */
  private final Set<Layout> layouts = new LinkedHashSet<>();

  /** For each marked row, the layouts under which it may have been marked. */
  private final SetMultimap<Row, Layout> markedUnder = HashMultimap.create();

  MarkChecker(Supplier<List<Multiset<Row>>> snapshots) {
    this.snapshots = snapshots;
  }

  void beforeApplying(Batch batch) {
    if (batch.layout().writeMode() == WriteMode.SOFT_DELETE) {
      layouts.add(batch.layout());
    }
  }

  /** Takes these rows as they are, since somebody else has changed or dropped the table. */
  void accept(Multiset<Row> rows) {
    held = HashMultiset.create(Multisets.filter(rows, row -> row.has(Row.DELETED)));
    held.stream()
        .filter(row -> row.marked() && !markedUnder.containsKey(row))
        .forEach(row -> markedUnder.putAll(row, layouts));
  }

  /** Checks what at most one batch has done. */
  void check(Multiset<Row> rows) {
    Multiset<Row> before = held;
    accept(rows);
    if (held.equals(before)) {
      return;
    }
    Multiset<Row> unedited = written;
    written = held;
    if (held.isEmpty()) {
      assertThat(snapshots.get())
          .as("snapshots of %s", before)
          .anyMatch(
              kept ->
                  Multisets.containsOccurrences(kept, before)
                      || (!unedited.isEmpty() && kept.equals(unedited)));
      return;
    }
    String change = "the rows went from " + before + " to " + held;
    Multiset<Row> gone = Multisets.difference(before, held);
    assertThat(gone.stream().map(row -> row.with(Row.DELETED, "true")))
        .as("a marked row has its last values, but %s", change)
        .containsAll(Multisets.difference(held, before).stream().filter(Row::marked).toList());
    for (Row row : gone.elementSet()) {
      if (row.marked()) {
        assertThat(
                markedUnder.get(row).stream().anyMatch(layout -> returned(row, before, layout))
                    || (layouts.stream().anyMatch(layout -> returned(row, before, layout))
                        && snapshots.get().stream().anyMatch(kept -> kept.contains(row))))
            .as(
                "%s returns as its key's only row, under a new key after a snapshot, but %s",
                row, change)
            .isTrue();
      } else {
        assertThat(
                held.contains(row.with(Row.DELETED, "true"))
                    || layouts.stream().anyMatch(layout -> goesOn(row, layout)))
            .as("%s is marked or updated, but %s", row, change)
            .isTrue();
      }
    }
  }

  private boolean returned(Row row, Multiset<Row> before, Layout layout) {
    Row key = row.identity(layout);
    return before.stream().filter(other -> other.identity(layout).equals(key)).count() == 1
        && goesOn(row, layout);
  }

  /** Whether a live row has this one's key and its user's value. */
  private boolean goesOn(Row row, Layout layout) {
    return held.stream()
        .filter(now -> now.current() && now.identity(layout).equals(row.identity(layout)))
        .anyMatch(now -> now.only(Set.of(Row.NOTE)).equals(row.only(Set.of(Row.NOTE))));
  }
}
