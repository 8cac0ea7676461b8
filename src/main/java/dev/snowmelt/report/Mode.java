package dev.snowmelt.report;

import dev.snowmelt.table.FullCopyReason;
import org.jspecify.annotations.Nullable;

/** What a run does to a table. */
public enum Mode {
  FULL,
  INCREMENTAL,
  UNCHANGED,
  /** It has changed, and waits for the budget. */
  PACED,
  /** The schema file says to leave it alone. */
  PAUSED;

  /** The mode of a batch that has this reason to be a full copy, or none. */
  public static Mode of(@Nullable FullCopyReason reason) {
    return reason == null ? INCREMENTAL : FULL;
  }
}
