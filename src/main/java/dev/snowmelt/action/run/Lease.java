package dev.snowmelt.action.run;

import static java.util.stream.Collectors.toSet;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.SupersededException;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.TableTimes;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A call's right to work on a transfer, and its one way to change the transfer's stored state. The
 * lease saves duplicate work: no guarantee rests on its timing.
 */
final class Lease {
  private static final int MAX_CONFLICTS = 20;

  private final CallContext context;
  private StateStore.@Nullable StoredTransfer stored;

  /** The keys of the tables that this call has kept; empty unless it has shared the lease. */
  private Set<String> kept = Set.of();

  /** Whether another call has written the transfer's state since this one shared the lease. */
  private boolean overtaken;

  /** A new state, the records to write beside it, and what its author wants to know afterwards. */
  record Change<T>(TransferState state, List<StateStore.Attachment> attachments, T result) {
    Change(TransferState state, T result) {
      this(state, List.of(), result);
    }
  }

  Lease(CallContext context) {
    this.context = context;
  }

  /** The state as last read or written, with the time of the last read. */
  synchronized StateStore.StoredTransfer stored() {
    return stored != null ? stored : read();
  }

  @CanIgnoreReturnValue
  private StateStore.StoredTransfer read() {
    StateStore.StoredTransfer read = context.stateStore().transfer(context.transfer().id());
    overtaken |=
        stored != null && !kept.isEmpty() && !Objects.equals(stored.revision(), read.revision());
    stored = read;
    return read;
  }

  /**
   * Writes what {@code edit} makes of the state, and starts again if another call has changed it.
   */
  @CanIgnoreReturnValue
  synchronized <T> T change(Function<StateStore.StoredTransfer, Change<T>> edit) {
    for (int conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
      StateStore.StoredTransfer before = stored();
      Change<T> change = edit.apply(before);
      if (change.state().equals(before.state()) && change.attachments().isEmpty()) {
        return change.result();
      }
      try {
        String revision =
            context
                .stateStore()
                .saveTransfer(
                    context.transfer().id(),
                    change.state(),
                    before.revision(),
                    change.attachments());
        stored = new StateStore.StoredTransfer(change.state(), revision, before.now());
        return change.result();
      } catch (SupersededException e) {
        read();
      }
    }
    throw ErrorCode.UNAVAILABLE.exception(
        "Too many calls are working on %s at once. Call again.", context.transfer().id());
  }

  /** The state with the lease taken; empty if another call needs the whole transfer. */
  Optional<TransferState> taken(TransferState state, Instant now) {
    List<TransferState.ActiveCall> live = new ArrayList<>(state.liveCalls(now));
    if (live.stream().anyMatch(call -> call.waitingFor().isEmpty())) {
      return Optional.empty();
    }
    live.add(
        new TransferState.ActiveCall(context.runId(), context.call().action(), now, now, Set.of()));
    return Optional.of(
        state
            .withCalls(live)
            .withDeadCalls(
                state.uncountedCalls().stream().filter(call -> !live.contains(call)).toList()));
  }

  /** The {@linkplain TableTimes#key keys} of the tables whose jobs other calls are waiting for. */
  synchronized Set<String> keptByOthers() {
    return stored().state().liveCalls(stored().now()).stream()
        .filter(call -> !ours(call))
        .flatMap(call -> call.waitingFor().stream())
        .collect(toSet());
  }

  /** Returns false if another call has taken the lease. */
  synchronized boolean renew() {
    return renew(() -> kept);
  }

  /** Lets other calls serve every table but the given ones. If none is given, nothing changes. */
  synchronized void share(Supplier<Set<TableId>> toKeep) {
    Set<String> keys = toKeep.get().stream().map(TableTimes::key).collect(toSet());
    if (!keys.isEmpty() && !keys.equals(kept)) {
      kept = keys;
      renew(() -> keys);
    }
  }

  /**
   * Those of these tables that the call may still work on. It takes back the ones that it has
   * shared, unless another call may have served them meanwhile.
   */
  synchronized Set<TableId> reclaim(Set<TableId> wanted) {

    Set<TableId> ours =
        wanted.stream().filter(table -> kept.contains(TableTimes.key(table))).collect(toSet());
    if (kept.isEmpty() || ours.size() == wanted.size()) {
      return wanted;
    }
    if (renew(() -> overtaken ? kept : Set.of()) && !overtaken) {
      kept = Set.of();
      return wanted;
    }
    return ours;
  }

  @CanIgnoreReturnValue
  private boolean renew(Supplier<Set<String>> waitingFor) {
    read();
    return change(
        now -> {
          List<TransferState.ActiveCall> calls =
              now.state().calls().stream()
                  .map(
                      call ->
                          ours(call)
                              ? new TransferState.ActiveCall(
                                  call.runId(),
                                  call.action(),
                                  call.startedAt(),
                                  now.now(),
                                  waitingFor.get())
                              : call)
                  .toList();
          return new Change<>(now.state().withCalls(calls), calls.stream().anyMatch(this::ours));
        });
  }

  private boolean ours(TransferState.ActiveCall call) {
    return call.runId().equals(context.runId());
  }
}
