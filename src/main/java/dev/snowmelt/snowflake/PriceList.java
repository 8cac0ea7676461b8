package dev.snowmelt.snowflake;

import com.google.common.collect.Iterables;
import dev.snowmelt.state.usage.Rates;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * Snowflake's list prices of March 2026. Where the list has a range, this has a usual value from
 * it.
 */
final class PriceList {
  /** Each size takes twice the credits of the one before. */
  private static final List<String> SIZES =
      List.of(
          "X-Small",
          "Small",
          "Medium",
          "Large",
          "X-Large",
          "2X-Large",
          "3X-Large",
          "4X-Large",
          "5X-Large",
          "6X-Large");

  private static final double SECOND_GENERATION = 1.35;

  private PriceList() {}

  /**
   * The rates of one account.
   *
   * @param region as CURRENT_REGION gives it, such as AWS_US_WEST_2 or PUBLIC.GCP_EUROPE_WEST4
   * @param warehouse its row of SHOW WAREHOUSES; empty if the role cannot see it
   */
  static Rates rates(String region, Map<String, String> warehouse, String location) {
    int size =
        Iterables.indexOf(
            SIZES,
            name ->
                name.replace("-", "")
                    .equalsIgnoreCase(warehouse.getOrDefault("size", "").replace("-", "")));
    boolean newer = warehouse.getOrDefault("generation", "").equals("2");
    return new Rates(
        egressPerTb(
            region.substring(region.indexOf('.') + 1).toLowerCase(Locale.ROOT).replace('_', '-'),
            location.toLowerCase(Locale.ROOT)),
        (1 << Math.max(0, size)) * (newer ? SECOND_GENERATION : 1),
        warehouse.isEmpty()
            ? Rates.ASSUMED.autoSuspendSeconds()
            : NumberUtils.toInt(warehouse.get("auto_suspend")));
  }

  private static double egressPerTb(String region, String location) {
    if (region.startsWith("aws-")) {
      return region.matches("aws-(us|ca|eu)-(?!gov).*") ? 90 : 140;
    }
    if (region.startsWith("azure-")) {
      return region.matches(".*(australia|japan|korea|asia|uae|india).*") ? 120 : 87.5;
    }
    String from = StringUtils.substringAfter(region, "-");
    if (from.equals(location)) {
      return 0;
    }
    if (continent(from).equals(continent(location))) {
      return 20;
    }
    return Set.of("us", "eu").containsAll(List.of(continent(from), continent(location))) ? 50 : 120;
  }

  private static String continent(String location) {
    return StringUtils.substringBefore(location, "-")
        .replace("europe", "eu")
        .replace("northamerica", "us");
  }
}
