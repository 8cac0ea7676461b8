package dev.snowmelt.sandbox.benchmark;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.CharMatcher;
import com.google.common.base.Stopwatch;
import com.google.common.collect.Maps;
import dev.snowmelt.sandbox.FunctionProcess;
import dev.snowmelt.sandbox.Sandbox;
import dev.snowmelt.sandbox.client.Response;
import dev.snowmelt.sandbox.core.Counter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** A sandbox, and the built jar in a JVM that is sized as in a 512 MiB instance. */
final class Rig implements AutoCloseable {
  static final Duration REQUEST = Duration.ofMillis(50);
  static final Duration JOB = Duration.ofSeconds(2);

  static final int MEBIBYTES = 512;

  /** What deploy/deploy adds to the platform's own flags. */
  static final String DEPLOYED_FLAGS = "-XX:TieredStopAtLevel=1 -Xmn48m";

  /**
   * What one call took.
   *
   * @param cpu the function's own
   * @param jobs its BigQuery jobs, without scripts' children
   */
  record Cost(
      Duration time,
      Duration cpu,
      Map<Counter, Long> counts,
      List<JsonNode> jobs,
      JsonNode report) {
    static Cost median(List<Cost> costs) {
      return costs.stream().sorted(Comparator.comparing(Cost::time)).toList().get(costs.size() / 2);
    }

    long count(Counter counter) {
      return requireNonNull(counts.get(counter));
    }

    /** What its jobs bill before BigQuery's minimums. */
    long bytesProcessed() {
      return jobs.stream().mapToLong(Cost::bytesProcessedBy).sum();
    }

    static long bytesProcessedBy(JsonNode job) {
      return job.at("/statistics/totalBytesProcessed").asLong();
    }

    long bytesUnloaded() {
      return report
          .path("tables")
          .valueStream()
          .mapToLong(t -> t.path("bytesUnloaded").asLong())
          .sum();
    }
  }

  private final Sandbox sandbox;
  private final Size size;
  private @Nullable FunctionProcess function;

  Rig(Path dir, Size size) {
    this.size = size;
    sandbox = Sandbox.start(dir);
    source("CREATE DATABASE db");
  }

  Sandbox sandbox() {
    return sandbox;
  }

  Size size() {
    return size;
  }

  /** What Cloud Functions sets, what a JVM picks in so little memory, and the deployed flags. */
  static FunctionProcess.Options instanceOf(int mebibytes) {
    String flags = "-XX:MaxRAM=%sm -XX:MaxRAMPercentage=70 -XX:+UseSerialGC %s";
    return FunctionProcess.Options.standard()
        .withJvmFlags(flags.formatted(mebibytes, DEPLOYED_FLAGS).split(" "));
  }

  /** Started at the first use. */
  FunctionProcess function() {
    if (function == null) {
      function = FunctionProcess.start(sandbox, instanceOf(MEBIBYTES));
    }
    return function;
  }

  /** From now on the function is this native executable. */
  void useExecutable(Path executable) {
    stopFunction();
    function = FunctionProcess.startCommand(sandbox, List.of(executable.toString()));
  }

  /** From now on the function has this much memory. */
  void useInstanceOf(int mebibytes) {
    stopFunction();
    function = FunctionProcess.start(sandbox, instanceOf(mebibytes));
  }

  /** Has the next call start a new process, whose CPU time and peak memory begin at nothing. */
  void renewProcess() {
    if (size == Size.FULL) {
      stopFunction();
    }
  }

  void stopFunction() {
    if (function != null) {
      function.close();
      function = null;
    }
  }

  void source(String... statements) {
    sandbox.snowflake().execute(statements);
  }

  /**
   * Creates a schema, which becomes the current one, a dataset and a transfer, all of this name.
   */
  void transfer(String name, Map<String, ?> params) {
    source("CREATE SCHEMA db." + name, "USE SCHEMA db." + name);
    sandbox.bigQueryClient().createDataset(name, "US");
    Map<String, Object> all =
        new HashMap<>(
            Map.of(
                "database",
                "DB",
                "schema",
                name,
                "ingestion_mode",
                "INCREMENTAL",
                "write_mode",
                "UPSERT"));
    all.putAll(params);
    sandbox.writeTransfer(name, name, all);
  }

  /** Creates empty tables of 8 columns, named T0, T1 and so on. */
  void createTables(int count) {
    for (int n = 0; n < count; n++) {
      source(
          """
          CREATE TABLE t%s(id INT PRIMARY KEY, customer INT, status VARCHAR, price NUMBER(12,2),
            day DATE, placed TIMESTAMP_NTZ, urgent BOOLEAN, note VARCHAR) CHANGE_TRACKING = TRUE"""
              .formatted(n));
    }
  }

  /** Adds a row with this key to the first so many tables. */
  void change(int tables, int key) {
    for (int n = 0; n < tables; n++) {
      source(
          "INSERT INTO t%s VALUES (%s, 7, 'O', 9.99, '2026-01-01', '2026-01-01 12:00:00', TRUE, 'a note')"
              .formatted(n, key));
    }
  }

  /** A call, with no latencies, that must succeed and find this many tables changed. */
  Cost run(String transfer, int changed) {
    return call(Map.of("transfer", transfer), changed);
  }

  /** The same, with any body. */
  Cost call(Map<String, Object> body, int changed) {
    Cost cost = call(body);
    long moved =
        cost.report()
            .path("tables")
            .valueStream()
            .filter(table -> !table.path("mode").asText().equals("UNCHANGED"))
            .count();
    checkState(moved == changed, "%s tables were transferred, not %s.", moved, changed);
    return cost;
  }

  /** A call that must succeed, whatever it finds. */
  Cost call(Map<String, Object> body) {
    function();
    int earlierJobs = jobs().size();
    Map<Counter, Long> before = counts();
    Duration cpu = cpu();
    var watch = Stopwatch.createStarted();
    JsonNode report = report(body);
    Duration time = watch.elapsed();
    Map<Counter, Long> after = counts();
    return new Cost(
        time,
        cpu().minus(cpu),
        Maps.toMap(after.keySet(), c -> after.get(c) - before.get(c)),
        jobs().stream().skip(earlierJobs).toList(),
        report);
  }

  /** The same, with nothing measured. */
  JsonNode report(Map<String, Object> body) {
    Response response = function().client().call(body);
    checkState(response.status() == 200, "%s", StringUtils.abbreviate(response.toString(), 2000));
    return response.json();
  }

  /** The size of the destination that this entry of a report names. */
  long bytesOf(JsonNode entry) {
    return sandbox
        .bigQueryClient()
        .table(entry.path("dataset").asText(), entry.path("destination").asText())
        .path("numBytes")
        .asLong();
  }

  private List<JsonNode> jobs() {
    return sandbox.bigQuery().jobs().stream()
        .filter(job -> !job.path("statistics").has("parentJobId"))
        .toList();
  }

  /** Like {@link #run}, with the modelled latencies. */
  Cost runModelled(String transfer, int changed) {
    if (size == Size.FULL) {
      sandbox.traffic().setLatency(REQUEST, JOB);
    }
    try {
      return run(transfer, changed);
    } finally {
      sandbox.traffic().setLatency(Duration.ZERO, Duration.ZERO);
    }
  }

  private Map<Counter, Long> counts() {
    return Maps.toMap(EnumSet.allOf(Counter.class), sandbox.traffic()::total);
  }

  /** Since the function's process started. */
  Duration cpu() {
    return function().handle().info().totalCpuDuration().orElseThrow();
  }

  /** The most resident memory that the process has had, which only Linux tells. */
  long peakMebibytes() {
    try {
      String status = Files.readString(Path.of("/proc/" + function().handle().pid() + "/status"));
      return Long.parseLong(
              CharMatcher.inRange('0', '9')
                  .retainFrom(StringUtils.substringBetween(status, "VmHWM:", "kB")))
          / 1024;
    } catch (IOException e) {
      throw new UncheckedIOException("Peak memory can only be measured on Linux.", e);
    }
  }

  @Override
  public void close() {
    try (sandbox) {
      stopFunction();
    }
  }
}
