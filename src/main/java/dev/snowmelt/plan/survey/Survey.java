package dev.snowmelt.plan.survey;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.spi.Source;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.state.Watermark;
import dev.snowmelt.state.usage.Rates;
import dev.snowmelt.table.Comments;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.mapping.TableConfig;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Both sides at one moment, seen without a warehouse or a BigQuery job.
 *
 * @param start Snowflake's clock before anything was read
 * @param end where every new batch ends
 * @param settledAt when all commits up to the end are visible, by the call's elapsed time
 * @param matched the source's tables that match the patterns, whether or not the call is about them
 * @param known the tables that match the patterns or have a stored state
 * @param selected the tables that the call is about, including those that only the stored state has
 * @param configs of every table that is in the source or has a stored state
 */
public record Survey(
    CallContext context,
    StateStore.StoredTransfer stored,
    Source.Session catalog,
    Instant start,
    Instant end,
    Duration settledAt,
    Map<TableId, Source.Listed> listed,
    Set<TableId> matched,
    Set<TableId> known,
    Set<TableId> selected,
    Map<TableId, TableConfig> configs,
    UnbuiltEntries unbuilt,
    Map<TableId, String> tokens,
    SourceColumns columnCatalog,
    DatasetListings listings,
    Destinations destinations)
    implements AutoCloseable {

  /**
   * Surveys in a new session. The states must have been read before: then whatever is decided from
   * the survey can only be stored if no other call has moved the table since.
   *
   * @param stored the transfer's state, read before the survey began
   */
  public static Survey take(
      CallContext context,
      StateStore.StoredTransfer stored,
      TableStates states,
      Selection selection) {
    var listings = new DatasetListings(context);
    Source.Session catalog = context.openSource();
    try {
      List<String> problems = new ArrayList<>();
      Survey survey = take(context, stored, states, selection, catalog, listings, problems);
      if (!problems.isEmpty()) {
        throw new InvalidInputException(problems);
      }
      listings.requireShared();
      return survey;
    } catch (RuntimeException e) {
      catalog.close();
      throw e;
    }
  }

  /** Surveys in this session; {@code problems} receives what is wrong with the configuration. */
  public static Survey take(
      CallContext context,
      StateStore.StoredTransfer stored,
      TableStates states,
      Selection selection,
      Source.Session catalog,
      DatasetListings listings,
      List<String> problems) {

    Transfer transfer = context.transfer();
    if (!transfer.tableConfigs().hashes().isEmpty()) {
      requireNonNull(transfer.salt().get()); // Refuses a missing salt before any table is changed.
    }
    Instant start = catalog.clock();
    Map<TableId, Source.Listed> listed =
        catalog.tables().stream()
            .collect(toMap(found -> found.table().id(), found -> found, (first, last) -> last));
    Set<TableId> matched =
        new TreeSet<>(
            Maps.filterValues(listed, found -> transfer.includes(found.table())).keySet());
    Map<TableId, TableConfig> configs =
        transfer
            .tableConfigs()
            .resolve(Sets.union(listed.keySet(), states.names()).immutableCopy(), problems);
    var unbuilt = new UnbuiltEntries(transfer, configs, matched);
    problems.addAll(unbuilt.problems());
    if (matched.isEmpty()
        && states.all().stream()
            .allMatch(state -> state.synced() == null && state.batch() == null)) {
      problems.add(SurveyNotes.nothingMatches(transfer, listed.keySet()));
    }
    Set<TableId> known = Sets.union(matched, states.names()).immutableCopy();
    Set<TableId> selected = new TreeSet<>(selection.of(known));
    Map<TableId, String> tokens =
        catalog.tokens(
            selected.stream()
                .filter(
                    id ->
                        matched.contains(id)
                            && requireNonNull(listed.get(id)).table().tokenTrusted())
                .toList());
    var columns = new SourceColumns(catalog, states);
    // Commit times may stray from the clock by the settle time, and bounds are whole milliseconds.
    // So all that the tokens reflect lies before the end, and is visible one settle time after it.
    Duration settle = transfer.timing().settle();
    Instant end = catalog.clock().plus(settle).truncatedTo(ChronoUnit.MILLIS).plusMillis(1);
    Duration settledAt = context.platform().elapsed().plus(settle.multipliedBy(2)).plusMillis(2);
    var destinations = new Destinations(context, listings, configs, matched, states);
    return new Survey(
        context,
        stored,
        catalog,
        start,
        end,
        settledAt,
        listed,
        matched,
        known,
        selected,
        configs,
        unbuilt,
        tokens,
        columns,
        listings,
        destinations);
  }

  /**
   * When the call began, by the state store's clock. The survey saw all that was committed before.
   */
  public Instant calledAt() {
    return stored.now();
  }

  public TransferState transferState() {
    return stored.state();
  }

  /** When a table was last found current, by the same clock. */
  public Instant currentAt(TableState state) {
    return stored.state().currentAt(state);
  }

  /** A session that sees every commit up to the end. Opening it has to wait for that. */
  public Source.Session openSettled() {
    Duration wait = settledAt.minus(context.platform().elapsed());
    if (!wait.isNegative()) {
      context.deadline().pause(wait);
    }
    return context.openSource();
  }

  /** Whether the settings select a table, as the source lists it now or else as it was copied. */
  public boolean includes(TableState state) {
    return listed.containsKey(state.table())
        ? matched.contains(state.table())
        : state.includedIn(context.transfer());
  }

  /** The selected tables that are in the source and the patterns. */
  public List<SourceTable> tables() {
    return selected.stream().map(this::table).flatMap(Optional::stream).toList();
  }

  public Optional<SourceTable> table(TableId id) {
    return listed(id).map(Source.Listed::table).filter(table -> matched.contains(id));
  }

  /** A table of the source, whether or not the patterns match it. */
  public Optional<Source.Listed> listed(TableId id) {
    return Optional.ofNullable(listed.get(id));
  }

  public TableConfig config(TableId table) {
    return requireNonNull(configs.get(table));
  }

  public String configDigest(TableId table) {
    return context.transfer().configDigest(config(table));
  }

  /** Where a new batch of a table in the source would end. */
  public Watermark watermark(TableId id) {
    Source.Listed table = listed(id).orElseThrow();
    return new Watermark(
        context.transfer().origin(id), table.table(), end, tokens.get(id), table.rows());
  }

  /** Asks Snowflake if the survey does not hold them. Empty if the table is gone. */
  public List<SourceColumn> columns(TableId table) {
    return columnCatalog.of(listed(table).orElseThrow().table()).list();
  }

  /**
   * A table's columns as far as they are known without a request: as listed, or else as stored,
   * unless it has been replaced since.
   */
  public Optional<List<SourceColumn>> knownColumns(TableState state) {
    return columnCatalog
        .known(state.table())
        .map(Source.Columns::list)
        .filter(list -> !list.isEmpty())
        .or(
            () ->
                Optional.ofNullable(state.synced())
                    .filter(
                        synced ->
                            listed(state.table()).isEmpty()
                                || synced.watermark().sameTable(watermark(state.table())))
                    .map(synced -> synced.layout().allSources()));
  }

  /** The table's comments, if its columns have been read. */
  public Optional<Comments> comments(TableId table) {
    return columnCatalog
        .known(table)
        .flatMap(
            known -> listed(table).map(found -> new Comments(found.comment(), known.comments())));
  }

  /** Asks Snowflake. The bucket is taken to be where the datasets are. */
  public Rates rates() {
    return catalog.rates(listings.requireShared().location());
  }

  @Override
  public void close() {
    catalog.close();
  }
}
