package dev.snowmelt.report;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableMap;
import dev.snowmelt.report.Remark.Kind;
import dev.snowmelt.table.range.WholeBecause;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * All that a report, a status or a table's entry in either says in sentences. The command line and
 * the pages both show this list, so neither can omit a warning. It reads JSON, since the answer may
 * come from another release.
 */
public final class Remarks {
  public static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss 'UTC'", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private final JsonNode item;
  private final List<Remark> all = new ArrayList<>();

  private Remarks(JsonNode item) {
    this.item = item;
  }

  public static List<Remark> of(JsonNode item) {
    var remarks = new Remarks(item);
    remarks.addProblems();
    remarks.addWork();
    return remarks.all;
  }

  private void addProblems() {
    if (item.has("error")) {
      all.add(Remark.ofError(item.get("error")));
    }
    Json.read(item.path("retryAt"), Instant.class)
        .ifPresent(at -> add(Kind.NOTE, "Next try: " + TIME.format(at) + "."));
    add(Kind.WARNING, "%s", item.path("warning"));
    item.path("warnings").forEach(warning -> add(Kind.WARNING, "%s", warning));
    item.path("notes").forEach(note -> add(Kind.WARNING, "%s", note));
    String verdict = lower(item.at("/verification/verdict"));
    add(
        verdict.equals("equal") || item.has("error") ? Kind.DETAIL : Kind.WARNING,
        "Verification: " + verdict + ". %s",
        item.at("/verification/explanation"));
    item.path("lostNanoseconds")
        .forEachEntry(
            (column, count) ->
                add(
                    Kind.WARNING,
                    String.format(
                        Locale.ROOT,
                        "%,d value(s) of %s lost digits beyond the microsecond.",
                        count.asLong(),
                        column)));
  }

  private void addWork() {
    if (item.has("pace")) {
      add(Kind.NOTE, BudgetText.pace(item.get("pace")));
    }
    if (item.path("mode").asText().equals("PAUSED")) {
      add(Kind.NOTE, "It was left alone, since its entry in the schema file has \"paused\".");
    }
    item.path("schemaChanges").forEach(change -> add(Kind.NOTE, "Columns: %s", change));
    add(Kind.NOTE, "The earlier rows were kept as the snapshot %s.", item.path("preservedAs"));
    JsonNode ranges = item.path("partitions");
    if (ranges.isObject()) {
      add(
          Kind.NOTE,
          "Ranges: %s replaced, %s kept.".formatted(ranges.get("replaced"), ranges.get("kept")));
    }
    JsonNode batch = item.has("lastBatch") ? item.get("lastBatch") : item;
    Json.read(batch.path("wholeBecause"), WholeBecause.class)
        .ifPresent(cause -> add(Kind.NOTE, "Every row was copied. " + cause.explanation()));
    boolean hasBatch = List.of("FULL", "INCREMENTAL").contains(item.path("mode").asText());
    String layout = layout(item.path("layout"));
    if (hasBatch && !layout.isEmpty()) {
      add(Kind.NOTE, "Layout: " + layout + ".");
    }
  }

  private static String layout(JsonNode layout) {
    List<String> parts = new ArrayList<>();
    JsonNode partitions = layout.at("/partitioning/value");
    if (partitions.isObject()) {
      String unit = partitions.has("unit") ? "the " + lower(partitions.get("unit")) + " of " : "";
      parts.add("partitioned by " + unit + partitions.path("column").asText());
    }
    ImmutableMap.of("clustering", "clustered by ", "mergeKey", "merged by ")
        .forEach(
            (part, words) -> {
              JsonNode columns = layout.path(part).path("value");
              if (!columns.isEmpty()) {
                parts.add(
                    words + columns.valueStream().map(JsonNode::asText).collect(joining(", ")));
              }
            });
    return String.join("; ", parts);
  }

  /** Adds nothing if the value is absent. */
  private void add(Kind kind, String sentence, JsonNode value) {
    if (value.isTextual()) {
      add(kind, sentence.replace("%s", value.asText()));
    }
  }

  private void add(Kind kind, String message) {
    all.add(Remark.of(kind, message, item));
  }

  private static String lower(JsonNode constant) {
    return constant.asText().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
