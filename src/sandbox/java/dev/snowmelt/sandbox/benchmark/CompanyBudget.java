package dev.snowmelt.sandbox.benchmark;

import static dev.snowmelt.sandbox.benchmark.CompanyBill.DOLLARS_A_BYTE_READ;
import static dev.snowmelt.sandbox.benchmark.CompanyBill.DOLLARS_A_BYTE_UNLOADED;
import static dev.snowmelt.sandbox.benchmark.CompanyBill.DOLLARS_A_WAKING;
import static dev.snowmelt.sandbox.benchmark.CompanyBill.HOURS_A_MONTH;
import static dev.snowmelt.sandbox.benchmark.CompanyBill.SCALED_BYTES;
import static dev.snowmelt.sandbox.benchmark.CompanyBill.SCHEDULE;
import static dev.snowmelt.sandbox.benchmark.Figure.text;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.sandbox.Sandbox;
import dev.snowmelt.sandbox.benchmark.Company.Model;
import dev.snowmelt.sandbox.client.Response;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.sandbox.snowflake.SnowflakeServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A week of some of the {@link Company}'s objects under the settings of {@code init}, with a budget
 * of a third of what they cost on the full schedule.
 *
 * <p>The objects stand for 500 GB: the transfer's prices are multiplied by that scale, and the unit
 * in which BigQuery bills is divided by it. The bill comes from what the sandbox counted, so a
 * fault in the function's ledger cannot hide.
 */
final class CompanyBudget {
  /** Two that are cheap, and two of the kinds that no layout helps. */
  static final List<Model> MODELS =
      Company.named(List.of("ORDERS", "EVENTS", "CUSTOMERS", "FCT_SESSIONS"));

  private static final String TRANSFER = "budget";

  /** Few, so that the week's 672 runs take minutes. */
  private static final int ROWS = 4000;

  private static final int RUNS_AN_HOUR = 4;
  private static final double TOLERANCE = 0.1;

  /** What some hours cost as a month, and each object's mode in each of their runs. */
  private record Hours(double dollars, List<JsonNode> reports) {
    List<String> modes(Model model) {
      return reports.stream()
          .map(report -> Response.table(report, model.qualifiedName()).path("mode").asText())
          .toList();
    }
  }

  private final Rig rig;
  private final Sandbox sandbox;
  private final Company company;
  private final ObjectNode file;
  private final double scale;

  private CompanyBudget(Rig rig, List<Model> models) {
    this.rig = rig;
    sandbox = rig.sandbox();
    rig.source("ALTER WAREHOUSE " + SnowflakeServer.WAREHOUSE + " SET AUTO_SUSPEND = 30");
    company = new Company(sandbox.snowflake(), models, rig.size().of(Company.ROWS, 50));
    file = CompanyTransfers.ofInit(sandbox, TRANSFER);
    CompanyTransfers.write(sandbox, TRANSFER, file, models);
    // AUTO lays out only large tables, and a layout stays when its table becomes small.
    run();
    company.startOver(rig.size().of(ROWS, 50));
    JsonNode first = run();
    scale =
        SCALED_BYTES
            / models.stream()
                .mapToLong(model -> rig.bytesOf(Response.table(first, model.qualifiedName())))
                .sum();
  }

  static List<Figure> measure(Rig rig, List<Model> models) {
    var row = new CompanyBudget(rig, models);
    rig.sandbox().bigQuery().setBillingScale(row.scale);
    try {
      return row.measure();
    } finally {
      rig.sandbox().bigQuery().setBillingScale(1);
    }
  }

  private List<Figure> measure() {
    set(
        "prices",
        Map.of(
            "bigquery_tib", Math.round(DOLLARS_A_BYTE_READ * (1L << 40) * scale),
            "egress_tb", Math.round(DOLLARS_A_BYTE_UNLOADED * 1e12 * scale)));
    // What the first two builds cost does not recur, so they are not measured.
    play(rig.size().of(2, 0));
    double unpaced = play(rig.size().of(2, 1)).dollars();
    long budget = Math.round(unpaced / 3);
    set("monthly_budget", budget);
    Hours week = play(rig.size().of(7 * 24, 1));

    List<Figure> figures = new ArrayList<>();
    figures.add(
        Figure.judged(
            "A week under a budget, as a month at 500 GB †",
            text("$%,.0f on the full schedule", unpaced),
            text("$%,.0f, %.1f%% of the budget", week.dollars(), 100 * week.dollars() / budget),
            text("within 10%% of $%,d", budget),
            Math.abs(week.dollars() / budget - 1) <= TOLERANCE));
    company.models().forEach(model -> figures.add(lag(model, week.modes(model))));
    return figures;
  }

  private void set(String param, Object value) {
    file.withObjectProperty("params").putPOJO(param, value);
    sandbox.write(TRANSFER + ".json", file.toPrettyString());
  }

  private Hours play(int hours) {
    double before = dollarsOfBytes();
    List<JsonNode> reports = new ArrayList<>();
    int wakings = 0;
    for (int run = 1; run <= hours * RUNS_AN_HOUR; run++) {
      sandbox.clock().advance(SCHEDULE);
      company.load();
      if (run % RUNS_AN_HOUR == 0) {
        company.build();
      }
      long statements = sandbox.traffic().total(Counter.WAREHOUSE_STATEMENTS);
      reports.add(run());
      wakings += sandbox.traffic().total(Counter.WAREHOUSE_STATEMENTS) > statements ? 1 : 0;
    }
    double dollars = dollarsOfBytes() - before + wakings * DOLLARS_A_WAKING;
    return new Hours(dollars * HOURS_A_MONTH / Math.max(1, hours), reports);
  }

  private JsonNode run() {
    return rig.report(Map.of("transfer", TRANSFER));
  }

  private double dollarsOfBytes() {
    return scale
        * (sandbox.traffic().total(Counter.BYTES_BILLED) * DOLLARS_A_BYTE_READ
            + sandbox.traffic().total(Counter.BYTES_UNLOADED) * DOLLARS_A_BYTE_UNLOADED);
  }

  /** Its lag is the time since the last run that left it equal to its source. */
  private static Figure lag(Model model, List<String> modes) {
    int runsBehind = 0;
    double periods = 0;
    for (String mode : modes) {
      runsBehind = mode.equals("PACED") ? runsBehind + 1 : 0;
      periods += runsBehind + 0.5;
    }
    long waits = modes.stream().filter("PACED"::equals).count();
    String work = text("The mean lag of `%s`, %s", model.name(), model.description());
    String baseline = text("%.1f min", SCHEDULE.toMinutes() / 2.0);
    String measured =
        text(
            "%.1f min; it waited in %d of %d runs",
            periods * SCHEDULE.toMinutes() / modes.size(), waits, modes.size());
    return switch (model.changes()) {
      case APPENDED, RECENT -> Figure.judged(work, baseline, measured, "never waits", waits == 0);
      case SCATTERED, STAMPED -> Figure.noted(work, baseline, measured);
    };
  }
}
