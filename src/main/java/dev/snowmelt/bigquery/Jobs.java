package dev.snowmelt.bigquery;

import static java.util.Objects.requireNonNullElse;

import com.google.api.services.bigquery.Bigquery;
import com.google.api.services.bigquery.model.ErrorProto;
import com.google.api.services.bigquery.model.GetQueryResultsResponse;
import com.google.api.services.bigquery.model.Job;
import com.google.api.services.bigquery.model.JobConfiguration;
import com.google.api.services.bigquery.model.JobConfigurationQuery;
import com.google.api.services.bigquery.model.JobList;
import com.google.api.services.bigquery.model.JobReference;
import com.google.api.services.bigquery.model.JobStatistics;
import com.google.api.services.bigquery.model.JobStatistics2;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.SnowmeltException;
import dev.snowmelt.spi.Deadline;
import dev.snowmelt.table.Layout;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The jobs of one call in one location. Each has an id of our choosing, and so runs at most once.
 */
record Jobs(
    Api api,
    String location,
    Map<String, String> labels,
    @Nullable Long maxBytesBilled,
    Deadline deadline) {
  private static final int MAX_TRIES = 4;

  JobConfiguration query(String sql) {
    return new JobConfiguration()
        .setQuery(
            new JobConfigurationQuery()
                .setQuery(sql)
                .setUseLegacySql(false)
                .setUseQueryCache(false)
                .setMaximumBytesBilled(maxBytesBilled));
  }

  /**
   * Makes sure that a job with this id exists. If one did, that one stands, and the result is
   * false.
   */
  @CanIgnoreReturnValue
  boolean insert(String id, JobConfiguration configuration) {
    Job job =
        new Job()
            .setJobReference(
                new JobReference().setProjectId(api.project()).setLocation(location).setJobId(id))
            .setConfiguration(configuration.setLabels(labels));
    return api.unless(Set.of(Api.DUPLICATE), client -> client.jobs().insert(api.project(), job))
        .isPresent();
  }

  Optional<Job> find(String id) {
    return api.unless(
        Set.of(Api.NOT_FOUND),
        client -> client.jobs().get(api.project(), id).setLocation(location));
  }

  static boolean done(Job job) {
    return "DONE".equals(job.getStatus().getState());
  }

  static long endedAt(Job job) {
    return requireNonNullElse(job.getStatistics().getEndTime(), 0L);
  }

  /** Why a job that is done failed, if it did. */
  Optional<SnowmeltException> failure(Job job, @Nullable Layout layout) {
    ErrorProto error = job.getStatus().getErrorResult();
    String name = api.project() + ":" + location + "." + job.getJobReference().getJobId();
    return Optional.ofNullable(error).map(cause -> api.errors().ofJob(cause, name, layout));
  }

  Job await(String id) {
    return deadline.await(
        () ->
            Optional.of(
                    find(id)
                        .orElseThrow(
                            () ->
                                new RestartBatchException(
                                    "BigQuery does not know the job " + id + ".")))
                .filter(Jobs::done));
  }

  /**
   * Runs a job that is safe to repeat until it succeeds. The tries have numbered ids, so a later
   * call walks past those that failed and re-attaches to the one under way.
   */
  Job complete(String name, JobConfiguration configuration, @Nullable Layout layout) {
    int failures = 0;
    for (int tries = 1; ; tries++) {
      boolean fresh = insert(name + tries, configuration);
      Job job = await(name + tries);
      Optional<SnowmeltException> failure = failure(job, layout);
      if (failure.isEmpty()) {
        return job;
      }
      if (!failure.get().isRetryable()) {
        throw failure.get();
      }
      if (fresh) {
        if (++failures == MAX_TRIES) {
          throw failure.get();
        }
        deadline.backOff(failures);
      }
    }
  }

  /** A script's statements, the last one first. */
  List<JobList.Jobs> children(String id) {
    return list(request -> request.setParentJobId(id));
  }

  /** The ids of our own jobs that have not ended. */
  List<String> unfinished() {
    return list(request -> request.setStateFilter(List.of("pending", "running"))).stream()
        .map(job -> job.getJobReference().getJobId())
        .toList();
  }

  private List<JobList.Jobs> list(UnaryOperator<Bigquery.Jobs.List> filter) {
    return Api.pages(token -> page(filter, token), JobList::getJobs, JobList::getNextPageToken);
  }

  private JobList page(UnaryOperator<Bigquery.Jobs.List> filter, @Nullable String token) {
    JobList page =
        api.send(
            client ->
                filter.apply(
                    client
                        .jobs()
                        .list(api.project())
                        .setProjection("full")
                        .setMaxResults(1000L)
                        .setPageToken(token)));
    if (page.getUnreachable() != null
        && page.getUnreachable().stream().anyMatch(location::equalsIgnoreCase)) {
      throw ErrorCode.UNAVAILABLE.exception(
          "BigQuery cannot list its jobs in %s just now.", location);
    }
    return page;
  }

  /** The one row of a query that is done, as text; empty if the result has expired. */
  Optional<List<String>> row(String id) {
    return api.unless(
            Set.of(Api.NOT_FOUND),
            client -> client.jobs().getQueryResults(api.project(), id).setLocation(location))
        .map(GetQueryResultsResponse::getRows)
        .map(rows -> rows.get(0).getF().stream().map(cell -> String.valueOf(cell.getV())).toList());
  }

  /** Null if BigQuery hides it. */
  static @Nullable Long billed(Job job) {
    return Optional.ofNullable(job.getStatistics())
        .map(JobStatistics::getQuery)
        .map(JobStatistics2::getTotalBytesBilled)
        .orElse(null);
  }
}
