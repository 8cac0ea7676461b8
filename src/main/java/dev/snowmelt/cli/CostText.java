package dev.snowmelt.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.report.BillText;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Puts the bills in a status into words. */
final class CostText {
  private CostText() {}

  static List<String> transfers(JsonNode answer) {
    List<String> lines = ranked(answer.path("transfers"), "transfer");
    return lines.isEmpty()
        ? List.of("There are no transfers.")
        : plus(lines, "\n" + BillText.BASIS);
  }

  static List<String> transfer(JsonNode status) {
    List<String> lines =
        new ArrayList<>(
            Text.table(
                headings("MONTH", "TOTAL"),
                List.of(
                    cells("This month", status.path("monthToDate")),
                    cells("Last month", status.path("lastMonth")))));
    lines.add("");
    lines.addAll(ranked(status.path("tables"), "table"));
    return plus(lines, "\n" + BillText.BASIS);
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
