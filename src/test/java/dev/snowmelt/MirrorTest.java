package dev.snowmelt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables with no key, and the choice of a write mode. */
@Tag("slow")
class MirrorTest extends Scenario {
  @Test
  void identicalRowsAreCounted() {
    start("write_mode", "MIRROR");
    source("INSERT INTO t VALUES (1, 'a'), (1, 'a'), (NULL, NULL)", "DELETE FROM t WHERE id = 2");
    run().moved("T", "INCREMENTAL");
    assertThat(rows("T")).containsExactlyInAnyOrder("1|a", "1|a", "1|a", "NULL|NULL");
    source("INSERT INTO t VALUES (1, 'later')");
    run();
    source("UPDATE t SET v = 'a' WHERE v = 'later'");
    run();
    source(
        "DELETE FROM t WHERE id = 1",
        "INSERT INTO t VALUES (1, 'a')",
        "UPDATE t SET v = '' WHERE id IS NULL");

    JsonNode entry = run().moved("T", "INCREMENTAL");

    assertThat(rows("T")).containsExactlyInAnyOrder("1|a", "NULL|");
    assertThat(entry.path("rows").toString())
        .isEqualTo("{\"inserted\":2,\"updated\":0,\"deleted\":5}");
    assertThat(columns("T")).containsExactly("ID BIGNUMERIC", "V STRING");
  }

  @Test
  void oneOfTwoRowsThatBigQueryCannotTellApartIsDeleted() {
    source(
        "CREATE TABLE t(at TIMESTAMP_NTZ) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES ('2020-01-01 00:00:00.000000001'), ('2020-01-01 00:00:00.000000002')");
    configure("write_mode", "MIRROR");
    run();
    source("DELETE FROM t WHERE at = '2020-01-01 00:00:00.000000001'");

    run().moved("T", "INCREMENTAL");

    assertThat(rows("T")).hasSize(1);
  }

  @Test
  void aKeyedCopyThatLacksADeletedRowIsCopiedAgain() {
    start("write_mode", "MIRROR");
    destination("UPDATE DS.T SET ID = 9 WHERE ID = 1");
    source("DELETE FROM t WHERE id = 1");

    run().moved("T", "FULL DESTINATION_CHANGED");

    assertThat(rows("T")).containsExactly("2|b");
  }

  @Test
  void aKeylessCopyWhoseDeletedRowWasEditedIsCopiedAgain() {
    source(
        "CREATE TABLE t(id INT, v VARCHAR) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1, 'a'), (2, 'b')");
    configure("write_mode", "MIRROR");
    run();
    destination("UPDATE DS.T SET V = 'edited' WHERE ID = 1");
    source("DELETE FROM t WHERE id = 1");

    run().moved("T", "FULL DESTINATION_CHANGED");

    assertThat(rows("T")).containsExactly("2|b");
  }

  @Test
  void tablesOfOneTransferHaveTheirOwnModes() {
    source(
        "CREATE TABLE log(id INT) CHANGE_TRACKING = TRUE",
        "CREATE TABLE heap(id INT)",
        "CREATE TABLE keyless(id INT)");
    source("CREATE TABLE t(id INT PRIMARY KEY)");
    configure(
        "write_mode",
        "UPSERT",
        "custom_schema_file_path",
        schemaFile(
            "{'originalName': 'LOG', 'writeMode': 'append'}",
            "{'originalName': 'HEAP', 'writeMode': 'MIRROR'}"));

    Answer answer = call();

    answer.failed("KEYLESS", "NO_KEY", "primary key", "MIRROR");
    assertThat(
            Stream.of("LOG", "HEAP", "T")
                .map(name -> answer.table(name).path("writeMode").asText()))
        .containsExactly("APPEND", "MIRROR", "UPSERT");
  }

  @ParameterizedTest
  @ValueSource(strings = {"MIRROR", "UPSERT"})
  void prunedMergesFollowRowsBetweenPartitions(String mode) {
    source(
        "CREATE TABLE t(id INT PRIMARY KEY, at TIMESTAMP_NTZ(0)) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1, '2020-01-05'), (2, '2020-06-01'), (3, NULL), (4, '2021-01-01')");
    configure(
        "write_mode",
        mode,
        "type_mapping",
        mode.equals("UPSERT") ? "NATIVE" : "DTS",
        "custom_schema_file_path",
        schemaFile(
            "{'originalName': 'T', 'columns': [{'originalName': 'AT', 'usageType': ['PARTITIONING'], 'partitionUnit': 'MONTH'}]}"));
    run();
    source(
        "UPDATE t SET at = '2022-02-02' WHERE id IN (1, 3)", "UPDATE t SET at = NULL WHERE id = 2");

    run().moved("T", "INCREMENTAL");

    assertThat(rows("T"))
        .containsExactlyInAnyOrderElementsOf(snowflake.query("SELECT * FROM t").lines());
    source("INSERT INTO t VALUES (4, '2023-03-03')");
    assertThat(call().table("T").at("/error/code").asText())
        .isEqualTo(mode.equals("UPSERT") ? "DUPLICATE_KEY" : "");
  }

  @Test
  void aTableThatKeepsBeingRewrittenIsAdvisedAFullTransfer() {
    start("write_mode", "UPSERT");
    List<Boolean> advised = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      source("UPDATE t SET v = v || 'x'");
      advised.add(run().table("T").path("notes").toString().contains("ingestion_mode FULL"));
    }

    assertThat(advised).containsExactly(false, false, true);
  }
}
