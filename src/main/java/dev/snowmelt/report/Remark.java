package dev.snowmelt.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.Advice;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.InvalidInputException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A message as a person reads it, with a command in place of any request that it advises.
 *
 * @param arguments those of the command, quoted for a shell
 */
public record Remark(Kind kind, String text, @Nullable String arguments) {
  /** How much it matters. */
  public enum Kind {
    PROBLEM,
    WARNING,
    NOTE,
    /** It only adds to what an error or the verdict of a verification says. */
    DETAIL
  }

  public static Remark of(ErrorInfo error) {
    return ofError(Json.tree(error));
  }

  public static Remark ofError(JsonNode error) {
    Remark said =
        advised(Kind.PROBLEM, error.path("advice"))
            .orElse(new Remark(Kind.PROBLEM, error.path("message").asText(), null));
    return said.after(error.path("code").asText() + ": ");
  }

  /** A message of a report, a status or a finding, whose list {@code advice} may have its parts. */
  public static Remark of(Kind kind, String message, JsonNode owner) {
    return owner
        .path("advice")
        .valueStream()
        .filter(
            parts ->
                Json.read(parts, Advice.class).map(Advice::message).equals(Optional.of(message)))
        .findFirst()
        .flatMap(parts -> advised(kind, parts))
        .orElse(new Remark(kind, message, null));
  }

  /** Empty if there is no advice, or if this release has no command for its request. */
  private static Optional<Remark> advised(Kind kind, JsonNode parts) {
    try {
      return Json.read(parts, Advice.class)
          .map(
              advice ->
                  new Remark(
                      kind,
                      advice.aboveCommand(),
                      Shell.arguments(Call.parse(advice.request().json().getBytes(UTF_8)))));
    } catch (InvalidInputException e) {
      return Optional.empty();
    }
  }

  /** A line of the text: prose, or else a statement to paste, which the text indents. */
  public record Line(String text, boolean statement) {}

  public List<Line> lines() {
    return text.lines().map(line -> new Line(line.strip(), line.startsWith("  "))).toList();
  }

  public Remark after(String opening) {
    return new Remark(kind, opening + text, arguments);
  }
}
