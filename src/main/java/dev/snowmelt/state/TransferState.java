package dev.snowmelt.state;

import com.google.common.collect.Comparators;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * All that is stored about a transfer as a whole. Its times are by the state store's clock.
 *
 * @param calls those that are working on it
 * @param requests the open ones, oldest first
 * @param foundCurrent when each table was last found current
 * @param fullCopyAsked when a request that has ended last asked for a full copy of each table
 * @param usage by day in UTC, oldest first
 */
@RecordBuilder
public record TransferState(
    Instant createdAt,
    List<ActiveCall> calls,
    List<Request> requests,
    TableTimes foundCurrent,
    TableTimes fullCopyAsked,
    Instant sweptAt,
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
  public record ActiveCall(String runId, Instant renewedAt, Set<String> waitingFor) {}

  /** What one day's batches moved and cost. */
  public record DailyUsage(LocalDate day, long rows, long bytesUnloaded, long bytesBilled) {
    DailyUsage plus(DailyUsage other) {
      return new DailyUsage(
          day,
          rows + other.rows,
          bytesUnloaded + other.bytesUnloaded,
          bytesBilled + other.bytesBilled);
    }
  }

  public static TransferState blank(Instant now) {
    return new TransferState(
        now, List.of(), List.of(), TableTimes.NEVER, TableTimes.NEVER, Instant.EPOCH, List.of());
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

  /** With what one call found and did. */
  public TransferState plus(TableTimes found, Instant swept, DailyUsage used) {
    NavigableMap<LocalDate, DailyUsage> days = new TreeMap<>();
    Stream.concat(usage.stream(), Stream.of(used))
        .forEach(day -> days.merge(day.day(), day, DailyUsage::plus));
    List<DailyUsage> recent =
        List.copyOf(days.tailMap(days.lastKey().minusDays(USAGE_DAYS), false).values());
    return withFoundCurrent(foundCurrent.merge(found))
        .withSweptAt(Comparators.max(sweptAt, swept))
        .withUsage(recent);
  }
}
