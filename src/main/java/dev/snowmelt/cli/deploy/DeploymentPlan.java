package dev.snowmelt.cli.deploy;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.snowmelt.config.Datasets;
import dev.snowmelt.config.GcsPath;
import dev.snowmelt.config.Param;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.report.Json;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.Identifier;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What some transfers need in Google Cloud, as named lists. A list's lines are distinct, and their
 * fields are separated by tabs and never empty, so that the shell's {@code read} splits them.
 *
 * @param name the deployment's
 * @param location of new datasets whose transfer gives none
 */
record DeploymentPlan(String project, String name, String location, List<Transfer> transfers) {
  private static final Pattern MOUNT = Pattern.compile("/secrets/([A-Za-z0-9_-]+)/value");

  Map<String, List<String>> lists() {
    Map<String, Stream<String>> lists = new LinkedHashMap<>();
    lists.put("checks", transfers.stream().map(DeploymentPlan::check));
    lists.put("summary", transfers.stream().map(DeploymentPlan::summary));
    lists.put(
        "users",
        transfers.stream().map(t -> userSql(requireNonNullElse(t.account().user(), "SNOWMELT"))));
    lists.put("topics", present(Transfer::topic));
    lists.put(
        "secrets", secretPaths().map(MOUNT::matcher).filter(Matcher::matches).map(m -> m.group(1)));
    lists.put("datasets", firstOfEach(shared(), this::destination).map(this::home));
    lists.put("dataset-projects", transfers.stream().map(this::projectOf));
    lists.put("schema-dataset-projects", perSchema().map(this::projectOf));
    lists.put(
        "work-datasets",
        firstOfEach(transfers.stream(), DeploymentPlan::work).map(t -> work(t) + "\t" + home(t)));
    lists.put(
        "buckets",
        firstOfEach(transfers.stream(), DeploymentPlan::bucket)
            .map(t -> String.join("\t", "gs://" + bucket(t), home(t), lifecycle(bucket(t)))));
    lists.put("jobs", jobs());
    lists.put("silence-query", transfers.isEmpty() ? Stream.of() : Stream.of(silenceQuery()));
    Map<String, List<String>> result = new LinkedHashMap<>();
    lists.forEach((list, lines) -> result.put(list, lines.distinct().toList()));
    return result;
  }

  /** Whether every transfer names a location of its own that is not the deployment's. */
  boolean overrulesLocation() {
    return !transfers.isEmpty()
        && transfers.stream()
            .map(transfer -> requireNonNullElse(transfer.datasets().location(), location))
            .noneMatch(location::equalsIgnoreCase);
  }

  /** The paths of secrets that Secret Manager cannot provide. */
  List<String> unmountable() {
    return secretPaths().filter(MOUNT.asMatchPredicate().negate()).toList();
  }

  private Stream<String> secretPaths() {
    return Param.values().stream()
        .filter(Param::namesSecretFile)
        .flatMap(param -> present(transfer -> transfer.shownParams().get(param.key())))
        .map(String::strip)
        .filter(path -> !path.isEmpty())
        .distinct()
        .sorted();
  }

  private Stream<String> present(Function<Transfer, @Nullable String> value) {
    return transfers.stream().map(value).filter(Objects::nonNull);
  }

  private static Stream<Transfer> firstOfEach(
      Stream<Transfer> some, Function<Transfer, String> key) {
    Map<String, Transfer> first = new LinkedHashMap<>();
    some.forEach(transfer -> first.putIfAbsent(key.apply(transfer), transfer));
    return first.values().stream();
  }

  private Stream<Transfer> shared() {
    return transfers.stream().filter(transfer -> transfer.datasets().shared().isPresent());
  }

  private Stream<Transfer> perSchema() {
    return transfers.stream().filter(transfer -> transfer.datasets().shared().isEmpty());
  }

  private String projectOf(Transfer transfer) {
    return requireNonNullElse(transfer.datasets().project(), project);
  }

  /** Its project and its dataset, which is - if each schema has its own. */
  private String destination(Transfer transfer) {
    return projectOf(transfer)
        + "\t"
        + transfer.datasets().shared().map(DatasetName::id).orElse("-");
  }

  /** The destination, and the location to use if that dataset does not exist. */
  private String home(Transfer transfer) {
    Datasets datasets = transfer.datasets();
    return destination(transfer) + "\t" + requireNonNullElse(datasets.location(), location);
  }

  private static String work(Transfer transfer) {
    return transfer.datasets().work().id();
  }

  private static String bucket(Transfer transfer) {
    return transfer.stage().location().bucket();
  }

  /** Clears what the function never gets to: a removed transfer's files, and broken uploads. */
  private String lifecycle(String bucket) {
    List<String> prefixes =
        transfers.stream()
            .filter(transfer -> bucket(transfer).equals(bucket))
            .map(transfer -> transfer.stage().location().resolve("snowmelt/"))
            .map(GcsPath::name)
            .distinct()
            .toList();
    return """
        {"rule": [{"action": {"type": "Delete"}, "condition": {"age": 3, "matchesPrefix": %s}}, \
        {"action": {"type": "AbortIncompleteMultipartUpload"}, "condition": {"age": 3}}]}"""
        .formatted(Json.ascii(prefixes));
  }

  private Stream<String> jobs() {
    return transfers.stream()
        .flatMap(transfer -> SchedulerJob.of(name, transfer).stream())
        .sorted(Comparator.comparing(SchedulerJob::name))
        .map(
            job ->
                String.join(
                    "\t",
                    job.name(),
                    job.enabled() ? "ENABLED" : "PAUSED",
                    job.schedule(),
                    job.body()));
  }

  /** PromQL with one series for each transfer that has logged no freshness line for an hour. */
  private String silenceQuery() {
    String all =
        transfers.stream()
            .map(t -> "label_replace(vector(1), \"transfer\", \"" + t.id() + "\", \"\", \"\")")
            .collect(joining(" or "));
    return ("(%s) unless on (transfer) (sum by (transfer) (increase(logging_googleapis_com:user_%s_freshness"
            + "{monitored_resource=\"cloud_run_revision\"}[1h])) > 0)")
        .formatted(all, name.replace('-', '_'));
  }

  /** Changes when another account of Snowflake's, or another bucket, needs the grant to unload. */
  private static String check(Transfer transfer) {
    return String.join(
        "\t", transfer.id(), "gs://" + bucket(transfer), transfer.account().identifier());
  }

  private static String summary(Transfer transfer) {
    return "%s: %s, %s (UTC)"
        .formatted(
            transfer.id(),
            transfer.schedule().enabled() ? "enabled" : "disabled",
            transfer.schedule().cadence().expression());
  }

  private static String userSql(String written) {
    // A line break would start another line of the list.
    Identifier user = Identifier.parse(written.replaceAll("\\p{Cc}", " "));
    return user.text().matches("[A-Z_][A-Z0-9_$]*") ? user.text() : user.sql();
  }
}
