package dev.snowmelt.action.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.state.Request;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a call's end decides its requests. */
class EndingTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      # request        | error            | tables            | requests       | also
      plain            |                  | done              | END_THOSE_DONE | recorded
      plain            |                  | failed            | END_THOSE_DONE | recorded
      plain            |                  | unfinished        | END_THOSE_DONE | recorded running
      plain            |                  | failed unfinished | END_THOSE_DONE | recorded
      resume           |                  | failed unfinished | END_THOSE_DONE | recorded running
      resume           |                  | failed            | END_THOSE_DONE | recorded
      with id          |                  | done              | END_THOSE_DONE | recorded outcome
      with id          |                  | failed            | END_THOSE_DONE | recorded outcome
      with id          |                  | unfinished        | END_THOSE_DONE | recorded running
      with id          |                  | failed unfinished | END_THOSE_DONE | recorded running
      plain            | SIGN_IN_FAILED   | unfinished        | END_OWN        | recorded
      plain repeated   | SIGN_IN_FAILED   | unfinished        | KEEP           | recorded
      with id          | SIGN_IN_FAILED   | unfinished        | END_OWN        | recorded outcome
      with id repeated | SIGN_IN_FAILED   | unfinished        | END_OWN        | recorded outcome
      plain            | UNAVAILABLE      | unfinished        | KEEP           | recorded
      with id          | UNAVAILABLE      | unfinished        | KEEP           | recorded
      with id          | INVALID_CONFIG   | unfinished        | WITHDRAW_OWN   | recorded
      with id          | BAD_REQUEST      | unfinished        | WITHDRAW_OWN   | nothing
      plain repeated   | BAD_REQUEST      | done              | WITHDRAW_OWN   | nothing
      """)
  void decides(
      String request,
      @Nullable ErrorCode error,
      String tables,
      Ending.Requests requests,
      String also) {
    var call =
        new Call(
            "t",
            request.contains("resume") ? Call.Action.RESUME : Call.Action.RUN,
            List.of(),
            false,
            false,
            Duration.ofMinutes(1),
            request.contains("with id") ? "x" : null);
    Request own = Request.of(call, "run", Instant.EPOCH);

    assertThat(
            Ending.of(
                request.contains("repeated") ? own.repeated() : own,
                error,
                tables.contains("failed"),
                tables.contains("unfinished")))
        .isEqualTo(
            new Ending(
                requests,
                also.contains("running"),
                also.contains("outcome"),
                also.contains("recorded")));
  }
}
