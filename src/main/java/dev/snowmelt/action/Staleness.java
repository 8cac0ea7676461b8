package dev.snowmelt.action;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Comparators;
import dev.snowmelt.config.Schedule;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.mapping.TableConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;

/**
 * Whether tables are older than their transfer's schedule allows. The status and the alert share
 * it.
 */
public final class Staleness {
  /** How long before its changes expire {@code resume} runs a table. */
  public static final Duration EXPIRY_MARGIN = Duration.ofHours(1);

  private final Transfer transfer;
  private final Duration longestGap;
  private final TransferState stored;
  private final Instant now;
  private final Duration allowance;
  private final Optional<Instant> limit;
  private final Map<TableId, TableConfig> configs;

  public Staleness(
      Transfer transfer, TransferState stored, Collection<TableState> tables, Instant now) {
    this.transfer = transfer;
    this.stored = stored;
    this.now = now;
    Schedule schedule = transfer.schedule();
    allowance = schedule.allowance();
    longestGap = schedule.cadence().longestGap();
    // Nothing is overdue before the schedule has been in force for its allowance.
    limit =
        Optional.of(now.minus(allowance))
            .filter(time -> schedule.covers(now) && schedule.covers(time));
    configs =
        transfer
            .tableConfigs()
            .resolve(tables.stream().map(TableState::table).collect(toSet()), new ArrayList<>());
  }

  /** The configuration of each of the tables. */
  public Map<TableId, TableConfig> configs() {
    return configs;
  }

  public boolean paused(TableState state) {
    return requireNonNull(configs.get(state.table())).overlay().paused();
  }

  /** Whether the transfer is meant to keep this table current. */
  public boolean followed(TableState state) {
    boolean excused =
        state.absence() != null
            && (state.synced() == null
                || transfer.onMissingTable() == Transfer.OnMissingTable.KEEP);
    // The source may have made a view of a copied table.
    boolean leftOut =
        !transfer.includeViews() && state.absence() != null && !state.absence().missing();
    return state.includedIn(transfer) && !leftOut && !paused(state) && !excused;
  }

  /** The time since the table was last found current, or first due. */
  public Duration lag(TableState state) {
    return Comparators.max(Duration.ZERO, Duration.between(stored.currentAt(state), now));
  }

  /** Whether the table was found current within the allowance, in force or not. */
  public boolean current(TableState state) {
    return state.synced() != null && lag(state).compareTo(allowance) <= 0;
  }

  public boolean overdue(TableState state) {
    Instant due = state.paced() == null ? stored.currentAt(state) : state.paced().until();
    return followed(state) && limit.filter(due::isBefore).isPresent();
  }

  /** Whether its changes wait for the budget, and the run that is to take them is not late. */
  public boolean paced(TableState state) {
    return state.paced() != null && state.paced().until().plus(allowance).isAfter(now);
  }

  /**
   * Whether {@code resume} is to run the table now, because its changes expire within the hour.
   * That keeps a daily schedule incremental under a day's retention. A rarer one gets no extra
   * runs.
   */
  public boolean expiring(TableState state) {
    SyncedTable synced = state.synced();
    return synced != null
        && state
            .changesExpire()
            .filter(at -> at.isAfter(now) && !at.isAfter(now.plus(EXPIRY_MARGIN)))
            .isPresent()
        && state.absence() == null
        && followed(state)
        && transfer.schedule().covers(now)
        && longestGap
                .minus(EXPIRY_MARGIN)
                .compareTo(Duration.ofDays(synced.watermark().source().retentionDays()))
            <= 0;
  }

  /** Whether the transfer should have tables by now, and has none that it follows or pauses. */
  public boolean overdueWithNoTables(Collection<TableState> tables) {
    return tables.stream().noneMatch(state -> followed(state) || paused(state))
        && limit.filter(stored.createdAt()::isBefore).isPresent();
  }
}
