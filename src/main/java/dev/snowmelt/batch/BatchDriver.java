package dev.snowmelt.batch;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Reading;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.usage.TableUsage;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Takes the batch that is stored for a table through its steps. */
public final class BatchDriver {
  private final ActiveBatch active;

  public BatchDriver(
      CallContext context, TableStates states, TableId table, TableUsage.Payer payer) {
    this.active = new ActiveBatch(context, states, table, payer);
  }

  /** Does the steps in Snowflake. */
  public void unload(Source.Session session) {
    active.timed("unload", new Unload(active, session, Batch::reading)::complete);
  }

  /** The same, with other rows than the batch's own. */
  public void unload(Source.Session session, Reading reading) {
    new Unload(active, session, batch -> reading).complete();
  }

  /** Does the steps in BigQuery, and commits, recording the snapshots that the dataset lists. */
  public TableReport apply(List<TableName> listedSnapshots) {
    return commit(new Apply(active).complete(), listedSnapshots);
  }

  /** For a batch that is no longer wanted: commits it if its stored job did, and sends no other. */
  public Optional<TableReport> commitIfApplied() {
    return new Apply(active).storedJobIfCommitted().map(applied -> commit(applied, List.of()));
  }

  private TableReport commit(Apply.Applied applied, List<TableName> listedSnapshots) {
    Batch batch = active.batch();
    TableReport report = new Commit(active, applied).store(listedSnapshots);
    BatchEvent.log(active.context(), batch, applied.tally());
    active.resetTimes();
    if (!(batch.scope() instanceof Scope.NoRange)) {
      new Housekeeping(active.context()).discard(batch);
    }
    return report;
  }

  /**
   * Stores this state without its batch, and only then deletes what the batch made.
   *
   * @param cancel is given the id of a query that may still run
   */
  public void drop(TableState next, Consumer<String> cancel) {
    Batch batch = next.batch();
    if (batch != null && batch.step() instanceof Step.Applying) {
      throw ErrorCode.UNAVAILABLE.exception(
          "The outcome of the batch %s is not known yet. The next call finds it out.",
          batch.name());
    }
    active.save(next.withBatch(null));
    active.resetTimes();
    if (batch != null) {
      BatchEvent.log(active.context(), batch, null);
      if (batch.step() instanceof Step.Querying querying) {
        cancel.accept(querying.query().id());
      }
      new Housekeeping(active.context()).discard(batch);
    }
  }
}
