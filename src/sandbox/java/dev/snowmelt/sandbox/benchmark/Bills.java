package dev.snowmelt.sandbox.benchmark;

import static dev.snowmelt.sandbox.benchmark.Figure.megabytes;
import static dev.snowmelt.sandbox.benchmark.Figure.text;

import dev.snowmelt.sandbox.core.Counter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What mirrors, rebuilds, views and full copies cost, in bytes before BigQuery's minimums. */
final class Bills {
  private static final String CHANGED_DAYS = "day IN ('2025-01-11', '2025-06-30', '2025-12-17')";
  private static final String COLUMNS =
      "(id INT, day DATE, customer INT, status VARCHAR, price NUMBER(12,2), note VARCHAR)";
  private static final String KEYED = COLUMNS.replace("id INT", "id INT PRIMARY KEY");
  private static final String TRACKED = " CHANGE_TRACKING = TRUE";
  private static final String BY_DAY =
      """
      {"databases": [{"originalName": "DB", "tables": [{"originalName": "T", "columns": [
        {"originalName": "DAY", "usageType": ["PARTITIONING"]}]}]}]}""";

  private Bills() {}

  static List<Figure> mirrors(Rig rig) {
    long intoEmpty = inserts(rig, "empty", 0);
    long intoLarge = inserts(rig, "large", rows(rig));
    long upsert = updates(rig, "UPSERT");
    long mirror = updates(rig, "MIRROR");
    return List.of(
        Figure.judged(
            text("Mirror, 1,000 rows inserted beside %,d †", rows(rig)),
            text("%,d bytes into an empty table", intoEmpty),
            text("%,d bytes", intoLarge),
            "the same",
            intoLarge == intoEmpty),
        Figure.judged(
            "Mirror of a table that declares a key, 0.1% updated †",
            megabytes(upsert) + ", an upsert",
            text("%s, %+.1f%%", megabytes(mirror), 100.0 * mirror / upsert - 100),
            "within 10%",
            mirror <= upsert * 1.1));
  }

  private static long inserts(Rig rig, String name, int rows) {
    copied(rig, name, Map.of("write_mode", "MIRROR"), COLUMNS + TRACKED, rows);
    rig.source("INSERT INTO t " + orders(rows(rig), 1000));
    return rig.run(name, 1).bytesProcessed();
  }

  private static long updates(Rig rig, String mode) {
    copied(rig, mode, Map.of("write_mode", mode), KEYED + TRACKED, rows(rig));
    rig.source("UPDATE t SET status = 'F' WHERE MOD(id, 1000) = 0");
    return rig.run(mode, 1).bytesProcessed();
  }

  static List<Figure> rebuilds(Rig rig) {
    rig.sandbox().write("days.schema.json", BY_DAY);
    List<Figure> figures = new ArrayList<>();
    figures.addAll(rebuilds(rig, "Partitioned table", "keyless", COLUMNS + TRACKED));
    figures.addAll(rebuilds(rig, "Partitioned table with a key", "keyed", KEYED + TRACKED));
    return figures;
  }

  /** A tracked table's first copy takes no fingerprints, so the table is rebuilt once before. */
  private static List<Figure> rebuilds(Rig rig, String what, String name, String definition) {
    var params = Map.of("write_mode", "MIRROR", "custom_schema_file_path", "days.schema.json");
    copied(rig, name, params, definition, rows(rig));
    String rebuild =
        "CREATE OR REPLACE TABLE t"
            + definition
            + " AS SELECT id, day, customer, %s, price, note FROM t";
    rig.source(rebuild.formatted("status"));
    rig.run(name, 1);

    rig.source(rebuild.formatted("status"));
    Rig.Cost same = rig.run(name, 1);
    rig.source(rebuild.formatted("IFF(" + CHANGED_DAYS + ", 'F', status)"));
    Rig.Cost some = rig.run(name, 1);
    Rig.Cost full = rig.call(Map.of("transfer", name, "full", true), 1);

    double unloaded = 100.0 * some.bytesUnloaded() / full.bytesUnloaded();
    double billed = 100.0 * some.bytesProcessed() / full.bytesProcessed();
    return List.of(
        Figure.judged(
            what + " rebuilt with the same rows",
            unloadsAndJobs(full) + " with `\"full\": true`",
            unloadsAndJobs(same),
            "none",
            same.count(Counter.UNLOADS) + same.count(Counter.BIGQUERY_JOBS) == 0),
        Figure.judged(
            what + " rebuilt with 3 of 365 days changed †",
            text(
                "%s unloaded, %s billed with `\"full\": true`",
                megabytes(full.bytesUnloaded()), megabytes(full.bytesProcessed())),
            text("%.1f%% unloaded, %.1f%% billed", unloaded, billed),
            "≤ 2% of each",
            unloaded <= 2 && billed <= 2));
  }

  static List<Figure> views(Rig rig) {
    int views = rig.size().of(100, 1);
    copied(rig, "views", Map.of("write_mode", "MIRROR"), KEYED + TRACKED, 100);
    for (int n = 0; n < views; n++) {
      rig.source("CREATE VIEW v%1$s AS SELECT id, note FROM t WHERE id >= %1$s".formatted(n));
    }
    Rig.Cost first = rig.run("views", views);
    Rig.Cost idle = rig.run("views", views);
    return List.of(
        Figure.judged(
            views + " idle views",
            statementsAndJobs(first) + " to copy them",
            statementsAndJobs(idle),
            "none",
            idle.count(Counter.WAREHOUSE_STATEMENTS) + idle.count(Counter.BIGQUERY_JOBS) == 0));
  }

  static List<Figure> fullCopy(Rig rig) {
    rig.transfer("copy", Map.of("write_mode", "APPEND"));
    rig.source(
        "CREATE TABLE t(id NUMBER(18,0), note VARCHAR, placed TIMESTAMP_NTZ)" + TRACKED,
        """
        INSERT INTO t SELECT n, LPAD(n::VARCHAR, 50, 'x'), DATEADD(second, n, '2025-01-01'::TIMESTAMP_NTZ)
        FROM (SELECT SEQ8() AS n FROM TABLE(GENERATOR(ROWCOUNT => %s)))"""
            .formatted(rig.size().of(500_000, 100)));
    long billed = rig.run("copy", 1).bytesProcessed();
    long stored = rig.sandbox().bigQueryClient().table("copy", "T").path("numBytes").asLong();
    return List.of(
        Figure.judged(
            "Full copy of a number, a text and a timestamp †",
            megabytes(stored) + " stored",
            text("%s, %.2f×", megabytes(billed), (double) billed / stored),
            "≤ 1.25×",
            billed <= stored * 1.25));
  }

  private static int rows(Rig rig) {
    return rig.size().of(73_000, 2_190);
  }

  /** A new transfer that has copied its one table, T, with this many orders. */
  private static void copied(
      Rig rig, String name, Map<String, ?> params, String definition, int rows) {
    rig.transfer(name, params);
    rig.source("CREATE TABLE t" + definition, "INSERT INTO t " + orders(0, rows));
    rig.run(name, 1);
  }

  private static String orders(int firstKey, int count) {
    return """
        SELECT n, DATEADD(day, MOD(n, 365), '2025-01-01'::DATE), MOD(n * 7919, 15000), 'O', 9.99, MD5(n::VARCHAR)
        FROM (SELECT SEQ8() + %s AS n FROM TABLE(GENERATOR(ROWCOUNT => %s)))"""
        .formatted(firstKey, count);
  }

  private static String unloadsAndJobs(Rig.Cost cost) {
    return text(
        "unloads: %s, jobs: %s", cost.count(Counter.UNLOADS), cost.count(Counter.BIGQUERY_JOBS));
  }

  static String statementsAndJobs(Rig.Cost cost) {
    return text(
        "%s warehouse statements, %s jobs",
        cost.count(Counter.WAREHOUSE_STATEMENTS), cost.count(Counter.BIGQUERY_JOBS));
  }
}
