package dev.snowmelt.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.config.SchemaFileDraft;
import dev.snowmelt.error.InvalidInputException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Shows what would lower a transfer's cost, and writes it into the local schema file. */
@Command(
    name = "suggest",
    description = "Propose partition columns and keys that would lower the cost.",
    footer = {
      SnowmeltCommand.EXAMPLES,
      "  snowmelt suggest sales",
      "  snowmelt suggest sales --write"
    })
final class SuggestCommand implements Callable<Integer> {
  @Mixin CallOptions call = new CallOptions();
  @Mixin Output output = new Output();

  @Option(names = "--write", description = "Add the proposals to the local schema file.")
  boolean write;

  private final Host host;

  SuggestCommand(Host host) {
    this.host = host;
  }

  @Override
  public Integer call() throws InterruptedException {
    return output.print(
        host,
        new ReportText(host.launch())::report,
        () -> {
          Answer answer = call.ask(host, Map.of("action", "suggest"));
          if (answer.json().has("schemaFile")) {
            String note =
                apply(answer.json().get("schemaFile"), answer.json().path("basedOn").asText());
            answer.json().withArrayProperty("notes").add(note);
          }
          return answer;
        });
  }

  /** Says what it did, or what is left to do. */
  private String apply(JsonNode proposed, String basedOn) {
    if (SchemaFileDraft.digest(proposed).equals(basedOn)) {
      return "There is nothing to add to the schema file.";
    }
    if (!write) {
      return "To add the proposals to the schema file, repeat this command with --write.";
    }
    try {
      Path file =
          new LocalSchemaFile(call.target.folder(host), call.transfer).replace(basedOn, proposed);
      return "Wrote " + file + ". To apply it, run: " + host.deployScript();
    } catch (IOException e) {
      throw new InvalidInputException("The proposals could not be written: " + e);
    }
  }
}
