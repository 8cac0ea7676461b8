package dev.snowmelt.cli;

import dev.snowmelt.report.Advice;
import java.util.List;
import java.util.Set;

/**
 * How the user started the command line, so that a command which it prints can be pasted as it is.
 * Both parts are quoted for a shell.
 *
 * @param program such as {@code deploy/snowmelt}
 * @param target the options that said where the work is done, each after a space
 */
record Launch(String program, String target) {
  private static final Set<String> TARGET_OPTIONS =
      Set.of("--url", "--transfers", "--project", "--firestore-database");

  static Launch of(List<String> program, String... arguments) {
    var target = new StringBuilder();
    for (int i = 0; i < arguments.length; i++) {
      String[] option = arguments[i].split("=", 2);
      if (TARGET_OPTIONS.contains(option[0]) && (option.length == 2 || i + 1 < arguments.length)) {
        String value = option.length == 2 ? option[1] : arguments[i + 1];
        target.append(' ').append(Advice.line(List.of(option[0], value)));
      }
    }
    return new Launch(Advice.line(program), target.toString());
  }

  /** The one place where the command line turns a message's requests into commands. */
  Advice advice(String message) {
    Advice advice = Advice.of(message);
    return new Advice(
        advice.text(),
        advice.commands().stream()
            .map(command -> program + command.substring(command.indexOf(' ')) + target)
            .toList());
  }
}
