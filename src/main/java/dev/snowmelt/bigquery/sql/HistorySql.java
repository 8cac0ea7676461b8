package dev.snowmelt.bigquery.sql;

import dev.snowmelt.state.Tally;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.WriteMode;

/** Closes the current version of each key whose row differs, and opens the next. */
record HistorySql() implements MarkingSql {
  private static final String FROM = "t." + WriteMode.VALID_FROM.sql();
  private static final String TO = "t." + WriteMode.VALID_TO.sql();

  @Override
  public String current(Layout layout) {
    return TO + " IS NULL";
  }

  /** A row with no _valid_from was written in another mode: it is no version, and is deleted. */
  @Override
  public Marks marks(BatchSql sql) {
    return new Marks(
        "'HELD'",
        current(sql.batch().layout()),
        FROM + " IS NOT NULL",
        FROM + " IS NULL",
        TO + " = " + sql.watermark());
  }

  @Override
  public PartitionSql compared(BatchSql sql) {
    return PartitionSql.ofFullCopy(sql);
  }

  /** Versions opened count as inserted, and versions closed as deleted. */
  @Override
  public Tally.Rows tally(Tally.Rows merged, long staged) {
    return new Tally.Rows(merged.inserted(), 0, merged.updated());
  }
}
