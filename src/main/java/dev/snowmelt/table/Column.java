package dev.snowmelt.table;

import org.jspecify.annotations.Nullable;

/**
 * One source column and what it becomes in BigQuery.
 *
 * @param saltDigest null unless the column is hashed. It shows a changed salt without storing it
 */
public record Column(
    SourceColumn source,
    ColumnName name,
    TargetType type,
    boolean required,
    @Nullable String saltDigest) {
  private static final SourceType HASH = new SourceType(SourceType.Kind.TEXT, "TEXT", 64, 0);
  private static final SourceType WATERMARK =
      new SourceType(SourceType.Kind.TIMESTAMP_LTZ, "TIMESTAMP_LTZ", 0, 3);

  /** A column that Snowmelt adds to hold watermarks. */
  static Column ofWatermarks(ColumnName name) {
    return added(name, WATERMARK, TargetType.TIMESTAMP);
  }

  /** A column that Snowmelt adds to mark deleted rows. */
  static Column ofMarks(ColumnName name) {
    return added(name, new SourceType(SourceType.Kind.BOOLEAN, "BOOLEAN", 0, 0), TargetType.BOOL);
  }

  /** A column that is no longer copied, and stays in the destination with no values. */
  public static Column ofNulls(ColumnName name, TargetType type) {
    return added(name, WATERMARK, type);
  }

  private static Column added(ColumnName name, SourceType from, TargetType type) {
    return new Column(
        new SourceColumn(new Identifier("(" + name + ")"), from, true, false, null),
        name,
        type,
        false,
        null);
  }

  public boolean hashed() {
    return saltDigest != null;
  }

  /** The type of the values that leave Snowflake. */
  public SourceType unloadedType() {
    return hashed() ? HASH : source.type();
  }

  /** The column as BigQuery's schema has it. */
  public String definition() {
    return name + " " + type + (required ? " NOT NULL" : "");
  }

  /** Whether a value can have digits beyond the microseconds that BigQuery keeps. */
  public boolean losesNanoseconds() {
    SourceType from = unloadedType();
    return (from.timestamp() || from.kind() == SourceType.Kind.TIME)
        && from.scale() > 6
        && type != TargetType.STRING
        && type != TargetType.DATE;
  }

  /**
   * Whether both warehouses can write a value as the same text, which checksums need. BigQuery
   * rewrites JSON and shapes, and a value parsed from free text has lost its spelling.
   */
  public boolean comparable() {
    SourceType.Kind from = unloadedType().kind();
    boolean parsed = from == SourceType.Kind.TEXT || from == SourceType.Kind.DECFLOAT;
    return type == TargetType.STRING
        || (!parsed && type != TargetType.JSON && type != TargetType.GEOGRAPHY);
  }
}
