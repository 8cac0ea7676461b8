package dev.snowmelt.report;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.google.common.base.Strings;
import dev.snowmelt.error.Advice;
import dev.snowmelt.error.ErrorInfo;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Something that {@code check} or {@code suggest} noticed.
 *
 * @param fix the statement, command or setting that mends it
 * @param advice the parts of the message, and of each line of the fix, that advises a request
 * @param storageAccount the account as which Snowflake unloads, if that is what was found
 * @param bucketRefused whether Snowflake could not write to the staging bucket
 */
@RecordBuilder
public record Finding(
    Level level,
    String subject,
    String message,
    @Nullable String fix,
    List<Advice> advice,
    @Nullable String storageAccount,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean bucketRefused)
    implements FindingBuilder.With {
  public Finding(Level level, String subject, String message, @Nullable String fix) {
    this(level, subject, message, fix, List.of(), null, false);
  }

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
                same.get(0)
                    .withSubject(
                        same.stream().map(Finding::subject).distinct().collect(joining(", ")))
                    .withFix(
                        Strings.emptyToNull(
                            same.stream()
                                .map(Finding::fix)
                                .filter(Objects::nonNull)
                                .distinct()
                                .collect(joining("\n"))))
                    .withAdvice(
                        same.stream().flatMap(one -> one.advice.stream()).distinct().toList()))
        .toList();
  }

  public static Finding of(Level level, String subject, Advice advice, @Nullable String fix) {
    return new Finding(level, subject, advice.message(), fix).withAdvice(List.of(advice));
  }

  public static Finding of(String subject, ErrorInfo error) {
    return error(subject, error.message(), null)
        .withAdvice(Stream.ofNullable(error.advice()).toList())
        .withBucketRefused(error.bucketRefused());
  }

  public static Finding ofStorageAccount(String account) {
    return ok("STORAGE_GCP_SERVICE_ACCOUNT", account).withStorageAccount(account);
  }

  public Finding fixedBy(Advice remedy) {
    return withFix(remedy.message())
        .withAdvice(Stream.concat(advice.stream(), Stream.of(remedy)).toList());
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
