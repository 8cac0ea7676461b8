package dev.snowmelt.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import dev.snowmelt.report.BillText;
import dev.snowmelt.report.BudgetText;
import dev.snowmelt.report.Remark;
import dev.snowmelt.report.Shell;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Puts the bills in a status into words. */
record CostText(Launch launch) {

  List<String> transfers(JsonNode answer) {
    List<String> lines = new ArrayList<>(ranked(answer.path("transfers"), "transfer"));
    answer.path("transfers").forEach(status -> lines.addAll(budget(status)));
    return lines.isEmpty()
        ? List.of("There are no transfers.")
        : plus(lines, "\n" + BillText.BASIS);
  }

  List<String> transfer(JsonNode status) {
    List<String> lines =
        new ArrayList<>(
            Text.table(
                headings("MONTH", "TOTAL"),
                List.of(
                    cells("This month", status.path("monthToDate")),
                    cells("Last month", status.path("lastMonth")))));
    lines.add("");
    lines.addAll(ranked(status.path("tables"), "table"));
    lines.addAll(budget(status));
    return plus(lines, "\n" + BillText.BASIS);
  }

  /** How the transfer stands against its budget, and which tables wait. Empty if it has none. */
  private List<String> budget(JsonNode status) {
    if (!status.has("budget")) {
      return List.of();
    }
    String id = status.path("transfer").asText();
    List<String> lines =
        Lists.newArrayList("\n" + id + ": " + BudgetText.standing(status.get("budget")));
    status
        .path("tables")
        .valueStream()
        .filter(table -> table.has("pace"))
        .forEach(
            table ->
                lines.add(
                    table.path("table").asText() + ": " + BudgetText.pace(table.get("pace"))));
    return lines.size() == 1
        ? lines
        : plus(
            lines,
            launch.show(
                new Remark(
                    Remark.Kind.NOTE,
                    "For ways to lower their cost, use:",
                    Shell.line(List.of("suggest", id)))));
  }

  /** The most expensive first. */
  private static List<String> ranked(JsonNode items, String name) {
    return Text.table(
        plus(headings(name.toUpperCase(Locale.ROOT), "THIS MONTH"), "LAST MONTH"),
        items
            .valueStream()
            .sorted(
                Comparator.comparing((JsonNode item) -> item.at("/monthToDate/dollars").asDouble())
                    .thenComparing(item -> item.at("/lastMonth/dollars").asDouble())
                    .reversed())
            .map(
                item ->
                    plus(
                        cells(item.path(name).asText(), item.path("monthToDate")),
                        new BillText(item.path("lastMonth")).total()))
            .toList());
  }

  private static List<String> headings(String name, String total) {
    return List.of(name, total, "BIGQUERY", "EGRESS", "WAREHOUSE", "BILLED", "UNLOADED", "AWAKE");
  }

  private static List<String> cells(String name, JsonNode json) {
    var bill = new BillText(json);
    return List.of(
        name,
        bill.total(),
        bill.bigQuery(),
        bill.egress(),
        bill.warehouse(),
        bill.billed(),
        bill.unloaded(),
        bill.warehouseTime());
  }

  private static List<String> plus(List<String> cells, String last) {
    return Stream.concat(cells.stream(), Stream.of(last)).toList();
  }
}
