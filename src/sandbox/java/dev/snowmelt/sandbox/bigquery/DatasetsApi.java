package dev.snowmelt.sandbox.bigquery;

import static dev.snowmelt.sandbox.bigquery.Failure.invalid;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.sandbox.core.Request;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The {@code datasets} methods. */
final class DatasetsApi {
  private static final String[] FIXED = {
    "kind", "id", "datasetReference", "creationTime", "location"
  };
  private static final String FIELDS =
      String.join(" ", FIXED)
          + " etag lastModifiedTime selfLink friendlyName description labels access isCaseInsensitive"
          + " defaultTableExpirationMs defaultPartitionExpirationMs defaultEncryptionConfiguration"
          + " maxTimeTravelHours storageBillingModel";
  private static final Pattern LOCATION = Pattern.compile("US|EU|[a-z]+-[a-z]+\\d+");
  private static final String DEFAULT_ACCESS =
      """
      [{"role": "WRITER", "specialGroup": "projectWriters"},
       {"role": "OWNER", "specialGroup": "projectOwners"},
       {"role": "OWNER", "userByEmail": "%s"},
       {"role": "READER", "specialGroup": "projectReaders"}]"""
          .formatted(BigQueryServer.CALLER);

  private final Catalog catalog;
  private final BigQueryFaults faults;

  DatasetsApi(Catalog catalog, BigQueryFaults faults) {
    this.catalog = catalog;
    this.faults = faults;
  }

  JsonNode insert(String project, Request request) {
    ObjectNode resource = Resources.accept(request.json(), FIELDS);
    String name = resource.at("/datasetReference/datasetId").asText();
    String id = project + ":" + name;
    if (!name.matches("\\w{1,1024}")) {
      throw invalid(
          "Invalid dataset ID \"%s\". Dataset IDs must be alphanumeric (plus underscores) and must be at most 1024 characters long."
              .formatted(name));
    }
    if (!resource.at("/datasetReference/projectId").asText(project).equals(project)) {
      throw invalid("The project of the dataset reference does not match the request's.");
    }
    String location = resource.path("location").asText("US");
    location =
        location.length() == 2
            ? location.toUpperCase(Locale.ROOT)
            : location.toLowerCase(Locale.ROOT);
    if (!LOCATION.matcher(location).matches()) {
      throw invalid("Invalid value for location: " + location + " is not a valid value");
    }
    resource.put("kind", "bigquery#dataset").put("id", id).put("location", location);
    resource.put("creationTime", String.valueOf(catalog.now()));
    resource.withObject("/datasetReference").put("projectId", project);
    if (resource.path("access").isEmpty()) {
      resource.set("access", Json.parse(DEFAULT_ACCESS));
    }
    Dataset dataset = new Dataset(checked(resource), new ConcurrentSkipListMap<>());
    if (catalog.datasets().putIfAbsent(id, dataset) != null) {
      throw Failure.duplicate("Dataset " + id);
    }
    return resource;
  }

  JsonNode get(String project, String name, Request request) {
    String view = request.parameter("datasetView").orElse("FULL");
    if (!view.matches("FULL|METADATA")) {
      throw invalid("The sandbox does not support the datasetView " + view);
    }
    String id = project + ":" + name;
    boolean full = view.equals("FULL");
    faults.checkDatasetGet(id, name, catalog.datasets().containsKey(id), full);
    ObjectNode resource = catalog.dataset(project, name).resource();
    return full ? resource : resource.deepCopy().without("access");
  }

  JsonNode patch(String project, String name, Request request) {
    return catalog.change(
        Optional.empty(),
        changes -> {
          Dataset old = catalog.dataset(project, name);
          Resources.checkEtag(request, old.resource());
          ObjectNode resource =
              Resources.accept(Resources.merged(old.resource(), request.json()), FIELDS);
          if (!resource.path("location").asText().equalsIgnoreCase(old.location())) {
            throw invalid("Cannot change the location of a dataset.");
          }
          Dataset updated =
              new Dataset(
                  checked(Resources.take(resource, old.resource(), FIXED)),
                  new ConcurrentSkipListMap<>());
          catalog
              .tables(old)
              .forEach(table -> updated.tables().put(updated.key(table.id().table()), table));
          if (updated.tables().size() < catalog.tables(old).count()) {
            throw invalid("The dataset has tables whose names differ only by case.");
          }
          catalog.datasets().put(project + ":" + name, updated);
          return resource;
        });
  }

  JsonNode list(String project, Request request) {
    Stream<Dataset> visible =
        catalog.datasets().values().stream()
            .filter(d -> d.project().equals(project) && !d.name().startsWith("_"));
    return Resources.list(
        "datasets",
        Resources.page(request, visible, Dataset::name),
        d ->
            Resources.take(
                Json.object(),
                d.resource(),
                "kind",
                "id",
                "datasetReference",
                "labels",
                "friendlyName",
                "location"));
  }

  void delete(String project, String name, Request request) {
    catalog.change(
        Optional.empty(),
        changes -> {
          Dataset dataset = catalog.dataset(project, name);
          if (catalog.tables(dataset).findAny().isPresent()
              && !request.parameter("deleteContents").orElse("").equals("true")) {
            throw new Failure(
                "resourceInUse", "Dataset %s:%s is still in use".formatted(project, name));
          }
          return catalog.datasets().remove(project + ":" + name);
        });
  }

  private ObjectNode checked(ObjectNode resource) {
    Resources.checkLabels(resource.path("labels"));
    if (resource.path("defaultTableExpirationMs").asLong(-1) == 0) {
      resource.remove("defaultTableExpirationMs");
    }
    if (resource.path("defaultTableExpirationMs").asLong(Long.MAX_VALUE)
        < Duration.ofHours(1).toMillis()) {
      throw invalid("The default table expiration must be at least 3600000 milliseconds.");
    }
    if (resource.path("defaultPartitionExpirationMs").asLong(1) <= 0) {
      throw invalid("The default partition expiration must be positive.");
    }
    // An int64 is accepted as a number too, but always answered as a string.
    for (String name : List.of("defaultTableExpirationMs", "defaultPartitionExpirationMs")) {
      if (resource.hasNonNull(name)) {
        resource.put(name, resource.get(name).asText());
      }
    }
    if (resource
        .path("access")
        .valueStream()
        .noneMatch(
            entry -> entry.path("role").asText().matches("OWNER|roles/bigquery.dataOwner"))) {
      throw invalid("No owners specified for dataset " + resource.path("id").asText());
    }
    return Resources.stamp(resource, catalog.now());
  }
}
