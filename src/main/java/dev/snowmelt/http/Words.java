package dev.snowmelt.http;

import com.google.common.base.Enums;
import com.google.common.collect.ImmutableMap;
import dev.snowmelt.action.status.Health;
import dev.snowmelt.config.Call;
import dev.snowmelt.report.Remark;
import dev.snowmelt.report.Remarks;
import dev.snowmelt.report.RunState;
import dev.snowmelt.state.Tally;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.WriteMode;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Values as the pages write them. */
final class Words {

  private Words() {}

  /** Any value in a template. Error codes and write modes keep the spelling of the manual. */
  static String of(Object value) {
    if (value instanceof Instant time) {
      return Remarks.TIME.format(time);
    }
    if (value instanceof Long || value instanceof Integer) {
      return String.format(Locale.ROOT, "%,d", ((Number) value).longValue());
    }
    if (value instanceof Tally.Rows rows) {
      return rows(rows);
    }
    if (value instanceof FullCopyReason reason) {
      return reason(reason);
    }
    if (value instanceof WriteMode mode) {
      return setting(mode) + ", which " + meaning(mode);
    }
    if (value == RunState.RUNNING) {
      // A past call that answered 202 is not running now.
      return "unfinished";
    }
    boolean word =
        value instanceof Health
            || value instanceof RunState
            || value instanceof Call.Action
            || value instanceof Remark.Kind;
    return word ? lower(value.toString()) : value.toString();
  }

  static String lower(String constant) {
    return constant.toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  static String count(long number, String noun) {
    return of(number) + " " + noun + (number == 1 ? "" : "s");
  }

  static String ago(Instant then, Instant now) {
    return span(Math.max(0, Duration.between(then, now).toSeconds())) + " ago";
  }

  /** Empty for null. */
  static String span(@Nullable Long seconds) {
    if (seconds == null) {
      return "";
    }
    if (seconds < 120) {
      return seconds + " s";
    }
    if (seconds < 2 * 3600) {
      return seconds / 60 + " min";
    }
    return seconds < 48 * 3600 ? seconds / 3600 + " h" : seconds / 86_400 + " days";
  }

  static String millis(long millis) {
    return millis < 10_000
        ? String.format(Locale.ROOT, "%.1f\u00A0s", millis / 1000.0)
        : span(millis / 1000);
  }

  static String rows(Tally.Rows rows) {
    List<String> parts = new ArrayList<>();
    ImmutableMap.of(
            "inserted", rows.inserted(), "updated", rows.updated(), "deleted", rows.deleted())
        .forEach(
            (verb, count) -> {
              if (count > 0) {
                parts.add(of(count) + " " + verb);
              }
            });
    return parts.isEmpty() ? "no rows" : String.join(", ", parts);
  }

  /** What a write mode does to the destination. */
  private static String meaning(WriteMode mode) {
    return switch (mode) {
      case APPEND -> "adds inserted rows only, and omits updates and deletes";
      case UPSERT -> "applies inserts, updates and deletes, by key";
      case MIRROR -> "keeps an exact copy, with or without a key";
      case HISTORY -> "keeps every version of each row";
      case SOFT_DELETE -> "applies inserts and updates by key, and marks deleted rows";
      case REPLACE -> "replaces the rows of each table that has changed";
    };
  }

  /** A write mode by its setting. No setting says REPLACE: it is {@code ingestion_mode} FULL. */
  static String setting(WriteMode mode) {
    return mode.incremental() ? mode.name() : "FULL";
  }

  /** Why a table was copied in full. A stored report may have a reason that this release lacks. */
  static String reason(String name) {
    return Enums.getIfPresent(FullCopyReason.class, name).transform(Words::reason).or(lower(name));
  }

  private static String reason(FullCopyReason reason) {
    return switch (reason) {
      case FIRST_RUN -> "its first run";
      case REQUESTED -> "a call asked for it";
      case CONFIGURED -> "ingestion_mode is FULL";
      case TABLE_REPLACED -> "the table was replaced in Snowflake";
      case CONFIG_CHANGED -> "its settings changed";
      case DESTINATION_CHANGED -> "the destination was changed, dropped or found to differ";
      case NOT_TRACKABLE -> "Snowflake cannot track its changes";
      case CHANGE_TRACKING_OFF -> "change tracking is off";
      case SCHEMA_CHANGED -> "its columns changed";
      case RETENTION_EXPIRED -> "its changes were older than Snowflake's retention";
      case TOO_MANY_PARTITIONS -> "its changes touch over 4,000 partitions";
      case CHANGE_HISTORY_GAP -> "Snowflake's change history has a gap";
    };
  }
}
