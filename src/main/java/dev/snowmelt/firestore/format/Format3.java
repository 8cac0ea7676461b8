package dev.snowmelt.firestore.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.plan.layout.LayoutChoice;
import dev.snowmelt.state.usage.Ledger;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.range.RangeSelection;
import dev.snowmelt.table.range.Ranges;
import dev.snowmelt.table.range.WholeBecause;
import java.io.IOException;
import java.time.Instant;
import java.time.YearMonth;
import java.util.List;
import java.util.Set;

/** Edits documents of format version 3 into the form of version 4. */
final class Format3 {
  private Format3() {}

  static ObjectNode table(ObjectNode state, Instant storedAt) throws IOException {
    if (state.get("usage") instanceof ObjectNode usage) {
      YearMonth month = YearMonth.parse(usage.path("month").asText());
      ArrayNode entries =
          usage.put("recurringSince", storedAt.toString()).putObject("ledger").putArray("entries");
      carryOver(entries, month.minusMonths(1).atDay(1).toString(), usage.get("inMonthBefore"));
      carryOver(entries, month.atDay(1).toString(), usage.get("inMonth"));
    }
    if (state.at("/synced/contents") instanceof ObjectNode contents
        && contents.remove("fingerprinted") instanceof ObjectNode fingerprinted) {
      contents.set("modified", fingerprinted.get("modified"));
      contents.putObject("fingerprints").put("slot", 0).set("batch", fingerprinted.get("batch"));
    }
    if (state.get("batch") instanceof ObjectNode batch) {
      scope(batch.withObjectProperty("scope"));
      // The commit corrects this by what the table has.
      batch.set(
          "storage",
          StoredFormat.tree(
              LayoutChoice.ofNewTable(StoredFormat.read(batch.get("layout"), Layout.class))));
      // The results of these queries now have other columns, so the batch starts again.
      if (Set.of("measuring", "fingerprinting").contains(batch.at("/step/is").asText())) {
        batch.putObject("step").put("is", "starting");
      }
    }
    return state;
  }

  static ObjectNode transfer(ObjectNode state) {
    ArrayNode entries = state.putObject("ledger").putArray("entries");
    for (JsonNode day : state.path("usage")) {
      carryOver(entries, day.path("day").asText(), day)
          .put("awakeSeconds", day.path("warehouseSeconds").asLong());
    }
    return state;
  }

  @CanIgnoreReturnValue
  private static ObjectNode carryOver(ArrayNode entries, String day, JsonNode used) {
    return entries
        .addObject()
        .put("day", day)
        .put("kind", Ledger.Kind.CARRIED_OVER.name())
        .set("used", used);
  }

  private static void scope(ObjectNode scope) {
    if (!scope.hasNonNull("reason")) {
      scope.put("moves", "changes");
    } else if (!(scope.get("partial") instanceof ObjectNode partial)) {
      scope
          .put("moves", scope.hasNonNull("totals") ? "everyRange" : "everyRow")
          .put(
              "because",
              WholeBecause.of(FullCopyReason.valueOf(scope.path("reason").asText())).name());
    } else if (partial.path("keys").isEmpty()) {
      scope.put("moves", "noRange");
    } else {
      List<String> keys = partial.path("keys").valueStream().map(JsonNode::asText).toList();
      scope.setAll(partial);
      scope
          .put("moves", "someRanges")
          .put("replaced", keys.size())
          .set("selection", StoredFormat.tree(RangeSelection.of(ranges(partial.path("by")), keys)));
    }
  }

  static ObjectNode fingerprints(ObjectNode fingerprints) {
    ArrayNode columns = fingerprints.putArray("columns");
    for (JsonNode division : fingerprints.path("divisions")) {
      ObjectNode column = columns.addObject();
      column.set("ranges", StoredFormat.tree(ranges(division.path("by"))));
      column.set("hashes", division.get("hashes"));
    }
    return fingerprints;
  }

  /** All ranges of a column had one width. */
  private static Ranges ranges(JsonNode by) {
    return new Ranges(
        new Identifier(by.path("column").asText()),
        Ranges.Unit.valueOf(by.path("unit").asText()),
        List.of(
            new Ranges.Segment(
                by.path("first").bigIntegerValue(), by.path("width").bigIntegerValue())),
        by.path("last").bigIntegerValue());
  }
}
