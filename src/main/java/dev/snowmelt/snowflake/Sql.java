package dev.snowmelt.snowflake;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.snowmelt.config.GcsPath;
import dev.snowmelt.table.Condition;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.SourceType;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;

/**
 * Snowflake's literals, which mean the same under any time zone and input formats. Text reaches a
 * statement only through here or as an {@link Identifier}.
 */
final class Sql {
  private static final DateTimeFormatter INSTANT =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS", Locale.ROOT).withZone(ZoneOffset.UTC);

  private static final Map<SourceType.Kind, String> TIME_FORMATS =
      Map.of(
          SourceType.Kind.DATE, ParquetValue.DATE,
          SourceType.Kind.TIME, ParquetValue.TIME,
          SourceType.Kind.TIMESTAMP_NTZ, ParquetValue.LOCAL,
          SourceType.Kind.TIMESTAMP_TZ, ParquetValue.ZONED);

  private Sql() {}

  static String text(String value) {
    return "'" + value.replace("\\", "\\\\").replace("'", "''") + "'";
  }

  static String instant(Instant value) {
    return time(SourceType.Kind.TIMESTAMP_TZ, INSTANT.format(value) + " +00:00");
  }

  /**
   * The bound of a range of dates or times. It has the column's own type, so that Snowflake can
   * prune.
   */
  static String bound(SourceType.Kind column, LocalDateTime utc) {
    if (column == SourceType.Kind.DATE && utc.toLocalTime().equals(LocalTime.MIDNIGHT)) {
      return time(column, utc.toLocalDate().toString());
    }
    Instant instant = utc.toInstant(ZoneOffset.UTC);
    return column == SourceType.Kind.DATE || column == SourceType.Kind.TIMESTAMP_NTZ
        ? time(SourceType.Kind.TIMESTAMP_NTZ, INSTANT.format(instant))
        : instant(instant);
  }

  /** A date or time, from text in the form in which its type is unloaded. */
  static String time(SourceType.Kind kind, String value) {
    String format = requireNonNull(TIME_FORMATS.get(kind)).replace("FF9", "FF");
    return "TO_" + kind + "(" + text(value) + ", " + text(format) + ")";
  }

  /** A row filter's condition. In SQL, NULL passes none of these. */
  static String condition(Condition condition) {
    String values =
        condition.values().stream()
            .map(value -> literal(condition.kind(), value))
            .collect(joining(", "));
    String column =
        condition.kind() == SourceType.Kind.UUID
            ? "TO_VARCHAR(" + condition.column().sql() + ")"
            : condition.column().sql();
    return column
        + switch (condition.operator()) {
          case IN -> " IN (" + values + ")";
          case NOT_IN -> " NOT IN (" + values + ")";
          case FROM -> " >= " + values;
          case BEFORE -> " < " + values;
        };
  }

  private static String literal(SourceType.Kind kind, String value) {
    return switch (kind) {
      case NUMBER, DECFLOAT -> new BigDecimal(value).toPlainString();
      case FLOAT -> text(value) + "::DOUBLE";
      case BOOLEAN -> text(value) + "::BOOLEAN";
      case DATE -> time(kind, value);
      case TIME, TIMESTAMP_NTZ -> time(kind, withFraction(value));
      case TIMESTAMP_LTZ, TIMESTAMP_TZ ->
          time(SourceType.Kind.TIMESTAMP_TZ, withFraction(value) + " +00:00");
      case TEXT -> text(value);
      case UUID -> text(value.toLowerCase(Locale.ROOT));
      case BINARY, VARIANT, VECTOR, GEOGRAPHY, GEOMETRY, UNKNOWN ->
          throw new IllegalArgumentException("no filter has this type");
    };
  }

  private static String withFraction(String isoTime) {
    return isoTime.replace('T', ' ') + (isoTime.contains(".") ? "" : ".0");
  }

  /** Snowflake calls the scheme gcs. */
  static String url(GcsPath path) {
    return "gcs://" + path.bucket() + "/" + path.name();
  }

  static String name(List<Identifier> parts) {
    return parts.stream().map(Identifier::sql).collect(joining("."));
  }
}
