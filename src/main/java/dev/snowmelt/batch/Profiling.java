package dev.snowmelt.batch;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.error.OutOfTimeException;
import dev.snowmelt.plan.Preflight;
import dev.snowmelt.plan.layout.LayoutChoice;
import dev.snowmelt.plan.layout.LayoutColumns;
import dev.snowmelt.plan.layout.Measured;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Reading;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.StorageLayout;
import java.time.Instant;
import java.util.List;

/** Samples a source, and chooses its destination's layout from what is found. */
public record Profiling(CallContext context, Source.Session session) {
  /** Sends the batch's query. */
  Step.Profiling start(Batch batch, Destination.Target target) {
    List<Column> columns = candidates(batch, target).all();
    String query = session.profile(batch.layout().projection(), columns, batch.reading());
    return new Step.Profiling(
        new Step.Query(query, false),
        columns.stream().map(column -> column.source().name()).toList());
  }

  /** The batch with its layout, once that query is done. */
  Batch finish(TableState state, Batch batch, Step.Profiling step, Destination.Target target) {
    List<Column> columns =
        step.columns().stream().map(name -> batch.layout().column(name).orElseThrow()).toList();
    return laidOut(
        state,
        batch,
        target,
        new Measured(
            candidates(batch, target),
            session.profiled(columns, step.query().id()),
            batch.end().instant()));
  }

  /** For {@code plan}: the same in one step, from the table as it is now. */
  public Batch laidOutNow(TableState state, Batch batch, Destination.Target target) {
    return laidOut(state, batch, target, now(candidates(batch, target), batch.end().instant()));
  }

  private static Batch laidOut(
      TableState state, Batch batch, Destination.Target target, Measured measured) {
    StorageLayout.Choice<List<Identifier>> key = batch.storage().mergeKey();
    var choice =
        new LayoutChoice(
            batch.layout(),
            key == null ? StorageLayout.Chooser.SCHEMA_FILE : key.chosenBy(),
            measured);
    return batch
        .withStorage(
            choice.choose(
                LayoutChoice.Occasion.of(state, batch.scope(), target),
                Preflight.existingLayout(state, target)))
        .withProfileFirst(false);
  }

  /** Profiles the table as it is now, and stores nothing. */
  public Measured now(LayoutColumns candidates, Instant at) {
    List<Column> columns = candidates.all();
    String query =
        session.profile(
            candidates.layout().projection(),
            columns,
            new Reading.Current(candidates.source().id()));
    try {
      QueryPolling.await(
          context, session, query, Source.Progress.DONE, QueryPolling.LONGEST_SILENCE);
    } catch (OutOfTimeException e) {
      session.cancel(query);
      throw e;
    }
    return new Measured(candidates, session.profiled(columns, query), at);
  }

  private static LayoutColumns candidates(Batch batch, Destination.Target target) {
    return new LayoutColumns(batch.end().source(), batch.layout(), target.taggedColumns());
  }
}
