package dev.snowmelt.table;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.text.Normalizer;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** A Snowflake name, spelled exactly as Snowflake stores it. */
public record Identifier(@JsonValue String text) implements Comparable<Identifier> {
  private static final Pattern NAME = Pattern.compile("(\"[^\"]*\")+|[\\w$]+");

  private static final Pattern UNQUOTED = Pattern.compile("[A-Za-z_][A-Za-z0-9_$]*");

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public Identifier {}

  /** Reads a name by Snowflake's rule: upper-cased, unless it is quoted or could only be quoted. */
  public static Identifier parse(String written) {
    if (written.length() > 2 && written.startsWith("\"") && written.endsWith("\"")) {
      return new Identifier(written.substring(1, written.length() - 1).replace("\"\"", "\""));
    }
    boolean unquoted = UNQUOTED.matcher(written).matches();
    return new Identifier(unquoted ? written.toUpperCase(Locale.ROOT) : written);
  }

  /** The names that a user may mean by {@code written}: the exact one, else all but for case. */
  public static List<Identifier> matching(String written, Collection<Identifier> names) {
    var exact = new Identifier(written);
    return names.contains(exact)
        ? List.of(exact)
        : names.stream().filter(name -> name.resembles(written)).toList();
  }

  /** Whether the text is this name but for case, and for how an editor encodes accents. */
  public boolean resembles(String written) {
    return text.equalsIgnoreCase(written)
        || Normalizer.normalize(text, Normalizer.Form.NFC)
            .equalsIgnoreCase(Normalizer.normalize(written, Normalizer.Form.NFC));
  }

  /**
   * Equal for names that are alike: the same but for case, spaces, dashes and underscores. Rules
   * that protect columns compare names this way.
   */
  public static String fold(String name) {
    return ColumnName.fold(
        StringUtils.replaceChars(Normalizer.normalize(name, Normalizer.Form.NFC), " -_", ""));
  }

  /** The names in an expression, those of functions too. */
  public static Set<Identifier> allIn(String expression) {
    return NAME.matcher(expression).results().map(name -> parse(name.group())).collect(toSet());
  }

  public String folded() {
    return fold(text);
  }

  public String sql() {
    return '"' + text.replace("\"", "\"\"") + '"';
  }

  @Override
  public int compareTo(Identifier other) {
    return text.compareTo(other.text);
  }

  @Override
  public String toString() {
    return text;
  }
}
