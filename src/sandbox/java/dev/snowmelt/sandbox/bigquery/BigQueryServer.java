package dev.snowmelt.sandbox.bigquery;

import static dev.snowmelt.sandbox.bigquery.Failure.invalid;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.sandbox.core.Environment;
import dev.snowmelt.sandbox.core.HttpService;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.sandbox.core.Reply;
import dev.snowmelt.sandbox.core.Request;
import dev.snowmelt.sandbox.core.Service;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** BigQuery's REST API, version 2, on loopback. It asks for no credentials. */
public final class BigQueryServer implements AutoCloseable {
  static final String CALLER = "caller@sandbox.iam.gserviceaccount.com";

  private static final List<String> PREFIX = List.of("bigquery", "v2", "projects");

  /** The methods, by verb and path below the project, with a star for each name. */
  private static final Map<String, String> METHODS =
      Map.ofEntries(
          Map.entry("POST datasets", "datasets.insert"),
          Map.entry("GET datasets", "datasets.list"),
          Map.entry("GET datasets/*", "datasets.get"),
          Map.entry("PATCH datasets/*", "datasets.patch"),
          Map.entry("DELETE datasets/*", "datasets.delete"),
          Map.entry("POST datasets/*/tables", "tables.insert"),
          Map.entry("GET datasets/*/tables", "tables.list"),
          Map.entry("GET datasets/*/tables/*", "tables.get"),
          Map.entry("PATCH datasets/*/tables/*", "tables.patch"),
          Map.entry("PUT datasets/*/tables/*", "tables.update"),
          Map.entry("DELETE datasets/*/tables/*", "tables.delete"),
          Map.entry("POST datasets/*/tables/*:testIamPermissions", "tables.testIamPermissions"),
          Map.entry("POST datasets/*/tables/*:getIamPolicy", "tables.getIamPolicy"),
          Map.entry("POST datasets/*/tables/*:setIamPolicy", "tables.setIamPolicy"),
          Map.entry("GET datasets/*/tables/*/data", "tabledata.list"),
          Map.entry("GET datasets/*/tables/*/rowAccessPolicies", "rowAccessPolicies.list"),
          Map.entry("POST datasets/*/tables/*/rowAccessPolicies", "rowAccessPolicies.insert"),
          Map.entry("POST jobs", "jobs.insert"),
          Map.entry("GET jobs", "jobs.list"),
          Map.entry("GET jobs/*", "jobs.get"),
          Map.entry("POST jobs/*/cancel", "jobs.cancel"),
          Map.entry("POST queries", "jobs.query"),
          Map.entry("GET queries/*", "jobs.getQueryResults"));

  private final BigQueryFaults faults = new BigQueryFaults();
  private final Catalog catalog;
  private final Engine engine;
  private final Jobs jobs;
  private final DatasetsApi datasetsApi;
  private final TablesApi tablesApi;
  private final JobsApi jobsApi;
  private final HttpService http;

  public BigQueryServer(Environment environment) {
    engine = new Engine(environment.dir().resolve("bigquery-tables"));
    catalog = new Catalog(environment, engine, faults);
    jobs = new Jobs(environment, catalog, engine, faults);
    datasetsApi = new DatasetsApi(catalog, faults);
    tablesApi = new TablesApi(catalog, engine);
    jobsApi = new JobsApi(catalog, jobs, tablesApi);
    http = HttpService.start(Service.BIGQUERY, environment.traffic(), this::handle);
  }

  public URI uri() {
    return http.uri();
  }

  public BigQueryFaults faults() {
    return faults;
  }

  /**
   * For tables that stand for ones so many times their size: divides the MiB to which a bill is
   * rounded up, and so its minimum.
   */
  public void setBillingScale(double scale) {
    jobs.billing().setScale(scale);
  }

  /** Every job's REST resource, oldest first, scripts' children included. */
  public List<JsonNode> jobs() {
    return jobs.all().stream().<JsonNode>map(Job::resource).toList();
  }

  /**
   * Runs SQL in process and at once, as no request and no top-level job. Gives the last statement's
   * rows, each value as a cast to STRING would give it, but BYTES in hex.
   */
  public List<List<@Nullable String>> sql(String script) {
    ObjectNode configuration = Json.object();
    configuration.putObject("query").put("query", script).put("useLegacySql", false);
    Job job = jobsApi.define(Json.object(), configuration);
    jobs.query(job);
    return jobsApi.resultOf(job).map(this::texts).orElse(List.of());
  }

  private List<List<@Nullable String>> texts(Table table) {
    return engine.read(table, 0, table.rows().count()).stream()
        .map(
            row ->
                IntStream.range(0, row.size())
                    .mapToObj(i -> text(table.columns().get(i).type(), row.get(i)))
                    .toList())
        .toList();
  }

  private static @Nullable String text(Type type, @Nullable Object value) {
    if (value == null) {
      return null;
    } else if (value instanceof byte[]) {
      return Values.stored(value);
    }
    return type.isScalar() ? Conversions.text(value, type.kind()) : JsonText.of(type, value);
  }

  private Reply handle(Request request) {
    try {
      List<String> path = request.path();
      if (path.size() < 5 || !path.subList(0, 3).equals(PREFIX)) {
        throw Failure.notFound("URL " + request.pathText());
      }
      String project = path.get(3);
      if (!project.equals(catalog.project()) && !path.get(4).equals("datasets")) {
        throw Failure.denied(
            "Project %1$s: User does not have bigquery.jobs.create permission in project %1$s."
                .formatted(project));
      }
      List<String> rest = path.subList(4, path.size());
      String shape =
          IntStream.range(0, rest.size())
              .mapToObj(i -> i % 2 == 0 ? rest.get(i) : rest.get(i).replaceFirst("(?s)[^:]*", "*"))
              .collect(joining("/"));
      String method = METHODS.get(request.method() + " " + shape);
      if (method == null) {
        throw invalid(
            "The sandbox does not support " + request.method() + " " + request.pathText());
      }
      String name = rest.size() > 1 ? rest.get(1) : "";
      faults.checkMethod(project, method);
      if (rest.get(0).equals("datasets")) {
        faults.checkDataset(
            project,
            method.equals("datasets.insert")
                ? request.json().at("/datasetReference/datasetId").asText()
                : name);
      }
      TableId table =
          new TableId(project, name, rest.size() > 3 ? rest.get(3).replaceFirst(":.*", "") : "");
      return call(method, name, table, request);
    } catch (Failure e) {
      return e.reply();
    }
  }

  private Reply call(String method, String name, TableId table, Request request) {
    String project = table.project();
    if (method.equals("datasets.delete")) {
      datasetsApi.delete(project, name, request);
      return Reply.empty(204);
    } else if (method.equals("tables.delete")) {
      tablesApi.delete(table);
      return Reply.empty(204);
    }
    return Reply.json(
        200,
        switch (method) {
          case "datasets.insert" -> datasetsApi.insert(project, request);
          case "datasets.list" -> datasetsApi.list(project, request);
          case "datasets.get" -> datasetsApi.get(project, name, request);
          case "datasets.patch" -> datasetsApi.patch(project, name, request);
          case "tables.insert" -> tablesApi.insert(project, name, request);
          case "tables.list" -> tablesApi.list(project, name, request);
          case "tables.get" -> catalog.get(table).resource();
          case "tables.patch" -> tablesApi.patch(table, request);
          case "tables.update" -> tablesApi.update(table, request);
          case "tables.testIamPermissions" -> permissions(table, request);
          case "tables.getIamPolicy" -> new GrantsApi(catalog).get(table);
          case "tables.setIamPolicy" -> new GrantsApi(catalog).set(table, request);
          case "tabledata.list" -> tablesApi.data(table, request);
          case "rowAccessPolicies.list" -> tablesApi.policies(table, request);
          case "rowAccessPolicies.insert" -> tablesApi.insertPolicy(table, request);
          case "jobs.insert" -> jobsApi.insert(request);
          case "jobs.list" -> jobsApi.list(request);
          case "jobs.get" -> jobsApi.get(name, request);
          case "jobs.cancel" -> jobsApi.cancel(name, request);
          case "jobs.query" -> jobsApi.query(request);
          case "jobs.getQueryResults" -> jobsApi.queryResults(name, request);
          default -> throw new IllegalArgumentException(method);
        });
  }

  /** The caller holds each permission but those named, less "bigquery.", as denied methods. */
  private JsonNode permissions(TableId table, Request request) {
    catalog.get(table);
    ObjectNode reply = Json.object();
    request
        .json()
        .path("permissions")
        .valueStream()
        .filter(permission -> faults.allows(permission.asText().replace("bigquery.", "")))
        .forEach(permission -> reply.withArray("permissions").add(permission));
    return reply;
  }

  @Override
  public void close() {
    http.close();
    jobs.close();
    engine.close();
  }
}
