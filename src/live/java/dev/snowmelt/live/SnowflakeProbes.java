package dev.snowmelt.live;

import static com.google.common.base.Preconditions.checkState;
import static dev.snowmelt.live.Probe.expect;
import static dev.snowmelt.live.SnowflakeSql.errorOf;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.base.Stopwatch;
import dev.snowmelt.config.Account;
import dev.snowmelt.sandbox.client.Rows;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.snowflake.ProductAccess;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import net.snowflake.client.api.resultset.QueryStatus;
import org.apache.commons.lang3.StringUtils;

/** Snowflake's sign-in, listings, functions and result cache. */
record SnowflakeProbes(Scratch scratch) {
  private static final int NO_WAREHOUSE = 606;

  List<Probe> all() {
    return List.of(
        new Probe("quoted-sign-in", this::quotedSignIn),
        new Probe("column-order", this::columnOrder),
        new Probe("decfloat-name", this::decfloatName),
        new Probe("region-name", this::regionName),
        new Probe("show-order", this::showOrder),
        new Probe("strict-json", this::strictJson),
        new Probe("statement-parameters", this::statementParameters),
        new Probe("exact-floats", this::exactFloats),
        new Probe("fraction-format", this::fractionFormat),
        new Probe("wkt-digits", this::wktDigits),
        new Probe("cached-fingerprint", this::cachedFingerprint),
        new Probe("warehouse-time", this::warehouseTime),
        new Probe("cache-after-replace", this::cacheAfterReplace));
  }

  private void quotedSignIn() {
    Account account = scratch.transfer.account();
    expect(
        "the warehouse",
        scratch.snowflake().value("SELECT CURRENT_WAREHOUSE()"),
        account.warehouse().text());
    expect(
        "the role",
        scratch.snowflake().value("SELECT CURRENT_ROLE()"),
        requireNonNull(account.role()).text());
  }

  private void columnOrder() {
    SnowflakeSql sql = scratch.snowflake();
    sql.execute(
        "CREATE TABLE ordered (z INT, gone INT, a INT, m INT)",
        "ALTER TABLE ordered DROP COLUMN gone",
        "ALTER TABLE ordered ADD COLUMN b INT",
        "ALTER TABLE ordered RENAME COLUMN a TO y");
    for (String scope : List.of("TABLE ordered", "SCHEMA " + scratch.schemaSql(scratch.schema))) {
      Rows listed = sql.query("SHOW COLUMNS IN " + scope);
      List<String> names =
          listed.values().stream()
              .filter(row -> "ORDERED".equals(row.get(listed.columns().indexOf("table_name"))))
              .map(row -> row.get(listed.columns().indexOf("column_name")))
              .toList();
      expect("the columns in " + scope, names, List.of("Z", "Y", "M", "B"));
    }
  }

  private void decfloatName() {
    scratch.snowflake().execute("CREATE TABLE decimals (v DECFLOAT)");
    String type = scratch.snowflake().column("SHOW COLUMNS IN TABLE decimals", "data_type").get(0);
    expect("the type", Json.parse(type).path("type").asText(), "DECFLOAT");
  }

  private void regionName() {
    String region = scratch.snowflake().column("SELECT CURRENT_REGION() AS name", "NAME").get(0);
    expect("the form of " + region, region.matches("(\\w+\\.)?(AWS|AZURE|GCP)_\\w+"), true);
  }

  /**
   * The tables' names and ages interleave the two schemas. The user's own names are not printed.
   */
  private void showOrder() {
    SnowflakeSql sql = scratch.snowflake();
    String other = scratch.schema + "_OTHER";
    scratch.createSchema(other);
    sql.execute("USE SCHEMA " + scratch.schemaSql(scratch.schema));
    for (int i = 0; i < 4; i++) {
      String name = scratch.schemaSql(i % 2 == 0 ? other : scratch.schema) + ".sorted_" + i;
      sql.execute(
          "CREATE TABLE " + name + " (id INT)", "CREATE VIEW " + name + "_view AS SELECT 1 AS id");
    }
    for (String objects : List.of("TABLES", "VIEWS")) {
      String show =
          "SHOW " + objects + " IN DATABASE " + scratch.transfer.database().sql() + " LIMIT ";
      List<String> all = sql.column(show + 10_000, "schema_name");
      checkState(
          all.containsAll(List.of(scratch.schema, other)), "SHOW %s left out a schema.", objects);
      for (String schema : Set.copyOf(all)) {
        int span = all.lastIndexOf(schema) - all.indexOf(schema) + 1;
        checkState(
            span == Collections.frequency(all, schema),
            "SHOW %s mixes the rows of schemas.",
            objects);
      }
      int cut = all.indexOf(other) + 1;
      checkState(
          sql.column(show + cut, "schema_name").equals(all.subList(0, cut)),
          "SHOW %s limits before it sorts.",
          objects);
    }
  }

  private void strictJson() {
    expect(
        "the array",
        scratch.snowflake().value("SELECT TO_JSON(ARRAY_CONSTRUCT(1, NULL)::VARIANT)"),
        "[1,null]");
  }

  private void statementParameters() {
    SnowflakeSql sql = scratch.snowflake();
    String noon = ProductAccess.literal(Instant.parse("2025-03-01T12:00:00.123Z"));
    String json = "SELECT TO_JSON((" + noon + "::TIMESTAMP_LTZ)::TIMESTAMP_NTZ::VARIANT)";
    expect(
        "the time",
        sql.result(sql.start(json, ProductAccess.fixedFormats())).single(),
        "\"2025-03-01 12:00:00.123000000\"");
    String query = fingerprintOfNewView("UNCACHED");
    sql.result(sql.start(query));
    try (SnowflakeSql idle = scratch.sessionWithoutWarehouse()) {
      expect(
          "the error without the cache",
          errorOf(() -> idle.result(idle.start(query, Map.of("USE_CACHED_RESULT", "false")))),
          NO_WAREHOUSE);
    }
  }

  /** A float of each exponent must give back its mantissa, to the last bit. */
  private void exactFloats() {
    var random = new Random(1);
    List<String> rows = new ArrayList<>();
    for (int exponent = -1022; exponent <= 1023; exponent++) {
      long mantissa = (1L << 52) | (random.nextLong() >>> 12);
      rows.add(
          "('"
              + Math.scalb((double) mantissa, exponent - 52)
              + "', "
              + exponent
              + ", "
              + mantissa * 2
              + ")");
    }
    SnowflakeSql sql = scratch.snowflake();
    sql.execute(
        "CREATE TABLE floats (x FLOAT, exponent FLOAT, mantissa NUMBER(38,0))",
        "INSERT INTO floats VALUES " + String.join(", ", rows));
    String exact =
        "SELECT COUNT(*) FROM floats WHERE (x / POW(2, exponent) * 9007199254740992)::NUMBER(38,0) = mantissa";
    expect("exact floats", sql.value(exact), String.valueOf(rows.size()));
  }

  private void fractionFormat() {
    for (String type : List.of("TIME", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ")) {
      String value = (type.equals("TIME") ? "'" : "'2024-01-02 ") + "03:04:05.012345670'::" + type;
      expect(
          type, scratch.snowflake().value("SELECT TO_VARCHAR(" + value + ", 'FF9')"), "012345670");
    }
  }

  private void wktDigits() {
    List<Double> point = List.of(-122.12345678901234, 0.30000000000000004);
    String wkt = "'POINT(" + point.get(0) + " " + point.get(1) + ")'";
    for (String text : List.of("ST_ASWKT(TO_GEOGRAPHY(%s))", "ST_ASEWKT(TO_GEOMETRY(%s))")) {
      String numbers =
          StringUtils.substringBetween(
              scratch.snowflake().value("SELECT " + text.replace("%s", wkt)), "(", ")");
      expect(text, Splitter.on(' ').splitToStream(numbers).map(Double::valueOf).toList(), point);
    }
  }

  /** Only the cache can answer a session that has no warehouse. */
  private void cachedFingerprint() {
    String query = fingerprintOfNewView("CACHED");
    try (SnowflakeSql idle = scratch.sessionWithoutWarehouse()) {
      expect(
          "the error before any result is cached", errorOf(() -> idle.query(query)), NO_WAREHOUSE);
      Rows first = scratch.snowflake().result(scratch.snowflake().start(query));
      expect("sent synchronously", idle.query(query), first);
      expect("sent asynchronously", idle.result(idle.start(query)), first);
    }
  }

  /** Both queries come from a session that has a warehouse, as the product's do. */
  private void warehouseTime() {
    SnowflakeSql sql = scratch.snowflake();
    String query = fingerprintOfNewView("METERED");
    var watch = Stopwatch.createStarted();
    String scanned = sql.start(query);
    sql.await(scanned, QueryStatus.Status.SUCCESS);
    QueryStatus status = sql.status(scanned);
    long millis = status.getEndTime() - status.getStartTime();
    checkState(
        StringUtils.isNotEmpty(status.getWarehouseExternalSize()), "A scan has no warehouse size.");
    checkState(
        millis >= 0
            && millis <= watch.elapsed().plusSeconds(1).toMillis()
            && Instant.ofEpochMilli(status.getEndTime())
                .isAfter(Instant.parse("2020-01-01T00:00:00Z")),
        "A scan of %s is said to have run from %s to %s.",
        watch,
        status.getStartTime(),
        status.getEndTime());
    String cached = sql.start(query);
    sql.await(cached, QueryStatus.Status.SUCCESS);
    expect(
        "the warehouse size of a cached query",
        StringUtils.defaultString(sql.status(cached).getWarehouseExternalSize()),
        "");
  }

  private void cacheAfterReplace() {
    SnowflakeSql sql = scratch.snowflake();
    String query = fingerprintOfNewView("STALE");
    Rows first = sql.result(sql.start(query));
    sql.execute(
        "CREATE OR REPLACE TABLE stale_base (id INT, v VARCHAR) AS SELECT 1, 'b' UNION ALL SELECT 2, 'c'");
    checkState(!sql.result(sql.start(query)).equals(first), "The view kept its old fingerprint.");
  }

  private String fingerprintOfNewView(String view) {
    scratch
        .snowflake()
        .execute(
            "CREATE TABLE " + view + "_base (id INT, v VARCHAR)",
            "INSERT INTO " + view + "_base VALUES (1, 'a'), (2, 'c')",
            "CREATE VIEW " + view + " AS SELECT id, v FROM " + view + "_base");
    return ProductAccess.fingerprintQuery(scratch.transfer, scratch.snowflake().connection(), view);
  }
}
