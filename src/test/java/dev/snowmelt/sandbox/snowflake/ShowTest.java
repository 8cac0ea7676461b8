package dev.snowmelt.sandbox.snowflake;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.sandbox.core.Counter;
import java.sql.SQLException;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ShowTest extends Sandboxed {
  @Test
  void columnsAndKeysAreDescribedWithNoWarehouse() throws SQLException {
    run(
        "CREATE TRANSIENT TABLE t (a NUMBER(5,2) NOT NULL, b CHAR COMMENT 'note', c TIMESTAMP(3), CONSTRAINT k PRIMARY KEY (b, a)) CHANGE_TRACKING = TRUE");
    long used = environment.traffic().total(Counter.WAREHOUSE_STATEMENTS);
    assertThat(
            rows(
                "SHOW TABLES LIKE '_' IN SCHEMA db.public",
                "name",
                "kind",
                "retention_time",
                "change_tracking"))
        .containsExactly("T|TRANSIENT|1|ON");
    assertThat(rows("SHOW COLUMNS IN TABLE t", "data_type"))
        .containsExactly(
            "{\"type\":\"FIXED\",\"precision\":5,\"scale\":2,\"nullable\":false}",
            "{\"type\":\"TEXT\",\"length\":1,\"byteLength\":4,\"fixed\":false,\"nullable\":true}",
            "{\"type\":\"TIMESTAMP_NTZ\",\"precision\":0,\"scale\":3,\"nullable\":true}");
    assertThat(rows("SHOW PRIMARY KEYS IN SCHEMA db.public", "column_name", "key_sequence"))
        .containsExactlyInAnyOrder("B|1", "A|2");
    assertThat(
            rows(
                "SELECT CURRENT_TIMESTAMP()" + ", SYSTEM$LAST_CHANGE_COMMIT_TIME('t')".repeat(500)))
        .hasSize(1);
    assertThat(environment.traffic().total(Counter.WAREHOUSE_STATEMENTS)).isEqualTo(used);
  }

  @Test
  void theClusteringKeyIsListed() throws SQLException {
    run("CREATE TABLE t (A INT, \"b\" DATE) CLUSTER BY (A, \"b\")", "CREATE TABLE u (a INT)");
    assertThat(rows("SHOW TABLES IN SCHEMA db.public", "cluster_by"))
        .containsExactly("LINEAR(A, \"b\")", "");
  }

  @Test
  void pastTenThousandRowsTablesMustBePagedAndColumnsAreLost() throws SQLException {
    server.execute(
        IntStream.rangeClosed(10_000, 20_000)
            .mapToObj(n -> "CREATE TABLE t" + n + " (a INT)")
            .toArray(String[]::new));
    assertThat(errorOf("SHOW TABLES")).isEqualTo(90153);
    assertThat(Set.copyOf(rows("SHOW TABLES LIMIT 10000", "created_on"))).hasSize(10_000);
    assertThat(rows("SHOW TABLES LIMIT 10000 FROM 'T19999'", "name")).containsExactly("T20000");
    assertThat(rows("SHOW COLUMNS IN SCHEMA db.public", "table_name"))
        .hasSize(10_000)
        .doesNotContain("T20000");
  }
}
