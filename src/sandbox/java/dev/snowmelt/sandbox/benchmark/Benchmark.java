package dev.snowmelt.sandbox.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;

/** Runs the rows, each in a sandbox of its own, and prints a Markdown table as it goes. */
public final class Benchmark {
  static final Map<String, Function<Rig, List<Figure>>> ROWS =
      ImmutableMap.<String, Function<Rig, List<Figure>>>builder()
          .put("one", Lag::oneTable)
          .put("many", Lag::manyTables)
          .put("pruning", Pruning::measure)
          .put("mirrors", Bills::mirrors)
          .put("rebuilds", Bills::rebuilds)
          .put("company", rig -> CompanyBill.measure(rig, Company.MODELS))
          .put("budget", rig -> CompanyBudget.measure(rig, CompanyBudget.MODELS))
          .put("views", Bills::views)
          .put("copy", Bills::fullCopy)
          .put("rows", Scale::rows)
          .put("tables", Scale::tables)
          .put("schemas", Scale::schemas)
          .put("memory", Memory::measure)
          .put("start", Packaging::start)
          .put("native", Packaging::nativeStart)
          .put("jar", Packaging::size)
          .buildOrThrow();

  private Benchmark() {}

  /**
   * Runs the rows with these names, or all if there are none. A name such as {@code
   * company:orders,stg_orders} or {@code budget:orders,customers} is for only those of the
   * company's objects.
   */
  public static void run(Path dir, List<String> names, PrintStream out) {
    Map<String, Function<Rig, List<Figure>>> rows =
        names.isEmpty() ? ROWS : Maps.toMap(names, Benchmark::row);
    out.printf(
        "Java %s on %s processors. † marks a modelled figure: it rests on 50 ms requests, 2 s jobs"
            + " and 8 statements at once, or on BigQuery's documented billing rule.%n%n%s%n",
        Runtime.version().feature(), Runtime.getRuntime().availableProcessors(), Figure.HEADING);
    for (String name : rows.keySet()) {
      try (var rig = new Rig(dir.resolve(StringUtils.substringBefore(name, ":")), Size.FULL)) {
        rows.get(name).apply(rig).forEach(out::println);
      }
    }
  }

  static Function<Rig, List<Figure>> row(String name) {
    if (name.startsWith("company:") || name.startsWith("budget:")) {
      List<Company.Model> models =
          Company.named(Splitter.on(',').splitToList(StringUtils.substringAfter(name, ":")));
      return name.startsWith("company:")
          ? rig -> CompanyBill.measure(rig, models)
          : rig -> CompanyBudget.measure(rig, models);
    }
    checkState(ROWS.containsKey(name), "The rows are %s.", ROWS.keySet());
    return ROWS.get(name);
  }
}
