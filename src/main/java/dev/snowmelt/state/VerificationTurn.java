package dev.snowmelt.state;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What {@code verify_every_hours} calls for at one moment. It is a pure function. */
public enum VerificationTurn {
  NONE,
  /** Both warehouses compute checksums, after the table's batch. */
  CHECKSUMS,
  /**
   * The source has no Time Travel, so it cannot be compared as of its watermark. Its next batch
   * fingerprints it with Snowflake's result cache off, and copies what differs.
   */
  RESCAN;

  /** Bounds what a user pays whose own jobs keep modifying the destination. */
  private static final Duration AFTER_EDIT = Duration.ofDays(1);

  /** {@code every} is null if the transfer does not verify. */
  public static VerificationTurn of(@Nullable Duration every, TableState state, Instant now) {
    SyncedTable synced = state.synced();
    if (every == null || synced == null) {
      return NONE;
    }
    VerificationState known = state.verification();
    Predicate<Instant> periodPassedSince =
        time -> !Comparators.max(time, state.requestedCopyAt()).plus(every).isAfter(now);
    if (!synced.watermark().exact()) {
      return periodPassedSince.test(requireNonNullElse(known.provenAt(), Instant.EPOCH))
          ? RESCAN
          : NONE;
    }
    boolean dueAfterEdit = known.edited() && !known.lastTried().plus(AFTER_EDIT).isAfter(now);
    return dueAfterEdit || periodPassedSince.test(known.lastTried()) ? CHECKSUMS : NONE;
  }
}
