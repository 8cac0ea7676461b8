package dev.snowmelt.sandbox.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every row at its small size. They share a sandbox and a process, which saves minutes. */
class BenchmarkIT {
  /** The rows whose targets hold at any size and on any machine. */
  private static final Set<String> ALWAYS_MET = Set.of("mirrors", "views", "memory");

  private static Rig rig;

  @BeforeAll
  static void start(@TempDir Path dir) {
    rig = new Rig(dir, Size.SMALL);
  }

  @AfterAll
  static void stop() {
    rig.close();
  }

  static Set<String> rows() {
    return Benchmark.ROWS.keySet();
  }

  /** A row itself checks that each call succeeds, and moves just the tables that changed. */
  @ParameterizedTest
  @MethodSource("rows")
  void runsToItsEnd(String row) {
    List<Figure> figures = Benchmark.row(row).apply(rig);

    assertThat(figures).isNotEmpty().extracting(Figure::measured).noneMatch(String::isBlank);
    if (ALWAYS_MET.contains(row)) {
      assertThat(figures).allMatch(figure -> figure.verdict().equals("yes"));
    }
  }

  @Test
  void anUnknownObjectOfTheCompanyIsRefusedBeforeAnythingRuns() {
    assertThatThrownBy(() -> Benchmark.row("company:orders,odrers"))
        .hasMessageContaining("STG_ORDERS");
  }

  @Test
  void theInstanceIsSetUpAsDeployed() throws IOException {
    assertThat(Files.readString(Path.of("deploy/steps/serve.sh")))
        .contains(
            "JDK_JAVA_OPTIONS=" + Rig.DEPLOYED_FLAGS + "\"",
            "--memory=" + Memory.DEPLOYED_MEBIBYTES / 1024 + "Gi ",
            "--concurrency=" + Memory.DEPLOYED_CONCURRENCY + " ");
  }
}
