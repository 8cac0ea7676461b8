package dev.snowmelt.sandbox.bigquery;

import static dev.snowmelt.sandbox.bigquery.Failure.invalidQuery;

import com.google.common.base.Splitter;
import dev.snowmelt.sandbox.sql.Expr;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;

/** One call of an aggregate or numbering function, with or without a window. */
final class Aggregates {
  private static final Set<String> NUMBERING = Set.of("ROW_NUMBER", "RANK", "DENSE_RANK");
  private static final Set<String> OTHERS =
      Set.of(
          "COUNT",
          "COUNTIF",
          "SUM",
          "MIN",
          "MAX",
          "ANY_VALUE",
          "LOGICAL_OR",
          "LOGICAL_AND",
          "BIT_XOR",
          "LAG",
          "ARRAY_AGG",
          "ARRAY_CONCAT_AGG",
          "STRING_AGG");

  private final Expressions expressions;
  private final Expr.Call call;

  Aggregates(Expressions expressions, Expr.Call call) {
    this.expressions = expressions;
    this.call = call;
  }

  static boolean includes(String name) {
    return NUMBERING.contains(name) || OTHERS.contains(name);
  }

  /** An ORDER BY clause, or nothing. NULL is the least value. */
  static String orderBy(List<Expr.Order> order, Function<Expr, Value> compile) {
    StringJoiner sql = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
    for (Expr.Order item : order) {
      Value key = compile.apply(item.key());
      if (!key.type().isOrderable()) {
        throw invalidQuery("ORDER BY does not support expressions of type " + key.type());
      }
      boolean nullsFirst = item.nullsFirst() != null ? item.nullsFirst() : !item.descending();
      sql.add(
          Casts.sortKey(key)
              + (item.descending() ? " DESC" : "")
              + (nullsFirst ? " NULLS FIRST" : " NULLS LAST"));
    }
    return sql.toString();
  }

  Value compile() {
    String name = call.name();
    Expr.Modifiers modifiers = call.modifiers();
    if (!name.endsWith("_AGG")
        && (modifiers.ignoreNulls() || modifiers.limit() != null || !modifiers.order().isEmpty())) {
      throw invalidQuery(
          "Aggregate function " + name + " does not support IGNORE NULLS, ORDER BY or LIMIT");
    }
    if (NUMBERING.contains(name) && call.arguments().isEmpty() && call.over() != null) {
      return Value.of(name + "()" + window(), Type.INT64);
    } else if (name.equals("COUNT")
        && call.arguments().size() == 1
        && call.arguments().get(0) instanceof Expr.Star) {
      return Value.of("count(*)" + window(), Type.INT64);
    }
    List<Value> arguments = call.arguments().stream().map(expressions::value).toList();
    boolean delimited =
        name.equals("STRING_AGG")
            && arguments.size() == 2
            && arguments.get(1).literal() instanceof String;
    if (arguments.size() != 1 && !delimited) {
      throw Casts.noSignature("aggregate function " + name, arguments);
    }
    Value x = arguments.get(0);
    if (modifiers.distinct() && !x.type().isOrderable()) {
      throw invalidQuery(
          "Aggregate functions with DISTINCT cannot be used with arguments of type " + x.type());
    }
    Optional<Value> result =
        switch (name) {
          case "COUNT" -> Optional.of(Value.of(of("count", x.sql()), Type.INT64));
          case "COUNTIF" ->
              Casts.coerce(x, Type.BOOL)
                  .map(
                      b ->
                          Value.of(
                              of("count", "CASE WHEN " + b.sql() + " THEN 1 END"), Type.INT64));
          case "LOGICAL_OR", "LOGICAL_AND" ->
              Casts.coerce(x, Type.BOOL)
                  .map(b -> Value.of(of(name.replace("LOGICAL", "bool"), b.sql()), Type.BOOL));
          case "BIT_XOR" ->
              Casts.coerce(x, Type.INT64).map(n -> Value.of(of(name, n.sql()), Type.INT64));
          case "ANY_VALUE" -> Optional.of(Value.of(of(name, x.sql()), x.type()));
          case "LAG" ->
              Optional.ofNullable(call.over())
                  .filter(window -> !window.order().isEmpty())
                  .map(window -> Value.of(of(name, x.sql()), x.type()));
          case "ARRAY_CONCAT_AGG" ->
              Optional.of(x)
                  .filter(v -> v.kind() == Kind.ARRAY && call.over() == null)
                  .map(v -> Value.of("flatten(" + list(v).sql() + ")", v.type()));
          case "SUM" -> Optional.of(x).filter(n -> n.kind().isNumber()).map(this::sum);
          case "MIN", "MAX" ->
              Optional.of(x).filter(v -> v.type().isOrderable()).map(this::extreme);
          case "ARRAY_AGG" -> Optional.of(x).filter(v -> v.kind() != Kind.ARRAY).map(this::list);
          case "STRING_AGG" ->
              Casts.coerce(x, Type.STRING)
                  .map(
                      s ->
                          Value.of(
                              "array_to_string(%s, %s)"
                                  .formatted(
                                      list(s).sql(), delimited ? arguments.get(1).sql() : "','"),
                              Type.STRING));
          default -> Optional.empty();
        };
    return result.orElseThrow(() -> Casts.noSignature("aggregate function " + name, arguments));
  }

  private Value sum(Value x) {
    Kind kind = x.kind();
    if (kind == Kind.FLOAT64 || kind == Kind.INT64) {
      return Value.of("CAST(%s AS %s)".formatted(of("sum", x.sql()), kind.duck), kind);
    }
    Value terms = Value.of(of(kind == Kind.NUMERIC ? "sum" : "string_agg", x.sql()), Type.STRING);
    return JavaCalls.of(
        "SUM",
        List.of(terms),
        kind,
        JavaCalls.OnError.FAIL,
        all ->
            Numbers.fit(
                kind,
                Splitter.on(',')
                    .splitToStream((String) all.get(0))
                    .map(BigDecimal::new)
                    .reduce(BigDecimal.ZERO, BigDecimal::add)));
  }

  /** A NaN among the values is both their least and their greatest. */
  private Value extreme(Value x) {
    if (x.kind() == Kind.BIGNUMERIC) {
      return Value.of(of("arg_" + call.name(), x.sql() + ", " + Casts.sortKey(x)), x.type());
    }
    String plain = of(call.name(), x.sql());
    return Value.of(
        x.kind() == Kind.FLOAT64
            ? "CASE WHEN isnan(%1$s) THEN %1$s ELSE %2$s END".formatted(of("max", x.sql()), plain)
            : plain,
        x.type());
  }

  private Value list(Value x) {
    Expr.Modifiers modifiers = call.modifiers();
    boolean skipNulls = modifiers.ignoreNulls() || !call.name().equals("ARRAY_AGG");
    String sql =
        "list(%s%s%s)%s%s"
            .formatted(
                modifiers.distinct() ? "DISTINCT " : "",
                x.sql(),
                orderBy(modifiers.order(), expressions::value),
                skipNulls ? " FILTER (WHERE " + x.sql() + " IS NOT NULL)" : "",
                window());
    return Value.of(
        modifiers.limit() == null
            ? sql
            : "list_slice(%s, 1, %s)".formatted(sql, expressions.value(modifiers.limit()).sql()),
        x.kind() == Kind.ARRAY ? x.type() : Type.arrayOf(x.type()));
  }

  private String of(String function, String arguments) {
    return function
        + "("
        + (call.modifiers().distinct() ? "DISTINCT " : "")
        + arguments
        + ")"
        + window();
  }

  private String window() {
    Expr.Window window = call.over();
    if (window == null) {
      return "";
    }
    StringJoiner partition = new StringJoiner(", ", "PARTITION BY ", "").setEmptyValue("");
    for (Expr expr : window.partition()) {
      Value key = expressions.value(expr);
      if (!key.type().isOrderable() || key.kind() == Kind.FLOAT64) {
        throw invalidQuery("Partitioning by expressions of type " + key.type() + " is not allowed");
      }
      partition.add(key.sql());
    }
    return " OVER ("
        + partition
        + orderBy(window.order(), expressions::value)
        + " "
        + window.frame()
        + ")";
  }
}
