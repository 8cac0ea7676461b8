package dev.snowmelt.plan.protection;

import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.mapping.ColumnRule;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Decides whether a column's name and kind of type make it a suspect, in whatever table it is. It
 * is a pure function.
 *
 * @param named the rules for one table, each with its entry as {@code TABLE.COLUMN}
 * @param everywhere the rules for every table
 * @param kindsCovered the kinds of the columns that one of the latter covers, in any table
 */
public record SuspectNames(
    Map<ColumnRule, String> named,
    List<ColumnRule> everywhere,
    Function<ColumnRule, Set<SourceType.Kind>> kindsCovered) {

  /** Why a column that has no rule may hold protected values, if it may. */
  public Optional<String> why(SourceColumn column) {
    Identifier name = column.name();
    String folded = name.folded();
    return named.entrySet().stream()
        .filter(rule -> rule.getKey().covers(name, folded))
        .findFirst()
        .map(rule -> "is named like the protected column " + rule.getValue())
        .or(
            () ->
                everywhere.stream()
                    .flatMap(rule -> why(column, folded, rule).stream())
                    .findFirst());
  }

  private Optional<String> why(SourceColumn column, String folded, ColumnRule rule) {
    if (rule.hasWordsIn(column.name(), folded) && canHold(column.type().kind(), rule)) {
      return Optional.of("has the words of the rule *." + rule.written() + " in its name");
    }
    return rule.mayBeTypoFor(column.name(), folded) && kindsCovered.apply(rule).isEmpty()
        ? Optional.of("may be meant by *." + rule.written() + ", which matches no column")
        : Optional.empty();
  }

  /** Looking up what a rule covers can cost requests, which a column that holds anything spares. */
  private boolean canHold(SourceType.Kind kind, ColumnRule rule) {
    return ProtectionRules.canHold(kind, SourceType.Kind.TEXT)
        || kindsCovered.apply(rule).stream()
            .anyMatch(value -> ProtectionRules.canHold(kind, value));
  }
}
