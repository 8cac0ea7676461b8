package dev.snowmelt.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.config.Call;
import dev.snowmelt.report.Advice;
import dev.snowmelt.table.TableId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests in messages, as commands. */
class PastedCommandTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "T",
        "a,b",
        "it's \"x\"",
        "$HOME `id` !! *",
        "--full",
        "-",
        "a\\,b\\-c\\",
        "\"a,b\".c",
        "@x",
        "help",
        "} {\"transfer\": \"x\"}",
        "a\n\tb\u0085c",
        " é "
      })
  void aPastedCommandSendsTheRequestThatItStandsFor(String name, @TempDir Path dir)
      throws Exception {
    Path program =
        Files.writeString(dir.resolve("it's here"), "#!/bin/sh\nprintf '%s\\0' \"$@\"\n");
    assertThat(program.toFile().setExecutable(true)).isTrue();
    TableId table = TableId.of(name);
    for (String request :
        List.of(
            Call.fullCopyOf("s", table),
            Call.forgetting("s", table),
            Call.repairOf("s", table),
            "{\"transfer\": \"s\", \"action\": \"resume\"}")) {
      try (var server = new ScriptedServer("200 {'transfer': 's'}")) {
        Launch launch =
            Launch.of(List.of(program.toString()), "check", "s", "--url=" + server.url());
        String command = Text.printable(launch.advice("Then send " + request).commands().get(0));
        Terminal.Result result = new Terminal().run(words(command));
        assertThat(result.status()).as(command + result).isZero();
        assertThat(Call.parse(server.received.get(0).body().getBytes(UTF_8)))
            .usingRecursiveComparison()
            .ignoringFields("requestId")
            .isEqualTo(Call.parse(request.getBytes(UTF_8)));
      }
    }
  }

  private static String[] words(String command) throws IOException {
    Process shell = new ProcessBuilder("bash").start();
    try (var script = shell.outputWriter(UTF_8)) {
      script.write(command);
    }
    return new String(shell.getInputStream().readAllBytes(), UTF_8).split("\0", 0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      To run it now, send: REQUEST                         | To run it now, use:
      To accept that, send REQUEST once.                   | To accept that, use the command below once.
      Send REQUEST until it no longer answers 202, then go | Use the command below, then go
      It keeps a snapshot: REQUEST                         | It keeps a snapshot:
      A table {"transfer": 1.5, "x": 1}: send REQUEST      | A table {"transfer": 1.5, "x": 1}: use:
      """)
  void theSentenceStillReads(String message, String text) {
    assertThat(Advice.of(message.replace("REQUEST", "{\"transfer\": \"s\"}")).plain())
        .isEqualTo(text + "\n  snowmelt run s");
  }
}
