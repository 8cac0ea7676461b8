package dev.snowmelt.exactlyonce;

import com.google.common.collect.Iterables;
import dev.snowmelt.error.SupersededException;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Firestore in memory, for one transfer. */
final class MemoryStateStore implements StateStore {
  private final VirtualClock clock;
  private final Map<String, Outcome> requests = new HashMap<>();
  private final Map<TableId, Stored> tables = new TreeMap<>();
  private final Map<List<Object>, Fingerprints> fingerprints = new HashMap<>();
  private @Nullable StoredTransfer root;

  MemoryStateStore(VirtualClock clock) {
    this.clock = clock;
  }

  void wipe() {
    root = null;
    tables.clear();
    fingerprints.clear();
    requests.clear();
  }

  @Override
  public List<String> transfers() {
    throw new UnsupportedOperationException("Only the status lists transfers.");
  }

  @Override
  public void deleteTransfer(String transfer, String revision) {
    throw new UnsupportedOperationException("The modelled transfer keeps its file.");
  }

  @Override
  public StoredTransfer transfer(String transfer) {
    return clock.ask(
        "FIRESTORE read transfer",
        () ->
            root == null
                ? new StoredTransfer(TransferState.blank(clock.now()), null, clock.now())
                : new StoredTransfer(root.state(), root.revision(), clock.now()));
  }

  @Override
  public String saveTransfer(
      String transfer,
      TransferState state,
      @Nullable String revision,
      List<Attachment> attachments) {
    return clock.ask(
        "FIRESTORE save transfer",
        () -> {
          if (!Objects.equals(revision, root == null ? null : root.revision())) {
            throw new SupersededException();
          }
          root = new StoredTransfer(state, "r" + clock.next(), clock.now());
          Iterables.filter(attachments, Outcome.class)
              .forEach(request -> requests.put(request.key(), request));
          return root.revision();
        });
  }

  @Override
  public List<Stored> tables(String transfer) {
    return clock.ask("FIRESTORE read tables", () -> List.copyOf(tables.values()));
  }

  @Override
  public List<String> save(String transfer, List<Stored> changed) {
    return changed.stream().map(this::save).toList();
  }

  private String save(Stored next) {
    Batch batch = next.state().batch();
    return clock.ask(
        "FIRESTORE save " + (batch == null ? "no batch" : batch.step().label()),
        () -> {
          requireRevisionOf(next);
          String revision = "r" + clock.next();
          tables.put(next.state().table(), new Stored(next.state(), revision));
          return revision;
        });
  }

  private void requireRevisionOf(Stored read) {
    Stored held = tables.get(read.state().table());
    if (!Objects.equals(read.revision(), held == null ? null : held.revision())) {
      throw new SupersededException();
    }
  }

  @Override
  public void delete(String transfer, Stored read) {
    TableId id = read.state().table();
    clock.tell(
        "FIRESTORE delete",
        () -> {
          if (tables.containsKey(id)) {
            requireRevisionOf(read);
            tables.remove(id);
            fingerprints.keySet().removeIf(place -> place.contains(id));
          }
        });
  }

  @Override
  public Optional<Fingerprints> fingerprints(String transfer, TableId id, int slot) {
    return clock.ask(
        "FIRESTORE read fingerprints",
        () -> Optional.ofNullable(fingerprints.get(List.of(id, slot))));
  }

  @Override
  public void saveFingerprints(String transfer, TableId id, int slot, Fingerprints taken) {
    clock.tell("FIRESTORE save fingerprints", () -> fingerprints.put(List.of(id, slot), taken));
  }

  @Override
  public Optional<Outcome> outcome(String transfer, String key) {
    return clock.ask("FIRESTORE read request", () -> Optional.ofNullable(requests.get(key)));
  }

  @Override
  public List<RunSummary> runs(String transfer, @Nullable Instant before, int limit) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Optional<StoredRun> run(String transfer, String runId) {
    throw new UnsupportedOperationException();
  }
}
