package dev.snowmelt.exactlyonce;

import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.snowmelt.state.Scope;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.range.Ranges;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A row's values by column. A NULL is left out, so adding an empty column changes no row. */
record Row(Map<String, String> values) {
  static final String KEY = "ID";

  /** The date by which the destination may be partitioned. */
  static final String DAY = "D";

  static final String VALID_FROM = "_valid_from";
  static final String VALID_TO = "_valid_to";
  static final String DELETED = "_deleted";

  /** A column that a user adds to the destination. */
  static final String NOTE = "note";

  Row {
    values = ImmutableSortedMap.copyOf(values);
  }

  String key() {
    return values.getOrDefault(KEY, "");
  }

  /** The values by which a layout finds the row: its key's, or with no key all that it copies. */
  Row identity(Layout layout) {
    return only(
        Lists.transform(
            layout.key().isEmpty() ? layout.columns() : layout.keyColumns(),
            column -> column.name().text()));
  }

  /** The position of a number, or of the date in days. Empty for NULL. */
  Optional<BigInteger> position(Identifier column) {
    return Optional.ofNullable(values.get(column.text()))
        .map(
            value ->
                column.text().equals(DAY)
                    ? BigInteger.valueOf(
                        ChronoUnit.DAYS.between(LocalDate.of(1, 1, 1), LocalDate.parse(value)))
                    : new BigInteger(value));
  }

  /** The key of the row's range. */
  String range(Ranges by) {
    return position(by.column()).map(at -> by.keyOf(at).toString()).orElse("");
  }

  /** Whether a full copy of this scope moves the row. */
  boolean isIn(Scope scope) {
    return scope instanceof Scope.SomeRanges some
        ? some.selection()
            .selects()
            .test(
                position(some.selection().column()).map(BigInteger::toString).orElse(Ranges.NULLS))
        : scope.whole();
  }

  /** Empty for NULL. */
  String day() {
    return values.getOrDefault(DAY, "");
  }

  boolean marked() {
    return "true".equals(values.get(DELETED));
  }

  /** False for a closed version and for a row that is marked as deleted. */
  boolean current() {
    return !has(VALID_TO) && !marked();
  }

  boolean has(String column) {
    return values.containsKey(column);
  }

  Row only(Collection<String> columns) {
    return new Row(Maps.filterKeys(values, columns::contains));
  }

  Row with(String column, String value) {
    Map<String, String> changed = new HashMap<>(values);
    changed.put(column, value);
    return new Row(changed);
  }

  Row without(Set<String> columns) {
    return Collections.disjoint(columns, values.keySet())
        ? this
        : new Row(Maps.filterKeys(values, column -> !columns.contains(column)));
  }

  @Override
  public String toString() {
    return values.toString();
  }
}
