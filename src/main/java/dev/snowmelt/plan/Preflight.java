package dev.snowmelt.plan;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.Lazy;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.TableId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Makes a batch of a decision, after every check that can refuse it for free. It starts nothing.
 */
public final class Preflight {
  private final CallContext context;
  private final Survey survey;
  private final Destinations destinations;
  private final Map<String, Lazy<Destination.Access>> workDatasets = new ConcurrentHashMap<>();

  public Preflight(CallContext context, Survey survey) {
    this.context = context;
    this.survey = survey;
    destinations = survey.destinations();
  }

  public Batch batch(TableState state, Decision.Work work) {
    TableId table = state.table();
    BatchLocations locations = destinations.locations(table);
    Function<List<String>, Batch> batch =
        changes ->
            new Batch(
                Batch.newId(),
                context.transfer().id(),
                survey.configDigest(table),
                survey.calledAt(),
                locations,
                survey.watermark(table),
                work.layout(),
                work.scope(),
                changes,
                new Step.Starting());
    boolean exposed = workDataset(locations) == Destination.Access.SHARED;
    if (destinations.listed(table).isEmpty() || !(work.scope().whole() || exposed)) {
      return batch.apply(work.schemaChanges());
    }
    Destination.Target target = destinations.target(table);
    boolean takeover =
        Admission.admit(context, batch.apply(List.of()), state, target).isEmpty()
            && target.table().isPresent();
    if (exposed && (!target.taggedColumns().isEmpty() || target.hasRowPolicies())) {
      throw ErrorCode.WORK_DATASET_EXPOSED.exception(
          "%s has policy tags or row access policies, but the work dataset %s, which would hold its rows without them, is open to a whole project, domain or the public."
              + " Remove those entries from its access list, or set work_dataset to a new name.",
          work.layout().destination(), locations.workDataset());
    }
    return batch.apply(
        takeover ? Admission.takeoverChanges(work.layout(), target) : work.schemaChanges());
  }

  /** Says so if the schema file asks for partitions that the existing destination does not have. */
  public Optional<String> ignoredPartitioning(TableId table, Layout layout) {
    return Optional.ofNullable(layout.partitioning())
        .filter(
            wanted ->
                destinations.listed(table).isPresent()
                    && !destinations.target(table).partitioning().equals(Optional.of(wanted)))
        .map(
            wanted ->
                "The schema file partitions %s by %s, but its destination exists without those partitions. %s"
                    .formatted(table, wanted.column(), Partitioning.HOW_TO_CHANGE));
  }

  /** Who can read the work dataset. It must be in the location of each destination. */
  public Destination.Access workDataset(BatchLocations locations) {
    return workDatasets
        .computeIfAbsent(
            locations.location(),
            key -> new Lazy<>(() -> context.bigQuery().workDataset(locations)))
        .get();
  }
}
