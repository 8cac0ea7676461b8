package dev.snowmelt.cli;

import dev.snowmelt.app.GoogleAccount;
import dev.snowmelt.report.Shell;
import dev.snowmelt.spi.Platform;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the command line takes from its process.
 *
 * @param directory the working directory
 * @param terminal whether a person can answer questions
 * @param out gets the result, and nothing else
 * @param err gets progress and problems
 */
record Host(
    Map<String, String> environment,
    GoogleAccount.Finder credentials,
    Platform platform,
    Launch launch,
    Path directory,
    boolean terminal,
    BufferedReader in,
    PrintWriter out,
    PrintWriter err) {
  void tell(String message) {
    err.println(Text.printable(message));
  }

  /** The deploy script, as it is started from the working directory. */
  String deployScript() {
    return Shell.line(List.of(environment.getOrDefault("SNOWMELT_DEPLOY", "deploy/deploy")));
  }

  /** Null if nobody answers. */
  @Nullable String ask(String question) throws IOException {
    if (!terminal) {
      return null;
    }
    err.append(Text.printable(question)).append(": ").flush();
    return in.readLine();
  }
}
