package dev.snowmelt.action.check;

import com.google.common.collect.Maps;
import dev.snowmelt.action.Action;
import dev.snowmelt.action.TableScheduler;
import dev.snowmelt.batch.Profiling;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.SchemaFileDraft;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.plan.Planner;
import dev.snowmelt.plan.demand.Demands;
import dev.snowmelt.plan.layout.LayoutChoice;
import dev.snowmelt.plan.layout.LayoutColumns;
import dev.snowmelt.plan.layout.Measured;
import dev.snowmelt.plan.survey.Selection;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.report.Finding;
import dev.snowmelt.report.Report;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.usage.Tariff;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.TableId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The action {@code suggest}: the layouts that would lower the bill. It profiles large tables in
 * Snowflake, and changes nothing.
 */
public record Suggest(CallContext context, SchemaFileDraft draft) implements Action {
  /** A table's cost, and the layout that it could have. */
  private record Examined(TableCost cost, StorageLayout chosen) {}

  @Override
  public Report perform() {
    Transfer transfer = context.transfer();
    StateStore.StoredTransfer stored = context.stateStore().transfer(transfer.id());
    TableStates states = TableStates.read(context.stateStore(), transfer.id());
    List<Finding> findings = new CopyOnWriteArrayList<>();
    try (Survey survey =
        Survey.take(context, stored, states, Selection.named(context.call().tables()))) {
      var planner = new Planner(context, survey, states, Demands.ofNewRun(context, survey));
      Map<TableId, Examined> examined = new ConcurrentSkipListMap<>();
      TableScheduler.each(
          context,
          survey.tables().stream().map(SourceTable::id).toList(),
          table -> {
            try {
              context.deadline().check();
              Decision decision = planner.decide(states.of(table));
              if (decision.failure().isPresent()) {
                findings.add(
                    Finding.warning(
                        table.text(), "It was left out, because a run would fail it.", null));
              }
              decision
                  .copiedAs()
                  .ifPresent(
                      layout -> examined.put(table, examine(survey, states.of(table), layout)));
            } catch (RuntimeException e) {
              findings.add(Finding.of(table.text(), ErrorInfo.of(e)));
            }
          });
      var proposals =
          new Proposals(transfer, survey, draft, Tariff.of(transfer.prices(), survey.rates()));
      examined
          .values()
          .forEach(one -> findings.addAll(proposals.propose(one.cost(), one.chosen())));
      SensitiveColumns.finding(
              transfer, survey, Maps.transformValues(examined, one -> one.cost().layout()))
          .ifPresent(findings::add);
    }
    return Report.ended(transfer.id(), context.runId(), null, List.of(), List.of(), findings)
        .withSchemaFile(draft.json())
        .withBasedOn(draft.basedOn());
  }

  /** Profiling scans the table, so it is left out where the result could change nothing. */
  private Examined examine(Survey survey, TableState state, Layout layout) {
    Optional<Destination.Target> target = survey.destinations().existingTarget(state.table());
    TableCost cost = TableCost.of(context.transfer(), survey, state, layout, target);
    var candidates =
        new LayoutColumns(
            cost.source().table(),
            layout,
            target.map(Destination.Target::taggedColumns).orElse(Set.of()));
    boolean large =
        target
            .map(found -> found.bytes() >= Measured.LEAST_BYTES)
            .orElse(
                context.transfer().partitioning() == Transfer.PartitioningMode.NONE
                    && Measured.mayBeLarge(cost.source()));
    boolean lacksAPart =
        cost.storage().partitions().flatMap(by -> layout.columnNamed(by.column())).isEmpty()
            || (cost.storage().mergeKey() == null && !candidates.keys().isEmpty());
    if (!large
        || !layout.writeMode().appliesDeletes()
        || !(lacksAPart || !context.call().tables().isEmpty())) {
      return new Examined(cost, cost.storage());
    }
    Measured measured = new Profiling(context, survey.catalog()).now(candidates, survey.start());
    return new Examined(
        cost.ofSize(measured.bytes()),
        LayoutChoice.of(layout, survey.config(state.table()))
            .with(measured)
            .choose(LayoutChoice.Occasion.REQUESTED_COPY, cost.storage()));
  }

  @Override
  public Report stoppedBy(RuntimeException cause) {
    return Action.notBegun(context.call(), context.runId(), cause);
  }
}
