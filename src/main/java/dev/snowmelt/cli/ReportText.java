package dev.snowmelt.cli;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import dev.snowmelt.report.BillText;
import dev.snowmelt.report.ByteCount;
import dev.snowmelt.report.Remark;
import dev.snowmelt.report.Remarks;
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
    String notes = answer.path("notes").valueStream().map(JsonNode::asText).collect(joining(" "));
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
    SetMultimap<Remark, String> names = LinkedHashMultimap.create();
    for (JsonNode row : answer.path(rows)) {
      remarks(row).forEach(remark -> names.put(remark, row.path(name).asText()));
    }
    return Stream.concat(
            names.keySet().stream()
                .map(remark -> remark.after(String.join(", ", names.get(remark)) + ": ")),
            remarks(answer).stream().filter(remark -> !names.containsKey(remark)))
        .map(launch::show)
        .toList();
  }

  private static List<Remark> remarks(JsonNode item) {
    return Remarks.of(item).stream().filter(remark -> remark.kind() != Remark.Kind.DETAIL).toList();
  }

  /** Findings that share a fix stand together, above it. */
  private List<String> findings(JsonNode findings) {
    SetMultimap<JsonNode, JsonNode> byFix = LinkedHashMultimap.create();
    findings.forEach(
        finding -> byFix.put(finding.has("fix") ? finding.get("fix") : finding, finding));
    List<String> lines = new ArrayList<>();
    for (JsonNode fix : byFix.keySet()) {
      for (JsonNode finding : byFix.get(fix)) {
        Remark message = Remark.of(Remark.Kind.NOTE, finding.path("message").asText(), finding);
        lines.add(
            "%-8s %s: %s"
                .formatted(
                    finding.path("level").asText(),
                    finding.path("subject").asText(),
                    launch.show(message)));
      }
      if (fix.isTextual()) {
        lines.add(block(byFix.get(fix).iterator().next()));
      }
    }
    return lines;
  }

  /**
   * Not indented, so that what is pasted is exactly the fix. Commands that share a sentence stand
   * under it.
   */
  private String block(JsonNode finding) {
    var block = new StringBuilder();
    String previous = "";
    for (String written : finding.path("fix").asText().lines().toList()) {
      Remark line = Remark.of(Remark.Kind.NOTE, written, finding);
      boolean repeated = line.arguments() != null && line.text().equals(previous);
      block.append(repeated ? launch.command(line) : "\n" + launch.show(line));
      previous = line.text();
    }
    return block + "\n";
  }

  private static long sum(Stream<JsonNode> numbers) {
    return numbers.mapToLong(JsonNode::asLong).sum();
  }

  private static String time(long millis) {
    return DurationFormatUtils.formatDuration(
        Math.max(0, millis), millis < 86_400_000 ? "H:mm:ss" : "d' d 'H:mm:ss");
  }
}
