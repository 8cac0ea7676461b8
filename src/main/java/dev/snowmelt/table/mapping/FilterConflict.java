package dev.snowmelt.table.mapping;

import static java.util.stream.Collectors.toSet;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import dev.snowmelt.table.Condition;
import dev.snowmelt.table.SourceType;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Predicate;

/**
 * Finds conditions on one column that no value can meet together. A text column's collation is not
 * known, so only what holds under every collation counts.
 */
final class FilterConflict {
  private final SourceType.Kind kind;
  private final List<Condition> conditions;

  private FilterConflict(List<Condition> conditions) {
    this.kind = conditions.get(0).kind();
    this.conditions = conditions;
  }

  static boolean in(List<Condition> conditions) {
    return new FilterConflict(conditions).exists();
  }

  private boolean exists() {
    List<Predicate<String>> tests = conditions.stream().map(this::refuses).toList();
    Predicate<String> refused = value -> tests.stream().anyMatch(test -> test.test(value));
    return (kind == SourceType.Kind.BOOLEAN && refused.test("true") && refused.test("false"))
        || having(Condition.Operator.IN).stream()
            .limit(1)
            .anyMatch(in -> in.values().stream().allMatch(refused))
        // A bound that refuses the lowest value of a range refuses all the others too.
        || having(Condition.Operator.BEFORE).stream()
            .map(this::refuses)
            .anyMatch(
                before ->
                    having(Condition.Operator.FROM).stream()
                        .anyMatch(from -> before.test(from.values().get(0))));
  }

  private List<Condition> having(Condition.Operator operator) {
    return conditions.stream().filter(condition -> condition.operator() == operator).toList();
  }

  /** The values that certainly fail the condition. */
  private Predicate<String> refuses(Condition condition) {
    List<String> values = condition.values();
    return switch (condition.operator()) {
      case IN -> {
        Set<String> allowed = values.stream().map(this::loosely).collect(toSet());
        boolean certain = values.stream().allMatch(CharMatcher.ascii()::matchesAllOf);
        yield value ->
            certain && CharMatcher.ascii().matchesAllOf(value) && !allowed.contains(loosely(value));
      }
      case NOT_IN -> Set.copyOf(values)::contains;
      case FROM -> value -> compares(value, values.get(0), order -> order < 0);
      case BEFORE -> value -> compares(value, values.get(0), order -> order >= 0);
    };
  }

  /** The same for any two ASCII values that Snowflake may hold equal. */
  private String loosely(String value) {
    if (kind == SourceType.Kind.TEXT || kind == SourceType.Kind.UUID) {
      return value.replaceAll("\\P{Alnum}", "").toLowerCase(Locale.ROOT);
    }
    return kind == SourceType.Kind.FLOAT ? Double.valueOf(value).toString() : value;
  }

  /** False also if the order is not certain. */
  private boolean compares(String a, String b, IntPredicate order) {
    return switch (kind) {
      case NUMBER, DECFLOAT -> order.test(new BigDecimal(a).compareTo(new BigDecimal(b)));
      case FLOAT -> order.test(Double.valueOf(a).compareTo(Double.valueOf(b)));
      case BOOLEAN, UUID -> order.test(a.compareToIgnoreCase(b));
      case DATE -> order.test(LocalDate.parse(a).compareTo(LocalDate.parse(b)));
      case TIME -> order.test(LocalTime.parse(a).compareTo(LocalTime.parse(b)));
      case TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ ->
          order.test(LocalDateTime.parse(a).compareTo(LocalDateTime.parse(b)));
      case TEXT -> (a.equals(b) || differFirstInADigit(a, b)) && order.test(a.compareTo(b));
      case BINARY, VARIANT, VECTOR, GEOGRAPHY, GEOMETRY, UNKNOWN -> false;
    };
  }

  /** Languages sort letters in different orders, and digits in the same. */
  private static boolean differFirstInADigit(String a, String b) {
    int at = Strings.commonPrefix(a, b).length();
    return a.substring(at).matches("(?s)\\d.*") && b.substring(at).matches("(?s)\\d.*");
  }
}
