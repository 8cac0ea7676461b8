package dev.snowmelt.state;

import com.google.common.collect.Maps;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.range.Ranges;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;

/**
 * Hashes of the rows that a batch read. A table's state says which batch's fingerprints describe
 * its destination, so these can be stored without a precondition.
 *
 * @param batch the id of the batch that took them
 * @param basis a digest of all that decides how the unloaded rows are stored
 * @param whole the hash of all rows
 * @param columns the same rows, hashed by the ranges of each candidate column
 * @param constants a hash of the value of each watched column in which all rows are equal
 * @param poorInARow how many comparisons in a row, up to this one, left many rows to move
 */
@RecordBuilder
public record Fingerprints(
    String batch,
    String basis,
    String whole,
    List<ByRange> columns,
    Map<Identifier, String> constants,
    int poorInARow)
    implements FingerprintsBuilder.With {

  /**
   * Where a batch's fingerprints are stored. A table has two slots. A batch writes the one that
   * does not describe the destination, so it spoils nothing if it never commits. If neither can be
   * trusted, it may write both.
   */
  public record Place(String batch, int slot) {
    public int otherSlot() {
      return 1 - slot;
    }
  }

  /** The hash of each range of one column, by its key. An empty range has none. */
  public record ByRange(Ranges ranges, Map<String, String> hashes) {}

  public static String basis(Layout layout) {
    List<String> parts = new ArrayList<>();
    for (Column column : layout.destinationColumns()) {
      parts.add(column.definition() + " " + column.unloadedType().kind());
    }
    parts.add(layout.writeMode() + " " + layout.uniqueKey());
    return Digest.of(String.join("\0", parts), 32);
  }

  public List<Ranges> ranges() {
    return columns.stream().map(ByRange::ranges).toList();
  }

  /** Empty unless the rows were hashed by exactly these ranges. */
  public Optional<Map<String, String>> hashesOf(Ranges ranges) {
    return columns.stream()
        .filter(column -> column.ranges().equals(ranges))
        .map(ByRange::hashes)
        .findFirst();
  }

  /** The columns in which all rows had one value then, and all have another now. */
  public List<Identifier> stampedIn(Map<Identifier, String> constantsNow) {
    return List.copyOf(
        new TreeSet<>(Maps.difference(constants, constantsNow).entriesDiffering().keySet()));
  }
}
