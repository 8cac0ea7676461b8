package dev.snowmelt.report;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Strings;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Something that {@code check} or {@code suggest} noticed.
 *
 * @param fix the statement, command or setting that mends it
 */
public record Finding(Level level, String subject, String message, @Nullable String fix) {
  /** The subject of the finding whose whole message is the account as which Snowflake unloads. */
  public static final String STORAGE_ACCOUNT = "STORAGE_GCP_SERVICE_ACCOUNT";

  /** How much it matters. */
  public enum Level {
    /** Runs will fail. */
    ERROR,
    /** Runs will work, but not as the user probably wants. */
    WARNING,
    /** Tried, and found right. */
    OK
  }

  /**
   * One finding for each cause, errors first. It names all its subjects, and has their fixes on a
   * line each.
   */
  static List<Finding> grouped(List<Finding> findings) {
    return findings.stream()
        .sorted(Comparator.comparing(Finding::level).thenComparing(Finding::subject))
        .collect(groupingBy(one -> List.of(one.level, one.message), LinkedHashMap::new, toList()))
        .values()
        .stream()
        .map(
            same ->
                new Finding(
                    same.get(0).level,
                    same.stream().map(Finding::subject).distinct().collect(joining(", ")),
                    same.get(0).message,
                    Strings.emptyToNull(
                        same.stream()
                            .map(Finding::fix)
                            .filter(Objects::nonNull)
                            .distinct()
                            .collect(joining("\n")))))
        .toList();
  }

  public static Finding error(String subject, String message, @Nullable String fix) {
    return new Finding(Level.ERROR, subject, message, fix);
  }

  public static Finding warning(String subject, String message, @Nullable String fix) {
    return new Finding(Level.WARNING, subject, message, fix);
  }

  public static Finding ok(String subject, String message) {
    return new Finding(Level.OK, subject, message, null);
  }
}
