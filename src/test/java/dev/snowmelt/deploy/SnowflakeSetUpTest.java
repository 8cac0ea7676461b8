package dev.snowmelt.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.snowmelt.sandbox.Sandbox;
import dev.snowmelt.sandbox.client.SnowflakeClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnowflakeSetUpTest {
  @Test
  void printsWorkingStatementsForTheTablesThatLackTracking(@TempDir Path dir) throws Exception {
    String script = Files.readString(Path.of("deploy/snowflake.sql")).replaceAll("(?m)^--.*\n", "");
    try (Sandbox sandbox = Sandbox.start(dir)) {
      SnowflakeClient snowflake = sandbox.snowflakeClient();
      snowflake.execute(
          "CREATE DATABASE my_db",
          "CREATE TABLE my_db.public.tracked (id INT) CHANGE_TRACKING = TRUE",
          "CREATE TABLE my_db.public.\"a\"\"b\" (id INT)");

      List<String> printed = alterStatements(snowflake, script);
      assertThat(printed)
          .containsExactly(
              "ALTER TABLE \"MY_DB\".\"PUBLIC\".\"a\"\"b\" SET CHANGE_TRACKING = TRUE;");
      snowflake.execute(printed.get(0));
      assertThat(alterStatements(snowflake, script)).isEmpty();
    }
  }

  @Test
  void theRoleCanReadSchemasThatAreCreatedLater(@TempDir Path dir) throws Exception {
    String script = Files.readString(Path.of("deploy/snowflake.sql")).replaceAll("(?m)^--.*\n", "");
    try (Sandbox sandbox = Sandbox.start(dir)) {
      SnowflakeClient snowflake = sandbox.snowflakeClient();
      snowflake.execute("CREATE DATABASE my_db");
      assertThat(alterStatements(snowflake, script)).isEmpty();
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

  private static List<String> alterStatements(SnowflakeClient snowflake, String script) {
    return Splitter.on(";\n")
        .trimResults()
        .omitEmptyStrings()
        .splitToStream(script)
        .flatMap(statement -> snowflake.query(statement).lines().stream())
        .filter(line -> line.startsWith("ALTER"))
        .toList();
  }
}
