package dev.snowmelt.plan.range;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.range.WholeBecause;
import java.util.Optional;

/** The fingerprints that describe exactly the destination's rows, or why there are none. */
public sealed interface Baseline {
  record Trusted(Fingerprints fingerprints) implements Baseline {}

  record None(WholeBecause because) implements Baseline {}

  /**
   * Any doubt costs a whole copy.
   *
   * @param stored the fingerprints that the state points to, if they are still there
   * @param untouched whether the destination is as the last batch left it
   */
  static Baseline of(
      TableState state, Batch batch, Optional<Fingerprints> stored, boolean untouched) {
    Optional<WholeBecause> doubt = doubt(state, batch);
    if (doubt.isPresent()) {
      return new None(doubt.get());
    }
    Fingerprints.Place place = requireNonNull(state.synced()).contents().fingerprints();
    if (place == null || stored.filter(found -> found.batch().equals(place.batch())).isEmpty()) {
      return new None(WholeBecause.NO_FINGERPRINTS);
    }
    if (!stored.orElseThrow().basis().equals(Fingerprints.basis(batch.layout()))) {
      return new None(WholeBecause.RECONFIGURED);
    }
    return untouched ? new Trusted(stored.get()) : new None(WholeBecause.DESTINATION_MODIFIED);
  }

  /** What rules out any fingerprints, by the state alone. */
  static Optional<WholeBecause> doubt(TableState state, Batch batch) {
    SyncedTable synced = state.synced();
    if (synced == null) {
      return Optional.of(WholeBecause.FIRST_COPY);
    }
    if (batch.meetsFullCopyRequests()) {
      return Optional.of(WholeBecause.REQUESTED);
    }
    if (state.verification().difference() != null
        || state.needsFull() == FullCopyReason.DESTINATION_CHANGED) {
      return Optional.of(WholeBecause.DESTINATION_MODIFIED);
    }
    if (state.needsFull() != null) {
      return Optional.of(WholeBecause.RESTARTED);
    }
    boolean reconfigured =
        !synced.watermark().origin().equals(batch.end().origin())
            || batch.layout().reconfiguredSince(synced.layout());
    return reconfigured ? Optional.of(WholeBecause.RECONFIGURED) : Optional.empty();
  }
}
