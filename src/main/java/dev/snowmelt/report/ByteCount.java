package dev.snowmelt.report;

import java.util.Locale;

/** A number of bytes as the pages and the command line show it. */
public final class ByteCount {
  private ByteCount() {}

  public static String text(long bytes) {
    if (bytes < 1024) {
      return bytes + " B";
    }
    int power = (63 - Long.numberOfLeadingZeros(bytes)) / 10;
    return String.format(
        Locale.ROOT, "%.1f %ciB", bytes / Math.pow(1024, power), "KMGTPE".charAt(power - 1));
  }
}
