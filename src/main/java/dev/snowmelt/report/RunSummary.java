package dev.snowmelt.report;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.state.VerificationState.Verdict;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A run in figures, as the history keeps it.
 *
 * @param billedUnknown whether BigQuery hid a bill, which is then not in {@code bytesBilled}
 * @param died whether its call never ended, so that the figures come from the tables' states
 * @param error what stopped the run, or else the first table's failure
 * @param compared the tables that were found equal or different; null if an earlier release ran it
 */
@RecordBuilder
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
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean billedUnknown,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean died,
    @Nullable ErrorInfo error,
    @Nullable Integer compared)
    implements RunSummaryBuilder.With {

  public static RunSummary of(Report report, Call.Action action, Instant startedAt, Duration took) {
    List<TableReport.Effects> done =
        report.tables().stream().map(TableReport::effects).filter(Objects::nonNull).toList();
    List<TableReport.Bytes> bytes =
        report.tables().stream().map(TableReport::bytes).filter(Objects::nonNull).toList();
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
        bytes.stream().mapToLong(TableReport.Bytes::bytesUnloaded).sum(),
        bytes.stream().mapToLong(used -> requireNonNullElse(used.bytesBilled(), 0L)).sum(),
        bytes.stream().anyMatch(used -> used.billedUnknown() != null),
        false,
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
