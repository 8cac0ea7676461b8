package dev.snowmelt.table;

import java.util.Locale;

/** BigQuery's partitions by the values of one column. */
public sealed interface Partitioning {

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
