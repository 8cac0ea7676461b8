package dev.snowmelt.batch;

import com.google.common.collect.Maps;
import dev.snowmelt.plan.range.Baseline;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.state.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A table's two {@linkplain Fingerprints.Place slots} of fingerprints, as its batch uses them. */
record FingerprintStore(ActiveBatch active) {
  /**
   * Those of the last copy. If they no longer describe the destination, their ranges still serve.
   */
  Optional<Fingerprints> earlier() {
    return read(lastPlace().map(Fingerprints.Place::slot).orElse(0));
  }

  /** The same, if their rows were laid out as the batch's are. */
  Optional<Fingerprints> earlierAlike() {
    return earlier()
        .filter(found -> found.basis().equals(Fingerprints.basis(active.batch().layout())));
  }

  /** Those that this batch has stored, unless a stalled instance has overwritten them. */
  Optional<Fingerprints> taken() {
    return active.batch().scope() instanceof Scope.Compared compared
        ? read(compared.totals().slot()).filter(found -> found.batch().equals(active.batch().id()))
        : Optional.empty();
  }

  int slotToWrite() {
    return lastPlace().map(Fingerprints.Place::otherSlot).orElse(0);
  }

  /**
   * A baseline of no use is overwritten too, since it may hold the bounds of a column that is now
   * protected.
   */
  void save(Source.Hashes taken, int poorInARow, Baseline baseline) {
    Fingerprints fingerprints = fingerprints(taken, poorInARow);
    write(slotToWrite(), fingerprints);
    if (baseline instanceof Baseline.None && active.state().synced() != null) {
      write(1 - slotToWrite(), fingerprints);
    }
  }

  /** Stores the batch's rows as hashed by new ranges, unless the source has changed meanwhile. */
  void replaceRanges(Source.Hashes again) {
    taken()
        .filter(first -> first.whole().equals(again.total().digest()))
        .ifPresent(first -> write(slotToWrite(), fingerprints(again, first.poorInARow())));
  }

  private Fingerprints fingerprints(Source.Hashes taken, int poorInARow) {
    List<Fingerprints.ByRange> columns = new ArrayList<>();
    taken
        .byRange()
        .forEach(
            (ranges, sums) ->
                columns.add(
                    new Fingerprints.ByRange(
                        ranges, Map.copyOf(Maps.transformValues(sums, Source.Sum::digest)))));
    Batch batch = active.batch();
    return new Fingerprints(
        batch.id(),
        Fingerprints.basis(batch.layout()),
        taken.total().digest(),
        columns,
        taken.constants(),
        poorInARow);
  }

  private Optional<Fingerprints.Place> lastPlace() {
    return Optional.ofNullable(active.state().synced())
        .map(synced -> synced.contents().fingerprints());
  }

  private Optional<Fingerprints> read(int slot) {
    return active
        .context()
        .stateStore()
        .fingerprints(active.batch().transfer(), active.batch().table(), slot);
  }

  private void write(int slot, Fingerprints fingerprints) {
    active
        .context()
        .stateStore()
        .saveFingerprints(active.batch().transfer(), active.batch().table(), slot, fingerprints);
  }
}
