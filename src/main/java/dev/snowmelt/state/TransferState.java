package dev.snowmelt.state;

import static java.util.Objects.requireNonNullElse;
import static java.util.function.Predicate.not;

import com.google.common.collect.Comparators;
import dev.snowmelt.config.Call;
import dev.snowmelt.config.Prices;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.state.usage.Ledger;
import dev.snowmelt.state.usage.Rates;
import dev.snowmelt.state.usage.Tariff;
import dev.snowmelt.state.usage.Usage;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that is stored about a transfer as a whole. Its times are by the state store's clock.
 *
 * @param calls those that are working on it
 * @param deadCalls those whose lease has lapsed, until a later call has recorded their runs
 * @param rates null until a run has asked Snowflake
 * @param requests the open ones, oldest first
 * @param foundCurrent when each table was last found current
 * @param fullCopyAsked when a request that has ended last asked for a full copy of each table
 * @param ledger what belongs to no table
 * @param busyUntil when a run's queries last ended; null if that is not known
 */
@RecordBuilder
public record TransferState(
    Instant createdAt,
    List<ActiveCall> calls,
    List<ActiveCall> deadCalls,
    List<Request> requests,
    TableTimes foundCurrent,
    TableTimes fullCopyAsked,
    Instant sweptAt,
    @Nullable Rates rates,
    Ledger ledger,
    @Nullable Instant busyUntil)
    implements TransferStateBuilder.With {
  /** A call that is silent for this long loses its lease. */
  public static final Duration LEASE = Duration.ofMinutes(2);

  /**
   * A call that holds the lease, or part of it.
   *
   * @param waitingFor empty while it needs the whole transfer. Otherwise the {@linkplain
   *     TableTimes#key keys} of the tables whose jobs it waits for; another call may serve the rest
   */
  public record ActiveCall(
      String runId,
      Call.Action action,
      Instant startedAt,
      Instant renewedAt,
      Set<String> waitingFor) {}

  public static TransferState blank(Instant now) {
    return new TransferState(
        now,
        List.of(),
        List.of(),
        List.of(),
        TableTimes.NEVER,
        TableTimes.NEVER,
        Instant.EPOCH,
        null,
        Ledger.EMPTY,
        null);
  }

  public Rates ratesOrAssumed() {
    return requireNonNullElse(rates, Rates.ASSUMED);
  }

  /** The calls whose time in the warehouse is not yet in the ledger. */
  public List<ActiveCall> uncountedCalls() {
    return Stream.concat(deadCalls.stream(), calls.stream()).toList();
  }

  public List<ActiveCall> liveCalls(Instant now) {
    return calls.stream().filter(call -> call.renewedAt().plus(LEASE).isAfter(now)).toList();
  }

  /**
   * The destination reflects all that was committed before this time. A table that was never copied
   * counts its lag from when a run last did not find it in the source.
   */
  public Instant currentAt(TableState state) {
    return Comparators.max(
        foundCurrent.of(state.table()),
        state.synced() == null ? createdAt : state.synced().checkedAt());
  }

  /** Without this call, and with the warehouse's time for it. A call is counted only once. */
  public TransferState counting(String runId, Collection<TableState> tables, Transfer transfer) {
    Optional<ActiveCall> found =
        uncountedCalls().stream().filter(call -> call.runId().equals(runId)).findFirst();
    if (found.isEmpty()) {
      return this;
    }
    TransferState without =
        withCalls(calls.stream().filter(not(found.get()::equals)).toList())
            .withDeadCalls(deadCalls.stream().filter(not(found.get()::equals)).toList());
    LongSummaryStatistics millis =
        tables.stream()
            .mapToLong(table -> table.usageInRun(runId).warehouseMillis())
            .summaryStatistics();
    if (millis.getSum() == 0) {
      return without;
    }
    Duration busy = Rates.busy(millis, transfer.timing().maxParallelTables());
    Instant started = found.get().startedAt();
    Instant ended = started.plus(busy);
    Instant lastWork =
        requireNonNullElse(busyUntil, started.minusSeconds(ratesOrAssumed().autoSuspendSeconds()));
    long awake = ratesOrAssumed().secondsAwake(busy, Duration.between(lastWork, ended));
    boolean recurs =
        tables.stream()
            .anyMatch(
                table ->
                    table.synced() != null
                        && table.usageOrNone().recurringSince().isBefore(started));
    var entry =
        Ledger.Entry.of(
            started, recurs ? Ledger.Kind.RECURRING : Ledger.Kind.ONE_OFF, Usage.NONE, awake, 0);
    return without
        .withLedger(ledger.plus(List.of(entry), tariff(transfer.prices())))
        .withBusyUntil(Comparators.max(ended, lastWork));
  }

  public Tariff tariff(Prices prices) {
    return Tariff.of(prices, ratesOrAssumed());
  }
}
