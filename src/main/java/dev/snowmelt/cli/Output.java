package dev.snowmelt.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.report.Json;
import dev.snowmelt.report.Remark;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import picocli.CommandLine.Option;

/** Prints a command's outcome, as text or as JSON. */
final class Output {
  /** What a command does. */
  interface Work {
    Answer perform() throws InterruptedException;
  }

  @Option(names = "--json", description = "Print the answer as JSON, and nothing else.")
  boolean json;

  /** Gives the exit code. */
  int print(Host host, Function<JsonNode, List<String>> layout, Work work)
      throws InterruptedException {
    return print(host, layout, work, Answer::exitCode);
  }

  int print(
      Host host, Function<JsonNode, List<String>> layout, Work work, ToIntFunction<Answer> exitCode)
      throws InterruptedException {
    Answer answer;
    try {
      answer = work.perform();
    } catch (RuntimeException e) {
      answer = Answer.error(ErrorInfo.of(e));
    }
    if (json) {
      host.out().println(Json.ascii(answer.json()));
    } else if (answer.failure().isPresent() && !answer.json().has("transfer")) {
      host.tell(host.launch().show(Remark.ofError(answer.json().get("error"))));
    } else {
      layout.apply(answer.json()).forEach(line -> host.out().println(Text.printable(line)));
    }
    return exitCode.applyAsInt(answer);
  }
}
