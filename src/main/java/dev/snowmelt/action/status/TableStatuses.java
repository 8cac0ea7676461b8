package dev.snowmelt.action.status;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.snowmelt.action.Staleness;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.Advice;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.budget.Pacing;
import dev.snowmelt.plan.naming.DestinationNames;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.KeptRows;
import dev.snowmelt.state.LastFailure;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.WriteMode;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Works out each table's status from its stored state. Those that need attention come first. */
final class TableStatuses {
  private static final Comparator<TableStatus> ORDER =
      Comparator.comparing(TableStatus::health).thenComparing(TableStatus::table);

  private TableStatuses() {}

  static List<TableStatus> of(
      Transfer transfer, Staleness staleness, Bills bills, Optional<Pacing> pacing) {
    StoredFacts stored = bills.stored();
    Map<TableId, TableState> states = Maps.uniqueIndex(stored.tables(), TableState::table);
    var names =
        new DestinationNames(
            transfer,
            staleness.configs(),
            table -> requireNonNull(states.get(table)),
            (table, dataset, name) -> false);
    return stored.tables().stream()
        .map(
            state ->
                status(
                    transfer.id(),
                    state,
                    health(transfer.id(), state, staleness, stored),
                    storedWork(state)
                        .or(() -> plannedWork(transfer, state.table(), names, staleness)),
                    bills,
                    pacing.flatMap(found -> BudgetStatus.Pace.of(found, state))))
        .sorted(ORDER)
        .toList();
  }

  /** For a transfer whose files cannot be used: nothing says which tables are due, or when. */
  static List<TableStatus> withoutFile(String id, boolean removed, Bills bills) {
    return bills.stored().tables().stream()
        .map(
            state ->
                status(
                    id,
                    state,
                    removed ? Health.REMOVED : healthWithoutFile(id, state),
                    storedWork(state),
                    bills,
                    Optional.empty()))
        .sorted(ORDER)
        .toList();
  }

  private static Health health(
      String id, TableState state, Staleness staleness, StoredFacts stored) {
    if (!staleness.followed(state)) {
      return staleness.paused(state) ? Health.PAUSED : Health.GONE;
    }
    if (error(id, state).isPresent()) {
      return Health.FAILED;
    }
    if (staleness.overdue(state)) {
      return Health.OVERDUE;
    }
    if (state.absence() != null && state.absence().missing()) {
      return Health.MISSING;
    }
    if (state.batch() != null) {
      return stored.callIsLive(state.table()) ? Health.RUNNING : Health.UNFINISHED;
    }
    if (state.synced() == null) {
      return Health.WAITING;
    }
    if (staleness.paced(state)) {
      return Health.PACED;
    }
    return staleness.current(state) ? Health.CURRENT : Health.STALE;
  }

  private static Health healthWithoutFile(String id, TableState state) {
    if (state.absence() != null && !state.absence().missing()) {
      return Health.GONE;
    }
    return error(id, state).isPresent() ? Health.FAILED : Health.UNKNOWN;
  }

  /** A billed failure ends its batch, so a batch beside one is a new try. */
  private static Optional<LastFailure> failure(TableState state) {
    return Optional.ofNullable(state.failure())
        .filter(last -> state.batch() == null || last.billedAttempts() == 0);
  }

  private static Optional<ErrorInfo> error(String id, TableState state) {
    return failure(state)
        .map(LastFailure::error)
        .or(
            () ->
                Optional.ofNullable(state.verification().difference())
                    .map(found -> found.error(id, state.table())));
  }

  /** No request copies a table that runs leave alone, so its error says what must come first. */
  private static ErrorInfo withUsableAdvice(String id, ErrorInfo error, Health health) {
    if (health.counts()) {
      return error;
    }
    String step =
        health == Health.PAUSED
            ? "remove \"paused\" from the table's entry in the schema file."
            : health == Health.REMOVED
                ? "restore " + id + ".json."
                : "bring the table back into the source and the patterns.";
    Advice advice = error.advice();
    if (advice == null) {
      return error.and("No run tries again until you " + step);
    }
    return "forget".equals(advice.request().action())
        ? error
        : new ErrorInfo(error.code(), advice.before() + " first " + step);
  }

  /** The work of the unfinished batch, or else of the last. */
  private static Optional<TableReport.Work> storedWork(TableState state) {
    return Optional.ofNullable(state.batch())
        .map(batch -> TableReport.of(batch, RunState.RUNNING))
        .or(() -> Optional.ofNullable(state.synced()).map(s -> TableReport.current(s, Instant.MIN)))
        .map(TableReport::work);
  }

  /** What the files say of a table that has had no batch. */
  private static Optional<TableReport.Work> plannedWork(
      Transfer transfer, TableId table, DestinationNames names, Staleness staleness) {
    if (!transfer.includes(table)) {
      return Optional.empty();
    }
    WriteMode kind = requireNonNull(staleness.configs().get(table)).writeMode();
    return Optional.of(
        new TableReport.Work(
            names.dataset(table),
            names.name(table),
            null,
            null,
            kind.reported(),
            List.of(),
            Map.of(),
            null));
  }

  private static TableStatus status(
      String id,
      TableState state,
      Health health,
      Optional<TableReport.Work> work,
      Bills bills,
      Optional<BudgetStatus.Pace> pace) {
    StoredFacts stored = bills.stored();
    Optional<SyncedTable> synced = Optional.ofNullable(state.synced());
    KeptRows kept = synced.map(SyncedTable::kept).orElse(KeptRows.NONE);
    return new TableStatus(
        state.table(),
        work.map(TableReport.Work::dataset).orElse(null),
        work.map(TableReport.Work::destination).orElse(null),
        health,
        work.map(TableReport.Work::mode).orElse(null),
        work.map(TableReport.Work::reason).orElse(null),
        work.map(TableReport.Work::writeMode).orElse(null),
        synced.map(s -> s.layout().withheldSince(null)).orElse(List.of()),
        synced.map(s -> s.watermark().instant()).orElse(null),
        synced.map(s -> stored.lagSeconds(state)).orElse(null),
        state
            .changesExpire()
            .filter(at -> state.absence() == null)
            .map(at -> Math.max(0, Duration.between(stored.now(), at).toSeconds()))
            .orElse(null),
        synced
            .map(SyncedTable::lastBatch)
            .map(
                b ->
                    new TableStatus.LastBatch(
                        b.plannedAt(), b.millis(), b.reason(), b.wholeBecause(), b.rows()))
            .orElse(null),
        Optional.ofNullable(state.batch()).map(batch -> progress(batch, stored)).orElse(null),
        error(id, state).map(error -> withUsableAdvice(id, error, health)).orElse(null),
        failure(state)
            .filter(last -> health.counts())
            .flatMap(last -> state.retryAt())
            .orElse(null),
        state.absence() == null ? null : state.absence().since(),
        state.verification().provenAt(),
        Iterables.getLast(kept.snapshots(), null),
        kept.snapshots(),
        kept.warning().orElse(null),
        work.map(TableReport.Work::layout).orElse(null),
        pace.filter(any -> health.counts()).orElse(null),
        bills.ofTable(state, 0),
        bills.ofTable(state, 1));
  }

  private static TableStatus.Progress progress(Batch batch, StoredFacts stored) {
    Long rows = batch.step().files().map(Unloaded::rows).orElse(null);
    return new TableStatus.Progress(
        batch.step().label(), batch.end().instant(), rows, stored.callIsLive(batch.table()));
  }
}
