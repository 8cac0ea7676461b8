package dev.snowmelt.action.plan;

import dev.snowmelt.batch.SnapshotRules;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.plan.Planner;
import dev.snowmelt.plan.survey.Destinations;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.report.Json;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.DestinationTable;
import dev.snowmelt.state.Owner;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Says what a decision does to the tables that BigQuery already has. */
final class DestinationAdvice {
  private DestinationAdvice() {}

  /**
   * It is also given while a takeover is refused, so that it can be read before that is allowed.
   */
  static List<String> of(
      Survey survey, Planner planner, TableState state, Decision decision, String transferId) {
    boolean refused =
        decision
            .failure()
            .map(error -> error.code() == ErrorCode.DESTINATION_NOT_OWNED)
            .orElse(false);
    if (!refused && decision.copiedAs().isEmpty()) {
      return List.of();
    }
    TableId table = state.table();
    Destinations destinations = survey.destinations();
    Optional<DestinationTable> listed =
        destinations.listed(table).filter(DestinationTable::ordinary);
    boolean takeover =
        listed.filter(found -> !Owner.of(transferId, table).equals(found.owner())).isPresent();
    List<String> notes = new ArrayList<>();
    destinations
        .lookalike(table)
        .filter(other -> !takeover)
        .ifPresent(
            other ->
                notes.add(
                    "%s is copied to %s, beside the table %s. To take that over instead, give %1$s the \"name\": %s in the schema file."
                        .formatted(table, destinations.name(table), other, Json.write(other))));
    Scope scope =
        decision instanceof Decision.Work work
            ? work.scope()
            : Scope.everyRow(FullCopyReason.FIRST_RUN);
    if (listed.isEmpty() || decision instanceof Decision.Unchanged || !scope.whole()) {
      return notes;
    }
    Layout layout = decision.copiedAs().orElseGet(() -> planner.layout(state));
    Destination.Target target = destinations.target(table);
    Optional<SyncedTable> synced =
        Optional.ofNullable(state.synced()).filter(stored -> destinations.intact(state, listed));
    var rules =
        new SnapshotRules(
            layout,
            scope,
            survey.watermark(table).exact(),
            SnapshotRules.Held.in(target, state, synced));
    rules.loss().ifPresent(loss -> notes.add(text(loss, rules)));
    if (takeover) {
      var advice = new TakeoverAdvice(layout, target);
      advice.text().ifPresent(notes::add);
      notes.addAll(advice.timesOfDeletion(destinations.dataset(table)));
    }
    return notes;
  }

  private static String text(SnapshotRules.Loss loss, SnapshotRules rules) {
    String effect =
        switch (loss) {
          case ROWS ->
              "Rows that Snowflake no longer has will leave %s, and remain only in a snapshot.";
          case USERS_COLUMN ->
              "The values in the columns %2$s will leave %1$s, and remain only in a snapshot.";
          case MATCHED_ROWS ->
              "The old rows of %s stay. They may have been written under another key, so a snapshot is taken first.";
        };
    return effect.formatted(rules.layout().destination(), rules.usersColumns());
  }
}
