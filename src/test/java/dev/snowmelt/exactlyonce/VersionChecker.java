package dev.snowmelt.exactlyonce;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import dev.snowmelt.state.Batch;
import dev.snowmelt.table.WriteMode;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Checks that the versions of a HISTORY table never overlap, vanish or double. */
final class VersionChecker {
  private final Supplier<List<Multiset<Row>>> snapshots;
  private Multiset<Row> versions = HashMultiset.create();
  private boolean otherModeApplied;

  VersionChecker(Supplier<List<Multiset<Row>>> snapshots) {
    this.snapshots = snapshots;
  }

  void beforeApplying(Batch batch) {
    otherModeApplied |= batch.layout().writeMode() != WriteMode.HISTORY;
  }

  /** Takes these rows as they are, since somebody else has changed or dropped the table. */
  void accept(Multiset<Row> rows) {
    versions = HashMultiset.create(Multisets.filter(rows, row -> row.has(Row.VALID_FROM)));
  }

  /** Checks what at most one batch has done. Gives the time that it wrote, if it wrote any. */
  Optional<Instant> check(Multiset<Row> rows) {
    Multiset<Row> before = versions;
    accept(rows);
    if (versions.equals(before)) {
      return Optional.empty();
    }
    if (versions.isEmpty() && otherModeApplied) {
      assertThat(snapshots.get())
          .as("snapshots of %s", before)
          .anyMatch(kept -> Multisets.containsOccurrences(kept, before));
      return Optional.empty();
    }
    String change = "the versions went from " + before + " to " + versions;
    Multiset<Row> added = Multisets.difference(versions, before);
    List<Row> closed = added.stream().filter(row -> row.has(Row.VALID_TO)).toList();
    List<Row> opened = added.stream().filter(row -> !row.has(Row.VALID_TO)).toList();
    assertThat(
            HashMultiset.create(Lists.transform(closed, row -> row.without(Set.of(Row.VALID_TO)))))
        .as("a version may only be closed, but %s", change)
        .isEqualTo(Multisets.difference(before, versions));
    assertThat(versions.stream().filter(row -> !row.has(Row.VALID_TO)).map(Row::key))
        .as("a key has one current version, but %s", change)
        .doesNotHaveDuplicates();
    assertThat(Collections.disjoint(contents(opened), contents(closed)))
        .as("an unchanged row gets no new version, but %s", change)
        .isTrue();
    Set<Instant> written =
        Stream.concat(times(closed, Row.VALID_TO), times(opened, Row.VALID_FROM)).collect(toSet());
    assertThat(written).as("a batch writes one time, but %s", change).hasSize(1);
    Instant time = written.iterator().next();
    assertThat(Stream.concat(times(before, Row.VALID_FROM), times(before, Row.VALID_TO)))
        .as("time goes forward, but %s", change)
        .allMatch(time::isAfter);
    return Optional.of(time);
  }

  private static List<Row> contents(List<Row> rows) {
    return Lists.transform(rows, row -> row.without(Set.of(Row.VALID_FROM, Row.VALID_TO)));
  }

  private static Stream<Instant> times(Collection<Row> rows, String column) {
    return rows.stream()
        .filter(row -> row.has(column))
        .map(row -> Instant.parse(row.values().get(column)));
  }
}
