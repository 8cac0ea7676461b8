package dev.snowmelt.live;

import static com.google.common.base.Preconditions.checkState;
import static dev.snowmelt.live.Probe.expect;
import static dev.snowmelt.snowflake.ProductAccess.literal;
import static java.util.Objects.requireNonNull;

import com.google.api.services.bigquery.model.JobConfiguration;
import com.google.api.services.bigquery.model.JobConfigurationLoad;
import com.google.common.base.Ascii;
import dev.snowmelt.sandbox.client.Rows;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** The way from Snowflake through the bucket to BigQuery. */
record UnloadProbes(Scratch scratch) {
  private static final String OPTIONS =
      " FILE_FORMAT = (TYPE = PARQUET) INCLUDE_QUERY_ID = TRUE DETAILED_OUTPUT = TRUE HEADER = TRUE";

  List<Probe> all() {
    return List.of(
        new Probe("unload-changes", this::unloadChanges),
        new Probe("unload-result", this::unloadResult),
        new Probe("result-scan-without-warehouse", this::resultScanWithoutWarehouse),
        new Probe("named-stage", this::namedStage),
        new Probe("salt-variable", this::saltVariable),
        new Probe("null-boolean", this::nullBoolean),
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

  /** All that must hold before the salt can move from the statements' text to a variable. */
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
