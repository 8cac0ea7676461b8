package dev.snowmelt.plan;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.Lazy;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.plan.layout.LayoutChoice;
import dev.snowmelt.plan.layout.LayoutNotes;
import dev.snowmelt.plan.survey.Destinations;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.TableId;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;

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
    BiFunction<StorageLayout, List<String>, Batch> batch =
        (storage, changes) ->
            new Batch(
                Batch.newId(),
                context.transfer().id(),
                survey.configDigest(table),
                survey.calledAt(),
                locations,
                survey.watermark(table),
                work.layout(),
                storage,
                work.scope(),
                changes,
                new Step.Starting());
    boolean exposed = workDataset(locations) == Destination.Access.SHARED;
    LayoutChoice choice = LayoutChoice.of(work.layout(), survey.config(table));
    if (destinations.listed(table).isEmpty() && work.scope().whole()) {
      return batch.apply(choice.forNewTable(), work.schemaChanges());
    }
    if (!(work.scope().whole() || exposed)) {
      return batch.apply(choice.keeping(recorded(state)), work.schemaChanges());
    }
    Destination.Target target = destinations.target(table);
    boolean takeover =
        Admission.admit(context, batch.apply(StorageLayout.NONE, List.of()), state, target)
                .isEmpty()
            && target.table().isPresent();
    if (exposed && (!target.taggedColumns().isEmpty() || target.hasRowPolicies())) {
      throw ErrorCode.WORK_DATASET_EXPOSED.exception(
          "%s has policy tags or row access policies, but the work dataset %s, which would hold its rows without them, is open to a whole project, domain or the public."
              + " Remove those entries from its access list, or set work_dataset to a new name.",
          work.layout().destination(), locations.workDataset());
    }
    StorageLayout existing = recorded(state).asFound(target.partitioning(), target.clustering());
    boolean requested = work.scope().reason() == FullCopyReason.REQUESTED || state.synced() == null;
    return batch.apply(
        requested ? choice.forRequestedCopy(existing) : choice.keeping(existing),
        takeover ? Admission.takeoverChanges(work.layout(), target) : work.schemaChanges());
  }

  private static StorageLayout recorded(TableState state) {
    return state.synced() == null ? StorageLayout.NONE : state.synced().recordedStorage();
  }

  /** Says so if the schema file asks for a layout that the existing destination does not have. */
  public List<String> layoutNotes(TableId table, Layout layout) {
    return layout.partitioning() == null && layout.clustering().isEmpty()
        ? List.of()
        : destinations
            .existingTarget(table)
            .map(
                target ->
                    LayoutNotes.of(
                        table,
                        layout,
                        StorageLayout.NONE.asFound(target.partitioning(), target.clustering())))
            .orElse(List.of());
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
