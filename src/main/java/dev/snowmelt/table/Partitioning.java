package dev.snowmelt.table;

import java.util.Locale;

/** BigQuery's partitions by the values of one column. */
public sealed interface Partitioning {
  /** The table's rows may exist nowhere else, and one with a primary key cannot be renamed. */
  String HOW_TO_CHANGE =
      "BigQuery cannot change a table's partitioning, so give the table another \"name\" in the schema file."
          + " It is then copied to a new table, and the old one keeps its rows. If it has policy tags or row access"
          + " policies, first create the new table with them, and set replace_existing_tables.";

  ColumnName column();

  /** A partition for each hour, day, month or year. */
  record ByTime(ColumnName column, Unit unit) implements Partitioning {
    @Override
    public String toString() {
      return "a partition for each " + unit.name().toLowerCase(Locale.ROOT) + " of " + column;
    }
  }

  /** A partition for each interval of an INT64 column. Values outside the bounds share one. */
  record ByNumber(ColumnName column, long start, long end, long interval) implements Partitioning {
    @Override
    public String toString() {
      return "a partition for each " + interval + " values of " + column;
    }
  }

  /** The span of one partition by time. */
  enum Unit {
    HOUR,
    DAY,
    MONTH,
    YEAR
  }
}
