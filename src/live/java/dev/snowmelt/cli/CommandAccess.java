package dev.snowmelt.cli;

import static com.google.common.base.Preconditions.checkState;

import dev.snowmelt.app.GoogleAccount;
import dev.snowmelt.spi.Platform;
import java.io.BufferedReader;
import java.io.PrintWriter;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Lends the live test the product's command line, whose entry is private to this package. */
public final class CommandAccess {
  private CommandAccess() {}

  /** Runs a command in this process, and gives its result, whether it succeeded or failed. */
  public static String output(
      Map<String, String> environment, GoogleAccount.Finder credentials, List<String> arguments) {
    var out = new StringWriter();
    var err = new StringWriter();
    var host =
        new Host(
            environment,
            credentials,
            Platform.REAL,
            Launch.of(List.of("deploy/snowmelt")),
            Path.of(""),
            /* terminal= */ false,
            new BufferedReader(Reader.nullReader()),
            new PrintWriter(out),
            new PrintWriter(err));
    int status = SnowmeltCommand.execute(host, arguments.toArray(String[]::new));
    checkState(!out.toString().isBlank(), "The command exited with %s: %s", status, err);
    return out.toString();
  }
}
