package dev.snowmelt.plan.demand;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.plan.DecisionRulesTest;
import dev.snowmelt.state.LastFailure;
import dev.snowmelt.state.Request;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.VerificationState;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DemandTest {
  private static final TableId TABLE = TableId.of("T");

  /**
   * Numbers are times. A request is its action, the time it was made, and its options: {@code
   * other} if the call does not work for it, {@code refresh} if it is a plain call's wish for newer
   * changes, and {@code ended} if it has ended.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          RUN 5                         | current 4                       | SYNC
          RUN 5                         | current 5                       | NOTHING
          RUN 5                         | current 4; failed 4             | SYNC
          RUN 5                         | current 4; failed 5             | NOTHING
          RUN 5; RUN 9 refresh          | current 6                       | REFRESH
          RUN 5; RUN 9 refresh          | current 4                       | SYNC
          RUN 5; RUN 9 other            | current 6                       | NOTHING
          RUN 5 full                    | current 6; copied 4             | FULL_COPY of any columns
          RUN 5 full                    | current 6; copied 5             | NOTHING
          RUN 5 full                    | current 4; failed 6             | NOTHING
          RUN 9; RUN 5 full other       | current 6                       | FULL_COPY of any columns
          RUN 9; RUN 5 full other       | current 4; failed 6             | FULL_COPY
          RUN 9; RUN 5 full ended       | current 4; failed 6             | FULL_COPY
          RUN 9; RUN 5 full ended       | current 6; copied 6             | SYNC
          RUN 9; RUN 5 full ended       | current 4; failed 4             | FULL_COPY and a try
          RUN 9 named                   | current 4; failed 6             | SYNC and a try
          RUN 9 id                      | current 4; failed 6             | SYNC and a try
          RUN 9; RUN 7 named other      | current 4; failed 6             | SYNC and a try
          RUN 9; RUN 5 id other         | current 4; failed 6             | SYNC
          VERIFY 5                      | current 4; equal 4              | VERIFICATION
          VERIFY 5; RUN 2 full ended    | current 4; differs 5            | NOTHING
          VERIFY 5 repair               | current 4; differs 4            | VERIFICATION
          VERIFY 5 repair               | current 4; differs 5            | REPAIR
          VERIFY 5 repair               | current 4; differs 5; failed 5  | NOTHING
          VERIFY 5 repair               | current 4; equal 5              | NOTHING
          VERIFY 5; RUN 6               | current 4                       | SYNC
          FORGET 5; VERIFY 5; RUN 6     | current 4; created 4            | FORGETTING
          FORGET 5                      | current 6; created 6            | NOTHING
          """)
  void aTableIsOwedWhatHasNotHappenedSinceItWasAskedFor(
      String requests, String events, String owed) {
    ListMultimap<String, Request> byRole = ArrayListMultimap.create();
    for (String request : Splitter.on("; ").split(requests)) {
      List<String> words = Splitter.on(' ').splitToList(request);
      byRole.put(
          Stream.of("other", "refresh", "ended")
              .filter(words::contains)
              .findFirst()
              .orElse("served"),
          request(words));
    }
    Map<String, String> times = Splitter.on("; ").withKeyValueSeparator(' ').split(events);
    var asked =
        new Demand.Asked(
            byRole.get("served"),
            byRole.get("refresh"),
            byRole.get("other"),
            byRole.get("ended").stream().map(Request::since).findFirst().orElse(Instant.EPOCH));

    Demand demand = Demand.of(asked, state(times), time(times.get("current")), List.of());

    assertThat(
            demand.owed()
                + (demand.endsBackOff() ? " and a try" : "")
                + (demand.acceptsColumns() ? " of any columns" : ""))
        .isEqualTo(owed);
  }

  private static Request request(List<String> words) {
    var call =
        new Call(
            "sales",
            Call.Action.valueOf(words.get(0)),
            words.contains("named") ? List.of("T") : List.of(),
            words.contains("full"),
            words.contains("repair"),
            Duration.ZERO,
            words.contains("id") ? "nightly" : null);
    return Request.of(call, "run", time(words.get(1)));
  }

  private static TableState state(Map<String, String> times) {
    VerificationState verification = VerificationState.NONE;
    for (VerificationState.Verdict verdict : VerificationState.Verdict.values()) {
      String at = times.get(verdict.name().toLowerCase(Locale.ROOT));
      if (at != null) {
        verification =
            verification.concluded(
                new VerificationState.Result(verdict, time(at), 1L, List.of(), ""));
      }
    }
    return new TableState(
        TABLE,
        time(times.getOrDefault("created", "0")),
        time(times.getOrDefault("copied", "0")),
        DecisionRulesTest.state(situation -> false).synced(),
        null,
        null,
        TableState.Preparation.NONE,
        times.containsKey("failed")
            ? new LastFailure(
                ErrorCode.DUPLICATE_KEY.error("Twins."), 3, time(times.get("failed")), "")
            : null,
        verification,
        null,
        null,
        null,
        null);
  }

  private static Instant time(String seconds) {
    return Instant.ofEpochSecond(Long.parseLong(seconds));
  }
}
