package dev.snowmelt.cli;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import dev.snowmelt.report.Advice;
import dev.snowmelt.report.BillText;
import dev.snowmelt.report.ByteCount;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.time.DurationFormatUtils;

/** Puts an answer into words. */
record ReportText(Launch launch) {
  private record Column(String heading, Function<JsonNode, String> cell) {
    Column(String heading, String pointer) {
      this(heading, row -> row.at(pointer).asText());
    }

    Column(String heading, String field, LongFunction<String> words) {
      this(heading, row -> row.has(field) ? words.apply(row.get(field).asLong()) : "");
    }
  }

  private static final Column STATE = new Column("STATE", "/state");
  private static final Column UNLOADED = new Column("UNLOADED", "bytesUnloaded", ByteCount::text);
  private static final Column BILLED = new Column("BILLED", row -> new BillText(row).billed());
  private static final Column LAG = new Column("LAG", "lagSeconds", lag -> time(lag * 1000));

  /** Reports and statuses share their fields' names, and a column with no values is left out. */
  private static final List<Column> TABLE_COLUMNS =
      List.of(
          new Column("TABLE", "/table"),
          STATE,
          new Column("HEALTH", "/health"),
          new Column("MODE", "/mode"),
          new Column("REASON", "/reason"),
          new Column("WRITE MODE", "/writeMode"),
          new Column("DESTINATION", "/destination"),
          new Column("INSERTED", "/rows/inserted"),
          new Column("UPDATED", "/rows/updated"),
          new Column("DELETED", "/rows/deleted"),
          UNLOADED,
          BILLED,
          new Column("VERIFIED", "/verification/verdict"),
          LAG,
          new Column("WATERMARK", "/watermark"));

  private static final List<Column> TRANSFER_COLUMNS =
      List.of(
          new Column("TRANSFER", "/transfer"),
          new Column("HEALTH", "/health"),
          new Column("SCHEDULE", "/schedule"),
          new Column("DESTINATION", "/destination"),
          LAG);

  private static final List<Column> RUN_COLUMNS =
      List.of(
          new Column("STARTED", run -> run.path("startedAt").asText().replaceAll("\\.\\d+", "")),
          new Column("ACTION", "/action"),
          new Column(
              "STATE", run -> run.path("died").asBoolean() ? "DIED" : STATE.cell().apply(run)),
          new Column("TOOK", "millis", ReportText::time),
          new Column("TRANSFERRED", "/transferred"),
          new Column("FAILED", "/failed"),
          new Column("ROWS", "/rows"),
          UNLOADED,
          BILLED,
          new Column("ERROR", "/error/code"),
          new Column("RUN ID", "/runId"));

  /** A report, or the status of one transfer. */
  List<String> report(JsonNode answer) {
    String outcome = answer.path("state").asText() + answer.path("health").asText();
    return tables(answer, TABLE_COLUMNS, outcome + totals(answer.path("tables")));
  }

  /** Without the tables' states, since nothing has been done to them. */
  List<String> plan(JsonNode answer) {
    Function<JsonNode, String> fate =
        table -> table.has("error") ? "would fail" : table.path("mode").asText("left as it is");
    String counts =
        answer
            .path("tables")
            .valueStream()
            .collect(groupingBy(fate, TreeMap::new, counting()))
            .entrySet()
            .stream()
            .map(count -> count.getValue() + " " + count.getKey())
            .collect(joining(", "));
    return tables(
        answer,
        TABLE_COLUMNS.stream().filter(column -> !column.equals(STATE)).toList(),
        (counts.isEmpty() ? "no table would be copied" : counts) + ". This was only a plan.");
  }

  List<String> transfers(JsonNode answer) {
    List<String> lines = table(TRANSFER_COLUMNS, answer.path("transfers"));
    lines.addAll(remarks(answer, "transfers", "transfer"));
    return lines.isEmpty() ? List.of("There are no transfers.") : lines;
  }

  static List<String> runs(JsonNode answer) {
    List<String> lines = table(RUN_COLUMNS, answer.path("runs"));
    if (answer.has("nextBefore")) {
      lines.add("For earlier runs, add: --before " + answer.get("nextBefore").asText());
    }
    return lines.isEmpty() ? List.of("There are no runs.") : lines;
  }

  static String error(JsonNode item) {
    return item.at("/error/code").asText() + ": " + item.at("/error/message").asText();
  }

  /** One line about the unfinished tables of a report or a status. Empty if it has no news. */
  static String progress(JsonNode answer) {
    List<String> running =
        answer
            .path("tables")
            .valueStream()
            .filter(table -> table.has("batch") || table.path("state").asText().equals("RUNNING"))
            .map(
                table ->
                    table.path("table").asText() + " " + table.findPath("step").asText("waiting"))
            .toList();
    String notes = String.join(" ", texts(answer, "notes").toList());
    return running.isEmpty()
        ? notes
        : "In progress (%d): %s. %s"
            .formatted(
                running.size(), StringUtils.abbreviate(String.join(", ", running), 200), notes)
            .strip();
  }

  private List<String> tables(JsonNode answer, List<Column> columns, String outcome) {
    List<String> lines = table(columns, answer.path("tables"));
    lines.addAll(findings(answer.path("findings")));
    lines.addAll(remarks(answer, "tables", "table"));
    lines.add(answer.path("transfer").asText() + ": " + outcome);
    return lines;
  }

  private static String totals(JsonNode tables) {
    List<JsonNode> written = tables.valueStream().filter(table -> table.has("rows")).toList();
    String billed =
        BillText.billed(
            sum(tables.valueStream().map(table -> table.path("bytesBilled"))),
            tables.valueStream().anyMatch(table -> table.path("billedUnknown").asBoolean()));
    return written.isEmpty()
        ? ""
        : String.format(
            Locale.ROOT,
            ". Transferred %d of %d table(s): %,d row(s) written, %s unloaded, %s billed.",
            written.size(),
            tables.size(),
            sum(written.stream().flatMap(table -> table.get("rows").valueStream())),
            ByteCount.text(sum(tables.valueStream().map(table -> table.path("bytesUnloaded")))),
            billed);
  }

  private static List<String> table(List<Column> columns, JsonNode rows) {
    return new ArrayList<>(
        Text.table(
            columns.stream().map(Column::heading).toList(),
            rows.valueStream()
                .map(row -> columns.stream().map(column -> column.cell().apply(row)).toList())
                .toList()));
  }

  /** What is too long for a cell: each remark once, after the names of the rows that share it. */
  private List<String> remarks(JsonNode answer, String rows, String name) {
    SetMultimap<String, String> names = LinkedHashMultimap.create();
    for (JsonNode row : answer.path(rows)) {
      remarks(row).forEach(remark -> names.put(remark, row.path(name).asText()));
    }
    return Stream.concat(
            names.keySet().stream()
                .map(remark -> String.join(", ", names.get(remark)) + ": " + remark),
            remarks(answer).stream().filter(remark -> !names.containsKey(remark)))
        .map(remark -> launch.advice(remark).plain())
        .toList();
  }

  private static List<String> remarks(JsonNode item) {
    List<String> remarks =
        new ArrayList<>(texts(item, "schemaChanges", "notes", "warnings").toList());
    if (item.hasNonNull("warning")) {
      remarks.add(item.get("warning").asText());
    }
    if (item.has("preservedAs")) {
      remarks.add("The earlier rows are in the snapshot " + item.get("preservedAs").asText() + ".");
    }
    if (item.has("error")) {
      remarks.add(error(item));
    } else if (!item.at("/verification/verdict").asText("EQUAL").equals("EQUAL")) {
      remarks.add(item.at("/verification/explanation").asText());
    }
    return remarks;
  }

  /** Findings that share a fix stand together, above it. */
  private List<String> findings(JsonNode findings) {
    SetMultimap<JsonNode, String> byFix = LinkedHashMultimap.create();
    for (JsonNode finding : findings) {
      byFix.put(
          finding.has("fix") ? finding.get("fix") : finding,
          "%-8s %s: %s"
              .formatted(
                  finding.path("level").asText(),
                  finding.path("subject").asText(),
                  launch.advice(finding.path("message").asText()).plain()));
    }
    List<String> lines = new ArrayList<>();
    for (JsonNode fix : byFix.keySet()) {
      lines.addAll(byFix.get(fix));
      if (fix.isTextual()) {
        lines.add(block(fix.asText()));
      }
    }
    return lines;
  }

  /**
   * Not indented, so that what is pasted is exactly the fix. Commands that share a sentence stand
   * under it.
   */
  private String block(String fix) {
    var block = new StringBuilder();
    String previous = "";
    for (Advice line : fix.lines().map(launch::advice).toList()) {
      boolean repeated = !line.commands().isEmpty() && line.text().equals(previous);
      block.append(repeated ? new Advice("", line.commands()).plain() : "\n" + line.plain());
      previous = line.text();
    }
    return block + "\n";
  }

  private static Stream<String> texts(JsonNode item, String... lists) {
    return Stream.of(lists).flatMap(list -> item.path(list).valueStream()).map(JsonNode::asText);
  }

  private static long sum(Stream<JsonNode> numbers) {
    return numbers.mapToLong(JsonNode::asLong).sum();
  }

  private static String time(long millis) {
    return DurationFormatUtils.formatDuration(
        Math.max(0, millis), millis < 86_400_000 ? "H:mm:ss" : "d' d 'H:mm:ss");
  }
}
