package dev.snowmelt.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.Scenario;
import dev.snowmelt.cli.Terminal.Result;
import dev.snowmelt.sandbox.core.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The command line in its own process. */
class LocalCommandTest extends Scenario {
  private static final Path SAMPLES = Path.of("src", "test", "resources", "config");

  @Test
  void statusNamesTheSnapshotThatHoldsClearValues() throws IOException {
    source(
        "CREATE TABLE t(id INT, ssn VARCHAR) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1, 'x')");
    configure();
    run();
    source("INSERT INTO t VALUES (2, 'y')");
    run();
    configure("exclude_columns", List.of("*.SSN"));
    String snapshot = run().moved("T", "FULL CONFIG_CHANGED").get("preservedAs").asText();

    try (var tokens = ScriptedServer.tokensOf("someone@example.com")) {
      assertThat(
              new Terminal(sandbox.functionEnvironment(), tokens::person).run("status", id).out())
          .contains(snapshot, "the excluded column SSN");
    }
  }

  @Test
  void aPersonTriesATransferWithTheirOwnCredentials() throws IOException {
    source("CREATE TABLE t(id INT) CHANGE_TRACKING = TRUE", "INSERT INTO t VALUES (1), (2)");
    configure("write_mode", "MIRROR");
    List<String> requests = new CopyOnWriteArrayList<>();
    var recording =
        sandbox
            .traffic()
            .before(
                call -> {
                  if (call.path().endsWith("/datasets")) {
                    requests.add(call.body());
                  }
                });
    try (recording;
        var tokens = ScriptedServer.tokensOf("someone@example.com")) {
      var terminal = new Terminal(sandbox.functionEnvironment(), tokens::person);

      assertThat(terminal.run("plan", id).out())
          .containsPattern("T +FULL")
          .contains(": 1 FULL.")
          .doesNotContain("SUCCEEDED");
      Result run = terminal.run("run", id);
      assertThat(run.status()).as(run.toString()).isZero();
      assertThat(run.out())
          .contains("INSERTED", "UNLOADED")
          .containsPattern(id + ": SUCCEEDED.* 1 of 1 .* 2 row.* \\d+ B unloaded, 10.0 MiB billed");
      assertThat(terminal.run("runs", id).out()).containsPattern("RUN +SUCCEEDED .* 2 +\\d+ B");
      assertThat(rows("T")).containsExactlyInAnyOrder("1", "2");
      assertThat(requests)
          .singleElement()
          .asString()
          .contains("\"userByEmail\":\"someone@example.com\"");

      assertThat(terminal.run("suggest", id, "--write").out()).contains("nothing to add");
      assertThat(terminal.run("check", id).out()).containsPattern("(?m)^OK ");
      assertThat(terminal.run("verify", id).out()).containsPattern("MiB +EQUAL");
      assertThat(terminal.run("cost", id).out())
          .containsPattern("(?s)This month +\\$.*Last month +\\$0.00.*\nT +<\\$0.01 .*estimates");
      assertThat(terminal.run("status", id).out()).containsPattern("T +CURRENT");
      assertThat(terminal.run("status").out()).containsPattern(id + " +CURRENT");
      assertThat(terminal.run("status", "absent").status()).isEqualTo(2);

      source("ALTER TABLE t ADD COLUMN v INT");
      Result failed = terminal.run("run", id, "--json");
      assertThat(failed.status()).isEqualTo(1);
      assertThat(Json.parse(failed.out()).at("/tables/0/error/code").asText())
          .isEqualTo("SCHEMA_CHANGED");
      assertThat(terminal.run("status", id).out())
          .containsOnlyOnce("\n  snowmelt run " + id + " --tables T --full\n");
      assertThat(terminal.run("run", id, "--full").status()).isZero();
      assertThat(terminal.run("resume", id).status()).isZero();
      assertThat(terminal.run("forget", id, "--tables", "T").status()).isZero();
    }
  }

  @Test
  void eachCommandHasHelpWithAnExample() {
    for (String command :
        List.of(
            "init",
            "run",
            "plan",
            "check",
            "verify",
            "forget",
            "status",
            "runs",
            "resume",
            "cost",
            "suggest",
            "validate")) {
      assertThat(new Terminal().run("help", command).out())
          .contains("Examples:\n  snowmelt " + command);
    }
  }

  @Test
  void itMustBeToldWhereTheTransfersAre() {
    Result result = new Terminal().run("run", id);

    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains("--url", "--transfers");
  }

  @Test
  void validateListsTheTransfersAndWhatItCouldNotRead(@TempDir Path folder) throws IOException {
    Files.copy(SAMPLES.resolve("orders.schema.json"), folder.resolve("keys.json"));
    Files.writeString(
        folder.resolve("sales.json"),
        Files.readString(SAMPLES.resolve("exported.json"))
            .replace("orders.schema.json", "gs://bucket/unread.json"));
    Files.writeString(folder.resolve("hr.yml"), "");

    Result result = new Terminal().run("validate", folder.toString());

    assertThat(result.status()).isZero();
    assertThat(result.out())
        .contains("sales", "gs://bucket/unread.json was not checked", "hr.yml is ignored")
        .doesNotContain("keys");

    Files.writeString(folder.resolve("broken.json"), "{");
    assertThat(new Terminal().run("validate", folder + "/sales.json").status()).isZero();
    assertThat(new Terminal().run("validate", folder + "/hr.yml").err()).contains("is ignored");
  }

  @Test
  void validateNamesEveryWrongFile(@TempDir Path folder) throws IOException {
    assertThat(new Terminal().run("validate", folder.toString()).status()).isEqualTo(2);
    Files.writeString(folder.resolve("broken.json"), "{");
    Files.writeString(folder.resolve("two words.json"), "{}");

    Result result = new Terminal().run("validate", folder.toString(), "--json");

    assertThat(result.status()).isEqualTo(2);
    assertThat(Json.parse(result.out()).at("/error/message").asText())
        .contains("broken.json is not valid JSON", "two words.json: ");
  }
}
