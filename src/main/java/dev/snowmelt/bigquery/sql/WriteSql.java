package dev.snowmelt.bigquery.sql;

import dev.snowmelt.spi.Destination.Matching;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Tally;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.WriteMode;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The scripts of one write mode, and how to read their results. Only a script's last statement
 * commits, so a script that failed has changed the destination if and only if that statement's own
 * job succeeded.
 */
public sealed interface WriteSql
    permits AppendSql, UpsertSql, MirrorSql, HistorySql, SoftDeleteSql {
  static WriteSql of(WriteMode mode) {
    return switch (mode) {
      case APPEND, REPLACE -> new AppendSql();
      case UPSERT -> new UpsertSql();
      case MIRROR -> new MirrorSql();
      case HISTORY -> new HistorySql();
      case SOFT_DELETE -> new SoftDeleteSql();
    };
  }

  /** The condition on {@code t} that a row stands for one of the source's; null if all do. */
  default @Nullable String current(Layout layout) {
    return null;
  }

  default String fullCopy(BatchSql sql, SplitSql split) {
    return sql.replace(split);
  }

  String increment(BatchSql sql, Matching matching);

  /**
   * The rows that a batch changed, when its script ended in a MERGE.
   *
   * @param merged what BigQuery counted for that statement
   */
  Tally.Rows tally(Tally.Rows merged, Counts counts);

  /**
   * What a script counted before it wrote.
   *
   * @param staged how many rows the work table had
   * @param growth by how many the current rows grow; null unless the script counts that
   */
  record Counts(long staged, @Nullable Long growth) {}

  /** Whether the script's row count check ends in {@link Counts#growth}. */
  static boolean countsGrowth(Layout layout) {
    return layout.deleted() != null && layout.key().isEmpty();
  }

  static String script(BatchSql sql, Matching matching) {
    WriteSql mode = of(sql.batch().layout().writeMode());
    SplitSql split = SplitSql.of(sql, matching);
    return split.declaration()
        + (sql.batch().full() ? mode.fullCopy(sql, split) : mode.increment(sql, matching));
  }

  /** BigQuery's names for the kinds of statement with which a batch's script can commit. */
  static Set<String> committingStatements(Batch batch, String script) {
    return SplitSql.isSplit(script)
            || (batch.full() && !batch.layout().writeMode().mergesFullCopies())
        ? Set.of("COMMIT_TRANSACTION")
        : Set.of("INSERT", "MERGE");
  }
}
