package dev.snowmelt.batch;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Layout;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a batch takes a snapshot first. It does if it may remove or overwrite a value
 * that the source cannot give back, beyond its mode's ordinary work. It is a pure function.
 *
 * @param exact whether the batch reads its source with Time Travel
 */
public record SnapshotRules(Layout layout, Scope scope, boolean exact, Held held) {
  /**
   * What the destination holds. Columns are given by their folded names.
   *
   * @param earlier the layout last copied into this very table; null if no stored state says
   * @param pure whether the rows are only a copy
   * @param added the columns that Snowmelt added and that {@code earlier} lacks
   */
  public record Held(
      long rows, Set<String> columns, @Nullable Layout earlier, boolean pure, Set<String> added) {
    /** {@code synced} is the stored copy, if this is the table that it was written to. */
    public static Held in(
        Destination.Target target, TableState state, Optional<SyncedTable> synced) {
      Set<String> added = new HashSet<>(state.preparation().addedColumns());
      // Where old rows stay, they may still have values in it.
      synced
          .filter(stored -> !stored.layout().writeMode().mergesFullCopies())
          .flatMap(stored -> stored.recordedStorage().emptiedColumn(stored.layout()))
          .ifPresent(name -> added.add(ColumnName.fold(name.text())));
      return new Held(
          target.rows(),
          target.columnTypes().keySet(),
          synced.map(SyncedTable::layout).orElse(null),
          synced.filter(stored -> stored.contents().pure()).isPresent(),
          added);
    }
  }

  /** What a batch would lose without a snapshot. */
  public enum Loss {
    /** The rows are replaced, and may be more than a copy of the source. */
    ROWS,
    /** The batch removes or overwrites a column that a user added. */
    USERS_COLUMN,
    /** The rows stay, but are matched by a key under which they may not have been written. */
    MATCHED_ROWS
  }

  /** Empty if the batch needs no snapshot. */
  public Optional<Loss> loss() {
    if (held.rows() == 0 || scope.reason() == null || scope instanceof Scope.NoRange) {
      return Optional.empty();
    }
    Layout earlier = held.earlier();
    // A batch that failed may have given the mark columns to a table that is in another mode.
    boolean rowsStay =
        layout.continuesMarks(held.columns())
            && (earlier == null || earlier.writeMode() == layout.writeMode());
    if (!rowsStay) {
      return !held.pure() || replacesLostIncrement()
          ? Optional.of(Loss.ROWS)
          : Optional.of(Loss.USERS_COLUMN).filter(loss -> !usersColumns().isEmpty());
    }
    if (earlier == null || (updatesOldRows() && !key(earlier).equals(key(layout)))) {
      return Optional.of(Loss.MATCHED_ROWS);
    }
    return Optional.of(Loss.USERS_COLUMN)
        .filter(
            loss ->
                updatesOldRows() && !Collections.disjoint(usersColumns(), layout.foldedNames()));
  }

  /** A history only closes a version, where a soft delete's returning key overwrites its row. */
  private boolean updatesOldRows() {
    return layout.deleted() != null;
  }

  /** The key as the destination knows it, whatever the source calls its columns. */
  private static Set<List<Object>> key(Layout layout) {
    return layout.keyColumns().stream()
        .map(column -> List.<Object>of(folded(column), Optional.ofNullable(column.saltDigest())))
        .collect(toSet());
  }

  /** The increment that this copy stands in for would have kept the rows that the source purged. */
  private boolean replacesLostIncrement() {
    return !layout.writeMode().appliesDeletes()
        && exact
        && (scope.reason() == FullCopyReason.RETENTION_EXPIRED
            || scope.reason() == FullCopyReason.CHANGE_HISTORY_GAP);
  }

  /** The destination's columns that Snowmelt is not known to have added. */
  public Set<String> usersColumns() {
    Layout earlier = held.earlier();
    return Sets.difference(
        held.columns(),
        Sets.union(earlier == null ? Set.of() : earlier.foldedNames(), held.added()));
  }

  /**
   * The columns that once held a source column's values and no longer do, so that live rows are
   * NULL in them. With no stored state, those named like a source column are taken for such.
   */
  public Set<String> formerColumns() {
    Layout earlier = held.earlier();
    Set<String> copied =
        earlier == null
            ? Set.of()
            : earlier.columns().stream().map(SnapshotRules::folded).collect(toSet());
    return Sets.difference(held.columns(), layout.foldedNames()).stream()
        .filter(name -> updatesOldRows())
        .filter(
            name ->
                held.added().contains(name)
                    || (earlier == null ? layout.hasSourceLike(name) : copied.contains(name)))
        .collect(toSet());
  }

  private static String folded(Column column) {
    return ColumnName.fold(column.name().text());
  }
}
