package dev.snowmelt.sandbox.snowflake.engine;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.sandbox.snowflake.value.Parameters;
import dev.snowmelt.sandbox.snowflake.value.SnowflakeException;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One statement, from its arrival to its outcome. It outlives its request and its client. */
public final class Execution {
  public enum Status {
    QUEUED,
    RUNNING,
    SUCCESS,
    FAILED_WITH_ERROR
  }

  final String id = UUID.randomUUID().toString();
  final Session session;
  final String sql;
  final Parameters parameters;
  final long submitted;

  /** Completes, with the error to report, if the statement is told to stop. */
  final CompletableFuture<SnowflakeException> aborted = new CompletableFuture<>();

  private final CountDownLatch finished = new CountDownLatch(1);
  private volatile Status status = Status.QUEUED;
  private volatile @Nullable Result result;
  private volatile @Nullable SnowflakeException error;
  private volatile long ended;
  volatile @Nullable String warehouseSize;

  /** The last commit that the statement made or could have seen. */
  volatile long position;

  Execution(Session session, String sql, Parameters parameters, long submitted) {
    this.session = session;
    this.sql = sql;
    this.parameters = parameters;
    this.submitted = submitted;
  }

  public String id() {
    return id;
  }

  public String sql() {
    return sql;
  }

  public Session session() {
    return session;
  }

  public Parameters parameters() {
    return parameters;
  }

  /** It is RUNNING only once its names are resolved. */
  public Status status() {
    return status;
  }

  public long submitted() {
    return submitted;
  }

  /** Null unless a warehouse has run it. */
  public @Nullable String warehouseSize() {
    return warehouseSize;
  }

  /** Zero until it ends. */
  public long ended() {
    return ended;
  }

  public Optional<SnowflakeException> error() {
    return Optional.ofNullable(error);
  }

  /** Waits for the end, and throws the statement's error if it failed. */
  public Result await() {
    try {
      finished.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw cancelled();
    }
    if (error != null) {
      throw error;
    }
    return requireNonNull(result);
  }

  public void cancel() {
    aborted.complete(cancelled());
  }

  void start() {
    status = Status.RUNNING;
  }

  void checkNotAborted() {
    if (aborted.isDone()) {
      throw aborted.join();
    }
  }

  /** Takes this long, unless aborted first. */
  void linger(Duration time) {
    if (time.toMillis() > 0) {
      aborted.copy().completeOnTimeout(null, time.toMillis(), TimeUnit.MILLISECONDS).join();
    }
    checkNotAborted();
  }

  void succeed(Result result, long at) {
    this.result = result;
    end(Status.SUCCESS, at);
  }

  void fail(SnowflakeException error, long at) {
    this.error = error;
    end(Status.FAILED_WITH_ERROR, at);
  }

  private void end(Status outcome, long at) {
    ended = at;
    status = outcome;
    finished.countDown();
  }

  private static SnowflakeException cancelled() {
    return new SnowflakeException(604, "57014", "SQL execution canceled");
  }
}
