package dev.snowmelt.table.mapping;

import static com.google.common.base.Preconditions.checkArgument;

import dev.snowmelt.table.Condition;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceType;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.commons.lang3.BooleanUtils;
import org.apache.commons.lang3.StringUtils;

/** Reads the values of a row filter as values of their column's type. */
final class FilterValues {
  /** Snowflake's numbers have 38 digits. */
  private static final int MAX_DIGITS = 38;

  /** Takes an offset as Z, +01, +0100 or +01:00. A time with none is in UTC. */
  private static final DateTimeFormatter ZONED =
      new DateTimeFormatterBuilder()
          .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
          .optionalStart()
          .parseLenient()
          .appendOffset("+HH", "Z")
          .optionalEnd()
          .parseDefaulting(ChronoField.OFFSET_SECONDS, 0)
          .toFormatter(Locale.ROOT)
          .withResolverStyle(ResolverStyle.STRICT);

  /** Unlike 03/04/2024, a date whose month has a name can mean only one day. */
  private static final DateTimeFormatter NAMED_MONTH =
      DateTimeFormatter.ofPattern("[MMMM d uuuu][MMM d uuuu][d MMMM uuuu][d MMM uuuu]", Locale.US)
          .withResolverStyle(ResolverStyle.STRICT);

  private FilterValues() {}

  /** The condition on this column; {@code problems} is told of each value that it cannot hold. */
  static Condition condition(Overlay.Where where, SourceColumn column, Consumer<String> problems) {
    SourceType.Kind kind = column.type().kind();
    Set<String> values = new TreeSet<>();
    for (String written : where.values()) {
      try {
        values.add(normalize(kind, written));
      } catch (IllegalArgumentException | DateTimeException e) {
        problems.accept(
            "compares the %s column %s with %s. %s"
                .formatted(
                    column.type(),
                    column.name(),
                    StringUtils.abbreviate(written, 60),
                    isoDate(written)
                        .filter(date -> kind == SourceType.Kind.DATE || column.type().timestamp())
                        .map(date -> "Write " + date + ".")
                        .orElse(advice(kind))));
      }
    }
    return new Condition(column.name(), kind, where.operator(), List.copyOf(values));
  }

  private static String normalize(SourceType.Kind kind, String written) {
    String text = written.strip();
    return switch (kind) {
      case TEXT, UUID -> written;
      case NUMBER, FLOAT, DECFLOAT -> number(new BigDecimal(text).stripTrailingZeros());
      case BOOLEAN ->
          String.valueOf(BooleanUtils.toBoolean(text.toLowerCase(Locale.ROOT), "true", "false"));
      case DATE -> LocalDate.parse(text).toString();
      case TIME -> DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.parse(text));
      case TIMESTAMP_NTZ ->
          DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(LocalDateTime.parse(iso(text)));
      case TIMESTAMP_LTZ, TIMESTAMP_TZ ->
          DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(
              ZonedDateTime.parse(iso(text), ZONED).withZoneSameInstant(ZoneOffset.UTC));
      case BINARY, VARIANT, VECTOR, GEOGRAPHY, GEOMETRY, UNKNOWN ->
          throw new IllegalArgumentException();
    };
  }

  private static String number(BigDecimal number) {
    checkArgument(Math.abs((long) number.scale()) <= MAX_DIGITS);
    checkArgument(number.precision() - Math.min(0, number.scale()) <= MAX_DIGITS);
    return number.toPlainString();
  }

  /** A date alone is its midnight, and a space may stand for the T. */
  private static String iso(String text) {
    return text.contains(":")
        ? text.replaceFirst("(?<=^\\S{10}) ", "T").replace(" ", "")
        : text + "T00:00";
  }

  private static Optional<LocalDate> isoDate(String written) {
    try {
      return Optional.of(LocalDate.parse(written.strip().replace(",", ""), NAMED_MONTH));
    } catch (DateTimeException e) {
      return Optional.empty();
    }
  }

  private static String advice(SourceType.Kind kind) {
    return switch (kind) {
      case NUMBER, FLOAT, DECFLOAT -> "Write a number such as 1234.5, of up to 38 digits.";
      case BOOLEAN -> "Write true or false.";
      case DATE -> "Write a date such as 2026-03-01.";
      case TIME -> "Write a time such as 10:00:00.";
      case TIMESTAMP_NTZ -> "Write a time with no zone, such as 2026-03-01T10:00:00.";
      case TIMESTAMP_LTZ, TIMESTAMP_TZ -> "Write a time such as 2026-03-01T10:00:00Z.";
      case TEXT, UUID, BINARY, VARIANT, VECTOR, GEOGRAPHY, GEOMETRY, UNKNOWN ->
          "Filter on a text, number, boolean, date or time column.";
    };
  }
}
