package dev.snowmelt.cli;

import dev.snowmelt.report.DirectionMarks;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/** Lays out text for a terminal. */
final class Text {
  private Text() {}

  /** Without control characters but line breaks, so that a table's name cannot drive a terminal. */
  static String printable(String text) {
    return DirectionMarks.spelledOut(text).replaceAll("[\\p{Cc}&&[^\\n]]", "?");
  }

  /** Aligned lines, without the columns that have only a heading. No rows give no lines. */
  static List<String> table(List<String> headings, List<List<String>> rows) {
    if (rows.isEmpty()) {
      return List.of();
    }
    List<StringBuilder> lines =
        IntStream.rangeClosed(0, rows.size()).mapToObj(n -> new StringBuilder()).toList();
    for (int column = 0; column < headings.size(); column++) {
      int place = column;
      List<String> cells =
          rows.stream().map(row -> printable(row.get(place)).replace('\n', '?')).toList();
      int widest = cells.stream().mapToInt(String::length).max().orElse(0);
      if (widest > 0) {
        int width = Math.max(widest, headings.get(column).length()) + 2;
        lines.get(0).append(StringUtils.rightPad(headings.get(column), width));
        for (int row = 0; row < cells.size(); row++) {
          lines.get(row + 1).append(StringUtils.rightPad(cells.get(row), width));
        }
      }
    }
    return lines.stream().map(line -> line.toString().stripTrailing()).toList();
  }
}
