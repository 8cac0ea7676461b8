package dev.snowmelt.spi;

import dev.snowmelt.table.Digest;
import dev.snowmelt.table.TableName;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The tables that Snowmelt puts beside a destination. Each is named {@code <table>_<kind>_<id>}.
 */
public enum SideTable {
  SNAPSHOT,
  /** An ordinary table that keeps earlier rows, as a snapshot does. */
  KEPT,
  /** It takes the destination's name, once that has become the kept table of the same id. */
  REPLACEMENT;

  private static final String ID = "\\d{8}_\\p{XDigit}+";
  private static final DateTimeFormatter DAY =
      DateTimeFormatter.ofPattern("yyyyMMdd", Locale.ROOT).withZone(ZoneOffset.UTC);

  public static String id(Instant day, String seed) {
    return DAY.format(day) + "_" + Digest.of(seed, 8);
  }

  public TableName of(TableName destination, String id) {
    return destination.with(word() + id);
  }

  /** Its id, if this is the name of such a table. */
  public Optional<String> idIn(String name) {
    return Pattern.compile("_" + word() + "(" + ID + ")\\z")
        .matcher(name)
        .results()
        .findFirst()
        .map(found -> found.group(1));
  }

  private String word() {
    return name().toLowerCase(Locale.ROOT) + "_";
  }
}
