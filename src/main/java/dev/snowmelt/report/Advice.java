package dev.snowmelt.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.InvalidInputException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A message as a person reads it. The requests that it tells an HTTP caller to send are taken out
 * of the text, and become commands to paste into a shell.
 */
public record Advice(String text, List<String> commands) {
  /** A command waits for its outcome, so the words about repeating a request go with it. */
  private static final Pattern REQUEST =
      Pattern.compile(
          "(?:(?<verb>[Ss]end):? )?(?<json>\\{\"transfer\": (?:\"(?:[^\"\\\\]++|\\\\.)*+\"|[^\"}])*+})"
              + "(?: until it no longer answers 202)?");

  private static final HexFormat BYTES = HexFormat.of().withPrefix("\\x");

  public static Advice of(String message) {
    List<String> commands = new ArrayList<>();
    var text = new StringBuilder();
    Matcher request = REQUEST.matcher(message);
    while (request.find()) {
      try {
        commands.add(command(Call.parse(request.group("json").getBytes(UTF_8))));
      } catch (InvalidInputException e) {
        // It only looks like a request, and stays as it is.
        continue;
      }
      String verb = request.group("verb");
      String use = verb == null ? "" : verb.equals("Send") ? "Use" : "use";
      boolean last = request.end() == message.length();
      request.appendReplacement(
          text, last ? (use.isEmpty() ? "" : use + ":") : (use + " the command below").strip());
    }
    return new Advice(request.appendTail(text).toString().stripTrailing(), commands);
  }

  /** The text, and then each command on a line of its own. */
  public String plain() {
    return text + commands.stream().map(command -> "\n  " + command).collect(joining());
  }

  private static String command(Call call) {
    List<String> words =
        Lists.newArrayList(
            "snowmelt", call.action().name().toLowerCase(Locale.ROOT), call.transfer());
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
    return words.stream().map(Advice::quoted).collect(joining(" "));
  }

  private static String quoted(String word) {
    if (word.matches("[\\w./:-]+")) {
      return word;
    }
    // A control character cannot be shown or copied, so it is written as its bytes.
    return Pattern.compile("\\p{Cc}")
        .matcher("'" + word.replace("'", "'\\''") + "'")
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    "'$'" + BYTES.formatHex(found.group().getBytes(UTF_8)) + "''"));
  }
}
