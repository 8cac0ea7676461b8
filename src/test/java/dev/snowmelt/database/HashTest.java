package dev.snowmelt.database;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Counter;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Hashed columns, and the rows that still hold their clear values. */
class HashTest extends Scenario {
  private static final String SALT = "pep'per \\ é 0123456789";

  private static String hash(String text) {
    return Hashing.sha256().hashString(SALT + text, UTF_8).toString();
  }

  private void hashing(String column, Object... params) {
    configure(
        ArrayUtils.addAll(
            params, "hash_columns", List.of(column), "hash_salt_file", saltFile(SALT)));
  }

  private void startHashing(String column, Object... params) {
    start(
        ArrayUtils.addAll(
            params, "hash_columns", List.of(column), "hash_salt_file", saltFile(SALT)));
  }

  @Test
  void aValueOfEachTypeIsHashedAsItsTextAndNullStaysNull() {
    List<List<String>> values =
        """
        'é😀'                                       | é😀
        ''                                          |
        COLLATE('Aa', 'en-ci')                      | Aa
        -10.5::NUMBER(12,4)                         | -10.5000
        1.5::FLOAT                                  | 1.5
        TRUE                                        | true
        TO_BINARY('00FF', 'HEX')                    | AP8=
        '2026-03-01'::DATE                          | 2026-03-01
        '10:00:00.123456789'::TIME                  | 10:00:00.123456789
        '2026-03-01 10:00:00'::TIMESTAMP_NTZ        | 2026-03-01 10:00:00.000000000
        '2026-03-01 10:00:00 +01:00'::TIMESTAMP_LTZ | 2026-03-01 09:00:00.000000000 +00:00
        '2026-03-01 10:00:00 +05:30'::TIMESTAMP_TZ  | 2026-03-01 10:00:00.000000000 +05:30
        PARSE_JSON('{"a": 1}')                      | {"a":1}
        TO_GEOGRAPHY('POINT(1 2)')                  | POINT(1 2)
        '1.25'::DECFLOAT                            | 1.25
        '0a000000-0000-4000-8000-000000000000'::UUID | 0a000000-0000-4000-8000-000000000000
        [1, 2]::VECTOR(INT, 2)                      | [1,2]
        """
            .lines()
            .map(Splitter.on('|').trimResults()::splitToList)
            .toList();
    for (int i = 0; i < values.size(); i++) {
      source(
          "CREATE TABLE t%s AS SELECT 1 id, %s x".formatted(i, values.get(i).get(0)),
          "INSERT INTO t%s(id) VALUES (2)".formatted(i));
    }
    hashing("*.X", "write_mode", "MIRROR", "type_mapping", "NATIVE");

    run();

    for (int i = 0; i < values.size(); i++) {
      assertThat(rows("T" + i))
          .as(values.get(i).get(0))
          .containsExactlyInAnyOrder("1|" + hash(values.get(i).get(1)), "2|NULL");
      assertThat(columns("T" + i)).endsWith("X STRING");
    }
    assertVerified();
  }

  @ParameterizedTest
  @ValueSource(strings = {"UPSERT", "MIRROR", "HISTORY"})
  void aHashedKeyStillFindsItsRow(String mode) {
    startHashing("T.ID", "write_mode", mode);
    source("UPDATE t SET v = 'x' WHERE id = 1", "DELETE FROM t WHERE id = 2");

    run().moved("T", "INCREMENTAL");

    assertThat(rows("T")).anyMatch(row -> row.startsWith(hash("1") + "|x"));
    assertVerified();
  }

  @Test
  void aFilterComparesTheClearValueOfAHashedColumn() {
    startHashing(
        "T.V",
        "custom_schema_file_path",
        schemaFile("{'originalName': 'T', 'where': [{'column': 'V', 'in': ['b']}]}"));

    assertThat(rows("T")).containsExactly("2|" + hash("b"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"INCREMENTAL", "FULL"})
  void anotherSaltCopiesTheTablesThatHaveHashes(String ingestion) {
    source("CREATE TABLE plain AS SELECT 1 a");
    startHashing("*.V", "write_mode", "MIRROR", "ingestion_mode", ingestion);
    saltFile("other");
    assertThat(run("action", "verify").table("T").at("/verification/verdict").asText())
        .isEqualTo("NOT_COMPARED");

    assertThat(cost(Counter.UNLOADS, this::run)).isEqualTo(1);

    assertThat(rows("T")).hasSize(2).doesNotContain("1|" + hash("a"));
    assertVerified();
  }

  @Test
  void aNewColumnThatARuleCoversIsHashedAndARenamedOneStopsTheTable() {
    startHashing("*.EMAIL", "write_mode", "UPSERT", "on_schema_change", "EVOLVE");
    source("ALTER TABLE t ADD COLUMN email VARCHAR", "UPDATE t SET email = 'e' WHERE id = 1");
    run().moved("T", "INCREMENTAL");
    assertThat(rows("T")).contains("1|a|" + hash("e"));

    source("ALTER TABLE t RENAME COLUMN email TO mail");

    call().failed("T", "UNPROTECTED_COPY", "EMAIL, renamed", "hash_columns");
  }

  @Test
  void theSaltIsInNoStatementAndCheckTriesIt() throws IOException {
    String salt = "pepper-of-" + id;
    source("CREATE TABLE t AS SELECT 1 id, 'a' v");
    configure(
        "write_mode", "MIRROR", "hash_columns", List.of("*.V"), "hash_salt_file", saltFile(salt));
    run();
    assertVerified();

    assertThat(call("action", "check").findings("OK"))
        .contains("the salt that was sent at sign-in");
    assertThat(Files.readString(sandbox.dir().resolve("snowflake-statements.jsonl")))
        .contains("$SALT_")
        .doesNotContain(salt);

    sandbox.snowflake().failNext("SALT_", 2211, "Session variable does not exist");
    assertThat(call("action", "check").findings("ERROR"))
        .contains("Not confirmed: An unload hashes");
  }

  @Test
  void theSaltIsInNoAnswerLogOrDocumentEvenWhenAnErrorQuotesIt() {
    startHashing("T.V", "write_mode", "UPSERT");
    source("UPDATE t SET v = 'x'");
    sandbox.snowflake().failNext("SHA2", 1003, "Numeric value '" + SALT + "' is not recognized");

    List<Object> said =
        List.of(
            call().failed("T", "SNOWFLAKE_ERROR", "(salt)"),
            sandbox.firestore().documents("snowmelt_transfers/" + id),
            run(),
            run("action", "plan"),
            run("action", "check"),
            run("action", "verify"),
            request("GET", "/transfers/" + id, "", Map.of()).body(),
            stack.log(),
            sandbox.bigQuery().jobs());

    assertThat(said).noneMatch(text -> text.toString().contains("é 0123456789"));
  }

  @Test
  void aSaltFileThatIsEmptyOrMissingRefusesTheCall() {
    source("CREATE TABLE t AS SELECT 'a' v", "CREATE TABLE plain AS SELECT 1 a");
    configure("hash_columns", List.of("T.V"), "hash_salt_file", saltFile(" "));
    call().refused(400, "INVALID_CONFIG", "hash_salt_file names an empty file", "openssl rand");
    configure("hash_columns", List.of("T.V"), "hash_salt_file", saltFile(SALT) + ".gone");
    call().refused(400, "INVALID_CONFIG", "hash_salt_file names no readable");

    assertThat(call("action", "check").is(500).findings("ERROR")).contains("hash_salt_file");
    assertThat(bigQuery.tableIds(id)).isEmpty();
  }

  @Test
  void aHashedColumnTakesNoOtherType() {
    source("CREATE TABLE t(id INT)");
    hashing(
        "T.ID",
        "custom_schema_file_path",
        schemaFile("{'originalName': 'T', 'columns': [{'originalName': 'ID', 'type': 'INT64'}]}"));

    call().failed("T", "INVALID_CONFIG", "remove its type");
  }

  @Test
  void aNewRuleNamesTheSnapshotsWithClearValuesUntilTheyAreDropped() {
    start();
    source("INSERT INTO t VALUES (3, 'c')");
    run();
    String first = run("full", true).table("T").path("preservedAs").asText();
    source("INSERT INTO t VALUES (4, 'd')");
    run();
    hashing("T.V");
    assertThat(run("action", "check").findings("WARNING")).contains("hashed column V", first);

    JsonNode entry = run().moved("T", "FULL CONFIG_CHANGED");

    String second = entry.path("preservedAs").asText();
    assertThat(entry.path("notes").toString()).contains("hashed column V", first, second);
    destination("DROP SNAPSHOT TABLE DS." + first);
    assertThat(run("action", "check").findings("WARNING")).contains(second).doesNotContain(first);
    destination("DROP SNAPSHOT TABLE DS." + second);
    assertThat(run("action", "check").findings("WARNING")).doesNotContain("clear values");
  }

  @Test
  void aSnapshotFromBeforeTheStateWasLostIsNamedToo() {
    start("write_mode", "UPSERT");
    loseState();
    String early = run().table("T").path("preservedAs").asText();
    loseState();
    run();
    run().moved("T", "UNCHANGED");
    hashing("T.V", "write_mode", "UPSERT");

    assertThat(run().table("T").path("notes").toString()).contains(early);
  }

  @Test
  void aNewRuleNamesTheHistoryWithClearValues() {
    start("write_mode", "HISTORY");
    hashing("T.V", "write_mode", "HISTORY");

    assertThat(run().moved("T", "FULL CONFIG_CHANGED").path("notes").toString())
        .contains("hashed column V", "[T]");

    assertThat(run("action", "check").findings("WARNING")).contains("hashed column V", "HISTORY");
    assertVerified();
  }

  @Test
  void theWarningFollowsAHistorysVersionsIntoItsSnapshot() {
    start("write_mode", "HISTORY");
    hashing("T.V", "write_mode", "HISTORY");
    run();
    hashing("T.V", "write_mode", "MIRROR");

    JsonNode entry = run().table("T");

    assertThat(entry.path("notes").toString())
        .contains("[" + entry.path("preservedAs").asText() + "]");
  }

  @Test
  void aNewRuleOnAPureCopyLeavesNoClearValueAndNoWarning() {
    start("write_mode", "UPSERT");
    hashing("T.V", "write_mode", "UPSERT");

    assertThat(run().moved("T", "FULL CONFIG_CHANGED").has("notes")).isFalse();

    assertThat(bigQuery.tableIds(id)).containsExactly("T");
    assertThat(rows("T")).containsExactlyInAnyOrder("1|" + hash("a"), "2|" + hash("b"));
  }
}
