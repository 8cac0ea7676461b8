package dev.snowmelt.bigquery;

import static java.util.Objects.requireNonNullElse;

import dev.snowmelt.spi.DestinationTable;
import dev.snowmelt.state.Owner;
import java.time.Instant;
import java.util.Map;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/**
 * The labels that mark Snowmelt's tables and jobs. Users' tables carry them, so they never change.
 */
final class Labels {
  private static final String TRANSFER = "snowmelt_transfer";
  private static final String TABLE = "snowmelt_table";
  private static final String WATERMARK = "snowmelt_watermark";

  private Labels() {}

  static Map<String, String> of(Owner owner) {
    return Map.of(TRANSFER, owner.transfer(), TABLE, owner.table());
  }

  /** A label cannot hold a time as text, so it holds the milliseconds since the epoch. */
  static Map<String, String> of(Instant watermark) {
    return Map.of(WATERMARK, String.valueOf(watermark.toEpochMilli()));
  }

  static Map<String, String> ofJobs(String transfer, String runId) {
    return Map.of(TRANSFER, Owner.label(transfer), "snowmelt_run", runId);
  }

  static DestinationTable describe(
      String type, long created, @Nullable Map<String, String> labels) {
    Map<String, String> given = requireNonNullElse(labels, Map.of());
    String transfer = given.get(TRANSFER);
    return new DestinationTable(
        type.equals("TABLE"),
        created,
        transfer == null ? null : new Owner(transfer, given.getOrDefault(TABLE, "")),
        Instant.ofEpochMilli(NumberUtils.toLong(given.get(WATERMARK))));
  }
}
