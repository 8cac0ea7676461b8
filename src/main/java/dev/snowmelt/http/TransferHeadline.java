package dev.snowmelt.http;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.snowmelt.action.status.Health;
import dev.snowmelt.action.status.Scheduling;
import dev.snowmelt.action.status.Status;
import dev.snowmelt.action.status.TableStatus;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.report.BillText;
import dev.snowmelt.report.Json;
import dev.snowmelt.report.Remark;
import dev.snowmelt.report.Remarks;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What the overview and a transfer's own page both say of it. */
record TransferHeadline(Status status) {
  private static final int CHART_HEIGHT = 32;
  private static final int BAR_PITCH = 5;

  /** How many tables are in one state. */
  record Count(Health health, long count) {}

  /** One run in the chart, as tall as it was long. */
  record Bar(RunRow row, int x, long y, long height) {}

  String id() {
    return status.transfer();
  }

  /** A misnamed file has no page of its own worth opening, and its name is no safe path. */
  boolean linked() {
    return Transfer.ID.matcher(id()).matches();
  }

  @Nullable String displayName() {
    return id().equals(status.displayName()) ? null : status.displayName();
  }

  String state() {
    boolean neverRun = status.health() == Health.WAITING && status.runs().isEmpty();
    return neverRun ? "never run" : Words.of(status.health());
  }

  BillText thisMonth() {
    return BillText.of(status.monthToDate());
  }

  BillText lastMonth() {
    return BillText.of(status.lastMonth());
  }

  String lag() {
    return Words.span(status.lagSeconds());
  }

  List<Count> counts() {
    return status.tables().stream()
        .collect(Collectors.groupingBy(TableStatus::health, TreeMap::new, Collectors.counting()))
        .entrySet()
        .stream()
        .map(entry -> new Count(entry.getKey(), entry.getValue()))
        .toList();
  }

  String schedule() {
    Scheduling scheduling = status.scheduling();
    if (scheduling == null) {
      return "unknown";
    }
    return switch (scheduling.state()) {
      case ACTIVE -> scheduling.schedule();
      case DISABLED -> "disabled";
      case NOT_STARTED -> "starts " + Words.of(requireNonNull(scheduling.startTime()));
      case ENDED -> "ended " + Words.of(requireNonNull(scheduling.endTime()));
    };
  }

  /** The next call, or what happens instead. */
  String scheduleDetail() {
    Scheduling scheduling = status.scheduling();
    if (scheduling == null) {
      return "";
    }
    Instant next = scheduling.nextRunAt();
    return switch (scheduling.state()) {
      case ACTIVE ->
          next == null
              ? ""
              : "next due in " + Words.span(Duration.between(status.asOf(), next).toSeconds());
      case NOT_STARTED -> "then " + scheduling.schedule();
      case DISABLED, ENDED -> "runs only when someone calls it";
    };
  }

  @Nullable RunRow lastRun() {
    return status.runs().stream().findFirst().map(RunRow::of).orElse(null);
  }

  String lastRunAgo() {
    return Words.ago(status.runs().get(0).startedAt(), status.asOf());
  }

  @Nullable Remark problem() {
    return status.error() == null ? null : Remark.of(status.error());
  }

  List<Remark> warnings() {
    return Remarks.of(Json.tree(Map.of("warnings", status.warnings(), "advice", status.advice())));
  }

  /** The table whose failure is the transfer's error, if one is. */
  @Nullable TableId failedTable() {
    return status.tables().stream()
        .filter(table -> table.error() != null && table.error().equals(status.error()))
        .findFirst()
        .map(TableStatus::table)
        .orElse(null);
  }

  /** Oldest first. */
  List<Bar> bars() {
    long longest =
        Math.max(1, status.runs().stream().mapToLong(RunSummary::millis).max().orElse(1));
    List<Bar> bars = new ArrayList<>();
    for (RunSummary run : Lists.reverse(status.runs())) {
      long height = Math.max(4, CHART_HEIGHT * run.millis() / longest);
      bars.add(new Bar(RunRow.of(run), bars.size() * BAR_PITCH, CHART_HEIGHT - height, height));
    }
    return bars;
  }
}
