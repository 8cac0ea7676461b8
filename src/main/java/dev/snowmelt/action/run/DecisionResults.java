package dev.snowmelt.action.run;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.action.TableResult;
import dev.snowmelt.call.BestEffort;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.state.LastFailure;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.Watermark;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** What to store, and what to return, for a decision that starts no batch. */
record DecisionResults(CallContext context, Survey survey, TableStates states) {

  TableState stateAfter(TableState state, Decision decision) {
    if (decision instanceof Decision.Unchanged unchanged) {
      return unchanged(state, unchanged.layout());
    }
    if (decision instanceof Decision.Paced paced) {
      Instant since = state.paced() == null ? survey.calledAt() : state.paced().since();
      return state.withPaced(new TableState.Paced(since, paced.until())).withAbsence(null);
    }
    LastFailure failure =
        decision.failure().map(error -> failure(state.table(), error)).orElse(null);
    if (decision instanceof Decision.Absent absent) {
      return state.withAbsence(absent.absence()).withFailure(failure);
    }
    // A table that is backing off keeps the failure from which its wait is counted.
    return failure == null || decision instanceof Decision.BackingOff
        ? state
        : state.withAbsence(null).withFailure(failure);
  }

  /** The decision's result. The state of a table that has long been absent is deleted here. */
  TableResult conclude(TableId table, Decision decision) {
    if (decision instanceof Decision.Unchanged unchanged) {
      return new TableResult.Unchanged(table, unchanged.layout());
    }
    if (decision instanceof Decision.Paced) {
      return new TableResult.Paced(table);
    }
    if (decision instanceof Decision.Paused) {
      return new TableResult.Paused(table);
    }
    if (decision instanceof Decision.Expired) {
      BestEffort.run(context.log(), "forget " + table, () -> states.delete(table));
    }
    return decision
        .failure()
        .<TableResult>map(error -> new TableResult.Failed(states.of(table), error))
        .orElse(new TableResult.Absent(table));
  }

  LastFailure failure(TableId table, ErrorInfo error) {
    return new LastFailure(error, 0, survey.calledAt(), survey.configDigest(table));
  }

  /**
   * The state of a table found unchanged. Its watermark would fall out of retention, so once a
   * quarter of that has passed it moves up to the last instant for which the token vouches.
   */
  TableState unchanged(TableState state, Layout layout) {
    SyncedTable synced = requireNonNull(state.synced());
    Watermark last = synced.watermark();
    Watermark now = survey.watermark(state.table());
    Instant vouched =
        survey.start().minus(context.transfer().timing().settle()).truncatedTo(ChronoUnit.MILLIS);
    boolean due =
        last.exact()
            && now.exact()
            && last.unchangedAt(now)
            && last.instant()
                .isBefore(
                    vouched.minus(Duration.ofDays(now.source().retentionDays()).dividedBy(4)));
    return state
        .withSynced(
            (due ? synced.withWatermark(now.at(vouched)).withCheckedAt(survey.calledAt()) : synced)
                .withLayout(layout)
                .withKept(survey.destinations().existing(synced)))
        .withFailure(null)
        .withAbsence(null)
        .withPaced(null);
  }
}
