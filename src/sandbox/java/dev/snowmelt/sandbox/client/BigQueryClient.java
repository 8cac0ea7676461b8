package dev.snowmelt.sandbox.client;

import static com.google.common.net.UrlEscapers.urlFormParameterEscaper;
import static com.google.common.net.UrlEscapers.urlPathSegmentEscaper;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.sandbox.core.Json;
import java.net.URI;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** BigQuery over REST. An error is an {@link IllegalStateException} with BigQuery's message. */
public record BigQueryClient(URI uri, String project) {
  private static final String IN_MICROS = "formatOptions.useInt64Timestamp=true";

  public void createDataset(String dataset, String location) {
    send(
        "POST",
        "datasets",
        Map.of(
            "datasetReference",
            Map.of("projectId", project, "datasetId", dataset),
            "location",
            location));
  }

  /** Runs a statement or a script where its tables are, and waits for all of its rows. */
  public Rows query(String sql) {
    JsonNode page =
        send(
            "POST",
            "queries",
            Map.of(
                "query",
                sql,
                "useLegacySql",
                false,
                "formatOptions",
                Map.of("useInt64Timestamp", true)));
    JsonNode job = page.path("jobReference");
    String results =
        "queries/%s?location=%s&%s"
            .formatted(job.path("jobId").asText(), job.path("location").asText(), IN_MICROS);
    while (!page.path("jobComplete").asBoolean()) {
      page = get(results);
    }
    if (!page.path("errors").isEmpty()) {
      throw new IllegalStateException(page.at("/errors/0/message").asText());
    }
    return read(page.at("/schema/fields"), page, results);
  }

  /** All of a table's rows, read with no job. */
  public Rows rows(String dataset, String table) {
    String data = tablePath(dataset, table) + "/data?" + IN_MICROS;
    return read(table(dataset, table).at("/schema/fields"), get(data), data);
  }

  /** A table's resource: its schema, labels, partitioning and so on. */
  public JsonNode table(String dataset, String table) {
    return get(tablePath(dataset, table));
  }

  public List<String> tableIds(String dataset) {
    List<String> ids = new ArrayList<>();
    String list = "datasets/" + dataset + "/tables?maxResults=1000";
    for (JsonNode page = get(list); page != null; page = next(list, page.path("nextPageToken"))) {
      page.path("tables").forEach(table -> ids.add(table.at("/tableReference/tableId").asText()));
    }
    return ids;
  }

  public boolean hasDataset(String dataset) {
    String list = "datasets?maxResults=1000";
    for (JsonNode page = get(list); page != null; page = next(list, page.path("nextPageToken"))) {
      if (page.findValuesAsText("datasetId").contains(dataset)) {
        return true;
      }
    }
    return false;
  }

  /** Reads a path below the project, such as {@code datasets/sales}. */
  public JsonNode get(String path) {
    return exchange("GET", path, "");
  }

  public JsonNode send(String method, String path, Object body) {
    return exchange(method, path, Json.write(body));
  }

  public static String tablePath(String dataset, String table) {
    return "datasets/" + dataset + "/tables/" + urlPathSegmentEscaper().escape(table);
  }

  private JsonNode exchange(String method, String path, String body) {
    URI target = URI.create(uri + "/bigquery/v2/projects/" + project + "/" + path);
    Response response = Response.to(method, target, body, Map.of());
    if (response.status() >= 300) {
      throw new IllegalStateException(response.json().at("/error/message").asText());
    }
    return response.json();
  }

  private @Nullable JsonNode next(String path, JsonNode token) {
    return token.asText("").isEmpty()
        ? null
        : get(path + "&pageToken=" + urlFormParameterEscaper().escape(token.asText()));
  }

  private Rows read(JsonNode fields, JsonNode first, String path) {
    List<List<@Nullable String>> rows = new ArrayList<>();
    for (JsonNode page = first; page != null; page = next(path, page.path("pageToken"))) {
      for (JsonNode row : page.path("rows")) {
        List<@Nullable String> values = new ArrayList<>();
        for (int i = 0; i < fields.size(); i++) {
          values.add(text(fields.get(i).path("type").asText(), row.path("f").get(i).path("v")));
        }
        rows.add(values);
      }
    }
    return new Rows(fields.valueStream().map(field -> field.path("name").asText()).toList(), rows);
  }

  private static @Nullable String text(String type, JsonNode cell) {
    if (!cell.isTextual()) {
      return cell.isNull() || cell.isMissingNode() ? null : cell.toString();
    }
    String text = cell.asText();
    return switch (type) {
      case "NUMERIC", "BIGNUMERIC" -> Rows.decimal(text);
      case "FLOAT", "FLOAT64" -> Double.valueOf(text).toString();
      case "BYTES" -> HexFormat.of().formatHex(Base64.getDecoder().decode(text));
      case "TIME" -> LocalTime.parse(text).toString();
      case "DATETIME" -> LocalDateTime.parse(text).toInstant(ZoneOffset.UTC).toString();
      case "TIMESTAMP" -> Instant.EPOCH.plus(Long.parseLong(text), ChronoUnit.MICROS).toString();
      default -> text;
    };
  }
}
