package dev.snowmelt.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import dev.snowmelt.config.Call;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes commands that can be pasted into a shell. */
public final class Shell {

  private static final HexFormat BYTES = HexFormat.of().withPrefix("\\x");

  private Shell() {}

  /** What follows the program in the command that makes this call. */
  static String arguments(Call call) {
    List<String> words =
        Lists.newArrayList(call.action().name().toLowerCase(Locale.ROOT), call.transfer());
    for (String table : call.tables()) {
      // In --tables, a backslash keeps a comma from ending a name and a dash from being an option.
      words.addAll(List.of("--tables", table.replaceAll(",|(?<=^|\\\\)-", "\\\\$0")));
    }
    if (call.full()) {
      words.add("--full");
    }
    if (call.repair()) {
      words.add("--repair");
    }
    return line(words);
  }

  /** These words as a shell must be given them. */
  public static String line(List<String> words) {
    return words.stream().map(Shell::quoted).collect(joining(" "));
  }

  private static String quoted(String word) {
    if (word.matches("[\\w./:-]+")) {
      return word;
    }
    // A control character cannot be shown or copied, so it is written as its bytes.
    return Pattern.compile("\\p{Cc}|" + DirectionMarks.ANY)
        .matcher("'" + word.replace("'", "'\\''") + "'")
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    "'$'" + BYTES.formatHex(found.group().getBytes(UTF_8)) + "''"));
  }
}
