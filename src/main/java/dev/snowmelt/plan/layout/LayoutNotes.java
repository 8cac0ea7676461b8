package dev.snowmelt.plan.layout;

import com.google.common.collect.Lists;
import dev.snowmelt.error.Advice;
import dev.snowmelt.error.AdvisedCall;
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

  /** A note for each part of a destination's layout that a requested full copy would change. */
  public static List<Advice> of(
      String transfer, TableId table, Layout layout, StorageLayout actual) {
    List<String> notes = new ArrayList<>();
    Partitioning wanted = layout.partitioning();
    StorageLayout.Choice<Partitioning> present = actual.partitioning();
    if (wanted != null && !actual.partitions().equals(Optional.of(wanted))) {
      notes.add(
          "The schema file partitions %s by %s, but its destination exists without those partitions."
              .formatted(table, wanted.column()));
    } else if (present != null && actual.emptiedColumn(layout).isPresent()) {
      notes.add(
          "%s is partitioned by %s, which is no longer copied and stays as NULLs. So each change reads the whole table."
              .formatted(table, present.value().column()));
    }
    List<String> clustering = Lists.transform(layout.clustering(), ColumnName::text);
    if (!clustering.isEmpty() && !clustering.equals(actual.clusteringColumns())) {
      notes.add(
          "The schema file clusters %s by %s, but its destination exists without that clustering."
              .formatted(table, clustering));
    }
    return notes.stream().map(note -> howToChange(note, transfer, table)).toList();
  }

  /** The note, which may be empty, and then the request that gives the table a new layout. */
  public static Advice howToChange(String note, String transfer, TableId table) {
    return new Advice((note + " For a new layout,").strip(), AdvisedCall.fullCopy(transfer, table));
  }
}
