package dev.snowmelt.sandbox.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.sandbox.FunctionProcess;
import dev.snowmelt.sandbox.FunctionProcess.Options;
import dev.snowmelt.sandbox.Sandbox;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoIT {
  @Test
  void runsToItsEndOnAJarOutsideTheCheckout(@TempDir Path dir) throws Exception {
    Path jar = Files.copy(Options.standard().jar(), dir.resolve("copy.jar"));
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    try (Sandbox sandbox = Sandbox.start(dir.resolve("a folder"));
        FunctionProcess function =
            FunctionProcess.start(sandbox, Options.standard().withJar(jar))) {
      new Demo(
              SandboxSite.create(sandbox, function.client()),
              new PrintStream(output, true, UTF_8),
              5000)
          .run();
    }
    assertThat(output.toString(UTF_8))
        .contains(
            "5,000 in BigQuery: equal",
            "TABLE_REPLACED",
            "Ranges of O_ORDER",
            "MIRROR",
            "DATA_DIFFERS");
  }
}
