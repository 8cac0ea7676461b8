package dev.snowmelt.plan;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.config.Call;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.spi.CallContext;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.DestinationTable;
import dev.snowmelt.spi.Lazy;
import dev.snowmelt.spi.Source;
import dev.snowmelt.spi.TableStates;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.LastFailure;
import dev.snowmelt.state.PendingRun;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.Watermark;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.mapping.TableConfig;
import dev.snowmelt.table.mapping.UnmappableException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Turns a survey and a table's stored state into what to do. The actions run, plan and check all
 * decide through it. It starts and stores nothing.
 */
public final class Planner {
  /** Longer than a rebuild that drops a table and then creates it or grants it again. */
  private static final Duration MISSING_GRACE = Duration.ofMinutes(10);

  private static final Duration ABSENT_STATE_LASTS = Duration.ofDays(30);

  private final CallContext context;
  private final Transfer transfer;
  private final Survey survey;
  private final Destinations destinations;
  private final ProtectionGuard guard;
  private final Map<String, Lazy<Destination.Access>> workDatasets = new ConcurrentHashMap<>();

  public Planner(CallContext context, Survey survey, TableStates states) {
    this.context = context;
    this.transfer = context.transfer();
    this.survey = survey;
    this.destinations = survey.destinations();
    this.guard = new ProtectionGuard(context, survey, states);
  }

  /** The decision, if it takes no request of its own: the table is paused, absent or idle. */
  public Optional<Decision> decideCheaply(TableState state) {
    if (survey.config(state.table()).overlay().paused()) {
      return Optional.of(new Decision.Paused());
    }
    if (state.batch() != null) {
      return Optional.empty();
    }
    return survey.table(state.table()).isEmpty() ? Optional.of(absent(state)) : idle(state);
  }

  /** Columns and a dataset that the survey has not read are taken as stored, until their turn. */
  private Optional<Decision> idle(TableState state) {
    TableId table = state.table();
    SyncedTable synced = state.synced();
    Optional<List<SourceColumn>> known =
        survey.columnCatalog().known(table).map(Source.Columns::list);
    Instant last = survey.currentAt(state);
    if (synced == null
        || (known.isEmpty()
            && Rotation.due(survey.columnCatalog().listingOf(table), last, survey.calledAt()))
        || (!destinations.isListed(table)
            && Rotation.due(destinations.dataset(table), last, survey.calledAt()))) {
      return Optional.empty();
    }
    try {
      boolean intact =
          !destinations.isListed(table) || destinations.intact(state, destinations.listed(table));
      return unchanged(state, synced, known.orElseGet(synced.layout()::allSources), intact);
    } catch (TransferException | UnmappableException e) {
      return Optional.empty(); // The full decision reports it as this table's failure.
    }
  }

  /** Takes the declared key as stored: it is read again when the table next changes. */
  private Optional<Decision> unchanged(
      TableState state, SyncedTable synced, List<SourceColumn> columns, boolean intact) {
    Layout layout = layout(state, columns, synced.layout().writeMode().key());
    return Optional.of(rules(state, layout, columns, intact).decide())
        .filter(Decision.Unchanged.class::isInstance)
        .filter(unchanged -> guard.check(state, layout, columns).isEmpty());
  }

  private Decision absent(TableState state) {
    TableId table = state.table();
    boolean missing = transfer.includes(table);
    TableState.Absence absence =
        state.absence() != null && state.absence().missing() == missing
            ? state.absence()
            : new TableState.Absence(survey.calledAt(), missing);
    Duration age = Duration.between(absence.since(), survey.calledAt());
    if (state.synced() != null
        && missing
        && transfer.onMissingTable() == Transfer.OnMissingTable.FAIL) {
      return new Decision.Absent(
          absence,
          age.compareTo(MISSING_GRACE) < 0
              ? null
              : sourceMissing(state.synced().watermark().source(), absence));
    }
    boolean expired = age.compareTo(ABSENT_STATE_LASTS) >= 0 || state.synced() == null;
    return expired && !needsState(survey.config(table))
        ? new Decision.Expired()
        : new Decision.Absent(absence, null);
  }

  /** Whether a setting that names an absent table would be taken for a typo without its state. */
  private boolean needsState(TableConfig config) {
    return config.protectedByName()
        || (config.hasEntry() && survey.unbuilt().typo(config.overlay()).isPresent());
  }

  private ErrorInfo sourceMissing(SourceTable source, TableState.Absence absence) {
    TableId table = source.id();
    return ErrorCode.SOURCE_MISSING.error(
        "%s has not been visible since %s, so its destination is stale. If it was rebuilt, the role lost its grant: %s If it was dropped, send %s to forget it,"
            + " or set on_missing_table to KEEP.",
        table,
        absence.since().truncatedTo(ChronoUnit.SECONDS),
        SurveyNotes.grant(transfer, source.kind()),
        Call.forgetting(transfer.id(), table));
  }

  /** Decides a table that has no batch, by the dataset's listing. */
  public Decision decide(TableState state) {
    return decide(state, () -> destinations.listed(state.table()));
  }

  /** The same after a batch, which may have created or replaced the destination. */
  public Decision decideAgain(TableState state) {
    return decide(state, () -> destinations.target(state.table()).table());
  }

  private Decision decide(TableState state, Supplier<Optional<DestinationTable>> lookUp) {
    TableId table = state.table();
    if (survey.table(table).isEmpty()) {
      return absent(state);
    }
    List<SourceColumn> columns = survey.columns(table);
    if (columns.isEmpty()) {
      throw new RestartBatchException(
          table + " is listed but its columns cannot be read: check the role's grants.");
    }
    Optional<DestinationTable> destination = lookUp.get();
    boolean intact = destinations.intact(state, destination);
    SyncedTable synced = state.synced();
    boolean quiet =
        synced != null
            && state.needsFull() == null
            && synced.watermark().unchangedAt(survey.watermark(table))
            && !layoutChanged(synced, columns);
    Layout layout;
    try {
      layout =
          layout(
              state,
              columns,
              quiet && synced != null ? synced.layout().writeMode().key() : declaredKey(table));
    } catch (UnmappableException e) {
      return new Decision.Refused(ErrorInfo.of(e));
    }
    return guard
        .check(state, layout, columns)
        .map(Decision.class::cast)
        .or(() -> destinations.refusal(table, destination).map(Decision.Refused::new))
        .orElseGet(() -> unlessBackingOff(state, rules(state, layout, columns, intact).decide()));
  }

  private boolean layoutChanged(SyncedTable synced, List<SourceColumn> columns) {
    TableId table = synced.watermark().source().id();
    return !synced.layout().fits(columns)
        || synced.layout().writeMode().kind() != survey.config(table).writeMode();
  }

  private List<Identifier> declaredKey(TableId table) {
    boolean view = survey.table(table).orElseThrow().kind() == SourceTable.Kind.VIEW;
    return survey.config(table).usesDeclaredKey() && !view
        ? survey.catalog().declaredKey(table)
        : List.of();
  }

  private Layout layout(
      TableState state, List<SourceColumn> columns, List<Identifier> declaredKey) {
    Layout previous = state.synced() == null ? null : state.synced().layout();
    return survey
        .config(state.table())
        .layout(destinations.name(state.table()), columns, declaredKey, previous);
  }

  private DecisionRules rules(
      TableState state, Layout layout, List<SourceColumn> columns, boolean intact) {
    return new DecisionRules(
        transfer,
        state,
        layout,
        columns,
        survey.watermark(state.table()),
        destinations.dataset(state.table()),
        intact);
  }

  private Decision unlessBackingOff(TableState state, Decision decision) {
    LastFailure failure = state.failure();
    Optional<Instant> retryAt = state.retryAt().filter(survey.calledAt()::isBefore);
    if (!(decision instanceof Decision.Work)
        || failure == null
        || retryAt.isEmpty()
        || !context.call().tables().isEmpty()
        || !failure.configDigest().equals(survey.configDigest(state.table()))) {
      return decision;
    }
    return new Decision.BackingOff(
        failure
            .error()
            .and(
                "After %s such failures, the table is not tried again before %s, unless its configuration changes or a call names it in \"tables\"."
                    .formatted(
                        failure.billedAttempts(), retryAt.get().truncatedTo(ChronoUnit.SECONDS))));
  }

  /** The states of the tables that a run asks to have copied in full, with that request added. */
  public List<TableState> withFullCopies(PendingRun run, Function<TableId, TableState> states) {

    return run.fullToNote()
        ? Selection.namedIfKnown(run.tables()).of(survey.matched()).stream()
            .map(table -> states.apply(table).needingFull(FullCopyReason.REQUESTED))
            .toList()
        : List.of();
  }

  /** Whether a stored batch can go on, and is still what the configuration asks for. */
  public boolean continues(TableState state, Batch batch) {
    TableId table = batch.table();
    if (batch.step() instanceof Step.Starting
        || !transfer.includes(table)
        || !batch.locations().dataset().equals(destinations.dataset(table))
        || guard.check(state, batch.layout(), List.of()).isPresent()) {
      return false;
    }
    if (batch.configDigest() != null) {
      return batch.configDigest().equals(survey.configDigest(table));
    }
    // The digests of format 1 cannot be computed, so what the batch does is compared instead.
    try {
      Layout wanted =
          layout(
              state.withSynced(null),
              batch.layout().allSources(),
              batch.layout().writeMode().key());
      return !wanted.reconfiguredSince(batch.layout())
          && batch.end().origin().equals(transfer.origin(table))
          && batch.locations().equals(destinations.locations(table));
    } catch (UnmappableException e) {
      return false;
    }
  }

  /**
   * The state of a table found unchanged. Its watermark would fall out of retention, so once a
   * quarter of that has passed it moves up to the last instant for which the token vouches.
   */
  public TableState advanceIdle(TableState state, Layout layout) {
    SyncedTable synced = requireNonNull(state.synced());
    Watermark last = synced.watermark();
    Watermark now = survey.watermark(state.table());
    Instant vouched =
        survey.start().minus(transfer.timing().settle()).truncatedTo(ChronoUnit.MILLIS);
    boolean due =
        last.exact()
            && now.exact()
            && last.unchangedAt(now)
            && last.instant()
                .isBefore(
                    vouched.minus(Duration.ofDays(now.source().retentionDays()).dividedBy(4)));
    return state
        .withSynced(
            synced.with(
                due ? now.at(vouched) : last,
                due ? survey.calledAt() : synced.checkedAt(),
                layout,
                destinations.existing(synced)))
        .withFailure(null)
        .withAbsence(null);
  }

  /** The batch for a decision, after every check that can refuse it for free. */
  public Batch preflight(TableState state, Decision.Work work) {
    TableId table = state.table();
    BatchLocations locations = destinations.locations(table);
    Function<List<String>, Batch> batch =
        changes ->
            new Batch(
                Batch.newId(),
                transfer.id(),
                survey.configDigest(table),
                survey.calledAt(),
                locations,
                survey.watermark(table),
                work.layout(),
                work.scope(),
                state.needsFull(),
                changes,
                new Step.Starting());
    boolean exposed = workDataset(locations) == Destination.Access.SHARED;
    if (destinations.listed(table).isEmpty() || !(work.scope() instanceof Scope.Whole || exposed)) {
      return batch.apply(work.schemaChanges());
    }
    Destination.Target target = destinations.target(table);
    boolean takeover =
        Admission.admit(context, batch.apply(List.of()), state, target).isEmpty()
            && target.table().isPresent();
    if (exposed && (!target.taggedColumns().isEmpty() || target.hasRowPolicies())) {
      throw ErrorCode.WORK_DATASET_EXPOSED.exception(
          "%s has policy tags or row access policies, but the work dataset %s, which would hold its rows without them, is open to a whole project, domain or the public."
              + " Remove those entries from its access list, or set work_dataset to a new name.",
          work.layout().destination(), locations.workDataset());
    }
    return batch.apply(
        takeover ? Admission.takeoverChanges(work.layout(), target) : work.schemaChanges());
  }

  /** Who can read the work dataset. It must be in the location of each destination. */
  public Destination.Access workDataset(BatchLocations locations) {
    return workDatasets
        .computeIfAbsent(
            locations.location(),
            key -> new Lazy<>(() -> context.bigQuery().workDataset(locations)))
        .get();
  }
}
