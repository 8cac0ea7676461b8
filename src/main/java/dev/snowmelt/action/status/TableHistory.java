package dev.snowmelt.action.status;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One table's status, with what it has cost on each day.
 *
 * @param usage oldest first
 */
public record TableHistory(
    String transfer, Instant asOf, @JsonUnwrapped TableStatus status, List<DailyUsage> usage) {
  /** Empty unless the name is that of exactly one of the transfer's tables. */
  static Optional<TableHistory> of(Status transfer, StoredFacts stored, String name) {
    Map<TableId, TableStatus> statuses = Maps.uniqueIndex(transfer.tables(), TableStatus::table);
    Map<TableId, TableState> states = Maps.uniqueIndex(stored.tables(), TableState::table);
    return new TableId.Index(Sets.intersection(statuses.keySet(), states.keySet()))
        .one(name)
        .map(
            table ->
                new TableHistory(
                    transfer.transfer(),
                    transfer.asOf(),
                    requireNonNull(statuses.get(table)),
                    Bills.withoutFile(stored).daysOf(requireNonNull(states.get(table)))));
  }
}
