package dev.snowmelt.table;

/** BigQuery's partitions by a date or time column. */
public record Partitioning(ColumnName column, Unit unit) {
  /** The table's rows may exist nowhere else, and one with a primary key cannot be renamed. */
  public static final String HOW_TO_CHANGE =
      "BigQuery cannot change a table's partitioning, so give the table another \"name\" in the schema file."
          + " It is then copied to a new table, and the old one keeps its rows. If it has policy tags or row access"
          + " policies, first create the new table with them, and set replace_existing_tables.";

  /** The span of one partition. */
  public enum Unit {
    HOUR,
    DAY,
    MONTH,
    YEAR
  }
}
