package dev.snowmelt.bigquery.sql;

import dev.snowmelt.spi.Destination.Matching;
import dev.snowmelt.state.Tally;

/** Inserts the staged rows. A full copy first removes the rows that it replaces. */
record AppendSql() implements WriteSql {
  @Override
  public String increment(BatchSql sql, Matching matching) {
    SplitSql split = SplitSql.of(sql, matching);
    return sql.rowCountCheck() + split.atomic(sql.insertAll(split) + "\n");
  }

  @Override
  public Tally.Rows tally(Tally.Rows merged, Counts counts) {
    return new Tally.Rows(counts.staged(), 0, 0);
  }
}
