package dev.snowmelt.sandbox.bigquery;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The ways in which a test can make BigQuery misbehave. A job is matched by its REST resource. */
public final class BigQueryFaults {
  /** Closing it ends the condition. */
  public interface Lifted extends AutoCloseable {
    @Override
    void close();
  }

  private record Planned(Predicate<JsonNode> job, Failure failure) {}

  private record Hold(Predicate<JsonNode> job, List<Runnable> waiting) {}

  private static final int UPDATES_PER_WINDOW = 5;
  private static final long WINDOW_MILLIS = 10_000;

  private final List<Planned> beforeEffect = new ArrayList<>();
  private final List<Planned> afterCommit = new ArrayList<>();
  private final Set<Hold> holds = Sets.newIdentityHashSet();
  private final List<String> deniedMethods = new CopyOnWriteArrayList<>();
  private final List<String> deniedDatasets = new CopyOnWriteArrayList<>();
  private final List<String> deniedAccessLists = new CopyOnWriteArrayList<>();
  private volatile boolean missingDatasetsDenied;
  private @Nullable Map<TableId, List<Long>> updates;

  BigQueryFaults() {}

  /** The next matching job to end fails, with no effect. */
  public synchronized void failNextJob(Predicate<JsonNode> job, String reason, String message) {
    beforeEffect.add(new Planned(job, new Failure(reason, message)));
  }

  /** The next matching script runs and commits all its statements, and then fails. */
  public synchronized void failNextScriptAfterCommit(
      Predicate<JsonNode> job, String reason, String message) {
    afterCommit.add(new Planned(job, new Failure(reason, message)));
  }

  /** Matching jobs stay RUNNING, with no effect, until this is lifted. */
  public synchronized Lifted holdJobs(Predicate<JsonNode> job) {
    Hold hold = new Hold(job, new ArrayList<>());
    holds.add(hold);
    return () -> release(hold);
  }

  /** Answers 403 to a REST method, such as {@code tables.patch} or {@code jobs.insert}. */
  public Lifted denyMethod(String method) {
    deniedMethods.add(method);
    return () -> deniedMethods.remove(method);
  }

  /** Denies every request and job that touches a dataset. */
  public Lifted denyDataset(String dataset) {
    deniedDatasets.add(dataset);
    return () -> deniedDatasets.remove(dataset);
  }

  /** Denies a dataset's access list, as fine-grained controls do without getIamPolicy. */
  public Lifted denyAccessList(String dataset) {
    deniedAccessLists.add(dataset);
    return () -> deniedAccessLists.remove(dataset);
  }

  /** Answers 403 for a missing dataset, as to a caller without datasets.get on the project. */
  public Lifted denyMissingDatasets() {
    missingDatasetsDenied = true;
    return () -> missingDatasetsDenied = false;
  }

  /**
   * Enforces the limit of five updates to a table in ten seconds. It is off by default because runs
   * here follow each other far more quickly than real jobs can.
   */
  public synchronized Lifted limitTableUpdates() {
    updates = new HashMap<>();
    return this::stopCountingUpdates;
  }

  private synchronized void stopCountingUpdates() {
    updates = null;
  }

  private synchronized void release(Hold hold) {
    if (holds.remove(hold)) {
      hold.waiting().forEach(Runnable::run);
    }
  }

  /** Whether the job is held, in which case {@code retry} runs when the hold is lifted. */
  synchronized boolean hold(JsonNode job, Runnable retry) {
    Optional<Hold> found = holds.stream().filter(hold -> hold.job().test(job)).findFirst();
    found.ifPresent(hold -> hold.waiting().add(retry));
    return found.isPresent();
  }

  synchronized void beforeJob(JsonNode job) {
    fire(beforeEffect, job);
  }

  synchronized void afterScript(JsonNode job) {
    fire(afterCommit, job);
  }

  private static void fire(List<Planned> planned, JsonNode job) {
    int index = Iterables.indexOf(planned, candidate -> candidate.job().test(job));
    if (index >= 0) {
      throw planned.remove(index).failure();
    }
  }

  boolean allows(String method) {
    return !deniedMethods.contains(method);
  }

  void checkMethod(String project, String method) {
    if (!allows(method)) {
      String permission = method.replace("insert", "create").replace("patch", "update");
      throw Failure.denied(
          "Project %s: User does not have bigquery.%s permission in project %s."
              .formatted(project, permission, project));
    }
  }

  void checkDataset(String project, String dataset) {
    if (deniedDatasets.contains(dataset)) {
      throw Failure.denied(
          "Dataset %s:%s: Permission denied on dataset %s:%s (or it may not exist)."
              .formatted(project, dataset, project, dataset));
    }
  }

  void checkDatasetGet(String id, String name, boolean exists, boolean withAccessList) {
    String denial =
        "Dataset %1$s: Permission bigquery.datasets.%2$s denied on dataset %1$s (or it may not exist).";
    if (!exists && missingDatasetsDenied) {
      throw Failure.denied(denial.formatted(id, "get"));
    }
    if (withAccessList && deniedAccessLists.contains(name)) {
      throw Failure.denied(denial.formatted(id, "getIamPolicy"));
    }
  }

  synchronized void countUpdate(TableId table, long now) {
    if (updates != null) {
      updates.computeIfAbsent(table, id -> new ArrayList<>()).add(now);
    }
  }

  synchronized void checkUpdateRate(TableId table, long now) {
    if (updates != null
        && updates.getOrDefault(table, List.of()).stream()
                .filter(at -> at > now - WINDOW_MILLIS)
                .count()
            >= UPDATES_PER_WINDOW) {
      throw new Failure(
          "rateLimitExceeded",
          "Exceeded rate limits: too many table update operations for this table.");
    }
  }
}
