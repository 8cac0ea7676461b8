package dev.snowmelt.state.usage;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * What one table has cost. It is stored with each step that costs something, so a call that dies
 * loses none of it.
 *
 * @param runId of the latest run in which it cost anything
 * @param recurringSince when its first copy ended, or its ledger began
 */
public record TableUsage(Ledger ledger, String runId, Usage inRun, Instant recurringSince) {
  /** For a table that has cost nothing yet, and whose recurring cost counts from this time. */
  public static TableUsage since(Instant time) {
    return new TableUsage(Ledger.EMPTY, "", Usage.NONE, time);
  }

  public Usage inRun(String wanted) {
    return wanted.equals(runId) ? inRun : Usage.NONE;
  }

  /** With what a run has used, after the changes had waited this long for the budget. */
  public TableUsage plus(Usage used, Ledger.Kind kind, Duration paced, Payer payer) {
    return new TableUsage(
        ledger.plus(
            List.of(Ledger.Entry.of(payer.at(), kind, used, 0, paced.toSeconds())), payer.prices()),
        payer.runId(),
        inRun(payer.runId()).plus(used),
        kind == Ledger.Kind.RECURRING ? recurringSince : payer.at());
  }

  /** The run that is charged: its id, when it began by the state store's clock, and its prices. */
  public record Payer(String runId, Instant at, Tariff prices) {}
}
