package dev.snowmelt.http;

import com.google.common.collect.Lists;
import dev.snowmelt.action.status.DailyUsage;
import dev.snowmelt.action.status.Status;
import dev.snowmelt.action.status.TableStatus;
import dev.snowmelt.report.BillText;
import dev.snowmelt.report.ByteCount;
import dev.snowmelt.report.Remark;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The page of one transfer. */
record TransferPage(Status status, Request request) {
  private static final int RECENT_RUNS = 5;
  private static final int RECENT_DAYS = 7;
  private static final int COSTLIEST = 10;
  private static final int TABLES_WITH_SNAPSHOTS = 20;

  /** What was moved and billed in one day, or in several. */
  record Usage(String period, long rows, String unloaded, String billed) {
    static Usage of(String period, List<DailyUsage> days) {
      return new Usage(
          period,
          days.stream().mapToLong(DailyUsage::rows).sum(),
          ByteCount.text(days.stream().mapToLong(DailyUsage::bytesUnloaded).sum()),
          BillText.billed(
              days.stream().mapToLong(DailyUsage::bytesBilled).sum(),
              days.stream().anyMatch(DailyUsage::billedUnknown)));
    }
  }

  TransferHeadline headline() {
    return new TransferHeadline(status);
  }

  /** A table's own failure stands in its row. */
  @Nullable Remark error() {
    return headline().failedTable() == null ? headline().problem() : null;
  }

  @Nullable SettingsSection section() {
    return status.settings() == null || status.scheduling() == null
        ? null
        : new SettingsSection(status.settings(), status.scheduling());
  }

  @Nullable TableList<TableRow> tables() {
    return status.tables().isEmpty()
        ? null
        : TableList.of(status.tables().stream().map(this::row).toList(), request);
  }

  private TableRow row(TableStatus table) {
    return new TableRow(table, status.asOf());
  }

  List<RunRow> runs() {
    return status.runs().stream().limit(RECENT_RUNS).map(RunRow::of).toList();
  }

  String costBasis() {
    return BillText.BASIS;
  }

  List<TableRow> costliest() {
    return status.tables().stream()
        .sorted(
            Comparator.comparing((TableStatus table) -> table.monthToDate().dollars())
                .thenComparing(table -> table.lastMonth().dollars())
                .reversed())
        .limit(COSTLIEST)
        .map(this::row)
        .toList();
  }

  /** The latest days, then all earlier ones as one row, so that the rows add up to the total. */
  List<Usage> recentDays() {
    List<DailyUsage> earlier = earlier();
    List<Usage> rows =
        new ArrayList<>(byDay(status.usage().subList(earlier.size(), status.usage().size())));
    if (!earlier.isEmpty()) {
      rows.add(Usage.of(Words.count(earlier.size(), "earlier day"), earlier));
    }
    return rows;
  }

  List<Usage> earlierDays() {
    return byDay(earlier());
  }

  @Nullable Usage total() {
    return status.usage().isEmpty() ? null : Usage.of("Total", status.usage());
  }

  private List<DailyUsage> earlier() {
    return status.usage().subList(0, Math.max(0, status.usage().size() - RECENT_DAYS));
  }

  private static List<Usage> byDay(List<DailyUsage> days) {
    return Lists.reverse(days).stream()
        .map(day -> Usage.of(day.day().toString(), List.of(day)))
        .toList();
  }

  /** How many snapshots there are; empty if there are none. */
  String snapshots() {
    List<TableStatus> tables = withSnapshots();
    int snapshots = tables.stream().mapToInt(table -> table.snapshots().size()).sum();
    String all = Words.count(snapshots, "snapshot") + " of " + Words.count(tables.size(), "table");
    if (tables.size() > TABLES_WITH_SNAPSHOTS) {
      return all + ". Below are the " + TABLES_WITH_SNAPSHOTS + " tables with the most";
    }
    return tables.isEmpty() ? "" : all;
  }

  List<TableRow> mostSnapshots() {
    return withSnapshots().stream().limit(TABLES_WITH_SNAPSHOTS).map(this::row).toList();
  }

  /** Those with the most come first. */
  private List<TableStatus> withSnapshots() {
    return status.tables().stream()
        .filter(table -> !table.snapshots().isEmpty())
        .sorted(Comparator.comparing((TableStatus table) -> table.snapshots().size()).reversed())
        .toList();
  }
}
