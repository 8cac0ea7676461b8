package dev.snowmelt.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.config.Call;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.Watermark;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** Asserts, for one call, that each table which it leaves waiting for the budget may wait. */
final class WaitChecker {
  private static final Duration HALF_OF_RETENTION = Duration.ofHours(12);
  private static final Duration LONGEST_WAIT = Duration.ofHours(24);

  private final ModelledTransfer transfer;
  private final Call call;
  private final Instant calledAt;
  private final boolean budgeted;
  private final Map<ModelledTable, SyncedTable> withoutBatch = new HashMap<>();

  WaitChecker(ModelledTransfer transfer, Call call) {
    this.transfer = transfer;
    this.call = call;
    calledAt = transfer.backend().now();
    budgeted = transfer.settings().budget() > 0;
    for (ModelledTable table : transfer.tables()) {
      table
          .checker()
          .stored()
          .filter(state -> state.batch() == null)
          .map(TableState::synced)
          .ifPresent(synced -> withoutBatch.put(table, synced));
    }
  }

  /** Whether the call is a run that may succeed while the table waits, as it now does. */
  static boolean excuses(Call call, ModelledTable table) {
    return plain(call) && table.checker().stored().map(TableState::paced).isPresent();
  }

  private static boolean plain(Call call) {
    return call.requestId() == null && call.tables().isEmpty() && !call.full();
  }

  /** For a call during which nothing else has happened. */
  void check(Answer answer) {
    for (ModelledTable table : transfer.tables()) {
      if (!answer.table(table).path("mode").asText().equals("PACED")) {
        continue;
      }
      assertThat(budgeted && (plain(call) || call.action() == Call.Action.RESUME))
          .as("%s may wait in %s", table, answer)
          .isTrue();
      SyncedTable synced = table.checker().stored().orElseThrow().synced();
      Watermark watermark = synced.watermark();
      if (withoutBatch.containsKey(table)) {
        assertThat(watermark)
            .as("the watermark of %s, which waits", table)
            .isEqualTo(withoutBatch.get(table).watermark());
      }
      boolean readsChanges =
          synced.layout().writeMode().incremental()
              && watermark.source().tracking()
              && watermark.source().retentionDays() > 0;
      assertThat(Duration.between(watermark.instant(), calledAt))
          .as("the wait of %s", table)
          .isLessThan(readsChanges ? HALF_OF_RETENTION : LONGEST_WAIT);
    }
  }
}
