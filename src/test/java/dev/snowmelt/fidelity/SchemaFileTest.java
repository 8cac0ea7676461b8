package dev.snowmelt.fidelity;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import dev.snowmelt.config.GcsPath;
import dev.snowmelt.config.TransferFiles;
import dev.snowmelt.sandbox.core.Buckets;
import dev.snowmelt.storage.BucketConfigStore;
import dev.snowmelt.storage.CloudStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a schema file does to the destination. */
class SchemaFileTest extends Scenario {
  @Test
  void itRenamesRetypesRequiresPartitionsAndClusters() {
    source(
        "CREATE TABLE orders(o_orderkey INT, status CHAR, day DATE, note VARCHAR, ssn VARCHAR) CHANGE_TRACKING = TRUE",
        "INSERT INTO orders VALUES (1, 'O', '2025-01-31', 'n', 'hidden'), (2, 'O', NULL, 'm', 'hidden')");
    configure(
        "exclude_columns",
        List.of("orders.ssn"),
        "custom_schema_file_path",
        schemaFile(
            """
            {'name': 'orders', 'originalName': 'orders', 'columns': [
              {'name': 'ORDERKEY', 'originalName': 'O_ORDERKEY', 'type': 'INT64', 'originalType': 'NUMERIC',
               'usageType': ['PRIMARY_KEY'], 'isRequired': true, 'originalColumnLength': 4},
              {'originalName': 'note', 'name': 'a.note', 'usageType': ['CLUSTERING']},
              {'originalName': 'status', 'usageType': ['CLUSTERING'], 'isRequired': 'true'},
              {'originalName': 'DAY', 'usageType': ['PARTITIONING', 'COMMIT_TIMESTAMP'], 'partitionUnit': 'month'}]}"""));
    run();
    source("UPDATE orders SET day = COALESCE(day + 1, '2024-01-01')");

    Wiretap heard = Wiretap.on(sandbox, () -> run().moved("ORDERS", "INCREMENTAL"));

    assertThat(rows("orders")).containsExactlyInAnyOrder("1|O|2025-02-01|n", "2|O|2024-01-01|m");
    assertThat(columns("orders"))
        .containsExactly("ORDERKEY INT64", "STATUS STRING", "DAY DATE", "a_note_7a552636 STRING");
    JsonNode table = resource("orders");
    assertThat(table.findValuesAsText("mode"))
        .containsExactly("REQUIRED", "REQUIRED", "NULLABLE", "NULLABLE");
    assertThat(table.at("/clustering/fields")).hasToString("[\"a_note_7a552636\",\"STATUS\"]");
    assertThat(table.at("/timePartitioning/field").asText()).isEqualTo("DAY");
    assertThat(table.at("/timePartitioning/type").asText()).isEqualTo("MONTH");
    assertThat(heard.snowflake()).noneMatch(sql -> sql.contains("SSN"));

    source("UPDATE orders SET status = NULL");
    call().failed("ORDERS", "VALUE_DOES_NOT_FIT", "STATUS", "isRequired");
  }

  @Test
  void rowsMoveBetweenPartitionsOfEachTypeAndUnit() {
    List<String> tables =
        List.of(
            "TIMESTAMP_HOUR_UPSERT",
            "DATETIME_HOUR_MIRROR",
            "DATETIME_YEAR_UPSERT",
            "TIMESTAMP_MONTH_MIRROR");
    List<String> entries = new ArrayList<>();
    for (String table : tables) {
      source(
          "CREATE TABLE " + table + "(id INT PRIMARY KEY, seen TIMESTAMP) CHANGE_TRACKING = TRUE",
          "INSERT INTO "
              + table
              + " VALUES (1, '2024-12-31 23:30:00'), (2, NULL), (3, '2024-12-31')");
      entries.add(
          ("{'originalName': '%1$s_%2$s_%3$s', 'writeMode': '%3$s', 'columns': [{'originalName': 'SEEN',"
                  + " 'type': '%1$s', 'usageType': 'PARTITIONING', 'partitionUnit': '%2$s'}]}")
              .formatted(Splitter.on('_').splitToStream(table).toArray()));
    }
    configure("custom_schema_file_path", schemaFile(entries.toArray(String[]::new)));
    run();
    for (String table : tables) {
      source("UPDATE " + table + " SET seen = '2025-01-01 00:30:00' WHERE id < 3");
    }

    Answer answer = run();

    for (String table : tables) {
      answer.moved(table, "INCREMENTAL");
      assertThat(rows(table))
          .containsExactlyInAnyOrder(
              "1|2025-01-01T00:30:00Z", "2|2025-01-01T00:30:00Z", "3|2024-12-31T00:00:00Z");
    }
  }

  @Test
  void everyEntryThatNamesNoTableIsRefusedBeforeAnythingIsCopied() {
    source("CREATE TABLE orders(id INT)");
    configure(
        "exclude_columns",
        List.of("ODERS.ID"),
        "custom_schema_file_path",
        schemaFile("{'originalName': 'ORDER'}"));

    call().refused(400, "INVALID_CONFIG", "table ORDER,", "ODERS.ID", "Did you mean ORDERS?");

    assertThat(bigQuery.tableIds(id)).isEmpty();
  }

  @Test
  void tooManyDaysAreRefusedWithTheAdviceToPartitionByMonth() {
    source(
        """
        CREATE TABLE t AS SELECT DATEADD(day, ROW_NUMBER() OVER (ORDER BY SEQ4()), '2000-01-01'::DATE) d
        FROM TABLE(GENERATOR(ROWCOUNT => 10500))""");
    String entry =
        "{'originalName': 'T', 'columns': [{'originalName': 'D', 'usageType': ['PARTITIONING'], 'partitionUnit': '%s'}]}";
    configure("custom_schema_file_path", schemaFile(entry.formatted("DAY")));
    call().failed("T", "TOO_MANY_PARTITIONS", "MONTH");

    schemaFile(entry.formatted("MONTH"));
    run();

    assertThat(resource("T").path("numRows").asInt()).isEqualTo(10_500);
  }

  @Test
  void bothKindsOfFileMayLieInCloudStorage() throws IOException {
    String schema = Files.readString(sandbox.transfers().resolve(keyed()));
    sandbox.buckets().put(Buckets.STAGING, id + "/keys é.json", schema.getBytes(UTF_16));
    start("custom_schema_file_path", "gs://" + Buckets.STAGING + "/" + id + "/keys é.json");
    assertThat(run().table("T").path("writeMode").asText()).isEqualTo("UPSERT");

    configure("custom_schema_file_path", "./keys é.json");
    sandbox
        .buckets()
        .put(
            Buckets.STAGING,
            id + "/sales.json",
            Files.readAllBytes(sandbox.transfers().resolve(id + ".json")));
    var storage = (CloudStorage) stack.wiring().services().staging();
    var files = new TransferFiles(new BucketConfigStore(storage, new GcsPath(Buckets.STAGING, id)));

    assertThat(files.ids()).contains("sales");
    assertThat(files.read("sales").orElseThrow().tableConfigs().overlays()).hasSize(1);
    assertThat(files.read("absent")).isEmpty();
  }
}
