package dev.snowmelt.sandbox.bigquery;

import static dev.snowmelt.sandbox.bigquery.Failure.invalid;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.sandbox.core.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The {@code tables}, {@code tabledata} and {@code rowAccessPolicies} methods. */
final class TablesApi {
  private static final int ROWS_PER_PAGE = 10_000;
  private static final String[] OUTPUT_ONLY = {
    "kind",
    "id",
    "etag",
    "selfLink",
    "tableReference",
    "type",
    "location",
    "creationTime",
    "lastModifiedTime",
    "numRows",
    "numBytes",
    "numLongTermBytes",
    "snapshotDefinition"
  };
  private static final String FIELDS =
      String.join(" ", OUTPUT_ONLY)
          + " schema friendlyName description labels expirationTime timePartitioning rangePartitioning"
          + " clustering requirePartitionFilter tableConstraints encryptionConfiguration view";

  private final Catalog catalog;
  private final Engine engine;

  TablesApi(Catalog catalog, Engine engine) {
    this.catalog = catalog;
    this.engine = engine;
  }

  JsonNode insert(String project, String dataset, Request request) {
    ObjectNode given = Resources.accept(request.json(), FIELDS);
    TableId id = TableId.of(given.path("tableReference"));
    if (!id.project().equals(project) || !id.dataset().equals(dataset)) {
      throw invalid("The dataset of the table reference does not match the request's.");
    }
    given.remove(List.of(OUTPUT_ONLY));
    return catalog.change(
        Optional.empty(),
        changes -> {
          changes.requireAbsent(id);
          if (given.has("view")) {
            String query = given.at("/view/query").asText();
            given.set(
                "schema",
                Column.schema(new Analysis(changes, Names.in(id.project())).view(query).columns()));
          }
          return changes
              .put(changes.define(id, given.has("view") ? "VIEW" : "TABLE", given))
              .resource();
        });
  }

  JsonNode patch(TableId id, Request request) {
    return replace(id, request, old -> Resources.merged(old.metadata(), request.json()));
  }

  JsonNode update(TableId id, Request request) {
    return replace(id, request, old -> request.json());
  }

  private JsonNode replace(TableId id, Request request, Function<Table, JsonNode> wanted) {
    return catalog.change(
        Optional.empty(),
        changes -> {
          Table old = changes.get(id);
          Resources.checkEtag(request, old.metadata());
          ObjectNode metadata =
              Resources.take(
                  Resources.accept(wanted.apply(old), FIELDS), old.metadata(), OUTPUT_ONLY);
          metadata.set(
              "schema", Column.schema(evolved(old, Column.parse(metadata.at("/schema/fields")))));
          Table table = old.redefined(old.id(), metadata);
          if (!table.partitionSpecification().equals(old.partitionSpecification())) {
            throw invalid("Cannot change the partitioning of table " + id);
          }
          if (old.type().equals("SNAPSHOT") && table.columns().size() != old.columns().size()) {
            old.requireWritable();
          }
          return changes.put(table).resource();
        });
  }

  /** Columns may be added at the end, relaxed, described and tagged. An omitted tag stays. */
  private static List<Column> evolved(Table old, List<Column> wanted) {
    String mismatch = "Provided Schema does not match Table " + old.id() + ". ";
    List<Column> columns = new ArrayList<>(wanted);
    for (int i = 0; i < old.columns().size(); i++) {
      Column was = old.columns().get(i);
      int index = Column.indexOf(wanted, was.name());
      if (index != i) {
        throw invalid(
            mismatch
                + "Field "
                + was.name()
                + (index < 0 ? " is missing in new schema" : " has changed position"));
      }
      Column now = wanted.get(i);
      if (!now.type().equals(was.type()) || !now.isAsWideAs(was) || !was.isAsWideAs(now)) {
        throw invalid(
            mismatch
                + "Field %s has changed type from %s to %s"
                    .formatted(
                        was.name(),
                        was.field().get("type").asText(),
                        now.field().get("type").asText()));
      }
      if (now.isRequired() && !was.isRequired()) {
        throw invalid(
            mismatch + "Field " + was.name() + " has changed mode from NULLABLE to REQUIRED");
      }
      columns.set(
          i,
          now.edited(
              field -> {
                field.put("name", was.name());
                if (!field.has("policyTags")) {
                  Resources.take(field, was.field(), "policyTags");
                } else if (field.at("/policyTags/names").isEmpty()) {
                  field.remove("policyTags");
                }
              }));
    }
    for (Column added : wanted.subList(old.columns().size(), wanted.size())) {
      if (added.isRequired() && !old.columns().isEmpty()) {
        throw invalid(
            mismatch
                + "Cannot add required fields to an existing schema. (field: "
                + added.name()
                + ")");
      }
    }
    return columns;
  }

  void delete(TableId id) {
    catalog.change(Optional.empty(), changes -> changes.drop(id));
  }

  JsonNode list(String project, String name, Request request) {
    Dataset dataset = catalog.dataset(project, name);
    return Resources.list(
            "tables",
            Resources.page(
                request, catalog.tables(dataset), table -> dataset.key(table.id().table())),
            table ->
                Resources.take(
                    Json.object(),
                    table.resource(),
                    "kind",
                    "id",
                    "tableReference",
                    "friendlyName",
                    "type",
                    "labels",
                    "creationTime",
                    "expirationTime",
                    "timePartitioning",
                    "rangePartitioning",
                    "clustering",
                    "requirePartitionFilter"))
        .put("totalItems", catalog.tables(dataset).count());
  }

  JsonNode data(TableId id, Request request) {
    Table table = catalog.get(id).requireFullAccess();
    if (table.type().equals("VIEW")) {
      throw invalid("Cannot list a table of type VIEW.");
    }
    if (request.parameter("selectedFields").isPresent()) {
      throw invalid("The sandbox does not support selectedFields");
    }
    return rows(table, request);
  }

  /** The page of rows that a request asks for, with the members that go with it. */
  ObjectNode rows(Table table, Request request) {
    long start = Resources.number(request, "pageToken", Resources.number(request, "startIndex", 0));
    long size = Math.min(ROWS_PER_PAGE, Resources.number(request, "maxResults", ROWS_PER_PAGE));
    boolean micros = request.parameter("formatOptions.useInt64Timestamp").orElse("").equals("true");
    List<?> rows =
        engine.page(
            table, start, size, micros ? Values.Timestamps.MICROS : Values.Timestamps.SECONDS);
    ObjectNode reply = Json.object().put("totalRows", String.valueOf(table.rows().count()));
    if (!rows.isEmpty()) {
      reply.putPOJO("rows", rows);
    }
    if (start + size < table.rows().count()) {
      reply.put("pageToken", String.valueOf(start + size));
    }
    return reply;
  }

  JsonNode policies(TableId id, Request request) {
    Table table = catalog.get(id);
    return Resources.list(
        "rowAccessPolicies",
        Resources.page(request, table.policies().keySet().stream().sorted(), name -> name),
        name -> policy(table, name));
  }

  JsonNode insertPolicy(TableId id, Request request) {
    ObjectNode given =
        Resources.accept(request.json(), "rowAccessPolicyReference filterPredicate grantees");
    String name = given.at("/rowAccessPolicyReference/policyId").asText();
    if (!name.matches("\\w{1,256}") || !given.has("filterPredicate")) {
      throw invalid("A row access policy needs a policyId and a filterPredicate.");
    }
    return catalog.change(
        Optional.empty(),
        changes -> {
          Table table = changes.get(id).requireWritable();
          if (table.policies().containsKey(name)) {
            throw Failure.duplicate("Row access policy " + name + " on table " + id);
          }
          String filter = given.get("filterPredicate").asText();
          new Analysis(changes, Names.in(id.project())).checkFilter(table, filter);
          return policy(changes.put(table.withPolicy(name, filter)), name);
        });
  }

  private static JsonNode policy(Table table, String name) {
    return Json.object()
        .put("filterPredicate", table.policies().get(name))
        .set("rowAccessPolicyReference", table.id().reference().put("policyId", name));
  }
}
