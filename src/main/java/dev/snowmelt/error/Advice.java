package dev.snowmelt.error;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/**
 * A message that advises a request. It is kept in parts, so that an HTTP caller can be told what to
 * send, and a person can be given a command.
 *
 * @param before ends where the verb comes, as in "To accept the change,"
 * @param after what follows the request, as in " once."; null if the request comes last
 */
public record Advice(String before, AdvisedCall request, @Nullable String after) {
  public Advice {
    requireNonNull(request);
  }

  public Advice(String before, AdvisedCall request) {
    this(before, request, null);
  }

  /** The words for an HTTP caller. */
  public String message() {
    return before
        + (after == null ? " send: " + request.json() : " send " + request.json() + after);
  }

  /** The words to show above the command. */
  public String aboveCommand() {
    return before + (after == null ? " use:" : " use the command below" + after);
  }

  Advice and(String sentence) {
    return new Advice(before, request, requireNonNullElse(after, ".") + " " + sentence);
  }
}
