package dev.snowmelt.http;

import com.google.common.collect.Comparators;
import dev.snowmelt.action.status.DailyUsage;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/**
 * One of a table's figures as a bar for each day. A day with no usage is a gap.
 *
 * @param usage oldest first, and not empty
 */
record DayChart(
    String label,
    List<DailyUsage> usage,
    LocalDate today,
    ToDoubleFunction<DailyUsage> figure,
    Function<DailyUsage, String> words) {
  private static final int LEAST_DAYS = 30;
  private static final int HEIGHT = 100;

  /** One day's bar, at least tall enough to be told from a gap. */
  record Bar(String x, long y, long height, String text) {}

  LocalDate first() {
    return Comparators.min(usage.get(0).day(), today.minusDays(LEAST_DAYS - 1));
  }

  String viewBox() {
    return "0 0 " + (ChronoUnit.DAYS.between(first(), today) + 1) + " " + HEIGHT;
  }

  String highest() {
    return text(peak());
  }

  String latest() {
    return text(usage.get(usage.size() - 1));
  }

  List<Bar> bars() {
    double most = figure.applyAsDouble(peak());
    return usage.stream()
        .filter(day -> figure.applyAsDouble(day) > 0)
        .map(
            day -> {
              long height = Math.max(2, Math.round(HEIGHT * figure.applyAsDouble(day) / most));
              return new Bar(
                  Long.toString(ChronoUnit.DAYS.between(first(), day.day())),
                  HEIGHT - height,
                  height,
                  text(day));
            })
        .toList();
  }

  private DailyUsage peak() {
    return Collections.max(usage, Comparator.comparingDouble(figure));
  }

  private String text(DailyUsage day) {
    return words.apply(day) + " on " + day.day();
  }
}
