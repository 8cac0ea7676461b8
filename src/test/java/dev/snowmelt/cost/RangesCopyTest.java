package dev.snowmelt.cost;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ObjectArrays;
import dev.snowmelt.Scenario;
import dev.snowmelt.report.Remark;
import dev.snowmelt.report.Remarks;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.sandbox.core.Service;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** With no partition column, a full copy moves only the ranges that differ, and is exact. */
class RangesCopyTest extends Scenario {
  private static final int ROWS = 2500;
  private static final String DAY = "DATEADD(day, n, '2020-01-01'::DATE)";
  private static final String SCATTERED = "DATEADD(day, MOD(n * 7919, 2500), '1950-01-01'::DATE)";

  /** V is the row's number, as text, so that it is no candidate. */
  private void build(String columns) {
    source(
        """
        CREATE OR REPLACE TABLE t AS SELECT %s, n::VARCHAR v
        FROM (SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => %s)))"""
            .formatted(columns, ROWS));
  }

  private void mirror(Object... params) {
    configure(ObjectArrays.concat(new Object[] {"write_mode", "MIRROR"}, params, Object.class));
  }

  private void copied(String columns, Object... params) {
    build(columns);
    mirror(params);
    run();
  }

  /** Changes the text of these rows, and not its value as a number. */
  private void edit(String rows) {
    source("UPDATE t SET v = '0' || v WHERE " + rows.replace("#", "v::INT"));
  }

  /** The first and last rows are edited, and some whose neighbours stay. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          NULLs              | BIGNUMERIC | IFF(n < 20, NULL, n)
          negative numbers   | INT64      | (n - 1850) * 1001
          INT64's limits     | INT64      | DECODE(n, 0, -9223372036854775808, 2499, 9223372036854775807, (n - 1250) * 7300000000000000)
          NUMERIC's limits   | NUMERIC    | DECODE(n, 0, -99999999999999999999999999999, 2499, 99999999999999999999999999999, n)
          38 digits, close   | BIGNUMERIC | 99999999999999999999999999999999999999 - n
          38 digits, apart   | BIGNUMERIC | (n - 1250) * 79999999999999999999999999999999999
          rare far days      | DATE       | DECODE(n, 0, '0001-01-01'::DATE, 2499, '9999-12-31'::DATE, DATEADD(day, n, '2020-01-01'::DATE))
          a common far day   | DATE       | IFF(n BETWEEN 200 AND 1700, '9999-12-31'::DATE, DATEADD(day, n, '2020-01-01'::DATE))
          the first days     | TIMESTAMP  | DATEADD(day, n, '0001-01-01'::DATE)
          rare far times     | DATETIME   | DECODE(n, 0, '0001-01-01', 2499, '9999-12-31 23:59:59.999999', DATEADD(hour, n, '2020-01-01'::DATE)::VARCHAR)::TIMESTAMP_NTZ
          pre-1970 fractions | DATETIME   | DATEADD(millisecond, n * 250, '1969-12-31 23:50:00'::TIMESTAMP_NTZ)
          times as days      | DATE       | DATEADD(day, n, '1965-01-01'::TIMESTAMP_NTZ)
          offsets            | TIMESTAMP  | DATEADD(second, n, IFF(MOD(n, 2) = 0, '1969-12-31 15:20:00.5 -0800', '1970-01-01 04:50:00.5 +0530')::TIMESTAMP_TZ)
          a clock change     | TIMESTAMP  | DATEADD(second, n * 3, '2025-11-02 07:30:00 +0000'::TIMESTAMP_TZ)::TIMESTAMP_LTZ
          """)
  void oddValuesAreComparedExactlyAndCheaply(String what, String type, String value) {
    String file =
        schemaFile(
            "{'originalName': 'T', 'columns': [{'originalName': 'X', 'type': '" + type + "'}]}");
    copied(value + " x", "custom_schema_file_path", file);
    edit("# IN (0, 2499) OR (# BETWEEN 1800 AND 1900 AND MOD(#, 11) = 0)");

    assertThat(comparedBy()).as(what).isEqualTo("X");

    assertVerified();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "write_mode MIRROR",
        "write_mode UPSERT",
        "write_mode HISTORY",
        "ingestion_mode FULL"
      })
  void rowsMoveBetweenRangesAndRangesVanish(String setting) {
    String[] param = setting.split(" ", 2);
    copied("'k' || n id, " + DAY + " x", param[0], param[1], "custom_schema_file_path", keyed());
    source(
        "UPDATE t SET x = DECODE(v, '1', NULL, '2', '2024-01-01', '9999-12-31')::DATE WHERE v IN ('1', '2', '3')",
        "DELETE FROM t WHERE v::INT BETWEEN 100 AND 199");

    assertThat(comparedBy()).isEqualTo("X");

    assertVerified();
    assertThat(rows("T")).hasSize(setting.endsWith("HISTORY") ? ROWS + 3 : ROWS - 100);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UPSERT", "SOFT_DELETE", "HISTORY"})
  void aKeyThatIsAlsoInAKeptRangeIsADuplicate(String mode) {
    copied("'k' || n id, " + DAY + " x", "write_mode", mode, "custom_schema_file_path", keyed());
    source("INSERT INTO t VALUES ('k1', '2024-01-01', 'twin')");

    call().failed("T", "DUPLICATE_KEY");

    assertThat(rows("T")).hasSize(ROWS);
  }

  @Test
  void aViewThatChangesUnderTheUnloadOfSomeRangesIsCopiedWholeInTheSameCall() {
    build("n x");
    source("CREATE VIEW w AS SELECT * FROM t");
    mirror("table_name_patterns", "w");
    run();
    edit("# = 1");
    assertThat(run().table("W").at("/partitions/column").asText()).isEqualTo("X");
    edit("# = 2");
    // An open session sees another's commit only after a moment.
    Runnable visibleEdit =
        () -> {
          edit("# = 2000");
          advance(Duration.ofSeconds(10));
        };

    JsonNode entry = runWith(Service.SNOWFLAKE, "COPY INTO", visibleEdit).table("W");

    assertThat(entry.at("/rows/inserted").asInt()).as(entry.toString()).isEqualTo(ROWS);
    assertThat(bigQuery.rows(id, "W").notIn(snowflake.query("SELECT * FROM w"))).isEmpty();
  }

  @Test
  void anExistingDestinationIsComparedAndKeepsItsClustering() {
    destination("CREATE TABLE DS.T (X DATE, V STRING) CLUSTER BY V");
    copied(DAY + " x", "replace_existing_tables", true);
    edit("# = 1");

    assertThat(comparedBy()).isEqualTo("X");

    assertThat(clustering()).isEqualTo("[\"V\"]");
    assertVerified();
  }

  @Test
  void anExistingDestinationIsClusteredOnlyByARequestedCopy() {
    copied("n x");
    mirror(
        "custom_schema_file_path",
        schemaFile(
            "{'originalName': 'T', 'columns': [{'originalName': 'V', 'usageType': ['CLUSTERING']}]}"));
    edit("MOD(#, 2) = 0");
    assertThat(run().table("T").path("notes").toString()).contains("clusters T by [V]");
    assertThat(clustering()).isEmpty();

    assertThat(
            run("action", "plan", "full", true)
                .table("T")
                .at("/layout/clustering/chosenBy")
                .asText())
        .isEqualTo("SCHEMA_FILE");
    run("full", true);
    assertThat(clustering()).isEqualTo("[\"V\"]");
  }

  @Test
  void theComparedColumnClustersNothingAndMayBeDropped() {
    copied(SCATTERED + " born, n x", "on_schema_change", "EVOLVE");
    edit("# < 30");
    assertThat(comparedBy()).isEqualTo("X");
    assertThat(clustering()).isEmpty();

    build(SCATTERED + " born");
    run();

    assertVerified();
    edit("# = 1");
    assertThat(comparedBy()).isEqualTo("BORN");
  }

  @Test
  void snowflakesClusteringKeyIsACandidateBeforeOtherColumns() {
    build("%1$s a, %1$s b, %1$s c, %1$s d, 0 e, n \"the x\"".formatted(SCATTERED));
    source("ALTER TABLE t CLUSTER BY (v, ABS(\"the x\"))");
    mirror();
    run();
    edit("# < 30");

    assertThat(comparedBy()).isEqualTo("the x");
  }

  @ParameterizedTest
  @ValueSource(strings = {"exclude_columns", "hash_columns", "a policy tag"})
  void aProtectedColumnIsNoCandidate(String rule) {
    copied("n secret, " + SCATTERED + " born");
    if (rule.endsWith("_columns")) {
      String salt = saltFile("a salt that is long enough for the rule");
      mirror(rule, List.of("T.SECRET"), "hash_salt_file", salt);
    } else {
      tagColumn(0);
    }
    edit("# < 30");
    run();
    edit("# < 30");

    assertThat(comparedBy()).isEqualTo("BORN");

    assertThat(sandbox.firestore().documents("snowmelt_transfers/" + id + "/fingerprints/"))
        .asString()
        .contains("BORN")
        .doesNotContain("SECRET");
  }

  @Test
  void rangesThatAreOutgrownAreMeasuredAnew() {
    copied("n x");
    build("n + 1000000 x");
    run();
    edit("# = 1");

    assertThat(comparedBy()).isEqualTo("X");

    assertVerified();
  }

  @Test
  void aTaggedPartitionColumnIsNoCandidate() {
    destination("CREATE TABLE DS.T (SECRET DATE, X BIGNUMERIC, V STRING) PARTITION BY SECRET");
    tagColumn(0);
    copied(DAY + " secret, n x", "replace_existing_tables", true);
    edit("# = 1");

    assertThat(comparedBy()).isEqualTo("X");
    assertThat(sandbox.firestore().documents("snowmelt_transfers/" + id + "/fingerprints/"))
        .asString()
        .doesNotContain("SECRET");
  }

  @Test
  void aColumnIsMeasuredAnewWithoutAWholeCopyAndLessAndLessOften() {
    copied("n x, 0 refund");
    List<Integer> measuredAt = new ArrayList<>();
    for (int build = 1; build <= 6; build++) {
      build("n x, IFF(n > 2100, n * 1000 + %s, 0) refund".formatted(build));
      var measured = new AtomicBoolean();
      try (var unused =
          sandbox
              .traffic()
              .before(
                  call ->
                      measured.compareAndSet(
                          false,
                          call.body().contains("PERCENTILE")
                              && call.body().contains(id.toUpperCase(Locale.ROOT))))) {
        assertThat(run().table("T").at("/rows/inserted").asInt()).isLessThan(ROWS / 5);
      }
      if (measured.get()) {
        measuredAt.add(build);
      }
    }
    assertThat(measuredAt).containsExactly(1, 4);
    assertVerified();
  }

  @Test
  void aBatchThatDoesNotCommitSpoilsNoBaseline() {
    copied("n x");
    edit("# = 1");
    sandbox
        .bigQuery()
        .faults()
        .failNextJob(
            job -> job.toString().contains("_apply") && job.toString().contains(id),
            "invalidQuery",
            "no");
    call().failed("T", "BIGQUERY_ERROR");

    assertThat(comparedBy()).isEqualTo("X");
    assertVerified();
  }

  @Test
  void idsInTwoDistantRunsHaveRangesOfTheirOwn() {
    copied("IFF(n < 1500, n, 7000000000000000000 + n * 4194304000) x");
    edit("# IN (1499, 1500, 2499)");
    assertThat(comparedBy()).isEqualTo("X");
    assertVerified();
  }

  @Test
  void aWholeCopySaysWhy() {
    build("n x");
    mirror("prices", Map.of("egress_tb", 0));
    assertThat(wholeBecause()).isEqualTo("FIRST_COPY");
    edit("# = 1");
    assertThat(wholeBecause()).isEqualTo("CHEAPER");
    mirror();
    edit("MOD(#, 2) = 0");
    assertThat(wholeBecause()).isEqualTo("SCATTERED_CHANGES");
    destination("DELETE FROM DS.T WHERE X = 5");
    edit("# = 1");
    assertThat(wholeBecause()).isEqualTo("DESTINATION_MODIFIED");
    build("n::VARCHAR x");
    assertThat(wholeBecause()).isEqualTo("RECONFIGURED");
    edit("# = 1");
    assertThat(wholeBecause()).isEqualTo("NO_RANGE_COLUMN");
  }

  private String wholeBecause() {
    return run().table("T").path("wholeBecause").asText();
  }

  @Test
  void aStampedColumnIsNamedAndOneWholeCopyAfterItsExclusionIsEnough() {
    String columns = "n x, CURRENT_TIMESTAMP() built_at";
    copied(columns);
    build(columns);
    JsonNode entry = run().table("T");
    String[] advice = {
      "\"T.BUILT_AT\" to exclude_columns",
      "\"*.BUILT_AT\" to allow_columns",
      entry.path("bytesUnloaded") + " bytes"
    };
    assertThat(entry.at("/notes/0").asText()).contains(advice);
    assertThat(call("action", "check").findings("WARNING")).contains(advice);

    mirror("exclude_columns", List.of("*.BUILT_AT"), "synced_at_column", "_synced_at");
    assertThat(call("action", "check").findings("WARNING")).doesNotContain(advice);
    assertThat(cost(Counter.UNLOADS, this::run)).isOne();
    build(columns);
    edit("# = 1");

    assertThat(comparedBy()).isEqualTo("X");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'where': [{'column': 'V', 'notIn': ['7']}]",
        "'columns': [{'originalName': 'X', 'type': 'INT64'}]",
        "'columns': [{'originalName': 'V', 'usageType': ['CLUSTERING']}]"
      })
  void oneWholeCopyIsEnoughAfterARuleChanges(String rule) {
    copied("n x");
    mirror("custom_schema_file_path", schemaFile("{'originalName': 'T', " + rule + "}"));
    edit("# = 1");
    run();
    edit("# = 2");

    assertThat(comparedBy()).isEqualTo("X");

    assertVerified();
  }

  @Test
  void planAndCheckNameAPartitionColumnThatCannotTakeEffect() {
    source("CREATE TABLE t AS SELECT '2025-01-01'::DATE x");
    String file =
        schemaFile(
            "{'originalName': 'T', 'columns': [{'originalName': 'X', 'usageType': ['PARTITIONING']}]}");
    mirror("custom_schema_file_path", file);
    assertThat(run("action", "plan").notes()).doesNotContain("partitions");
    mirror();
    run();

    mirror("custom_schema_file_path", file);

    String[] advice = {"partitions T by X", "For a new layout"};
    assertThat(run("action", "plan").notes()).contains(advice);
    assertThat(call("action", "check").findings("WARNING")).contains(advice);
    assertThat(Remarks.of(run("action", "plan").body()))
        .extracting(Remark::arguments)
        .contains("run " + id + " --tables T --full");
  }

  /** Runs a copy that must move under a twentieth of the rows, and gives its column. */
  private String comparedBy() {
    JsonNode entry = run().table("T");
    assertThat(entry.at("/partitions/kept").asInt()).as(entry.toString()).isGreaterThan(200);
    assertThat(entry.at("/rows/inserted").asInt()).as(entry.toString()).isLessThan(ROWS / 20);
    return entry.at("/partitions/column").asText();
  }

  private String clustering() {
    return resource("T").at("/clustering/fields").toString();
  }
}
