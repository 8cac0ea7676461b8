package dev.snowmelt.batch;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.state.VerificationTurn;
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
  private final Instant calledAt;
  private final Tariff tariff;
  private final Map<String, Long> millis = new LinkedHashMap<>();

  ActiveBatch(
      CallContext context, TableStates states, TableId table, Instant calledAt, Tariff tariff) {
    this.tariff = tariff;
    this.calledAt = calledAt;
    this.context = context;
    this.states = states;
    this.table = table;
  }

  CallContext context() {
    return context;
  }

  /** When the call began, by the state store's clock. */
  Instant calledAt() {
    return calledAt;
  }

  Tariff tariff() {
    return tariff;
  }

  TableState charged(TableState state, Usage used) {
    return state.charged(used, context.runId(), calledAt);
  }

  /**
   * What the batch has cost in Snowflake. The result cache is taken to answer for an idle object.
   */
  Usage usedInSnowflake() {
    Batch batch = batch();
    SyncedTable synced = state().synced();
    boolean cached =
        batch.scope() instanceof Scope.NoRange
            && synced != null
            && !synced.watermark().provablyChangedAt(batch.end());
    return Usage.NONE
        .withBytesUnloaded(batch.step().files().map(Unloaded::bytes).orElse(0L))
        .withWarehouseMillis(
            cached || batch.step() instanceof Step.Starting
                ? 0
                : Math.max(1, millis.getOrDefault("unload", 0L)));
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
    states.save(state);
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
