package dev.snowmelt.http;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.snowmelt.action.status.DailyUsage;
import dev.snowmelt.action.status.RunHistory;
import dev.snowmelt.action.status.Status;
import dev.snowmelt.action.status.TableStatus;
import dev.snowmelt.action.status.TransferSummary;
import dev.snowmelt.report.Bill;
import dev.snowmelt.report.BillText;
import dev.snowmelt.report.BudgetText;
import dev.snowmelt.report.ByteCount;
import dev.snowmelt.report.Json;
import dev.snowmelt.report.Remark;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The page of one transfer. */
record TransferPage(Status status, List<RunHistory.Run> latest, Request request) {
  private static final int RECENT_DAYS = 7;
  private static final int COSTLIEST = 10;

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
    return latest.stream().map(run -> new RunRow(run.summary(), run.fullCopies())).toList();
  }

  String costBasis() {
    return BillText.BASIS;
  }

  String budgetDollars() {
    return Bill.money(requireNonNull(status.budget()).dollars());
  }

  String budget() {
    return status.budget() == null ? "" : BudgetText.standing(Json.tree(status.budget()));
  }

  /** The costliest of this month and those of the last, in the order of this month. */
  List<TableRow> costliest() {
    Comparator<TableStatus> thisMonth =
        Comparator.comparing(table -> -table.monthToDate().dollars());
    Comparator<TableStatus> lastMonth = Comparator.comparing(table -> -table.lastMonth().dollars());
    return Stream.concat(
            status.tables().stream().sorted(thisMonth.thenComparing(lastMonth)).limit(COSTLIEST),
            status.tables().stream()
                .filter(table -> table.lastMonth().dollars() > 0)
                .sorted(lastMonth)
                .limit(COSTLIEST))
        .distinct()
        .sorted(thisMonth.thenComparing(lastMonth))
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
    List<TableRow> tables = withSnapshots();
    int snapshots = tables.stream().mapToInt(row -> row.status().snapshots().size()).sum();
    return tables.isEmpty()
        ? ""
        : Words.count(snapshots, "snapshot") + " of " + Words.count(tables.size(), "table");
  }

  @Nullable TransferSummary settings() {
    return status.settings();
  }

  /** Those with the most come first. */
  List<TableRow> withSnapshots() {
    return status.tables().stream()
        .filter(table -> !table.snapshots().isEmpty())
        .sorted(Comparator.comparing((TableStatus table) -> table.snapshots().size()).reversed())
        .map(this::row)
        .toList();
  }
}
