package dev.snowmelt.config;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableMap;
import dev.snowmelt.table.Condition;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.Spelling;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.Overlay.Usage;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;

/** Reads the custom schema file of BigQuery Data Transfer Service. */
final class SchemaFile {
  static final int MAX_BYTES = 16 << 20;

  /** Twice Snowflake's 255, since its limit counts characters and Java counts their halves. */
  private static final int MAX_NAME = 510;

  /** A table's filter is in each of its statements and in its Firestore document. */
  private static final int MAX_FILTER_CHARS = 50_000;

  private static final int MAX_FILTER_VALUES = 5000;

  private static final Map<String, Condition.Operator> OPERATORS =
      ImmutableMap.of(
          "in",
          Condition.Operator.IN,
          "notIn",
          Condition.Operator.NOT_IN,
          "from",
          Condition.Operator.FROM,
          "before",
          Condition.Operator.BEFORE);

  private SchemaFile() {}

  /** The entries for the tables of one database. */
  static List<Overlay> read(Fields file, Identifier database) {
    file.allow("databases").require("databases");
    List<JsonNode> ours = entriesOf(file, database).stream().map(Fields::json).toList();
    List<Overlay> overlays = new ArrayList<>();
    for (Fields entry : file.objects("databases")) {
      List<Overlay> tables = entry.objects("tables").stream().map(SchemaFile::table).toList();
      if (ours.contains(entry.json())) {
        overlays.addAll(tables);
      }
    }
    return overlays;
  }

  static List<Fields> entriesOf(Fields file, Identifier database) {
    Map<Identifier, List<Fields>> entries = new LinkedHashMap<>();
    List<Fields> databases = file.objects("databases");
    for (Fields entry : databases) {
      entry.allow("name", "originalName", "tables");
      boolean implied = databases.size() == 1 && !entry.has("originalName");
      String name = implied ? database.text() : originalName(entry);
      entries.computeIfAbsent(new Identifier(name), key -> new ArrayList<>()).add(entry);
    }
    List<Identifier> ours = Identifier.matching(database.text(), entries.keySet());
    if (ours.isEmpty() && !entries.isEmpty() && !database.text().isEmpty()) {
      file.problem(
          "databases",
          "lists %s, but the transfer reads %s: correct the originalName."
              .formatted(StringUtils.abbreviate(entries.keySet().toString(), 200), database));
    }
    return ours.stream().flatMap(name -> entries.getOrDefault(name, List.of()).stream()).toList();
  }

  static String originalName(Fields entry) {
    if (!entry.has("name")) {
      entry.require("originalName");
    }
    String name = entry.verbatim("originalName").or(() -> entry.verbatim("name")).orElse("");
    if (name.length() > MAX_NAME) {
      entry.problem("originalName", "is longer than any name in Snowflake.");
    }
    return StringUtils.left(name, MAX_NAME);
  }

  private static Overlay table(Fields table) {
    table.allow("name", "originalName", "schema", "columns", "writeMode", "where", "paused");
    List<Overlay.Entry> columns =
        table.objects("columns").stream().map(SchemaFile::column).toList();
    limit(table, columns, Usage.CLUSTERING, 4);
    limit(table, columns, Usage.PARTITIONING, 1);
    return new Overlay(
        table.verbatim("schema").orElse(null),
        originalName(table),
        table.verbatim("name").orElse(null),
        table.choice("writeMode", WriteMode.SETTINGS).orElse(null),
        columns,
        filter(table),
        table.has("where") && table.objects("where").isEmpty(),
        table.flag("paused").orElse(false));
  }

  private static List<Overlay.Where> filter(Fields table) {
    List<Overlay.Where> filter = new ArrayList<>();
    table.objects("where").forEach(condition -> filter.addAll(conditions(condition)));
    List<String> values = filter.stream().flatMap(where -> where.values().stream()).toList();
    if (values.size() > MAX_FILTER_VALUES
        || values.stream().mapToInt(String::length).sum() > MAX_FILTER_CHARS) {
      table.problem(
          "where",
          "may hold %s values, of %s characters together: filter by a range, or copy a view."
              .formatted(MAX_FILTER_VALUES, MAX_FILTER_CHARS));
    }
    return filter;
  }

  private static List<Overlay.Where> conditions(Fields condition) {
    condition.allow("column", "in", "notIn", "from", "before").require("column");
    String column = condition.verbatim("column").orElse("");
    List<String> given = OPERATORS.keySet().stream().filter(condition::mentions).toList();
    if (given.size() != 1 && !given.equals(List.of("from", "before"))) {
      condition.problem("column", "needs beside it either in, or notIn, or from and/or before.");
    }
    List<Overlay.Where> conditions = new ArrayList<>();
    for (String key : given) {
      boolean bound = List.of("from", "before").contains(key);
      List<String> values = bound ? condition.values(key) : condition.alternatives(key);
      if (bound && (values.size() != 1 || values.get(0).isBlank())) {
        condition.problem(key, "must be a single value.");
      }
      conditions.add(new Overlay.Where(column, requireNonNull(OPERATORS.get(key)), values));
    }
    return conditions;
  }

  private static void limit(Fields table, List<Overlay.Entry> columns, Usage usage, int most) {
    List<String> marked =
        columns.stream()
            .filter(column -> column.usage().contains(usage))
            .map(Overlay.Entry::originalName)
            .toList();
    if (marked.size() > most) {
      table.problem(
          "columns",
          "marks "
              + StringUtils.abbreviate(marked.toString(), 500)
              + " as "
              + usage
              + ", and BigQuery allows "
              + most
              + ".");
    }
  }

  private static Overlay.Entry column(Fields column) {
    column.allow(
        "name",
        "originalName",
        "type",
        "originalType",
        "usageType",
        "isRequired",
        "originalColumnLength",
        "partitionUnit");
    Set<Usage> usage = EnumSet.noneOf(Usage.class);
    for (String text : column.texts("usageType")) {
      column.constant("usageType", text, List.of(Usage.values())).ifPresent(usage::add);
    }
    if (column.has("partitionUnit") && !usage.contains(Usage.PARTITIONING)) {
      column.problem("partitionUnit", "needs the usageType PARTITIONING.");
    }
    return new Overlay.Entry(
        originalName(column),
        column.verbatim("name").orElse(null),
        column.text("type").flatMap(name -> type(column, name)).orElse(null),
        column.flag("isRequired").orElse(false),
        usage,
        column.choice("partitionUnit", Partitioning.Unit.class).orElse(Partitioning.Unit.DAY));
  }

  private static Optional<TargetType> type(Fields column, String name) {
    Optional<TargetType> type = TargetType.named(name);
    if (type.isEmpty()) {
      String why =
          name.contains("(")
              ? "but BigQuery would silently round to such a type: leave out the parentheses."
              : "which is no BigQuery type that Snowmelt writes."
                  + Spelling.hint(name, List.of(TargetType.values()));
      column.problem("type", "is " + StringUtils.abbreviate(name, 40) + ", " + why);
    }
    return type;
  }
}
