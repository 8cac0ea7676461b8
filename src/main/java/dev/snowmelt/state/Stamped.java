package dev.snowmelt.state;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.snowmelt.table.Identifier;
import java.util.List;

/**
 * Columns to which each build gives a new value in every row, so that no range is ever equal.
 *
 * @param bytes what the whole copy unloaded
 */
public record Stamped(List<Identifier> columns, long bytes) {
  /**
   * The entry is for every table, since one for a single table would stop the others that have the
   * column.
   */
  public String advice() {
    return ("Each build gives %s a new value in every row, so each copy moves the whole table: %s bytes last time."
            + " To move only what differs, add %s to exclude_columns. With synced_at_column, each row still says when it was written.")
        .formatted(
            columns,
            bytes,
            columns.stream()
                .map(name -> TextNode.valueOf("*." + name).toString())
                .collect(joining(", ")));
  }
}
