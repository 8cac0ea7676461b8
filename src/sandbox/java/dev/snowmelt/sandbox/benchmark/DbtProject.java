package dev.snowmelt.sandbox.benchmark;

import static dev.snowmelt.sandbox.benchmark.Figure.megabytes;
import static dev.snowmelt.sandbox.benchmark.Figure.text;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.sandbox.core.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToLongFunction;

/** What the builds of a dbt project cost, under the README's settings and with no schema file. */
record DbtProject(Rig rig) {
  private static final int BUILDS = 5;
  private static final int ORDERS = 100_000;
  private static final int CUSTOMERS = ORDERS / 2;

  /** What {@code deploy/snowmelt init} writes. */
  private static final Map<String, String> SETTINGS =
      Map.of(
          "database", "DB",
          "schema_name_patterns", ".*",
          "dataset_location", "US",
          "ingestion_mode", "INCREMENTAL",
          "write_mode", "MIRROR",
          "on_schema_change", "EVOLVE",
          "type_mapping", "NATIVE",
          "naming", "SNAKE_CASE");

  private enum Kind {
    TRACKED("tracked table", 0),
    VIEW("view", 2),
    REBUILT("rebuilt table", 1);

    final String label;
    final int allowedScans;

    Kind(String label, int allowedScans) {
      this.label = label;
      this.allowedScans = allowedScans;
    }
  }

  /**
   * One of the project's objects.
   *
   * @param written the columns in which a build leaves its name on each row that it writes
   */
  private record Model(Kind kind, String name, String query, String written) {}

  private static final List<Model> MODELS =
      List.of(
          new Model(Kind.TRACKED, "RAW.ORDERS", "", "status"),
          new Model(Kind.TRACKED, "RAW.CUSTOMERS", "", "segment"),
          new Model(Kind.VIEW, "STAGING.STG_ORDERS", "SELECT * FROM raw.orders", "status"),
          new Model(Kind.VIEW, "STAGING.STG_CUSTOMERS", "SELECT * FROM raw.customers", "segment"),
          new Model(
              Kind.REBUILT,
              "MARTS.FCT_ORDERS",
              "SELECT id, customer_id, placed_at::DATE AS day, status, amount, note FROM staging.stg_orders",
              "status"),
          new Model(
              Kind.REBUILT,
              "MARTS.DIM_CUSTOMERS",
              "SELECT id, email, address, segment FROM staging.stg_customers",
              "segment"),
          new Model(
              Kind.REBUILT,
              "MARTS.ORDER_DETAILS",
              """
              SELECT o.id, o.placed_at, o.status, o.amount, c.email, c.segment
              FROM staging.stg_orders o JOIN staging.stg_customers c ON c.id = o.customer_id""",
              "status, segment"));

  /** What one copy of one object took, and how many of its rows the build had written. */
  private record Copy(long unloaded, long billed, long scans, long rowsWritten) {}

  List<Figure> measure() {
    rig.source(
        "CREATE SCHEMA db.raw",
        "CREATE SCHEMA db.staging",
        "CREATE SCHEMA db.marts",
        "USE SCHEMA db.raw",
        """
        CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT, placed_at TIMESTAMP_NTZ,
          status VARCHAR, amount NUMBER(12,2), note VARCHAR) CHANGE_TRACKING = TRUE""",
        """
        CREATE TABLE customers (id INT PRIMARY KEY, joined_at TIMESTAMP_NTZ, email VARCHAR,
          address VARCHAR, segment VARCHAR) CHANGE_TRACKING = TRUE""");
    Map<String, Object> params = rig.sandbox().params();
    params.remove("schema");
    params.putAll(SETTINGS);
    var file = Map.of("destinationDatasetId", "dbt_{schema}", "params", params);
    rig.sandbox().write("dbt.json", Json.write(file));
    ListMultimap<Model, Copy> copies = ArrayListMultimap.create();
    for (int build = 1; build <= BUILDS; build++) {
      build(build);
      for (Model model : MODELS) {
        copies.put(model, copy(model, build));
      }
    }
    return figures(copies, rig.run("dbt", 2));
  }

  /** An order is of any customer who had joined by then. Both tables span two years. */
  private void build(int build) {
    load(
        "orders",
        "status",
        ORDERS,
        build,
        """
        n, MOD(MD5_NUMBER_LOWER64(n::VARCHAR), FLOOR(n / 2) + 1),
        DATEADD(second, n * 630, '2024-01-01'::TIMESTAMP_NTZ), %s, MOD(n * 7919, 50000) * 0.01, MD5(n::VARCHAR)""");
    load(
        "customers",
        "segment",
        CUSTOMERS,
        build,
        """
        n, DATEADD(second, n * 1260, '2024-01-01'::TIMESTAMP_NTZ),
        LEFT(MD5('e' || n), 12) || '@example.com', MD5('a' || n), %s""");
    for (Model model : MODELS) {
      if (model.kind() != Kind.TRACKED) {
        String form = model.kind() == Kind.VIEW ? "VIEW" : "TRANSIENT TABLE";
        rig.source("CREATE OR REPLACE " + form + " " + model.name() + " AS " + model.query());
      }
    }
  }

  /**
   * The first build fills the table. Each later one adds a thousandth of its rows and updates as
   * many: 95% of those among the newest hundredth of the rows, and the rest anywhere.
   */
  private void load(String table, String column, int rows, int build, String values) {
    int step = rows / 1000;
    int existing = build == 1 ? 0 : rows + (build - 2) * step;
    int late = Math.round(step / 20f);
    String update =
        "UPDATE %s SET %s = %s WHERE id IN (SELECT id FROM %1$s WHERE id %s %s ORDER BY MD5(id || %3$s) LIMIT %s)";
    int recent = existing - rows / 100;
    rig.source(
        update.formatted(table, column, name(build), ">=", recent, step - late),
        update.formatted(table, column, name(build), "<", recent, late),
        "INSERT INTO %s SELECT %s FROM (SELECT SEQ8() + %s AS n FROM TABLE(GENERATOR(ROWCOUNT => %s)))"
            .formatted(table, values.formatted(name(build)), existing, build == 1 ? rows : step));
  }

  private static String name(int build) {
    return "'build " + build + "'";
  }

  /** Each object has a call of its own, so that BigQuery's jobs can be told apart. */
  private Copy copy(Model model, int build) {
    String written =
        "SELECT COUNT(*) FROM %s WHERE %s IN (%s)"
            .formatted(model.name(), name(build), model.written());
    long rows =
        Long.parseLong(requireNonNull(rig.sandbox().snowflake().execute(written).get(0).get(0)));
    var scans = new AtomicInteger();
    try (var unused =
        rig.sandbox()
            .traffic()
            .before(
                call -> {
                  if (call.service() == Service.SNOWFLAKE && readsEveryRow(call.body())) {
                    scans.incrementAndGet();
                  }
                })) {
      Rig.Cost cost = rig.call(Map.of("transfer", "dbt", "tables", List.of(model.name())), 1);
      return new Copy(cost.bytesUnloaded(), cost.bytesProcessed(), scans.get(), rows);
    }
  }

  private static boolean readsEveryRow(String sql) {
    return sql.contains("FROM \\\"DB\\\"") && !sql.contains("WHERE") && !sql.contains("CHANGES(");
  }

  private static List<Figure> figures(ListMultimap<Model, Copy> copies, Rig.Cost idle) {
    List<Figure> figures = new ArrayList<>();
    double first = 0;
    double unloaded = 0;
    double changed = 0;
    double billedFirst = 0;
    double billedLater = 0;
    for (Model model : MODELS) {
      Copy whole = copies.get(model).get(0);
      List<Copy> later = copies.get(model).subList(2, BUILDS);
      double moved = mean(later, Copy::unloaded);
      double billed = mean(later, Copy::billed);
      long scans = later.stream().mapToLong(Copy::scans).max().orElseThrow();
      first += whole.unloaded();
      unloaded += moved;
      billedFirst += whole.billed();
      billedLater += billed;
      changed += mean(later, Copy::rowsWritten) * whole.unloaded() / whole.rowsWritten();
      figures.add(
          Figure.judged(
              text("dbt: `%s`, a %s †", model.name(), model.kind().label),
              text(
                  "%s unloaded, %s billed by its first copy",
                  megabytes(whole.unloaded()), megabytes(whole.billed())),
              text(
                  "%.1f%% unloaded, %.2f× billed; whole scans: %s",
                  100 * moved / whole.unloaded(), billed / whole.billed(), scans),
              text("≤ 1× billed; whole scans: %s", model.kind().allowedScans),
              billed <= whole.billed() && scans <= model.kind().allowedScans));
    }
    figures.add(
        Figure.judged(
            "dbt: unloaded by a build, in all",
            text("%s by the first; %s changed", megabytes(first), megabytes(changed)),
            text(
                "%s, %.1f%% of the first; %.1f× what changed",
                megabytes(unloaded), 100 * unloaded / first, unloaded / changed),
            "≤ 2.5%",
            unloaded <= first * 0.025));
    figures.add(
        Figure.noted(
            "dbt: billed by a build, in all †",
            megabytes(billedFirst) + " by the first",
            text("%s, %.2f×", megabytes(billedLater), billedLater / billedFirst)));
    figures.add(
        Figure.judged(
            "dbt: idle run",
            "",
            Bills.statementsAndJobs(idle),
            "none",
            idle.count(Counter.WAREHOUSE_STATEMENTS) + idle.count(Counter.BIGQUERY_JOBS) == 0));
    return figures;
  }

  private static double mean(List<Copy> copies, ToLongFunction<Copy> figure) {
    return copies.stream().mapToLong(figure).average().orElseThrow();
  }
}
