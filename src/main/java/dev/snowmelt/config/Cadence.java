package dev.snowmelt.config;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import com.google.common.base.Splitter;
import com.google.common.collect.Comparators;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A schedule in a form that Cloud Scheduler takes, in UTC.
 *
 * @param expression a cron line; or, for what cron cannot say, the phrase, which Cloud Scheduler
 *     also reads
 * @param spacing what a phrase says of its calls; null if they must be counted from the cron line
 */
public record Cadence(String expression, @Nullable Spacing spacing) {
  /** The least and the most time between two calls, roughly, and the calls of an average day. */
  record Spacing(Duration shortest, Duration longest, double dailyCalls) {
    static Spacing even(Duration gap) {
      return new Spacing(gap, gap, (double) DAY_MINUTES / gap.toMinutes());
    }
  }

  private static final int DAY_MINUTES = 24 * 60;
  private static final List<String> DAYS = List.of("sun", "mon", "tue", "wed", "thu", "fri", "sat");
  private static final String DAY =
      "(?:(?:sun|mon|fri)(?:day)?|tue(?:sday)?|wed(?:nesday)?|thu(?:rsday)?|sat(?:urday)?)";
  private static final String MONTH =
      "(?:month|quarter|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?"
          + "|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
  private static final String DATE = "(?:0?[1-9]|[12]\\d|3[01])";
  private static final int MAX_LENGTH = 500;
  private static final String ORDINAL = "(?:1st|2nd|3rd|4th|5th|first|second|third|fourth|fifth)";
  private static final String CLOCK = "([01]?\\d|2[0-3]):([0-5]\\d)";
  private static final String AT = "(?: " + CLOCK + ")?";
  private static final Pattern INTERVAL =
      Pattern.compile(
          "every ([1-9]\\d{0,4}) (min|minute|hour)s?( synchronized| from %s to %s)?"
              .formatted(CLOCK, CLOCK));
  private static final Pattern WEEKLY = Pattern.compile("every (day|" + list(DAY) + ")" + AT);
  private static final Pattern MONTHLY = Pattern.compile("(" + list(DATE) + ") of month" + AT);
  private static final Pattern RARE =
      Pattern.compile(
          "(?:(?:every|%s) (?:day|%s)|%s(?= of))(?: of (%s))?%s"
              .formatted(list(ORDINAL), list(DAY), list(DATE), list(MONTH), AT));

  /** The parser takes more than Cloud Scheduler does, such as two lines joined by {@code ||}. */
  private static final Pattern CRON = Pattern.compile("[\\w*/,-]+( [\\w*/,-]+){4}");

  private static final ZonedDateTime MONDAY =
      ZonedDateTime.of(2024, 1, 1, 0, 0, 30, 0, ZoneOffset.UTC);

  private static String list(String item) {
    return item + "(?:," + item + "){0,30}";
  }

  /**
   * Reads a cron line or one of the phrases of BigQuery Data Transfer Service.
   *
   * @param anchor a moment on which an interval's calls fall
   */
  static Optional<Cadence> parse(String written, Instant anchor) {
    if (written.length() > MAX_LENGTH) {
      return Optional.empty();
    }
    String text = written.toLowerCase(Locale.ROOT).replaceAll("\\s+", " ").replaceAll(" ?, ?", ",");
    Matcher interval = INTERVAL.matcher(text);
    if (interval.matches()) {
      int minutes =
          Integer.parseInt(interval.group(1)) * (interval.group(2).equals("hour") ? 60 : 1);
      return interval.group(4) == null
          ? Optional.of(every(minutes, anchor.atZone(ZoneOffset.UTC), text))
          : Optional.of(new Cadence(text, inDailyWindow(minutes, interval)));
    }
    Matcher weekly = WEEKLY.matcher(text);
    if (weekly.matches()) {
      return cron(timeOfDay(weekly) + " * * " + weekdays(weekly.group(1)));
    }
    Matcher monthly = MONTHLY.matcher(text);
    if (monthly.matches()) {
      return cron(timeOfDay(monthly) + " " + monthly.group(1) + " * *");
    }
    Matcher rare = RARE.matcher(text);
    if (rare.matches()) {
      boolean everyMonth = rare.group(1) == null || rare.group(1).equals("month");
      return Optional.of(new Cadence(text, Spacing.even(Duration.ofDays(everyMonth ? 35 : 366))));
    }
    return CRON.matcher(text).matches() ? cron(text) : Optional.empty();
  }

  private static Cadence every(int minutes, ZonedDateTime anchor, String phrase) {
    String expression = phrase;
    if (minutes < 60 && 60 % minutes == 0) {
      expression = steps(anchor.getMinute(), minutes, 60) + " * * * *";
    } else if (minutes % 60 == 0 && 24 % (minutes / 60) == 0) {
      expression = anchor.getMinute() + " " + steps(anchor.getHour(), minutes / 60, 24) + " * * *";
    }
    return new Cadence(expression, Spacing.even(Duration.ofMinutes(minutes)));
  }

  private static String steps(int through, int step, int span) {
    int first = through % step;
    if (step == span) {
      return String.valueOf(first);
    }
    return step == 1 ? "*" : (first == 0 ? "*" : first + "-" + (span - 1)) + "/" + step;
  }

  private static Spacing inDailyWindow(int minutes, Matcher interval) {
    int from = Integer.parseInt(interval.group(4)) * 60 + Integer.parseInt(interval.group(5));
    int to = Integer.parseInt(interval.group(6)) * 60 + Integer.parseInt(interval.group(7));
    int calls = Math.floorMod(to - from, DAY_MINUTES) / minutes + 1;
    Duration step = Duration.ofMinutes(minutes);
    return new Spacing(step, step.plusMinutes(Math.floorMod(from - to, DAY_MINUTES)), calls);
  }

  private static String timeOfDay(Matcher phrase) {
    return phrase.group(2) == null
        ? "0 0"
        : Integer.parseInt(phrase.group(3)) + " " + Integer.parseInt(phrase.group(2));
  }

  private static String weekdays(String days) {
    return days.equals("day")
        ? "*"
        : Splitter.on(',')
            .splitToStream(days)
            .map(day -> String.valueOf(DAYS.indexOf(day.substring(0, 3))))
            .collect(Collectors.joining(","));
  }

  private static Optional<Cadence> cron(String line) {
    try {
      // A line such as the 30th of February is well formed, but never comes round.
      return times(line).nextExecution(MONDAY).map(next -> new Cadence(line, null));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private static ExecutionTime times(String line) {
    var parser = new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));
    return ExecutionTime.forCron(parser.parse(line.toUpperCase(Locale.ROOT)));
  }

  /** The first call after a time. Empty for a phrase, whose times only Cloud Scheduler knows. */
  public Optional<Instant> next(Instant after) {
    return CRON.matcher(expression).matches()
        ? times(expression)
            .nextExecution(after.truncatedTo(ChronoUnit.SECONDS).atZone(ZoneOffset.UTC))
            .map(ZonedDateTime::toInstant)
        : Optional.empty();
  }

  /** Probing a cron line from each hour of one week finds its nights and weekends. */
  public Duration longestGap() {
    if (spacing != null) {
      return spacing.longest();
    }
    ExecutionTime times = times(expression);
    ZonedDateTime at = MONDAY;
    ZonedDateTime end = at.plusWeeks(1);
    Duration longest = Duration.ZERO;
    while (at.isBefore(end)) {
      ZonedDateTime next = times.nextExecution(at).orElse(end.plusYears(1));
      Duration wait = Duration.between(times.lastExecution(at).orElse(at), next);
      longest = Comparators.max(longest, wait);
      at = Comparators.max(at.plusHours(1), next.plusSeconds(30));
    }
    return longest;
  }

  /** Each day on which a cron line runs has the same times, so eight days show every short gap. */
  public Duration shortestGap() {
    if (spacing != null) {
      return spacing.shortest();
    }
    ExecutionTime times = times(expression);
    ZonedDateTime at = times.nextExecution(MONDAY).orElseThrow();
    ZonedDateTime end = at.plusDays(8);
    Duration shortest = Duration.between(at, end);
    while (at.isBefore(end) && shortest.toMinutes() > 1) {
      ZonedDateTime next = times.nextExecution(at).orElse(end.plusYears(1));
      shortest = Comparators.min(shortest, Duration.between(at, next));
      at = next;
    }
    return shortest;
  }

  /** The calls in 30 days, on average. */
  public double monthlyCalls() {
    if (spacing != null) {
      return 30 * spacing.dailyCalls();
    }
    // Times of day and days are counted apart, since a year can have half a million calls.
    List<String> fields = Splitter.on(' ').limit(3).splitToList(expression);
    int daily = calls(fields.get(0) + " " + fields.get(1) + " * * *", 1);
    return 30.0 * daily * calls("0 0 " + fields.get(2), 364) / 364;
  }

  private static int calls(String line, int days) {
    ZonedDateTime start = MONDAY.minusMinutes(1);
    return times(line).countExecutions(start, start.plusDays(days));
  }
}
