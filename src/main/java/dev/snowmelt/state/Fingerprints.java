package dev.snowmelt.state;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;

/**
 * Hashes of a table's unloaded rows. A table's state says whose fingerprints describe its
 * destination, so these can be stored without a precondition.
 *
 * @param batch the id of the batch that took them
 * @param basis a digest of all that decides how the unloaded rows are stored
 * @param whole the hash of all rows
 * @param divisions the same rows, hashed by the ranges of each candidate column
 * @param constants a hash of the value of each watched column in which all rows are equal
 */
public record Fingerprints(
    String batch,
    String basis,
    String whole,
    List<Division> divisions,
    Map<Identifier, String> constants) {
  /** BigQuery allows a table no more partitions, and this many fit a Firestore document. */
  public static final int MAX_RANGES = 10_000;

  /** The hashes by key. An empty range has none. */
  public record Division(Ranges by, Map<String, String> hashes) {
    /** The keys of the ranges that are new, changed or gone. */
    public List<String> differences(Division earlier) {
      return Sets.union(hashes.keySet(), earlier.hashes.keySet()).stream()
          .filter(key -> !Objects.equals(hashes.get(key), earlier.hashes.get(key)))
          .sorted()
          .toList();
    }
  }

  public static String basis(Layout layout) {
    List<String> parts = new ArrayList<>();
    for (Column column : layout.destinationColumns()) {
      parts.add(column.definition() + " " + column.unloadedType().kind());
    }
    parts.add(layout.writeMode() + " " + layout.uniqueKey());
    return Digest.of(String.join("\0", parts), 32);
  }

  public List<Ranges> ranges() {
    return divisions.stream().map(Division::by).toList();
  }

  public Optional<Division> division(Ranges by) {
    return divisions.stream().filter(division -> division.by().equals(by)).findFirst();
  }

  /** The columns in which all rows had one value earlier, and all have another now. */
  public List<Identifier> stampedSince(Fingerprints earlier) {
    return List.copyOf(
        new TreeSet<>(Maps.difference(earlier.constants, constants).entriesDiffering().keySet()));
  }
}
