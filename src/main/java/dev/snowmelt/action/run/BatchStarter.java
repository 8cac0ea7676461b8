package dev.snowmelt.action.run;

import static java.util.stream.Collectors.toSet;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.Lazy;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.plan.Preflight;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.DestinationTable;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.LastFailure;
import dev.snowmelt.state.Owner;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.TableId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Stores new batches, after doing once for a whole round all that they need first. */
final class BatchStarter implements AutoCloseable {
  private final CallContext context;
  private final Survey survey;
  private final Preflight preflight;
  private final TableStates states;
  private final Set<TableId> stateless;
  private final Map<List<Object>, Lazy<?>> done = new ConcurrentHashMap<>();
  private final Lazy<Source.Session> session;
  private volatile Source.@Nullable Session opened;

  BatchStarter(CallContext context, Survey survey, TableStates states, List<TableId> tables) {
    this.context = context;
    this.survey = survey;
    preflight = new Preflight(context, survey);
    this.states = states;
    stateless =
        tables.stream()
            .filter(table -> states.of(table).synced() == null && states.of(table).batch() == null)
            .collect(toSet());
    session =
        new Lazy<>(
            () -> {
              Source.Session settled = survey.openSettled();
              opened = settled;
              return settled;
            });
  }

  /** Stores the batch for a decision, and gives the session in which to unload it. */
  Source.Session start(TableState state, Decision.Work work) {
    Batch batch = preflight.batch(state, work);
    BatchLocations locations = batch.locations();
    Destination.Session bigQuery = context.bigQuery();
    if (preflight.workDataset(locations) == Destination.Access.MISSING) {
      once("create", locations.workDataset(), () -> bigQuery.createWorkDataset(locations));
    }
    if (!survey.destinations().datasetExists(state.table())) {
      once("create", locations.dataset(), () -> bigQuery.createDataset(locations));
    }
    if (stateless.contains(state.table())) {
      fence(batch);
    } else if (survey
        .destinations()
        .listed(state.table())
        .filter(table -> table.aheadOf(state))
        .isPresent()) {
      // The state was restored from a backup, and the job of a later batch may still be running.
      bigQuery.fence(locations, Set.of(Owner.prefix(batch.transfer(), batch.table())));
    }
    finishSwaps(batch);
    Source.Session settled = session.get();
    context.deadline().check();
    // Keep the failure count only if those attempts ran an unload: back-off exists to limit their
    // cost.
    LastFailure billed =
        Optional.ofNullable(state.failure()).filter(last -> last.billedAttempts() > 0).orElse(null);
    states.save(state.withBatch(batch).withFailure(billed).withAbsence(null));
    return settled;
  }

  /**
   * Ends a swap that no stored batch remembers. Otherwise this batch would find the name free, and
   * create a table without the old rows.
   */
  void finishSwaps(Batch batch) {
    for (String id : survey.destinations().unfinishedSwaps(batch)) {
      if (context.bigQuery().finishSwap(batch, id)) {
        throw new RestartBatchException("an earlier batch had left its destination half replaced.");
      }
    }
  }

  /**
   * If the state was lost, or was another transfer's, a batch that it named may be about to apply.
   */
  private void fence(Batch batch) {
    fence(batch.transfer(), batch.locations());
    survey
        .destinations()
        .listed(batch.table())
        .map(DestinationTable::owner)
        .map(Owner::transfer)
        .filter(earlier -> !earlier.equals(batch.owner().transfer()))
        .ifPresent(earlier -> fence(earlier, batch.locations()));
  }

  private void fence(String transfer, BatchLocations locations) {
    once(
        "fence",
        transfer,
        () ->
            context
                .bigQuery()
                .fence(
                    locations,
                    stateless.stream()
                        .map(table -> Owner.prefix(transfer, table))
                        .collect(toSet())));
  }

  private void once(String what, Object subject, Runnable work) {
    done.computeIfAbsent(List.of(what, subject), key -> Lazy.of(work)).get();
  }

  @Override
  public void close() {
    Optional.ofNullable(opened).ifPresent(Source.Session::close);
  }
}
