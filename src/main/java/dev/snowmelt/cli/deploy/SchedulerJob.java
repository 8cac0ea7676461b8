package dev.snowmelt.cli.deploy;

import com.google.common.collect.Comparators;
import dev.snowmelt.config.Call;
import dev.snowmelt.config.Schedule;
import dev.snowmelt.config.Transfer;
import java.time.Duration;
import java.util.List;

/** A job of Cloud Scheduler that calls the function. */
record SchedulerJob(String name, String schedule, boolean enabled, String body) {
  private static final Duration RESUME_EVERY = Duration.ofMinutes(10);
  private static final Duration LONGEST_CALL = Duration.ofSeconds(Call.DEFAULT_SECONDS);

  /** Between the end of a call and the job's next start. */
  private static final Duration SPARE = Duration.ofSeconds(30);

  /** What a call needs to make progress, apart from its wait for commits to settle. */
  private static final Duration LEAST_WORK = Duration.ofSeconds(110);

  /** The job that runs a transfer, and the one that resumes it whatever its schedule. */
  static List<SchedulerJob> of(String deployment, Transfer transfer) {
    Schedule schedule = transfer.schedule();
    String id = transfer.id();
    // A deployment's name has no underscore, so no transfer's own job can have this name.
    return List.of(
        new SchedulerJob(
            deployment + "-" + id,
            schedule.cadence().expression(),
            schedule.enabled(),
            body(transfer, "", schedule.cadence().shortestGap())),
        new SchedulerJob(
            deployment + "_resume_" + id,
            "*/" + RESUME_EVERY.toMinutes() + " * * * *",
            true,
            body(transfer, "\"action\": \"resume\", ", RESUME_EVERY)));
  }

  /** Cloud Scheduler skips a start while the job's last call runs, so each call ends before it. */
  private static String body(Transfer transfer, String action, Duration gap) {
    Duration least = LEAST_WORK.plus(transfer.timing().settle().multipliedBy(2));
    Duration budget = Comparators.max(least, Comparators.min(gap.minus(SPARE), LONGEST_CALL));
    return "{\"transfer\": \"%s\", %s\"maxSeconds\": %s}"
        .formatted(transfer.id(), action, budget.toSeconds());
  }
}
