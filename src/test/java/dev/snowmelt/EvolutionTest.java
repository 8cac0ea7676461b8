package dev.snowmelt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Following column changes, and keeping columns out. */
@Tag("slow")
class EvolutionTest extends Scenario {
  private static final String COLUMNS =
      "(id INT PRIMARY KEY, v VARCHAR(5) NOT NULL, n NUMBER(10,2)) CHANGE_TRACKING = TRUE";

  /** Makes one table for each change, named T0 and on; transfers them; and makes the changes. */
  private void change(String mode, String... changes) {
    for (int i = 0; i < changes.length; i++) {
      source(
          "CREATE TABLE t" + i + COLUMNS,
          "INSERT INTO t" + i + " VALUES (1, 'a', 1.5), (2, 'b', 2)");
    }
    configure("write_mode", mode, "on_schema_change", "EVOLVE");
    run();
    for (int i = 0; i < changes.length; i++) {
      source(changes[i].replace("@", "t" + i).split("; ", -1));
    }
  }

  private void assertAllEqual(Answer answer, String how) {
    for (JsonNode entry : answer.body().path("tables")) {
      String table = entry.path("table").asText();
      assertThat(answer.moved(table, how).path("schemaChanges")).as(table).isNotEmpty();
      assertThat(rows(table))
          .as(table)
          .containsExactlyInAnyOrderElementsOf(snowflake.query("SELECT * FROM " + table).lines());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"UPSERT", "MIRROR"})
  void changesThatLeaveOldRowsRightAreMadeInPlace(String mode) {
    change(
        mode,
        "ALTER TABLE @ ADD COLUMN w INT; UPDATE @ SET w = 5 WHERE id = 1",
        "ALTER TABLE @ ADD COLUMN w DATE",
        "ALTER TABLE @ ALTER COLUMN v SET DATA TYPE VARCHAR(50); UPDATE @ SET v = 'much longer'",
        "ALTER TABLE @ ALTER COLUMN v DROP NOT NULL; UPDATE @ SET v = NULL WHERE id = 2",
        "ALTER TABLE @ ALTER COLUMN n SET DATA TYPE NUMBER(38,2); UPDATE @ SET n = 1e33 WHERE id = 1");

    assertAllEqual(run(), "INCREMENTAL");

    assertThat(columns("T4")).contains("N BIGNUMERIC");
    assertThat(run("action", "verify").body().findValuesAsText("verdict")).containsOnly("EQUAL");
  }

  @Test
  void changesThatWouldLeaveOldRowsWrongAreCopiedInFull() {
    change(
        "UPSERT",
        "ALTER TABLE @ ADD COLUMN w INT DEFAULT 7",
        "ALTER TABLE @ RENAME COLUMN v TO w",
        "ALTER TABLE @ DROP COLUMN v",
        "ALTER TABLE @ DROP COLUMN v; ALTER TABLE @ ADD COLUMN v VARCHAR(5)",
        "ALTER TABLE @ RENAME COLUMN id TO key",
        "ALTER TABLE @ RENAME COLUMN n TO m; ALTER TABLE @ ADD COLUMN n NUMBER(10,2)");

    assertAllEqual(run(), "FULL SCHEMA_CHANGED");
  }

  @Test
  void manyNewColumnsTakeOneSchemaUpdate() {
    change("UPSERT", "ALTER TABLE @ ADD COLUMN a INT, b INT, c INT, d INT, e INT, f INT, g INT");
    var patches = new AtomicInteger();
    var counting =
        sandbox
            .traffic()
            .before(
                call ->
                    patches.addAndGet(
                        call.body().contains("\"schema\"") && call.path().endsWith("/T0") ? 1 : 0));

    try (counting) {
      run().moved("T0", "INCREMENTAL");
    }

    assertThat(patches).hasValue(1);
    assertThat(columns("T0")).hasSize(10);
  }

  @Test
  void anExcludedColumnNeverLeavesAndItsChangesAreNoSchemaChange() throws IOException {
    source(
        "CREATE TABLE t(id INT, ssn VARCHAR(5), v INT) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1, 'x', 1)");
    configure("write_mode", "MIRROR", "exclude_columns", List.of("t.ssn"));
    run();
    source("ALTER TABLE t ALTER COLUMN ssn SET DATA TYPE VARCHAR(9)", "UPDATE t SET ssn = 'y'");
    run().moved("T", "INCREMENTAL");
    source("ALTER TABLE t DROP COLUMN ssn", "INSERT INTO t VALUES (2, 2)");
    run().moved("T", "INCREMENTAL");

    assertThat(rows("T")).containsExactlyInAnyOrder("1|1", "2|2");
    assertThat(Files.readString(sandbox.dir().resolve("snowflake-statements.jsonl")))
        .doesNotContain("\\\"SSN\\\"");
  }

  @Test
  void anExcludedColumnThatMayHaveBeenRenamedStopsTheTable() {
    start("on_schema_change", "EVOLVE", "exclude_columns", List.of("T.V"));
    source("ALTER TABLE t RENAME COLUMN v TO w", "INSERT INTO t VALUES (3, 'c')");

    call().failed("T", "UNPROTECTED_COPY", "V, renamed");
    source("ALTER TABLE t ADD COLUMN v VARCHAR");
    call().failed("T", "UNPROTECTED_COPY", "V, renamed");

    assertThat(columns("T")).containsExactly("ID BIGNUMERIC");
  }

  @Test
  void excludingANewColumnEndsItsFailure() {
    start();
    source("ALTER TABLE t ADD COLUMN w INT", "INSERT INTO t VALUES (3, 'c', 1)");
    call().failed("T", "SCHEMA_CHANGED", "exclude_columns");
    configure("exclude_columns", List.of("T.W"));

    run().moved("T", "INCREMENTAL");

    assertThat(rows("T")).hasSize(3).contains("3|c");
  }
}
