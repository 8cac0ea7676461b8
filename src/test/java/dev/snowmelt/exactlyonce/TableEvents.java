package dev.snowmelt.exactlyonce;

import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.VerificationState;
import dev.snowmelt.table.FullCopyReason;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntSupplier;

/** When things happened to one table, in {@linkplain ModelledTransfer#tick ticks}. */
final class TableEvents {
  /** A batch that copies the whole table. */
  record FullCopy(int begunAt, FullCopyReason reason) {}

  private final IntSupplier tick;
  private final Map<String, Integer> batchesBegunAt = new HashMap<>();

  /** The full copies that have come as far as their job, by the time of their planning. */
  private final Map<Instant, FullCopy> applying = new HashMap<>();

  private final List<FullCopy> fullCopies = new ArrayList<>();
  private final List<Integer> forgottenAt = new ArrayList<>();
  private Optional<TableState> seen = Optional.empty();
  private int lastBatchAt;
  private int stateDeletedAt;
  private int verifiedAt;
  private int uncopiedAt;

  TableEvents(IntSupplier tick) {
    this.tick = tick;
  }

  /** {@code first} is true of a copy that is due with no request, whatever reason it gives. */
  void beforeSaving(Batch batch, boolean first) {
    lastBatchAt = tick.getAsInt();
    int begunAt = batchesBegunAt.computeIfAbsent(batch.id(), id -> lastBatchAt);
    if (batch.step() instanceof Step.Applying) {
      Optional.ofNullable(first ? FullCopyReason.FIRST_RUN : batch.scope().reason())
          .ifPresent(reason -> applying.put(batch.plannedAt(), new FullCopy(begunAt, reason)));
    }
  }

  /** Notes what has changed since the table's state was last seen. */
  void observe(Optional<TableState> state) {
    int now = tick.getAsInt();
    Optional<SyncedTable.LastBatch> last = lastBatch(state);
    if (!last.equals(lastBatch(seen))) {
      last.filter(batch -> batch.reason() != null)
          .map(batch -> applying.remove(batch.plannedAt()))
          .ifPresent(fullCopies::add);
    }
    if (seen.isPresent() && state.isEmpty()) {
      stateDeletedAt = now;
      lastBatch(seen).ifPresent(batch -> forgottenAt.add(now));
    }
    if (last.isEmpty() || lastBatch(seen).isEmpty()) {
      uncopiedAt = now;
    }
    if (state.map(TableState::batch).isPresent()) {
      lastBatchAt = now;
    }
    if (!verdict(state).equals(verdict(seen))) {
      verifiedAt = now;
    }
    seen = state;
  }

  private static Optional<SyncedTable.LastBatch> lastBatch(Optional<TableState> state) {
    return state.map(TableState::synced).map(SyncedTable::lastBatch);
  }

  private static Optional<VerificationState.Result> verdict(Optional<TableState> state) {
    return state.map(found -> found.verification().last());
  }

  void stateLost() {
    seen = Optional.empty();
    stateDeletedAt = tick.getAsInt();
  }

  /** Those that have committed. */
  List<FullCopy> fullCopies() {
    return fullCopies;
  }

  /** When a call deleted the state of the table, after it had been copied. */
  List<Integer> forgottenAt() {
    return forgottenAt;
  }

  boolean batchBegunSince(int time) {
    return batchesBegunAt.values().stream().anyMatch(begunAt -> begunAt > time);
  }

  boolean hadBatchSince(int time) {
    return lastBatchAt > time;
  }

  boolean stateDeletedSince(int time) {
    return stateDeletedAt > time;
  }

  /** Whether the table has had a copy, and its state, ever since. */
  boolean copiedThroughout(int time) {
    return uncopiedAt < time && !stateDeletedSince(time);
  }

  boolean verifiedSince(int time) {
    return verifiedAt > time;
  }
}
