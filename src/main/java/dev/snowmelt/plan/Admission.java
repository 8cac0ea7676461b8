package dev.snowmelt.plan;

import static java.util.stream.Collectors.toSet;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.plan.layout.Repartitioning;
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
import java.util.Locale;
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
      requireMarkIsBool(batch, target);
      target.checkReplaceable(Repartitioning.of(state, batch, target).batch(), synced.orElse(null));
      requireKeyNamesKept(batch, synced.map(SyncedTable::layout), target);
    } else if (synced.isEmpty()) {
      throw new RestartBatchException("the destination is no longer as the last batch left it.");
    }
    return synced;
  }

  private static void requireMarkIsBool(Batch batch, Destination.Target target) {
    Layout layout = batch.layout();
    ColumnName mark = layout.deleted();
    if (mark != null
        && layout.continuesMarks(target.columnTypes().keySet())
        && !layout.markColumns().stream().allMatch(target::holds)) {
      throw ErrorCode.DESTINATION_INCOMPATIBLE.exception(
          "The deleted_column %s of %s is not a BOOL. %s",
          mark, layout.destination(), markingRowsWith(mark, batch.locations().dataset(), layout));
    }
  }

  /** How to give SOFT_DELETE the rows that another tool marked with the time of their deletion. */
  public static String markingRowsWith(ColumnName time, DatasetName dataset, Layout layout) {
    String mark = time.text().equalsIgnoreCase("_deleted") ? "_is_deleted" : "_deleted";
    return "To keep the rows that %1$s marks as deleted, set \"write_mode\": \"SOFT_DELETE\", \"deleted_column\": \"%2$s\", and first run:\n  ALTER TABLE %3$s ADD COLUMN %2$s BOOL;\n  UPDATE %3$s SET %2$s = %4$s IS NOT NULL WHERE TRUE;"
        .formatted(time, mark, sql(dataset, layout), time.sql());
  }

  /**
   * Under another name for a key column, SOFT_DELETE would mark every live row. With no stored
   * state, any unwritten column may be the renamed one, except a tool's own.
   */
  private static void requireKeyNamesKept(
      Batch batch, Optional<Layout> earlier, Destination.Target target) {
    Layout layout = batch.layout();
    Set<String> held = target.columnTypes().keySet();
    if (layout.deleted() == null || !layout.continuesMarks(held) || target.rows() == 0) {
      return;
    }
    Set<String> written = layout.foldedNames();
    List<String> gone =
        earlier
            .map(was -> was.columns().stream().map(column -> column.name().text()))
            .orElseGet(() -> held.stream().filter(name -> !name.startsWith("_")))
            .filter(name -> !written.contains(ColumnName.fold(name)))
            .toList();
    for (Column column : layout.key().isEmpty() ? layout.columns() : layout.keyColumns()) {
      if (!gone.isEmpty() && !held.contains(ColumnName.fold(column.name().text()))) {
        throw ErrorCode.DESTINATION_INCOMPATIBLE.exception(
            "%s finds its rows by %s, which is new, while %s is no longer copied. So each row would be marked as deleted and inserted again."
                + " If the column was renamed, keep its name: in the schema file, give %s the \"name\": \"%s\". Otherwise, to go on, run:\n  ALTER TABLE %s ADD COLUMN %s %s",
            layout.destination(),
            column.name(),
            String.join(", ", gone),
            column.source().name(),
            gone.size() == 1 ? gone.get(0) : "<its old name>",
            sql(batch.locations().dataset(), layout),
            column.name().sql(),
            column.type());
      }
    }
  }

  private static String sql(DatasetName dataset, Layout layout) {
    return "`" + dataset + "." + layout.destination() + "`";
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
  public static Optional<ErrorInfo> ownership(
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
    types
        .keySet()
        .forEach(
            name ->
                changes.add(
                    fate(layout, target, name).name().toLowerCase(Locale.ROOT) + " " + name));
    return changes;
  }

  /** What a takeover does to a column that the layout lacks. */
  public static Fate fate(Layout layout, Destination.Target target, String column) {
    if (!layout.continuesMarks(target.columnTypes().keySet())) {
      return Fate.DROPPED;
    }
    return layout.deleted() == null || layout.hasSourceLike(column) ? Fate.EMPTIED : Fate.KEPT;
  }

  /** Of a column that is no longer written. An emptied one is NULL in current rows. */
  public enum Fate {
    DROPPED,
    EMPTIED,
    KEPT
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
