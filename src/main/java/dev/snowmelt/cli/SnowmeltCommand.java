package dev.snowmelt.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.auth.oauth2.GoogleCredentials;
import dev.snowmelt.cli.CallOptions.Extra;
import dev.snowmelt.cli.CallOptions.Waiting;
import dev.snowmelt.cli.deploy.DeploymentCommand;
import dev.snowmelt.cli.deploy.TransferFolder;
import dev.snowmelt.config.Call.Action;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.spi.Platform;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;

/** The commands of {@code deploy/snowmelt}. */
@Command(
    name = "snowmelt",
    description = "Keeps BigQuery tables equal to Snowflake tables.",
    synopsisSubcommandLabel = "COMMAND",
    footer = "%nExits 0 on success, 1 on a failed run, and 2 on bad usage or configuration.")
public final class SnowmeltCommand {
  private static final String FULL = "Copy the tables in full, whatever has changed.";

  private final Host host;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  private SnowmeltCommand(Host host) {
    this.host = host;
  }

  // Java 22 to 24 always have a console. A question is then ended by the end of the input.
  @SuppressWarnings("SystemConsoleNull")
  public static void main(String[] arguments) {
    // Before any library logs: the JDK's own log manager would print their INFO lines.
    System.setProperty("java.util.logging.manager", "org.jboss.logmanager.LogManager");
    System.setProperty("slf4j.internal.verbosity", "ERROR");
    var host =
        new Host(
            System.getenv(),
            GoogleCredentials::getApplicationDefault,
            Platform.REAL,
            Path.of(""),
            System.console() != null,
            new BufferedReader(new InputStreamReader(System.in, UTF_8)),
            new PrintWriter(System.out, true, UTF_8),
            new PrintWriter(System.err, true, UTF_8));
    // Whatever a library prints must stay out of the result.
    System.setOut(System.err);
    System.exit(execute(host, arguments));
  }

  static int execute(Host host, String... arguments) {
    return new CommandLine(new SnowmeltCommand(host))
        .addSubcommand(new InitCommand(host))
        .addSubcommand(new DeploymentCommand(host.in(), host.out()))
        .setExpandAtFiles(false)
        .setOut(host.out())
        .setErr(host.err())
        .setExecutionExceptionHandler(
            (thrown, command, parsed) -> {
              if (!(thrown instanceof InvalidInputException)) {
                throw thrown;
              }
              host.tell(String.valueOf(thrown.getMessage()));
              return ExitCode.USAGE;
            })
        .execute(arguments);
  }

  @Command(description = "Run a transfer, and wait until its tables are current.")
  int run(
      @Mixin CallOptions call,
      @Mixin Waiting waiting,
      @Option(names = "--full", description = FULL) boolean full)
      throws InterruptedException {
    return call.await(host, Action.RUN, full ? Extra.FULL : Extra.NONE, waiting);
  }

  @Command(description = "Show what a run would do, and change nothing.")
  int plan(@Mixin CallOptions call, @Option(names = "--full", description = FULL) boolean full)
      throws InterruptedException {
    return call.ask(host, Action.PLAN, full ? Extra.FULL : Extra.NONE);
  }

  @Command(description = "Try the set-up, and list what is missing, each with its fix.")
  int check(@Mixin CallOptions call) throws InterruptedException {
    return call.ask(host, Action.CHECK, Extra.NONE);
  }

  @Command(description = "Compare the tables with their sources, and wait for the verdict.")
  int verify(
      @Mixin CallOptions call,
      @Mixin Waiting waiting,
      @Option(names = "--repair", description = "Copy again the tables that differ.")
          boolean repair)
      throws InterruptedException {
    return call.await(host, Action.VERIFY, repair ? Extra.REPAIR : Extra.NONE, waiting);
  }

  @Command(description = "Delete the stored state of the tables in --tables. Their rows stay.")
  int forget(@Mixin CallOptions call, @Mixin Waiting waiting) throws InterruptedException {
    return call.await(host, Action.FORGET, Extra.NONE, waiting);
  }

  @Command(description = "Show how the transfers are doing, or the tables of one.")
  int status(
      @Parameters(arity = "0..1", paramLabel = "TRANSFER", description = "Default: all transfers.")
          @Nullable String transfer,
      @Mixin Target target,
      @Mixin Output output)
      throws InterruptedException {
    return output.print(
        host,
        () -> {
          if (transfer != null && !Transfer.ID.matcher(transfer).matches()) {
            throw ErrorCode.BAD_REQUEST.exception(
                "Name a transfer by its file's name without .json: letters, digits, - and _.");
          }
          try (Endpoint endpoint = target.open(host)) {
            return new Poller(host).ask(() -> endpoint.status(transfer));
          }
        });
  }

  @Command(description = "Check transfer files, with no network.")
  int validate(
      @Parameters(paramLabel = "PATH", description = "A transfer file, or a folder of them.")
          Path path,
      @Mixin Output output)
      throws InterruptedException {
    return output.print(
        host,
        () -> {
          TransferFolder read = TransferFolder.read(path);
          if (read.transfers().isEmpty()) {
            throw new InvalidInputException(
                ("Found no transfer file, such as sales.json, at "
                        + path
                        + ". "
                        + String.join(" ", read.notes()))
                    .strip());
          }
          List<Map<String, String>> transfers =
              read.transfers().stream().map(SnowmeltCommand::summary).toList();
          return Answer.of(Map.of("transfers", transfers, "notes", read.notes()));
        });
  }

  private static Map<String, String> summary(Transfer transfer) {
    return Map.of(
        "transfer",
        transfer.id(),
        "schedule",
        transfer.schedule().enabled() ? transfer.schedule().written() : "on demand",
        "destination",
        transfer.datasets().destination());
  }
}
