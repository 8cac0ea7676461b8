package dev.snowmelt.action.run;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.action.ReportBuilder;
import dev.snowmelt.batch.Housekeeping;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.plan.Planner;
import dev.snowmelt.plan.Survey;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.spi.CallContext;
import dev.snowmelt.spi.TableStates;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.LastFailure;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.TableId;
import java.util.Set;

/** Stores and reports what a round finds for tables that need no batch, and their failures. */
final class TableOutcomes {
  private final CallContext context;
  private final Survey survey;
  private final Planner planner;
  private final Goal goal;
  private final TableStates states;
  private final ReportBuilder report;
  private final Set<TableId> current;

  /** {@code current} receives each table that is found current. */
  TableOutcomes(
      CallContext context,
      Survey survey,
      Planner planner,
      Goal goal,
      TableStates states,
      ReportBuilder report,
      Set<TableId> current) {
    this.context = context;
    this.survey = survey;
    this.planner = planner;
    this.goal = goal;
    this.states = states;
    this.report = report;
    this.current = current;
  }

  /** The state to store after a decision that starts no batch. */
  TableState stateAfter(TableState state, Decision decision) {
    if (decision instanceof Decision.Unchanged unchanged) {
      return planner.advanceIdle(state, unchanged.layout());
    }
    if (decision instanceof Decision.Absent absent) {
      ErrorInfo error = absent.error();
      return state
          .withAbsence(absent.absence())
          .withFailure(error == null ? null : failure(state.table(), error));
    }
    if (decision instanceof Decision.Refused || decision instanceof Decision.Unprotected) {
      return state
          .withAbsence(null)
          .withFailure(failure(state.table(), decision.failure().orElseThrow()));
    }
    return state;
  }

  /** Reports such a decision, once its state is stored. */
  void report(TableId table, Decision decision) {
    TableState state = states.of(table);
    if (decision instanceof Decision.Unchanged) {
      current.add(table);
      report.add(TableReport.current(requireNonNull(state.synced()), goal.since(table)));
    } else if (decision instanceof Decision.Paused) {
      report.add(TableReport.paused(state));
    } else if (decision instanceof Decision.Expired) {
      new Housekeeping(context).attempt("forget " + table, () -> states.delete(table));
      report.withdraw(table);
    } else {
      decision
          .failure()
          .ifPresentOrElse(
              error -> report.add(TableReport.failed(state, error)), () -> report.withdraw(table));
    }
  }

  void committed(Batch batch, TableReport entry) {
    if (batch.plannedAt().equals(survey.calledAt())) {
      current.add(batch.table());
    }
    report.add(entry);
  }

  LastFailure failure(TableId table, ErrorInfo error) {
    return new LastFailure(error, 0, survey.calledAt(), survey.configDigest(table));
  }
}
