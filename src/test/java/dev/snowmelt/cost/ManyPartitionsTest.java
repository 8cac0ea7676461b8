package dev.snowmelt.cost;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.Scenario;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One statement may change 4,000 partitions, and a batch may change more. */
class ManyPartitionsTest extends Scenario {
  private static final String DAYS =
      "SELECT n id, DATEADD(day, n, '2000-01-01'::DATE) d, 0 v"
          + " FROM (SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => 4500)))";

  private void start(String mode, boolean keyed) {
    source(
        "CREATE TABLE t CHANGE_TRACKING = TRUE AS " + DAYS,
        "INSERT INTO t VALUES (-1, NULL, 0), (-2, '0001-01-01', 0)");
    configure(
        "write_mode",
        mode,
        "custom_schema_file_path",
        schemaFile(
            "{'originalName': 'T', 'columns': [{'originalName': 'D', 'usageType': ['PARTITIONING']}%s]}"
                .formatted(keyed ? ", {'originalName': 'ID', 'usageType': ['PRIMARY_KEY']}" : "")));
    assertThat(run().table("T").at("/rows/inserted").asInt()).isEqualTo(4502);
  }

  private int size() {
    return resource("T").path("numRows").asInt();
  }

  @ParameterizedTest
  @CsvSource({
    "MIRROR, false, 4501",
    "UPSERT, true, 4501",
    "HISTORY, true, 9001",
    "SOFT_DELETE, true, 4502",
    "SOFT_DELETE, false, 9001"
  })
  void rowsThatMoveAcrossAllPartitions(String mode, boolean keyed, int rows) {
    start(mode, keyed);
    source(
        "UPDATE t SET v = 1, d = DATEADD(day, MOD(id * 1237, 4500), '2000-01-01'::DATE) WHERE id >= 0",
        "DELETE FROM t WHERE id = 7");

    run().moved("T", "FULL TOO_MANY_PARTITIONS");

    assertThat(size()).isEqualTo(rows);
    assertVerified();
  }

  @Test
  void anAppendIsSplitAndKeepsItsRows() {
    start("APPEND", false);
    source("DELETE FROM t WHERE id = 7", "INSERT INTO t " + DAYS);
    run().moved("T", "INCREMENTAL");
    assertThat(size()).isEqualTo(9002);
  }

  @Test
  void aTableThatIsRebuiltForItsColumns() {
    start("MIRROR", false);
    source("ALTER TABLE t DROP COLUMN v");
    run("full", true);
    assertThat(columns("T")).hasSize(2);
    assertVerified();
  }

  @Test
  void aSliceThatFailsUndoesTheOthers() {
    start("HISTORY", true);
    source("CREATE OR REPLACE TABLE t AS " + DAYS.replace("0 v", "1 v").replace("4500", "10500"));
    call().failed("T", "TOO_MANY_PARTITIONS", "MONTH");
    assertThat(size()).isEqualTo(4502);
  }
}
