package dev.snowmelt.cli;

import dev.snowmelt.report.Remark;
import dev.snowmelt.report.Shell;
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
        target.append(' ').append(Shell.line(List.of(option[0], value)));
      }
    }
    return new Launch(Shell.line(program), target.toString());
  }

  /** The remark's text, and then any command on a line of its own. */
  String show(Remark remark) {
    return remark.text() + command(remark);
  }

  String command(Remark remark) {
    return remark.arguments() == null ? "" : "\n  " + program + " " + remark.arguments() + target;
  }
}
