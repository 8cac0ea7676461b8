package dev.snowmelt.sandbox.benchmark;

import static dev.snowmelt.sandbox.benchmark.Figure.ratio;
import static dev.snowmelt.sandbox.benchmark.Figure.seconds;
import static dev.snowmelt.sandbox.benchmark.Figure.text;

import dev.snowmelt.sandbox.core.Counter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What more rows and more tables cost the function. */
final class Scale {
  private static final int MOST_REQUESTS = 40;
  private static final Duration SCHEDULE = Duration.ofMinutes(15);

  private record Footprint(Duration cpu, long mebibytes) {}

  /**
   * Idle runs a quarter of an hour apart.
   *
   * @param timed the median of three
   * @param mostRequests of any in seven hours, in which all that is read in rotation has its turn
   *     and the watermarks advance
   * @param afterAPause a run after seven hours without one
   * @param paid the warehouse statements and BigQuery jobs of them all
   */
  private record Idle(Rig.Cost timed, long mostRequests, Rig.Cost afterAPause, long paid) {
    String requests() {
      return text(
          "at most %,d requests; %,d after seven hours without a run",
          mostRequests, afterAPause.count(Counter.REQUESTS));
    }

    Figure onSchedule(String work) {
      return Figure.judged(
          work,
          "",
          text("%s warehouse statements or jobs; at most %,d requests", paid, mostRequests),
          "none; ≤ 40",
          paid == 0 && mostRequests <= MOST_REQUESTS);
    }

    Figure late(String work) {
      long requests = afterAPause.count(Counter.REQUESTS);
      return Figure.judged(
          work + ", after seven hours without a run",
          "",
          text("%,d requests", requests),
          "≤ 40",
          requests <= MOST_REQUESTS);
    }
  }

  private record Runs(Idle idle, Rig.Cost changed, long mebibytes) {}

  private Scale() {}

  static List<Figure> rows(Rig rig) {
    Footprint small = copy(rig, rig.size().of(10_000, 10));
    Footprint large = copy(rig, rig.size().of(10_000_000, 100));
    double cpu = ratio(large.cpu(), small.cpu()) - 1;
    double memory = (double) large.mebibytes() / small.mebibytes() - 1;
    return List.of(
        Figure.judged(
            "10 million rows: CPU of a new process",
            seconds(small.cpu()) + " for 10 thousand",
            text("%s, %+.0f%%", seconds(large.cpu()), cpu * 100),
            "within 15%",
            Math.abs(cpu) <= 0.15),
        Figure.judged(
            "10 million rows: peak memory",
            small.mebibytes() + " MiB for 10 thousand",
            text("%s MiB, %+.0f%%", large.mebibytes(), memory * 100),
            "within 15%",
            Math.abs(memory) <= 0.15));
  }

  private static Footprint copy(Rig rig, int rows) {
    String name = "rows" + rows;
    rig.transfer(name, Map.of("write_mode", "APPEND"));
    rig.source(
        "CREATE TABLE t(id INT, note VARCHAR) CHANGE_TRACKING = TRUE",
        "INSERT INTO t SELECT SEQ8(), 'a note' FROM TABLE(GENERATOR(ROWCOUNT => %s))"
            .formatted(rows));
    rig.renewProcess();
    rig.runModelled(name, 1);
    return new Footprint(rig.cpu(), rig.peakMebibytes());
  }

  static List<Figure> tables(Rig rig) {
    Runs few = measure(rig, "few_tables", rig.size().of(1_000, 2));
    Runs many = measure(rig, "many_tables", rig.size().of(10_000, 3));
    Idle idle = few.idle();
    return List.of(
        idle.onSchedule("Idle run, 1,000 tables of 8 columns"),
        idle.late("Idle run, 1,000 tables"),
        Figure.noted("Idle run, 10,000 tables of 8 columns", "", many.idle().requests()),
        compare("10,000 tables, idle †", "1,000", idle.timed(), many.idle().timed()),
        compare("10,000 tables, 1% changed †", "1,000", few.changed(), many.changed()),
        Figure.judged(
            "10,000 tables: peak memory over those runs",
            few.mebibytes() + " MiB for 1,000",
            many.mebibytes() + " MiB",
            "≤ 512 MiB",
            Math.max(few.mebibytes(), many.mebibytes()) <= Rig.MEBIBYTES));
  }

  private static Runs measure(Rig rig, String name, int tables) {
    Fleet.ofOneSchema(rig, name, tables);
    Idle idle = idle(rig, name);
    int some = rig.size().of(tables / 100, tables);
    rig.change(some, 1);
    Rig.Cost changed = rig.runModelled(name, some);
    return new Runs(idle, changed, rig.peakMebibytes());
  }

  static List<Figure> schemas(Rig rig) {
    int tables = rig.size().of(20, 2);
    Fleet.ofSchemas(rig, "few_schemas", rig.size().of(50, 1), tables);
    Idle few = idle(rig, "few_schemas");
    Fleet.ofSchemas(rig, "many_schemas", rig.size().of(500, 2), tables);
    Idle many = idle(rig, "many_schemas");
    return List.of(
        few.onSchedule("Idle run, 50 schemas of 20 tables, a dataset each"),
        few.late("Idle run, 50 schemas"),
        Figure.noted("Idle run, 500 schemas of 20 tables", "", many.requests()),
        compare("500 schemas, idle †", "50", few.timed(), many.timed()));
  }

  /** Measures in a new process, whose first call warms it. */
  private static Idle idle(Rig rig, String name) {
    rig.renewProcess();
    rig.run(name, 0);
    List<Rig.Cost> costs = new ArrayList<>();
    for (int i = 0; i < rig.size().of(28, 3); i++) {
      rig.sandbox().clock().advance(SCHEDULE);
      costs.add(i < 3 ? rig.runModelled(name, 0) : rig.run(name, 0));
    }
    Rig.Cost timed = Rig.Cost.median(costs.subList(0, 3));
    long most = costs.stream().mapToLong(cost -> cost.count(Counter.REQUESTS)).max().orElseThrow();
    rig.sandbox().clock().advance(Duration.ofHours(7));
    Rig.Cost afterAPause = rig.run(name, 0);
    costs.add(afterAPause);
    long paid =
        costs.stream()
            .mapToLong(
                cost ->
                    cost.count(Counter.WAREHOUSE_STATEMENTS) + cost.count(Counter.BIGQUERY_JOBS))
            .sum();
    return new Idle(timed, most, afterAPause, paid);
  }

  private static Figure compare(String work, String size, Rig.Cost few, Rig.Cost many) {
    double ratio = ratio(many.time(), few.time());
    return Figure.judged(
        work,
        text("%s for %s; %s of CPU", seconds(few.time()), size, seconds(few.cpu())),
        text("%s, %.1f×; %s of CPU", seconds(many.time()), ratio, seconds(many.cpu())),
        "≤ 11×",
        ratio <= 11);
  }
}
