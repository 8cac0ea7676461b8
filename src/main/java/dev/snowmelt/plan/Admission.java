package dev.snowmelt.plan;

import static java.util.stream.Collectors.toSet;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.DestinationTable;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Owner;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TableName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Refuses a destination that a batch must not touch. It changes nothing. */
public final class Admission {
  private Admission() {}

  /**
   * Checks a batch against one reading of its destination.
   *
   * @return the stored copy, if this is the table that it was written to
   */
  public static Optional<SyncedTable> admit(
      CallContext context, Batch batch, TableState state, Destination.Target target) {
    TableName name = batch.layout().destination();
    DatasetName dataset = batch.locations().dataset();
    requireOwnership(context, dataset, name, target);
    if (target.table().filter(table -> table.passed(batch)).isPresent()) {
      throw new RestartBatchException(
          "by its label snowmelt_watermark, the destination has passed the batch's watermark.");
    }
    Optional<SyncedTable> synced =
        Optional.ofNullable(state.synced())
            .filter(
                stored ->
                    target
                        .table()
                        .filter(table -> table.holds(stored, dataset, name, batch.owner()))
                        .isPresent());
    if (batch.scope().whole()) {
      target.checkReplaceable(batch, synced.orElse(null));
    } else if (synced.isEmpty()) {
      throw new RestartBatchException("the destination is no longer as the last batch left it.");
    }
    return synced;
  }

  public static void requireOwnership(
      CallContext context, DatasetName dataset, TableName name, Destination.Target target) {
    Supplier<Set<String>> live =
        () -> context.transferIds().get().stream().map(Owner::label).collect(toSet());
    Optional<ErrorInfo> refusal =
        target.table().flatMap(table -> ownership(context.transfer(), live, dataset, name, table));
    if (refusal.isPresent()) {
      throw new TransferException(refusal.get());
    }
  }

  /**
   * Why a transfer may not write to a table; {@code live} gives the labels of all transfer files.
   */
  static Optional<ErrorInfo> ownership(
      Transfer transfer,
      Supplier<Set<String>> live,
      DatasetName dataset,
      TableName name,
      DestinationTable table) {
    Owner owner = table.owner();
    String why;
    if (!table.ordinary()) {
      why = "is a view, a snapshot or an external table. Drop it if nothing needs it,";
    } else if (owner != null && owner.transfer().equals(Owner.label(transfer.id()))) {
      return Optional.empty();
    } else if (owner != null && live.get().contains(owner.transfer())) {
      why =
          "belongs to the transfer %s. To take it over, delete that transfer's file, or the table's snowmelt_transfer label, and set replace_existing_tables;"
              .formatted(owner.transfer());
    } else if (transfer.datasets().replaceExisting()) {
      return Optional.empty();
    } else {
      why =
          (owner == null
                  ? "was not made by Snowmelt."
                  : "belongs to the transfer " + owner.transfer() + ", whose file is gone.")
              + " To take it over, keeping a snapshot, set replace_existing_tables to true;";
    }
    return Optional.of(
        ErrorCode.DESTINATION_NOT_OWNED.error(
            "%s.%s %s or give the table another name in the schema file.", dataset, name, why));
  }

  /** How a table that is taken over differs from its new layout, one phrase each. */
  static List<String> takeoverChanges(Layout layout, Destination.Target target) {
    Map<String, String> types = new LinkedHashMap<>(target.columnTypes());
    Set<Column> retyped = retyped(layout, target);
    List<String> changes = new ArrayList<>();
    for (Column column : layout.destinationColumns()) {
      String type = types.remove(ColumnName.fold(column.name().text()));
      if (type == null) {
        changes.add("added " + column.definition());
      } else if (retyped.contains(column)) {
        changes.add("retyped " + column.name() + " from " + type + " to " + column.type());
      }
    }
    String fate = layout.continuesMarks(target.columnTypes().keySet()) ? "emptied " : "dropped ";
    types.keySet().forEach(name -> changes.add(fate + name));
    return changes;
  }

  /** The columns whose type a takeover changes. A table whose old rows stay keeps a wider type. */
  public static Set<Column> retyped(Layout layout, Destination.Target target) {
    Map<String, String> types = target.columnTypes();
    boolean rowsStay = layout.continuesMarks(types.keySet());
    Set<Column> retyped = new HashSet<>();
    for (Column column : layout.destinationColumns()) {
      String type = types.get(ColumnName.fold(column.name().text()));
      if (type != null
          && !type.equals(column.type().name())
          && !(rowsStay && target.holds(column))) {
        retyped.add(column);
      }
    }
    return retyped;
  }
}
