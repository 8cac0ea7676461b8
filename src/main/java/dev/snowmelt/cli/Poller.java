package dev.snowmelt.cli;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.report.Remark;
import java.io.IOException;
import java.net.ConnectException;
import java.net.http.HttpConnectTimeoutException;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLHandshakeException;

/** Repeats a request until it has an outcome. */
final class Poller {
  private static final int FIRST_LOOK_SECONDS = 3;
  private static final int LOOK_SECONDS = 30;
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(15);

  /** How long failures may last while a request is known to be under way, and otherwise. */
  private static final Duration LONG_PATIENCE = Duration.ofMinutes(15);

  private static final Duration SHORT_PATIENCE = Duration.ofSeconds(15);

  /** One try. */
  interface Attempt {
    Answer make(Endpoint endpoint) throws IOException, InterruptedException;
  }

  private final Host host;
  private final Endpoint endpoint;
  private boolean reached;
  private String lastTold = "";

  Poller(Host host, Endpoint endpoint) {
    this.host = host;
    this.endpoint = endpoint;
  }

  /** Sends a call that is safe to repeat until it is no longer unfinished. */
  Answer await(String transfer, byte[] call) throws InterruptedException {
    ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor();
    ScheduledFuture<?> looks =
        watcher.scheduleWithFixedDelay(
            () -> showProgress(transfer), FIRST_LOOK_SECONDS, LOOK_SECONDS, TimeUnit.SECONDS);
    try {
      for (int calls = 0; ; calls++) {
        Answer answer = retry(at -> at.call(call), LONG_PATIENCE);
        if (!answer.unfinished()) {
          return answer;
        }
        tell(ReportText.progress(answer.json()));
        host.platform().sleep(pause(calls));
      }
    } finally {
      looks.cancel(true);
      watcher.shutdown();
    }
  }

  /** A call is silent until it ends, so its progress is read from the status. */
  private void showProgress(String transfer) {
    try {
      Answer status = endpoint.status(transfer);
      if (status.failure().isEmpty()) {
        tell(ReportText.progress(status.json()));
      }
    } catch (IOException | RuntimeException e) {
      // If the trouble lasts, the call itself reports it.
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Asks something that has its answer at once. */
  Answer ask(Attempt attempt) throws InterruptedException {
    return retry(attempt, SHORT_PATIENCE);
  }

  private Answer retry(Attempt attempt, Duration patience) throws InterruptedException {
    Duration firstFailure = null;
    for (int failures = 0; ; failures++) {
      Answer answer = tryOnce(attempt);
      if (answer.failure().filter(ErrorCode::isRetryable).isEmpty()) {
        return answer;
      }
      Duration now = host.platform().elapsed();
      firstFailure = requireNonNullElse(firstFailure, now);
      // An address that has never been reached is probably mistyped.
      if (now.minus(firstFailure).compareTo(reached ? patience : SHORT_PATIENCE) >= 0) {
        return answer;
      }
      tell(host.launch().show(Remark.ofError(answer.json().get("error"))) + "\nTrying again.");
      host.platform().sleep(pause(failures));
    }
  }

  private Answer tryOnce(Attempt attempt) throws InterruptedException {
    try {
      Answer answer = attempt.make(endpoint);
      reached = true;
      return answer;
    } catch (ConnectException | HttpConnectTimeoutException | SSLHandshakeException e) {
      return Answer.error(
          ErrorCode.UNAVAILABLE.error(
              "No connection could be made to the address in --url: %s.", e));
    } catch (IOException e) {
      reached = true;
      return Answer.error(
          ErrorCode.UNAVAILABLE.error("The function gave no answer: %s.", e.getMessage()));
    }
  }

  /** Says only what is new. */
  private synchronized void tell(String progress) {
    if (!progress.isEmpty() && !progress.equals(lastTold)) {
      host.tell(progress);
      lastTold = progress;
    }
  }

  private static Duration pause(int earlierPauses) {
    return Comparators.min(Duration.ofSeconds(1L << Math.min(earlierPauses, 10)), LONGEST_PAUSE);
  }
}
