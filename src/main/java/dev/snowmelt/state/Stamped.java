package dev.snowmelt.state;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.TableId;
import java.util.List;

/**
 * Columns to which each build gives a new value in every row, so that no range is ever equal.
 *
 * @param bytes what the whole copy unloaded
 */
public record Stamped(List<Identifier> columns, long bytes) {
  /**
   * The exclusion is for this table alone, since another's column of that name may hold real data.
   * The allowance keeps that other table from stopping.
   */
  public String advice(TableId table) {
    return ("Each build gives %s a new value in every row, so each copy moves the whole table: %s bytes last time."
            + " To move only what differs, add %s to exclude_columns. So that other tables keep such a column, add %s to allow_columns."
            + " With synced_at_column, each row still says when it was written.")
        .formatted(columns, bytes, entries(table.text()), entries("*"));
  }

  private String entries(String table) {
    return columns.stream()
        .map(name -> TextNode.valueOf(table + "." + name).toString())
        .collect(joining(", "));
  }
}
