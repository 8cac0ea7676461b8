package dev.snowmelt.report;

import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.state.VerificationState.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A run in figures, as the history keeps it.
 *
 * @param error what stopped the run, or else the first table's failure
 * @param compared the tables that were found equal or different; null if an earlier release ran it
 */
public record RunSummary(
    String runId,
    Call.Action action,
    RunState state,
    Instant startedAt,
    long millis,
    int tables,
    int transferred,
    int failed,
    long rows,
    long bytesUnloaded,
    long bytesBilled,
    @Nullable ErrorInfo error,
    @Nullable Integer compared) {

  public static RunSummary of(Report report, Call.Action action, Instant startedAt, Duration took) {
    List<TableReport.Effects> done =
        report.tables().stream().map(TableReport::effects).filter(Objects::nonNull).toList();
    List<ErrorInfo> failures =
        report.tables().stream().map(TableReport::error).filter(Objects::nonNull).toList();
    List<TableReport> compared = report.tables().stream().filter(RunSummary::wasCompared).toList();
    return new RunSummary(
        report.runId(),
        action,
        report.state(),
        startedAt,
        took.toMillis(),
        report.tables().size(),
        done.size(),
        failures.size(),
        done.stream().mapToLong(effects -> effects.rows().total()).sum(),
        done.stream().mapToLong(TableReport.Effects::bytesUnloaded).sum(),
        done.stream().mapToLong(TableReport.Effects::bytesBilled).sum(),
        report.error() != null || failures.isEmpty() ? report.error() : failures.get(0),
        compared.size());
  }

  /** Whether it found nothing to copy or to compare. */
  public boolean idle() {
    return (action == Call.Action.RUN || action == Call.Action.RESUME)
        && state == RunState.SUCCEEDED
        && transferred == 0
        && (compared == null || compared == 0);
  }

  private static boolean wasCompared(TableReport table) {
    return table.verification() != null && table.verification().verdict() != Verdict.NOT_COMPARED;
  }
}
