package dev.snowmelt.cli;

import dev.snowmelt.app.Settings;
import dev.snowmelt.app.Wiring;
import dev.snowmelt.cli.deploy.DeploymentFile;
import dev.snowmelt.cli.deploy.TransferFolder;
import dev.snowmelt.error.InvalidInputException;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say where the work is done. */
final class Target {
  /** The log's events that the report does not tell of. */
  private static final Set<String> UNREPORTED = Set.of("batch_restarted", "housekeeping_failed");

  @Option(
      names = "--url",
      paramLabel = "URL",
      description = "Call this deployed function. Default: the one last deployed from ./transfers.")
  @Nullable URI url;

  @Option(
      names = "--transfers",
      paramLabel = "FOLDER",
      description =
          "Work in this process, on the transfer files in this folder or gs:// prefix. Default: SNOWMELT_TRANSFERS.")
  @Nullable String transfers;

  @Option(
      names = "--project",
      paramLabel = "ID",
      description =
          "The Google Cloud project. Default: GOOGLE_CLOUD_PROJECT, the folder's, or gcloud's.")
  @Nullable String project;

  @Option(
      names = "--firestore-database",
      paramLabel = "ID",
      description =
          "Where the state is. Default: SNOWMELT_FIRESTORE_DATABASE, or the deployment's name.")
  @Nullable String database;

  /** Asks something that has its answer at once. */
  Answer ask(Host host, Poller.Attempt question) throws InterruptedException {
    try (Endpoint endpoint = open(host)) {
      return new Poller(host, endpoint).ask(question);
    }
  }

  /** Where the transfer files are on this machine. */
  Path folder(Host host) {
    String named = transfers != null ? transfers : host.environment().get("SNOWMELT_TRANSFERS");
    return named != null
        ? host.directory().resolve(named)
        : DeploymentFile.folderNear(host.directory());
  }

  Endpoint open(Host host) {
    Map<String, String> given = new HashMap<>();
    Optional.ofNullable(transfers).ifPresent(value -> given.put("SNOWMELT_TRANSFERS", value));
    Optional.ofNullable(project).ifPresent(value -> given.put("GOOGLE_CLOUD_PROJECT", value));
    Optional.ofNullable(database)
        .ifPresent(value -> given.put("SNOWMELT_FIRESTORE_DATABASE", value));
    if (url != null) {
      if (!given.isEmpty()) {
        throw new InvalidInputException(
            "A deployed function has its own settings. With --url, leave out --transfers, --project and --firestore-database.");
      }
      return RemoteEndpoint.at(url, host.credentials());
    }
    Map<String, String> environment = new HashMap<>(host.environment());
    environment.putAll(given);
    if (!environment.containsKey("SNOWMELT_TRANSFERS")) {
      return DeploymentFile.in(folder(host))
          .get("url")
          .filter(address -> given.isEmpty())
          .map(address -> RemoteEndpoint.at(URI.create(address), host.credentials()))
          .orElseThrow(
              () ->
                  new InvalidInputException(
                      "Run deploy/deploy here first. Or give --url to call a deployed function, or --transfers FOLDER to work in this process."));
    }
    if (!environment.getOrDefault("SNOWMELT_TRANSFERS", "").startsWith("gs://")) {
      TransferFolder.requireExisting(folder(host));
    }
    // As the deployment does, so that it goes on from a trial's state.
    DeploymentFile deployed = DeploymentFile.in(folder(host));
    deployed.get("project").ifPresent(id -> environment.putIfAbsent("GOOGLE_CLOUD_PROJECT", id));
    environment.putIfAbsent("SNOWMELT_FIRESTORE_DATABASE", deployed.get("name").orElse("snowmelt"));
    return new LocalEndpoint(
        Wiring.of(Settings.of(environment), host.credentials()).application(),
        (severity, event, message, detail) -> {
          if (UNREPORTED.contains(event)) {
            host.tell(message);
          }
        });
  }
}
