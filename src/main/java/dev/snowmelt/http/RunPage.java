package dev.snowmelt.http;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.report.BillText;
import dev.snowmelt.report.Remark;
import dev.snowmelt.report.Remarks;
import dev.snowmelt.report.RunState;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Tally;
import java.util.Comparator;
import java.util.List;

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

  List<Remark> remarks() {
    return Remarks.of(stored.report().json());
  }

  TableList<Row> tables() {
    JsonNode tables = stored.report().json().path("tables");
    return TableList.of(tables.valueStream().map(Row::new).sorted(ORDER).toList(), request);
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

    List<Remark> remarks() {
      return Remarks.of(json);
    }

    private String text(String field) {
      return json.path(field).asText();
    }
  }
}
