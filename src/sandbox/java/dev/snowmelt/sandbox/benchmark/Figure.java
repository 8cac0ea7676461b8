package dev.snowmelt.sandbox.benchmark;

import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** One line of the benchmark's table. */
record Figure(String work, String baseline, String measured, String target, String verdict) {
  static final String HEADING =
      "| Work | Baseline | Measured | Target | Met |\n|---|---|---|---|---|";

  static Figure judged(String work, String baseline, String measured, String target, boolean met) {
    return new Figure(work, baseline, measured, target, met ? "yes" : "**no**");
  }

  /** A figure that has no target. */
  static Figure noted(String work, String baseline, String measured) {
    return new Figure(work, baseline, measured, "", "");
  }

  static String seconds(Duration time) {
    return text(time.toMillis() < 10_000 ? "%.2f s" : "%,.1f s", time.toMillis() / 1e3);
  }

  static String megabytes(Number bytes) {
    return text("%.2f MB", bytes.doubleValue() / 1e6);
  }

  static double ratio(Duration time, Duration baseline) {
    return (double) time.toNanos() / baseline.toNanos();
  }

  @SuppressWarnings("AnnotateFormatMethod")
  static String text(String format, Object... values) {
    return String.format(Locale.ROOT, format, values);
  }

  static <T extends Comparable<T>> T median(List<T> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }

  @Override
  public String toString() {
    return "| " + String.join(" | ", work, baseline, measured, target, verdict) + " |";
  }
}
