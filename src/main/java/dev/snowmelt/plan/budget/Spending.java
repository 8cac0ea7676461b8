package dev.snowmelt.plan.budget;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Comparators;
import dev.snowmelt.config.Cadence;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.state.usage.Ledger;
import dev.snowmelt.state.usage.TableUsage;
import dev.snowmelt.state.usage.Tariff;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.mapping.TableConfig;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;

/** Reads from the ledgers what each table spends, and so when its next batch is due. */
public final class Spending {
  /** The budget goes by today and this many days before it. */
  private static final int EARLIER_DAYS = 2;

  private static final Duration LONGEST_WAIT = Duration.ofHours(24);

  private Spending() {}

  /**
   * What has recurred of a table's cost lately.
   *
   * @param span the time in which it did, less the time for which changes waited for the budget. So
   *     the two give its cost on the full schedule
   */
  public record Recent(Ledger.Entry sum, Duration span) {
    public static Recent of(TableState table, int earlierDays, Instant now, Tariff prices) {
      TableUsage usage = table.usageOrNone();
      LocalDate first = Ledger.dayOf(now).minusDays(earlierDays);
      Ledger.Entry sum = usage.ledger().recurringSince(first, prices);
      Instant from =
          Comparators.max(usage.recurringSince(), first.atStartOfDay(ZoneOffset.UTC).toInstant());
      Instant to = table.paced() == null ? now : table.paced().since();
      return new Recent(
          sum,
          Comparators.max(
              Duration.ZERO, Duration.between(from, to).minusSeconds(sum.pacedSeconds())));
    }
  }

  /** Empty if the transfer has no budget. */
  public static Optional<Pacing> pacing(
      Transfer transfer, TransferState stored, Collection<TableState> states, Instant now) {
    Double budget = transfer.monthlyBudget();
    if (budget == null) {
      return Optional.empty();
    }
    Tariff prices = stored.tariff(transfer.prices());
    Map<TableId, TableConfig> configs =
        transfer
            .tableConfigs()
            .resolve(states.stream().map(TableState::table).collect(toSet()), new ArrayList<>());
    var recent = new IdentityHashMap<TableState, Recent>();
    states.stream()
        .filter(state -> state.synced() != null && state.absence() == null)
        .filter(state -> !requireNonNull(configs.get(state.table())).overlay().paused())
        .forEach(state -> recent.put(state, Recent.of(state, EARLIER_DAYS, now, prices)));
    // The warehouse's bill is shared out by the time of each table's queries.
    double perMilli =
        stored
                .ledger()
                .recurringSince(Ledger.dayOf(now).minusDays(EARLIER_DAYS), prices)
                .dollarsOr(prices)
                .warehouse()
            / Math.max(
                1,
                recent.values().stream()
                    .mapToLong(one -> one.sum().used().warehouseMillis())
                    .sum());
    Cadence cadence = transfer.schedule().cadence();
    Duration period = cadence.shortestGap();
    // A table that a run holds back is not looked at again until the next, however late that comes.
    Duration margin = cadence.longestGap().minus(period);
    Map<TableId, Pacing.Spend> tables = new HashMap<>();
    recent.forEach(
        (state, lately) -> {
          Usage used = lately.sum().used();
          if (used.batches() > 0) {
            double warehouse = used.warehouseMillis() * perMilli / used.batches();
            tables.put(
                state.table(),
                new Pacing.Spend(
                    lately.sum().dollarsOr(prices).total() / used.batches() + warehouse,
                    lastBatch(state).dollars() + warehouse,
                    Comparators.max(period, lately.span().dividedBy(used.batches())),
                    Comparators.max(Duration.ZERO, longestWait(state).minus(margin))));
          }
        });
    return Optional.of(Pacing.of(budget, period, tables));
  }

  /** Never over a day, nor over half of the time that is left to read its changes. */
  private static Duration longestWait(TableState state) {
    return state
        .changesExpire()
        .map(
            at ->
                Comparators.min(
                    LONGEST_WAIT, Duration.between(lastBatch(state).plannedAt(), at).dividedBy(2)))
        .orElse(LONGEST_WAIT);
  }

  /** When the table's next batch is due, unless that is the run which began now. */
  public static Optional<Instant> waitsUntil(Pacing pacing, TableState state, Instant now) {
    Instant due = lastBatch(state).plannedAt().plus(pacing.waitOf(state.table()));
    // Scheduled runs do not come to the millisecond, so the nearest one counts.
    return Optional.of(due).filter(now.plus(pacing.period().dividedBy(2))::isBefore);
  }

  private static SyncedTable.LastBatch lastBatch(TableState state) {
    return requireNonNull(state.synced()).lastBatch();
  }
}
