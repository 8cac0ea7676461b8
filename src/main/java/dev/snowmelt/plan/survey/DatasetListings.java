package dev.snowmelt.plan.survey;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.Lazy;
import dev.snowmelt.config.Datasets;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.table.DatasetName;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The destination datasets that one survey has listed. */
public final class DatasetListings {
  private final CallContext context;
  private final Map<DatasetName, Lazy<Optional<Destination.Dataset>>> listings =
      new ConcurrentHashMap<>();

  /** Starts listing the dataset that all tables share, if there is one. */
  public DatasetListings(CallContext context) {
    this.context = context;
    context.transfer().datasets().shared().ifPresent(this::start);
  }

  private Lazy<Optional<Destination.Dataset>> listing(DatasetName name) {
    return listings.computeIfAbsent(
        name, key -> new Lazy<>(() -> context.bigQuery().dataset(name)));
  }

  void start(DatasetName name) {
    if (!started(name)) {
      listing(name).start(context.platform());
    }
  }

  boolean started(DatasetName name) {
    return listings.containsKey(name);
  }

  /** Empty if the dataset does not exist. */
  Optional<Destination.Dataset> of(DatasetName name) {
    return listing(name).get();
  }

  Optional<Destination.Dataset> ifReadable(DatasetName name) {
    try {
      return of(name);
    } catch (TransferException e) {
      return Optional.empty();
    }
  }

  BatchLocations locations(DatasetName name) {
    String location =
        of(name)
            .map(Destination.Dataset::location)
            .orElse(requireNonNullElse(context.transfer().datasets().location(), ""));
    Datasets datasets = context.transfer().datasets();
    if (datasets.shared().isEmpty() && !location.equalsIgnoreCase(datasets.location())) {
      throw ErrorCode.INVALID_CONFIG.exception(
          "The dataset %s is in %s, but dataset_location is %s, and all of a transfer's datasets must be there. Correct dataset_location, or give this schema a transfer of its own.",
          name, location, datasets.location());
    }
    return BatchLocations.of(context.transfer(), name, location);
  }

  /**
   * The locations of the transfer as a whole: of its one dataset, or else of its work dataset.
   *
   * @throws TransferException if the one dataset does not exist
   */
  public BatchLocations requireShared() {
    Datasets datasets = context.transfer().datasets();
    Optional<DatasetName> shared = datasets.shared();
    if (shared.isEmpty()) {
      return BatchLocations.of(
          context.transfer(), datasets.work(), requireNonNull(datasets.location()));
    }
    if (of(shared.get()).isEmpty()) {
      throw ErrorCode.NOT_FOUND.exception(
          "The dataset %s does not exist. Correct destinationDatasetId, or run:\n  bq mk --dataset --location=%s %s%s",
          shared.get(),
          requireNonNullElse(datasets.location(), "<location>"),
          datasets.project() == null ? "" : datasets.project() + ":",
          shared.get().id());
    }
    return locations(shared.get());
  }
}
