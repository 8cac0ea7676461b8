package dev.snowmelt.sandbox.bigquery;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Scalar functions. Those that take any type are here; the rest are in {@link Signatures}. */
final class Functions {
  private static final Set<String> TRUNCATION_UNITS =
      Set.of(
          "YEAR",
          "QUARTER",
          "MONTH",
          "DAY",
          "HOUR",
          "MINUTE",
          "SECOND",
          "MILLISECOND",
          "MICROSECOND");
  private static final Set<String> DATE_UNITS = Set.of("YEAR", "QUARTER", "MONTH", "DAY");

  private Functions() {}

  static Value call(String name, List<Value> arguments, JavaCalls.OnError onError) {
    int count = arguments.size();
    Optional<Value> result =
        switch (name) {
          case "IF" -> count == 3 ? choose(arguments) : Optional.empty();
          case "IFNULL", "COALESCE" ->
              Casts.unify(arguments)
                  .filter(all -> count == 2 || name.equals("COALESCE"))
                  .map(all -> Value.of("coalesce(" + list(all) + ")", all.get(0).type()));
          case "NULLIF" ->
              Casts.unify(arguments)
                  .filter(all -> count == 2)
                  .flatMap(
                      all ->
                          choose(
                              List.of(
                                  Operators.compare("=", all.get(0), all.get(1)),
                                  Value.untyped("NULL"),
                                  all.get(0))));
          case "ERROR" ->
              only(arguments)
                  .flatMap(message -> Casts.coerce(message, Type.STRING))
                  .map(
                      message ->
                          Value.untyped(
                              onError == JavaCalls.OnError.NULL
                                  ? "NULL"
                                  : JavaCalls.error(message.sql())));
          case "CONCAT" -> concat(arguments);
          case "GREATEST", "LEAST" ->
              Casts.unify(arguments)
                  .filter(all -> all.get(0).type().isOrderable())
                  .map(all -> extreme(name, all));
          case "TO_JSON_STRING" ->
              only(arguments)
                  .map(Value::type)
                  .map(
                      type ->
                          JavaCalls.ofNullable(
                              name,
                              arguments,
                              Kind.STRING,
                              onError,
                              all -> JsonText.of(type, all.get(0))));
          case "ARRAY_LENGTH" ->
              only(arguments)
                  .filter(a -> a.kind() == Kind.ARRAY)
                  .map(a -> Value.of("len(" + a.sql() + ")", Type.INT64));
          case "RANGE_BUCKET" ->
              count == 2 ? bucket(arguments.get(0), arguments.get(1)) : Optional.empty();
          case "[OFFSET]", "[SAFE_OFFSET]" -> element(name, arguments);
          case "DATE_TRUNC", "DATETIME_TRUNC", "TIMESTAMP_TRUNC" ->
              count == 2 ? truncate(arguments.get(0), arguments.get(1)) : Optional.empty();
          default -> Signatures.call(name, arguments, onError);
        };
    return result.orElseThrow(
        () ->
            Casts.noSignature(
                (Character.isLetter(name.charAt(0)) ? "function " : "operator ") + name,
                arguments));
  }

  private static Optional<Value> only(List<Value> arguments) {
    return arguments.size() == 1 ? Optional.of(arguments.get(0)) : Optional.empty();
  }

  private static String list(List<Value> values) {
    return values.stream().map(Value::sql).collect(joining(", "));
  }

  private static Optional<Value> choose(List<Value> arguments) {
    return Casts.coerce(arguments.get(0), Type.BOOL)
        .flatMap(
            test ->
                Casts.unify(arguments.subList(1, 3))
                    .map(
                        both ->
                            Value.of(
                                "CASE WHEN %s THEN %s ELSE %s END"
                                    .formatted(test.sql(), both.get(0).sql(), both.get(1).sql()),
                                both.get(0).type())));
  }

  private static Optional<Value> concat(List<Value> arguments) {
    return Casts.unify(arguments)
        .filter(all -> all.get(0).kind() == Kind.STRING || all.get(0).kind() == Kind.BYTES)
        .map(all -> Value.of(balanced(all), all.get(0).type()));
  }

  /** Halves the chain, which for a wide table would pass DuckDB's limit on depth. */
  private static String balanced(List<Value> parts) {
    int half = parts.size() / 2;
    return half == 0
        ? parts.get(0).sql()
        : "("
            + balanced(parts.subList(0, half))
            + " || "
            + balanced(parts.subList(half, parts.size()))
            + ")";
  }

  /** NULL if any is NULL, else NaN if any is NaN. */
  private static Value extreme(String name, List<Value> all) {
    Kind kind = all.get(0).kind();
    if (kind == Kind.BIGNUMERIC) {
      return JavaCalls.of(
          name,
          all,
          kind,
          JavaCalls.OnError.FAIL,
          values ->
              values.stream()
                  .map(BigDecimal.class::cast)
                  .reduce(name.equals("LEAST") ? BigDecimal::min : BigDecimal::max)
                  .orElseThrow());
    }
    String anyNull = all.stream().map(value -> value.sql() + " IS NULL").collect(joining(" OR "));
    String nan =
        kind == Kind.FLOAT64
            ? " WHEN isnan(greatest(%1$s)) THEN greatest(%1$s)".formatted(list(all))
            : "";
    return Value.of(
        "CASE WHEN %s THEN NULL%s ELSE %s(%s) END".formatted(anyNull, nan, name, list(all)), kind);
  }

  /** How many of the sorted bounds the point has reached. It serves integers and times only. */
  private static Optional<Value> bucket(Value point, Value bounds) {
    return Optional.of(point)
        .filter(
            p -> Set.of(Kind.INT64, Kind.DATE, Kind.DATETIME, Kind.TIMESTAMP).contains(p.kind()))
        .filter(p -> bounds.type().equals(Type.arrayOf(p.type())))
        .map(
            p ->
                Value.of(
                    "CASE WHEN %1$s IS NOT NULL THEN len(list_filter(%2$s, bound -> bound <= %1$s)) END"
                        .formatted(p.sql(), bounds.sql()),
                    Type.INT64));
  }

  private static Optional<Value> element(String name, List<Value> arguments) {
    if (arguments.size() != 2
        || arguments.get(0).kind() != Kind.ARRAY
        || arguments.get(1).kind() != Kind.INT64) {
      return Optional.empty();
    }
    String outside =
        name.contains("SAFE") ? "NULL" : JavaCalls.error("'Array index is out of bounds'");
    return Optional.of(
        Value.of(
            "CASE WHEN %2$s < 0 OR %2$s >= len(%1$s) THEN %3$s ELSE list_extract(%1$s, %2$s + 1) END"
                .formatted(arguments.get(0).sql(), arguments.get(1).sql(), outside),
            arguments.get(0).type().element()));
  }

  private static Optional<Value> truncate(Value value, Value unit) {
    Kind kind = value.kind();
    boolean allowed =
        kind == Kind.DATE
            ? DATE_UNITS.contains(unit.literal())
            : (kind == Kind.DATETIME || kind == Kind.TIMESTAMP)
                && TRUNCATION_UNITS.contains(unit.literal());
    return allowed
        ? Optional.of(
            Value.of(
                "CAST(date_trunc('%s', %s) AS %s)"
                    .formatted(unit.literal(), value.sql(), kind.duck),
                kind))
        : Optional.empty();
  }
}
