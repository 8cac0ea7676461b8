package dev.snowmelt.table;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** The BigQuery types that a destination column can have. */
public enum TargetType {
  INT64("INTEGER", "INT", "SMALLINT", "BIGINT", "TINYINT", "BYTEINT"),
  NUMERIC("DECIMAL"),
  BIGNUMERIC("BIGDECIMAL"),
  FLOAT64("FLOAT"),
  BOOL("BOOLEAN"),
  STRING,
  BYTES,
  DATE,
  TIME,
  DATETIME,
  TIMESTAMP,
  JSON,
  GEOGRAPHY;

  @SuppressWarnings("ImmutableEnumChecker") // Set.of is immutable
  private final Set<String> aliases;

  TargetType(String... aliases) {
    this.aliases = Set.of(aliases);
  }

  /** Reads any of BigQuery's spellings of a type, in any case. */
  public static Optional<TargetType> named(String name) {
    String upper = name.toUpperCase(Locale.ROOT);
    return Arrays.stream(values())
        .filter(type -> type.name().equals(upper) || type.aliases.contains(upper))
        .findFirst();
  }

  /** The logical size of a value, by which BigQuery bills; 0 if it varies. */
  public int fixedBytes() {
    return switch (this) {
      case BOOL -> 1;
      case INT64, FLOAT64, DATE, TIME, DATETIME, TIMESTAMP -> 8;
      case NUMERIC -> 16;
      case BIGNUMERIC -> 32;
      case STRING, BYTES, JSON, GEOGRAPHY -> 0;
    };
  }

  public boolean clusters() {
    return this != FLOAT64 && this != BYTES && this != TIME && this != JSON;
  }

  public boolean partitions() {
    return this == DATE || this == DATETIME || this == TIMESTAMP;
  }

  /** Whether BigQuery can retype a column to {@code wider} in place, changing no value. */
  public boolean widensTo(TargetType wider) {
    return (this == INT64 && wider == NUMERIC)
        || ((this == INT64 || this == NUMERIC) && wider == BIGNUMERIC);
  }
}
