package dev.snowmelt.safety;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A protected table does not shed its protection under another name. */
class ProtectedCopyTest extends Scenario {
  private static final String FILTER =
      "{'originalName': '%s', 'where': [{'column': 'REGION', 'in': ['EU']}]}";
  private static final String COLUMNS =
      "(id INT, region VARCHAR, ssn VARCHAR) CHANGE_TRACKING = TRUE";

  /** The ways to protect a table, each with the words by which an error names it. */
  enum Rule {
    EXCLUDED("named like the protected column T.ssn"),
    HASHED("named like the protected column T.ssn"),
    TAGGED("has a policy tag in T"),
    FILTERED("which has a filter");

    private final String words;

    Rule(String words) {
      this.words = words;
    }
  }

  private void create() {
    source(
        "CREATE TABLE t" + COLUMNS,
        "INSERT INTO t VALUES (1, 'EU', '123-45'), (2, 'US', '678-90')");
  }

  private void protect(Rule rule, String... tables) {
    List<String> columns = Stream.of(tables).map(table -> table + ".ssn").toList();
    switch (rule) {
      case EXCLUDED -> configure("exclude_columns", columns);
      case HASHED -> configure("hash_columns", columns, "hash_salt_file", saltFile("pepper"));
      case TAGGED -> configure();
      case FILTERED ->
          configure(
              "custom_schema_file_path",
              schemaFile(Stream.of(tables).map(FILTER::formatted).toArray(String[]::new)));
    }
  }

  private void startProtected(Rule rule) {
    create();
    protect(rule, "t");
    run();
    if (rule == Rule.TAGGED) {
      tagColumn(2);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aCloneACopyAndAViewStopWhateverIsAsked(Rule rule) {
    startProtected(rule);
    source(
        "CREATE TABLE cloned CLONE t",
        "CREATE TABLE wider AS SELECT ssn, 5 n, region, id FROM t",
        "CREATE VIEW viewed AS SELECT ssn AS \"s_s n\", region FROM t");
    List<String> copies = List.of("CLONED", "WIDER", "VIEWED");

    for (Answer answer :
        List.of(call("action", "plan"), call(), call("full", true, "tables", copies), call())) {
      copies.forEach(copy -> answer.failed(copy, "UNPROTECTED_COPY", rule.words));
    }
    assertThat(bigQuery.tableIds(id)).containsExactly("T");
  }

  @ParameterizedTest
  @EnumSource(names = {"TAGGED", "FILTERED"})
  void aRenamedTableStaysStoppedAfterItsOriginalIsForgotten(Rule rule) {
    startProtected(rule);
    source("ALTER TABLE t RENAME TO people");
    call().failed("PEOPLE", "UNPROTECTED_COPY", rule.words);

    loseState();
    source("ALTER TABLE people RENAME TO persons");
    call().failed("PERSONS", "UNPROTECTED_COPY", rule.words);
    assertThat(bigQuery.tableIds(id)).containsExactly("T");
  }

  @Test
  void planAndCheckAdviseOnOneNameAtATimeAndProtectFirst() {
    create();
    source(
        "CREATE TABLE a CLONE t",
        "CREATE TABLE b AS SELECT 1 ssn, 'x' id",
        "CREATE TABLE c(ssn INT)");
    String filter = FILTER.formatted("t");
    configure(
        "exclude_columns",
        List.of("T.SSN", "T.ID"),
        "allow_columns",
        List.of("C.SSN"),
        "custom_schema_file_path",
        schemaFile(filter));
    String advice =
        "To withhold it, add to exclude_columns or hash_columns: %1$s. To copy it as it is, add to allow_columns: %1$s.";
    String[] lines = {
      advice.formatted("\"A.SSN\", \"B.SSN\""),
      "{\"originalName\": \"A\", \"where\": []}",
      advice.formatted("\"A.ID\", \"B.ID\"")
    };

    assertThat(call("action", "plan").notes()).contains(lines);
    assertThat(call("action", "check").findings("WARNING")).contains(lines);
    call()
        .failed(
            "B", "UNPROTECTED_COPY", advice.formatted("\"B.SSN\""), advice.formatted("\"B.ID\""));

    configure(
        "exclude_columns",
        List.of("T.SSN"),
        "allow_columns",
        List.of("*.ssn", "GONE.SSN"),
        "custom_schema_file_path",
        schemaFile(filter, lines[1]));
    run();
    assertThat(rows("A")).contains("2|US|678-90");
    assertThat(rows("T")).as("a rule wins over an allowance").containsExactly("1|EU");
  }

  @ParameterizedTest
  @EnumSource(names = {"EXCLUDED", "HASHED", "FILTERED"})
  void aTableThatWasCopiedBeforeTheRuleStopsEvenWhileItIsIdle(Rule rule) {
    create();
    source("CREATE TABLE backup CLONE t");
    configure();
    run();

    protect(rule, "t");
    call().failed("BACKUP", "UNPROTECTED_COPY", rule.words);
  }

  @Test
  void aBatchThatWasUnderWayBeforeTheRuleIsDropped() {
    create();
    source("CREATE TABLE backup CLONE t");
    configure();
    sandbox.traffic().setLatency(Duration.ZERO, Duration.ofSeconds(3));
    try {
      call("maxSeconds", 2).is(202);
    } finally {
      sandbox.traffic().setLatency(Duration.ZERO, Duration.ZERO);
    }

    protect(Rule.EXCLUDED, "t");
    call().failed("BACKUP", "UNPROTECTED_COPY");
    assertThat(bigQuery.tableIds(id)).containsExactly("T");
  }

  @ParameterizedTest
  @EnumSource(names = {"EXCLUDED", "HASHED"})
  void anotherColumnsRenameStopsNothingAndHidesNoRenameOfTheProtectedOne(Rule rule) {
    startProtected(rule);
    source("ALTER TABLE t RENAME COLUMN region TO area");
    run("full", true);

    source(
        "ALTER TABLE t RENAME COLUMN area TO zone",
        "ALTER TABLE t RENAME COLUMN ssn TO social",
        "ALTER TABLE t ADD COLUMN ssn VARCHAR");
    call("full", true).failed("T", "UNPROTECTED_COPY", "SOCIAL");
  }

  @Test
  void aProtectedColumnThatIsRenamedStopsItsTableWhateverIsAsked() {
    startProtected(Rule.EXCLUDED);
    source("ALTER TABLE t RENAME COLUMN ssn TO social");
    call("full", true, "tables", List.of("T")).failed("T", "UNPROTECTED_COPY", "SOCIAL", "renamed");

    source("ALTER TABLE t ADD COLUMN ssn VARCHAR");
    call("full", true, "tables", List.of("T")).failed("T", "UNPROTECTED_COPY", "SOCIAL", "renamed");
  }

  @ParameterizedTest
  @EnumSource(names = {"EXCLUDED", "HASHED", "FILTERED"})
  void aCloneGoesOnOnceItHasTheSameRule(Rule rule) {
    create();
    source("CREATE TABLE cloned CLONE t");
    protect(rule, "t");
    call().failed("CLONED", "UNPROTECTED_COPY", rule.words);

    protect(rule, "t", "cloned");

    run().moved("CLONED", "FULL FIRST_RUN");
    assertThat(rows("CLONED"))
        .containsExactlyInAnyOrderElementsOf(rows("T"))
        .noneMatch(row -> row.contains("678-90"));
  }

  @ParameterizedTest
  @EnumSource(names = {"EXCLUDED", "HASHED", "FILTERED"})
  void aSwapDoesNotCarryTheRowsToAnUnprotectedDestination(Rule rule) {
    startProtected(rule);
    source("CREATE TABLE staging(other INT)");
    run();

    source("ALTER TABLE t SWAP WITH staging");

    call().failed("STAGING", "UNPROTECTED_COPY", rule.words);
    call().failed("STAGING", "UNPROTECTED_COPY", rule.words);
    assertThat(rows("STAGING")).isEmpty();
  }

  @Test
  void aTableThatDbtSetsAsideIsSkippedAndIsStoppedIfAPatternNamesIt() {
    startProtected(Rule.EXCLUDED);
    source(
        "CREATE TABLE t__dbt_tmp CLONE t",
        "ALTER TABLE t RENAME TO \"t__dbt_backup\"",
        "ALTER TABLE t__dbt_tmp RENAME TO t");
    assertThat(run().tables()).containsExactly("T");

    configure("exclude_columns", List.of("T.SSN"), "table_name_patterns", "t;t__dbt_backup");

    call().failed("t__dbt_backup", "UNPROTECTED_COPY", "SSN");
  }

  @Test
  void aCloneOfAProtectedTableOutsideThePatternsStops() {
    create();
    source("CREATE TABLE cloned CLONE t");
    configure("exclude_columns", List.of("T.SSN"), "table_name_patterns", "cloned");

    call().failed("CLONED", "UNPROTECTED_COPY", "SSN");
  }

  @Test
  void aTableThatSharesOnlySomeColumnsIsCopied() {
    startProtected(Rule.EXCLUDED);
    source("CREATE TABLE regions AS SELECT id, region FROM t");

    run().moved("REGIONS", "FULL FIRST_RUN");
  }

  @Test
  void aProtectedViewThatIsBrokenStopsNoOtherTable() {
    create();
    source("CREATE VIEW v AS SELECT ssn, id FROM t", "DROP TABLE t", "CREATE TABLE other(a INT)");
    configure("exclude_columns", List.of("V.SSN"));

    call().is(500).moved("OTHER", "FULL FIRST_RUN");
  }

  @ParameterizedTest
  @EnumSource(names = {"EXCLUDED", "HASHED", "FILTERED"})
  void aNewTableThatDiffersOnlyInCaseDoesNotTakeTheRuleAway(Rule rule) {
    startProtected(rule);
    source("CREATE TABLE \"t\"(a INT, b INT, c INT, region VARCHAR, ssn VARCHAR)");

    call().failed("T", "UNPROTECTED_COPY");

    assertThat(rows("T")).noneMatch(row -> row.contains("678-90"));
  }

  @Test
  void aNewColumnThatDiffersOnlyInCaseDoesNotTakeTheRuleAway() {
    startProtected(Rule.EXCLUDED);
    source("ALTER TABLE t ADD COLUMN \"ssn\" VARCHAR");

    call().failed("T", "UNPROTECTED_COPY", "column SSN");
  }

  @ParameterizedTest
  @ValueSource(strings = {"*.ssn", "*.*.SSN"})
  void aRuleForEveryTableCoversEveryColumnThatIsAlike(String entry) {
    create();
    configure("exclude_columns", List.of(entry));
    run();
    source("CREATE TABLE people AS SELECT id, region, ssn AS \"S-s_n\" FROM t");

    assertThat(run().notes()).isEmpty();

    assertThat(rows("PEOPLE")).containsExactlyInAnyOrder("1|EU", "2|US");
  }

  @Test
  void aRuleForEveryTableThatMatchesNoColumnStopsOnlyWhatItMayBeATypoFor() {
    create();
    source("CREATE TABLE other(id INT)");
    configure("exclude_columns", List.of("*.SNN", "*.PASSWORD"));

    Answer answer = call();
    answer.failed("T", "UNPROTECTED_COPY", "SSN", "*.SNN");
    answer.moved("OTHER", "FULL FIRST_RUN");
    assertThat(answer.notes()).contains("*.PASSWORD matches no column of any table.");

    source("ALTER TABLE other ADD COLUMN snn INT");
    run().moved("T", "FULL FIRST_RUN");
  }

  @Test
  void aNameWithARulesWordsStopsUntilAStarCoversIt() {
    source(
        "CREATE TABLE raw AS SELECT 1 id, 'a@x' email, TRUE email_verified, 5 pay",
        "CREATE VIEW stg AS SELECT id, email AS customer_email, pay * 12 AS yearly_pay FROM raw");
    configure("exclude_columns", List.of("*.EMAIL", "*.PAY"));
    Answer answer = call();
    answer.failed("STG", "UNPROTECTED_COPY", "CUSTOMER_EMAIL", "YEARLY_PAY");
    answer.moved("RAW", "FULL FIRST_RUN");

    configure("exclude_columns", List.of("*.*EMAIL", "*.PAY", "STG.*_PAY"));
    run();

    assertThat(rows("STG")).containsExactly("1");
  }

  @Test
  void aStarThatMatchesNoColumnOfItsTableIsRefused() {
    create();
    configure("exclude_columns", List.of("T.*SNN*"));

    call().failed("T", "INVALID_CONFIG", "T.*SNN*");
  }

  @Test
  void aProtectedColumnCannotTakeTheNameOfADroppedOne() {
    startProtected(Rule.HASHED);
    source("ALTER TABLE t DROP COLUMN region", "ALTER TABLE t RENAME COLUMN ssn TO region");

    call("full", true).failed("T", "UNPROTECTED_COPY", "REGION");
  }

  @Test
  void viewsOfAFilteredTableStopWithoutTheFiltersColumn() {
    startProtected(Rule.FILTERED);
    source(
        "CREATE VIEW stg AS SELECT id FROM t",
        "CREATE VIEW mart AS SELECT id FROM stg",
        "CREATE SECURE VIEW hidden AS SELECT 1 n",
        "CREATE VIEW apart AS SELECT 1 n");

    Answer answer = call();

    answer.failed("STG", "UNPROTECTED_COPY", "names T in its definition");
    answer.failed("MART", "UNPROTECTED_COPY", "names STG in its definition");
    answer.failed("HIDDEN", "UNPROTECTED_COPY", "hides its definition");
    answer.moved("APART", "FULL FIRST_RUN");
  }

  @Test
  void forgetReleasesNoRenamedColumnEvenBeforeARunHasSeenIt() {
    create();
    configure("exclude_columns", List.of("*.SSN"), "on_schema_change", "EVOLVE");
    run();
    source("ALTER TABLE t RENAME COLUMN ssn TO social");

    for (int i = 0; i < 2; i++) {
      run("action", "forget", "tables", List.of("T"));
      call().failed("T", "UNPROTECTED_COPY", "SOCIAL");
    }

    configure("exclude_columns", List.of("*.SSN", "T.SOCIAL"));
    run().moved("T", "FULL FIRST_RUN");
    assertThat(rows("T")).containsExactlyInAnyOrder("1|EU", "2|US");
  }

  @ParameterizedTest
  @EnumSource(names = {"EXCLUDED", "HASHED", "FILTERED"})
  void forgettingADroppedTableReleasesNoOtherAndKeepsItsRuleValid(Rule rule) {
    create();
    source("CREATE TABLE backup CLONE t");
    configure();
    run();
    protect(rule, "t");
    call().failed("BACKUP", "UNPROTECTED_COPY");
    source("DROP TABLE t");

    assertThat(run("action", "forget", "tables", List.of("T")).notes()).isEmpty();

    for (int i = 0; i < 2; i++) {
      Answer answer = call();
      answer.failed("BACKUP", "UNPROTECTED_COPY", rule.words);
      assertThat(answer.tables()).containsExactly("BACKUP");
      advance(Duration.ofDays(31));
    }
    assertThat(request("GET", "/transfers/" + id, "", Map.of()).body())
        .contains("\"BACKUP\"")
        .doesNotContain("\"T\"");
  }

  @Test
  void aProtectedTableThatComesBackAfterAMonthIsStillKnown() {
    source(
        "CREATE TABLE t(id INT, email VARCHAR) CHANGE_TRACKING = TRUE",
        "CREATE TABLE other(id INT) CHANGE_TRACKING = TRUE");
    configure("exclude_columns", List.of("*.EMAIL"), "on_missing_table", "KEEP");
    run();
    source("DROP TABLE t");
    run();
    advance(Duration.ofDays(31));
    run();

    source("CREATE TABLE t CHANGE_TRACKING = TRUE AS SELECT 1 id, 'a@example.com' contact");

    assertThat(call().table("T").path("state").asText()).isEqualTo("FAILED");
    assertThat(rows("T")).isEmpty();
  }

  @Test
  void neitherAFailedRequestForAFullCopyNorForgetAcceptsALaterColumn() {
    source("CREATE TABLE t(id INT PRIMARY KEY) CHANGE_TRACKING = TRUE", "INSERT INTO t VALUES (1)");
    configure("write_mode", "UPSERT");
    run();
    source("INSERT INTO t VALUES (1)");
    call("full", true).failed("T", "DUPLICATE_KEY");
    source("DELETE FROM t", "ALTER TABLE t ADD COLUMN ssn VARCHAR");

    call().failed("T", "SCHEMA_CHANGED", "SSN");
    run("action", "forget", "tables", List.of("T"));
    call().failed("T", "SCHEMA_CHANGED", "SSN");

    run("full", true).moved("T", "FULL REQUESTED");
  }

  @Test
  void removingARuleLetsItsColumnThrough() {
    startProtected(Rule.EXCLUDED);
    configure();

    run().moved("T", "FULL CONFIG_CHANGED");

    assertThat(rows("T")).contains("1|EU|123-45");
  }
}
