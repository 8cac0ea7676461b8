package dev.snowmelt.http;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Joiner;
import com.google.common.collect.Lists;
import dev.snowmelt.action.status.DailyUsage;
import dev.snowmelt.action.status.TableHistory;
import dev.snowmelt.action.status.TransferSummary;
import dev.snowmelt.report.BillText;
import dev.snowmelt.report.Json;
import dev.snowmelt.report.Remark;
import dev.snowmelt.report.Remarks;
import dev.snowmelt.state.usage.Ledger;
import dev.snowmelt.table.StorageLayout;
import java.time.LocalDate;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * The page of one table.
 *
 * @param settings its transfer's; null if the files cannot be read
 */
record TablePage(TableHistory history, @Nullable TransferSummary settings) {
  /** One day's figures, in the order of the charts. */
  record Day(LocalDate day, List<Cell> cells) {}

  record Cell(String label, String text) {}

  String id() {
    return history.transfer();
  }

  TableRow row() {
    return new TableRow(history.status(), history.asOf());
  }

  /** The layout has a section of its own. */
  List<Remark> notices() {
    return Remarks.of(Json.tree(history.status()).without("layout"));
  }

  List<DayChart> charts() {
    return history.usage().isEmpty()
        ? List.of()
        : List.of(
            chart("Dollars", DailyUsage::dollars, day -> BillText.of(day).total()),
            chart("Rows", DailyUsage::rows, day -> Words.of(day.rows())),
            chart("Unloaded", DailyUsage::bytesUnloaded, day -> BillText.of(day).unloaded()),
            chart("Billed", DailyUsage::bytesBilled, day -> BillText.of(day).billed()),
            chart(
                "Query time",
                DailyUsage::warehouseSeconds,
                day -> Words.of(day.warehouseSeconds()) + " s"));
  }

  private DayChart chart(
      String label, ToDoubleFunction<DailyUsage> figure, Function<DailyUsage, String> words) {
    return new DayChart(label, history.usage(), Ledger.dayOf(history.asOf()), figure, words);
  }

  /** Newest first. */
  List<Day> days() {
    return Lists.reverse(history.usage()).stream()
        .map(
            day ->
                new Day(
                    day.day(),
                    charts().stream()
                        .map(chart -> new Cell(chart.label(), chart.words().apply(day)))
                        .toList()))
        .toList();
  }

  /** Each part of the layout, and who chose it. */
  List<String> layout() {
    StorageLayout layout = requireNonNullElse(history.status().layout(), StorageLayout.NONE);
    return Stream.of(
            part(layout.partitioning(), by -> StringUtils.capitalize(by.toString())),
            part(layout.clustering(), columns -> by("Clustered", columns)),
            part(layout.mergeKey(), columns -> by("Merged", columns)))
        .filter(part -> !part.isEmpty())
        .toList();
  }

  private static String by(String verb, List<?> columns) {
    return columns.isEmpty() ? "" : verb + " by " + Joiner.on(", ").join(columns);
  }

  private static <T> String part(
      StorageLayout.@Nullable Choice<T> choice, Function<T, String> words) {
    if (choice == null || words.apply(choice.value()).isEmpty()) {
      return "";
    }
    return words.apply(choice.value())
        + switch (choice.chosenBy()) {
          case SCHEMA_FILE -> ", as the schema file says";
          case SNOWFLAKE -> ", the primary key in Snowflake";
          case SNOWMELT -> ", chosen by Snowmelt";
          case BIGQUERY -> ", as someone set it in BigQuery";
        };
  }
}
