package dev.snowmelt;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.snowmelt.config.Call;
import dev.snowmelt.http.Response;
import dev.snowmelt.report.Report;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.TableTimes;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.TableId;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules of health and the run history, as JSON. */
@Tag("slow")
class StatusTest extends Scenario {
  private JsonNode status() {
    return Json.parse(request("GET", "/transfers/" + id, "", Map.of()).body());
  }

  private JsonNode table(String name) {
    return new Answer(200, status()).table(name);
  }

  private String health() {
    return status().path("health").asText();
  }

  private String health(String table) {
    return table(table).path("health").asText();
  }

  private String warnings() {
    return status().path("warnings").valueStream().map(JsonNode::asText).collect(joining("\n"));
  }

  private Answer get(String path) {
    Response response = request("GET", "/transfers/" + id + path, "", Map.of());
    return new Answer(response.status(), Json.parse(response.body()));
  }

  private void startWithTwoTables(Object... params) {
    source("CREATE TABLE u(id INT) CHANGE_TRACKING = TRUE");
    start(params);
  }

  private void failToSignIn() {
    configure("auth_mechanism", "PASSWORD", "password", "wrong");
    call().refused(500, "SIGN_IN_FAILED");
  }

  /** Stores a lease as a call does that then neither renews it nor gives it back. */
  private void takeLease(Set<String> waitingFor) {
    StateStore store = stack.wiring().services().stateStore();
    StateStore.StoredTransfer stored = store.transfer(id);
    var call =
        new TransferState.ActiveCall(
            "other", Call.Action.RUN, stored.now(), stored.now(), waitingFor);
    store.saveTransfer(id, stored.state().withCalls(List.of(call)), stored.revision(), List.of());
  }

  @Test
  void anIdleTableIsAsFreshAsTheLastRun() {
    start("write_mode", "UPSERT");
    run("action", "verify");
    advance(Duration.ofHours(2));
    assertThat(table("T").path("lagSeconds").asLong()).isBetween(7199L, 7300L);

    run();

    JsonNode table = table("T");
    assertThat(table.path("lagSeconds").asLong()).isLessThan(60);
    assertThat(table.path("retentionLeftSeconds").asLong()).isBetween(22 * 3600L - 100, 22 * 3600L);
    assertThat(List.of("health", "mode", "reason"))
        .map(field -> table.path(field).asText())
        .containsExactly("CURRENT", "FULL", "FIRST_RUN");
    assertThat(table.has("provenAt")).isTrue();
    assertThat(status().path("runs").findValuesAsText("action"))
        .containsExactly("RUN", "VERIFY", "RUN");
    assertThat(status().path("runs").findValuesAsText("compared")).containsExactly("0", "1", "0");
  }

  @Test
  void aFailingTableFallsBehindAndComesFirst() {
    source("CREATE TABLE a(id INT) CHANGE_TRACKING = TRUE");
    start();
    advance(Duration.ofHours(2));
    run();
    source("ALTER TABLE t ADD COLUMN w INT");
    advance(Duration.ofHours(1));
    call().is(500);

    JsonNode first = status().at("/tables/0");

    assertThat(first.at("/error/code").asText()).isEqualTo("SCHEMA_CHANGED");
    assertThat(first.path("lagSeconds").asLong()).isGreaterThanOrEqualTo(3599);
    run("tables", List.of("A"));
    assertThat(status().path("health").asText()).isEqualTo("FAILED");
    assertThat(request("GET", "/", "", Map.of("Accept", "text/html")).body())
        .contains("transfers/" + id, "1 failed</span>", "SCHEMA_CHANGED");
  }

  @Test
  void aBatchIsRunningOnlyWhileALiveCallHoldsItsLease() {
    start();
    source("INSERT INTO t VALUES (3, 'c')");
    var held = sandbox.bigQuery().faults().holdJobs(job -> job.toString().contains(id));
    try (held) {
      call("maxSeconds", 4).is(202);
    }
    assertThat(table("T").at("/batch/step").asText()).isEqualTo("loading");
    assertThat(table("T").at("/batch/rows").asInt()).isEqualTo(1);
    assertThat(List.of(health(), health("T"))).containsOnly("UNFINISHED");
    assertThat(warnings()).contains("ran out of time", "\"action\": \"resume\"");

    takeLease(Set.of(TableTimes.key(TableId.of("OTHER"))));
    assertThat(health("T")).isEqualTo("UNFINISHED");
    takeLease(Set.of());
    assertThat(List.of(health(), health("T"))).containsOnly("RUNNING");
    assertThat(warnings()).isEmpty();

    advance(TransferState.LEASE);
    assertThat(List.of(health(), health("T"))).containsOnly("UNFINISHED");
    assertThat(warnings()).contains("A call died");

    run("action", "resume");
    assertThat(health()).isEqualTo("CURRENT");
  }

  @Test
  void aNamedCallAfterALongPauseLeavesTheOtherTablesOverdue() {
    startWithTwoTables();
    advance(Duration.ofDays(5));

    run("tables", List.of("T"));

    assertThat(List.of(health("T"), health("U"), health()))
        .containsExactly("CURRENT", "OVERDUE", "OVERDUE");
    assertThat(status().path("lagSeconds").asLong()).isGreaterThanOrEqualTo(5 * 86_400L);
    assertThat(warnings()).contains("brought U up to date", "gcloud scheduler");
  }

  @Test
  void theOtherTablesBecomeOverdueWhenCallsStopAfterOneFailed() {
    startWithTwoTables();
    source("ALTER TABLE t ADD COLUMN w INT");
    call().is(500);

    advance(Duration.ofDays(2));

    assertThat(List.of(health("T"), health("U"))).containsExactly("FAILED", "OVERDUE");
  }

  @Test
  void tablesBecomeOverdueWhileSignInFails() {
    start();
    advance(Duration.ofDays(2));

    failToSignIn();

    assertThat(List.of(health(), health("T"))).containsExactly("FAILED", "OVERDUE");
    assertThat(warnings()).doesNotContain("gcloud scheduler");
    advance(Duration.ofDays(2));
    assertThat(warnings()).contains("No run has been started", "gcloud scheduler");
  }

  @Test
  void callsThatStopAreWarnedOfThoughEveryTableHasFailed() {
    start();
    source("ALTER TABLE t ADD COLUMN w INT");
    advance(Duration.ofDays(2));
    call().is(500);
    assertThat(warnings()).isEmpty();

    advance(Duration.ofDays(2));

    assertThat(health("T")).isEqualTo("FAILED");
    assertThat(warnings()).contains("No run has been started", "gcloud scheduler");
  }

  @Test
  void aPatternIsNotUnusedBecauseItsTableWasAlwaysPaused() {
    startWithTwoTables(
        "table_name_patterns",
        "T;U",
        "custom_schema_file_path",
        schemaFile("{'originalName': 'U', 'paused': true}"));

    assertThat(warnings()).isEmpty();
  }

  @Test
  void aStoppedRunIsHiddenByNeitherANamedCallNorAVerify() {
    startWithTwoTables();
    failToSignIn();
    configure();

    run("tables", List.of("T"));
    run("action", "verify");
    run("action", "resume");

    assertThat(health()).isEqualTo("FAILED");
    assertThat(status().at("/error/code").asText()).isEqualTo("SIGN_IN_FAILED");
    run("tables", List.of("U"));
    assertThat(health()).isEqualTo("CURRENT");
  }

  @Test
  void aLaterRunClearsAStoppedRun() {
    startWithTwoTables();
    failToSignIn();
    configure();

    run();

    assertThat(health()).isEqualTo("CURRENT");
    assertThat(status().has("error")).isFalse();
  }

  @Test
  void aResumeThatFinishesTheWorkClearsAStoppedRun() {
    startWithTwoTables();
    source("INSERT INTO t VALUES (3, 'c')");
    var held = sandbox.bigQuery().faults().holdJobs(job -> job.toString().contains(id));
    try (held) {
      call("maxSeconds", 4).is(202);
    }
    failToSignIn();
    assertThat(health()).isEqualTo("FAILED");
    configure();

    run("action", "resume");

    assertThat(health()).isEqualTo("CURRENT");
  }

  @Test
  void aMissingTableNeverLooksFineUnlessItIsToBeKept() {
    startWithTwoTables();
    source("DROP TABLE u");

    run();

    assertThat(List.of(health(), health("U"))).containsOnly("MISSING");
    configure("on_missing_table", "KEEP");
    assertThat(List.of(health(), health("U"))).containsExactly("CURRENT", "GONE");
  }

  @Test
  void aPausedTableCountsForNeitherHealthNorLag() {
    startWithTwoTables();
    configure("custom_schema_file_path", schemaFile("{'originalName': 'U', 'paused': true}"));
    advance(Duration.ofDays(5));

    run();

    assertThat(List.of(health(), health("U"))).containsExactly("CURRENT", "PAUSED");
    assertThat(status().path("lagSeconds").asLong()).isLessThan(3600);
  }

  @Test
  void aMistypedPatternShowsAndFailsTheTransferIfNothingElseMatches() {
    startWithTwoTables();
    configure("table_name_patterns", "T;UU");
    run();
    run("action", "verify");
    assertThat(warnings()).contains("The pattern UU of table_name_patterns matches no table");

    configure("table_name_patterns", "TT;UU");
    assertThat(health()).isEqualTo("WAITING");
    assertThat(warnings()).contains("The pattern TT of", "The pattern UU of");
    run();

    assertThat(health()).isEqualTo("FAILED");
    assertThat(status().at("/error/message").asText()).contains("table_name_patterns");
  }

  @Test
  void aTransferThatWasNeverCalledSaysSoAndWhenItIsDue() {
    configure();

    JsonNode status = status();

    assertThat(status.path("health").asText()).isEqualTo("WAITING");
    assertThat(warnings()).contains("No run has ever been started");
    assertThat(Instant.parse(status.at("/scheduling/nextRunAt").asText()))
        .isEqualTo(
            Instant.parse(status.path("asOf").asText())
                .truncatedTo(ChronoUnit.DAYS)
                .plus(Duration.ofDays(1)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          DISABLED    | 'disabled': true
          ENDED       | 'scheduleOptions': {'endTime': '2001-01-01T00:00:00Z'}
          NOT_STARTED | 'scheduleOptions': {'startTime': '2990-01-01T00:00:00Z'}
          """)
  void withNoScheduleInForceAnOldTableIsStale(String state, String fields) {
    start();
    extend(fields);
    assertThat(health()).isEqualTo("CURRENT");

    advance(Duration.ofDays(3));

    JsonNode status = status();
    assertThat(List.of(health(), health("T"))).containsOnly("STALE");
    assertThat(status.at("/scheduling/state").asText()).isEqualTo(state);
    assertThat(status.has("schedule")).isFalse();
    assertThat(status.at("/scheduling/nextRunAt").asText())
        .isEqualTo(state.equals("NOT_STARTED") ? "2990-01-01T00:00:00Z" : "");
  }

  @Test
  void aBrokenFileShowsItsProblemWithWhatIsStored() {
    start();
    advance(Duration.ofDays(3));

    configure("warehouse", "");

    assertThat(status().at("/error/message").asText()).contains("warehouse is required");
    assertThat(List.of(health(), health("T"))).containsExactly("FAILED", "UNKNOWN");
    assertThat(status().path("lagSeconds").asLong()).isGreaterThanOrEqualTo(3 * 86_400L);
    assertThat(get("/runs").is(200).body().path("runs")).hasSize(1);
  }

  @Test
  void aMisnamedFileIsListedUnlessATransferUsesItAsItsSchemaFile() {
    sandbox.write(id + ".prod.json", "{}");
    sandbox.write(id + ".keys.json", "{\"databases\": []}");
    configure("custom_schema_file_path", id + ".keys.json");

    JsonNode all = Json.parse(request("GET", "/", "", Map.of()).body()).path("transfers");

    assertThat(all.findValuesAsText("transfer"))
        .contains(id, id + ".prod")
        .doesNotContain(id + ".keys");
    assertThat(get(".prod").body().at("/error/message").asText())
        .contains("Rename it to " + id + "_prod.json");
  }

  @Test
  void eachSchemasTableShowsItsDatasetItsLastRowsAndWhatIsWithheld() {
    source("CREATE TABLE t(id INT, secret VARCHAR)", "INSERT INTO t VALUES (1, 'a'), (2, 'b')");
    sandbox.writeTransfer(
        id,
        "raw_{schema}",
        Map.of(
            "database", "MY_DB",
            "schema_name_patterns", id,
            "dataset_location", "EU",
            "naming", "SNAKE_CASE",
            "exclude_columns", List.of("*.SECRET")));

    JsonNode moved = run().body().at("/tables/0");

    JsonNode table = table(moved.path("table").asText());
    assertThat(table.path("dataset").asText()).isEqualTo("raw_" + id);
    assertThat(table.at("/lastBatch/rows/inserted").asInt()).isEqualTo(2);
    assertThat(table.at("/withheld/0").asText()).isEqualTo("the excluded column SECRET");
    assertThat(status().at("/usage/0/bytesUnloaded")).isEqualTo(moved.path("bytesUnloaded"));
  }

  @Test
  void aSnapshotThatHoldsAColumnExcludedSinceIsWarnedOf() {
    start();
    source("INSERT INTO t VALUES (3, 'c')");
    run();
    configure("exclude_columns", List.of("T.V"));

    String snapshot = run().table("T").path("preservedAs").asText();

    assertThat(table("T").at("/snapshots/0").asText()).isEqualTo(snapshot);
    assertThat(table("T").path("warning").asText()).contains(snapshot, "excluded column V");
    assertThat(warnings()).contains("Snapshots or earlier versions of T");
  }

  @Test
  void theHistoryIsPagedNewestFirstAndLeadsToEachReport() {
    configure();
    assertThat(get("/runs").is(200).body()).hasToString("{\"runs\":[]}");
    source("CREATE TABLE t(id INT) CHANGE_TRACKING = TRUE");
    List<JsonNode> reports = Stream.generate(() -> run().body()).limit(52).toList();

    JsonNode first = get("/runs").body();
    JsonNode second = get("/runs?before=" + first.path("nextBefore").asText()).body();

    assertThat(Iterables.concat(first.findValues("runId"), second.findValues("runId")))
        .containsExactlyElementsOf(Lists.reverse(Lists.transform(reports, r -> r.path("runId"))));
    assertThat(second.has("nextBefore")).isFalse();
    assertThat(second.at("/runs/1/fullCopies/0/reason").asText()).isEqualTo("FIRST_RUN");
    assertThat(get("/runs/" + reports.get(0).path("runId").asText()).body())
        .isEqualTo(reports.get(0));
  }

  @Test
  void withoutIdleRunsEveryOtherRunIsListedOnceHoweverFarBack() {
    configure();
    StateStore store = stack.wiring().services().stateStore();
    Instant now = store.transfer(id).now();
    // Newest first: 1,000 idle runs, then 110 of which every second one copied a table.
    List<StateStore.Attachment> runs = new ArrayList<>();
    for (int i = 0; i < 1110; i++) {
      int copied = i >= 1000 && i % 2 == 0 ? 1 : 0;
      var run =
          new RunSummary(
              "r" + i,
              Call.Action.RUN,
              RunState.SUCCEEDED,
              now.minusSeconds(i),
              1,
              1,
              copied,
              0,
              0,
              0,
              0,
              false,
              false,
              null,
              null);
      runs.add(
          new StateStore.FinishedRun(
              run,
              new Report(
                  id,
                  run.runId(),
                  run.state(),
                  null,
                  List.of(),
                  List.of(),
                  List.of(),
                  List.of(),
                  null,
                  null)));
    }
    for (List<StateStore.Attachment> part : Lists.partition(runs, 400)) {
      StateStore.StoredTransfer stored = store.transfer(id);
      store.saveTransfer(id, stored.state(), stored.revision(), part);
    }

    JsonNode first = get("/runs?hideIdle=true").body();
    JsonNode second = get("/runs?hideIdle=true&before=" + first.path("nextBefore").asText()).body();
    JsonNode third = get("/runs?hideIdle=true&before=" + second.path("nextBefore").asText()).body();

    assertThat(first.path("runs")).isEmpty();
    assertThat(second.findValuesAsText("runId")).hasSize(50).startsWith("r1000").endsWith("r1098");
    assertThat(third.findValuesAsText("runId")).hasSize(5).startsWith("r1100");
    assertThat(third.has("nextBefore")).isFalse();
  }

  @Test
  void aRemovedTransferIsListedWithItsSnapshotsUntilItIsForgotten() throws IOException {
    startWithTwoTables("write_mode", "APPEND");
    source("INSERT INTO t VALUES (3, 'c')");
    run();
    String snapshot = run("full", true).table("T").path("preservedAs").asText();
    call("action", "forget").refused(400, "BAD_REQUEST", "tables is required");
    Files.delete(sandbox.transfers().resolve(id + ".json"));

    assertThat(List.of(health(), health("T"))).containsOnly("REMOVED");
    assertThat(table("T").at("/snapshots/0").asText()).isEqualTo(snapshot);
    assertThat(request("GET", "/", "", Map.of()).body()).contains("\"" + id + "\"");
    assertThat(request("GET", "/transfers/" + id, "", Map.of("Accept", "text/html")).body())
        .contains("snowmelt forget " + id);
    assertThat(get("/runs").is(200).body().path("runs")).hasSize(3);
    call().refused(404, "UNKNOWN_TRANSFER");

    assertThat(run("action", "forget", "tables", List.of("U")).tables()).containsExactly("U");
    assertThat(run("action", "forget").tables()).containsExactly("T");
    get("").refused(404, "UNKNOWN_TRANSFER");
    call("action", "forget").refused(404, "UNKNOWN_TRANSFER");
    assertThat(bigQuery.tableIds(id)).contains("T", "U", snapshot);
  }

  @Test
  void aWrongRequestForTheHistoryIsRefused() {
    get("/runs").refused(404, "UNKNOWN_TRANSFER");
    configure();

    for (String runId : List.of("none", "..", "__x__", "x".repeat(2000))) {
      get("/runs/" + runId).refused(404, "NOT_FOUND", "90 days");
    }
    for (String before : List.of("soon", "%", "%2B99999-01-01", "-0001-01-01")) {
      get("/runs?before=" + before).refused(400, "BAD_REQUEST", "before");
    }
  }
}
