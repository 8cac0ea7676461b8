package dev.snowmelt.action.verify;

import static java.util.Objects.requireNonNullElse;

import dev.snowmelt.action.TableResult;
import dev.snowmelt.action.TableScheduler;
import dev.snowmelt.call.BestEffort;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.VerificationState;
import dev.snowmelt.state.VerificationTurn;
import dev.snowmelt.state.usage.TableUsage;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Verifies tables, and stores each result. */
public record Verification(
    CallContext context, Survey survey, TableStates states, TableUsage.Payer payer) {

  /** Whether {@code verify_every_hours} calls for a verification of the table now. */
  public boolean turnHasCome(TableId table) {
    Duration every = context.transfer().timing().verifyEvery();
    TableState state = states.of(table);
    return every != null
        && state.batch() == null
        && (resumable(state)
            || VerificationTurn.of(every, state, survey.calledAt()) == VerificationTurn.CHECKSUMS);
  }

  /**
   * Verifies many tables at once: those with queries under way, then those that have waited
   * longest.
   */
  public void verify(Set<TableId> tables, Consumer<TableResult> results) {
    List<TableState> inTurn =
        tables.stream()
            .map(states::of)
            .sorted(
                Comparator.comparing((TableState state) -> !resumable(state))
                    .thenComparing(state -> state.verification().lastTried())
                    .thenComparing(TableState::table))
            .toList();
    // The survey's session may not see all that was committed before a watermark that is newer.
    boolean newer =
        inTurn.stream()
            .map(TableState::synced)
            .anyMatch(
                synced -> synced != null && synced.watermark().instant().isAfter(survey.start()));
    try (Source.Session settled = newer ? survey.openSettled() : null) {
      var comparison =
          new TableComparison(
              context, survey, states, requireNonNullElse(settled, survey.catalog()));
      TableScheduler.each(context, inTurn, state -> results.accept(verify(state, comparison)));
    }
  }

  private boolean resumable(TableState state) {
    return TableComparison.resumable(state, survey.calledAt()).isPresent();
  }

  private TableResult verify(TableState state, TableComparison comparison) {
    TableId table = state.table();
    if (survey.table(table).isEmpty()) {
      return new TableResult.Absent(table);
    }
    if (survey.config(table).overlay().paused()) {
      return new TableResult.Paused(table);
    }
    try {
      context.deadline().check();
      TableComparison.Compared compared = comparison.of(state);
      store(
          state.charged(compared.used(), payer), state.verification().concluded(compared.result()));
      return new TableResult.Verified(table, compared.result());
    } catch (RuntimeException e) {
      TableResult result = TableResult.of(state, e);
      if (result instanceof TableResult.Failed failed) {
        BestEffort.run(
            context.log(),
            "store the verification of " + table,
            () -> store(state, state.verification().failed(failed.error(), survey.calledAt())));
      }
      return result;
    }
  }

  /** The write is conditional: it fails if a batch may have changed the rows meanwhile. */
  private void store(TableState state, VerificationState verification) {
    if (state.synced() != null) {
      states.save(state.withVerification(verification));
    }
  }
}
