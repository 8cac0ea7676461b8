package dev.snowmelt.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.sandbox.Sandbox;
import dev.snowmelt.sandbox.client.SnowflakeClient;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnowflakeSetUpTest {
  private static final Path SCRIPT = Path.of("deploy/snowflake.sql");

  @Test
  void printsWorkingStatementsForTheTablesThatLackTracking(@TempDir Path dir) throws Exception {
    try (Sandbox sandbox = Sandbox.start(dir)) {
      SnowflakeClient snowflake = sandbox.snowflakeClient();
      snowflake.execute(
          "CREATE DATABASE my_db",
          "CREATE TABLE my_db.public.tracked (id INT) CHANGE_TRACKING = TRUE",
          "CREATE TABLE my_db.public.\"a\"\"b\" (id INT)");

      List<String> printed = Worksheet.run(snowflake, SCRIPT);
      assertThat(printed)
          .containsExactly(
              "ALTER TABLE \"MY_DB\".\"PUBLIC\".\"a\"\"b\" SET CHANGE_TRACKING = TRUE;");
      snowflake.execute(printed.get(0));
      assertThat(Worksheet.run(snowflake, SCRIPT)).isEmpty();
    }
  }

  @Test
  void theRoleCanReadSchemasThatAreCreatedLater(@TempDir Path dir) throws Exception {
    try (Sandbox sandbox = Sandbox.start(dir)) {
      SnowflakeClient snowflake = sandbox.snowflakeClient();
      snowflake.execute("CREATE DATABASE my_db");
      assertThat(Worksheet.run(snowflake, SCRIPT)).isEmpty();
      snowflake.execute(
          "CREATE SCHEMA my_db.later",
          "CREATE TABLE my_db.later.t (id INT)",
          "INSERT INTO my_db.later.t VALUES (7)",
          "GRANT ROLE SNOWMELT TO USER ADMIN",
          "USE ROLE SNOWMELT",
          "USE WAREHOUSE SNOWMELT");

      assertThat(snowflake.query("SELECT id FROM my_db.later.t").lines()).containsExactly("7");
    }
  }

  @Test
  void aSchemasOwnFutureGrantsHideNothingFromTheRoleAndOtherRolesKeepTheirs(@TempDir Path dir)
      throws Exception {
    String marts = "my_db.\"it's \"\"marts\"\" $$\"";
    try (Sandbox sandbox = Sandbox.start(dir)) {
      SnowflakeClient snowflake = sandbox.snowflakeClient();
      snowflake.execute(
          "CREATE DATABASE my_db",
          "CREATE SCHEMA " + marts,
          "CREATE ROLE analyst",
          "CREATE ROLE finance",
          "GRANT USAGE ON DATABASE my_db TO ROLE analyst",
          "GRANT USAGE ON ALL SCHEMAS IN DATABASE my_db TO ROLE analyst",
          "GRANT SELECT ON FUTURE TABLES IN DATABASE my_db TO ROLE analyst",
          "GRANT SELECT ON FUTURE VIEWS IN DATABASE my_db TO ROLE analyst",
          "GRANT SELECT ON FUTURE TABLES IN SCHEMA " + marts + " TO ROLE finance");

      Worksheet.run(snowflake, SCRIPT);
      Worksheet.run(snowflake, SCRIPT);
      snowflake.execute(
          "CREATE TABLE " + marts + ".rebuilt (id INT)",
          "CREATE VIEW " + marts + ".v AS SELECT 1 id",
          "CREATE TABLE my_db.public.plain (id INT)");

      assertThat(seenBy(snowflake, "SNOWMELT")).containsExactlyInAnyOrder("REBUILT", "V", "PLAIN");
      assertThat(seenBy(snowflake, "ANALYST")).containsExactlyInAnyOrder("V", "PLAIN");
    }
  }

  @Test
  void anIntegrationThatExistsKeepsItsLocations(@TempDir Path dir) throws Exception {
    try (Sandbox sandbox = Sandbox.start(dir)) {
      SnowflakeClient snowflake = sandbox.snowflakeClient();
      snowflake.execute(
          "CREATE DATABASE my_db",
          "CREATE STORAGE INTEGRATION SNOWMELT_GCS TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'GCS'"
              + " ENABLED = TRUE STORAGE_ALLOWED_LOCATIONS = ('gcs://another/')");
      Worksheet.run(snowflake, SCRIPT);
      assertThat(snowflake.query("DESC INTEGRATION SNOWMELT_GCS").lines())
          .anyMatch(line -> line.contains("gcs://another/"));
    }
  }

  private static List<String> seenBy(SnowflakeClient snowflake, String role) {
    snowflake.execute(
        "USE ROLE ACCOUNTADMIN",
        "GRANT ROLE " + role + " TO USER ADMIN",
        "GRANT USAGE ON WAREHOUSE SNOWMELT TO ROLE " + role,
        "USE ROLE " + role);
    List<String> names = new ArrayList<>();
    for (String kind : List.of("TABLES", "VIEWS")) {
      snowflake.execute("SHOW " + kind + " IN DATABASE my_db");
      names.addAll(
          snowflake
              .query(
                  "SELECT \"name\" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))"
                      + " WHERE \"schema_name\" <> 'INFORMATION_SCHEMA'")
              .lines());
    }
    return names;
  }
}
