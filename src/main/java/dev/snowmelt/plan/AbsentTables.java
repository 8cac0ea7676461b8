package dev.snowmelt.plan;

import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.AdvisedCall;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.plan.survey.SurveyNotes;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.mapping.TableConfig;
import java.time.Duration;
import java.time.temporal.ChronoUnit;

/** Decides the tables that have a stored state, but have left the source or the patterns. */
record AbsentTables(Transfer transfer, Survey survey) {
  /** Longer than a rebuild that drops a table and then creates it or grants it again. */
  private static final Duration MISSING_GRACE = Duration.ofMinutes(10);

  private static final Duration ABSENT_STATE_LASTS = Duration.ofDays(30);

  Decision decide(TableState state) {
    boolean missing = survey.includes(state);
    TableState.Absence absence =
        state.absence() != null && state.absence().missing() == missing
            ? state.absence()
            : new TableState.Absence(survey.calledAt(), missing);
    Duration age = Duration.between(absence.since(), survey.calledAt());
    if (state.synced() != null
        && missing
        && transfer.onMissingTable() == Transfer.OnMissingTable.FAIL) {
      return new Decision.Absent(
          absence,
          age.compareTo(MISSING_GRACE) < 0
              ? null
              : sourceMissing(state.synced().watermark().source(), absence));
    }
    boolean expired = age.compareTo(ABSENT_STATE_LASTS) >= 0 || state.synced() == null;
    return expired && state.forgotten() == null && !needsState(state)
        ? new Decision.Expired()
        : new Decision.Absent(absence, null);
  }

  /**
   * Whether, without an absent table's state, a setting that names it would be taken for a typo, or
   * a column that it withheld could come back under another name.
   */
  private boolean needsState(TableState state) {
    TableConfig config = survey.config(state.table());
    SyncedTable synced = state.synced();
    return config.protectedByName()
        || (synced != null && !synced.layout().withheldSince(null).isEmpty())
        || (config.hasEntry() && survey.unbuilt().typo(config.overlay()).isPresent());
  }

  private ErrorInfo sourceMissing(SourceTable source, TableState.Absence absence) {
    TableId table = source.id();
    return ErrorCode.SOURCE_MISSING
        .error(
            "%s has not been visible since %s, so its destination is stale. If it was rebuilt, the role lost its grant:\n%s If it was dropped,",
            table,
            absence.since().truncatedTo(ChronoUnit.SECONDS),
            SurveyNotes.grant(transfer, source))
        .advising(
            AdvisedCall.of(transfer.id(), "forget", table),
            " to forget it, or set on_missing_table to KEEP.");
  }
}
