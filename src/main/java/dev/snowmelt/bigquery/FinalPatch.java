package dev.snowmelt.bigquery;

import static java.util.Objects.requireNonNullElse;

import com.google.api.client.json.gson.GsonFactory;
import com.google.api.services.bigquery.model.Table;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Step;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a destination gets once a batch's job has changed its rows. They go in one
 * patch, since a table takes only five changes in ten seconds.
 */
record FinalPatch(Api api, Table live, Batch batch, Step.@Nullable Rebuilt rebuilt) {

  /** Empty if the table has moved. */
  Optional<Table> send() {
    Table changes = changes();
    try {
      return changes.isEmpty() ? Optional.of(live) : api.patch(live, changes);
    } catch (TransferException refusal) {
      if (refusal.isRetryable()) {
        throw refusal;
      }
      return sendSingly(changes, refusal);
    }
  }

  private Table changes() {
    Table changes = rebuilt == null ? new Table() : Rebuild.restoring(rebuilt);
    if (rebuilt != null || !Labels.hasWatermark(live, batch)) {
      Map<String, String> labels = new HashMap<>(requireNonNullElse(changes.getLabels(), Map.of()));
      labels.putAll(Labels.of(batch.end().instant()));
      changes.setLabels(labels);
    }
    Table constrained = rebuilt == null ? live : changes;
    List<String> key = PrimaryKeys.of(batch.layout());
    if (!key.isEmpty() && PrimaryKeys.declared(constrained).isEmpty()) {
      changes.setTableConstraints(PrimaryKeys.declaring(constrained.getTableConstraints(), key));
    }

    return changes;
  }

  /** One setting that BigQuery refuses must not cost the others. */
  private Optional<Table> sendSingly(Table changes, TransferException refusal) {
    Optional<Table> table = Optional.of(live);
    Table refused = new Table();
    for (String name : changes.keySet()) {
      try {
        table = table.flatMap(read -> api.patch(read, new Table().set(name, changes.get(name))));
      } catch (TransferException e) {
        if (e.isRetryable()) {
          throw e;
        }
        refused.set(name, changes.get(name));
      }
    }
    if (table.isPresent() && !refused.isEmpty()) {
      refused.setFactory(GsonFactory.getDefaultInstance());
      throw new TransferException(refusal.error().and("The table lacks these: " + refused));
    }
    return table;
  }
}
