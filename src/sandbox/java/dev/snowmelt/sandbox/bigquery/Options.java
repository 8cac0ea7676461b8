package dev.snowmelt.sandbox.bigquery;

import static dev.snowmelt.sandbox.bigquery.Failure.invalidQuery;
import static dev.snowmelt.sandbox.bigquery.Failure.unsupported;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.sandbox.sql.Expr;
import dev.snowmelt.sandbox.sql.TypeName;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns DDL's column definitions, OPTIONS and PARTITION BY into the REST API's metadata. */
final class Options {
  private final Analysis analysis;
  private final Engine engine;

  Options(Analysis analysis, Engine engine) {
    this.analysis = analysis;
    this.engine = engine;
  }

  Column column(Statement.ColumnDefinition definition) {
    return typed(Column.of(definition.name(), Type.INT64), definition.type())
        .edited(
            field -> {
              if (definition.required()) {
                field.put("mode", "REQUIRED");
              }
              applyToColumn(definition.options(), field);
            });
  }

  /** The column with another type, and that type's parameters. */
  static Column typed(Column column, TypeName name) {
    Type type = Type.of(name);
    List<String> parameters =
        type.kind().isNumber() ? List.of("precision", "scale") : List.of("maxLength");
    if (name.sizes().size() > parameters.size()) {
      throw invalidQuery("Too many parameters for type " + name.name());
    }
    return column.edited(
        field -> {
          Resources.take(
              field,
              Column.of(column.name(), type).field(),
              "type",
              "fields",
              "precision",
              "scale",
              "maxLength");
          if (type.kind() == Kind.ARRAY) {
            field.put("mode", "REPEATED");
          }
          for (int i = 0; i < name.sizes().size(); i++) {
            field.put(parameters.get(i), String.valueOf(name.sizes().get(i)));
          }
        });
  }

  void applyToColumn(Map<String, Expr> options, ObjectNode field) {
    if (!Set.of("description").containsAll(options.keySet())) {
      throw unsupported("the column options " + options.keySet());
    }
    applyToTable(options, field);
  }

  void applyToTable(Map<String, Expr> options, ObjectNode metadata) {
    options.forEach(
        (name, expr) -> {
          switch (name) {
            case "description" -> set(metadata, name, evaluate(expr, Type.STRING));
            case "friendly_name" -> set(metadata, "friendlyName", evaluate(expr, Type.STRING));
            case "require_partition_filter" ->
                set(metadata, "requirePartitionFilter", evaluate(expr, Type.BOOL));
            case "expiration_timestamp" ->
                set(
                    metadata,
                    "expirationTime",
                    evaluate(expr, Type.of(Kind.TIMESTAMP))
                        .map(at -> String.valueOf(Times.micros((LocalDateTime) at) / 1000)));
            case "partition_expiration_days" -> expirePartitions(expr, metadata);
            case "kms_key_name" ->
                set(
                    metadata,
                    "encryptionConfiguration",
                    evaluate(expr, Type.STRING).map(key -> Map.of("kmsKeyName", key)));
            case "labels" -> set(metadata, name, evaluate(expr, labelsType()).map(Options::labels));
            default -> throw unsupported("the option " + name);
          }
        });
  }

  private void expirePartitions(Expr days, ObjectNode metadata) {
    if (!(metadata.get("timePartitioning") instanceof ObjectNode time)) {
      throw invalidQuery("partition_expiration_days needs a table that is partitioned by time");
    }
    set(
        time,
        "expirationMs",
        evaluate(days, Type.of(Kind.FLOAT64))
            .map(
                count ->
                    String.valueOf(Math.round((Double) count * Duration.ofDays(1).toMillis()))));
  }

  private static Type labelsType() {
    return Type.arrayOf(
        new Type(Kind.STRUCT, Collections.nCopies(2, new Type.Member("", Type.STRING))));
  }

  private static Map<Object, Object> labels(Object pairs) {
    return ((List<?>) pairs)
        .stream()
            .map(pair -> (List<?>) pair)
            .collect(Collectors.toMap(pair -> pair.get(0), pair -> pair.get(1)));
  }

  private static void set(ObjectNode metadata, String name, Optional<?> value) {
    value.ifPresentOrElse(
        v -> metadata.set(name, Json.MAPPER.valueToTree(v)), () -> metadata.remove(name));
  }

  private Optional<Object> evaluate(Expr expr, Type type) {
    Value value = new Expressions(analysis, Scope.EMPTY).value(expr);
    Value coerced =
        Casts.coerce(value, type)
            .orElseThrow(
                () ->
                    invalidQuery("Expected an option of type " + type + ", found " + value.type()));
    return Optional.ofNullable(
        Values.read(type, engine.query("SELECT " + type.asText(coerced.sql())).get(0).get(0)));
  }

  void partition(Expr by, List<Column> columns, ObjectNode metadata) {
    String function = by instanceof Expr.Call call ? call.name() : "";
    List<Expr> arguments = by instanceof Expr.Call call ? call.arguments() : List.of(by);
    int index =
        !arguments.isEmpty() && arguments.get(0) instanceof Expr.Name name
            ? Column.indexOf(columns, name.last())
            : -1;
    String form =
        index < 0 ? "" : function + "(" + columns.get(index).type() + ")" + arguments.size();
    if (form.matches("\\(DATE\\)1|DATE\\((TIMESTAMP|DATETIME)\\)1")) {
      metadata
          .putObject("timePartitioning")
          .put("type", "DAY")
          .put("field", columns.get(index).name());
    } else if (form.matches("(\\w+)_TRUNC\\(\\1\\)2")
        && arguments.get(1) instanceof Expr.Name unit) {
      metadata
          .putObject("timePartitioning")
          .put("type", unit.last().toUpperCase(Locale.ROOT))
          .put("field", columns.get(index).name());
    } else if (form.equals("RANGE_BUCKET(INT64)2")
        && arguments.get(1) instanceof Expr.Call array
        && array.name().equals("GENERATE_ARRAY")
        && array.arguments().size() == 3) {
      ObjectNode range =
          metadata
              .putObject("rangePartitioning")
              .put("field", columns.get(index).name())
              .putObject("range");
      Iterator<Expr> bounds = array.arguments().iterator();
      Stream.of("start", "end", "interval")
          .forEach(
              name -> set(range, name, evaluate(bounds.next(), Type.INT64).map(Object::toString)));
    } else {
      throw invalidQuery(
          "PARTITION BY expression must be a DATE column, DATE(<timestamp or datetime column>), a _TRUNC of a column of its type, or RANGE_BUCKET(<int64 column>, GENERATE_ARRAY(…))");
    }
  }
}
