package dev.snowmelt.cli.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Iterables;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.io.CharStreams;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.report.Finding;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that only {@code deploy/deploy} uses. They may change with any release. */
@Command(name = "deployment", hidden = true)
public final class DeploymentCommand {
  private final Reader in;
  private final PrintWriter out;

  public DeploymentCommand(Reader in, PrintWriter out) {
    this.in = in;
    this.out = out;
  }

  /**
   * Copies the transfer files to {@code transfers} in the output folder, and writes beside them the
   * lists of {@link DeploymentPlan}, {@code notes}, and the {@code problems} of secrets. The copy
   * is what gets checked and uploaded, whatever happens to the original meanwhile.
   */
  @Command
  void plan(
      @Option(names = "--project", required = true) String project,
      @Option(names = "--name", required = true) String name,
      @Option(names = "--location", required = true) String location,
      @Option(names = "--location-given", arity = "1") boolean locationGiven,
      @Option(names = "--allow-inline-secrets", arity = "1") boolean allowInlineSecrets,
      @Option(names = "--transfers", required = true) Path transfers,
      @Option(names = "--output", required = true) Path output)
      throws IOException {
    Path copy = output.resolve("transfers");
    TransferFolder.copy(transfers, copy);
    TransferFolder folder = TransferFolder.read(copy);
    var plan = new DeploymentPlan(project, name, location, folder.transfers());
    for (Map.Entry<String, List<String>> list : plan.lists().entrySet()) {
      Files.write(output.resolve(list.getKey()), list.getValue());
    }
    List<String> problems = new ArrayList<>();
    for (String finding :
        allowInlineSecrets ? List.<String>of() : TransferFolder.inlineSecrets(copy)) {
      problems.add(
          finding
              + ", which every reader of the transfers bucket would see. Move it to Secret Manager and give its path,"
              + " as in \"private_key_file\": \"/secrets/NAME/value\", or pass --allow-inline-secrets.");
    }
    for (String path : plan.unmountable()) {
      problems.add(
          path
              + " cannot be mounted. Write /secrets/NAME/value, where NAME is a secret in Secret Manager.");
    }
    if (locationGiven && plan.overrulesLocation()) {
      problems.add(
          "--location %s would have no effect, since each transfer has another dataset_location. Change that in its file, or leave the option out."
              .formatted(location));
    }
    Files.write(output.resolve("problems"), problems);
    try (Stream<Path> originals = Files.list(transfers)) {
      List<String> ignored = TransferFolder.ignored(originals.map(Path::toString));
      Files.write(output.resolve("notes"), Iterables.concat(folder.notes(), ignored));
    }
  }

  /** Prints what a folder remembers, as lines of key=value with no spaces around either. */
  @Command
  void remembered(@Parameters Path folder) {
    DeploymentFile.in(folder).values().forEach((key, value) -> out.println(key + "=" + value));
  }

  /** Prints the text at a JSON pointer in standard input; an empty line if there is none. */
  @Command
  void field(@Parameters String pointer) throws IOException {
    out.println(new ObjectMapper().readTree(in).at(pointer).asText());
  }

  /**
   * Prints Snowflake's storage account from the answer to a check, or else fails with its errors.
   */
  @Command(name = "storage-account")
  void storageAccount() throws IOException {
    JsonNode answer = new ObjectMapper().readTree(in);
    List<String> errors = new ArrayList<>(answer.path("error").findValuesAsText("message"));
    for (JsonNode finding : answer.path("findings")) {
      String account = finding.path("storageAccount").asText();
      if (account.matches("[\\w.-]+@[\\w.-]+\\.gserviceaccount\\.com")) {
        out.println(account);
        return;
      }
      if (finding.path("level").asText().equals(Finding.Level.ERROR.name())) {
        errors.add((finding.path("message").asText() + " " + finding.path("fix").asText()).strip());
      }
    }
    throw new InvalidInputException(errors);
  }

  /** Prints whether the answer to a check says that Snowflake cannot write to the bucket. */
  @Command(name = "bucket-refused")
  void bucketRefused() throws IOException {
    out.println(new ObjectMapper().readTree(in).findPath("bucketRefused").asBoolean());
  }

  /** Prints a digest of standard input and of the files at or under these paths. */
  @Command
  void digest(@Parameters(arity = "1..*") List<Path> roots) throws IOException {
    Hasher hasher = Hashing.sha256().newHasher().putString(CharStreams.toString(in), UTF_8);
    for (Path root : roots) {
      try (Stream<Path> paths = Files.walk(root)) {
        for (Path file : paths.filter(Files::isRegularFile).sorted().toList()) {
          hasher.putString(root.relativize(file) + "\0" + Files.size(file) + "\0", UTF_8);
          hasher.putBytes(Files.readAllBytes(file));
        }
      }
    }
    out.println(hasher.hash().toString().substring(0, 32));
  }
}
