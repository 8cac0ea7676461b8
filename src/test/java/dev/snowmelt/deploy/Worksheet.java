package dev.snowmelt.deploy;

import dev.snowmelt.sandbox.client.SnowflakeClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** Runs a file of Snowflake's SQL a statement at a time. */
public final class Worksheet {
  private static final Pattern STATEMENT =
      Pattern.compile("(?s)(?:EXECUTE IMMEDIATE \\$\\$.*?\\$\\$|\\w.*?);\n");

  private Worksheet() {}

  /** Gives the rows of the last statement. */
  public static List<String> run(SnowflakeClient snowflake, Path script) throws IOException {
    List<String> last = List.of();
    var statements = STATEMENT.matcher(Files.readString(script).replaceAll("(?m)^--.*\n", ""));
    while (statements.find()) {
      last = snowflake.query(statements.group()).lines();
    }
    return last;
  }
}
