package dev.snowmelt.state;

import com.google.common.collect.Sets;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A hash of each partition's unloaded rows. A table's state says whose fingerprints describe its
 * destination, so these can be stored without a precondition.
 *
 * @param batch the id of the batch that took them
 * @param basis a digest of all that decides how the unloaded rows are stored
 * @param partitions the hashes by partition key. An empty partition has none
 */
public record Fingerprints(String batch, String basis, Map<String, String> partitions) {
  /** BigQuery allows a table no more, and this many fit a Firestore document. */
  public static final int MAX_PARTITIONS = 10_000;

  public static String basis(Layout layout, @Nullable Partitioning by) {
    List<String> parts = new ArrayList<>();
    for (Column column : layout.destinationColumns()) {
      parts.add(column.definition() + " " + column.unloadedType().kind());
    }
    parts.add(layout.writeMode() + " " + layout.uniqueKey());
    parts.add(by == null ? "" : by.column() + " " + by.unit());
    return Digest.of(String.join("\0", parts), 32);
  }

  /** The keys of the partitions that are new, changed or gone, in order. */
  public List<String> differences(Map<String, String> earlier) {
    return Sets.union(partitions.keySet(), earlier.keySet()).stream()
        .filter(key -> !Objects.equals(partitions.get(key), earlier.get(key)))
        .sorted()
        .toList();
  }
}
