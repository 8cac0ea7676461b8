package dev.snowmelt.snowflake;

import dev.snowmelt.table.Column;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.TargetType;
import java.util.Locale;
import java.util.UUID;

/**
 * How a value is written to Parquet. All but floats travel as text, because Snowflake's own Parquet
 * cuts times to milliseconds, refuses zoned timestamps, and fails a load on a far-off date without
 * naming its column. BigQuery converts the text.
 */
final class ParquetValue {
  static final String DATE = "YYYY-MM-DD";
  static final String TIME = "HH24:MI:SS.FF9";
  static final String LOCAL = DATE + " " + TIME;
  static final String ZONED = LOCAL + " TZH:TZM";

  private ParquetValue() {}

  /** A hash is of the salt and then the text that the value would have in a STRING column. */
  static String value(Column column) {
    String salt = column.saltDigest();
    if (salt == null) {
      return value(column.source(), column.type() == TargetType.STRING);
    }
    String clear = value(column.source(), true);
    String text =
        column.source().type().kind() == SourceType.Kind.FLOAT
            ? "TO_VARCHAR(" + clear + ")"
            : "COLLATE(" + clear + ", '')";
    return "SHA2(" + saltVariable(salt) + " || " + text + ", 256)";
  }

  /**
   * The session variable that holds the salt, which keeps that out of the query history. A
   * statement fails if it is unset, whereas GETVARIABLE would give NULL. Each salt has its own
   * name, so no statement runs with another salt, or gets the cached result of one.
   */
  static String saltVariable(String digest) {
    return "$SALT_" + digest.toUpperCase(Locale.ROOT);
  }

  /**
   * TRUE for a value with digits beyond the microsecond, and else NULL, which BigQuery does not
   * bill.
   */
  static String losesNanoseconds(Column column) {
    return "IFF(SUBSTR("
        + format(column.source().name().sql(), "FF9")
        + ", 7) <> '000', TRUE, NULL)";
  }

  private static String value(SourceColumn column, boolean asText) {
    String name = column.name().sql();
    String utc = "CONVERT_TIMEZONE('UTC', " + name + ")";
    return switch (column.type().kind()) {
      // No cast on a float: an unload may take FLOAT to mean 32 bits.
      case TEXT, FLOAT -> name;
      case NUMBER, DECFLOAT, BOOLEAN, UUID -> "TO_VARCHAR(" + name + ")";
      case BINARY -> "BASE64_ENCODE(" + name + ")";
      case TIME -> format(name, TIME);
      case DATE -> asText ? anyYear(name, DATE) : inRange(name, DATE);
      case TIMESTAMP_NTZ -> asText ? anyYear(name, LOCAL) : inRange(name, LOCAL);
      case TIMESTAMP_LTZ -> asText ? anyYear(utc, LOCAL) + " || ' +00:00'" : inRange(utc, LOCAL);
      case TIMESTAMP_TZ ->
          asText ? "REPLACE(" + anyYear(name, ZONED) + ", 'Z', '+00:00')" : inRange(utc, LOCAL);
      case VARIANT -> "TO_JSON(" + name + "::VARIANT)";
      case VECTOR -> "TO_JSON(" + name + "::ARRAY)";
      case GEOGRAPHY -> asText ? "ST_ASWKT(" + name + ")" : "BASE64_ENCODE(ST_ASWKB(" + name + "))";
      case GEOMETRY ->
          asText ? "ST_ASEWKT(" + name + ")" : "BASE64_ENCODE(ST_ASEWKB(" + name + "))";
      case UNKNOWN -> throw new IllegalArgumentException("a layout has no unknown type");
    };
  }

  private static String format(String value, String format) {
    return "TO_VARCHAR(" + value + ", '" + format + "')";
  }

  /** YYYY would print 1 BCE as it prints the year 1. */
  private static String anyYear(String value, String format) {
    return format(value, format.replace("YYYY", "UUUU"));
  }

  /** A year that BigQuery lacks must not print as one that it has. */
  private static String inRange(String value, String format) {
    return "IFF(YEAR(%s) NOT BETWEEN 1 AND 9999, 'out of range', %s)"
        .formatted(value, format(value, format));
  }
}
