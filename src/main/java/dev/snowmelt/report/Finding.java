package dev.snowmelt.report;

import org.jspecify.annotations.Nullable;

/**
 * Something that {@code check} noticed.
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
