package dev.snowmelt.state;

import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a destination's earlier rows are kept.
 *
 * @param snapshots those that Snowmelt took and the user has not deleted, oldest first
 * @param laterRules protections that were added after rows were kept, one phrase each
 * @param unprotected the snapshots, and the table itself if it has versions or marked rows, that
 *     predate those
 */
public record KeptRows(
    List<TableName> snapshots, List<String> laterRules, List<TableName> unprotected) {
  public static final KeptRows NONE = new KeptRows(List.of(), List.of(), List.of());

  /** Bounds the size of the table's document. */
  private static final int MAX_LISTED = 200;

  public KeptRows {
    snapshots = latest(snapshots);
    unprotected = latest(unprotected);
    laterRules = unprotected.isEmpty() ? List.of() : latest(laterRules);
  }

  private static <T> List<T> latest(List<T> all) {
    List<T> distinct = all.stream().distinct().toList();
    return distinct.subList(Math.max(0, distinct.size() - MAX_LISTED), distinct.size());
  }

  /** With a snapshot of the destination, which holds whatever clear values that held. */
  public KeptRows plus(TableName snapshot, TableName destination) {
    List<TableName> added = List.of(snapshot);
    return new KeptRows(
        concat(snapshots, added),
        laterRules,
        unprotected.contains(destination) ? concat(unprotected, added) : unprotected);
  }

  /**
   * With the snapshots that a dataset lists. Nothing says under which rules an unrecorded one was
   * taken, so it may predate all of today's.
   */
  public KeptRows plusListed(List<TableName> listed, Layout today) {
    List<TableName> unrecorded =
        listed.stream()
            .filter(name -> !snapshots.contains(name))
            .limit(MAX_LISTED - snapshots.size())
            .toList();
    return new KeptRows(concat(unrecorded, snapshots), laterRules, unprotected)
        .writtenUnder(null, unrecorded, today);
  }

  /** Without the tables that have been deleted. */
  public KeptRows existing(Predicate<TableName> exists) {
    return new KeptRows(
        snapshots.stream().filter(exists).toList(),
        laterRules,
        unprotected.stream().filter(exists).toList());
  }

  /**
   * Records that these tables hold rows from an earlier layout, if today's withholds more.
   *
   * @param earlier null if it is not known
   */
  public KeptRows writtenUnder(@Nullable Layout earlier, List<TableName> tables, Layout today) {
    List<String> added = tables.isEmpty() ? List.of() : today.withheldSince(earlier);
    return added.isEmpty()
        ? this
        : new KeptRows(snapshots, concat(laterRules, added), concat(unprotected, tables));
  }

  /** After the destination has gone from one layout to another, which may withhold more. */
  public KeptRows after(Layout earlier, Layout today) {
    boolean renamed = !earlier.destination().equals(today.destination());
    boolean rowsStay =
        renamed
            || (today.writeMode().mergesFullCopies() && today.writeMode() == earlier.writeMode());
    return rowsStay
        ? writtenUnder(earlier, concat(snapshots, List.of(earlier.destination())), today)
        : existing(name -> !name.equals(today.destination()))
            .writtenUnder(earlier, snapshots, today);
  }

  /** What a user must do for the added protections to hold everywhere. */
  public Optional<String> warning() {
    return Optional.of(
            "Rows from before %s may still be in %s, with their clear values. Drop those snapshots or tables; in a HISTORY or SOFT_DELETE table, delete or update the earlier versions or the marked rows."
                .formatted(String.join(", ", laterRules), unprotected))
        .filter(text -> !unprotected.isEmpty());
  }

  private static <T> List<T> concat(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
