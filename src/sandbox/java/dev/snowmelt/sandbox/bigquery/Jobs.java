package dev.snowmelt.sandbox.bigquery;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.sandbox.core.Environment;
import dev.snowmelt.sandbox.core.Journal;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The project's jobs. Any number wait out their time together; each takes effect at its end. */
final class Jobs implements AutoCloseable {
  private final Environment environment;
  private final Catalog catalog;
  private final Engine engine;
  private final BigQueryFaults faults;
  private final Journal journal;
  private final Billing billing;
  private final Map<String, Job> jobs = new LinkedHashMap<>();
  private final ScheduledExecutorService worker =
      Executors.newSingleThreadScheduledExecutor(
          new ThreadFactoryBuilder().setDaemon(true).setNameFormat("bigquery-jobs").build());

  Jobs(Environment environment, Catalog catalog, Engine engine, BigQueryFaults faults) {
    this.environment = environment;
    this.catalog = catalog;
    this.engine = engine;
    this.faults = faults;
    this.journal = new Journal(environment.dir().resolve("bigquery-statements.jsonl"));
    this.billing = new Billing(environment.traffic());
  }

  Billing billing() {
    return billing;
  }

  /** Oldest first, children included. */
  synchronized List<Job> all() {
    return List.copyOf(jobs.values());
  }

  /** Only jobs in the two multi-regions are found without their location. */
  synchronized Job get(String id, Optional<String> location) {
    return location
        .map(Stream::of)
        .orElse(Stream.of("US", "EU"))
        .map(place -> jobs.get(key(place, id)))
        .filter(Objects::nonNull)
        .findFirst()
        .orElseThrow(
            () ->
                Failure.notFound(
                    "Job " + catalog.project() + ":" + location.map(l -> l + ".").orElse("") + id));
  }

  synchronized void add(Job job) {
    if (jobs.putIfAbsent(key(job.location(), job.id()), job) != null) {
      throw Failure.duplicate("Job " + job.text("/id"));
    }
  }

  /** Gives the job's resource as it is before any of its time has passed. */
  ObjectNode start(Job job) {
    add(job);
    environment.traffic().count(Counter.BIGQUERY_JOBS);
    ObjectNode started = job.resource();
    Duration time = environment.traffic().jobTime();
    long limit = started.at("/configuration/jobTimeoutMs").asLong(Long.MAX_VALUE);
    if (limit < time.toMillis()) {
      later(
          limit,
          () ->
              stop(
                  job,
                  new Failure(
                      "timeout",
                      "Job execution was cancelled: Job timed out after " + limit + " ms")));
    }
    later(time.toMillis(), () -> finish(job));
    return started;
  }

  /** Asynchronous, and without effect on a copy job. */
  void cancel(Job job) {
    if (!job.text("/configuration/jobType").equals("COPY")) {
      later(
          0,
          () ->
              stop(
                  job,
                  new Failure(
                      "stopped", "Job execution was cancelled: User requested cancellation")));
    }
  }

  /** Runs a query job's statements now, and throws what they throw. */
  void query(Job job) {
    catalog.change(
        Optional.of(job.location()),
        changes -> new Script(job, changes, engine, journal, billing, this::add).run());
  }

  private void stop(Job job, Failure why) {
    if (!job.isDone()) {
      job.end(catalog.now(), Optional.of(why));
    }
  }

  private void finish(Job job) {
    ObjectNode resource = job.resource();
    Optional<Failure> failure = Optional.empty();
    try {
      if (job.isDone() || faults.hold(resource, () -> later(0, () -> finish(job)))) {
        return;
      }
      faults.beforeJob(resource);
      takeEffect(job, resource.get("configuration"));
    } catch (Failure e) {
      failure = Optional.of(e);
    } catch (RuntimeException | StackOverflowError e) {
      System.getLogger(Jobs.class.getName()).log(System.Logger.Level.ERROR, job.id(), e);
      failure = Optional.of(new Failure("sandboxError", "The sandbox failed: " + e));
    }
    job.end(catalog.now(), failure);
  }

  private void takeEffect(Job job, JsonNode configuration) {
    Optional<String> location = Optional.of(job.location());
    if (configuration.has("load")) {
      job.set(
          "/statistics/load",
          catalog.change(
              location,
              changes ->
                  new LoadJob(changes, engine, environment.buckets(), configuration.get("load"))
                      .run()));
    } else if (configuration.has("copy")) {
      job.set(
          "/statistics/copy",
          catalog.change(
              location, changes -> new CopyJob(changes, engine, configuration.get("copy")).run()));
    } else {
      query(job);
      if (job.text("/statistics/query/statementType").equals("SCRIPT")) {
        faults.afterScript(job.resource());
      }
    }
  }

  // Each task records its own failure in its job.
  @SuppressWarnings("FutureReturnValueIgnored")
  private void later(long millis, Runnable task) {
    worker.schedule(task, millis, TimeUnit.MILLISECONDS);
  }

  private static String key(String location, String id) {
    return location.toUpperCase(Locale.ROOT) + "." + id;
  }

  @Override
  public void close() {
    worker.shutdownNow();
    if (!Uninterruptibles.awaitTerminationUninterruptibly(worker, Duration.ofMinutes(1))) {
      throw new IllegalStateException("A job is still running");
    }
  }
}
