package dev.snowmelt.action.check;

import dev.snowmelt.action.Staleness;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.Advice;
import dev.snowmelt.error.AdvisedCall;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.plan.Planner;
import dev.snowmelt.plan.Preflight;
import dev.snowmelt.plan.demand.Demands;
import dev.snowmelt.plan.protection.ProtectionAdvice;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.plan.survey.SurveyNotes;
import dev.snowmelt.report.Finding;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.Condition;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;

/** What {@code check} finds about single tables. */
final class TableCheck {
  private final Transfer transfer;
  private final Survey survey;
  private final Planner planner;
  private final Preflight preflight;
  private final Duration gap;
  private final Queue<TableCost> costs = new ConcurrentLinkedQueue<>();
  private final boolean ready;
  private final Queue<Decision> decisions = new ConcurrentLinkedQueue<>();
  private final Map<TableId, Layout> layouts = new ConcurrentSkipListMap<>();

  /**
   * Unless the set-up is {@code ready}, every batch would be refused for a cause already reported.
   */
  TableCheck(CallContext context, Survey survey, TableStates states, boolean ready) {
    this.ready = ready;
    this.transfer = context.transfer();
    this.survey = survey;
    planner = new Planner(context, survey, states, Demands.ofNewRun(context, survey));
    preflight = new Preflight(context, survey);
    gap = transfer.schedule().cadence().longestGap();
  }

  /** The estimated bills of the tables that were checked and not refused. */
  List<TableCost> costs() {
    return List.copyOf(costs);
  }

  /** What to paste for the tables that may hold protected data. */
  List<String> protectionAdvice() {
    return ProtectionAdvice.of(decisions);
  }

  /** The layouts of the tables that were checked and not refused. */
  Map<TableId, Layout> layouts() {
    return layouts;
  }

  List<Finding> findings(TableState state) {
    TableId table = state.table();
    if (survey.config(table).overlay().paused()) {
      return List.of(
          Finding.warning(
              table.text(),
              "It is paused, so runs leave it alone.",
              "Remove \"paused\" from its entry in the schema file."));
    }
    if (survey.table(table).isEmpty()) {
      return missing(state).stream().toList();
    }
    List<Finding> found = new ArrayList<>();
    Decision decision = planner.decide(state);
    decisions.add(decision);
    decision.failure().ifPresent(error -> found.add(Finding.of(table.text(), error)));
    decision.copiedAs().ifPresent(layout -> layouts.put(table, layout));
    if (ready && decision instanceof Decision.Work work) {
      refusal(state, work).ifPresent(found::add);
    }
    Consumer<String> warn = message -> found.add(Finding.warning(table.text(), message, null));
    decision
        .copiedAs()
        .ifPresent(
            layout ->
                preflight
                    .layoutNotes(table, layout)
                    .forEach(
                        note ->
                            found.add(
                                Finding.of(Finding.Level.WARNING, table.text(), note, null))));
    Optional.ofNullable(state.synced())
        .map(synced -> synced.lastBatch().stamped())
        .filter(
            stamped ->
                stamped.columns().stream()
                    .anyMatch(column -> !survey.config(table).excluded().mentions(column)))
        .map(stamped -> stamped.advice(table))
        .ifPresent(warn);
    Optional<Destination.Target> target = survey.destinations().existingTarget(table);
    target.ifPresent(existing -> found.addAll(existing.check()));
    Optional.ofNullable(layouts.get(table))
        .ifPresent(layout -> costs.add(TableCost.of(transfer, survey, state, layout, target)));
    clearValues(state).ifPresent(warn);
    if (transfer.tableConfigs().defaults().incremental() && !TableCost.rebuilt(state, survey)) {
      found.addAll(tracking(survey.table(table).orElseThrow()));
    }
    ignoredKey(table).ifPresent(found::add);
    Optional.ofNullable(layouts.get(table))
        .flatMap(layout -> masks(table, layout))
        .ifPresent(found::add);
    return found;
  }

  /** Why a run would refuse this work before it unloads anything. */
  private Optional<Finding> refusal(TableState state, Decision.Work work) {
    try {
      preflight.batch(state, work);
      return Optional.empty();
    } catch (TransferException e) {
      return Optional.of(Finding.of(state.table().text(), e.error()));
    }
  }

  private Optional<Finding> missing(TableState state) {
    TableId table = state.table();
    if (state.synced() == null || !survey.includes(state)) {
      return Optional.empty();
    }
    return Optional.of(
        Finding.of(
            transfer.onMissingTable() == Transfer.OnMissingTable.FAIL
                ? Finding.Level.ERROR
                : Finding.Level.WARNING,
            table.text(),
            new Advice(
                table
                    + " was copied, but the role cannot see it now, so its destination is going stale. If it was dropped,",
                AdvisedCall.of(transfer.id(), "forget", table),
                " to forget it."),
            SurveyNotes.grant(transfer, state.synced().watermark().source())));
  }

  private Optional<String> clearValues(TableState state) {
    SyncedTable synced = state.synced();
    return synced == null
        ? Optional.empty()
        : survey
            .destinations()
            .existing(synced)
            .after(synced.layout(), layouts.getOrDefault(state.table(), synced.layout()))
            .warning();
  }

  private Optional<Finding> masks(TableId table, Layout layout) {
    List<Identifier> filtered =
        layout.projection().filter().stream().map(Condition::column).toList();
    List<Identifier> masked =
        survey.catalog().maskedColumns(survey.table(table).orElseThrow()).stream()
            .filter(column -> !layout.excludes(column) || filtered.contains(column))
            .toList();
    return masked.isEmpty()
        ? Optional.empty()
        : Optional.of(
            Finding.warning(
                    table.text(),
                    "The columns %s have a masking policy. What it shows the role %s is what is copied, hashed, filtered and used as a key."
                        .formatted(masked, transfer.account().roleSql()),
                    null)
                .fixedBy(
                    new Advice(
                        "If you need the clear values, exempt that role in the policy, then",
                        AdvisedCall.fullCopy(transfer.id(), table))));
  }

  private Optional<Finding> ignoredKey(TableId table) {
    if (survey.config(table).writeMode().appliesDeletes()
        || !survey.table(table).orElseThrow().tokenTrusted()) {
      return Optional.empty();
    }
    return Optional.of(survey.catalog().declaredKey(table))
        .filter(key -> !key.isEmpty())
        .map(
            key ->
                Finding.warning(
                    table.text(),
                    "It declares the primary key "
                        + key
                        + ", but is appended to: its updates and deletes are ignored.",
                    "Set write_mode to UPSERT, or \"writeMode\": \"UPSERT\" on this table in the schema file."));
  }

  private List<Finding> tracking(SourceTable source) {
    String subject = source.id().text();
    if (!source.trackableKind()
        || survey.columns(source.id()).stream().anyMatch(column -> column.type().geospatial())) {
      return List.of(
          Finding.warning(
              subject,
              source.kind() == SourceTable.Kind.VIEW
                  ? "A view's base table can be swapped unseen, so its changes are not read, and it is copied in full."
                  : "CHANGES cannot serve shares, external or hybrid tables, tables refreshed in full or tables with geospatial columns, so it is copied in full.",
              null));
    }
    if (!survey.config(source.id()).writeMode().appliesDeletes() && !source.servesAppendOnly()) {
      return List.of(
          Finding.warning(
              subject,
              "Snowflake cannot give the inserts alone of a dynamic, replicated or externally written table, so APPEND copies it in full.",
              "Set \"writeMode\": \"MIRROR\" on this table in the schema file."));
    }
    List<Finding> found = new ArrayList<>();
    String alter = source.alterCommand() + " " + transfer.tableSql(source.id()) + " SET ";
    if (!source.tracking()) {
      found.add(
          Finding.warning(
              subject,
              "Change tracking is off, so every change costs a full copy.",
              alter + "CHANGE_TRACKING = TRUE;"));
    }
    // Resume runs a table in time if the schedule is at most that much too rare.
    long days = gap.minus(Staleness.EXPIRY_MARGIN).minusSeconds(1).toDays() + 1;
    if (source.retentionDays() < days) {
      found.add(
          Finding.warning(
              subject,
              "Its retention of %s day(s) is too short for the schedule \"%s\", so runs fall back to full copies."
                  .formatted(source.retentionDays(), transfer.schedule().written()),
              alter + "DATA_RETENTION_TIME_IN_DAYS = " + days + ";"));
    }
    return found;
  }
}
