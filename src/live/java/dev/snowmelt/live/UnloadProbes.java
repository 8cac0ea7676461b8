package dev.snowmelt.live;

import static com.google.common.base.Preconditions.checkState;
import static dev.snowmelt.live.Probe.expect;
import static dev.snowmelt.snowflake.ProductAccess.literal;
import static dev.snowmelt.snowflake.ProductAccess.rowsByRange;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.api.services.bigquery.model.JobConfiguration;
import com.google.api.services.bigquery.model.JobConfigurationLoad;
import com.google.common.base.Ascii;
import dev.snowmelt.sandbox.client.Rows;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** The way from Snowflake through the bucket to BigQuery. */
record UnloadProbes(Scratch scratch) {
  private static final String OPTIONS =
      " FILE_FORMAT = (TYPE = PARQUET) INCLUDE_QUERY_ID = TRUE DETAILED_OUTPUT = TRUE HEADER = TRUE";
  private static final String NUMBERS =
      " FROM (SELECT ROW_NUMBER() OVER (ORDER BY SEQ4()) - 21 AS n FROM TABLE(GENERATOR(ROWCOUNT => 40)))";

  List<Probe> all() {
    return List.of(
        new Probe("unload-changes", this::unloadChanges),
        new Probe("unload-result", this::unloadResult),
        new Probe("result-scan-without-warehouse", this::resultScanWithoutWarehouse),
        new Probe("named-stage", this::namedStage),
        new Probe("salt-variable", this::saltVariable),
        new Probe("null-boolean", this::nullBoolean),
        new Probe("range-keys", this::rangeKeys),
        new Probe("prune-unload", this::pruneUnload, "the sandbox has no micro-partitions"),
        new Probe("polygon-side", this::polygonSide, "the sandbox judges shapes on a plane"));
  }

  private void unloadChanges() throws IOException {
    SnowflakeSql sql = scratch.snowflake();
    sql.execute(
        "CREATE TABLE unloaded (v VARCHAR) CHANGE_TRACKING = TRUE",
        "INSERT INTO unloaded VALUES ('a')");
    String changes = ChangeProbes.window(scratch, "unloaded", "UPDATE unloaded SET v = 'b'");
    sql.query(unload("changes", "SELECT METADATA$ACTION AS \"op\", v AS \"c0\" FROM " + changes));
    expect("the loaded rows", load("changes", "op, c0"), List.of("DELETE|a", "INSERT|b"));
  }

  private void unloadResult() {
    String id = scratch.snowflake().start(unload("result", "SELECT 'a' AS \"c0\""));
    try (SnowflakeSql later = scratch.session(Map.of())) {
      Rows files = later.result(id);
      expect(
          "the columns",
          files.columns().stream().map(Ascii::toLowerCase).toList(),
          List.of("file_name", "file_size", "row_count"));
      expect("the rows", files.values().get(0).get(2), "1");
    }
  }

  private void resultScanWithoutWarehouse() {
    SnowflakeSql sql = scratch.snowflake();
    sql.execute("CREATE TABLE scanned AS SELECT 'a' AS v");
    String id = sql.start("SELECT UPPER(v) AS v FROM scanned");
    try (SnowflakeSql idle = scratch.sessionWithoutWarehouse()) {
      expect("the result", idle.result(id).lines(), List.of("A"));
    }
  }

  private void namedStage() throws IOException {
    String stage = scratch.schemaSql(scratch.schema) + ".\"my stage\"";
    scratch.snowflake().execute("CREATE STAGE " + stage + " URL = " + url("") + integration());
    scratch
        .snowflake()
        .query(
            "COPY INTO "
                + literal("@" + stage + "/named/")
                + " FROM (SELECT 'a' AS \"c0\")"
                + OPTIONS);
    expect("the loaded rows", load("named", "c0"), List.of("a"));
  }

  /** The salt is sent at sign-in, as a session variable. */
  private void saltVariable() throws IOException {
    scratch.snowflake().execute("CREATE TABLE salted AS SELECT 'a' AS v");
    String query = "SELECT $salt || v AS \"c0\" FROM salted";
    for (String salt : List.of("007", "pepper")) {
      try (SnowflakeSql session = scratch.session(Map.of(), Map.of("$SALT", salt))) {
        expect("the query's value", session.result(session.start(query)).single(), salt + "a");
        session.result(session.start(unload("salt_" + salt, query)));
        expect("the unloaded value", load("salt_" + salt, "c0"), List.of(salt + "a"));
      }
    }
    checkState(
        SnowflakeSql.errorOf(() -> scratch.snowflake().query(query)) != 0,
        "A query ran although its variable was not set.");
  }

  private void nullBoolean() throws IOException {
    scratch.snowflake().execute("CREATE TABLE flags AS SELECT 'a' AS v");
    scratch
        .snowflake()
        .query(
            unload("flags", "SELECT v AS \"c0\", IFF(v <> 'a', TRUE, NULL) AS \"n0\" FROM flags"));
    expect(
        "the rows and the flags that are set",
        load("flags", "COUNT(*), COUNTIF(n0)"),
        List.of("1|0"));
  }

  /** Each column has values on both sides of zero or 1970, far ones, and a NULL. */
  private void rangeKeys() throws SQLException {
    String time = "DATEADD(millisecond, n * 250, %s::TIMESTAMP_%s)";
    String zoned = "IFF(MOD(n, 2) = 0, '1969-12-31 16:00:00 -0800', '1970-01-01 05:30:00 +0530')";
    String far = "DECODE(n, -20, '0001-01-02'::%1$s, 18, '9999-12-30'::%1$s, %2$s)";
    List<String> columns =
        List.of(
            "n * 4999999999999999999999999999999999999",
            far.formatted("DATE", "DATEADD(day, n * 45, '1970-01-01'::DATE)"),
            far.formatted("TIMESTAMP_NTZ", time.formatted("'1970-01-01'", "NTZ")),
            time.formatted(zoned, "TZ"),
            time.formatted(zoned, "LTZ"));
    SnowflakeSql sql = scratch.snowflake();
    for (String column : columns) {
      sql.execute(
          "CREATE OR REPLACE TABLE ranged AS SELECT IFF(n = 19, NULL, "
              + column
              + ") AS x"
              + NUMBERS);
      Map<String, Long> counted = rowsByRange(scratch.transfer, sql.connection(), "RANGED");
      checkState(counted.size() > 5, "%s has only these ranges: %s", column, counted);
      counted.forEach(
          (range, rows) ->
              expect(
                  "the rows where " + range,
                  sql.value("SELECT COUNT(*) FROM ranged WHERE " + range),
                  rows.toString()));
    }
  }

  /** Each INSERT writes a micro-partition of its own. A plan's first row has its totals. */
  private void pruneUnload() throws SQLException {
    SnowflakeSql sql = scratch.snowflake();
    for (String type : List.of("DATE", "TIMESTAMP_NTZ", "TIMESTAMP_TZ")) {
      sql.execute("CREATE OR REPLACE TABLE pruned (x " + type + ")");
      for (int year = 2001; year <= 2010; year++) {
        sql.execute("INSERT INTO pruned VALUES ('" + year + "-02-03')");
      }
      String twoRanges =
          rowsByRange(scratch.transfer, sql.connection(), "PRUNED").keySet().stream()
              .limit(2)
              .collect(joining(" OR "));
      String plan = "EXPLAIN USING TABULAR SELECT * FROM pruned WHERE " + twoRanges;
      int total = Integer.parseInt(sql.column(plan, "partitionsTotal").get(0));
      int read = Integer.parseInt(sql.column(plan, "partitionsAssigned").get(0));
      checkState(
          read * 2 < total, "By a %s it reads %s of %s micro-partitions.", type, read, total);
    }
  }

  /** The ring is given in both directions. One of them may enclose most of the Earth. */
  private void polygonSide() throws IOException {
    for (String ring : List.of("0 0, 1 0, 1 1, 0 1, 0 0", "0 0, 0 1, 1 1, 1 0, 0 0")) {
      String shape = "TO_GEOGRAPHY('POLYGON((" + ring + "))')";
      String wkb = scratch.snowflake().value("SELECT BASE64_ENCODE(ST_ASWKB(" + shape + "))");
      expect(
          "whether BigQuery takes (" + ring + ") for over half of the Earth",
          scratch
              .bigQuery()
              .query("SELECT ST_AREA(ST_GEOGFROMWKB(FROM_BASE64('" + wkb + "'))) > 2.5e14")
              .single(),
          scratch.snowflake().value("SELECT ST_AREA(" + shape + ") > 2.5e14"));
    }
  }

  private String unload(String folder, String query) {
    return "COPY INTO " + url(folder + "/") + " FROM (" + query + ")" + integration() + OPTIONS;
  }

  private String url(String path) {
    return literal("gcs://" + scratch.folder.bucket() + "/" + scratch.folder.name() + path);
  }

  private String integration() {
    return " STORAGE_INTEGRATION = " + requireNonNull(scratch.transfer.stage().integration()).sql();
  }

  /** Loads a folder into a table of its name, and selects these values from that. */
  private List<String> load(String folder, String values) throws IOException {
    BigQuerySql sql = scratch.bigQuery();
    var load =
        new JobConfigurationLoad()
            .setSourceFormat("PARQUET")
            .setSourceUris(List.of(scratch.folder + folder + "/*"))
            .setDestinationTable(sql.reference(folder));
    sql.run(new JobConfiguration().setLoad(load));
    return sql.query("SELECT " + values + " FROM " + folder).lines().stream().sorted().toList();
  }
}
