package dev.snowmelt.plan;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.Lazy;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.Spelling;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** What a transfer protects, by name. Each part is worked out once, when a table first needs it. */
final class ProtectedNames {
  /**
   * A table that has a filter.
   *
   * @param reads the folded names of the filter's columns
   * @param known false if the table's other columns are neither in the source nor stored
   */
  private record Filtered(String table, Set<String> reads, boolean known) {}

  /** A destination, with the folded source names of its columns that have a policy tag. */
  private record Tagged(TableName table, Lazy<Set<String>> columns) {}

  private final CallContext context;
  private final Survey survey;
  private final TableStates states;
  private final Lazy<Map<String, String>> rules = new Lazy<>(this::findRules);
  private final Lazy<List<String>> unmatchedRules = new Lazy<>(this::findUnmatchedRules);
  private final Map<Identifier, Optional<String>> typos = new ConcurrentHashMap<>();
  private final Lazy<Lookalikes<Filtered>> filters = new Lazy<>(this::findFilters);
  private final Map<String, String> filteredByName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Lazy<Lookalikes<Tagged>> destinations = new Lazy<>(this::findDestinations);

  ProtectedNames(CallContext context, Survey survey, TableStates states) {
    this.context = context;
    this.survey = survey;
    this.states = states;
  }

  /** A {@code TABLE.COLUMN} rule whose column is alike to this one. */
  Optional<String> ruleFor(Identifier column) {
    return Optional.ofNullable(rules.get().get(column.folded()));
  }

  /** A {@code *.COLUMN} rule that matches no column, and may be a typo for this one. */
  Optional<String> misspeltRuleFor(Identifier column) {
    List<String> unmatched = unmatchedRules.get();
    return typos.computeIfAbsent(
        column,
        name ->
            unmatched.stream()
                .filter(rule -> Spelling.close(Identifier.fold(rule), name.folded()))
                .findFirst());
  }

  /** A filtered table that this one may be a copy of. */
  Optional<String> filteredLike(TableId table, Layout layout, boolean neverCopied) {
    Set<String> columns = folded(layout.allSources());
    return filters.get().of(columns).stream()
        .filter(other -> columns.containsAll(other.reads()) && (other.known() || neverCopied))
        .map(Filtered::table)
        .min(Comparator.naturalOrder())
        // An entry passes from its table to a new one that has the entry's exact spelling.
        .or(() -> Optional.ofNullable(filteredByName.get(table.text())));
  }

  /**
   * The policy-tagged columns of the destinations that a table may be a copy of, by folded name.
   */
  Map<String, TableName> taggedLike(TableId table, Layout layout) {
    Map<String, TableName> tagged = new HashMap<>();
    for (Tagged other : destinations.get().of(folded(layout.allSources()))) {
      other.columns().get().forEach(column -> tagged.putIfAbsent(column, other.table()));
    }
    if (!tagged.isEmpty()) {
      tagged.keySet().removeAll(taggedIn(survey.destinations().target(table), layout.columns()));
    }
    return tagged;
  }

  private Map<String, String> findRules() {
    Map<String, String> found = new HashMap<>();
    for (TableConfig config : new TreeMap<>(survey.configs()).values()) {
      Iterables.concat(config.excluded().named(), config.hashed().named())
          .forEach(name -> found.putIfAbsent(Identifier.fold(name), config.table() + "." + name));
    }
    return found;
  }

  private List<String> findUnmatchedRules() {
    Map<String, String> unmatched = new TreeMap<>();
    context
        .transfer()
        .tableConfigs()
        .protectedEverywhere()
        .forEach(name -> unmatched.put(Identifier.fold(name), name));
    survey.matched().stream()
        .takeWhile(table -> !unmatched.isEmpty())
        .forEach(table -> columnsOf(table).forEach(unmatched::remove));
    return List.copyOf(unmatched.values());
  }

  private Lookalikes<Filtered> findFilters() {
    var found = new Lookalikes<Filtered>();
    for (TableConfig config : survey.configs().values()) {
      if (!config.overlay().where().isEmpty()) {
        TableId table = config.table();
        Set<String> reads = config.overlay().filterColumns();
        Set<String> columns = columnsOf(table);
        if (!columns.containsAll(reads)) { // Another table has taken its name.
          SyncedTable synced = states.of(table).synced();
          columns = synced == null ? Set.of() : folded(synced.layout().allSources());
        }
        found.add(
            new Filtered(table.text(), reads, !columns.isEmpty()), Sets.union(columns, reads));
        filteredByName.put(table.text(), table.text());
      }
    }
    for (Overlay entry : survey.unbuilt().entries()) {
      found.add(
          new Filtered(entry.tableText(), entry.filterColumns(), false), entry.filterColumns());
    }
    return found;
  }

  /** Tags are read only for a lookalike. A destination that has no state is read at once. */
  private Lookalikes<Tagged> findDestinations() {
    var found = new Lookalikes<Tagged>();
    SetMultimap<DatasetName, TableName> stored = HashMultimap.create();
    for (SyncedTable synced :
        states.all().stream().map(TableState::synced).filter(Objects::nonNull).toList()) {
      Layout layout = synced.layout();
      stored.put(synced.dataset(), layout.destination());
      var tags =
          new Lazy<>(
              () -> taggedIn(read(synced.dataset(), layout.destination()), layout.columns()));
      found.add(new Tagged(layout.destination(), tags), folded(layout.allSources()));
    }
    for (DatasetName dataset :
        survey.matched().stream().map(survey.destinations()::dataset).collect(toSet())) {
      for (TableName name : survey.destinations().ownTables(dataset)) {
        if (!stored.containsEntry(dataset, name)) {
          Destination.Target target = read(dataset, name);
          Set<String> tags = foldAll(target.taggedColumns());
          found.add(
              new Tagged(name, new Lazy<>(() -> tags)), foldAll(target.columnTypes().keySet()));
        }
      }
    }
    return found;
  }

  private Destination.Target read(DatasetName dataset, TableName name) {
    return context.bigQuery().target(BatchLocations.of(context.transfer(), dataset, ""), name);
  }

  private static Set<String> taggedIn(Destination.Target target, List<Column> columns) {
    Set<String> tagged = target.taggedColumns();
    return columns.stream()
        .filter(column -> tagged.contains(ColumnName.fold(column.name().text())))
        .map(column -> column.source().name().folded())
        .collect(toSet());
  }

  /** Empty if they are not known. A broken view has none, and must not stop the other tables. */
  private Set<String> columnsOf(TableId table) {
    try {
      return folded(
          survey
              .knownColumns(states.of(table))
              .or(() -> survey.listed(table).map(listed -> survey.columns(table)))
              .orElse(List.of()));
    } catch (TransferException e) {
      if (e.isRetryable()) {
        throw e;
      }
      return Set.of();
    }
  }

  private static Set<String> folded(List<SourceColumn> columns) {
    return columns.stream().map(column -> column.name().folded()).collect(toSet());
  }

  private static Set<String> foldAll(Set<String> names) {
    return names.stream().map(Identifier::fold).collect(toSet());
  }
}
