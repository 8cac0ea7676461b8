package dev.snowmelt.action;

import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.OutOfTimeException;
import dev.snowmelt.error.SupersededException;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.VerificationState;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TableId;

/**
 * What a piece of work did to one table. Reports are drawn from these, and nothing reads a report.
 */
public sealed interface TableResult {
  TableId table();

  /** A batch has moved a step, or was dropped for a new one. */
  record Ongoing(TableId table) implements TableResult {}

  /** A batch has committed. {@code report} has what it did and cost. */
  record Committed(TableId table, TableReport report) implements TableResult {}

  /** The destination is current. The layout may differ from the stored one in what it excludes. */
  record Unchanged(TableId table, Layout layout) implements TableResult {}

  /**
   * The table is left to a later call: time ran out, another call has it, or nobody waits for it.
   */
  record Unfinished(TableId table) implements TableResult {}

  /** After one of these, no request waits for the table in that stage, whatever its state says. */
  sealed interface Final extends TableResult {}

  /** The schema file says to leave it alone. */
  record Paused(TableId table) implements Final {}

  /** Its changes wait for the budget. */
  record Paced(TableId table) implements Final {}

  /** It has left the source or the patterns, and that is no failure. */
  record Absent(TableId table) implements Final {}

  /** It was compared with its source, or found not to be comparable. */
  record Verified(TableId table, VerificationState.Result result) implements Final {}

  /** Its state, which was {@code before}, is deleted. */
  record Forgotten(TableId table, TableState before) implements Final {}

  /** {@code before} is its state when it failed, with any batch that was then dropped. */
  record Failed(TableId table, TableState before, ErrorInfo error) implements Final {
    public Failed(TableState before, ErrorInfo error) {
      this(before.table(), before, error);
    }
  }

  /** The result of work that has thrown. */
  static TableResult of(TableState state, RuntimeException thrown) {
    return thrown instanceof OutOfTimeException || thrown instanceof SupersededException
        ? new Unfinished(state.table())
        : new Failed(state, ErrorInfo.of(thrown));
  }
}
