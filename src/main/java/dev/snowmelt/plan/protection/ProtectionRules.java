package dev.snowmelt.plan.protection;

import static java.util.stream.Collectors.toCollection;

import com.google.common.collect.Iterators;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceType.Kind;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.mapping.ColumnRule;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of a table's columns may hold protected values although they have no rule. It is a
 * pure function.
 *
 * @param layout what the configuration makes of the source's columns now
 * @param before the layout last copied; null if there is none
 * @param rebuilt whether the source has been replaced since
 * @param tagged the folded names that have a policy tag in a destination that the table looks like
 * @param byName as {@link SuspectNames#why} gives it
 */
public record ProtectionRules(
    TableConfig config,
    Layout layout,
    @Nullable Layout before,
    boolean rebuilt,
    Map<String, TableName> tagged,
    Function<SourceColumn, Optional<String>> byName) {

  /**
   * A protected column that is gone, or whose name another column has taken.
   *
   * @param succeeded whether a new protected column stands in its place
   */
  private record Vanished(SourceColumn column, boolean succeeded) {}

  /** Each such column, in order, with the reason. */
  public Map<Identifier, String> suspects() {
    List<Vanished> vanished =
        before == null || before.equals(layout) ? List.of() : vanished(before);
    Set<Identifier> known = before == null || vanished.isEmpty() ? Set.of() : before.sourceNames();
    Map<Identifier, String> suspects = new LinkedHashMap<>();
    for (Column copied : layout.columns()) {
      SourceColumn column = copied.source();
      if (!copied.hashed() && !config.allowed().mentions(column.name())) {
        vanished.stream()
            .filter(gone -> mayBe(gone, column, !known.contains(column.name())))
            .findFirst()
            .map(gone -> "may be the protected column " + gone.column().name() + ", renamed")
            .or(() -> uncovered(column.name()))
            .or(() -> taggedElsewhere(column.name()))
            .or(() -> byName.apply(column))
            .ifPresent(why -> suspects.put(column.name(), why));
      }
    }
    return suspects;
  }

  /** Text and semi-structured columns can hold any value. Others hold only their own kind. */
  static boolean canHold(Kind column, Kind value) {
    return column == Kind.TEXT || column == Kind.VARIANT || family(column) == family(value);
  }

  private static Kind family(Kind kind) {
    return switch (kind) {
      case NUMBER, FLOAT, DECFLOAT -> Kind.NUMBER;
      case DATE, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ -> Kind.DATE;
      case GEOGRAPHY, GEOMETRY -> Kind.GEOGRAPHY;
      case TEXT, BINARY, BOOLEAN, TIME, VARIANT, VECTOR, UUID, UNKNOWN -> kind;
    };
  }

  /** A rebuild can also cast the value, so then a new column of any type may be it. */
  private boolean mayBe(Vanished gone, SourceColumn column, boolean isNew) {
    boolean holds = canHold(column.type().kind(), gone.column().type().kind());
    return isNew ? holds || rebuilt : holds && !gone.succeeded();
  }

  private List<Vanished> vanished(Layout stored) {
    List<SourceColumn> now = layout.allSources();
    Set<Identifier> known = stored.sourceNames();
    List<SourceColumn> successors =
        protectedIn(layout)
            .filter(column -> !known.contains(column.name()))
            .collect(toCollection(ArrayList::new));
    List<Vanished> vanished = new ArrayList<>();
    for (SourceColumn was : stored.allSources()) {
      if (config.protects(was.name())
          && now.stream()
              .noneMatch(is -> is.name().equals(was.name()) && inPlace(stored, was, is))) {
        Optional<SourceColumn> successor =
            successors.stream()
                .filter(is -> is.type().kind() == was.type().kind() && inPlace(stored, was, is))
                .findFirst();
        successor.ifPresent(successors::remove);
        vanished.add(new Vanished(was, successor.isPresent()));
      }
    }
    return vanished;
  }

  /**
   * Whether {@code is} may be the column {@code was}, going by its position. Snowflake adds columns
   * only at the end, so in one and the same table each column before it was before it already.
   * Excluded columns are passed over, since older layouts do not store their positions.
   */
  private boolean inPlace(Layout stored, SourceColumn was, SourceColumn is) {
    if (rebuilt) {
      return true;
    }
    Set<Identifier> oldNames = stored.sourceNames();
    Set<Identifier> names = layout.sourceNames();
    Iterator<SourceColumn> earlier =
        stored.allSources().stream().takeWhile(column -> !column.equals(was)).iterator();
    return layout.allSources().stream()
        .takeWhile(column -> !column.equals(is))
        .filter(column -> !stored.excludes(column.name()) && !layout.excludes(column.name()))
        .allMatch(
            column ->
                Iterators.any(
                    earlier,
                    old ->
                        oldNames.contains(column.name())
                            ? old.name().equals(column.name())
                            : !names.contains(old.name())
                                && old.type().kind() == column.type().kind()));
  }

  /** Up to release 0.3.0, a rule such as {@code *._SSN} also covered {@code SSN}. */
  private Optional<String> uncovered(Identifier column) {
    return Stream.of(config.excluded(), config.hashed())
        .flatMap(columns -> columns.everywhere().stream())
        .filter(rule -> rule.system() && Identifier.fold(rule.written()).equals(column.folded()))
        .filter(
            rule -> before != null && protectedIn(before).anyMatch(c -> c.name().equals(column)))
        .findFirst()
        .map(ColumnRule::written)
        .map("was withheld, but *.%s covers only names that begin with an underscore"::formatted);
  }

  private Optional<String> taggedElsewhere(Identifier column) {
    return Optional.ofNullable(tagged.get(column.folded()))
        .map("has a policy tag in %s, which this table looks like"::formatted);
  }

  private static Stream<SourceColumn> protectedIn(Layout layout) {
    return Stream.concat(
        layout.excluded().stream(),
        layout.columns().stream().filter(Column::hashed).map(Column::source));
  }
}
