package dev.snowmelt.action.status;

import dev.snowmelt.action.Staleness;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.Advice;
import dev.snowmelt.error.AdvisedCall;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.budget.Pacing;
import dev.snowmelt.plan.budget.Spending;
import dev.snowmelt.report.Bill;
import dev.snowmelt.report.RunSummary;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How a transfer is doing, from its files and its stored state alone: showing it costs no warehouse
 * and no job. The names of the components are the fields of the JSON reply.
 *
 * @param schedule null unless scheduled calls do something now
 * @param lagSeconds that of its stalest table
 * @param error what is wrong with its files, or stopped a run, or else its first table's failure
 * @param warnings what else needs attention, each with what to do about it
 * @param advice the parts of each warning that advises a request
 * @param scheduling null if its files cannot be read, as is {@code settings}
 * @param budget null unless it has a {@code monthly_budget}
 * @param usage by day in UTC, oldest first
 * @param runs the latest, newest first
 * @param tables those that need attention first
 */
public record Status(
    String transfer,
    @Nullable String displayName,
    @Nullable String schedule,
    Health health,
    Instant asOf,
    @Nullable Long lagSeconds,
    @Nullable ErrorInfo error,
    List<String> warnings,
    List<Advice> advice,
    @Nullable Scheduling scheduling,
    @Nullable TransferSummary settings,
    Bill monthToDate,
    Bill lastMonth,
    @Nullable BudgetStatus budget,
    List<DailyUsage> usage,
    List<RunSummary> runs,
    List<TableStatus> tables) {

  static Status of(Transfer transfer, StoredFacts stored) {
    var staleness = new Staleness(transfer, stored.state(), stored.tables(), stored.now());
    Bills bills = Bills.of(transfer, stored);
    Optional<Pacing> pacing =
        Spending.pacing(transfer, stored.state(), stored.tables(), stored.now());
    List<TableStatus> tables = TableStatuses.of(transfer, staleness, bills, pacing);
    Scheduling scheduling = Scheduling.of(transfer.schedule(), stored.now());
    Optional<ErrorInfo> failure = TransferHealth.failure(transfer, stored, tables);
    Warnings warnings = Warnings.of(transfer, scheduling, stored, tables, pacing);
    return new Status(
        transfer.id(),
        transfer.displayName(),
        scheduling.state() == Scheduling.State.ACTIVE ? scheduling.schedule() : null,
        failure.isPresent() ? Health.FAILED : TransferHealth.of(staleness, stored, tables),
        stored.now(),
        lag(stored, tables),
        failure.or(() -> firstTableError(tables)).orElse(null),
        warnings.messages,
        warnings.advice,
        scheduling,
        TransferSummary.of(transfer),
        bills.ofTransfer(0),
        bills.ofTransfer(1),
        pacing.map(BudgetStatus::of).orElse(null),
        bills.daysOfTransfer(),
        stored.runs(),
        tables);
  }

  /**
   * All that is stored of a transfer whose files cannot be used.
   *
   * @param problem null if its file has been removed
   */
  static Status withoutFile(String id, @Nullable ErrorInfo problem, StoredFacts stored) {
    Bills bills = Bills.withoutFile(stored);
    List<TableStatus> tables = TableStatuses.withoutFile(id, problem == null, bills);
    var warnings = new Warnings();
    if (problem == null) {
      warnings.add(
          new Advice(
              id
                  + ".json has been removed. Its tables and snapshots stay in BigQuery until you drop them. To clear its state,",
              AdvisedCall.of(id, "forget")));
    }
    return new Status(
        id,
        null,
        null,
        problem == null ? Health.REMOVED : Health.FAILED,
        stored.now(),
        lag(stored, tables),
        problem,
        warnings.messages,
        warnings.advice,
        null,
        null,
        bills.ofTransfer(0),
        bills.ofTransfer(1),
        null,
        bills.daysOfTransfer(),
        stored.runs(),
        tables);
  }

  private static Optional<ErrorInfo> firstTableError(List<TableStatus> tables) {
    return tables.stream()
        .filter(table -> table.health() == Health.FAILED)
        .findFirst()
        .map(TableStatus::error);
  }

  /**
   * A table that was never copied has no lag of its own, but the transfer is behind by its wait.
   */
  private static @Nullable Long lag(StoredFacts stored, List<TableStatus> tables) {
    return stored.counted(tables).stream()
        .map(stored::lagSeconds)
        .max(Comparator.naturalOrder())
        .orElse(null);
  }
}
