package dev.snowmelt.plan;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.Lazy;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.plan.budget.Pacing;
import dev.snowmelt.plan.budget.Spending;
import dev.snowmelt.plan.demand.Demand;
import dev.snowmelt.plan.protection.ProtectionGuard;
import dev.snowmelt.plan.survey.Destinations;
import dev.snowmelt.plan.survey.Rotation;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.spi.DestinationTable;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.LastCopy;
import dev.snowmelt.state.LastFailure;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.VerificationTurn;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.mapping.UnmappableException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Turns a survey and a table's stored state into what to do. The actions run, plan and check all
 * decide through it. It starts and stores nothing.
 */
public final class Planner {
  private final Transfer transfer;
  private final Survey survey;
  private final Destinations destinations;
  private final ProtectionGuard guard;
  private final AbsentTables absent;
  private final Lazy<Duration> halfPeriod;
  private final Lazy<Optional<Pacing>> pacing;
  private final Function<TableState, Demand> demands;

  public Planner(
      CallContext context,
      Survey survey,
      TableStates states,
      Function<TableState, Demand> demands) {
    this.demands = demands;
    this.transfer = context.transfer();
    this.survey = survey;
    this.halfPeriod = new Lazy<>(() -> transfer.schedule().cadence().longestGap().dividedBy(2));
    List<TableState> before = states.all();
    this.pacing =
        new Lazy<>(
            () -> Spending.pacing(transfer, survey.transferState(), before, survey.calledAt()));
    this.absent = new AbsentTables(transfer, survey);
    this.destinations = survey.destinations();
    this.guard = new ProtectionGuard(context, survey, states);
  }

  /** The decision, if it costs no call to a service: the table is paused, absent or idle. */
  public Optional<Decision> decideCheaply(TableState state) {
    if (survey.config(state.table()).overlay().paused()) {
      return Optional.of(new Decision.Paused());
    }
    if (state.batch() != null) {
      return Optional.empty();
    }
    return survey.table(state.table()).isEmpty() ? Optional.of(absent.decide(state)) : idle(state);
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
    Layout layout = layout(state, columns, synced.layout().key());
    return Optional.of(rules(state, layout, columns, intact).decide())
        .filter(Decision.Unchanged.class::isInstance)
        .filter(unchanged -> guard.check(state, layout).isEmpty());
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
      return absent.decide(state);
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
            && fullCopy(state) == null
            && synced.watermark().unchangedAt(survey.watermark(table))
            && !layoutChanged(synced, columns);
    Layout layout;
    try {
      layout =
          layout(
              state, columns, quiet && synced != null ? synced.layout().key() : declaredKey(table));
    } catch (UnmappableException e) {
      return new Decision.Refused(ErrorInfo.of(e));
    }
    return guard
        .check(state, layout)
        .map(Decision.class::cast)
        .or(() -> destinations.refusal(table, destination).map(Decision.Refused::new))
        .orElseGet(
            () ->
                unlessPaced(
                    state,
                    intact,
                    unlessBackingOff(
                        state,
                        asRequested(
                            state, destination, rules(state, layout, columns, intact).decide()))));
  }

  /** A first copy into a table that exists may change its layout, if a caller asks for it now. */
  private Decision asRequested(
      TableState state, Optional<DestinationTable> destination, Decision decision) {
    return decision instanceof Decision.Work work
            && state.synced() == null
            && destination.isPresent()
            && demands.apply(state).acceptsColumns()
        ? new Decision.Work(
            work.layout(), Scope.everyRow(FullCopyReason.REQUESTED), work.schemaChanges())
        : decision;
  }

  /** The layout that a table would get if nothing stopped its copy. */
  public Layout layout(TableState state) {
    return layout(state, survey.columns(state.table()), declaredKey(state.table()));
  }

  private boolean layoutChanged(SyncedTable synced, List<SourceColumn> columns) {
    TableId table = synced.watermark().source().id();
    return !synced.layout().fits(columns)
        || synced.layout().writeMode() != survey.config(table).writeMode();
  }

  private List<Identifier> declaredKey(TableId table) {
    boolean view = survey.table(table).orElseThrow().kind() == SourceTable.Kind.VIEW;
    return survey.config(table).usesDeclaredKey() && !view
        ? survey.catalog().declaredKey(table)
        : List.of();
  }

  private Layout layout(
      TableState state, List<SourceColumn> columns, List<Identifier> declaredKey) {
    Layout previous = state.lastCopy().map(LastCopy::layout).orElse(null);
    return survey
        .config(state.table())
        .layout(destinations.name(state.table()), columns, declaredKey, previous);
  }

  private DecisionRules rules(
      TableState state, Layout layout, List<SourceColumn> columns, boolean intact) {
    return new DecisionRules(
        transfer,
        state,
        fullCopy(state),
        demands.apply(state).acceptsColumns(),
        layout,
        columns,
        survey.watermark(state.table()),
        destinations.dataset(state.table()),
        intact);
  }

  /** Why a full copy is due even if Snowflake shows no change; null if none is. */
  private @Nullable FullCopyReason fullCopy(TableState state) {
    FullCopyReason owed = demands.apply(state).fullCopy(state);
    VerificationTurn turn =
        VerificationTurn.of(transfer.timing().verifyEvery(), state, survey.calledAt());
    return owed == null && turn == VerificationTurn.RESCAN
        ? FullCopyReason.CHANGE_HISTORY_GAP
        : owed;
  }

  /** Only the source's own changes wait. A first copy, a changed rule and a repair never do. */
  private Decision unlessPaced(TableState state, boolean intact, Decision decision) {
    SyncedTable synced = state.synced();
    if (!(decision instanceof Decision.Work work)
        || synced == null
        || !intact
        || state.failure() != null
        || fullCopy(state) != null
        || work.layout().reconfiguredSince(synced.layout())
        || !synced.watermark().origin().equals(transfer.origin(state.table()))
        || !demands.apply(state).mayBePaced()) {
      return decision;
    }
    return pacing
        .get()
        .flatMap(found -> Spending.waitsUntil(found, state, survey.calledAt()))
        .<Decision>map(until -> new Decision.Paced(work.layout(), until))
        .orElse(decision);
  }

  private Decision unlessBackingOff(TableState state, Decision decision) {
    LastFailure failure = state.failure();
    Optional<Instant> retryAt = state.retryAt().filter(survey.calledAt()::isBefore);
    if (!(decision instanceof Decision.Work)
        || failure == null
        || retryAt.isEmpty()
        || demands.apply(state).endsBackOff()
        || !failure.configDigest().equals(survey.configDigest(state.table()))) {
      return decision;
    }
    return new Decision.BackingOff(
        failure
            .error()
            .and(
                "After %s such failures, the table is not tried again before %s, unless its configuration changes, or a call names it in \"tables\" or has a new requestId."
                    .formatted(
                        failure.billedAttempts(), retryAt.get().truncatedTo(ChronoUnit.SECONDS))));
  }

  /**
   * Whether a refresh would only repeat what its request has done. Views and full transfers are
   * copied on every run, so without this a run that takes several calls would copy them in each.
   * They are copied again once they provably change, or half a period of the schedule has passed.
   */
  public boolean repeats(TableState state, Decision.Work work) {
    SyncedTable synced = state.synced();
    return demands.apply(state).owed() == Demand.Owed.REFRESH
        && synced != null
        && state.failure() == null
        && synced.layout().equals(work.layout())
        && !synced.watermark().provablyChangedAt(survey.watermark(state.table()))
        && destinations.listed(state.table()).isPresent()
        && work.scope().reason() != FullCopyReason.CONFIG_CHANGED
        && work.scope().reason() != FullCopyReason.DESTINATION_CHANGED
        && survey.currentAt(state).plus(halfPeriod.get()).isAfter(survey.calledAt());
  }

  /** Whether a stored batch can go on, and is still what the configuration asks for. */
  public boolean continues(TableState state, Batch batch) {
    TableId table = batch.table();
    if (batch.step() instanceof Step.Starting
        || !survey.includes(state)
        || !batch.locations().dataset().equals(destinations.dataset(table))
        || guard.check(state, batch.layout()).isPresent()) {
      return false;
    }
    if (!batch.plannedInFormat1()) {
      return survey.configDigest(table).equals(batch.configDigest());
    }
    // The digests of format 1 cannot be computed, so what the batch does is compared instead.
    try {
      Layout wanted =
          layout(state.withSynced(null), batch.layout().allSources(), batch.layout().key());
      return !wanted.reconfiguredSince(batch.layout())
          && batch.end().origin().equals(transfer.origin(table))
          && batch.locations().equals(destinations.locations(table));
    } catch (UnmappableException e) {
      return false;
    }
  }
}
