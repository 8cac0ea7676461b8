package dev.snowmelt.action;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.demand.Demands;
import dev.snowmelt.report.Report;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The runs of calls that died before they could record them, as far as the tables' states show
 * them.
 */
public final class DeadRuns {
  private DeadRuns() {}

  /** Newest first. */
  public static List<StateStore.FinishedRun> of(
      String transfer, TransferState state, Instant now, Collection<TableState> tables) {
    return state.uncountedCalls().stream()
        .filter(call -> !state.liveCalls(now).contains(call))
        .sorted(Comparator.comparing(TransferState.ActiveCall::startedAt).reversed())
        .map(call -> run(transfer, state, call, tables))
        .toList();
  }

  private static StateStore.FinishedRun run(
      String transfer,
      TransferState state,
      TransferState.ActiveCall call,
      Collection<TableState> tables) {
    Set<TableId> asked = askedFor(state, call, tables);
    List<TableReport> entries =
        tables.stream()
            .filter(
                table ->
                    asked.contains(table.table())
                        || !table.usageInRun(call.runId()).equals(Usage.NONE))
            .sorted(Comparator.comparing(TableState::table))
            .map(table -> entry(table, call).costing(table.usageInRun(call.runId())))
            .toList();
    ErrorInfo death =
        ErrorCode.UNAVAILABLE.error(
            "The call died or stalled. It was last heard from at %s. A later call goes on with its work.",
            call.renewedAt().truncatedTo(ChronoUnit.SECONDS));
    Report report = Report.empty(transfer, call.runId(), death).withTables(entries).running();
    return new StateStore.FinishedRun(
        RunSummary.of(
                report,
                call.action(),
                call.startedAt(),
                Duration.between(call.startedAt(), call.renewedAt()))
            .withDied(true),
        report);
  }

  /** The tables of the requests that were open when the call began. */
  private static Set<TableId> askedFor(
      TransferState state, TransferState.ActiveCall call, Collection<TableState> tables) {
    var demands =
        new Demands(
            state, List.of(), List.of(), tables.stream().map(TableState::table).collect(toSet()));
    return state.requests().stream()
        .filter(request -> !request.since().isAfter(call.startedAt()))
        .filter(request -> request.action() == call.action() || call.action() == Call.Action.RESUME)
        .flatMap(request -> demands.tablesOf(request).stream())
        .collect(toSet());
  }

  private static TableReport entry(TableState table, TransferState.ActiveCall call) {
    SyncedTable synced = table.synced();
    if (synced != null
        && table.usageInRun(call.runId()).batches() > 0
        && synced.lastBatch().rows() != null) {
      return TableReport.current(synced, Instant.MIN)
          .withEffects(
              new TableReport.Effects(
                  synced.lastBatch().rows(),
                  null,
                  synced.lastBatch().wholeBecause(),
                  null,
                  Map.of(),
                  Map.of(),
                  List.of(),
                  List.of()));
    }
    return table.failedSince(call.startedAt())
        ? TableReport.failed(table, requireNonNull(table.failure()).error())
        : TableReport.of(
            table,
            table.verification().lastTried().equals(call.startedAt())
                ? RunState.SUCCEEDED
                : RunState.RUNNING);
  }
}
