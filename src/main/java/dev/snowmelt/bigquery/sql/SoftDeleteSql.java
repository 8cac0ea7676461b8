package dev.snowmelt.bigquery.sql;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.spi.Destination.Matching;
import dev.snowmelt.state.Tally;
import dev.snowmelt.table.Layout;
import java.util.function.UnaryOperator;

/** Keeps one row for each key: a staged row replaces it, and it is marked when the key is gone. */
record SoftDeleteSql() implements MarkingSql {
  private static String deleted(Layout layout) {
    return "t." + requireNonNull(layout.deleted()).sql();
  }

  @Override
  public String current(Layout layout) {
    return "NOT IFNULL(" + deleted(layout) + ", FALSE)";
  }

  /** A row whose mark is NULL was written in another mode, and is deleted. */
  @Override
  public Marks marks(BatchSql sql) {
    String deleted = deleted(sql.batch().layout());
    return new Marks(
        "IF(%s, 'MARKED', 'HELD')".formatted(deleted),
        null,
        "NOT " + deleted,
        "(%s IS NULL OR s.inserts = 1)".formatted(deleted),
        deleted + " = TRUE");
  }

  /** A key may return in another range than the one in which it was marked. */
  @Override
  public PartitionSql compared(BatchSql sql) {
    PartitionSql ranges = PartitionSql.ofFullCopy(sql);
    if (sql.batch().scope().whole()) {
      return ranges;
    }
    PartitionSql keys = PartitionSql.ofKeys(sql, Matching.GENERAL);
    UnaryOperator<String> or = other -> "((%s) OR (%s))".formatted(ranges.filter(), other);
    return new PartitionSql(
        keys.declaration(),
        keys.assignment(),
        BatchSql.and(
            or.apply(deleted(sql.batch().layout())),
            keys.filter() == null ? null : or.apply(keys.filter()),
            sql.target().everyRow()));
  }

  /** Replaced rows count as updated, and marked rows as deleted. */
  @Override
  public Tally.Rows tally(Tally.Rows merged, long staged) {
    long replaced = Math.min(merged.inserted(), merged.deleted());
    return new Tally.Rows(merged.inserted() - replaced, replaced, merged.updated());
  }
}
