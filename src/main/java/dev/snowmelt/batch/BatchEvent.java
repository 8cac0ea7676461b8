package dev.snowmelt.batch;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.RunLog;
import dev.snowmelt.report.Mode;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Tally;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The log's line for a batch that has ended. A log sink makes a column of each field, so no name
 * may depend on the data, and no field may ever change its type.
 *
 * @param committed false if the batch was dropped, and so changed no row
 */
record BatchEvent(
    String batch,
    TableId table,
    DatasetName dataset,
    TableName destination,
    boolean committed,
    Mode mode,
    @Nullable FullCopyReason reason,
    Instant watermark,
    @JsonUnwrapped Tally.Rows rows,
    long bytesUnloaded,
    @Nullable Long bytesBilled) {

  /** Call it once the batch's end is stored. {@code applied} is null for a dropped batch. */
  static void log(CallContext context, Batch batch, @Nullable Tally applied) {
    // The batches of check's trial belong to no table of the user's.
    if (!context.call().action().takesLease()) {
      return;
    }
    var event =
        new BatchEvent(
            batch.name(),
            batch.table(),
            batch.locations().dataset(),
            batch.layout().destination(),
            applied != null,
            Mode.of(batch.scope().reason()),
            batch.scope().reason(),
            batch.end().instant(),
            (applied == null ? Tally.NOTHING : applied).rows(),
            batch.step().files().map(Unloaded::bytes).orElse(0L),
            applied == null ? null : applied.bytesBilled());
    String message = batch.table() + (event.committed ? ": committed" : ": dropped");
    context.log().write(RunLog.Severity.INFO, "batch_ended", message, event);
  }
}
