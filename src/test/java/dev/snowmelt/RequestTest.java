package dev.snowmelt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.http.Response;
import dev.snowmelt.sandbox.core.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The function's HTTP interface, its log and its notifications. */
class RequestTest extends Scenario {
  private static final Map<String, String> SCHEDULER =
      Map.of("User-Agent", "Google-Cloud-Scheduler");

  private Answer post(String body, Map<String, String> headers) {
    Response response = request("POST", "/", body.replace('\'', '"').replace("@", id), headers);
    return new Answer(response.status(), Json.parse(response.body()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ``                                                | one JSON object
          transfer=@                                        | not valid JSON
          {}                                                | transfer is required
          {'transfer': '../@'}                              | transfer must be
          {'transfer': '@', 'params': {}}                   | params is unknown
          {'transfer': '@', 'ful': true}                    | Did you mean full?
          {'transfer': '@', 'action': 'verfy'}              | Did you mean VERIFY?
          {'transfer': '@', 'tables': [], 'full': true}     | tables is empty
          {'transfer': '@', 'repair': true}                 | only with the action verify
          {'transfer': '@', 'maxSeconds': 0}                | from 1 to 3600
          """)
  void aBadRequestIsRefusedWithItsCause(String body, String cause) {
    configure();

    post(body, Map.of()).refused(400, "BAD_REQUEST", cause);
  }

  @Test
  void anUnknownTransferPathOrMethodAndAHugeBodyAreRefused() {
    call().refused(404, "UNKNOWN_TRANSFER", id + ".json");
    assertThat(request("GET", "/transfers/" + id, "", Map.of()).status()).isEqualTo(404);
    assertThat(request("GET", "/favicon.ico", "", Map.of()).status()).isEqualTo(404);
    assertThat(request("DELETE", "/", "", Map.of()).status()).isEqualTo(405);
    post(" ".repeat(2 << 20), Map.of()).refused(400, "BAD_REQUEST", "larger than");
  }

  @Test
  void aBrowsersPostFromAnotherSiteIsRefused() {
    source("CREATE TABLE t(id INT)");
    configure();
    String body = "{'transfer': '@', 'action': 'plan'}";

    post(body, Map.of("Sec-Fetch-Site", "cross-site")).is(403);
    post(body, Map.of("Sec-Fetch-Site", "same-site")).is(403);
    post(body, Map.of("Origin", "https://elsewhere.example", "Host", "function.example")).is(403);
    post(body, Map.of("Origin", "null", "Host", "function.example")).is(403);
    post(body, Map.of("Origin", "https://function.example", "Host", "function.example")).is(200);
  }

  @Test
  void onlyScheduledCallsHeedTheEndOfASchedule() {
    source("CREATE TABLE t(id INT)");
    configure();
    extend("'scheduleOptions': {'endTime': '2001-01-01T00:00:00Z'}");

    assertThat(post("{'transfer': '@'}", SCHEDULER).is(200).body().path("tables")).isEmpty();
    run().moved("T", "FULL FIRST_RUN");
  }

  @Test
  void theRunIdIsInTheLogTheQueryTagAndTheJobLabels() throws IOException {
    source("CREATE TABLE \"é\nt\"(id INT)", "INSERT INTO \"é\nt\" VALUES (1)");
    configure();
    String trace = "0123456789abcdef0123456789abcdef";

    String runId =
        post("{'transfer': '@'}", Map.of("X-Cloud-Trace-Context", trace + "/1;o=1"))
            .is(200)
            .body()
            .path("runId")
            .asText();

    List<String> lines = stack.log().stream().filter(line -> line.contains(runId)).toList();
    assertThat(lines).noneMatch(line -> line.contains("\n"));
    assertThat(lines.stream().map(Json::parse))
        .allSatisfy(
            line ->
                assertThat(line.path("logging.googleapis.com/trace").asText())
                    .isEqualTo("projects/sandbox/traces/" + trace))
        .extracting(
            line ->
                line.path("severity").asText()
                    + " "
                    + line.path("event").asText()
                    + " "
                    + line.path("state").asText())
        .containsExactly(
            "INFO batch_ended ",
            "INFO table_transferred SUCCEEDED",
            "INFO freshness ",
            "INFO run_finished SUCCEEDED");
    assertThat(Files.readString(sandbox.dir().resolve("snowflake-statements.jsonl")))
        .contains("run=" + runId);
    assertThat(sandbox.bigQuery().jobs())
        .filteredOn(job -> job.at("/configuration/labels/snowmelt_run").asText().equals(runId))
        .hasSizeGreaterThanOrEqualTo(2);
  }

  @Test
  void subscribersGetTheMessageOfDataTransferService() {
    String topic = "projects/sandbox/topics/" + id + "-runs";
    start();
    extend(
        "'name': 'projects/1/locations/eu/transferConfigs/abc', 'notificationPubsubTopic': '"
            + topic
            + "'");
    assertThat(run().body().path("notes").toString()).contains("roles/pubsub.publisher");
    sandbox.pubSub().createTopic(topic);

    String runId = run().body().path("runId").asText();
    run("action", "plan");
    source("ALTER TABLE t ADD COLUMN w INT");
    call().is(500);

    var messages = sandbox.pubSub().messages(topic);
    assertThat(messages).hasSize(2);
    assertThat(messages.get(0).attributes())
        .isEqualTo(Map.of("eventType", "TRANSFER_RUN_FINISHED", "payloadFormat", "JSON_API_V1"));
    JsonNode first = Json.parse(messages.get(0).data());
    assertThat(first.path("name").asText())
        .isEqualTo("projects/1/locations/eu/transferConfigs/abc/runs/" + runId);
    assertThat(first.path("state").asText()).isEqualTo("SUCCEEDED");
    assertThat(first.path("params").fieldNames())
        .toIterable()
        .contains("database")
        .doesNotContain("private_key");
    assertThat(Json.parse(messages.get(1).data()).at("/errorStatus/message").asText())
        .startsWith("SCHEMA_CHANGED");
  }

  @Test
  void noSecretAndNoRowAppearsInALogReportPageOrDocument() {
    String secret = "hunter2hunter2";
    String value = "confidential";
    String keyLine = sandbox.snowflake().privateKeyPem().lines().skip(3).findFirst().orElseThrow();
    List<Object> shown = new ArrayList<>();
    start("password", secret, "private_key_passphrase", secret);
    source("INSERT INTO t VALUES (3, '" + value + "')");
    sandbox
        .snowflake()
        .failNext("COPY INTO", 100038, "Numeric value '" + value + "' is not recognized");
    shown.add(call().failed("T", "SNOWFLAKE_ERROR", "100038"));
    sandbox
        .bigQuery()
        .faults()
        .failNextJob(job -> job.toString().contains(id), "invalid", "Bad value: " + value);
    shown.add(call().failed("T", "BIGQUERY_ERROR", "bq show -j"));
    configure(
        "custom_schema_file_path",
        schemaFile("{'originalName': 'T', 'columns': [{'originalName': 'V', 'type': 'INT64'}]}"));
    shown.add(call().failed("T", "VALUE_DOES_NOT_FIT", "column V"));
    configure("auth_mechanism", "PASSWORD", "password", secret);
    shown.add(call().is(500));
    shown.add(call("action", "check").is(500));
    configure("private_key", secret, "aws_secret_access_key", "");
    shown.add(call().is(400));
    sandbox.write(id + ".json", "{\"params\": {\"password\": " + secret + "}}");
    shown.add(call().is(400));

    shown.add(request("GET", "/transfers/" + id, "", Map.of()).body());
    shown.add(request("GET", "/transfers/" + id, "", Map.of("Accept", "text/html")).body());
    shown.add(sandbox.firestore().documents("snowmelt_transfers/" + id));
    shown.add(stack.log());
    assertThat(shown.toString()).doesNotContain(secret, value, keyLine);
  }
}
