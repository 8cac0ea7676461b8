package dev.snowmelt.plan;

import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Stops a table that may hold protected data under another name. It judges by names alone, for
 * every table on every run, so the order of calls decides nothing and no request can waive it.
 */
final class ProtectionGuard {

  private final Survey survey;
  private final ProtectedNames protectedNames;

  ProtectionGuard(CallContext context, Survey survey, TableStates states) {
    this.survey = survey;
    protectedNames = new ProtectedNames(context, survey, states);
  }

  /**
   * Why a table may not be copied in this layout, if it may not.
   *
   * @param live its columns in the source's order, which shows renames; empty to look for none
   */
  Optional<Decision.Unprotected> check(TableState state, Layout layout, List<SourceColumn> live) {
    TableId table = state.table();
    TableConfig config = survey.config(table);
    boolean neverCopied = state.synced() == null && !survey.destinations().wasCopied(table);
    Map<String, TableName> tagged =
        neverCopied ? protectedNames.taggedLike(table, layout) : Map.of();
    Map<Identifier, Identifier> formerNames = formerNames(state, live);

    Map<Identifier, String> suspects = new LinkedHashMap<>();
    for (Column column : layout.columns()) {
      Identifier name = column.source().name();
      if (!column.hashed() && !config.allowed().mentions(name)) {
        suspicion(name, formerNames.get(name), tagged.get(name.folded()))
            .ifPresent(why -> suspects.put(name, why));
      }
    }
    Optional<String> filtered =
        config.overlay().where().isEmpty() && !config.overlay().everyRow()
            ? protectedNames.filteredLike(table, layout, neverCopied)
            : Optional.empty();
    if (suspects.isEmpty() && filtered.isEmpty()) {
      return Optional.empty();
    }
    ErrorInfo error = ProtectionAdvice.error(table, suspects, filtered);
    return Optional.of(
        new Decision.Unprotected(
            table, List.copyOf(suspects.keySet()), filtered.isPresent(), error));
  }

  /** Why a column that has no rule may hold protected values, if it may. */
  private Optional<String> suspicion(
      Identifier column, @Nullable Identifier formerName, @Nullable TableName taggedIn) {
    if (formerName != null) {
      return Optional.of("may be the protected column " + formerName + ", renamed");
    }
    if (taggedIn != null) {
      return Optional.of("has a policy tag in " + taggedIn + ", which this table looks like");
    }
    return protectedNames
        .ruleFor(column)
        .map(rule -> "is named like the protected column " + rule)
        .or(
            () ->
                protectedNames
                    .misspeltRuleFor(column)
                    .map(rule -> "may be meant by *." + rule + ", which matches no column"));
  }

  /** For each new column that may be a protected one renamed, the name that it may have had. */
  private Map<Identifier, Identifier> formerNames(TableState state, List<SourceColumn> live) {
    SyncedTable synced = state.synced();
    if (synced == null) {
      return Map.of();
    }
    Set<Identifier> stored = synced.layout().sourceNames();
    List<Identifier> names = Lists.transform(live, SourceColumn::name);
    List<Identifier> added = names.stream().filter(name -> !stored.contains(name)).toList();
    if (added.isEmpty()) {
      return Map.of();
    }
    TableConfig config = survey.config(state.table());
    boolean sameTable =
        survey.listed(state.table()).isPresent()
            && synced.watermark().sameTable(survey.watermark(state.table()));
    Map<Identifier, List<Identifier>> addedBefore =
        sameTable ? synced.layout().newColumnsBefore(live) : Map.of();
    Set<Identifier> renamed = renamedInPlace(synced.layout(), live);
    Map<Identifier, Identifier> former = new HashMap<>();
    for (Identifier old : new TreeSet<>(stored)) {
      if (config.excluded().mentions(old) || config.hashed().mentions(old)) {
        List<Identifier> suspects =
            names.contains(old)
                ? addedBefore.getOrDefault(old, List.of()).stream()
                    .filter(not(renamed::contains))
                    .toList()
                : added;
        suspects.forEach(name -> former.putIfAbsent(name, old));
      }
    }
    return former;
  }

  /** The columns that have the place and the type of an unprotected one that has vanished. */
  private static Set<Identifier> renamedInPlace(Layout stored, List<SourceColumn> live) {
    Set<Identifier> names = live.stream().map(SourceColumn::name).collect(toSet());
    List<SourceColumn> copied =
        live.stream().filter(column -> !stored.excludes(column.name())).toList();
    Set<Identifier> renamed = new HashSet<>();
    Streams.forEachPair(
        stored.columns().stream(),
        copied.stream(),
        (was, now) -> {
          if (!was.hashed()
              && !names.contains(was.source().name())
              && was.source().type().equals(now.type())) {
            renamed.add(now.name());
          }
        });
    return renamed;
  }
}
