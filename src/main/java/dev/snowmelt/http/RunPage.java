package dev.snowmelt.http;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.report.BillText;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.StoredReport;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Tally;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The page of one past run. It reads the report as JSON, since any release may have stored it. */
record RunPage(String id, StateStore.StoredRun stored, Request request) {
  /** Failures first, then unfinished tables, full copies, increments and the rest. */
  private static final Comparator<Row> ORDER =
      Comparator.comparing(Row::state)
          .reversed()
          .thenComparing(row -> !row.json().has("reason"))
          .thenComparing(row -> !row.json().has("rows"))
          .thenComparing(Row::name);

  RunRow summary() {
    return RunRow.of(stored.summary());
  }

  @Nullable ErrorInfo error() {
    return stored.report().error();
  }

  List<String> notes() {
    return texts(stored.report().json().path("notes"));
  }

  TableList<Row> tables() {
    JsonNode tables = stored.report().json().path("tables");
    return TableList.of(tables.valueStream().map(Row::new).sorted(ORDER).toList(), request);
  }

  private static List<String> texts(JsonNode array) {
    return array.valueStream().map(JsonNode::asText).toList();
  }

  /** One table's entry in the report. */
  record Row(JsonNode json) implements TableList.Row {
    @Override
    public String name() {
      return text("table");
    }

    @Override
    public String destination() {
      return json.has("dataset")
          ? text("dataset") + "." + text("destination")
          : text("destination");
    }

    RunState state() {
      return RunState.valueOf(text("state"));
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

    BillText bytes() {
      return new BillText(json);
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

    private String text(String field) {
      return json.path(field).asText();
    }
  }
}
