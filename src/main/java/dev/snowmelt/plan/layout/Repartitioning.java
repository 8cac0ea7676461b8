package dev.snowmelt.plan.layout;

import dev.snowmelt.plan.Preflight;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.StorageLayout;
import java.util.Map;
import java.util.Optional;

/**
 * Whether a batch gives its destination other partitions, which takes a new table.
 *
 * @param batch with the layout that the destination will really have. Its partitions differ from
 *     the live table's only if {@code swaps}
 * @param refusal a note that says why the table keeps partitions that the batch would change
 */
public record Repartitioning(Batch batch, boolean swaps, Optional<String> refusal) {
  public static Repartitioning of(TableState state, Batch batch, Destination.Target target) {
    StorageLayout wanted = batch.storage();
    if (!batch.scope().whole()
        || target.table().isEmpty()
        || wanted.partitions().equals(target.partitioning())) {
      return new Repartitioning(batch, false, Optional.empty());
    }
    boolean allowed = LayoutChoice.Occasion.of(state, batch.scope(), target).mayRepartition();
    Optional<String> obstacle =
        allowed ? typeObstacle(batch, target).or(target::swapObstacle) : Optional.empty();
    if (allowed && obstacle.isEmpty()) {
      return new Repartitioning(batch, true, Optional.empty());
    }
    StorageLayout existing = Preflight.existingLayout(state, target);
    StorageLayout staying = wanted.withPartitioning(existing.partitioning());
    return new Repartitioning(
        batch.withStorage(
            batch.layout().clustering().isEmpty()
                ? staying.withClustering(existing.clustering())
                : staying),
        false,
        obstacle.map(
            why ->
                "%s keeps its layout, and is copied in place. %s"
                    .formatted(batch.layout().destination(), why)));
  }

  /** A table whose old rows stay keeps a wider type, which the new partitions may not suit. */
  private static Optional<String> typeObstacle(Batch batch, Destination.Target target) {
    Layout layout = batch.layout();
    Map<String, String> types = target.columnTypes();
    return batch
        .storage()
        .partitions()
        .filter(by -> layout.continuesMarks(types.keySet()))
        .flatMap(by -> layout.columnNamed(by.column()))
        .flatMap(
            column ->
                Optional.ofNullable(types.get(ColumnName.fold(column.name().text())))
                    .filter(type -> !type.equals(column.type().name()))
                    .map(type -> "Its old rows hold %s as %s.".formatted(column.name(), type)));
  }

  /** What {@code plan} says beforehand. */
  public Optional<String> note() {
    return swaps
        ? Optional.of(
            "%s is replaced by a table with %s. Its name is absent for a moment, and materialized views and indexes on it must be made again. The old table is kept, and listed like a snapshot."
                .formatted(
                    batch.layout().destination(),
                    batch.storage().partitions().map(Object::toString).orElse("no partitions")))
        : refusal;
  }
}
