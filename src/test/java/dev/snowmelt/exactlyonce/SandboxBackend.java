package dev.snowmelt.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Comparators;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import dev.snowmelt.Scenario;
import dev.snowmelt.Stack;
import dev.snowmelt.config.TransferFiles;
import dev.snowmelt.sandbox.Sandbox;
import dev.snowmelt.sandbox.bigquery.BigQueryFaults;
import dev.snowmelt.sandbox.client.Rows;
import dev.snowmelt.sandbox.core.Call;
import dev.snowmelt.sandbox.core.Fault;
import dev.snowmelt.sandbox.core.Traffic;
import dev.snowmelt.spi.Platform;
import dev.snowmelt.spi.Services;
import dev.snowmelt.spi.SideTable;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The whole product, with its real clients and SQL. It needs a sandbox to itself. */
final class SandboxBackend implements Backend, AutoCloseable {
  private static final Duration LONGEST_SLEEP = Duration.ofMillis(10);

  private final Scenario scenario;
  private final TransferResources resources;
  private final RequestGate gate = new RequestGate();
  private final Traffic.Installed before;
  private final Traffic.Installed after;
  private final Map<String, SandboxSource> sources = new HashMap<>();
  private volatile boolean faultsStopped;
  private boolean unloadAborted;

  SandboxBackend(Stack stack) {
    scenario = new Scenario(stack);
    resources = new TransferResources(scenario);
    Traffic traffic = stack.sandbox().traffic();
    before =
        traffic.before(call -> pass(describe(call), RequestGate.Timing.BEFORE, Fault.status(503)));
    after = traffic.after(call -> pass(describe(call), RequestGate.Timing.AFTER, Fault.noReply()));
  }

  private static String describe(Call call) {
    return call
        + (CallControl.UNLOAD.test(call) ? " send unload" : "")
        + (CallControl.FINGERPRINT.test(call) ? " send fingerprint" : "")
        + (CallControl.APPLY.test(call) ? " send apply" : "");
  }

  /** Sleeps on the sandbox's clock, and in real time only long enough for a job to advance. */
  static void sleep(Sandbox sandbox, Duration time) throws InterruptedException {
    sandbox.clock().advance(time);
    Platform.REAL.sleep(Comparators.min(time, LONGEST_SLEEP));
  }

  private void pass(String request, RequestGate.Timing timing, Fault failure) {
    try {
      gate.pass(request, timing);
    } catch (RequestGate.InjectedFailure e) {
      throw failure;
    } catch (ManualPlatform.Killed e) {
      throw Fault.status(400);
    }
  }

  @Override
  public RequestGate gate() {
    return gate;
  }

  @Override
  public int requestsPerTable() {
    return 35;
  }

  @Override
  public Services services() {
    return scenario.stack.wiring().services();
  }

  @Override
  public String transferId() {
    return scenario.id;
  }

  @Override
  public TransferFiles configure(TransferSettings settings) {
    scenario.sandbox.write(settings.schemaPath(), settings.schemaFile());
    scenario.configure(
        settings.params().entrySet().stream()
            .flatMap(p -> Stream.of(p.getKey(), p.getValue()))
            .toArray());
    scenario.extend("'schedule': '" + settings.schedule() + "'");
    return scenario.stack.wiring().files();
  }

  /** The clock first passes any watermark, so that none falls between an edit's statements. */
  @Override
  public Instant commit(String table, Consumer<SourceEdits> edit) {
    advance(Duration.ofMillis(5));
    Instant at = now();
    edit.accept(sources.computeIfAbsent(table, name -> new SandboxSource(scenario, name)));
    return at;
  }

  @Override
  public Instant now() {
    return scenario.sandbox.clock().now();
  }

  @Override
  public void advance(Duration time) {
    scenario.advance(time);
  }

  @Override
  public void sleep(Duration time) throws InterruptedException {
    sleep(scenario.sandbox, time);
  }

  @Override
  public void inject(ServiceFault fault) {
    BigQueryFaults faults = scenario.sandbox.bigQuery().faults();
    Predicate<JsonNode> job = resources.jobs("").and(any -> !faultsStopped);
    switch (fault) {
      case JOB_FAILS_RETRYABLY ->
          faults.failNextJob(job, "invalidQuery", "Could not serialize access to table");
      case JOB_FAILS_PERMANENTLY -> faults.failNextJob(job, "quotaExceeded", "Quota exceeded.");
      case SCRIPT_FAILS_AFTER_COMMIT ->
          faults.failNextScriptAfterCommit(job, "backendError", "Try again.");
      case UNLOAD_IS_ABORTED -> {
        // This cannot be cancelled, and a call gets past one.
        if (!unloadAborted) {
          scenario
              .sandbox
              .snowflake()
              .failNext("COPY INTO .*/" + scenario.id + "/", 603, "Incident.");
        }
        unloadAborted = true;
      }
      case FILES_EXPIRE -> resources.expireFiles();
      case WORK_TABLES_EXPIRE -> resources.expireWorkTables();
      case STATE_IS_LOST -> resources.loseState();
    }
  }

  @Override
  public void stopFaults() {
    faultsStopped = true;
  }

  @Override
  public void editDestination(String table, DestinationEdit edit, String key) {
    advance(Duration.ofMillis(5));
    scenario.destination(
        switch (edit) {
          case UPDATE_KEY -> "UPDATE DS." + table + " SET V = 'edited' WHERE ID = " + key;
          case DELETE_KEY -> "DELETE FROM DS." + table + " WHERE ID = " + key;
          case DELETE_ALL -> "TRUNCATE TABLE DS." + table;
          case DROP -> "DROP TABLE IF EXISTS DS." + table;
        });
  }

  @Override
  public void addNote(String table, String key, String note) {
    advance(Duration.ofSeconds(10)); // A table takes only five changes in ten seconds.
    scenario.destination("ALTER TABLE DS.%s ADD COLUMN IF NOT EXISTS note STRING".formatted(table));
    scenario.destination("UPDATE DS.%s SET note = '%s' WHERE ID = %s".formatted(table, note, key));
  }

  @Override
  public void addMarkedRow(String table, String key, String value) {
    advance(Duration.ofMillis(5));
    scenario.destination(
        "INSERT INTO DS.%s (ID, V, _deleted) VALUES (%s, '%s', TRUE)".formatted(table, key, value));
  }

  /** A stalled instance's job may land between the requests for the columns and for the rows. */
  @Override
  public Optional<Multiset<Row>> destination(String table) {
    JsonNode schema;
    try {
      schema = scenario.resource(table).path("schema");
    } catch (IllegalStateException e) {
      assertThat(e).hasMessageContaining("Not found");
      // A stalled instance's job may be between the renames of a swap. Jobs end in order.
      scenario.destination("SELECT 1");
      return scenario.bigQuery.tableIds(scenario.id).contains(table)
          ? destination(table)
          : Optional.empty();
    }
    Supplier<Boolean> moved = () -> !schema.equals(scenario.resource(table).path("schema"));
    try {
      Multiset<Row> rows = read(table);
      return moved.get() ? destination(table) : Optional.of(rows);
    } catch (RuntimeException e) {
      if (!moved.get()) {
        throw e;
      }
      return destination(table);
    }
  }

  private Multiset<Row> read(String table) {
    Rows read = scenario.bigQuery.rows(scenario.id, table);
    Multiset<Row> rows = HashMultiset.create();
    for (List<@Nullable String> cells : read.values()) {
      Map<String, String> values = new HashMap<>();
      for (int i = 0; i < cells.size(); i++) {
        values.put(read.columns().get(i), cells.get(i));
      }
      rows.add(new Row(Maps.filterValues(values, Objects::nonNull)));
    }
    return rows;
  }

  @Override
  public List<Multiset<Row>> snapshots(String table) {
    List<String> names =
        scenario.bigQuery.tableIds(scenario.id).stream()
            .filter(name -> name.startsWith(table + "_"))
            .filter(name -> SideTable.REPLACEMENT.idIn(name).isEmpty())
            .toList();
    return Lists.transform(names, this::read);
  }

  @Override
  public List<String> leftovers() {
    return resources.leftovers();
  }

  @Override
  public void close() {
    before.close();
    after.close();
  }
}
