package dev.snowmelt.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.cli.Terminal.Result;
import dev.snowmelt.sandbox.core.Json;
import java.io.IOException;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The command line with --url. */
class RemoteCommandTest {
  private static final String DONE = "200 {'transfer': 's', 'state': 'SUCCEEDED', 'tables': []}";
  private static final String RUNNING =
      "202 {'transfer': 's', 'state': 'RUNNING', 'tables': [{'table': 'A', 'state': 'SUCCEEDED'},"
          + " {'table': 'B', 'state': 'RUNNING', 'step': 'loading'}]}";

  private final Terminal terminal = new Terminal();

  @Test
  void runRepeatsOneRequestThroughEveryInterruption() throws IOException {
    try (var server =
        new ScriptedServer(
            RUNNING,
            ScriptedServer.HANG_UP,
            "504 upstream request timeout",
            "429 {'error': {'code': 429}}",
            "500 {'transfer': 's', 'state': 'FAILED', 'error': {'code': 'UNAVAILABLE', 'message': 'Later.'}}",
            RUNNING,
            DONE)) {
      Result result =
          terminal.run("run", "s", "--url", server.url(), "--json", "--full", "--tables", "A,B");

      assertThat(result.status()).isZero();
      assertThat(result.out())
          .isEqualToIgnoringNewLines("{\"transfer\":\"s\",\"state\":\"SUCCEEDED\",\"tables\":[]}");
      assertThat(result.err()).contains("In progress (1): B loading.", "HTTP 504", "Later.");
      List<JsonNode> bodies = server.received.stream().map(r -> Json.parse(r.body())).toList();
      assertThat(
              bodies.stream()
                  .map(
                      body ->
                          body.get("requestId").asText() + body.get("tables") + body.get("full"))
                  .distinct())
          .singleElement()
          .asString()
          .endsWith("[\"A\",\"B\"]true");
      assertThat(server.received).allMatch(request -> request.authorization() == null);
      assertThat(terminal.pauses).hasSize(6).allMatch(pause -> pause.toSeconds() >= 1);
    }
  }

  @Test
  @Timeout(60)
  void progressShowsWhileACallIsStillUnanswered() throws InterruptedException {
    var shown = new CountDownLatch(1);
    var err =
        new StringWriter() {
          @Override
          public void flush() {
            shown.countDown();
          }
        };
    var slow =
        new Endpoint() {
          @Override
          public Answer call(byte[] body) throws InterruptedException {
            shown.await();
            return Answer.of(Map.of("state", "SUCCEEDED"));
          }

          @Override
          public Answer runs(String transfer, Instant before) {
            throw new AssertionError();
          }

          @Override
          public Answer status(String transfer) {
            return new Answer(
                Json.parse(
                    "{\"tables\": [{\"table\": \"A\", \"batch\": {\"step\": \"unloading\"}}]}"));
          }
        };

    new Poller(terminal.host(err, err), slow).await("s", new byte[0]);

    assertThat(err.toString()).contains("In progress (1): A unloading.");
  }

  @ParameterizedTest
  @ValueSource(strings = {"verify", "forget"})
  void otherCommandsWaitToo(String command) throws IOException {
    try (var server = new ScriptedServer(RUNNING, DONE)) {
      assertThat(
              terminal
                  .run(command, "s", "--url", server.url(), "--tables=A", "--request-id=mine")
                  .status())
          .isZero();

      assertThat(server.received)
          .hasSize(2)
          .allMatch(request -> request.body().contains(command) && request.body().contains("mine"));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          1 | SCHEMA_CHANGED: new?[2J | 500 {'transfer': 's', 'state': 'FAILED', 'tables': [{'table': 'A', 'error': {'code': 'SCHEMA_CHANGED', 'message': 'new\\u001b[2J'}}]}
          2 | UNKNOWN_TRANSFER: none  | 404 {'error': {'code': 'UNKNOWN_TRANSFER', 'message': 'none'}}
          2 | roles/run.invoker       | 403 <html>Forbidden</html>
          2 | not followed            | 307 moved
          2 | no answer of Snowmelt   | 200 {'state': 'SUCCEEDED'}
          """)
  void anOutcomeIsNotAskedForTwice(int status, String message, String reply) throws IOException {
    try (var server = new ScriptedServer(reply)) {
      Result result = terminal.run("run", "s", "--url", server.url());

      assertThat(result.status()).isEqualTo(status);
      assertThat(result.out() + result.err()).contains(message);
      assertThat(server.received).hasSize(1);
    }
  }

  @Test
  void nothingIsPrintedTwice() throws IOException {
    String failed =
        "500 {'transfer': 's', 'state': 'FAILED', ERROR, 'tables': [{'table': 'A', ERROR}, {'table': 'B', ERROR}]}"
            .replace("ERROR", "'error': {'code': 'NOT_FOUND', 'message': 'Gone.'}");
    try (var server = new ScriptedServer(RUNNING, RUNNING, failed)) {
      Result result = terminal.run("run", "s", "--url", server.url());

      assertThat(result.err()).containsOnlyOnce("In progress");
      assertThat(result.out()).containsOnlyOnce("Gone.").contains("A, B: NOT_FOUND: Gone.");
    }
  }

  @Test
  void aFixIsPrintedOnceAsABlockToPaste() throws IOException {
    String finding =
        "{'level': 'ERROR', 'subject': '%s', 'message': 'Hidden.', 'fix': 'GRANT a;\\nGRANT b;'}";
    try (var server =
        new ScriptedServer(
            "200 {'transfer': 's', 'findings': [%s, %s]}"
                .formatted(finding.formatted("A, B"), finding.formatted("C")))) {
      assertThat(terminal.run("check", "s", "--url", server.url()).out())
          .startsWith("ERROR    A, B: Hidden.\nERROR    C: Hidden.\n\nGRANT a;\nGRANT b;\n\ns:");
    }
  }

  @Test
  void commandsThatShareASentenceStandUnderIt() throws IOException {
    String line = "Then send: {\\'transfer\\': \\'s\\', \\'tables\\': [\\'%s\\']}";
    String parts = "{'before': 'Then', 'request': {'transfer': 's', 'tables': ['%s']}}";
    try (var server =
        new ScriptedServer(
            "200 {'transfer': 's', 'findings': [{'fix': '%s\\n%s', 'advice': [%s, %s]}]}"
                .formatted(
                    line.formatted("A"),
                    line.formatted("B"),
                    parts.formatted("A"),
                    parts.formatted("B")))) {
      assertThat(terminal.run("check", "s", "--url", server.url()).out())
          .contains(
              "\nThen use:\n  snowmelt run s --tables A --url %1$s\n  snowmelt run s --tables B --url %1$s\n"
                  .formatted(server.url()));
    }
  }

  @Test
  void aHiddenBillIsNeverZeroAndADeadRunSaysSo() throws IOException {
    try (var server =
        new ScriptedServer(
            "200 {'runs': [{'state': 'RUNNING', 'died': true, 'bytesBilled': 5, 'billedUnknown': true}]}",
            "200 {'transfer': 's', 'tables': [{'table': 'A', 'rows': {'inserted': 1}, 'billedUnknown': true}]}")) {
      assertThat(terminal.run("runs", "s", "--url", server.url()).out())
          .containsPattern("DIED +at least 5 B");
      assertThat(terminal.run("run", "s", "--url", server.url()).out())
          .containsPattern("A +1 +unknown")
          .contains("unknown billed");
    }
  }

  @Test
  void costRanksByThisMonth() throws IOException {
    try (var server =
        new ScriptedServer(
            "200 {'transfers': [{'transfer': 'a', 'monthToDate': {'dollars': 0.001}, 'lastMonth': {'dollars': 70}},"
                + " {'transfer': 'b', 'monthToDate': {'dollars': 2, 'bigqueryDollars': 0, 'billedUnknown': true}}]}")) {
      assertThat(terminal.run("cost", "--url", server.url()).out())
          .containsPattern("b +at least \\$2.00 +unknown +unknown\na +<\\$0.01 +\\$70.00\n");
    }
  }

  @Test
  void runsSaysHowToGetTheNextPage() throws IOException {
    try (var server =
        new ScriptedServer(
            "200 {'runs': [{'millis': 61000}], 'nextBefore': '2026-03-01T00:00:00Z'}")) {
      Result result =
          terminal.run("runs", "s", "--before=2026-03-02T01:00:00+01:00", "--url", server.url());

      assertThat(result.out()).contains("0:01:01", "--before 2026-03-01T00:00:00Z");
      assertThat(server.received.get(0).path())
          .isEqualTo("/transfers/s/runs?before=2026-03-02T00:00:00Z");
    }
  }

  @Test
  void theAddressIsRememberedBesideTheTransfers(@TempDir Path dir) throws IOException {
    try (var server = new ScriptedServer(DONE)) {
      Path transfers = Files.createDirectory(dir.resolve("transfers"));
      Files.writeString(transfers.resolve("deployment.properties"), "url=" + server.url());

      for (Path directory : List.of(dir, transfers)) {
        terminal.directory = directory;
        assertThat(terminal.run("run", "s").status()).isZero();
      }
      assertThat(terminal.run("run", "s", "--project=another").status()).isEqualTo(2);
      assertThat(server.received).hasSize(2);
    }
  }

  @Test
  void anOutageIsWaitedOutForAQuarterOfAnHour() throws IOException {
    try (var server = new ScriptedServer("503 unavailable")) {
      Result result = terminal.run("run", "s", "--url", server.url(), "--json");

      assertThat(result.status()).isEqualTo(1);
      assertThat(Json.parse(result.out()).at("/error/code").asText()).isEqualTo("UNAVAILABLE");
      assertThat(terminal.elapsed()).isBetween(Duration.ofMinutes(15), Duration.ofMinutes(16));
    }
  }

  @Test
  void anAddressThatNeverAnsweredIsSoonGivenUp() throws IOException {
    var server = new ScriptedServer(DONE);
    String url = server.url();
    server.close();

    assertThat(terminal.run("run", "s", "--url", url).err()).contains("No connection");
    assertThat(terminal.elapsed()).isLessThan(Duration.ofSeconds(30));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "run",
        "walk s",
        "run s --repair",
        "run ../s",
        "run s --tables=",
        "run s --tables=,",
        "run s --request-id=",
        "status a/b",
        "runs a/b",
        "runs s --before=soon",
        "run s --project=p"
      })
  void badUsageSendsNothing(String words) throws IOException {
    try (var server = new ScriptedServer(DONE)) {
      Result result = terminal.run((words + " --url " + server.url()).split(" ", -1));

      assertThat(result.status()).as(result.err()).isEqualTo(2);
      assertThat(result.out()).isEmpty();
      assertThat(server.received).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "http://function.invalid",
        "http://127.0.0.1.invalid",
        "http://localhost@function.invalid",
        "function.invalid"
      })
  void anUnsafeAddressIsRefusedBeforeAnyLookup(String url) {
    assertThat(
            catchThrowable(
                () ->
                    RemoteEndpoint.at(
                        URI.create(url),
                        () -> {
                          throw new AssertionError();
                        })))
        .hasMessageContaining("--url");
  }

  @Test
  void thePersonsIdentityTokenGoesWithEachRequest() throws Exception {
    try (var tokens = ScriptedServer.tokensOf("someone@example.com");
        var function = new ScriptedServer("200 {'transfers': []}")) {
      // Making an endpoint contacts only the token server. The request goes to loopback.
      RemoteEndpoint secure =
          RemoteEndpoint.at(URI.create("https://function.invalid/"), tokens::person);

      assertThat(
              new RemoteEndpoint(function.url(), secure.identity(), secure.client())
                  .status(null)
                  .exitCode())
          .isZero();

      assertThat(function.received.get(0).authorization())
          .isEqualTo("Bearer " + secure.identity().getIdToken().getTokenValue());
    }
  }

  @ParameterizedTest
  @CsvSource({"FAILED, 1", "OVERDUE, 1", "MISSING, 1", "UNKNOWN, 1", "RUNNING, 0", "CURRENT, 0"})
  void statusFailsOnlyIfAskedToAndATransferIsUnhealthy(String health, int status) throws Exception {
    try (var server =
        new ScriptedServer(
            "200 {'transfers': [{'health': 'CURRENT'}, {'health': '" + health + "'}]}")) {
      assertThat(new Terminal().run("status", "--url", server.url()).status()).isZero();
      assertThat(new Terminal().run("status", "--exit-status", "--url", server.url()).status())
          .isEqualTo(status);
    }
  }
}
