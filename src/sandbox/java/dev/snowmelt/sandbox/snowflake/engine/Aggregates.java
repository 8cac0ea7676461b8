package dev.snowmelt.sandbox.snowflake.engine;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.snowmelt.sandbox.snowflake.value.SnowflakeException;
import dev.snowmelt.sandbox.snowflake.value.Type;
import dev.snowmelt.sandbox.snowflake.value.Type.Kind;
import dev.snowmelt.sandbox.sql.Expr;
import java.util.List;
import java.util.Set;

/** Aggregate and window functions. */
record Aggregates(Expressions expressions, Casts casts, Operators operators) {
  private static final Type COUNT = Type.fixed(18, 0);
  private static final Set<String> NAMES =
      Set.of(
          "COUNT",
          "COUNT_IF",
          "SUM",
          "AVG",
          "MIN",
          "MAX",
          "ANY_VALUE",
          "BOOLOR_AGG",
          "BOOLAND_AGG",
          "BITXOR_AGG",
          "LISTAGG",
          "PERCENTILE_DISC");

  static boolean isAggregate(String function) {
    return NAMES.contains(function);
  }

  Value call(Expr.Call call) {
    String over = call.over() == null ? "" : window(call.over());
    if (call.name().equals("COUNT")
        && call.arguments().size() == 1
        && call.arguments().get(0) instanceof Expr.Star) {
      return Value.coerced("count(*)" + over, COUNT);
    }
    var arguments =
        new Invocation(
            call.name(),
            call.arguments().stream().map(expressions::value).toList(),
            casts.context());
    String distinct = call.modifiers().distinct() ? "DISTINCT " : "";
    return switch (call.name()) {
      case "COUNT" -> {
        // A row counts only if none of the arguments is NULL.
        List<String> keys =
            arguments.takes(1, Integer.MAX_VALUE).arguments().stream().map(casts::key).toList();
        String counted =
            keys.size() == 1
                ? keys.get(0)
                : "CASE WHEN %s IS NOT NULL THEN row(%s) END"
                    .formatted(String.join(" IS NOT NULL AND ", keys), String.join(", ", keys));
        yield Value.coerced("count(" + distinct + counted + ")" + over, COUNT);
      }
      // NULL, not zero, when no row satisfies the condition.
      case "COUNT_IF" ->
          Value.coerced(
              "sum(CASE WHEN %s THEN 1 END)%s"
                  .formatted(operators.condition(arguments.only()), over),
              COUNT);
      case "SUM" -> sum(arguments.only(), distinct, over);
      case "AVG" ->
          operators.binary(
              "/",
              sum(arguments.only(), distinct, over),
              Value.coerced("count(" + distinct + arguments.only().sql() + ")" + over, COUNT));
      case "MIN", "MAX" ->
          Value.of(
              "arg_%s(%s, %s)%s"
                  .formatted(
                      call.name(), arguments.only().sql(), casts.rank(arguments.only()), over),
              arguments.only().type());
      case "ANY_VALUE" ->
          Value.of("first(%s)%s".formatted(arguments.only().sql(), over), arguments.only().type());
      case "BOOLOR_AGG", "BOOLAND_AGG" ->
          Value.of(
              "%s(%s)%s"
                  .formatted(
                      call.name().equals("BOOLOR_AGG") ? "bool_or" : "bool_and",
                      operators.condition(arguments.only()),
                      over),
              Type.BOOLEAN);
      case "BITXOR_AGG" ->
          Value.coerced(
              "bit_xor(%s%s::HUGEINT)%s"
                  .formatted(distinct, arguments.as(1, Type.INTEGER).get(0).sql(), over),
              Type.INTEGER);
      case "LISTAGG" ->
          Value.of(
              "coalesce(string_agg(%s%s, %s%s)%s, '')"
                  .formatted(
                      distinct,
                      arguments.as(1, Type.TEXT, Type.TEXT).get(0).sql(),
                      Value.quote(arguments.size() == 2 ? arguments.constant(1) : ""),
                      orderBy(call.modifiers().order()),
                      over),
              Type.TEXT);
      case "PERCENTILE_DISC" -> percentile(call, arguments.takes(1, 1).constant(0), over);
      case "ROW_NUMBER", "RANK", "DENSE_RANK" -> {
        requireOrder(call);
        yield Value.coerced(arguments.takes(0, 0).name() + "()" + over, COUNT);
      }
      case "LAG", "LEAD" -> {
        requireOrder(call);
        String offset = arguments.takes(1, 2).size() == 2 ? arguments.constant(1) : "1";
        yield Value.of(
            "%s(%s, %s%s)%s"
                .formatted(
                    call.name(),
                    arguments.get(0).sql(),
                    Integer.parseInt(offset),
                    call.modifiers().ignoreNulls() ? " IGNORE NULLS" : "",
                    over),
            arguments.get(0).type());
      }
      default -> throw SnowflakeException.unsupported("window function " + call.name());
    };
  }

  /** The first value whose cumulative share reaches the percentile. Only numbers can be ordered. */
  private Value percentile(Expr.Call call, String share, String over) {
    List<Expr.Order> order = call.modifiers().order();
    Value ordered =
        order.size() == 1 && !order.get(0).descending()
            ? expressions.value(order.get(0).key())
            : null;
    if (ordered == null || !ordered.type().is(Kind.FIXED)) {
      throw SnowflakeException.unsupported("PERCENTILE_DISC but of one ascending NUMBER");
    }
    return Value.of(
        "quantile_disc(%s, %s)%s".formatted(ordered.sql(), Double.parseDouble(share), over),
        ordered.type());
  }

  private Value sum(Value given, String distinct, String over) {
    Value number = operators.numeric(given);
    if (number.type().is(Kind.DECFLOAT)) {
      throw SnowflakeException.unsupported("the sum of DECFLOAT");
    }
    Type type =
        number.type().is(Kind.FIXED)
            ? Type.fixed(number.type().precision() + 12, number.type().scale())
            : Type.REAL;
    // DuckDB lets a sum grow past 38 digits; passing through Java refuses that, as Snowflake does.
    return casts
        .context()
        .call(
            type,
            List.of(Value.of("sum(" + distinct + number.sql() + ")" + over, type)),
            a -> a[0]);
  }

  private String window(Expr.Window window) {
    String partition =
        window.partition().stream().map(expressions::value).map(casts::key).collect(joining(", "));
    return " OVER (%s%s %s)"
        .formatted(
            partition.isEmpty() ? "" : "PARTITION BY " + partition,
            orderBy(window.order()),
            window.frame());
  }

  private String orderBy(List<Expr.Order> order) {
    return order.isEmpty() ? "" : " ORDER BY " + expressions.order(order, expressions::value);
  }

  private static void requireOrder(Expr.Call call) {
    if (requireNonNull(call.over()).order().isEmpty()) {
      throw SnowflakeException.compilation(
          2061,
          "22000",
          "Window function type [%s] requires ORDER BY in window specification."
              .formatted(call.name()));
    }
  }
}
