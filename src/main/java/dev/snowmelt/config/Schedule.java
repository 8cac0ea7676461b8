package dev.snowmelt.config;

import com.google.common.collect.Comparators;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * When Cloud Scheduler calls a transfer.
 *
 * @param enabled false if it runs only on demand
 * @param start before it, scheduled calls do nothing
 * @param end after it, scheduled calls do nothing
 */
public record Schedule(
    String written,
    Cadence cadence,
    boolean enabled,
    @Nullable Instant start,
    @Nullable Instant end) {
  private static final String DEFAULT = "every 24 hours";

  /** Takes an offset as Z, +01, +0100 or +01:00. */
  private static final DateTimeFormatter TIME =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
          .parseLenient()
          .appendOffset("+HH", "Z")
          .toFormatter(Locale.ROOT);

  static Schedule read(Fields file) {
    Fields old =
        file.object("scheduleOptions").allow("disableAutoScheduling", "startTime", "endTime");
    Fields v2 =
        file.object("scheduleOptionsV2")
            .allow("timeBasedSchedule", "manualSchedule", "eventDrivenSchedule");
    Fields timed = v2.object("timeBasedSchedule").allow("schedule", "startTime", "endTime");
    if (v2.has("eventDrivenSchedule")) {
      v2.problem(
          "eventDrivenSchedule", "is refused: give a schedule, or call the function yourself.");
    }
    Fields holder = timed.has("schedule") ? timed : file;
    String written = holder.text("schedule").orElse(DEFAULT);
    Instant start = time(timed, "startTime").or(() -> time(old, "startTime")).orElse(null);
    // An exported transfer keeps its time of day.
    Instant anchor = start != null ? start : time(file, "nextRunTime").orElse(Instant.EPOCH);
    Optional<Cadence> cadence = Cadence.parse(written, anchor);
    if (cadence.isEmpty()) {
      holder.problem(
          "schedule",
          "must be a cron line, or a phrase such as \"every 15 minutes\" or \"every day 02:00\".");
    }
    boolean disabled = file.flag("disabled").orElse(false);
    boolean manual = old.flag("disableAutoScheduling").orElse(false) || v2.has("manualSchedule");
    return new Schedule(
        written,
        cadence.orElse(new Cadence("", null)),
        !disabled && !manual,
        start,
        time(timed, "endTime").or(() -> time(old, "endTime")).orElse(null));
  }

  private static Optional<Instant> time(Fields fields, String key) {
    try {
      return fields
          .text(key)
          .map(text -> OffsetDateTime.parse(text.replaceFirst(" ", "T"), TIME).toInstant());
    } catch (DateTimeParseException e) {
      fields.problem(key, "must be a time such as 2026-03-01T10:00:00Z.");
      return Optional.empty();
    }
  }

  /**
   * How long a table may go without being found current. A frequent schedule may miss one run, and
   * a daily one may be half a day late.
   */
  public Duration allowance() {
    Duration gap = cadence.longestGap();
    return Comparators.min(
        gap.multipliedBy(2).plusMinutes(30), gap.plus(gap.dividedBy(2)).plusHours(1));
  }

  public boolean covers(Instant now) {
    return enabled && (start == null || !now.isBefore(start)) && (end == null || !now.isAfter(end));
  }
}
