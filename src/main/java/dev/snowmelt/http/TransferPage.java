package dev.snowmelt.http;

import com.google.common.collect.Lists;
import dev.snowmelt.action.status.Status;
import dev.snowmelt.action.status.TableStatus;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.report.ByteCount;
import dev.snowmelt.state.TransferState;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The page of one transfer. */
record TransferPage(Status status, Request request) implements Templates.Page {
  private static final int RECENT_RUNS = 5;
  private static final int RECENT_DAYS = 7;
  private static final int TABLES_WITH_SNAPSHOTS = 20;

  /** What was moved and billed in one day, or in all. */
  record Usage(String period, long rows, String unloaded, String billed) {
    static Usage of(String period, List<TransferState.DailyUsage> days) {
      return new Usage(
          period,
          days.stream().mapToLong(TransferState.DailyUsage::rows).sum(),
          ByteCount.text(days.stream().mapToLong(TransferState.DailyUsage::bytesUnloaded).sum()),
          ByteCount.text(days.stream().mapToLong(TransferState.DailyUsage::bytesBilled).sum()));
    }
  }

  @Override
  public String title() {
    return status.transfer();
  }

  String id() {
    return status.transfer();
  }

  TransferHeadline headline() {
    return new TransferHeadline(status);
  }

  /** A table's own failure stands in its row. */
  @Nullable ErrorInfo error() {
    return headline().failedTable() == null ? status.error() : null;
  }

  @Nullable SettingsSection section() {
    return status.settings() == null || status.scheduling() == null
        ? null
        : new SettingsSection(status.settings(), status.scheduling());
  }

  @Nullable TableList<TableRow> tables() {
    return status.tables().isEmpty()
        ? null
        : TableList.of(status.tables().stream().map(this::row).toList(), TableRow::name, request);
  }

  private TableRow row(TableStatus table) {
    return new TableRow(table, status.asOf());
  }

  List<RunRow> runs() {
    return status.runs().stream()
        .limit(RECENT_RUNS)
        .map(run -> new RunRow(run, List.of()))
        .toList();
  }

  List<Usage> recentDays() {
    return days().limit(RECENT_DAYS).toList();
  }

  List<Usage> earlierDays() {
    return days().skip(RECENT_DAYS).toList();
  }

  @Nullable Usage total() {
    return status.usage().isEmpty()
        ? null
        : Usage.of(Words.count(status.usage().size(), "day"), status.usage());
  }

  private Stream<Usage> days() {
    return Lists.reverse(status.usage()).stream()
        .map(day -> Usage.of(day.day().toString(), List.of(day)));
  }

  /** How many snapshots there are; empty if there are none. */
  String snapshots() {
    long tables = withSnapshots().count();
    long snapshots = withSnapshots().mapToLong(table -> table.snapshots().size()).sum();
    return tables == 0
        ? ""
        : Words.count(snapshots, "snapshot")
            + " of "
            + Words.count(tables, "table")
            + (tables > TABLES_WITH_SNAPSHOTS
                ? ". Below are the " + TABLES_WITH_SNAPSHOTS + " tables with the most"
                : "");
  }

  List<TableRow> mostSnapshots() {
    return withSnapshots()
        .sorted(Comparator.comparing((TableStatus table) -> table.snapshots().size()).reversed())
        .limit(TABLES_WITH_SNAPSHOTS)
        .map(this::row)
        .toList();
  }

  private Stream<TableStatus> withSnapshots() {
    return status.tables().stream().filter(table -> !table.snapshots().isEmpty());
  }
}
