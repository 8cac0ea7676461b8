package dev.snowmelt.state.usage;

import com.google.common.collect.Comparators;
import java.time.Duration;
import java.time.Instant;
import java.time.YearMonth;
import java.time.ZoneOffset;

/**
 * What one table has cost. It is stored with each commit, failure and verification, so a call that
 * dies loses none of it. Months are in UTC.
 *
 * @param month the latest in which it cost anything
 * @param runId of the latest run in which it did
 * @param recurring all since {@code recurringSince}, which is after the first copy. Estimates are
 *     made from it
 */
public record TableUsage(
    YearMonth month,
    Usage inMonth,
    Usage inMonthBefore,
    String runId,
    Usage inRun,
    Instant recurringSince,
    Usage recurring) {
  /** Beyond this the older half is dropped, so that estimates follow a table as it changes. */
  private static final Duration LONGEST_TREND = Duration.ofDays(60);

  public static YearMonth monthOf(Instant time) {
    return YearMonth.from(time.atOffset(ZoneOffset.UTC));
  }

  /** For a table that has cost nothing yet, and whose recurring cost counts from this time. */
  public static TableUsage since(Instant time) {
    return new TableUsage(monthOf(time), Usage.NONE, Usage.NONE, "", Usage.NONE, time, Usage.NONE);
  }

  public Usage in(YearMonth wanted) {
    if (wanted.equals(month)) {
      return inMonth;
    }
    return wanted.plusMonths(1).equals(month) ? inMonthBefore : Usage.NONE;
  }

  public Usage inRun(String wanted) {
    return wanted.equals(runId) ? inRun : Usage.NONE;
  }

  public TableUsage plus(Usage used, String run, Instant now, boolean recurs) {
    YearMonth latest = Comparators.max(month, monthOf(now));
    Duration span = Duration.between(recurringSince, now);
    boolean old = span.compareTo(LONGEST_TREND) > 0;
    return new TableUsage(
        latest,
        in(latest).plus(used),
        in(latest.minusMonths(1)),
        run,
        inRun(run).plus(used),
        !recurs ? now : old ? recurringSince.plus(span.dividedBy(2)) : recurringSince,
        !recurs ? Usage.NONE : (old ? recurring.times(0.5) : recurring).plus(used));
  }
}
