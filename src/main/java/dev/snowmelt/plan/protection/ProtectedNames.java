package dev.snowmelt.plan.protection;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multimaps;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.Lazy;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.LastCopy;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.mapping.ColumnRule;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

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
  private final Lazy<SuspectNames> names = new Lazy<>(this::findRules);
  private final Map<SourceColumn, Optional<String>> suspicions = new ConcurrentHashMap<>();
  private final Lazy<SetMultimap<Identifier, SourceType.Kind>> kinds = new Lazy<>(this::findKinds);
  private final Lazy<Map<TableId, String>> views = new Lazy<>(this::findViews);
  private final Lazy<Lookalikes<Filtered>> filters = new Lazy<>(this::findFilters);
  private final Map<String, String> filteredByName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Lazy<Lookalikes<Tagged>> destinations = new Lazy<>(this::findDestinations);

  ProtectedNames(CallContext context, Survey survey, TableStates states) {
    this.context = context;
    this.survey = survey;
    this.states = states;
  }

  /** As {@link SuspectNames#why} gives it. */
  Optional<String> suspicion(SourceColumn column) {
    return suspicions.computeIfAbsent(column, names.get()::why);
  }

  /** Why a table that has no {@code where} may hold a filtered table's rows, if it may. */
  Optional<String> needsWhere(TableId table, Layout layout, boolean neverCopied) {
    return Optional.ofNullable(views.get().get(table))
        .or(
            () ->
                filteredLike(table, layout, neverCopied)
                    .map("looks like %s, which has a filter"::formatted));
  }

  /** A filtered table that this one may be a copy of. */
  private Optional<String> filteredLike(TableId table, Layout layout, boolean neverCopied) {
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

  private SuspectNames findRules() {
    Map<ColumnRule, String> named = new TreeMap<>(Comparator.comparing(ColumnRule::key));
    for (TableConfig config : new TreeMap<>(survey.configs()).values()) {
      for (String written : Iterables.concat(config.excluded().named(), config.hashed().named())) {
        // TABLE.* stands for that table's columns, and not for every name.
        List<String> columns =
            written.equals("*")
                ? everKnown(config.table()).map(column -> column.name().text()).toList()
                : List.of(written);
        columns.forEach(
            name -> named.putIfAbsent(ColumnRule.of(name), config.table() + "." + name));
      }
    }
    Map<ColumnRule, Set<SourceType.Kind>> covered = new ConcurrentHashMap<>();
    return new SuspectNames(
        named,
        context.transfer().tableConfigs().protectedEverywhere(),
        rule ->
            covered.computeIfAbsent(
                rule, key -> Set.copyOf(Multimaps.filterKeys(kinds.get(), rule::covers).values())));
  }

  /** Tables outside the patterns count too, where their columns cost no request. */
  private SetMultimap<Identifier, SourceType.Kind> findKinds() {
    SetMultimap<Identifier, SourceType.Kind> found = HashMultimap.create();
    survey.configs().keySet().stream()
        .flatMap(
            table ->
                survey.matched().contains(table)
                    ? everKnown(table)
                    : survey
                        .knownColumns(states.of(table))
                        .map(List::stream)
                        .orElseGet(() -> storedColumns(table).stream()))
        .forEach(column -> found.put(column.name(), column.type().kind()));
    return found;
  }

  private Map<TableId, String> findViews() {
    Set<TableId> filtered = new TreeSet<>();
    Map<TableId, String> definitions = new TreeMap<>();
    for (TableConfig config : survey.configs().values()) {
      if (!config.overlay().where().isEmpty()) {
        filtered.add(config.table());
      } else if (!config.hasWhere()) {
        survey
            .listed(config.table())
            .map(Source.Listed::definition)
            .ifPresent(text -> definitions.put(config.table(), text));
      }
    }
    survey.unbuilt().entries().stream()
        .filter(entry -> !entry.where().isEmpty())
        .forEach(entry -> filtered.add(TableId.of(entry.originalName())));
    return FilteredViews.find(filtered, definitions);
  }

  private Lookalikes<Filtered> findFilters() {
    var found = new Lookalikes<Filtered>();
    for (TableConfig config : survey.configs().values()) {
      if (!config.overlay().where().isEmpty()) {
        TableId table = config.table();
        Set<String> reads = config.overlay().filterColumns();
        Set<String> columns = folded(columnsOf(table));
        if (!columns.containsAll(reads)) { // Another table has taken its name.
          columns = folded(storedColumns(table));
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
    for (LastCopy copy :
        states.all().stream().flatMap(state -> state.lastCopy().stream()).toList()) {
      Layout layout = copy.layout();
      stored.put(copy.dataset(), layout.destination());
      var tags =
          new Lazy<>(() -> taggedIn(read(copy.dataset(), layout.destination()), layout.columns()));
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
  private List<SourceColumn> columnsOf(TableId table) {
    try {
      return survey
          .knownColumns(states.of(table))
          .or(() -> survey.listed(table).map(listed -> survey.columns(table)))
          .orElse(List.of());
    } catch (TransferException e) {
      if (e.isRetryable()) {
        throw e;
      }
      return List.of();
    }
  }

  private List<SourceColumn> storedColumns(TableId table) {
    return states.of(table).lastCopy().map(copy -> copy.layout().allSources()).orElse(List.of());
  }

  private Stream<SourceColumn> everKnown(TableId table) {
    return Stream.concat(columnsOf(table).stream(), storedColumns(table).stream());
  }

  private static Set<String> folded(List<SourceColumn> columns) {
    return columns.stream().map(column -> column.name().folded()).collect(toSet());
  }

  private static Set<String> foldAll(Set<String> names) {
    return names.stream().map(Identifier::fold).collect(toSet());
  }
}
