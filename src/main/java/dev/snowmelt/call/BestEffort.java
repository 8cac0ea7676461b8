package dev.snowmelt.call;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.OutOfTimeException;
import dev.snowmelt.error.SupersededException;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Work whose failure harms no data and costs only a later try. Such a failure is logged. */
public final class BestEffort {
  private BestEffort() {}

  /** Says whether the work was done. {@code what} follows "Could not" in the log. */
  @CanIgnoreReturnValue
  public static boolean run(RunLog log, String what, Runnable work) {
    return get(log, what, Lazy.of(work)::get).isPresent();
  }

  public static <T> Optional<T> get(RunLog log, String what, Supplier<T> work) {
    try {
      return Optional.of(work.get());
    } catch (SupersededException | OutOfTimeException e) {
      return Optional.empty();
    } catch (RuntimeException e) {
      log.write(
          RunLog.Severity.WARNING,
          "housekeeping_failed",
          "Could not " + what,
          Map.of("error", ErrorInfo.of(e)));
      return Optional.empty();
    }
  }
}
