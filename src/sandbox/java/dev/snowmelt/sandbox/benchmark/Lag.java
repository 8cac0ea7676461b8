package dev.snowmelt.sandbox.benchmark;

import static dev.snowmelt.sandbox.benchmark.Figure.ratio;
import static dev.snowmelt.sandbox.benchmark.Figure.seconds;
import static dev.snowmelt.sandbox.benchmark.Figure.text;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import dev.snowmelt.sandbox.core.Call;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.sandbox.core.Service;
import dev.snowmelt.sandbox.core.Traffic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** How long changes take to arrive, under the modelled latencies, in an instance that is warm. */
final class Lag {
  private static final int WAREHOUSE_SLOTS = 8;

  /** BigQuery's quota for one user and one API method. */
  private static final int REQUESTS_A_SECOND = 100;

  private Lag() {}

  static List<Figure> oneTable(Rig rig) {
    rig.transfer("one", Map.of());
    rig.createTables(1);
    rig.change(1, 0);
    rig.run("one", 1);
    List<Rig.Cost> costs = new ArrayList<>();
    for (int key = 1; key <= rig.size().of(5, 1); key++) {
      rig.change(1, key);
      costs.add(rig.runModelled("one", 1));
    }
    Rig.Cost cost = Rig.Cost.median(costs);
    long unloads = cost.count(Counter.UNLOADS);
    long jobs = cost.count(Counter.BIGQUERY_JOBS);
    Duration own = Rig.JOB.multipliedBy(3);
    return List.of(
        Figure.judged(
            "One changed table",
            "",
            text(
                "%s unload, %s BigQuery jobs, %s requests",
                unloads, jobs, cost.count(Counter.REQUESTS)),
            "1 unload, 2 jobs",
            unloads == 1 && jobs == 2),
        Figure.judged(
            "One changed table: time †",
            seconds(own) + ", the three jobs",
            text("%s, %.2f×", seconds(cost.time()), ratio(cost.time(), own)),
            "≤ 1.4×",
            ratio(cost.time(), own) <= 1.4));
  }

  static List<Figure> manyTables(Rig rig) {
    int many = rig.size().of(300, 2);
    int few = rig.size().of(20, 1);
    prepare(rig, "serial", few, Map.of("max_parallel_tables", 1));
    prepare(rig, "many", many, Map.of());
    Duration serial = rig.runModelled("serial", few).time().multipliedBy(many / few);

    ListMultimap<String, Long> arrivals =
        Multimaps.synchronizedListMultimap(ArrayListMultimap.create());
    rig.sandbox().snowflake().takeUnloadSpan();
    Rig.Cost cost;
    try (Traffic.Installed unused =
        rig.sandbox()
            .traffic()
            .before(
                call -> {
                  if (call.service() == Service.BIGQUERY) {
                    arrivals.put(method(call), System.nanoTime());
                  }
                })) {
      cost = rig.runModelled("many", many);
    }
    Duration awake = rig.sandbox().snowflake().takeUnloadSpan();
    Duration limit = Rig.JOB.multipliedBy(many).dividedBy(WAREHOUSE_SLOTS);
    int peak = arrivals.asMap().values().stream().mapToInt(Lag::busiestSecond).max().orElseThrow();
    return List.of(
        Figure.judged(
            many + " changed tables †",
            seconds(serial) + " one at a time, scaled from " + few,
            text(
                "%s, %.1f× quicker; %s of CPU",
                seconds(cost.time()), ratio(serial, cost.time()), seconds(cost.cpu())),
            "≥ 20×",
            ratio(serial, cost.time()) >= 20),
        Figure.judged(
            many + " changed tables: requests to one BigQuery method †",
            "",
            peak + " in the busiest second",
            "≤ 100, the quota",
            peak <= REQUESTS_A_SECOND),
        Figure.judged(
            many + " changed tables: warehouse awake †",
            seconds(limit) + ", the limit",
            text("%s, %.2f×", seconds(awake), ratio(awake, limit)),
            "≤ 1.2×",
            ratio(awake, limit) <= 1.2));
  }

  private static void prepare(Rig rig, String name, int tables, Map<String, ?> params) {
    rig.transfer(name, params);
    rig.createTables(tables);
    rig.run(name, tables);
    rig.change(tables, 1);
  }

  /** The verb and the path with no ids in it. */
  private static String method(Call call) {
    return call.method() + call.path().replaceAll("/(datasets|tables|jobs|queries)/[^/]+", "/$1/*");
  }

  private static int busiestSecond(Collection<Long> nanos) {
    List<Long> times = nanos.stream().sorted().toList();
    int most = 0;
    for (int first = 0, last = 0; last < times.size(); last++) {
      while (times.get(last) - times.get(first) >= Duration.ofSeconds(1).toNanos()) {
        first++;
      }
      most = Math.max(most, last - first + 1);
    }
    return most;
  }
}
