package dev.snowmelt.sandbox.snowflake;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.sandbox.core.Counter;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Map;
import net.snowflake.client.api.statement.SnowflakeStatement;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResultCacheTest extends Sandboxed {
  private static final String QUERY = "SELECT SUM(n) FROM db.public.v";

  @BeforeEach
  void createAView() throws SQLException {
    run("CREATE TABLE t AS SELECT 1 id", "CREATE VIEW v AS SELECT id * 2 n FROM t");
  }

  @Test
  void anotherSessionGetsTheResultWithNoWarehouseAlsoAsynchronously() throws SQLException {
    assertThat(runs(QUERY)).isTrue();
    try (Connection other =
            connect(
                Map.of(
                    "user",
                    "snowmelt",
                    "password",
                    server.servicePassword(),
                    "QUERY_TAG",
                    "other"));
        Statement statement = other.createStatement();
        ResultSet pending = statement.unwrap(SnowflakeStatement.class).executeAsyncQuery(QUERY)) {
      assertThat(rows(pending)).containsExactly("2");
      assertThat(rows(other, QUERY)).containsExactly("2");
      assertThat(errorOf(other, QUERY.replace("SUM", "sum"))).isEqualTo(606);

      run("REVOKE SELECT ON VIEW v FROM ROLE " + SnowflakeServer.ROLE);
      assertThat(errorOf(other, QUERY)).isEqualTo(2003);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "INSERT INTO t VALUES (2), 6",
    "CREATE OR REPLACE TABLE t AS SELECT 5 id, 10",
    "CREATE OR REPLACE VIEW v AS SELECT id * 3 n FROM t, 3",
    "ALTER TABLE t SWAP WITH other, 14",
    "ALTER SESSION SET TIMEZONE = 'UTC', 2"
  })
  void aChangeUnderTheQueryMakesItRunOnceMore(String change, String sum) throws SQLException {
    run("CREATE TABLE other AS SELECT 7 id", QUERY, change);

    assertThat(runs(QUERY)).isTrue();
    assertThat(runs(QUERY)).isFalse();
    assertThat(rows(QUERY)).containsExactly(sum);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT RANDOM() r",
        "SELECT UUID_STRING() u FROM t",
        "SELECT RANDSTR(3, 1) s FROM t",
        "SELECT CURRENT_TIMESTAMP() c FROM t",
        "SELECT * FROM t AT(OFFSET => 0)",
        "SELECT * FROM hybrid"
      })
  void aViewOverSomethingVolatileIsNeverReused(String definition) throws SQLException {
    run(
        "CREATE HYBRID TABLE hybrid(id INT PRIMARY KEY)",
        "CREATE VIEW w AS " + definition,
        "SELECT * FROM w");

    assertThat(runs("SELECT * FROM w")).isTrue();
  }

  @Test
  void anExternalTablesResultIsReused() throws SQLException {
    run(
        "CREATE EXTERNAL TABLE outside(id INT AS (value:id::INT)) LOCATION = @files",
        "SELECT * FROM outside");

    assertThat(runs("SELECT * FROM outside")).isFalse();
  }

  @Test
  void uncommittedRowsAreNeverKept() throws SQLException {
    run(QUERY, "BEGIN", "INSERT INTO t VALUES (2)");
    assertThat(rows(QUERY)).containsExactly("6");
    run("ROLLBACK");
    assertThat(rows(QUERY)).containsExactly("2");
  }

  @Test
  void reuseCanBeTurnedOff() throws SQLException {
    run("ALTER SESSION SET USE_CACHED_RESULT = FALSE", QUERY);
    assertThat(runs(QUERY)).isTrue();
  }

  @Test
  void aResultLastsADayFromItsLastUseAnd31DaysAtMost() throws SQLException {
    run(QUERY);
    environment.clock().advance(Duration.ofHours(25));
    assertThat(runs(QUERY)).isTrue();
    for (int hours = 23; hours <= 33 * 23; hours += 23) {
      environment.clock().advance(Duration.ofHours(23));
      assertThat(runs(QUERY)).as("after %s hours", hours).isEqualTo(hours > 31 * 24);
    }
  }

  /** Whether the query used the warehouse. */
  private boolean runs(String sql) throws SQLException {
    long before = environment.traffic().total(Counter.WAREHOUSE_STATEMENTS);
    run(sql);
    return environment.traffic().total(Counter.WAREHOUSE_STATEMENTS) > before;
  }
}
