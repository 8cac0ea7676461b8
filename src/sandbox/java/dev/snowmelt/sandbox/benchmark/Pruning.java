package dev.snowmelt.sandbox.benchmark;

import static com.google.common.base.Preconditions.checkState;
import static dev.snowmelt.sandbox.benchmark.Figure.text;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.sandbox.client.BigQueryClient;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.sandbox.core.Service;
import dev.snowmelt.sandbox.core.Traffic;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The bytes of an upsert into three of 365 partitions. A MERGE pays for the columns that it reads,
 * and for the whole of "all partitions being updated". The sandbox takes those to be the partitions
 * that change; they may also be all that are scanned, so both readings are given.
 */
final class Pruning {
  private static final String DAYS = "'2025-01-11', '2025-06-30', '2025-12-17'";
  private static final Pattern FILTER =
      Pattern.compile("\\s+AND \\([^\\n]* IN UNNEST\\(\\w+\\)[^\\n]*\\)");

  private static final String SCHEMA_FILE =
      """
      {"databases": [{"originalName": "DB", "tables": [{"originalName": "T", "columns": [
        {"originalName": "ID", "usageType": ["PRIMARY_KEY"]},
        {"originalName": "DAY", "usageType": [%s]}]}]}]}""";

  /**
   * Bytes processed, before minimums.
   *
   * @param unchanged the size of the partitions in which nothing changes
   */
  private record Bytes(long pruned, long unpruned, long unchanged) {}

  private Pruning() {}

  static List<Figure> measure(Rig rig) {
    Bytes in = upsert(rig, "inside", "\"PARTITIONING\", \"PRIMARY_KEY\"");
    Bytes out = upsert(rig, "outside", "\"PARTITIONING\"");
    String keyed = "Upsert, partition column in the key, paying for partitions %s †";
    String searched = "Upsert, partition column not in the key, paying for partitions %s †";
    long scanned = in.unpruned() + in.unchanged();
    return List.of(
        Figure.judged(
            keyed.formatted("scanned"),
            unpruned(scanned),
            share(in.pruned(), scanned),
            "≤ 2%",
            in.pruned() * 50 <= scanned),
        Figure.judged(
            keyed.formatted("changed"),
            unpruned(in.unpruned()),
            share(in.pruned(), in.unpruned()),
            "≤ 2%",
            in.pruned() * 50 <= in.unpruned()),
        Figure.noted(
            searched.formatted("scanned"),
            unpruned(out.unpruned() + out.unchanged()),
            share(out.pruned(), out.unpruned() + out.unchanged())),
        Figure.noted(
            searched.formatted("changed"),
            unpruned(out.unpruned()),
            share(out.pruned(), out.unpruned())));
  }

  private static Bytes upsert(Rig rig, String name, String usage) {
    int rows = rig.size().of(365_000, 3_000);
    rig.sandbox().write(name + ".schema.json", SCHEMA_FILE.formatted(usage));
    rig.transfer(name, Map.of("custom_schema_file_path", name + ".schema.json"));
    rig.source(
        """
        CREATE TABLE t(id INT NOT NULL, day DATE NOT NULL, customer INT, status VARCHAR,
          price NUMBER(12,2), priority VARCHAR, clerk VARCHAR, note VARCHAR) CHANGE_TRACKING = TRUE""",
        """
        INSERT INTO t SELECT n, DATEADD(day, MOD(n, 365), '2025-01-01'::DATE), n, 'O', 9.99,
          '3-MEDIUM', 'Clerk#000000951', 'a comment as long as those of TPC-H, on average'
        FROM (SELECT SEQ8() AS n FROM TABLE(GENERATOR(ROWCOUNT => %s)))"""
            .formatted(rows));
    rig.run(name, 1);
    rig.source(
        "UPDATE t SET status = 'F' WHERE day IN (%s) AND id < %s"
            .formatted(DAYS, rig.size().of(44_450, 365)));

    BigQueryClient bigQuery = rig.sandbox().bigQueryClient();
    String all = "SELECT * FROM " + name + ".T";
    long unchanged = bytes(bigQuery, all) - bytes(bigQuery, all + " WHERE `DAY` IN (" + DAYS + ")");
    var unpruned = new AtomicLong(-1);
    JsonNode report;
    // The work table exists only while the function waits for its apply job.
    try (Traffic.Installed unused =
        rig.sandbox()
            .traffic()
            .before(
                call -> {
                  if (call.service() == Service.BIGQUERY
                      && call.path().endsWith("/jobs")
                      && call.body().contains("MERGE ")) {
                    String script =
                        Json.parse(call.body()).at("/configuration/query/query").asText();
                    unpruned.set(bytes(bigQuery, unprunedOnACopy(bigQuery, name, script)));
                  }
                })) {
      report = rig.run(name, 1).report();
    }
    checkState(report.at("/tables/0/rows/updated").asInt() == rows / 1000, "%s", report);
    JsonNode apply =
        rig.sandbox().bigQuery().jobs().stream()
            .filter(job -> job.at("/jobReference/jobId").asText().endsWith("_apply1"))
            .reduce((earlier, later) -> later)
            .orElseThrow();
    return new Bytes(
        apply.at("/statistics/totalBytesProcessed").asLong(), unpruned.get(), unchanged);
  }

  /** The script's MERGE alone, with no partition filter, into a copy of the destination. */
  private static String unprunedOnACopy(BigQueryClient bigQuery, String dataset, String script) {
    bigQuery.query(
        "CREATE TABLE %1$s.twin PARTITION BY `DAY` AS SELECT * FROM %1$s.T".formatted(dataset));
    Matcher filter = FILTER.matcher(script.substring(script.indexOf("MERGE ")));
    checkState(filter.find(), "The MERGE has no partition filter: %s", script);
    return filter.replaceAll("").replace(dataset + ".T`", dataset + ".twin`");
  }

  private static long bytes(BigQueryClient bigQuery, String sql) {
    JsonNode reply =
        bigQuery.send(
            "POST",
            "queries",
            Map.of("query", sql, "useLegacySql", false, "maxResults", 1, "timeoutMs", 120_000));
    checkState(reply.has("totalBytesProcessed") && !reply.has("errors"), "%s", reply);
    return reply.path("totalBytesProcessed").asLong();
  }

  private static String unpruned(long bytes) {
    return text("%.2f MB unpruned", bytes / 1e6);
  }

  private static String share(long bytes, long baseline) {
    return text("%.2f MB, %.1f%%", bytes / 1e6, 100.0 * bytes / baseline);
  }
}
