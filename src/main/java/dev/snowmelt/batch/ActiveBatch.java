package dev.snowmelt.batch;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.VerificationTurn;
import dev.snowmelt.state.usage.TableUsage;
import dev.snowmelt.state.usage.Tariff;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;

/** A table's stored batch, as the steps of one call work on it. */
final class ActiveBatch {
  private final CallContext context;
  private final TableStates states;
  private final TableId table;
  private final TableUsage.Payer payer;

  /** What has been used since the state was last stored. */
  private Usage unstored = Usage.NONE;

  private final Map<String, Long> millis = new LinkedHashMap<>();

  ActiveBatch(CallContext context, TableStates states, TableId table, TableUsage.Payer payer) {
    this.payer = payer;
    this.context = context;
    this.states = states;
    this.table = table;
  }

  CallContext context() {
    return context;
  }

  /** When the call began, by the state store's clock. */
  Instant calledAt() {
    return payer.at();
  }

  Tariff tariff() {
    return payer.prices();
  }

  TableUsage.Payer payer() {
    return payer;
  }

  /** Adds to what the next write of the state charges the table. */
  void charge(Usage used) {
    unstored = unstored.plus(used);
  }

  /** The state with those charges, which are then taken as stored. */
  TableState charged(TableState state) {
    Usage used = unstored;
    unstored = Usage.NONE;
    return state.charged(used, payer);
  }

  /**
   * Whether the batch is its table's turn to be {@linkplain VerificationTurn#RESCAN scanned again}.
   */
  boolean rescans() {
    return VerificationTurn.of(
            context.transfer().timing().verifyEvery(), state(), batch().plannedAt())
        == VerificationTurn.RESCAN;
  }

  TableState state() {
    return states.of(table);
  }

  Batch batch() {
    return requireNonNull(state().batch());
  }

  void save(TableState state) {
    states.save(charged(state));
  }

  void save(Batch batch) {
    save(state().withBatch(batch));
  }

  void save(Step step) {
    save(batch().withStep(step));
  }

  /** Reads the destination as it is now. */
  Destination.Target target() {
    return context.bigQuery().target(batch().locations(), batch().layout().destination());
  }

  /** Adds the time that the work takes to this step's, for the report. */
  <T> T timed(String step, Supplier<T> work) {
    Duration started = context.platform().elapsed();
    T result = work.get();
    millis.merge(step, context.platform().elapsed().minus(started).toMillis(), Long::sum);
    return result;
  }

  void timed(String step, Runnable work) {
    timed(
        step,
        () -> {
          work.run();
          return step;
        });
  }

  /** Starts the times again, for the table's next batch. */
  void resetTimes() {
    millis.clear();
  }

  Map<String, Long> millis() {
    return new LinkedHashMap<>(millis);
  }
}
