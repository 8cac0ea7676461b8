package dev.snowmelt.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VerificationTurnTest {
  private static Instant hour(int hours) {
    return Instant.EPOCH.plus(Duration.ofHours(hours));
  }

  /** Times are hours. The period is 168, and the first copy began at 100. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # kind | last verified | edited | now | turn
          TABLE  |     | false | 267 | NONE
          TABLE  |     | false | 268 | CHECKSUMS
          TABLE  | 300 | false | 467 | NONE
          TABLE  | 300 | false | 468 | CHECKSUMS
          TABLE  |     | true  | 101 | CHECKSUMS
          TABLE  | 300 | true  | 323 | NONE
          TABLE  | 300 | true  | 324 | CHECKSUMS
          VIEW   |     | false | 267 | NONE
          VIEW   |     | false | 268 | RESCAN
          VIEW   | 300 | true  | 467 | NONE
          VIEW   | 300 | false | 468 | RESCAN
          """)
  void aTurnComesAfterThePeriodOrAnEdit(
      SourceTable.Kind kind,
      @Nullable Integer verified,
      boolean edited,
      int now,
      VerificationTurn turn) {
    var source = new SourceTable(TableId.of("T"), "1", kind, 1, true);
    SyncedTable synced =
        SyncedTableBuilder.builder()
            .watermark(new Watermark("", source, hour(100), null, null))
            .build();
    VerificationState known =
        verified == null
            ? VerificationState.NONE
            : VerificationState.NONE.concluded(
                new VerificationState.Result(
                    VerificationState.Verdict.EQUAL, hour(verified), 0L, List.of(), ""));
    TableState state =
        TableState.blank(source.id())
            .withRequestedCopyAt(hour(100))
            .withSynced(synced)
            .withVerification(known.withEdited(edited));

    assertThat(VerificationTurn.of(Duration.ofDays(7), state, hour(now))).isEqualTo(turn);
    assertThat(VerificationTurn.of(null, state, hour(now))).isEqualTo(VerificationTurn.NONE);
  }
}
