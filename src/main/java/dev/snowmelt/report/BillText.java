package dev.snowmelt.report;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Locale;

/** The words for a {@link Bill}, or for the bytes of a run or a table, read from its JSON. */
public record BillText(JsonNode json) {
  public static final String BASIS =
      "Months are in UTC. Bytes are measured. Dollars are estimates, at the prices of the time: list prices, or those in the parameter prices."
          + " Warehouse time is estimated as if Snowmelt alone wakes the warehouse, and is in no table's cost.";

  public static BillText of(Object figures) {
    return new BillText(Json.tree(figures));
  }

  /** What BigQuery has hidden is in no sum, so the sum is only a lower bound. */
  public static String billed(long bytes, boolean partlyHidden) {
    return bound(ByteCount.text(bytes), bytes, partlyHidden);
  }

  /** Empty if there is no such figure, like the others. */
  public String billed() {
    return json.has("bytesBilled") || partlyHidden()
        ? billed(json.path("bytesBilled").asLong(), partlyHidden())
        : "";
  }

  public String unloaded() {
    return json.has("bytesUnloaded") ? ByteCount.text(json.get("bytesUnloaded").asLong()) : "";
  }

  public String warehouseTime() {
    return json.has("warehouseSeconds")
        ? String.format(Locale.ROOT, "%,.0f min", json.get("warehouseSeconds").asLong() / 60.0)
        : "";
  }

  public String bigQuery() {
    return money("bigqueryDollars", partlyHidden());
  }

  public String egress() {
    return money("egressDollars", false);
  }

  public String warehouse() {
    return money("warehouseDollars", false);
  }

  public String total() {
    double shown =
        Bill.sumInCents(
            json.path("bigqueryDollars").asDouble(),
            json.path("egressDollars").asDouble(),
            json.path("warehouseDollars").asDouble());
    return shown > 0
        ? bound(Bill.money(shown), 1, partlyHidden())
        : money("dollars", partlyHidden());
  }

  private boolean partlyHidden() {
    return json.path("billedUnknown").asBoolean();
  }

  private String money(String field, boolean partlyHidden) {
    double dollars = json.path(field).asDouble();
    if (!json.has(field)) {
      return "";
    }
    return dollars > 0 && dollars < 0.005 && !partlyHidden
        ? "<$0.01"
        : bound(Bill.money(Bill.sumInCents(dollars)), Math.round(dollars * 100), partlyHidden);
  }

  private static String bound(String text, long known, boolean partlyHidden) {
    return !partlyHidden ? text : known == 0 ? "unknown" : "at least " + text;
  }
}
