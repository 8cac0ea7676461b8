package dev.snowmelt.sandbox.bigquery;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.api.services.bigquery.model.Binding;
import com.google.api.services.bigquery.model.GetIamPolicyRequest;
import com.google.api.services.bigquery.model.Policy;
import com.google.api.services.bigquery.model.SetIamPolicyRequest;
import com.google.api.services.bigquery.model.Table;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RenamesAndGrantsTest extends BigQueryScenario {
  private static final String TABLES = "projects/sandbox/datasets/d/tables/";
  private static final List<Binding> READERS =
      List.of(
          new Binding()
              .setRole("roles/bigquery.dataViewer")
              .setMembers(List.of("group:sales@example.com")));

  @BeforeEach
  void twoTables() {
    sql(
        """
        CREATE TABLE d.t (day DATE OPTIONS (description = 'when')) PARTITION BY day CLUSTER BY day
          OPTIONS (description = 'mine', labels = [('team', 'a')]) AS SELECT DATE '2020-01-01';
        CREATE TABLE d.other AS SELECT 7 AS id""");
  }

  private Policy policy(String table) throws IOException {
    return rest.tables().getIamPolicy(TABLES + table, new GetIamPolicyRequest()).execute();
  }

  private void setPolicy(String table, Policy policy) throws IOException {
    rest.tables()
        .setIamPolicy(TABLES + table, new SetIamPolicyRequest().setPolicy(policy))
        .execute();
  }

  @Test
  void inASwapEachTableKeepsAllThatIsItsOwn() throws IOException {
    sql("CREATE ROW ACCESS POLICY p ON d.t FILTER USING (TRUE)");
    setPolicy("t", new Policy().setBindings(READERS));
    Table before = table("t");

    sql("ALTER TABLE d.t RENAME TO old; ALTER TABLE IF EXISTS d.other RENAME TO `t`");

    assertThat(table("old"))
        .extracting(
            "creationTime", "schema", "timePartitioning", "clustering", "labels", "description")
        .containsExactly(
            before.getCreationTime(),
            before.getSchema(),
            before.getTimePartitioning(),
            before.getClustering(),
            before.getLabels(),
            "mine");
    assertThat(sql("SELECT * FROM d.old, d.t")).isEqualTo("2020-01-01,7");
    assertThat(
            rest.rowAccessPolicies().list("sandbox", "d", "old").execute().getRowAccessPolicies())
        .hasSize(1);
    assertThat(policy("old").getBindings()).isEqualTo(READERS);
    assertThat(policy("t").getBindings()).isNull();
    assertThat(statusOf(() -> table("other"))).isEqualTo(404);
  }

  @Test
  void theFirstRenameStandsIfTheSecondFails() {
    assertRefused("ALTER TABLE d.t RENAME TO old; ALTER TABLE d.none RENAME TO t", "Not found");

    assertThat(statusOf(() -> table("t"))).isEqualTo(404);
    assertThat(sql("SELECT COUNT(*) FROM d.old")).isEqualTo("1");
  }

  @Test
  void aSnapshotCanBeRenamedAndAMissingTableSkipped() throws IOException {
    sql("CREATE SNAPSHOT TABLE d.s CLONE d.t; ALTER TABLE d.s RENAME TO kept");
    sql("ALTER TABLE IF EXISTS d.s RENAME TO kept");

    assertThat(table("kept").getType()).isEqualTo("SNAPSHOT");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ALTER TABLE d.t RENAME TO other                                      | Already Exists
          ALTER TABLE d.t RENAME TO d.u                                        | Syntax error
          ALTER TABLE d.t RENAME TO `d.u`                                      | Invalid table ID
          BEGIN TRANSACTION; ALTER TABLE d.t RENAME TO u; COMMIT               | in a transaction
          CREATE VIEW d.v AS SELECT 1 AS id; ALTER TABLE d.v RENAME TO u       | type VIEW
          CREATE TABLE d.k (id INT64, PRIMARY KEY (id) NOT ENFORCED); ALTER TABLE d.k RENAME TO u | primary key
          """)
  void refusedRenames(String script, String message) {
    assertRefused(script, message);

    assertThat(sql("SELECT COUNT(*) FROM d.t")).isEqualTo("1");
  }

  @Test
  void grantsOutlastChangesToTheTableButNotItsReplacement() throws IOException {
    setPolicy("other", policy("other").setBindings(READERS));
    patch("other", "{\"description\": \"new\"}");
    sql("TRUNCATE TABLE d.other; ALTER TABLE d.other ADD COLUMN v STRING");
    sql("CREATE SNAPSHOT TABLE d.s CLONE d.other");
    assertThat(policy("other").getBindings()).isEqualTo(READERS);
    assertThat(policy("s").getBindings()).isNull();

    sql("CREATE OR REPLACE TABLE d.other (id INT64)");

    assertThat(policy("other").getBindings()).isNull();
  }

  @Test
  void aStaleEtagAMissingTableAndADeniedMethodAreRefused() throws IOException {
    Policy stale = policy("t");
    setPolicy("t", new Policy().setBindings(READERS));

    assertThat(statusOf(() -> setPolicy("t", stale))).isEqualTo(409);
    assertThat(statusOf(() -> policy("none"))).isEqualTo(404);
    try (var unused = server.faults().denyMethod("tables.getIamPolicy")) {
      assertThat(statusOf(() -> policy("t"))).isEqualTo(403);
    }
  }
}
