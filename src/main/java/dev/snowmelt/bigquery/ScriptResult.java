package dev.snowmelt.bigquery;

import static java.util.Objects.requireNonNullElse;

import com.google.api.services.bigquery.model.DmlStatistics;
import com.google.api.services.bigquery.model.ErrorProto;
import com.google.api.services.bigquery.model.Job;
import com.google.api.services.bigquery.model.JobList;
import com.google.api.services.bigquery.model.JobStatistics;
import com.google.api.services.bigquery.model.JobStatistics2;
import com.google.api.services.bigquery.model.ScriptStatistics;
import com.google.common.base.Suppliers;
import dev.snowmelt.bigquery.sql.BatchSql;
import dev.snowmelt.bigquery.sql.SplitSql;
import dev.snowmelt.bigquery.sql.WriteSql;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.SnowmeltException;
import dev.snowmelt.spi.Destination.Outcome;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Tally;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.WriteMode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a batch's script that has ended did, as the jobs of its statements tell it. */
final class ScriptResult {
  private final Jobs jobs;
  private final Batch batch;
  private final Job script;
  private final Supplier<List<JobList.Jobs>> children;

  /** The values of the first statement; empty if its result has expired. */
  private final Supplier<List<String>> rowCountCheck;

  ScriptResult(Jobs jobs, Batch batch, Job script) {
    this.jobs = jobs;
    this.batch = batch;
    this.script = script;
    this.children = Suppliers.memoize(() -> jobs.children(script.getJobReference().getJobId()));
    this.rowCountCheck =
        Suppliers.memoize(
            () ->
                succeeded(Set.of("SELECT")).stream()
                    .findFirst()
                    .flatMap(job -> jobs.row(job.getJobReference().getJobId()))
                    .orElse(List.of()));
  }

  /**
   * A script can fail after its last statement has committed. Taking that for a failure would
   * double an append.
   */
  Outcome outcome(long rows) {
    Optional<SnowmeltException> failure = jobs.failure(script, batch.layout());
    if (failure.isPresent()) {
      long expected = requireNonNullElse(script.getStatistics().getNumChildJobs(), 0L);
      if (children.get().size() < expected
          || !children.get().stream().allMatch(ScriptResult::ended)) {
        return new Outcome.Pending();
      }
      String text = script.getConfiguration().getQuery().getQuery();
      if (succeeded(WriteSql.committingStatements(batch, text)).isEmpty()) {
        // A job that fails at once may have no statistics, and is not billed.
        Usage used = Usage.billed(requireNonNullElse(Jobs.billed(script), 0L));
        ErrorProto error = script.getStatus().getErrorResult();
        boolean tooMany = Errors.tooManyForOneJob(error) && !SplitSql.isSplit(text);
        if (tooMany && batch.stagesDeletes()) {
          return new Outcome.Failed(
              new RestartBatchException(
                  "its changes touch over 4,000 partitions.", FullCopyReason.TOO_MANY_PARTITIONS),
              used);
        }
        return Errors.declined(error) || (tooMany && SplitSql.column(batch).isPresent())
            ? new Outcome.Declined(used)
            : new Outcome.Failed(failure.get(), used);
      }
    }
    return new Outcome.Committed(tally(rows), Jobs.endedAt(script));
  }

  /**
   * Whether a statement has ended and says how: an absent field must not be read as "not
   * committed".
   */
  private static boolean ended(JobList.Jobs child) {
    return "DONE".equals(child.getState())
        && (failed(child) || isExpression(child) || typeOf(child).isPresent());
  }

  private static boolean failed(JobList.Jobs child) {
    return child.getErrorResult() != null
        || (child.getStatus() != null && child.getStatus().getErrorResult() != null);
  }

  /** The condition of an IF and the value of a variable get jobs of their own. */
  private static boolean isExpression(JobList.Jobs child) {
    return Optional.ofNullable(child.getStatistics())
        .map(JobStatistics::getScriptStatistics)
        .map(ScriptStatistics::getEvaluationKind)
        .equals(Optional.of("EXPRESSION"));
  }

  private static Optional<String> typeOf(JobList.Jobs child) {
    return query(child.getStatistics()).map(JobStatistics2::getStatementType);
  }

  /** The statements of these kinds that succeeded, the last one first. */
  private List<JobList.Jobs> succeeded(Set<String> statementTypes) {
    return children.get().stream()
        .filter(
            child ->
                !failed(child)
                    && !isExpression(child)
                    && typeOf(child).filter(statementTypes::contains).isPresent())
        .toList();
  }

  private static Optional<JobStatistics2> query(@Nullable JobStatistics statistics) {
    return Optional.ofNullable(statistics).map(JobStatistics::getQuery);
  }

  Tally tally(long rows) {
    return new Tally(changed(rows), lostNanoseconds(), Jobs.billed(script));
  }

  /** A script with no MERGE has inserted all of its rows. */
  private Tally.Rows changed(long rows) {
    WriteMode mode = batch.layout().writeMode();
    List<JobList.Jobs> merges =
        batch.stagesDeletes() || mode.mergesFullCopies() ? succeeded(Set.of("MERGE")) : List.of();
    if (merges.isEmpty()) {
      return new Tally.Rows(rows, 0, 0);
    }
    var merged =
        new Tally.Rows(
            sum(merges, DmlStatistics::getInsertedRowCount),
            sum(merges, DmlStatistics::getUpdatedRowCount),
            sum(merges, DmlStatistics::getDeletedRowCount));
    int growthAt = 1 + BatchSql.counted(batch.layout()).size();
    List<String> counts = WriteSql.countsGrowth(batch.layout()) ? rowCountCheck.get() : List.of();
    Long growth = counts.size() > growthAt ? Long.valueOf(counts.get(growthAt)) : null;
    return WriteSql.of(mode).tally(merged, new WriteSql.Counts(rows, growth));
  }

  private static long sum(List<JobList.Jobs> merges, Function<DmlStatistics, Long> count) {
    return merges.stream()
        .mapToLong(
            job ->
                query(job.getStatistics()).map(JobStatistics2::getDmlStats).map(count).orElse(0L))
        .sum();
  }

  private Map<String, Long> lostNanoseconds() {
    List<Column> counted = BatchSql.counted(batch.layout());
    Map<String, Long> lost = new LinkedHashMap<>();
    if (!counted.isEmpty()) {
      List<String> counts = rowCountCheck.get();
      for (int i = 1; i < counts.size() && i <= counted.size(); i++) {
        if (!counts.get(i).equals("0")) {
          lost.put(counted.get(i - 1).source().name().text(), Long.valueOf(counts.get(i)));
        }
      }
    }
    return lost;
  }
}
