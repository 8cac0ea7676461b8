package dev.snowmelt.http;

import dev.snowmelt.action.status.RunHistory;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The page that lists a transfer's past runs.
 *
 * @param before null on the page of the latest runs
 */
record HistoryPage(String id, @Nullable Instant before, boolean hideIdle, RunHistory history) {
  List<RunRow> runs() {
    return history.runs().stream().map(run -> new RunRow(run.summary(), run.fullCopies())).toList();
  }

  /** For the form, which takes only a day: the first whose runs are all left out. */
  String day() {
    return before == null
        ? ""
        : LocalDate.ofInstant(before.minusNanos(1), ZoneOffset.UTC).plusDays(1).toString();
  }

  /** The {@code before} of the next page; empty on the last. */
  String older() {
    return Objects.toString(history.nextBefore(), "");
  }
}
