package dev.snowmelt.state;

import static java.util.Objects.requireNonNullElse;
import static java.util.function.Predicate.not;

import com.google.common.collect.Comparators;
import dev.snowmelt.config.Call;
import dev.snowmelt.state.usage.Rates;
import dev.snowmelt.state.usage.Usage;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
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
 * @param usage by day in UTC, oldest first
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
    List<DailyUsage> usage)
    implements TransferStateBuilder.With {
  /** A call that is silent for this long loses its lease. */
  public static final Duration LEASE = Duration.ofMinutes(2);

  private static final int USAGE_DAYS = 90;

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

  /**
   * What one day's runs moved and cost.
   *
   * @param billedUnknown as in {@link Usage}
   * @param warehouseSeconds an estimate of the time that Snowflake billed
   */
  public record DailyUsage(
      LocalDate day,
      long rows,
      long bytesUnloaded,
      long bytesBilled,
      boolean billedUnknown,
      long warehouseSeconds) {
    DailyUsage plus(DailyUsage other) {
      return new DailyUsage(
          day,
          rows + other.rows,
          bytesUnloaded + other.bytesUnloaded,
          bytesBilled + other.bytesBilled,
          billedUnknown || other.billedUnknown,
          warehouseSeconds + other.warehouseSeconds);
    }
  }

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
        List.of());
  }

  public Rates ratesOrAssumed() {
    return requireNonNullElse(rates, Rates.ASSUMED);
  }

  /** The calls whose usage is still only with their tables. */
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

  /** Without this call, and with what the tables show that it used. A call is counted only once. */
  public TransferState counting(String runId, Collection<TableState> tables) {
    Optional<ActiveCall> found =
        uncountedCalls().stream().filter(call -> call.runId().equals(runId)).findFirst();
    if (found.isEmpty()) {
      return this;
    }
    List<Usage> each = tables.stream().map(table -> table.usageInRun(runId)).toList();
    Usage all = each.stream().reduce(Usage.NONE, Usage::plus);
    var used =
        new DailyUsage(
            LocalDate.ofInstant(found.get().startedAt(), ZoneOffset.UTC),
            all.rows(),
            all.bytesUnloaded(),
            all.bytesBilled(),
            all.billedUnknown(),
            ratesOrAssumed()
                .secondsAwake(each.stream().mapToLong(Usage::warehouseMillis).summaryStatistics()));
    NavigableMap<LocalDate, DailyUsage> days = new TreeMap<>();
    Stream.concat(usage.stream(), Stream.of(used))
        .forEach(day -> days.merge(day.day(), day, DailyUsage::plus));
    return withCalls(calls.stream().filter(not(found.get()::equals)).toList())
        .withDeadCalls(deadCalls.stream().filter(not(found.get()::equals)).toList())
        .withUsage(List.copyOf(days.tailMap(days.lastKey().minusDays(USAGE_DAYS), false).values()));
  }
}
