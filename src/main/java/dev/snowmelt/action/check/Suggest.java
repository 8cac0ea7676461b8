package dev.snowmelt.action.check;

import com.google.common.collect.Maps;
import dev.snowmelt.action.Action;
import dev.snowmelt.action.TableScheduler;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.SchemaFileDraft;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.plan.Planner;
import dev.snowmelt.plan.demand.Demands;
import dev.snowmelt.plan.survey.Selection;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.report.Finding;
import dev.snowmelt.report.Report;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The action {@code suggest}: a schema file that would lower the bill. It reads no row and changes
 * nothing.
 */
public record Suggest(CallContext context, SchemaFileDraft draft) implements Action {
  @Override
  public Report perform() {
    Transfer transfer = context.transfer();
    StateStore.StoredTransfer stored = context.stateStore().transfer(transfer.id());
    TableStates states = TableStates.read(context.stateStore(), transfer.id());
    List<Finding> findings = new CopyOnWriteArrayList<>();
    try (Survey survey =
        Survey.take(context, stored, states, Selection.named(context.call().tables()))) {
      var planner = new Planner(context, survey, states, Demands.ofNewRun(context, survey));
      Map<TableId, TableCost> costs = new ConcurrentSkipListMap<>();
      TableScheduler.each(
          context,
          survey.tables().stream().map(SourceTable::id).toList(),
          table -> {
            try {
              context.deadline().check();
              Decision decision = planner.decide(states.of(table));
              decision
                  .failure()
                  .ifPresent(
                      error ->
                          findings.add(
                              Finding.warning(
                                  table.text(),
                                  "It was left out, because a run would fail it.",
                                  null)));
              decision
                  .copiedAs()
                  .ifPresent(
                      layout ->
                          costs.put(
                              table,
                              TableCost.of(
                                  transfer,
                                  survey,
                                  states.of(table),
                                  layout,
                                  survey.destinations().existingTarget(table))));
            } catch (RuntimeException e) {
              findings.add(Finding.error(table.text(), ErrorInfo.of(e).message(), null));
            }
          });
      var proposals = new Proposals(transfer, survey, draft);
      costs.values().forEach(cost -> findings.addAll(proposals.propose(cost)));
      SensitiveColumns.finding(transfer, survey, Maps.transformValues(costs, TableCost::layout))
          .ifPresent(findings::add);
    }
    return Report.ended(transfer.id(), context.runId(), null, List.of(), List.of(), findings)
        .withSchemaFile(draft.json())
        .withBasedOn(draft.basedOn());
  }

  @Override
  public Report stoppedBy(RuntimeException cause) {
    return Action.notBegun(context.call(), context.runId(), cause);
  }
}
