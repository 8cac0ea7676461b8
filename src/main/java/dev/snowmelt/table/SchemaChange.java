package dev.snowmelt.table;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * How a table's columns differ from an earlier layout's. Excluded columns do not count, unless the
 * filter reads them.
 *
 * @param differences one phrase each, for people
 * @param inPlace whether the rows already copied stay right, so that no full copy is needed
 * @param altersDestination whether the destination's columns must change too
 */
public record SchemaChange(List<String> differences, boolean inPlace, boolean altersDestination) {
  public static SchemaChange between(Layout before, Layout after) {
    List<String> breaking = refilledFilterColumns(before, after);
    if (before.columns().equals(after.columns())) {
      return new SchemaChange(List.copyOf(breaking), breaking.isEmpty(), false);
    }
    List<String> harmless = new ArrayList<>();
    for (Column was : before.columns()) {
      if (after.column(was.source().name()).isEmpty()) {
        breaking.add("dropped " + was.source().name());
      }
    }
    for (Column now : after.columns()) {
      SourceColumn source = now.source();
      Optional<Column> was = before.column(source.name());
      if (was.isPresent()) {
        compare(was.get(), now, harmless, breaking);
      } else {
        boolean empty = source.nullable() && !source.filled() && !now.required();
        (empty ? harmless : breaking).add("added " + source.name() + " " + source.type());
      }
    }
    // Snowflake adds columns at the end. A known name behind a new one, or out of its order, was
    // dropped and added again or renamed, and no longer holds the values that were copied.
    List<Identifier> order = names(after);
    List<Identifier> kept = names(before).stream().filter(order::contains).toList();
    if (breaking.isEmpty() && !order.subList(0, kept.size()).equals(kept)) {
      breaking.add("columns are now in the order " + order);
    }
    boolean inPlace = breaking.isEmpty();
    breaking.addAll(harmless);
    return new SchemaChange(
        List.copyOf(breaking), inPlace, !definitions(before).equals(definitions(after)));
  }

  /** An excluded column still decides which rows are copied, if the filter reads it. */
  private static List<String> refilledFilterColumns(Layout before, Layout after) {
    Set<Identifier> filtered =
        after.projection().filter().stream().map(Condition::column).collect(toSet());
    List<String> changes = new ArrayList<>();
    for (SourceColumn now : after.excluded()) {
      if (filtered.contains(now.name())
          && before.excluded().stream()
              .filter(was -> was.name().equals(now.name()))
              .anyMatch(was -> redefined(was, now) || movedBack(now.name(), before, after))) {
        changes.add("changed the values of " + now.name() + ", which the filter reads");
      }
    }
    return changes;
  }

  private static boolean redefined(SourceColumn was, SourceColumn now) {
    return !was.type().fitsIn(now.type())
        || was.nullable() != now.nullable()
        || (now.filled() && !was.filled())
        || !Objects.equals(now.formula(), was.formula());
  }

  /**
   * Only dropping a column and adding it again puts it behind more columns, or behind a later one.
   */
  private static boolean movedBack(Identifier column, Layout before, Layout after) {
    List<Identifier> was = before.allSources().stream().map(SourceColumn::name).toList();
    List<Identifier> now = after.allSources().stream().map(SourceColumn::name).toList();
    int from = was.indexOf(column);
    int to = now.indexOf(column);
    return !before.excludedAt().isEmpty()
        && (to > from || !Collections.disjoint(was.subList(from, was.size()), now.subList(0, to)));
  }

  private static List<String> definitions(Layout layout) {
    return layout.columns().stream().map(Column::definition).toList();
  }

  private static void compare(
      Column was, Column now, List<String> harmless, List<String> breaking) {
    SourceColumn old = was.source();
    SourceColumn source = now.source();
    if (!old.type().equals(source.type())) {
      boolean widened =
          old.type().fitsIn(source.type())
              && (was.type() == now.type() || was.type().widensTo(now.type()));
      (widened ? harmless : breaking)
          .add("retyped " + source.name() + " from " + old.type() + " to " + source.type());
    }
    if (source.nullable() && !old.nullable()) {
      harmless.add("dropped NOT NULL on " + source.name());
    } else if (!source.nullable() && old.nullable()) {
      breaking.add("set NOT NULL on " + source.name());
    }
    // Snowflake cannot give an existing column a constant default, so it was added anew.
    if (source.filled() && !old.filled()) {
      breaking.add("set a default on " + source.name());
    } else if (!Objects.equals(source.formula(), old.formula())) {
      breaking.add("changed the expression of " + source.name());
    }
  }

  private static List<Identifier> names(Layout layout) {
    return layout.sources().stream().map(SourceColumn::name).toList();
  }

  /**
   * For one and the same table, adds what the layouts cannot show: a column that now stands behind
   * a new, excluded one was added anew. A renamed excluded column looks alike, and does not count.
   */
  public SchemaChange plusReadded(Layout before, List<SourceColumn> live) {
    List<Identifier> names = live.stream().map(SourceColumn::name).toList();
    if (live.size() <= before.allSources().size()
        || !before.excluded().stream().map(SourceColumn::name).allMatch(names::contains)) {
      return this;
    }
    List<String> all = new ArrayList<>(differences);
    names(before).stream()
        .filter(before.newColumnsBefore(live)::containsKey)
        .forEach(name -> all.add("added " + name + " anew"));
    return new SchemaChange(
        List.copyOf(all), inPlace && all.size() == differences.size(), altersDestination);
  }

  public boolean isEmpty() {
    return differences.isEmpty();
  }
}
