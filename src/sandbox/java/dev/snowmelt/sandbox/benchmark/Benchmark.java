package dev.snowmelt.sandbox.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.ImmutableMap;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Runs the rows, each in a sandbox of its own, and prints a Markdown table as it goes. */
public final class Benchmark {
  private static final Map<String, Function<Rig, List<Figure>>> ROWS =
      ImmutableMap.<String, Function<Rig, List<Figure>>>builder()
          .put("one", Lag::oneTable)
          .put("many", Lag::manyTables)
          .put("pruning", Pruning::measure)
          .put("mirrors", Bills::mirrors)
          .put("rebuilds", Bills::rebuilds)
          .put("dbt", rig -> new DbtProject(rig).measure())
          .put("views", Bills::views)
          .put("copy", Bills::fullCopy)
          .put("rows", Scale::rows)
          .put("tables", Scale::tables)
          .put("schemas", Scale::schemas)
          .put("start", Packaging::start)
          .put("native", Packaging::nativeStart)
          .put("jar", rig -> Packaging.size())
          .buildOrThrow();

  private Benchmark() {}

  /** Runs the rows with these names, or all if there are none. */
  public static void run(Path dir, List<String> names, PrintStream out) {
    checkState(ROWS.keySet().containsAll(names), "The rows are %s.", ROWS.keySet());
    out.printf(
        "Java %s on %s processors. † marks a modelled figure: it rests on 50 ms requests, 2 s jobs"
            + " and 8 statements at once, or on BigQuery's documented billing rule.%n%n%s%n",
        Runtime.version().feature(), Runtime.getRuntime().availableProcessors(), Figure.HEADING);
    for (String name : names.isEmpty() ? ROWS.keySet() : names) {
      try (var rig = new Rig(dir.resolve(name))) {
        ROWS.get(name).apply(rig).forEach(out::println);
      }
    }
  }
}
