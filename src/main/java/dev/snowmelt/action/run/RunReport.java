package dev.snowmelt.action.run;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import dev.snowmelt.action.TableResult;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.RunLog;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.demand.Demand;
import dev.snowmelt.report.Report;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.state.Request;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.VerificationState;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Draws reports from a call's progress. */
record RunReport(CallContext context, Progress progress) {

  /** What the call has done for its requests, taken as ended. */
  Report ofCall(@Nullable ErrorInfo error) {
    return draw(progress.served(), EnumSet.allOf(Demand.Stage.class), error);
  }

  /** The outcome of other calls' requests that this call has found done. */
  Report of(List<Request> requests, @Nullable ErrorInfo error) {
    Set<Demand.Stage> stages = EnumSet.noneOf(Demand.Stage.class);
    for (Request request : requests) {
      stages.add(stageOf(request));
      if (request.repair()) {
        stages.add(Demand.Stage.SYNC);
      }
    }
    return draw(requests, stages, error);
  }

  private static Demand.Stage stageOf(Request request) {
    return switch (request.action()) {
      case FORGET -> Demand.Stage.FORGET;
      case VERIFY -> Demand.Stage.VERIFY;
      case RUN, RESUME, PLAN, CHECK, SUGGEST -> Demand.Stage.SYNC;
    };
  }

  private Report draw(List<Request> requests, Set<Demand.Stage> stages, @Nullable ErrorInfo error) {
    Map<TableId, List<Request>> byTable = new TreeMap<>();
    for (Request request : requests) {
      if (progress.coversKnownTables(request)) {
        progress
            .tablesOf(request)
            .forEach(
                table -> byTable.computeIfAbsent(table, key -> new ArrayList<>()).add(request));
      }
    }
    List<TableReport> entries = new ArrayList<>();
    byTable.forEach((table, covering) -> entry(table, covering, stages).ifPresent(entries::add));
    return Report.ended(
        context.transfer().id(), context.runId(), error, progress.notes(), entries, List.of());
  }

  /** What earlier calls did for these requests, then what this call did, then what is left. */
  private Optional<TableReport> entry(
      TableId table, List<Request> requests, Set<Demand.Stage> stages) {
    TableState state = progress.states().of(table);
    Instant since = requests.stream().map(Request::since).reduce(Instant.EPOCH, Comparators::max);
    List<Progress.Staged> results =
        progress.results(table).stream()
            .filter(staged -> stages.contains(staged.stage()))
            .filter(
                staged ->
                    !(staged.result() instanceof TableResult.Ongoing
                        || staged.result() instanceof TableResult.Unfinished))
            .toList();
    List<TableReport> parts = new ArrayList<>();
    for (Request request : requests) {
      if (!progress.waits(request, table)
          && results.stream().noneMatch(staged -> staged.stage() == stageOf(request))) {
        parts.addAll(stored(request, state));
      }
    }
    results.forEach(
        staged ->
            part(context.transfer().id(), state, staged.result(), since).ifPresent(parts::add));
    if (requests.stream().anyMatch(request -> progress.waits(request, table))) {
      parts.add(TableReport.of(state, RunState.RUNNING));
    }
    // A later success, as of a verification, hides no failure.
    Optional<ErrorInfo> failure =
        parts.stream().map(TableReport::error).filter(Objects::nonNull).findFirst();
    return parts.stream()
        .reduce(TableReport::then)
        .map(
            entry ->
                entry.state() == RunState.SUCCEEDED
                    ? failure.map(entry::failing).orElse(entry)
                    : entry)
        .map(entry -> entry.atStepOf(state.batch()).costing(state.usageInRun(context.runId())));
  }

  /** What the state shows of the work that an earlier call did for a request. */
  private List<TableReport> stored(Request request, TableState state) {
    List<TableReport> parts = new ArrayList<>();
    VerificationState known = state.verification();
    Demand.Stage stage = stageOf(request);
    if (stage == Demand.Stage.VERIFY && known.last() != null) {
      parts.add(
          known.failure() != null
              ? TableReport.failed(state, known.failure())
              : verified(context.transfer().id(), state, known.last()));
    }
    boolean repairFailed = request.repair() && known.difference() != null;
    if ((stage == Demand.Stage.SYNC || repairFailed) && state.failedSince(request.since())) {
      parts.add(TableReport.failed(state, requireNonNull(state.failure()).error()));
    } else if (stage == Demand.Stage.SYNC && state.synced() != null) {
      parts.add(TableReport.current(state.synced(), request.since()));
    }
    return parts;
  }

  private static Optional<TableReport> part(
      String transfer, TableState state, TableResult result, Instant since) {
    TableReport part = null;
    if (result instanceof TableResult.Committed committed) {
      part = committed.report();
    } else if (result instanceof TableResult.Unchanged && state.synced() != null) {
      part = TableReport.current(state.synced(), since);
    } else if (result instanceof TableResult.Paced && state.synced() != null) {
      part = TableReport.paced(state.synced());
    } else if (result instanceof TableResult.Paused) {
      part = TableReport.paused(state);
    } else if (result instanceof TableResult.Verified verified) {
      part = verified(transfer, state, verified.result());
    } else if (result instanceof TableResult.Forgotten forgotten) {
      part = TableReport.of(forgotten.before(), RunState.SUCCEEDED);
    } else if (result instanceof TableResult.Failed failed) {
      part = TableReport.failed(failed.before(), failed.error());
    }
    return Optional.ofNullable(part);
  }

  /** A difference that a repair has mended since no longer fails the table. */
  private static TableReport verified(
      String transfer, TableState state, VerificationState.Result result) {
    TableReport entry = TableReport.of(state, RunState.SUCCEEDED).withVerification(result);
    return result.equals(state.verification().difference())
        ? entry.failing(result.error(transfer, state.table()))
        : entry;
  }

  /** Writes a line for a result that moved rows or failed. */
  static void log(CallContext context, TableState state, TableResult result) {
    if (result instanceof TableResult.Unchanged) {
      return;
    }
    part(context.transfer().id(), state, result, Instant.MAX)
        .map(entry -> entry.costing(state.usageInRun(context.runId())))
        .ifPresent(
            entry -> {
              if (entry.error() != null) {
                context
                    .log()
                    .write(
                        RunLog.Severity.ERROR,
                        "table_failed",
                        entry.table() + ": " + entry.error().message(),
                        entry);
              } else if (entry.effects() != null) {
                context
                    .log()
                    .write(
                        RunLog.Severity.INFO,
                        "table_transferred",
                        entry.table() + ": " + entry.mode(),
                        entry);
              }
            });
  }
}
