package dev.snowmelt.plan;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.Lazy;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.Advice;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.plan.layout.LayoutChoice;
import dev.snowmelt.plan.layout.LayoutNotes;
import dev.snowmelt.plan.layout.Measured;
import dev.snowmelt.plan.survey.Destinations;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.TableId;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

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
    boolean exposed = workDataset(locations) == Destination.Access.SHARED;
    if (destinations.listed(table).isEmpty() && work.scope().whole()) {
      return batch(state, work, LayoutChoice.Occasion.NEW_TABLE, recorded(state));
    }
    if (!(work.scope().whole() || exposed)) {
      return batch(state, work, LayoutChoice.Occasion.ROUTINE, recorded(state));
    }
    Destination.Target target = destinations.target(table);
    Batch batch =
        batch(
            state,
            work,
            LayoutChoice.Occasion.of(state, work.scope(), target),
            existingLayout(state, target));
    boolean takeover =
        Admission.admit(context, batch, state, target).isEmpty() && target.table().isPresent();
    if (exposed && (!target.taggedColumns().isEmpty() || target.hasRowPolicies())) {
      throw ErrorCode.WORK_DATASET_EXPOSED.exception(
          "%s has policy tags or row access policies, but the work dataset %s, which would hold its rows without them, is open to a whole project, domain or the public."
              + " Remove those entries from its access list, or set work_dataset to a new name.",
          work.layout().destination(), locations.workDataset());
    }
    return takeover
        ? batch.withSchemaChanges(Admission.takeoverChanges(work.layout(), target))
        : batch;
  }

  private Batch batch(
      TableState state,
      Decision.Work work,
      LayoutChoice.Occasion occasion,
      StorageLayout existing) {
    TableId table = state.table();
    boolean profileFirst =
        context.transfer().partitioning() == Transfer.PartitioningMode.AUTO
            && occasion != LayoutChoice.Occasion.ROUTINE
            && work.layout().writeMode().appliesDeletes()
            && Measured.mayBeLarge(survey.listed(table).orElseThrow());
    return new Batch(
        Batch.newId(),
        context.transfer().id(),
        survey.configDigest(table),
        survey.calledAt(),
        destinations.locations(table),
        survey.watermark(table),
        work.layout(),
        LayoutChoice.of(work.layout(), survey.config(table)).choose(occasion, existing),
        profileFirst,
        work.scope(),
        work.schemaChanges(),
        new Step.Starting());
  }

  /** What a destination has, with who chose it as far as that is recorded. */
  public static StorageLayout existingLayout(TableState state, Destination.Target target) {
    return recorded(state).asFound(target.partitioning(), target.clustering());
  }

  private static StorageLayout recorded(TableState state) {
    return state.synced() == null ? StorageLayout.NONE : state.synced().recordedStorage();
  }

  /** Says so if the schema file asks for a layout that the existing destination does not have. */
  public List<Advice> layoutNotes(TableId table, Layout layout) {
    return layout.partitioning() == null && layout.clustering().isEmpty()
        ? List.of()
        : destinations
            .existingTarget(table)
            .map(
                target ->
                    LayoutNotes.of(
                        context.transfer().id(),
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
