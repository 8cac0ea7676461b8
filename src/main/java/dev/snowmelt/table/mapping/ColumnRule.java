package dev.snowmelt.table.mapping;

import com.google.common.base.Splitter;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Spelling;
import java.text.Normalizer;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The column part of an entry in {@code exclude_columns}, {@code hash_columns} or {@code
 * allow_columns}. It covers the names that are {@linkplain Identifier#fold alike}, and {@code *}
 * stands for any run of characters.
 *
 * @param system whether it begins with an underscore. It then says nothing about a column that does
 *     not
 * @param keepsBreaks whether a separator stands beside a {@code *}. Then the breaks between words
 *     count, so that {@code *_ID} does not cover {@code PAID}
 * @param parts the normalised texts between its stars
 */
public record ColumnRule(
    String written, boolean system, boolean keepsBreaks, List<String> parts, List<String> words) {
  private static final Pattern BREAK_AT_STAR = Pattern.compile("[ _-]\\*|\\*[ _-]");
  private static final Splitter WORDS =
      Splitter.onPattern("_|(?<=\\p{L})(?=\\p{N})|(?<=\\p{N})(?=\\p{L})").omitEmptyStrings();

  public static ColumnRule of(String written) {
    boolean keepsBreaks = BREAK_AT_STAR.matcher(written).find();
    return new ColumnRule(
        written,
        written.startsWith("_"),
        keepsBreaks,
        Splitter.on('*')
            .splitToStream(written)
            .map(part -> keepsBreaks ? snakeCase(part) : Identifier.fold(part))
            .toList(),
        wordsOf(written));
  }

  public static boolean hasWildcard(String written) {
    return written.indexOf('*') >= 0;
  }

  /** Equal for rules that cover the same columns. It is part of stored digests. */
  public String key() {
    return (system ? "_" : "") + String.join("*", parts);
  }

  public boolean covers(Identifier column) {
    return covers(column, column.folded());
  }

  /** The same for a caller that tries many rules, and folds the name once. */
  public boolean covers(Identifier column, String folded) {
    return appliesTo(column) && matches(keepsBreaks ? snakeCase(column.text()) : folded);
  }

  private boolean matches(String name) {
    if (parts.size() == 1) {
      return name.equals(parts.get(0));
    }
    int end = parts.get(0).length();
    for (String part : parts.subList(1, parts.size() - 1)) {
      int start = name.indexOf(part, end);
      if (start < 0) {
        return false;
      }
      end = start + part.length();
    }
    String last = parts.get(parts.size() - 1);
    return name.startsWith(parts.get(0))
        && name.endsWith(last)
        && name.length() - last.length() >= end;
  }

  /** Whether a name has all of the rule's words, or spells them with other breaks or a final s. */
  public boolean hasWordsIn(Identifier column, String folded) {
    if (words.isEmpty() || !appliesTo(column) || !words.stream().allMatch(folded::contains)) {
      return false;
    }
    List<String> own = wordsOf(column.text());
    String letters = String.join("", words);
    for (int from = 0; from < own.size(); from++) {
      for (int to = from + 1; to <= own.size(); to++) {
        String run = String.join("", own.subList(from, to));
        if (run.equals(letters) || run.equals(letters + "s")) {
          return true;
        }
      }
    }
    return own.containsAll(words);
  }

  /** Whether the rule is a slip away from the name or, if it has a star, from one of its words. */
  public boolean mayBeTypoFor(Identifier column, String folded) {
    String letters = String.join("", words);
    return appliesTo(column)
        && (Spelling.close(letters, folded)
            || (hasWildcard(written)
                && wordsOf(column.text()).stream().anyMatch(own -> Spelling.close(letters, own))));
  }

  private boolean appliesTo(Identifier column) {
    return !system || column.text().startsWith("_");
  }

  private static List<String> wordsOf(String name) {
    return WORDS.splitToList(snakeCase(name));
  }

  private static String snakeCase(String name) {
    return ColumnName.fold(
        Naming.SNAKE_CASE.apply(new Identifier(Normalizer.normalize(name, Normalizer.Form.NFC))));
  }
}
