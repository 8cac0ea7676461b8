package dev.snowmelt.snowflake;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.SnowmeltException;
import dev.snowmelt.spi.Source;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.TableId;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.lang3.EnumUtils;
import org.apache.commons.lang3.StringUtils;

/** What SHOW COLUMNS says, which wakes no warehouse. */
final class ColumnCatalog {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Statements statements;
  private final Transfer transfer;
  private final Map<String, Declared> types = new ConcurrentHashMap<>();

  private record Declared(SourceType type, boolean nullable) {}

  record ListedColumn(Identifier schema, Identifier table, String comment, SourceColumn column) {}

  ColumnCatalog(Statements statements, Transfer transfer) {
    this.statements = statements;
    this.transfer = transfer;
  }

  /** Empty if the list is cut off, or fails, as one broken view makes it do. */
  Map<TableId, Source.Columns> allIn(String scope) {
    List<ListedColumn> listed;
    try {
      listed = statements.rows("SHOW COLUMNS IN " + scope, this::column);
    } catch (SnowmeltException e) {
      if (e.isRetryable()) {
        throw e;
      }
      return Map.of();
    }
    Map<TableId, Source.Columns> all = new HashMap<>();
    if (listed.size() < Catalog.SHOW_LIMIT) {
      listed.stream()
          .collect(groupingBy(row -> List.of(row.schema(), row.table())))
          .forEach(
              (name, rows) ->
                  transfer
                      .schemas()
                      .idOf(name.get(0), name.get(1))
                      .ifPresent(id -> all.put(id, columns(rows))));
    }
    return all;
  }

  Source.Columns of(SourceTable table) {
    String sql = "SHOW COLUMNS IN " + Catalog.noun(table) + " " + transfer.tableSql(table.id());
    return columns(Statements.unlessGone(() -> statements.rows(sql, this::column)));
  }

  /** DESCRIBE shows no policy that a tag sets. */
  List<Identifier> masked(SourceTable table) {
    String sql = "DESCRIBE " + Catalog.noun(table) + " " + transfer.tableSql(table.id());
    return Statements.unlessGone(() -> statements.show(sql)).stream()
        .filter(row -> StringUtils.isNotEmpty(row.get("policy name")))
        .map(row -> new Identifier(row.getOrDefault("name", "")))
        .toList();
  }

  /** A schema's list also has semantic views, whose names may repeat. They are never copied. */
  static Source.Columns columns(List<ListedColumn> rows) {
    return new Source.Columns(
        rows.stream().map(ListedColumn::column).toList(),
        rows.stream()
            .filter(row -> !row.comment().isEmpty())
            .collect(
                toMap(row -> row.column().name(), ListedColumn::comment, (first, next) -> first)));
  }

  private ListedColumn column(ResultSet row) throws SQLException {
    Declared declared = types.computeIfAbsent(row.getString("data_type"), ColumnCatalog::declared);
    String formula = StringUtils.trimToNull(row.getString("expression"));
    String fallback = StringUtils.trimToEmpty(row.getString("default"));
    boolean filled =
        formula != null
            || StringUtils.isNotBlank(row.getString("autoincrement"))
            || !(fallback.isEmpty() || fallback.equalsIgnoreCase("NULL"));
    return new ListedColumn(
        new Identifier(row.getString("schema_name")),
        new Identifier(row.getString("table_name")),
        StringUtils.defaultString(row.getString("comment")),
        new SourceColumn(
            new Identifier(row.getString("column_name")),
            declared.type(),
            declared.nullable(),
            filled,
            formula == null ? null : Digest.of(formula, 16)));
  }

  private static Declared declared(String json) {
    JsonNode type;
    try {
      type = JSON.readTree(json);
    } catch (JsonProcessingException e) {
      return new Declared(new SourceType(SourceType.Kind.UNKNOWN, json, 0, 0), true);
    }
    String name = type.path("type").asText();
    SourceType.Kind kind =
        switch (name) {
          case "FIXED" -> SourceType.Kind.NUMBER;
          case "REAL" -> SourceType.Kind.FLOAT;
          case "OBJECT", "ARRAY", "MAP" -> SourceType.Kind.VARIANT;
          default -> EnumUtils.getEnum(SourceType.Kind.class, name, SourceType.Kind.UNKNOWN);
        };
    // A structured type's elements can change while its name stays.
    String elements =
        type.valueStream()
            .filter(JsonNode::isContainerNode)
            .map(JsonNode::toString)
            .collect(joining());
    int size =
        kind == SourceType.Kind.NUMBER
            ? type.path("precision").asInt()
            : type.path(kind == SourceType.Kind.VECTOR ? "dimension" : "length").asInt();
    return new Declared(
        new SourceType(
            kind,
            elements.isEmpty() ? name : name + "<" + Digest.of(elements, 8) + ">",
            size,
            type.path("scale").asInt()),
        type.path("nullable").asBoolean(true));
  }
}
