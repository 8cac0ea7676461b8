package dev.snowmelt.sandbox.cli;

import static com.google.common.base.Preconditions.checkState;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.annotations.FormatMethod;
import dev.snowmelt.sandbox.client.Response;
import dev.snowmelt.sandbox.client.Rows;
import dev.snowmelt.sandbox.core.Json;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A tour of what the function does. It stops with an error as soon as a claim proves false. */
public final class Demo {
  private record Copy(String transfer, String source, String destination) {}

  private static final Copy SALES = new Copy("sales", "ORDERS", "orders");
  private static final Copy VISITS = new Copy("visits", "VISITS", "VISITS");

  private final DemoSite site;
  private final PrintStream out;
  private int scene;

  /** The statements that follow need at least 5,000 orders and at most 100,000. */
  public Demo(DemoSite site, PrintStream out, int orders) {
    this.site = site;
    this.out = out;
    say("Creating %,d orders in Snowflake, keyed by O_ORDERKEY.", orders);
    Orders.create(site, orders);
  }

  public void run() {
    scene("The first run copies the whole table");
    transfer(SALES, "FULL");

    scene("The next moves only what changed");
    change("UPDATE orders SET o_totalprice = o_totalprice + 1 WHERE o_orderkey <= 500");
    change("DELETE FROM orders WHERE o_orderkey BETWEEN 1001 AND 1200");
    change(
        "INSERT INTO orders (o_orderkey, o_orderdate, o_totalprice) "
            + "VALUES (100001, '1998-08-03', 19.99)");
    transfer(SALES, "INCREMENTAL");

    scene("With nothing changed, no warehouse wakes and no job runs");
    transfer(SALES, "UNCHANGED");

    scene("A replaced table is noticed, and copied again");
    change(
        "CREATE OR REPLACE TABLE orders CHANGE_TRACKING = TRUE AS "
            + "SELECT * FROM orders WHERE o_orderstatus <> 'P'");
    transfer(SALES, "FULL");

    rebuild();

    mirror();

    scene("A new column arrives with no full copy");
    change("ALTER TABLE orders ADD COLUMN o_discount NUMBER(4,2)");
    change("UPDATE orders SET o_discount = 0.05 WHERE o_orderkey <= 300");
    transfer(SALES, "INCREMENTAL");

    verification();
    say("%nDone. To try your own tables, run deploy/sandbox with no arguments.");
  }

  private void rebuild() {
    scene("The next rebuild moves only the ranges that differ, of a column that Snowmelt chooses");
    change(
        "CREATE OR REPLACE TABLE orders CHANGE_TRACKING = TRUE AS SELECT * FROM orders "
            + "WHERE NOT (o_orderdate >= '1998-07-01' AND o_orderpriority = '5-LOW')");
    JsonNode entry = transfer(SALES, "FULL");
    checkState(entry.at("/partitions/kept").asInt() > 0, "No range was kept: %s", entry);
  }

  private void mirror() {
    scene("MIRROR follows a table with no key, even through identical rows");
    change("CREATE TABLE visits (page VARCHAR, seconds INT) CHANGE_TRACKING = TRUE");
    change("INSERT INTO visits VALUES ('/', 1), ('/', 1), ('/', 1), ('/cart', 9), (NULL, 2)");
    site.writeTransfer(
        VISITS.transfer(),
        Map.of(
            "table_name_patterns", "visits",
            "ingestion_mode", "INCREMENTAL",
            "write_mode", "MIRROR"));
    transfer(VISITS, "FULL");
    change("INSERT INTO visits VALUES ('/', 1)");
    change("UPDATE visits SET seconds = 3 WHERE page IS NULL");
    change("DELETE FROM visits WHERE page = '/cart'");
    transfer(VISITS, "INCREMENTAL");
  }

  private void verification() {
    scene("Verification proves the copy, finds damage and repairs it");
    Map<String, Object> verify = Map.of("transfer", SALES.transfer(), "action", "verify");
    expect(call(SALES, verify), "/state", "SUCCEEDED");

    String damage =
        "UPDATE " + site.dataset() + ".orders SET O_CLERK = 'nobody' WHERE O_ORDERKEY = 4242";
    say("  bigquery>  %s", damage);
    site.executeInBigQuery(damage);
    expect(call(SALES, verify), "/error/code", "DATA_DIFFERS");
    checkState(!compare(SALES), "The damage did not take effect.");

    call(SALES, Map.of("transfer", SALES.transfer(), "action", "verify", "repair", true));
    checkState(compare(SALES), "The repair left the two sides different.");
  }

  @CanIgnoreReturnValue
  private JsonNode transfer(Copy copy, String mode) {
    JsonNode entry = call(copy, Map.of("transfer", copy.transfer()));
    expect(entry, "/state", "SUCCEEDED");
    expect(entry, "/mode", mode);
    checkState(compare(copy), "The two sides differ.");
    return entry;
  }

  private JsonNode call(Copy copy, Map<String, Object> request) {
    Map<String, Object> ordered = new LinkedHashMap<>(Map.of("transfer", copy.transfer()));
    request.keySet().stream().sorted().forEach(key -> ordered.put(key, request.get(key)));
    say("  function>  %s", Json.write(ordered));
    DemoSite.Answer answer = site.call(request);
    JsonNode entry = Response.table(answer.report(), copy.source());

    List<@Nullable String> row = new ArrayList<>();
    for (String field : List.of("table", "state", "mode", "reason", "writeMode")) {
      row.add(entry.path(field).asText("-"));
    }
    for (String change : List.of("inserted", "updated", "deleted")) {
      JsonNode count = entry.path("rows").path(change);
      row.add(count.isNumber() ? String.format(Locale.ROOT, "%,d", count.asLong()) : "-");
    }
    List<String> header =
        List.of("table", "state", "mode", "reason", "write mode", "inserted", "updated", "deleted");
    out.print("\n" + new Rows(header, List.of(row)).table().indent(4) + "\n");
    if (entry.path("partitions").has("column")) {
      say(
          "    Ranges of %s: %d replaced, %d kept. Unloaded: %,d bytes.",
          entry.at("/partitions/column").asText(),
          entry.at("/partitions/replaced").asInt(),
          entry.at("/partitions/kept").asInt(),
          entry.path("bytesUnloaded").asLong());
    }
    if (entry.has("error")) {
      say("    %s: %s", entry.at("/error/code").asText(), entry.at("/error/message").asText());
    } else if (entry.has("verification") && !entry.has("mode")) {
      say("    %s", entry.at("/verification/explanation").asText());
    }
    say("    %s", answer.cost());
    return entry;
  }

  /** Reads every row of both sides, with no help from the function. */
  private boolean compare(Copy copy) {
    Rows source = site.source(copy.source());
    Rows destination = site.destination(copy.destination());
    int missing = source.notIn(destination).size();
    int extra = destination.notIn(source).size();
    boolean equal = missing == 0 && extra == 0 && source.columns().equals(destination.columns());
    say(
        "    Compared value by value: %,d rows in Snowflake, %,d in BigQuery: %s.",
        source.values().size(),
        destination.values().size(),
        equal ? "equal" : missing + " only in Snowflake, " + extra + " only in BigQuery");
    return equal;
  }

  private static void expect(JsonNode entry, String pointer, String value) {
    checkState(entry.at(pointer).asText().equals(value), "Expected %s, got %s", value, entry);
  }

  private void change(String sql) {
    say("  snowflake> %s", sql);
    site.execute(sql);
  }

  private void scene(String title) {
    say("%n%d. %s", ++scene, title);
  }

  @FormatMethod
  private void say(String format, Object... values) {
    out.println(String.format(Locale.ROOT, format, values));
  }
}
