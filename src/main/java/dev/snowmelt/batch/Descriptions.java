package dev.snowmelt.batch;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.call.BestEffort;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.plan.survey.Destinations;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.state.Owner;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.Comments;
import dev.snowmelt.table.TableId;
import java.util.Optional;

/**
 * Keeps a destination's descriptions equal to Snowflake's comments, but for those that a user
 * wrote.
 */
public record Descriptions(CallContext context, Survey survey, TableStates states) {
  /** Whether the comments have changed since they were last written. */
  public boolean due(TableState state) {
    SyncedTable synced = state.synced();
    return synced != null
        && survey
            .comments(state.table())
            .filter(comments -> !comments.digests(synced.layout()).equals(synced.described()))
            .isPresent();
  }

  /** A failure is logged, and the next run tries again. */
  public void update(TableId table) {
    if (due(states.of(table))) {
      BestEffort.run(context.log(), "describe " + table, () -> write(states.of(table)));
    }
  }

  private void write(TableState state) {
    TableId table = state.table();
    SyncedTable synced = requireNonNull(state.synced());
    Destinations destinations = survey.destinations();
    Destination.Target target = destinations.target(table);
    Owner owner = Owner.of(context.transfer().id(), table);
    if (target
        .table()
        .filter(
            found ->
                found.holds(synced, destinations.dataset(table), destinations.name(table), owner))
        .isEmpty()) {
      return;
    }
    Comments comments = survey.comments(table).orElseThrow();
    Optional<Long> modified =
        target.describe(comments.descriptions(synced.layout()), synced.described());
    if (modified.isPresent()) {
      states.save(
          state
              .withSynced(synced.withDescribed(comments.digests(synced.layout())))
              .afterPatch(target.modified(), modified.get()));
    }
  }
}
