package dev.snowmelt.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.util.Objects.requireNonNullElse;

import com.google.common.io.Resources;
import dev.snowmelt.config.Account;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.report.Json;
import dev.snowmelt.table.Identifier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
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
      "  snowmelt init crm --account myorg-myaccount --database CRM"
    })
final class InitCommand implements Callable<Integer> {
  private static final String ACCOUNT = "Snowflake's account, such as myorg-myaccount";
  private static final String DATABASE = "The Snowflake database, such as MY_DB";
  private static final String PROJECT = "The Google Cloud project's id, such as my-project";
  private static final String REGION = "The Google Cloud region, such as europe-west1";
  private static final String NAME = "A name for the transfer and its datasets, such as erp";

  /** A line break would end the comments of the script that show the name. */
  private static final Pattern ONE_LINE = Pattern.compile("[^\\p{Cc}\\v]{1,255}");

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
    String accountId = answer("--account", account, ACCOUNT, Account.IDENTIFIER);
    String source = answer("--database", database, DATABASE, ONE_LINE);
    String projectId = shared("project", project, PROJECT, "[a-z][a-z0-9-]{4,28}[a-z0-9]");
    String location = shared("region", region, REGION, "[a-z]+-[a-z]+\\d+");
    String bucket = projectId + "-snowmelt-staging";

    String datasets = id.replace('-', '_') + "_{schema}";
    Object[] fields =
        Stream.of(datasets, accountId, source, "gs://" + bucket + "/" + id + "/", location)
            .map(Json::write)
            .toArray();
    Files.createDirectories(folder);
    Files.writeString(json, template("transfer.json").formatted(fields), CREATE_NEW);
    // The database goes in last, so that no part of its name is taken for a placeholder.
    String script =
        template("snowflake.sql")
            .replace("my-staging", bucket)
            .replace("MY_DB", Identifier.parse(source).sql());
    Files.writeString(sql, script, CREATE_NEW);
    Path memory = folder.resolve(DeploymentFile.NAME);
    if (!Files.exists(memory)) {
      Files.write(memory, List.of("project=" + projectId, "region=" + location), CREATE_NEW);
    }
    host.out().printf("Wrote %s and %s.%nNext, run: deploy/deploy%n", json, sql);
    return ExitCode.OK;
  }

  /** A value that all of the folder's transfers share, since they are deployed together. */
  private String shared(String key, @Nullable String given, String meaning, String form)
      throws IOException {
    Optional<String> known = DeploymentFile.in(folder).get(key);
    if (given != null && !known.orElse(given).equals(given)) {
      throw new InvalidInputException(
          "The transfers in %s have the %s %s. Leave out --%s, or start in another folder."
              .formatted(folder, key, known.orElseThrow(), key));
    }
    return answer("--" + key, known.orElse(given), meaning, Pattern.compile(form));
  }

  /** On a terminal, asks until the value is right. */
  private String answer(String option, @Nullable String given, String meaning, Pattern form)
      throws IOException {
    String value = requireNonNullElse(given, "").strip();
    while (!form.matcher(value).matches()) {
      String problem =
          value.isEmpty() ? option + " is missing." : value + " is no valid " + option + ".";
      String line = host.ask(value.isEmpty() ? meaning : problem + " " + meaning);
      if (line == null) {
        throw new InvalidInputException(problem + " " + meaning + ".");
      }
      value = line.strip();
    }
    return value;
  }

  private static String template(String file) throws IOException {
    return Resources.toString(Resources.getResource(InitCommand.class, file), UTF_8);
  }
}
