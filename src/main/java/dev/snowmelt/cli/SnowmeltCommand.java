package dev.snowmelt.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.auth.oauth2.GoogleCredentials;
import dev.snowmelt.cli.CallOptions.Waiting;
import dev.snowmelt.cli.deploy.DeploymentCommand;
import dev.snowmelt.cli.deploy.TransferFolder;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.report.Json;
import dev.snowmelt.spi.Platform;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.HelpCommand;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;

/** The commands of {@code deploy/snowmelt}. */
@Command(
    name = "snowmelt",
    description = "Keeps BigQuery tables equal to Snowflake tables.",
    synopsisSubcommandLabel = "COMMAND",
    mixinStandardHelpOptions = true,
    versionProvider = SnowmeltCommand.Version.class,
    scope = ScopeType.INHERIT,
    subcommands = HelpCommand.class,
    footer = {
      SnowmeltCommand.EXAMPLES,
      "  snowmelt init sales",
      "  snowmelt run sales",
      "  snowmelt help run",
      "%nExits 0 on success, 1 on a failed run, and 2 on bad usage or configuration."
    })
public final class SnowmeltCommand {
  static final String EXAMPLES = "%nExamples:";
  private static final String FULL = "Copy the tables in full, whatever has changed.";

  private final Host host;
  private final ReportText text;

  /** From the jar's manifest. */
  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"snowmelt " + Version.class.getPackage().getImplementationVersion()};
    }
  }

  private SnowmeltCommand(Host host) {
    this.host = host;
    text = new ReportText(host.launch());
  }

  // Java 22 to 24 always have a console. A question is then ended by the end of the input.
  @SuppressWarnings("SystemConsoleNull")
  public static void main(String[] arguments) {
    // Before any library logs: the JDK's own log manager would print their INFO lines.
    System.setProperty("java.util.logging.manager", "org.jboss.logmanager.LogManager");
    System.setProperty("slf4j.internal.verbosity", "ERROR");
    String launcher = System.getenv("SNOWMELT_COMMAND");
    List<String> program =
        launcher != null
            ? List.of(launcher)
            : List.of("java", "-jar", System.getProperty("java.class.path"));
    var host =
        new Host(
            System.getenv(),
            GoogleCredentials::getApplicationDefault,
            Platform.REAL,
            Launch.of(program, arguments),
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
        .addSubcommand(new SuggestCommand(host))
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

  @Command(
      description = "Run a transfer, and wait until its tables are current.",
      footer = {EXAMPLES, "  snowmelt run sales", "  snowmelt run sales --tables ORDERS --full"})
  int run(
      @Mixin CallOptions call,
      @Mixin Waiting waiting,
      @Option(names = "--full", description = FULL) boolean full,
      @Mixin Output output)
      throws InterruptedException {
    return output.print(
        host, text::report, () -> call.await(host, Map.of("action", "run", "full", full), waiting));
  }

  @Command(
      description = "Show what a run would do, and change nothing.",
      footer = {EXAMPLES, "  snowmelt plan sales", "  snowmelt plan sales --transfers transfers"})
  int plan(
      @Mixin CallOptions call,
      @Option(names = "--full", description = FULL) boolean full,
      @Mixin Output output)
      throws InterruptedException {
    return output.print(
        host, text::plan, () -> call.ask(host, Map.of("action", "plan", "full", full)));
  }

  @Command(
      description = "Try the set-up, and list what is missing, each with its fix.",
      footer = {EXAMPLES, "  snowmelt check sales"})
  int check(@Mixin CallOptions call, @Mixin Output output) throws InterruptedException {
    return output.print(host, text::report, () -> call.ask(host, Map.of("action", "check")));
  }

  @Command(
      description = "Compare the tables with their sources, and wait for the verdict.",
      footer = {EXAMPLES, "  snowmelt verify sales --tables ORDERS --repair"})
  int verify(
      @Mixin CallOptions call,
      @Mixin Waiting waiting,
      @Option(names = "--repair", description = "Copy again the tables that differ.")
          boolean repair,
      @Mixin Output output)
      throws InterruptedException {
    return output.print(
        host,
        text::report,
        () -> call.await(host, Map.of("action", "verify", "repair", repair), waiting));
  }

  @Command(
      description =
          "Delete the stored state of the tables in --tables, or all of a removed transfer. Rows stay.",
      footer = {EXAMPLES, "  snowmelt forget sales --tables OLD_ORDERS"})
  int forget(@Mixin CallOptions call, @Mixin Waiting waiting, @Mixin Output output)
      throws InterruptedException {
    return output.print(
        host, text::report, () -> call.await(host, Map.of("action", "forget"), waiting));
  }

  @Command(
      description = "Finish the work that earlier calls left, and wait for it.",
      footer = {EXAMPLES, "  snowmelt resume sales"})
  int resume(
      @Parameters(paramLabel = "TRANSFER", description = CallOptions.TRANSFER) String transfer,
      @Mixin Target target,
      @Mixin Output output)
      throws InterruptedException {
    return output.print(
        host,
        text::report,
        () -> {
          String call = Json.write(Map.of("transfer", id(transfer), "action", "resume"));
          try (Endpoint endpoint = target.open(host)) {
            return new Poller(host, endpoint).await(transfer, call.getBytes(UTF_8));
          }
        });
  }

  @Command(
      description = "Show what the transfers have cost this month and last, or the tables of one.",
      footer = {EXAMPLES, "  snowmelt cost", "  snowmelt cost sales"})
  int cost(
      @Parameters(arity = "0..1", paramLabel = "TRANSFER", description = "Default: all transfers.")
          @Nullable String transfer,
      @Mixin Target target,
      @Mixin Output output)
      throws InterruptedException {
    var bills = new CostText(host.launch());
    return output.print(
        host,
        transfer == null ? bills::transfers : bills::transfer,
        () -> statusOf(transfer, target));
  }

  @Command(
      description = "Show how the transfers are doing, or the tables of one.",
      footer = {EXAMPLES, "  snowmelt status", "  snowmelt status sales --json"})
  int status(
      @Parameters(arity = "0..1", paramLabel = "TRANSFER", description = "Default: all transfers.")
          @Nullable String transfer,
      @Option(
              names = "--exit-status",
              description = "Exit with 1 if the health is FAILED, OVERDUE, MISSING or UNKNOWN.")
          boolean exitStatus,
      @Mixin Target target,
      @Mixin Output output)
      throws InterruptedException {
    return output.print(
        host,
        transfer == null ? text::transfers : text::report,
        () -> statusOf(transfer, target),
        exitStatus ? Answer::exitCodeByHealth : Answer::exitCode);
  }

  private Answer statusOf(@Nullable String transfer, Target target) throws InterruptedException {
    return target.ask(host, at -> at.status(transfer == null ? null : id(transfer)));
  }

  @Command(
      description = "List a transfer's past runs, newest first.",
      footer = {EXAMPLES, "  snowmelt runs sales --before 2026-03-01T00:00:00Z"})
  int runs(
      @Parameters(paramLabel = "TRANSFER", description = CallOptions.TRANSFER) String transfer,
      @Option(
              names = "--before",
              paramLabel = "TIME",
              description = "Only those that began earlier.")
          @Nullable Instant before,
      @Mixin Target target,
      @Mixin Output output)
      throws InterruptedException {
    return output.print(
        host, ReportText::runs, () -> target.ask(host, at -> at.runs(id(transfer), before)));
  }

  @Command(
      description = "Check transfer files, with no network.",
      footer = {
        EXAMPLES,
        "  snowmelt validate transfers",
        "  snowmelt validate transfers/sales.json"
      })
  int validate(
      @Parameters(paramLabel = "PATH", description = "A transfer file, or a folder of them.")
          Path path,
      @Mixin Output output)
      throws InterruptedException {
    return output.print(
        host,
        text::transfers,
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

  /** It becomes part of an address. */
  private static String id(String transfer) {
    if (!Transfer.ID.matcher(transfer).matches()) {
      throw ErrorCode.BAD_REQUEST.exception(
          "Name a transfer by its file's name without .json: letters, digits, - and _.");
    }
    return transfer;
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
