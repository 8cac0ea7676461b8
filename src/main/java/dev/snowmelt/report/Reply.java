package dev.snowmelt.report;

import dev.snowmelt.error.ErrorInfo;
import org.jspecify.annotations.Nullable;

/** The answer to a call: a new report, or the stored one of a request that has ended. */
public sealed interface Reply permits Report, StoredReport {
  RunState state();

  /** What stopped the whole call. */
  @Nullable ErrorInfo error();

  /** The same answer, marked as one that an earlier call worked out. */
  default Reply replayed() {
    return new StoredReport(Json.tree(this).put("replayed", true));
  }
}
