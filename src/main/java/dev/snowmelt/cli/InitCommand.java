package dev.snowmelt.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.util.Objects.requireNonNullElse;

import com.google.common.io.Resources;
import dev.snowmelt.cli.deploy.DeploymentFile;
import dev.snowmelt.cli.deploy.TransferFolder;
import dev.snowmelt.config.Account;
import dev.snowmelt.config.Datasets;
import dev.snowmelt.config.Fields;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.report.Json;
import dev.snowmelt.table.Identifier;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Writes the files of a new transfer. It contacts nothing. */
@Command(
    name = "init",
    description =
        "Write a transfer that mirrors a database, and the script that sets Snowflake up for it.",
    footer = {
      SnowmeltCommand.EXAMPLES,
      "  snowmelt init erp",
      "  snowmelt init crm --account myorg-myaccount --database CRM --budget 250"
    })
final class InitCommand implements Callable<Integer> {
  private static final String USUAL_NAME = "snowmelt";
  private static final String ACCOUNT = "Snowflake's account, such as myorg-myaccount";
  private static final String DATABASE = "The Snowflake database, such as MY_DB";
  private static final String PROJECT = "The Google Cloud project's id, such as my-project";
  private static final String REGION = "The Google Cloud region, such as europe-west1";
  private static final String NAME = "A name for the transfer and its datasets, such as erp";

  private static final String LOCATION = "Where the datasets go, such as EU. Default: the region";
  private static final String DEPLOYMENT =
      "A name for the function, if the project is to hold several. Default: snowmelt";
  private static final String BUDGET =
      "The dollars that the transfer may cost a month, such as 250 or 99.50";

  /** More than nothing. A comma only groups thousands, so that 99,50 is not taken for 9950. */
  private static final Pattern DOLLARS =
      Pattern.compile("(?=.*[1-9])\\$?(\\d{1,9}|[1-9]\\d{0,2}(,\\d{3}){1,2})(\\.\\d{1,2})?");

  /** A line break would end the comments of the script that show the name. */
  private static final Pattern DATABASE_NAME =
      Pattern.compile("(?!(?:" + Fields.PLACEHOLDER + ")$)[^\\p{Cc}\\v]{1,255}");

  /** Common mistakes, as an option and the form of its wrong value, each with its cause. */
  private static final Map<String, String> MISTAKES =
      Map.of(
          "--account (?i).*snowflake\\.com.*",
          "That is Snowsight's address. Its account menu shows the account identifier.",
          "--database (" + Fields.PLACEHOLDER + ")",
          "It has a variable that was never filled in.",
          "--project .+:.+",
          "Snowmelt cannot use a project whose id has a domain, since it names buckets after the id.",
          "--budget \\$?(-.*|0*\\.?0*)",
          "It must be above 0. For no budget, delete monthly_budget from the file that init writes.",
          "--budget ,.*",
          "The shell may have taken a $ and a digit for a variable, so leave out the $.",
          "--budget (?i).*\\d ?[km]",
          "Write all of its digits.",
          "--region (?i:US|EU)",
          "That is a location of BigQuery's: give it as --location, beside a region for the function.");

  @Parameters(arity = "0..1", paramLabel = "NAME", description = NAME)
  @Nullable String name;

  @Option(names = "--account", paramLabel = "ID", description = ACCOUNT)
  @Nullable String account;

  @Option(names = "--database", paramLabel = "NAME", description = DATABASE)
  @Nullable String database;

  @Option(names = "--project", paramLabel = "ID", description = PROJECT)
  @Nullable String project;

  @Option(names = "--region", paramLabel = "REGION", description = REGION)
  @Nullable String region;

  @Option(names = "--location", paramLabel = "LOCATION", description = LOCATION)
  @Nullable String location;

  @Option(names = "--name", paramLabel = "DEPLOYMENT", description = DEPLOYMENT)
  @Nullable String deployment;

  @Option(
      names = "--budget",
      paramLabel = "DOLLARS",
      description = BUDGET + ". Default: ${DEFAULT-VALUE}")
  String budget = "1000";

  private final Host host;
  private final Path folder;

  InitCommand(Host host) {
    this.host = host;
    folder = host.directory().resolve(DeploymentFile.USUAL_FOLDER);
  }

  @Override
  public Integer call() throws IOException {
    String id = answer("NAME", name, NAME, Transfer.ID);
    Path json = folder.resolve(id + ".json");
    Path sql = folder.resolve(id + ".sql");
    for (Path file : List.of(json, sql)) {
      if (Files.exists(file, NOFOLLOW_LINKS)) {
        throw new InvalidInputException(file + " exists. Choose another name, or delete it.");
      }
    }
    String accountId =
        Account.identifierOf(answer("--account", account, ACCOUNT, Account.IDENTIFIER));
    String source = answer("--database", database, DATABASE, DATABASE_NAME);
    DeploymentFile memory = DeploymentFile.in(folder);
    String projectId =
        shared("project", memory.get("project"), project, PROJECT, "[a-z][a-z0-9-]{4,28}[a-z0-9]");
    String regionId = shared("region", memory.get("region"), region, REGION, "[a-z]+-[a-z]+\\d+");
    Optional<String> named =
        memory.get("name").or(() -> memory.get("project").map(any -> USUAL_NAME));
    String function =
        deployment == null
            ? named.orElse(USUAL_NAME)
            : shared("name", named, deployment, DEPLOYMENT, "[a-z][a-z0-9-]{4,18}[a-z0-9]");
    String where = requireNonNullElse(location, memory.get("location").orElse(regionId));
    where = answer("--location", where, LOCATION, Datasets.LOCATION);
    var dollars =
        new BigDecimal(answer("--budget", budget, BUDGET, DOLLARS).replaceAll("[$,]", ""));
    String bucket = projectId + "-" + function + "-staging";
    String user = snowflakeUser(accountId, function + "-" + projectId);

    String datasets = id.replace('-', '_') + "_{schema}";
    Object[] fields =
        Stream.of(datasets, accountId, source, "gs://" + bucket + "/" + id + "/", where, dollars)
            .map(Json::write)
            .toArray();
    Files.createDirectories(folder);
    Files.writeString(
        json, template("transfer.json").replace("SNOWMELT", user).formatted(fields), CREATE_NEW);
    Identifier parsed = Identifier.parse(source);
    // All at once, so that no part of a name is taken for a placeholder.
    Map<String, String> names =
        Map.of("SNOWMELT", user, "my-staging", bucket, "MY_DB", parsed.sql());
    String script =
        Pattern.compile(String.join("|", names.keySet()))
            .matcher(template("snowflake.sql"))
            .replaceAll(found -> Matcher.quoteReplacement(names.get(found.group())));
    Files.writeString(sql, script, CREATE_NEW);
    if (!Files.exists(folder.resolve(DeploymentFile.NAME))) {
      Files.writeString(
          folder.resolve(DeploymentFile.NAME),
          "project=%s\nregion=%s\nname=%s\nlocation=%s\n"
              .formatted(projectId, regionId, function, where),
          CREATE_NEW);
    }
    host.out()
        .printf(
            "Wrote %s and %s.%nIts monthly_budget is $%s: if running every 15 minutes would cost more, the costliest tables are updated less often, but at least daily.%nNext, run: %s%n",
            json, sql, dollars, host.deployScript());
    if (!source.startsWith("\"") && !parsed.text().equals(source)) {
      host.tell(
          "Snowflake reads %s as %s. If its name really has lower case, delete both files and keep the quotes from the shell: --database '\"%1$s\"'"
              .formatted(source, parsed));
    }
    return ExitCode.OK;
  }

  /**
   * The name of the user, its role and its warehouse. A user has one workload identity, so no two
   * deployments may share a name, and a deployment that has a user keeps it.
   */
  private String snowflakeUser(String accountId, String uniqueName) {
    List<Transfer> others =
        Files.exists(folder) ? TransferFolder.read(folder).transfers() : List.of();
    return others.stream()
        .map(Transfer::account)
        .filter(other -> other.identifier().equals(accountId))
        .filter(other -> other.mechanism() == Account.Mechanism.WORKLOAD_IDENTITY)
        .flatMap(other -> Stream.ofNullable(other.user()))
        .filter(user -> user.matches("[A-Za-z]\\w*"))
        .findFirst()
        .orElse(uniqueName.replace('-', '_'))
        .toUpperCase(Locale.ROOT);
  }

  /** A value that all of the folder's transfers share, since they are deployed together. */
  private String shared(
      String key, Optional<String> known, @Nullable String given, String meaning, String form)
      throws IOException {
    String value =
        answer(
            "--" + key, given != null ? given : known.orElse(null), meaning, Pattern.compile(form));
    if (!known.orElse(value).equals(value)) {
      throw new InvalidInputException(
          "The transfers in %s have the %s %s. Leave out --%s, or start in another folder."
              .formatted(folder, key, known.orElseThrow(), key));
    }
    return value;
  }

  /** On a terminal, asks until the value is right. */
  private String answer(String option, @Nullable String given, String meaning, Pattern form)
      throws IOException {
    String value = requireNonNullElse(given, "").strip();
    while (!form.matcher(value).matches()) {
      String problem =
          value.isEmpty()
              ? option + " is missing."
              : value + " is no valid " + option + "." + cause(option + " " + value);
      String line = host.ask(value.isEmpty() ? meaning : problem + " " + meaning);
      if (line == null) {
        throw new InvalidInputException(problem + " " + meaning + ".");
      }
      value = line.strip();
    }
    return value;
  }

  private static String cause(String written) {
    return MISTAKES.entrySet().stream()
        .filter(mistake -> written.matches(mistake.getKey()))
        .map(mistake -> " " + mistake.getValue())
        .findFirst()
        .orElse("");
  }

  private static String template(String file) throws IOException {
    return Resources.toString(Resources.getResource(InitCommand.class, file), UTF_8);
  }
}
