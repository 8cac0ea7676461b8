package dev.snowmelt.batch;

import static java.util.stream.Collectors.toSet;

import dev.snowmelt.call.BestEffort;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.Lazy;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.GcsPath;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.TableState;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Set;

/**
 * Deletes the files and work tables that batches no longer need. A failure to do so is only logged.
 */
public record Housekeeping(CallContext context) {
  /** A stalled instance may still be using what is younger. */
  private static final Duration SWEEP_AGE = Duration.ofDays(1);

  /** Deletes what an ended batch made. What is missed here is swept a day later. */
  void discard(Batch batch) {
    Lazy<?> files =
        Lazy.of(() -> context.services().staging().discard(batch.prefix()))
            .start(context.platform());
    BestEffort.run(
        context.log(),
        "delete " + batch.name(),
        () -> context.services().destination().discard(batch));
    BestEffort.run(context.log(), "delete " + batch.prefix(), files::get);
  }

  /** Deletes the files and work tables that crashes left. Says whether that was done. */
  public boolean sweep(TableStates states, Instant now) {
    Set<String> live =
        states.all().stream()
            .map(TableState::batch)
            .filter(Objects::nonNull)
            .map(Batch::id)
            .collect(toSet());
    GcsPath root =
        Batch.stagingRoot(context.transfer().stage().location(), context.transfer().id());
    return BestEffort.run(
        context.log(),
        "delete leftovers",
        () -> {
          context.deadline().check();
          context.bigQuery().sweep(live, now.minus(SWEEP_AGE));
          context.services().staging().sweep(root, live, now.minus(SWEEP_AGE));
        });
  }
}
