package dev.snowmelt.report;

import java.util.regex.Pattern;

/**
 * Unicode's bidirectional controls. They are invisible, and one in a name would reorder the rest of
 * its line.
 */
public final class DirectionMarks {
  static final String ANY = "[\\u061C\\u200E\\u200F\\u202A-\\u202E\\u2066-\\u2069]";
  private static final Pattern MARK = Pattern.compile(ANY);

  private DirectionMarks() {}

  /** The text with each mark as its code point, such as {@code [U+202E]}. */
  public static String spelledOut(String text) {
    return MARK.matcher(text).replaceAll(mark -> "[U+%04X]".formatted(mark.group().codePointAt(0)));
  }
}
