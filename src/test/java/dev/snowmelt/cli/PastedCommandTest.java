package dev.snowmelt.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.config.Call;
import dev.snowmelt.error.AdvisedCall;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.report.Remark;
import dev.snowmelt.table.TableId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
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
        "a\u202Eb\u200F",
        " é "
      })
  void aPastedCommandSendsTheRequestThatItStandsFor(String name, @TempDir Path dir)
      throws Exception {
    Path program =
        Files.writeString(dir.resolve("it's here"), "#!/bin/sh\nprintf '%s\\0' \"$@\"\n");
    assertThat(program.toFile().setExecutable(true)).isTrue();
    TableId table = TableId.of(name);
    for (AdvisedCall request :
        List.of(
            AdvisedCall.fullCopy("s", table),
            AdvisedCall.of("s", "forget", table),
            AdvisedCall.repair("s", table),
            AdvisedCall.of("s", "resume"))) {
      try (var server = new ScriptedServer("200 {'transfer': 's'}")) {
        Launch launch =
            Launch.of(List.of(program.toString()), "check", "s", "--url=" + server.url());
        Remark remark = Remark.of(ErrorCode.INTERNAL.error("Then").advising(request, null));
        String command = Text.printable(launch.command(remark));
        Terminal.Result result = new Terminal().run(words(command));
        assertThat(result.status()).as(command + result).isZero();
        assertThat(Call.parse(server.received.get(0).body().getBytes(UTF_8)))
            .usingRecursiveComparison()
            .ignoringFields("requestId")
            .isEqualTo(Call.parse(request.json().getBytes(UTF_8)));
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
}
