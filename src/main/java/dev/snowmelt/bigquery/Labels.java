package dev.snowmelt.bigquery;

import static java.util.Objects.requireNonNullElse;

import com.google.api.services.bigquery.model.Table;
import dev.snowmelt.spi.DestinationTable;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Owner;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.TableName;
import java.time.Instant;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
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

  /** Gives a table a batch's watermark, unless it has that. Empty if the table has moved. */
  static Optional<Long> setWatermark(Api api, Table read, Batch batch) {
    return (hasWatermark(read, batch)
            ? Optional.of(read)
            : api.patch(read, new Table().setLabels(of(batch.end().instant()))))
        .map(after -> after.getLastModifiedTime().longValue());
  }

  static boolean hasWatermark(Table table, Batch batch) {
    return table.getLabels() != null
        && table.getLabels().entrySet().containsAll(of(batch.end().instant()).entrySet());
  }

  static Map<String, String> ofJobs(String transfer, String runId) {
    return Map.of(TRANSFER, Owner.label(transfer), "snowmelt_run", runId);
  }

  /** Those of a job that works for one table, by which the billing export can rank tables. */
  static Map<String, String> ofJobs(
      String transfer, String runId, DatasetName dataset, TableName table) {
    Map<String, String> labels = new HashMap<>(ofJobs(transfer, runId));
    labels.put("snowmelt_dataset", value(dataset.id()));
    labels.put("snowmelt_destination", value(table.text()));
    return labels;
  }

  /** A name in lower case. One that a label cannot hold is cut, and told apart by a digest. */
  private static String value(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    String allowed = lower.replaceAll("[^a-z0-9_-]", "_");
    return allowed.equals(lower) && lower.length() <= 63
        ? lower
        : StringUtils.left(allowed, 54) + "-" + Digest.of(name, 8);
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
