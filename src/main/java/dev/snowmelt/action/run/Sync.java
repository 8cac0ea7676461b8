package dev.snowmelt.action.run;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.snowmelt.action.TableResult;
import dev.snowmelt.action.TableScheduler;
import dev.snowmelt.batch.Descriptions;
import dev.snowmelt.call.BestEffort;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.plan.Planner;
import dev.snowmelt.plan.demand.Demand;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TableTimes;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Brings tables up to date. All of their new batches end at the survey's instant, so the tables
 * agree with each other. A table that moves under its batch is left to another round.
 */
final class Sync {
  private final CallContext context;
  private final Survey survey;
  private final Progress progress;
  private final TableStates states;
  private final boolean lastRound;
  private final Planner planner;
  private final DecisionResults decisions;
  private final Descriptions descriptions;

  /** What this round has found unchanged. Those states are stored together, at its end. */
  private final Queue<TableResult.Unchanged> unchanged = new ConcurrentLinkedQueue<>();

  Sync(CallContext context, Survey survey, Progress progress, boolean lastRound) {
    this.context = context;
    this.survey = survey;
    this.progress = progress;
    this.lastRound = lastRound;
    states = progress.states();
    planner = new Planner(context, survey, states, progress::demand);
    decisions = new DecisionResults(context, survey, states);
    descriptions = new Descriptions(context, survey, states);
  }

  /** {@code keptByOthers} is as {@link Lease#keptByOthers} gives it. */
  void sync(Set<TableId> tables, Set<String> keptByOthers) {
    Integer limit = context.transfer().timing().maxParallelTables();
    Integer free = limit == null ? null : limit - keptByOthers.size();
    List<TableState> ours = new ArrayList<>();
    for (TableState state : finishIdleTables(tables)) {
      if (keptByOthers.contains(TableTimes.key(state.table())) || (free != null && free <= 0)) {
        progress.add(Demand.Stage.SYNC, new TableResult.Unfinished(state.table()));
        progress.note("Another call is waiting for the jobs of some tables.");
      } else {
        ours.add(state);
      }
    }
    if (!ours.isEmpty()) {
      requireTimeToStart(ours);
      ours.sort(longestWaitFirst());
      runEach(Lists.transform(ours, TableState::table), free);
    }
  }

  /** Ends the paused, absent and idle tables, which cost no call to a service. Returns the rest. */
  private List<TableState> finishIdleTables(Set<TableId> tables) {
    Map<TableId, Decision> decided = new LinkedHashMap<>();
    List<TableState> rest = new ArrayList<>();
    for (TableState state : Iterables.transform(tables, states::of)) {
      planner
          .decideCheaply(state)
          .filter(made -> !(made instanceof Decision.Unchanged && descriptions.due(state)))
          .ifPresentOrElse(decision -> decided.put(state.table(), decision), () -> rest.add(state));
    }
    storeTogether(
        decided.entrySet().stream()
            .map(e -> decisions.stateAfter(states.of(e.getKey()), e.getValue()))
            .toList());
    decided.forEach(
        (table, decision) -> progress.add(Demand.Stage.SYNC, decisions.conclude(table, decision)));
    return rest;
  }

  /**
   * Answering 202 to a call that can never start a batch would keep its caller waiting for ever.
   */
  private void requireTimeToStart(List<TableState> tables) {
    Duration wait = context.transfer().timing().settle().multipliedBy(2);
    if (context.deadline().budget().compareTo(wait) <= 0
        && tables.stream().allMatch(state -> state.batch() == null)
        && tables.stream()
            .anyMatch(
                state ->
                    progress.awaited(state.table())
                        && planner.decide(state) instanceof Decision.Work)) {
      throw ErrorCode.BAD_REQUEST.exception(
          "maxSeconds is too short to make progress: a call waits twice settle_seconds, which is %d s, before it starts a batch. Send \"maxSeconds\": %d or more.",
          wait.toSeconds(), wait.toSeconds() + 30);
    }
  }

  /** Batches under way, then the stalest table: none starves when time keeps running out. */
  private Comparator<TableState> longestWaitFirst() {
    return Comparator.comparing((TableState state) -> state.batch() == null)
        .thenComparing(state -> !progress.awaited(state.table()))
        .thenComparing(
            state ->
                Comparators.max(
                    state.synced() == null ? Instant.EPOCH : state.synced().checkedAt(),
                    state.failure() == null ? Instant.EPOCH : state.failure().at()));
  }

  private void runEach(List<TableId> tables, @Nullable Integer limit) {
    try (var starter = new BatchStarter(context, survey, states, tables)) {
      var shared =
          new TableRun.Shared(context, survey, progress, planner, starter, decisions, lastRound);
      TableScheduler.run(
          context.platform(),
          limit,
          tables.stream().map(table -> task(new TableRun(shared, table))).toList());
    }
    storeTogether(
        unchanged.stream()
            .map(found -> decisions.unchanged(states.of(found.table()), found.layout()))
            .toList());
  }

  private TableScheduler.Task task(TableRun run) {
    return new TableScheduler.Task() {
      @Override
      public Optional<TableScheduler.Queue> queue() {
        return run.queue();
      }

      @Override
      public void advance() {
        TableResult result = run.advance();
        progress.add(Demand.Stage.SYNC, result);
        if (result instanceof TableResult.Unchanged found) {
          unchanged.add(found);
        }
        if (run.queue().isEmpty()
            && (result instanceof TableResult.Committed
                || result instanceof TableResult.Unchanged)) {
          descriptions.update(result.table());
        }
      }
    };
  }

  private void storeTogether(List<TableState> next) {
    BestEffort.run(context.log(), "store the states of idle tables", () -> states.saveAll(next));
  }
}
