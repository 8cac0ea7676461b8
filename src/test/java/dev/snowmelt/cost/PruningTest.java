package dev.snowmelt.cost;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.api.services.bigquery.model.Clustering;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableFieldSchema;
import com.google.api.services.bigquery.model.TableReference;
import com.google.api.services.bigquery.model.TableSchema;
import dev.snowmelt.Scenario;
import dev.snowmelt.bigquery.sql.SqlTable;
import dev.snowmelt.table.ColumnName;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A batch reads only the partitions or blocks that it may touch, and misses no row for that. */
class PruningTest extends Scenario {
  private static final String CLUSTERED = "{'originalName': 'C', 'usageType': [%s'CLUSTERING']}";

  private static String numbers(int count) {
    return " FROM (SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => " + count + ")))";
  }

  private void configureColumns(String mode, String columns) {
    configure(
        "write_mode",
        mode,
        "convert_number_to_int64",
        true,
        "replace_existing_tables",
        true,
        "custom_schema_file_path",
        schemaFile("{'originalName': 'T', 'columns': [" + columns + "]}"));
  }

  /** 200 partitions of 200 rows. The column K is as unique as ID. */
  private void startInRanges(String mode, String key) {
    source(
        "CREATE TABLE t CHANGE_TRACKING = TRUE AS SELECT n id, n k, REPEAT('v', 500) v"
            + numbers(40_000));
    destination(
        "CREATE TABLE DS.T (ID INT64, K INT64, V STRING)"
            + " PARTITION BY RANGE_BUCKET(ID, GENERATE_ARRAY(0, 1000000, 200))");
    configureColumns(
        mode, key == null ? "" : "{'originalName': '" + key + "', 'usageType': ['PRIMARY_KEY']}");
    run();
  }

  private JsonNode lastScript() {
    return sandbox.bigQuery().jobs().stream()
        .filter(job -> job.at("/jobReference/jobId").asText().contains("_apply"))
        .reduce((earlier, later) -> later)
        .orElseThrow();
  }

  private String scriptOfARun() {
    run();
    return lastScript().at("/configuration/query/query").asText();
  }

  /** The share of the destination that the last script read. */
  private double shareRead() {
    return lastScript().at("/statistics/totalBytesProcessed").asDouble()
        / resource("T").path("numBytes").asDouble();
  }

  @ParameterizedTest
  @CsvSource({
    "MIRROR,",
    "MIRROR, ID",
    "UPSERT, K",
    "HISTORY, ID",
    "SOFT_DELETE,",
    "SOFT_DELETE, K"
  })
  void theNewestRowsAndSomeOldOnes(String mode, String key) {
    startInRanges(mode, key);
    source(
        "UPDATE t SET v = 'x' WHERE id >= 39700 OR MOD(id, 5000) = 7",
        "INSERT INTO t VALUES (NULL, -1, 'n'), (-9223372036854775808, -2, 'l'), (9223372036854775807, -3, 'h')");
    run().moved("T", "INCREMENTAL");
    assertThat(shareRead()).isLessThan(0.2);

    source("UPDATE t SET id = 50000 - k, v = 'y' WHERE k < 3");
    run().moved("T", "INCREMENTAL");
    assertVerified();
  }

  @Test
  void moreValuesThanAVariableHolds() {
    startInRanges("UPSERT", "ID");
    source(
        "INSERT INTO t SELECT n + 40000, n, NULL" + numbers(150_000),
        "UPDATE t SET v = NULL WHERE id BETWEEN 30000 AND 30500 OR id IN (5, 10000, 20000)");
    run().moved("T", "INCREMENTAL");
    // Most of this is the batch itself. The old rows are nine tenths of the table.
    assertThat(shareRead()).isLessThan(0.5);

    source("UPDATE t SET k = -1 WHERE MOD(id, 2000) < 150 OR MOD(id, 11) = 0");
    run().moved("T", "INCREMENTAL");
    assertVerified();
  }

  @Test
  void softDeletesInSomeRangesOfARebuiltTable() {
    startInRanges("SOFT_DELETE", "K");
    source("CREATE OR REPLACE TABLE t AS SELECT * FROM t WHERE k != 20000");
    run();
    source(
        "CREATE OR REPLACE TABLE t AS SELECT * FROM t WHERE k NOT IN (5, 39999)",
        "INSERT INTO t VALUES (40000, 20000, 'back in another range')");
    run();
    assertThat(shareRead()).isLessThan(0.2);
    assertThat(resource("T").path("numRows").asInt()).isEqualTo(40_000);
    assertVerified();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          MIRROR      | ID | INT     | 1   | 2                    | 2
          MIRROR      |    | VARCHAR | 'a' | REPEAT('z', 1100000) | 2
          UPSERT      | C  | VARCHAR | 'a' | 'B'                  | 1
          UPSERT      | ID | INT     | 1   | 2                    | 0
          HISTORY     | C  | BOOLEAN | TRUE | FALSE               | 2
          HISTORY     | ID | INT     | 1   | 2                    | 0
          SOFT_DELETE |    | DATE    | '2025-01-01' | '2025-02-01' | 2
          SOFT_DELETE | C  | NUMBER(38, 2) | -1.5 | 2.25          | 2
          SOFT_DELETE | ID | INT     | 1   | 2                    | 0
          """)
  void aClusteredTableIsBoundedWhereThatIsExact(
      String mode, String key, String type, String one, String other, int bounded) {
    source(
        "CREATE TABLE t(id INT, c " + type + ", v INT) CHANGE_TRACKING = TRUE",
        "INSERT INTO t SELECT 1, %s, 0 UNION ALL SELECT 2, NULL, 0".formatted(one));
    configureColumns(
        mode,
        CLUSTERED.formatted("C".equals(key) ? "'PRIMARY_KEY', " : "")
            + ("ID".equals(key) ? ", {'originalName': 'ID', 'usageType': ['PRIMARY_KEY']}" : ""));
    run();
    source("UPDATE t SET c = " + other + " WHERE id = 1");
    String script = scriptOfARun();
    assertThat(script.split("t.`C` BETWEEN ")).hasSize(bounded + 1);

    source("UPDATE t SET v = 1");
    run().moved("T", "INCREMENTAL");
    assertVerified();
  }

  @Test
  void aColumnThatComparesWithoutCaseIsNotBounded() {
    var field = new TableFieldSchema().setName("C").setType("STRING");
    Table table =
        new Table()
            .setTableReference(new TableReference())
            .setSchema(new TableSchema().setFields(List.of(field)))
            .setClustering(new Clustering().setFields(List.of("C")));
    assertThat(SqlTable.of(table).sortedBy()).isEqualTo(new ColumnName("C"));

    field.setCollation("und:ci");
    assertThat(SqlTable.of(table).sortedBy()).isNull();
  }
}
