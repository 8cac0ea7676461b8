package dev.snowmelt.http;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.report.ByteCount;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.StoredReport;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Tally;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The page of one past run. It reads the report as JSON, since any release may have stored it. */
record RunPage(
    String id, RunRow summary, @Nullable ErrorInfo error, List<String> notes, TableList<Row> tables)
    implements Templates.Page {
  /** Failures first, then unfinished tables, full copies, increments and the rest. */
  private static final Comparator<Row> ORDER =
      Comparator.comparing(Row::runState)
          .reversed()
          .thenComparing(row -> !row.json().has("reason"))
          .thenComparing(row -> !row.json().has("rows"))
          .thenComparing(Row::name);

  static RunPage of(String id, StateStore.StoredRun run, Request request) {
    JsonNode report = run.report().json();
    List<Row> rows = report.path("tables").valueStream().map(Row::new).sorted(ORDER).toList();
    return new RunPage(
        id,
        new RunRow(run.summary(), List.of()),
        run.report().error(),
        texts(report.path("notes")),
        TableList.of(rows, Row::name, request));
  }

  @Override
  public String title() {
    return "Run of " + id + " at " + Words.of(summary.run().startedAt());
  }

  private static List<String> texts(JsonNode array) {
    return array.valueStream().map(JsonNode::asText).toList();
  }

  /** One table's entry in the report. */
  record Row(JsonNode json) {
    String name() {
      return text("table");
    }

    String destination() {
      return json.has("dataset")
          ? text("dataset") + "." + text("destination")
          : text("destination");
    }

    private RunState runState() {
      return RunState.valueOf(text("state"));
    }

    String state() {
      return RunRow.state(runState());
    }

    String step() {
      return text("step");
    }

    String mode() {
      return json.has("reason") ? "full copy" : Words.lower(text("mode"));
    }

    String reasonCode() {
      return text("reason");
    }

    String reason() {
      return Words.reason(text("reason"));
    }

    String changed() {
      JsonNode rows = json.path("rows");
      return rows.isMissingNode()
          ? ""
          : Words.rows(
              new Tally.Rows(
                  rows.path("inserted").asLong(),
                  rows.path("updated").asLong(),
                  rows.path("deleted").asLong()));
    }

    String took() {
      return json.has("millis")
          ? Words.millis(json.path("millis").valueStream().mapToLong(JsonNode::asLong).sum())
          : "";
    }

    String unloaded() {
      return bytes("bytesUnloaded");
    }

    String billed() {
      return bytes("bytesBilled");
    }

    @Nullable ErrorInfo error() {
      return new StoredReport(json).error();
    }

    /** All else that the entry says, one sentence each. */
    List<String> details() {
      List<String> details = new ArrayList<>();
      texts(json.path("schemaChanges")).forEach(change -> details.add("Columns: " + change));
      if (json.has("partitions")) {
        details.add(
            "Partitions: %s replaced, %s kept."
                .formatted(json.at("/partitions/replaced"), json.at("/partitions/kept")));
      }
      if (json.has("preservedAs")) {
        details.add("The earlier rows were kept as the snapshot " + text("preservedAs") + ".");
      }
      json.path("lostNanoseconds")
          .forEachEntry(
              (column, count) ->
                  details.add(
                      "%s of %s lost digits beyond the microsecond."
                          .formatted(Words.count(count.asLong(), "value"), column)));
      JsonNode verification = json.path("verification");
      if (verification.isObject()) {
        details.add(
            "Verification: %s. %s"
                .formatted(
                    Words.lower(verification.path("verdict").asText()),
                    verification.path("explanation").asText()));
      }
      details.addAll(texts(json.path("notes")));
      return details;
    }

    private String bytes(String field) {
      return json.has(field) ? ByteCount.text(json.path(field).asLong()) : "";
    }

    private String text(String field) {
      return json.path(field).asText();
    }
  }
}
