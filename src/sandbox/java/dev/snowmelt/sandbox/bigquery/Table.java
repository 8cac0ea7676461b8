package dev.snowmelt.sandbox.bigquery;

import static dev.snowmelt.sandbox.bigquery.Failure.invalid;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.sandbox.core.Json;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * One version of a table, view or snapshot.
 *
 * @param metadata never changed once it is here
 * @param policies row access policies: the filter of each, by name
 * @param grants the bindings of its own IAM policy
 */
record Table(
    TableId id,
    ObjectNode metadata,
    List<Column> columns,
    Optional<Partitioning> partitioning,
    Rows rows,
    Map<String, String> policies,
    List<JsonNode> grants) {
  private static final int MAX_DESCRIPTION = 16_384;
  private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{M}\\p{N}\\p{Pc}\\p{Pd}\\p{Zs}]+");
  private static final Set<Kind> KEYS =
      EnumSet.of(
          Kind.INT64,
          Kind.NUMERIC,
          Kind.BIGNUMERIC,
          Kind.BOOL,
          Kind.STRING,
          Kind.DATE,
          Kind.DATETIME,
          Kind.TIMESTAMP);

  /** Checks the metadata, and gives a table with no rows. */
  static Table of(TableId id, ObjectNode metadata) {
    if (!NAME.matcher(id.table()).matches() || id.table().getBytes(UTF_8).length > 1024) {
      throw invalid("Invalid table ID \"" + id.table() + "\".");
    }
    Resources.checkLabels(metadata.path("labels"));
    if (metadata.path("description").asText().length() > MAX_DESCRIPTION) {
      throw invalid("The table's description is too long. The maximum length is 16384 characters.");
    }
    if (metadata.has("tableConstraints")) {
      Resources.accept(metadata.get("tableConstraints"), "primaryKey");
    }
    List<Column> columns = Column.parse(metadata.at("/schema/fields"));
    metadata.set("schema", Column.schema(columns));
    Optional<Partitioning> partitioning = Partitioning.of(metadata, columns);
    Table table = new Table(id, metadata, columns, partitioning, Rows.NONE, Map.of(), List.of());
    table.checkKey("clustering", table.clustering(), 4, Kind.GEOGRAPHY);
    table.checkKey("a primary key", table.primaryKey(), 16, Kind.BYTES);
    if (partitioning.isEmpty() && table.requiresPartitionFilter()) {
      throw invalid("Cannot require a partition filter on a table that is not partitioned.");
    }
    return table;
  }

  private void checkKey(String purpose, List<String> names, int limit, Kind alsoAllowed) {
    if (names.size() > limit || Set.copyOf(names).size() < names.size()) {
      throw invalid(
          "At most %s distinct fields can be specified for %s.".formatted(limit, purpose));
    }
    for (String name : names) {
      int index = Column.indexOf(columns, name);
      if (index < 0) {
        throw invalid(
            "The field specified for %s cannot be found in the schema. Invalid field: %s"
                .formatted(purpose, name));
      }
      Type type = columns.get(index).type();
      if (!KEYS.contains(type.kind()) && type.kind() != alsoAllowed) {
        throw invalid(
            "Field %s has type %s, which is not supported for %s.".formatted(name, type, purpose));
      }
    }
  }

  Table edited(Consumer<ObjectNode> edit) {
    ObjectNode copy = metadata.deepCopy();
    edit.accept(copy);
    return redefined(id, copy);
  }

  /** The same rows, row access policies and grants, under this name and metadata. */
  Table redefined(TableId newId, ObjectNode newMetadata) {
    return of(newId, newMetadata).with(rows).withPolicies(policies).withGrants(grants);
  }

  Table withGrants(List<JsonNode> newGrants) {
    return new Table(id, metadata, columns, partitioning, rows, policies, newGrants);
  }

  Table withColumns(List<Column> newColumns) {
    return edited(copy -> copy.set("schema", Column.schema(newColumns)));
  }

  Table with(Rows newRows) {
    return new Table(id, metadata, columns, partitioning, newRows, policies, grants);
  }

  Table withPolicies(Map<String, String> newPolicies) {
    return new Table(id, metadata, columns, partitioning, rows, Map.copyOf(newPolicies), grants);
  }

  Table withPolicy(String name, String filter) {
    Map<String, String> all = new HashMap<>(policies);
    all.put(name, filter);
    return withPolicies(all);
  }

  /** Two changes never share a lastModifiedTime, though here they may share a millisecond. */
  Table stamped(long now) {
    long millis = Math.max(now, metadata.path("lastModifiedTime").asLong() + 1);
    ObjectNode copy = Resources.stamp(Json.object().setAll(metadata), millis);
    return new Table(id, copy, columns, partitioning, rows, policies, grants);
  }

  String type() {
    return metadata.path("type").asText();
  }

  List<String> clustering() {
    return metadata.at("/clustering/fields").valueStream().map(JsonNode::asText).toList();
  }

  List<String> primaryKey() {
    return metadata
        .at("/tableConstraints/primaryKey/columns")
        .valueStream()
        .map(JsonNode::asText)
        .toList();
  }

  /** The partitioning in a form that can be compared between tables. */
  String partitionSpecification() {
    return partitioning
        .map(p -> columns.get(p.column()).name().toLowerCase(Locale.ROOT) + " " + p.rule())
        .orElse("");
  }

  boolean requiresPartitionFilter() {
    return metadata
        .path("requirePartitionFilter")
        .asBoolean(metadata.at("/timePartitioning/requirePartitionFilter").asBoolean());
  }

  /** There are no principals here: the caller is the grantee of TRUE filters, and of no others. */
  boolean isFullyVisible() {
    return policies.isEmpty()
        || policies.values().stream().anyMatch(f -> f.strip().equalsIgnoreCase("TRUE"));
  }

  Table requireFullAccess() {
    if (!isFullyVisible()) {
      throw Failure.denied(
          "Table "
              + id
              + ": User does not have full access to the table due to row access policies.");
    }
    return this;
  }

  Table requireWritable() {
    if (!type().equals("TABLE")) {
      throw invalid(
          "%s is not allowed for this operation because it currently has type %s."
              .formatted(id, type()));
    }
    return this;
  }

  String scan() {
    return rows.scan(columns);
  }

  ObjectNode resource() {
    ObjectNode resource = Json.object().put("kind", "bigquery#table").put("id", id.toString());
    resource.set("tableReference", id.reference());
    resource.setAll(metadata);
    return resource
        .put("numRows", String.valueOf(rows.count()))
        .put("numBytes", String.valueOf(rows.bytes()));
  }
}
