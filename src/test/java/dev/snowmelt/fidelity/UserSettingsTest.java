package dev.snowmelt.fidelity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Counter;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The Snowflake user's settings decide what a view means, and nothing else. */
class UserSettingsTest extends Scenario {
  private static final Map<String, String> SETTINGS =
      Map.of(
          "TIMEZONE", "'Asia/Tokyo'",
          "DATE_INPUT_FORMAT", "'DD/MM/YYYY'",
          "TIME_INPUT_FORMAT", "'HH24.MI'",
          "TIMESTAMP_INPUT_FORMAT", "'DD/MM/YYYY HH24:MI'",
          "DATE_OUTPUT_FORMAT", "'DD.MM.YYYY'",
          "TIMESTAMP_OUTPUT_FORMAT", "'DY'",
          "TIMESTAMP_TYPE_MAPPING", "'TIMESTAMP_LTZ'",
          "USE_CACHED_RESULT", "FALSE");

  private void changeSettings() {
    SETTINGS.forEach((name, value) -> source("ALTER USER snowmelt SET " + name + " = " + value));
  }

  @AfterEach
  void restoreSettings() {
    source("ALTER USER snowmelt UNSET " + String.join(", ", SETTINGS.keySet()));
  }

  @Test
  void aTablesVersionAndItsChangesAreFoundUnderAnySettings() {
    start();
    changeSettings();
    source("INSERT INTO t VALUES (3, 'c')");

    run().moved("T", "INCREMENTAL");
    run("action", "check");
  }

  @Test
  void aViewIsReadAsItsUserSeesItAndFilteredAsConfigured() {
    source(
        "CREATE TABLE base AS SELECT '2025-03-01 20:00:00 +00:00'::TIMESTAMP_LTZ z",
        "CREATE VIEW t AS SELECT z::DATE d, z::DATE::VARCHAR s, z::TIME c, z::TIMESTAMP_NTZ n, z FROM base");
    String where =
        """
        {'originalName': 'T', 'where': [{'column': 'D', 'in': ['2025-03-02']}, {'column': 'C', 'in': ['05:00']},
          {'column': 'N', 'in': ['2025-03-02T05:00']}, {'column': 'Z', 'in': ['2025-03-01T20:00']}]}""";
    configure(
        "table_name_patterns",
        "t",
        "type_mapping",
        "NATIVE",
        "custom_schema_file_path",
        schemaFile(where));
    changeSettings();

    run();

    assertThat(rows("T"))
        .containsExactly("2025-03-02|02.03.2025|05:00|2025-03-02T05:00:00Z|2025-03-01T20:00:00Z");
    assertThat(cost(Counter.WAREHOUSE_STATEMENTS, this::run)).isZero();
  }

  @Test
  void aDateInsideAVariantHasOneTextInTablesAndOneHashEverywhere() {
    source(
        "CREATE TABLE t(clear VARIANT, secret VARIANT)",
        "INSERT INTO t SELECT '2025-03-01'::DATE::VARIANT, '2025-03-01'::DATE::VARIANT",
        "CREATE VIEW w AS SELECT TO_DATE('2025-03-01', 'YYYY-MM-DD')::VARIANT secret");
    configure("hash_columns", List.of("*.SECRET"), "hash_salt_file", saltFile("pepper"));
    changeSettings();

    run();

    String hash = Hashing.sha256().hashString("pepper\"2025-03-01\"", UTF_8).toString();
    assertThat(rows("T")).containsExactly("\"2025-03-01\"|" + hash);
    assertThat(rows("W")).containsExactly(hash);
  }
}
