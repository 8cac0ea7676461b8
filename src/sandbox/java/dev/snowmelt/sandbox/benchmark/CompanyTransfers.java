package dev.snowmelt.sandbox.benchmark;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.sandbox.FunctionProcess;
import dev.snowmelt.sandbox.Sandbox;
import dev.snowmelt.sandbox.core.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The files of transfers that copy the {@link Company}, with no schema file. */
final class CompanyTransfers {
  /** What that release's {@code init} wrote, less the connection. */
  private static final String RELEASE_0_3_0 =
      """
      {
        "destinationDatasetId": "%s_{schema}",
        "schedule": "every 15 minutes",
        "params": {
          "database": "%s",
          "schema_name_patterns": ".*",
          "ingestion_mode": "INCREMENTAL",
          "write_mode": "MIRROR",
          "on_schema_change": "EVOLVE",
          "type_mapping": "NATIVE",
          "naming": "SNAKE_CASE"
        }
      }""";

  private CompanyTransfers() {}

  static ObjectNode ofRelease030(String name) {
    return (ObjectNode) Json.parse(RELEASE_0_3_0.formatted(name, Company.DATABASE));
  }

  /** Runs the built jar's {@code init}, which contacts nothing, and gives the file it wrote. */
  static ObjectNode ofInit(Sandbox sandbox, String name) {
    try {
      Path folder = Files.createTempDirectory(sandbox.dir(), "init");
      var command =
          new ProcessBuilder(
              Path.of(System.getProperty("java.home"), "bin", "java").toString(),
              "-XX:TieredStopAtLevel=1",
              "-jar",
              FunctionProcess.Options.standard().jar().toAbsolutePath().toString(),
              "init",
              name,
              "--account=myorg-myaccount",
              "--database=" + Company.DATABASE,
              "--project=my-project",
              "--region=us-central1");
      command.environment().clear();
      Process init = command.directory(folder.toFile()).redirectErrorStream(true).start();
      String output = new String(init.getInputStream().readAllBytes(), UTF_8);
      checkState(init.onExit().join().exitValue() == 0, "init failed: %s", output);
      return (ObjectNode)
          Json.parse(Files.readString(folder.resolve("transfers/" + name + ".json")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes the file, with the sandbox's connection, no budget, and the chosen objects alone. */
  static void write(Sandbox sandbox, String name, ObjectNode file, List<Company.Model> models) {
    ObjectNode params = file.withObjectProperty("params");
    params.remove(List.of("role", "monthly_budget"));
    params.put("dataset_location", "US");
    params.setAll(Json.MAPPER.<ObjectNode>valueToTree(sandbox.params()));
    models.forEach(model -> params.withArrayProperty("table_name_patterns").add(model.name()));
    sandbox.write(name + ".json", file.toPrettyString());
  }
}
