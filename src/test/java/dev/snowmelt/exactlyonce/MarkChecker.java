package dev.snowmelt.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import java.util.List;
import java.util.function.Supplier;

/**
 * Checks that a SOFT_DELETE table has one row for each key that it ever had, and that a marked row
 * keeps its values.
 */
final class MarkChecker {
  private final Supplier<List<Multiset<Row>>> snapshots;
  private Multiset<Row> held = HashMultiset.create();

  /**
   * What the last batch left, which a snapshot holds if others changed the table after it was
   * taken.
   */
  private Multiset<Row> written = HashMultiset.create();

  MarkChecker(Supplier<List<Multiset<Row>>> snapshots) {
    this.snapshots = snapshots;
  }

  /** Takes these rows as they are, since somebody else has changed or dropped the table. */
  void accept(Multiset<Row> rows) {
    held = HashMultiset.create(Multisets.filter(rows, row -> row.has(Row.DELETED)));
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
    assertThat(held.stream().map(Row::key))
        .as("each key keeps one row, but %s", change)
        .doesNotHaveDuplicates()
        .containsAll(before.stream().map(Row::key).toList());
    assertThat(before.stream().map(row -> row.with(Row.DELETED, "true")))
        .as("a marked row has its last values, but %s", change)
        .containsAll(held.stream().filter(Row::marked).toList());
  }
}
