package dev.snowmelt.sandbox.benchmark;

import static com.google.common.base.Preconditions.checkState;
import static java.util.stream.Collectors.joining;

import dev.snowmelt.sandbox.snowflake.SnowflakeServer;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A company's Snowflake database: raw tables with change tracking and two years of rows, views over
 * them, and marts that a build replaces as dbt does. It only makes the data and changes it.
 */
final class Company {
  static final String DATABASE = "COMPANY";

  /** With this many rows, every object has over 10 MiB. */
  static final int ROWS = 40_000;

  /** What happens to an object's rows. */
  enum Changes {
    /** Rows are only inserted. */
    APPENDED,
    /** Rows are inserted, and as many are updated among those of the last two days. */
    RECENT,
    /** Rows are inserted, and one in fifty is updated, which reaches every day of the two years. */
    SCATTERED,
    /** Each build writes its time into every row. */
    STAMPED
  }

  /** One of the company's objects. Its name is unique in the database. */
  sealed interface Model {
    String name();

    String schema();

    String description();

    Changes changes();

    /** The raw tables that it is or reads. */
    List<Raw> sources();

    default String qualifiedName() {
      return schema() + "." + name();
    }
  }

  /**
   * A table that a loader writes. It also has the columns {@code status} and {@code note}.
   *
   * @param id the value of {@code id} in the row with the number {@code n}
   * @param values those of the columns after it, which may also use the row's {@code created}
   */
  record Raw(
      String name, String description, Changes changes, String columns, String id, String values)
      implements Model {
    @Override
    public String schema() {
      return "RAW";
    }

    @Override
    public List<Raw> sources() {
      return List.of(this);
    }
  }

  record View(Raw table) implements Model {
    @Override
    public String name() {
      return "STG_" + table.name();
    }

    @Override
    public String schema() {
      return "STAGING";
    }

    @Override
    public String description() {
      return "a view";
    }

    @Override
    public Changes changes() {
      return table.changes();
    }

    @Override
    public List<Raw> sources() {
      return List.of(table);
    }
  }

  record Mart(String name, String description, Changes changes, List<Raw> sources, String query)
      implements Model {
    @Override
    public String schema() {
      return "MARTS";
    }
  }

  private static final String ANY_CUSTOMER = "MOD(MD5_NUMBER_LOWER64(n::VARCHAR), n + 1)";
  private static final String AMOUNT = "MOD(n * 7919, 50000) * 0.01";
  private static final String UUID =
      Stream.of("1, 8", "9, 4", "13, 4", "17, 4", "21, 12")
          .map(part -> "SUBSTR(MD5(n::VARCHAR), " + part + ")")
          .collect(joining(" || '-' || "));
  private static final String NOTE =
      IntStream.range(0, 10).mapToObj(i -> "MD5('" + i + ":' || n)").collect(joining(" || "));

  private static final Raw ORDERS =
      new Raw(
          "ORDERS",
          "a declared key",
          Changes.RECENT,
          "id INT PRIMARY KEY, customer_id INT, placed_at TIMESTAMP_NTZ, amount NUMBER(12,2)",
          "n",
          ANY_CUSTOMER + ", created, " + AMOUNT);
  private static final Raw PAYMENTS =
      new Raw(
          "PAYMENTS",
          "an undeclared key",
          Changes.RECENT,
          "id INT, order_id INT, paid_at TIMESTAMP_NTZ, amount NUMBER(12,2)",
          "n",
          "n, created, " + AMOUNT);
  private static final Raw SESSIONS =
      new Raw(
          "SESSIONS",
          "a UUID",
          Changes.RECENT,
          "id VARCHAR, customer_id INT, started_at TIMESTAMP_NTZ",
          UUID,
          ANY_CUSTOMER + ", created");
  private static final Raw ORDER_LINES =
      new Raw(
          "ORDER_LINES",
          "no time column",
          Changes.RECENT,
          "id INT, product_id INT, quantity INT",
          "n",
          "MOD(n * 7919, 500), MOD(n, 5) + 1");
  private static final Raw EVENTS =
      new Raw(
          "EVENTS",
          "only inserts",
          Changes.APPENDED,
          "id INT, customer_id INT, sent_at TIMESTAMP_NTZ",
          "n",
          ANY_CUSTOMER + ", created");
  private static final Raw CUSTOMERS =
      new Raw(
          "CUSTOMERS",
          "scattered changes",
          Changes.SCATTERED,
          "id INT, born DATE, joined_at TIMESTAMP_NTZ",
          "n",
          "DATEADD(day, MOD(n * 7919, 20000), '1950-01-01'::DATE), created");

  static final List<Model> MODELS =
      List.of(
          ORDERS,
          PAYMENTS,
          SESSIONS,
          ORDER_LINES,
          EVENTS,
          CUSTOMERS,
          new View(ORDERS),
          new View(PAYMENTS),
          new View(SESSIONS),
          new View(ORDER_LINES),
          new View(EVENTS),
          new View(CUSTOMERS),
          new Mart(
              "FCT_ORDERS",
              "a mart",
              Changes.RECENT,
              List.of(ORDERS, PAYMENTS),
              """
              SELECT o.id, o.customer_id, o.placed_at::DATE AS day, o.status, p.status AS payment, p.amount, o.note
              FROM raw.orders o JOIN raw.payments p ON p.order_id = o.id"""),
          new Mart(
              "DIM_CUSTOMERS",
              "a mart with scattered changes",
              Changes.SCATTERED,
              List.of(CUSTOMERS),
              "SELECT id, joined_at, status, note FROM raw.customers"),
          new Mart(
              "FCT_SESSIONS",
              "a stamped mart",
              Changes.STAMPED,
              List.of(SESSIONS),
              "SELECT *, CURRENT_TIMESTAMP() AS _loaded_at FROM raw.sessions"));

  private final SnowflakeServer snowflake;
  private final List<Model> models;
  private final long secondsApart;
  private int firstRows;
  private int rows;
  private int loads;

  /** Creates and builds these objects, and the raw tables that they read. */
  Company(SnowflakeServer snowflake, List<Model> models, int firstRows) {
    this.snowflake = snowflake;
    this.models = models;
    secondsApart = Duration.ofDays(730).toSeconds() / firstRows;
    snowflake.execute("CREATE OR REPLACE DATABASE " + DATABASE);
    for (String schema : List.of("RAW", "STAGING", "MARTS")) {
      execute("CREATE SCHEMA " + schema);
    }
    startOver(firstRows);
  }

  /** Replaces every object with one of this many rows. Each day has as many rows as before. */
  void startOver(int firstRows) {
    this.firstRows = firstRows;
    rows = 0;
    for (Raw table : rawTables()) {
      execute(
          "CREATE OR REPLACE TABLE %s (%s, status VARCHAR, note VARCHAR) CHANGE_TRACKING = TRUE"
              .formatted(table.qualifiedName(), table.columns()));
    }
    insert(firstRows);
    build();
  }

  /** The objects with these names, in any case. */
  static List<Model> named(List<String> names) {
    List<String> wanted = names.stream().map(name -> name.toUpperCase(Locale.ROOT)).toList();
    List<String> known = MODELS.stream().map(Model::name).toList();
    checkState(known.containsAll(wanted), "The company's objects are %s.", known);
    return MODELS.stream().filter(m -> wanted.contains(m.name())).toList();
  }

  List<Model> models() {
    return models;
  }

  /** A quarter of an hour's changes to the raw tables. Four add a thousandth to their rows. */
  void load() {
    loads++;
    int added = Math.max(1, firstRows / 4000);
    for (Raw table : rawTables()) {
      if (table.changes() == Changes.RECENT) {
        update(table, rows - added * 12, 12);
      } else if (table.changes() == Changes.SCATTERED) {
        update(table, 0, 50);
      }
    }
    insert(added);
  }

  /** Replaces every view and mart. */
  void build() {
    for (Model model : models) {
      if (model instanceof View view) {
        execute(
            "CREATE OR REPLACE VIEW %s AS SELECT * FROM %s"
                .formatted(view.qualifiedName(), view.table().qualifiedName()));
      } else if (model instanceof Mart mart) {
        execute(
            "CREATE OR REPLACE TRANSIENT TABLE %s AS %s"
                .formatted(mart.qualifiedName(), mart.query()));
      }
    }
  }

  /** Updates one in so many of the rows from this number on, and other ones in the next load. */
  private void update(Raw table, int from, int oneIn) {
    execute(
        "UPDATE %s SET status = 'load %s' WHERE id IN (SELECT %s FROM %s WHERE MOD(n + %2$s, %s) = 0)"
            .formatted(
                table.qualifiedName(), loads, table.id(), numbers(from, rows - from), oneIn));
  }

  private void insert(int count) {
    for (Raw table : rawTables()) {
      execute(
          """
          INSERT INTO %s SELECT %s, %s, 'new', %s
          FROM (SELECT n, DATEADD(second, n * %s, '2024-01-01'::TIMESTAMP_NTZ) AS created FROM %s)"""
              .formatted(
                  table.qualifiedName(),
                  table.id(),
                  table.values(),
                  NOTE,
                  secondsApart,
                  numbers(rows, count)));
    }
    rows += count;
  }

  private static String numbers(int from, int count) {
    return "(SELECT SEQ8() + %s AS n FROM TABLE(GENERATOR(ROWCOUNT => %s)))".formatted(from, count);
  }

  private List<Raw> rawTables() {
    return models.stream().flatMap(model -> model.sources().stream()).distinct().toList();
  }

  private void execute(String statement) {
    snowflake.execute("USE DATABASE " + DATABASE, statement);
  }
}
