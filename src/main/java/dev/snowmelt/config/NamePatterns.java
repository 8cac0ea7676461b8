package dev.snowmelt.config;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSortedSet;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.table.Identifier;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * The tables or schemas of a transfer: regular expressions that match whole names, ignoring case. A
 * name always matches itself, even one such as ORDERS$2025.
 */
public final class NamePatterns {
  private static final int MAX_PATTERNS = 10_000;
  private static final int MAX_LENGTH = 100_000;

  /** Can match no name but itself, so it is looked up and never compiled. */
  private static final Pattern PLAIN_NAME = Pattern.compile("[\\p{L}\\p{N}_$ -]*+(?<!\\$)");

  /** dbt builds a model under one such name and sets the old table aside under the other. */
  private static final Pattern DBT_SCRATCH = Pattern.compile("(?is).*__DBT_(TMP|BACKUP)");

  /** A comma that is not in a count such as {1,3}. */
  private static final Pattern LIST_COMMA = Pattern.compile(",(?!\\d*})");

  /** A name behind its schema or database, as in SHOP.ORDERS. */
  private static final Pattern QUALIFIED = Pattern.compile("(?:[\\w$]++\\\\?\\.){1,2}(\\w.*)");

  private final Param<?> param;
  private final List<String> written;
  private final Set<String> names;
  private final Map<String, BoundedRegex> expressions;
  private final @Nullable NamePatterns excluded;

  private NamePatterns(
      Param<?> param,
      List<String> written,
      Map<String, BoundedRegex> expressions,
      @Nullable NamePatterns excluded) {
    this.param = param;
    this.written = written;
    this.names = ignoringCase(written);
    this.expressions = expressions;
    this.excluded = excluded;
  }

  /** The names that one parameter matches and the other does not. */
  static NamePatterns read(
      Params params, Param<List<String>> wanted, Param<List<String>> unwanted) {
    NamePatterns included = read(params, wanted);
    NamePatterns excluded = read(params, unwanted);
    // An exclusion may match nothing, so one that is miswritten would go unnoticed.
    for (String pattern : excluded.written) {
      included
          .correction(StringUtils.abbreviate(pattern, 300))
          .ifPresent(advice -> params.problem(unwanted, "would exclude nothing. " + advice));
    }
    return new NamePatterns(wanted, included.written, included.expressions, excluded);
  }

  static NamePatterns read(Params params, Param<List<String>> param) {
    List<String> given = params.find(param).orElse(List.of());
    List<String> written =
        Splitter.on(';').trimResults().omitEmptyStrings().splitToList(String.join(";", given));
    if (written.size() > MAX_PATTERNS || written.stream().anyMatch(p -> p.length() > MAX_LENGTH)) {
      params.problem(
          param,
          "may hold %s patterns of %s characters each. Match many names with one, as in SALES_.*"
              .formatted(MAX_PATTERNS, MAX_LENGTH));
      return new NamePatterns(param, List.of(), Map.of(), null);
    }
    Map<String, BoundedRegex> expressions = new HashMap<>();
    for (String text : written) {
      try {
        if (!PLAIN_NAME.matcher(text).matches()) {
          expressions.computeIfAbsent(text, BoundedRegex::new);
        }
      } catch (PatternSyntaxException e) {
        params.problem(
            param,
            "has the pattern %s, which is no regular expression (%s). For any text, write .*"
                .formatted(
                    StringUtils.abbreviate(text, 80),
                    StringUtils.abbreviate(e.getDescription(), 200)));
      }
    }
    return new NamePatterns(param, written, expressions, null);
  }

  /**
   * Whether the transfer includes this name. dbt's scratch tables are included only by name.
   *
   * @throws InvalidInputException if the patterns cost too much to try
   */
  public boolean match(Identifier name) {
    return (names.contains(name.text())
            || (!DBT_SCRATCH.matcher(name.text()).matches() && anyMatches(name)))
        && !excludes(name);
  }

  private boolean excludes(Identifier name) {
    return excluded != null && (excluded.names.contains(name.text()) || excluded.anyMatches(name));
  }

  private boolean anyMatches(Identifier name) {
    var input = new BoundedRegex.Input(name.text());
    return expressions.values().stream().anyMatch(expression -> matches(expression, input));
  }

  /** The patterns that match none of these names. */
  public List<String> unused(Collection<Identifier> candidates) {
    Set<String> present = ignoringCase(candidates.stream().map(Identifier::text).toList());
    List<BoundedRegex.Input> inputs =
        candidates.stream().map(name -> new BoundedRegex.Input(name.text())).toList();
    return written.stream()
        .distinct()
        .filter(pattern -> !present.contains(pattern))
        .filter(
            pattern -> {
              BoundedRegex expression = expressions.get(pattern);
              return expression == null || inputs.stream().noneMatch(i -> matches(expression, i));
            })
        .toList();
  }

  /** How to write what a pattern that matches nothing probably means. */
  public Optional<String> correction(String pattern) {
    if (excluded != null && excludes(new Identifier(pattern))) {
      return Optional.of(excluded.param.key() + " leaves it out.");
    }
    if (LIST_COMMA.matcher(pattern).find()) {
      return Optional.of("A comma does not separate patterns: write " + asList(pattern) + ".");
    }
    Matcher qualified = QUALIFIED.matcher(pattern);
    if (!qualified.matches()) {
      return Optional.empty();
    }
    return Optional.of(
        (param.equals(Param.TABLE_NAME_PATTERNS)
                ? "A pattern sees a table's name without its schema: write %s, and choose the schema with schema or schema_name_patterns."
                : "A pattern sees a schema's name alone: write %s.")
            .formatted(qualified.group(1)));
  }

  /** Names that are joined by commas or semicolons, as a JSON list. */
  public static String asList(String joined) {
    ArrayNode list = JsonNodeFactory.instance.arrayNode();
    Splitter.onPattern(LIST_COMMA + "|;")
        .trimResults()
        .omitEmptyStrings()
        .split(joined)
        .forEach(list::add);
    return list.toString();
  }

  public Param<?> param() {
    return param;
  }

  private boolean matches(BoundedRegex expression, BoundedRegex.Input name) {
    try {
      return expression.matches(name);
    } catch (BoundedRegex.TooCostly | StackOverflowError e) {
      throw new InvalidInputException(
          "params.%s: %s costs too much to try on the name %s. Simplify it."
              .formatted(param.key(), StringUtils.abbreviate(expression.toString(), 80), name));
    }
  }

  private static Set<String> ignoringCase(List<String> texts) {
    return ImmutableSortedSet.copyOf(String.CASE_INSENSITIVE_ORDER, texts);
  }

  @Override
  public String toString() {
    return written.toString();
  }
}
