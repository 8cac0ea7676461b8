package dev.snowmelt.action.run;

import dev.snowmelt.call.BestEffort;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.Lazy;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.OutOfTimeException;
import dev.snowmelt.error.SupersededException;
import dev.snowmelt.spi.Platform;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Keeps a call's lease while other threads do its work, and returns in time even if they hang. */
final class Supervisor {
  private static final Duration RENEWAL = TransferState.LEASE.dividedBy(4);

  /** How often it looks whether the call only waits for jobs, so that it can share the lease. */
  private static final Duration INTERVAL = Duration.ofSeconds(2);

  /** How long after the deadline the tables get to store where they are. */
  private static final Duration GRACE = Duration.ofMillis(1200);

  private final CallContext context;
  private final Lease lease;
  private final Supplier<Set<TableId>> tablesToKeep;
  private volatile Duration renewedAt = Duration.ZERO;

  /** {@code tablesToKeep} gives the unfinished tables if each has a batch, and otherwise none. */
  Supervisor(CallContext context, Lease lease, Supplier<Set<TableId>> tablesToKeep) {
    this.context = context;
    this.lease = lease;
    this.tablesToKeep = tablesToKeep;
  }

  /** Returns what stopped the whole call. */
  Optional<ErrorInfo> supervise(Runnable work) {
    renewedAt = context.platform().elapsed();
    try (Platform.Timer unused = context.platform().repeat(INTERVAL, this::keepLease)) {
      Lazy.of(work).start(context.platform()).getWithin(context.deadline().remaining().plus(GRACE));
      return Optional.empty();
    } catch (RuntimeException e) {
      return fault(e);
    }
  }

  /** Running out of time or being overtaken is no error. */
  static Optional<ErrorInfo> fault(RuntimeException cause) {
    return cause instanceof OutOfTimeException || cause instanceof SupersededException
        ? Optional.empty()
        : Optional.of(ErrorInfo.of(cause));
  }

  private void keepLease() {
    BestEffort.run(context.log(), "share the lease", () -> lease.share(tablesToKeep));
    Duration now = context.platform().elapsed();
    if (now.minus(renewedAt).compareTo(RENEWAL) >= 0) {
      renewedAt = now;
      if (!BestEffort.get(context.log(), "renew the lease", lease::renew).orElse(true)) {
        context.deadline().expire();
      }
    }
  }
}
