package dev.snowmelt.batch;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.spi.Source;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;

/** Waits for a query in Snowflake. */
public final class QueryPolling {
  /** How long a query that has not expired may be unknown to Snowflake's monitoring. */
  public static final Duration LONGEST_SILENCE = Duration.ofMinutes(1);

  private QueryPolling() {}

  /** Waits until a query has come this far. It may be unknown for as long as {@code patience}. */
  public static void await(
      CallContext context,
      Source.Session session,
      String queryId,
      Source.Progress goal,
      Duration patience) {
    var silentSince = new AtomicReference<>(context.platform().elapsed());
    context
        .deadline()
        .await(
            () -> {
              Source.Progress progress = session.progress(queryId);
              Duration now = context.platform().elapsed();
              if (progress != Source.Progress.UNKNOWN) {
                silentSince.set(now);
              } else if (now.minus(requireNonNull(silentSince.get())).compareTo(patience) >= 0) {
                throw new RestartBatchException(
                    "Snowflake no longer knows the query " + queryId + ".");
              }
              return Optional.of(progress).filter(reached -> reached.compareTo(goal) >= 0);
            });
  }
}
