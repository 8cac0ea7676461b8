package dev.snowmelt.plan.survey;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import com.google.common.collect.Multimap;
import com.google.common.collect.Multimaps;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.Lazy;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.Admission;
import dev.snowmelt.plan.naming.DestinationNames;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.DestinationTable;
import dev.snowmelt.spi.SideTable;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.KeptRows;
import dev.snowmelt.state.Owner;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The BigQuery side of a survey. Each dataset is listed at most once. */
public final class Destinations {
  /** With more datasets than this, an idle run lists them in {@link Rotation}. */
  private static final int ALWAYS_LISTED = 10;

  private final CallContext context;
  private final DatasetListings listings;
  private final DestinationNames names;
  private final Map<List<String>, List<TableId>> claims = new HashMap<>();
  private final Map<DatasetName, Multimap<String, String>> foreignTables =
      new ConcurrentHashMap<>();
  private final Lazy<Set<String>> liveTransfers;

  /** The tables whose unfinished batch may take a snapshot after their dataset is listed. */
  private final Set<TableId> withBatch;

  Destinations(
      CallContext context,
      DatasetListings listings,
      Map<TableId, TableConfig> configs,
      Set<TableId> matched,
      TableStates states) {
    this.context = context;
    this.listings = listings;
    withBatch =
        states.all().stream()
            .filter(state -> state.batch() != null)
            .map(TableState::table)
            .collect(toSet());
    liveTransfers =
        new Lazy<>(() -> context.transferIds().get().stream().map(Owner::label).collect(toSet()));
    names = new DestinationNames(context.transfer(), configs, states::of, this::owns);
    matched.forEach(
        table -> claims.computeIfAbsent(claim(table), key -> new ArrayList<>()).add(table));
    Set<DatasetName> datasets = matched.stream().map(names::dataset).collect(toSet());
    if (datasets.size() <= ALWAYS_LISTED) {
      datasets.forEach(listings::start);
    }
  }

  /**
   * The transfer's label does not count, so that names outlast a takeover. A dataset that cannot be
   * listed fails its own tables later, and no others.
   */
  private boolean owns(TableId table, DatasetName dataset, TableName name) {
    return listings
        .ifReadable(dataset)
        .map(listed -> listed.tables().get(name.text()))
        .map(DestinationTable::owner)
        .map(Owner::table)
        .equals(Optional.of(owner(table).table()));
  }

  private List<String> claim(TableId table) {
    return claim(dataset(table), name(table).text());
  }

  private static List<String> claim(DatasetName dataset, String name) {
    return List.of(dataset.id(), name.toLowerCase(Locale.ROOT));
  }

  private Owner owner(TableId table) {
    return Owner.of(context.transfer().id(), table);
  }

  public DatasetName dataset(TableId table) {
    return names.dataset(table);
  }

  public TableName name(TableId table) {
    return names.name(table);
  }

  public boolean datasetExists(TableId table) {
    return listings.of(dataset(table)).isPresent();
  }

  public BatchLocations locations(TableId table) {
    return listings.locations(dataset(table));
  }

  /** What the dataset had under the table's name when it was listed. */
  public Optional<DestinationTable> listed(TableId table) {
    return listings.of(dataset(table)).map(dataset -> dataset.tables().get(name(table).text()));
  }

  /** Another tool's table whose name is this table's but for case and underscores. */
  public Optional<String> lookalike(TableId table) {
    return foreignTables
        .computeIfAbsent(dataset(table), this::foreignTablesByFoldedName)
        .get(Identifier.fold(name(table).text()))
        .stream()
        .findFirst();
  }

  private Multimap<String, String> foreignTablesByFoldedName(DatasetName dataset) {
    Set<String> taken =
        claims.values().stream()
            .flatMap(List::stream)
            .filter(table -> dataset(table).equals(dataset))
            .map(table -> name(table).text())
            .collect(toSet());
    return Multimaps.index(
        Maps.filterValues(tablesIn(dataset), found -> found.ordinary() && found.owner() == null)
            .keySet()
            .stream()
            .filter(name -> !taken.contains(name))
            .toList(),
        Identifier::fold);
  }

  /** Reads the destination as it is now. */
  public Destination.Target target(TableId table) {
    return context.bigQuery().target(locations(table), name(table));
  }

  /** The same, if an ordinary table was listed under its name. */
  public Optional<Destination.Target> existingTarget(TableId table) {
    return listed(table).filter(DestinationTable::ordinary).map(found -> target(table));
  }

  /** Whether this run has listed the table's dataset, or is doing so. */
  public boolean isListed(TableId table) {
    return listings.started(dataset(table));
  }

  public boolean intact(TableState state, Optional<DestinationTable> destination) {
    TableId table = state.table();
    SyncedTable synced = state.synced();
    return synced != null
        && destination
            .filter(found -> found.holds(synced, dataset(table), name(table), owner(table)))
            .isPresent();
  }

  /**
   * The stored snapshots, corrected by the dataset's listing if there is one. The user may have
   * deleted some, and lost state or an earlier release has left others unrecorded.
   */
  public KeptRows existing(SyncedTable synced) {
    if (!listings.started(synced.dataset())
        || withBatch.contains(synced.watermark().source().id())) {
      return synced.kept();
    }
    SortedMap<String, DestinationTable> listed = tablesIn(synced.dataset());
    return synced
        .kept()
        .existing(name -> listed.containsKey(name.text()))
        .plusListed(snapshots(synced.dataset(), synced.layout().destination()), synced.layout());
  }

  /** A destination's snapshots and kept tables, of whichever transfer, oldest first. */
  public List<TableName> snapshots(DatasetName dataset, TableName destination) {
    SortedMap<String, TableName> byId = new TreeMap<>();
    for (SideTable kind : List.of(SideTable.SNAPSHOT, SideTable.KEPT)) {
      ids(kind, dataset, destination).forEach(id -> byId.put(id, kind.of(destination, id)));
    }
    return List.copyOf(byId.values());
  }

  /** The ids of the destination's swaps that were listed between their two renames, or before. */
  public List<String> unfinishedSwaps(Batch batch) {
    return ids(SideTable.REPLACEMENT, batch.locations().dataset(), batch.layout().destination());
  }

  private List<String> ids(SideTable kind, DatasetName dataset, TableName destination) {
    String prefix = kind.of(destination, "").text();
    return tablesIn(dataset).subMap(prefix, prefix + Character.MAX_VALUE).entrySet().stream()
        .filter(found -> found.getValue().ordinary() == (kind != SideTable.SNAPSHOT))
        .map(Map.Entry::getKey)
        .flatMap(name -> kind.idIn(name).filter(name.substring(prefix.length())::equals).stream())
        .toList();
  }

  private SortedMap<String, DestinationTable> tablesIn(DatasetName dataset) {
    return listings.of(dataset).map(Destination.Dataset::tables).orElseGet(TreeMap::new);
  }

  /** The tables in a dataset that this transfer has written, or is about to take over. */
  public List<TableName> ownTables(DatasetName dataset) {
    String label = Owner.label(context.transfer().id());
    return listings.ifReadable(dataset).stream()
        .flatMap(listed -> listed.tables().entrySet().stream())
        .filter(found -> found.getValue().ordinary())
        .filter(
            found ->
                Stream.of(SideTable.values()).allMatch(kind -> kind.idIn(found.getKey()).isEmpty()))
        .filter(
            found ->
                claims.containsKey(claim(dataset, found.getKey()))
                    || Optional.ofNullable(found.getValue().owner())
                        .filter(owner -> owner.transfer().equals(label))
                        .isPresent())
        .map(found -> new TableName(found.getKey()))
        .toList();
  }

  /** Whether the table has a destination with this transfer's labels. They outlast its state. */
  public boolean wasCopied(TableId table) {
    return listed(table).map(DestinationTable::owner).equals(Optional.of(owner(table)));
  }

  /** Why this transfer may not write to what has the table's name, if it may not. */
  public Optional<ErrorInfo> refusal(TableId table, Optional<DestinationTable> destination) {
    Comparator<? super String> order =
        listings
            .of(dataset(table))
            .<Comparator<? super String>>map(dataset -> dataset.tables().comparator())
            .orElse(Comparator.<String>naturalOrder());
    List<TableId> rivals =
        claims.getOrDefault(claim(table), List.of()).stream()
            .filter(other -> order.compare(name(other).text(), name(table).text()) == 0)
            .toList();
    if (rivals.size() > 1
        && !destination.map(DestinationTable::owner).equals(Optional.of(owner(table)))) {
      return Optional.of(
          ErrorCode.INVALID_CONFIG.error(
              "The tables %s would all be written to %s: give them different names in the schema file.",
              rivals, name(table)));
    }
    return destination.flatMap(
        found ->
            Admission.ownership(
                context.transfer(), liveTransfers::get, dataset(table), name(table), found));
  }
}
