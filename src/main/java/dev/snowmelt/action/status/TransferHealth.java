package dev.snowmelt.action.status;

import com.google.common.collect.Comparators;
import dev.snowmelt.action.Staleness;
import dev.snowmelt.config.Call;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.survey.SurveyNotes;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.state.TableState;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** The health of a transfer as a whole: that of its worst table, unless its runs say worse. */
final class TransferHealth {
  private TransferHealth() {}

  /** The health of a transfer that has no {@link #failure}. */
  static Health of(Staleness staleness, StoredFacts stored, List<TableStatus> tables) {
    Health worst =
        tables.stream()
            .map(TableStatus::health)
            .filter(health -> health != Health.GONE)
            .min(Comparator.naturalOrder())
            .orElse(
                staleness.overdueWithNoTables(stored.tables()) ? Health.OVERDUE : Health.WAITING);
    if (stored.callIsLive()) {
      return Comparators.min(worst, Health.RUNNING);
    }
    return stored.workIsLeft() ? Comparators.min(worst, Health.UNFINISHED) : worst;
  }

  /** What fails the whole transfer. A table's own failure is stored with that table. */
  static Optional<ErrorInfo> failure(
      Transfer transfer, StoredFacts stored, List<TableStatus> tables) {
    return stoppedRun(stored, tables).or(() -> everyTableGone(transfer, tables));
  }

  static boolean transfers(RunSummary run) {
    return run.action() == Call.Action.RUN || run.action() == Call.Action.RESUME;
  }

  /** Whether the run failed as a whole, as it does when sign-in fails. */
  static boolean stopped(RunSummary run) {
    return run.state() == RunState.FAILED && run.failed() == 0;
  }

  /** The error of the last run that stopped, until later calls have made up for that run. */
  private static Optional<ErrorInfo> stoppedRun(StoredFacts stored, List<TableStatus> tables) {
    List<TableStatus> present = tables.stream().filter(TableStatus::present).toList();
    return stored.runs().stream()
        .filter(TransferHealth::transfers)
        .takeWhile(run -> !reachedEveryTable(run, present.size()))
        .filter(TransferHealth::stopped)
        .findFirst()
        .filter(run -> !allCurrentSince(run.startedAt(), stored, present))
        .map(RunSummary::error);
  }

  /** A run's summary does not say if its call named tables, but it counts those in its report. */
  private static boolean reachedEveryTable(RunSummary run, int tables) {
    if (run.state() == RunState.SUCCEEDED) {
      return run.action() == Call.Action.RESUME || run.tables() >= tables;
    }
    return !stopped(run) && run.tables() >= Math.max(1, tables);
  }

  /** Several calls that each named some tables may have reached them all. */
  private static boolean allCurrentSince(
      Instant time, StoredFacts stored, List<TableStatus> tables) {
    List<TableState> followed = stored.counted(tables);
    return !followed.isEmpty()
        && followed.stream().allMatch(state -> stored.state().currentAt(state).isAfter(time));
  }

  /** Such runs succeed, with a note, and copy nothing. */
  private static Optional<ErrorInfo> everyTableGone(Transfer transfer, List<TableStatus> tables) {
    if (tables.isEmpty()
        || !tables.stream().allMatch(t -> t.health() == Health.GONE && t.absentSince() != null)) {
      return Optional.empty();
    }
    return Optional.of(
        ErrorCode.INVALID_CONFIG.error(
            "No table is being copied: the last run found none in %s that the patterns match. Correct params.table_name_patterns in %s.json, or let the role see the tables:\n%s",
            transfer.scopeSql(), transfer.id(), SurveyNotes.grant(transfer)));
  }
}
