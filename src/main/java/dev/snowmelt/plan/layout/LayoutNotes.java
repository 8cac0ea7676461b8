package dev.snowmelt.plan.layout;

import com.google.common.collect.Lists;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What a user should know about a destination's {@link StorageLayout}. */
public final class LayoutNotes {
  private LayoutNotes() {}

  /** A note for each part that the schema file asks for, and the destination does not have. */
  public static List<String> of(TableId table, Layout layout, StorageLayout actual) {
    List<String> notes = new ArrayList<>();
    Partitioning wanted = layout.partitioning();
    if (wanted != null && !actual.partitions().equals(Optional.of(wanted))) {
      notes.add(
          "The schema file partitions %s by %s, but its destination exists without those partitions. %s"
              .formatted(table, wanted.column(), Partitioning.HOW_TO_CHANGE));
    }
    List<String> clustering = Lists.transform(layout.clustering(), ColumnName::text);
    if (!clustering.isEmpty() && !clustering.equals(actual.clusteringColumns())) {
      notes.add(
          "The schema file clusters %s by %s, but its destination exists without that clustering. A full copy that you ask for applies it."
              .formatted(table, clustering));
    }
    return notes;
  }
}
