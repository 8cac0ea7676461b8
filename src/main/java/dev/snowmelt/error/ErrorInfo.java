package dev.snowmelt.error;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.google.common.base.Throwables;
import dev.snowmelt.table.mapping.UnmappableException;
import java.util.Arrays;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * What failed and how to fix it. The message never holds a secret or a row's data. A statement to
 * paste stands in it on a line of its own, indented by two spaces.
 *
 * @param advice the message in parts, if it advises a request. Earlier releases stored none
 * @param bucketRefused whether Snowflake could not write to the staging bucket
 */
public record ErrorInfo(
    ErrorCode code,
    String message,
    @Nullable Advice advice,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean bucketRefused) {
  private static final int MAX_CHARS = 20_000;

  public ErrorInfo {
    advice = message.length() > MAX_CHARS ? null : advice;
    message = StringUtils.abbreviate(message, MAX_CHARS);
  }

  public ErrorInfo(ErrorCode code, String message) {
    this(code, message, null, false);
  }

  /** This error, whose message is {@link Advice#before} the request. */
  public ErrorInfo advising(AdvisedCall request, @Nullable String after) {
    return with(new Advice(message, request, after));
  }

  /** This error with another sentence after its message. */
  public ErrorInfo and(String sentence) {
    return advice == null
        ? new ErrorInfo(
            code, message + (message.contains("\n") ? "\n" : " ") + sentence, null, bucketRefused)
        : with(advice.and(sentence));
  }

  private ErrorInfo with(Advice parts) {
    return new ErrorInfo(code, parts.message(), parts, bucketRefused);
  }

  /**
   * Describes any exception. One that is not ours shows only its place, since its text may hold
   * data.
   */
  public static ErrorInfo of(Throwable thrown) {
    if (thrown instanceof SnowmeltException error) {
      return error.error();
    }
    if (thrown instanceof InvalidInputException) {
      return new ErrorInfo(ErrorCode.INVALID_CONFIG, String.valueOf(thrown.getMessage()));
    }
    if (thrown instanceof UnmappableException unmappable) {
      ErrorCode code =
          switch (unmappable.fault()) {
            case CONFIGURATION -> ErrorCode.INVALID_CONFIG;
            case UNSUPPORTED_TYPE -> ErrorCode.UNSUPPORTED_TYPE;
            case NO_KEY -> ErrorCode.NO_KEY;
          };
      return new ErrorInfo(code, String.valueOf(thrown.getMessage()));
    }
    if (thrown instanceof OutOfTimeException) {
      return new ErrorInfo(ErrorCode.UNAVAILABLE, "Time ran out. Call again with more maxSeconds.");
    }
    Throwable root = Throwables.getRootCause(thrown);
    return ErrorCode.INTERNAL.error(
        "Unexpected %s at %s. Please report this.",
        root.getClass().getName(), Arrays.stream(root.getStackTrace()).limit(6).toList());
  }
}
