package dev.snowmelt.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** DTS's phrases and cron lines, as Cloud Scheduler is to be given them. */
class CadenceTest {
  private static final Instant ANCHOR = Instant.parse("2026-03-01T07:20:00Z");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          every 1 minutes                   | * * * * *                         | PT1M
          Every  15 Mins                    | 5-59/15 * * * *                   | PT15M
          every 60 minutes                  | 20 * * * *                        | PT1H
          every 6 hours                     | 20 1-23/6 * * *                   | PT6H
          every 24 hours                    | 20 7 * * *                        | PT24H
          every 45 minutes                  | every 45 minutes                  | PT45M
          every 2 hours from 08:00 to 18:00 | every 2 hours from 08:00 to 18:00 | PT16H
          every day 02:05                   | 5 2 * * *                         | PT24H
          every Monday, FRI 9:00            | 0 9 * * 1,5                       | PT96H
          1,15 of month 23:59               | 59 23 1,15 * *                    | PT408H
          1st,3rd monday of month 15:30     | 1st,3rd monday of month 15:30     | PT840H
          every wed,fri of jan,jun 13:15    | every wed,fri of jan,jun 13:15    | PT8784H
          first sunday of quarter 00:00     | first sunday of quarter 00:00     | PT8784H
          */10 9-17 * * mon-fri             | */10 9-17 * * mon-fri             | PT63H10M
          0 0 29 2 *                        | 0 0 29 2 *                        | PT35064H
          """)
  void aScheduleIsRead(String written, String expression, Duration longestGap) {
    Cadence cadence = Cadence.parse(written, ANCHOR).orElseThrow();

    assertThat(cadence.expression()).isEqualTo(expression);
    assertThat(cadence.longestGap()).isEqualTo(longestGap);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          every 15 minutes          | 2026-03-01T07:35:00Z
          every monday 09:00        | 2026-03-02T09:00:00Z
          every 45 minutes          |
          every wed of jan,jun 9:00 |
          """)
  void theNextCallIsKnownForWhatCronCanSay(String written, Instant next) {
    assertThat(Cadence.parse(written, ANCHOR).orElseThrow().next(ANCHOR).orElse(null))
        .isEqualTo(next);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          every 15 minutes from 08:00 to 17:45 | 1200
          every 2 hours from 22:00 to 02:00    | 90
          every 15 minutes                     | 2880
          every 7 hours                        | 102.9
          * * * * *                            | 43200
          0,30 9-16 * * mon-fri                | 342.9
          0 0 1 * *                            | 0.99
          """)
  void theCallsOfAMonthAreCounted(String written, double calls) {
    assertThat(Cadence.parse(written, ANCHOR).orElseThrow().monthlyCalls())
        .isCloseTo(calls, withinPercentage(0.5));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "every month", "every 0 minutes", "every day 24:00", "32 of month", "99 of jan", "15",
            "15 10:00",
        "* * * *", "61 * * * *", "*/0 * * * *", "0 0 30 2 *", "0 0 * * * || 1 1 * * *",
            "0 0 * * 1-", "/ * * * *"
      })
  void anythingElseIsRefused(String written) {
    assertThat(Cadence.parse(written, ANCHOR)).isEmpty();
  }
}
