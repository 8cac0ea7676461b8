package dev.snowmelt.snowflake;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.config.Stage;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Reading;
import dev.snowmelt.state.Scope;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Projection;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.range.RangeSelection;
import dev.snowmelt.table.range.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The statements that read a table's rows. Columns are named by position, c0 and on. */
record Queries(Transfer transfer) {
  /** Fifteen hex digits are 60 bits, and a sum of those fits 38 digits for any number of rows. */
  private static final int HEX_DIGITS = 15;

  String unload(Batch batch, Reading reading) {
    Layout layout = batch.layout();
    String action = reading instanceof Reading.Sample ? Sample.ACTION : "METADATA$ACTION";
    List<Identifier> key = batch.stagesDeletes() ? layout.uniqueKey() : List.of();
    List<String> values = new ArrayList<>();
    if (batch.stagesDeletes()) {
      values.add(action + " AS \"op\"");
    }
    for (int i = 0; i < layout.columns().size(); i++) {
      Column column = layout.columns().get(i);
      String value = value(column);
      // A unique key is all that is needed of a deleted row, and half of each update is one.
      if (!key.isEmpty() && !key.contains(column.source().name())) {
        value = "IFF(" + action + " = 'DELETE', NULL, " + value + ")";
      }
      values.add(value + " AS \"c" + i + "\"");
      if (column.losesNanoseconds()) {
        values.add(ParquetValue.losesNanoseconds(column) + " AS \"n" + i + "\"");
      }
    }
    List<String> only =
        batch.scope() instanceof Scope.SomeRanges some
            ? List.of(among(layout, some.selection()))
            : List.of();
    Stage stage = transfer.stage();
    boolean named = !stage.named().isEmpty();
    return """
        COPY INTO %s
        FROM (
          SELECT
            %s
          FROM %s%s)%s
        FILE_FORMAT = (TYPE = PARQUET) MAX_FILE_SIZE = %s
        INCLUDE_QUERY_ID = TRUE DETAILED_OUTPUT = TRUE HEADER = TRUE"""
        .formatted(
            Sql.text(
                named
                    ? "@" + Sql.name(stage.named()) + "/" + batch.folder()
                    : Sql.url(batch.prefix())),
            String.join(",\n    ", values),
            from(reading, batch.stagesDeletes() ? "DEFAULT" : "APPEND_ONLY"),
            where(layout.projection(), only),
            named ? "" : "\nSTORAGE_INTEGRATION = " + requireNonNull(stage.integration()).sql(),
            (long) stage.maxFileMb() << 20);
  }

  static String among(Layout layout, RangeSelection by) {
    SourceType.Kind kind = layout.column(by.column()).orElseThrow().source().type().kind();
    return by.condition(
            by.column().sql(),
            position ->
                by.unit() == Ranges.Unit.NUMBER
                    ? position.toString()
                    : Sql.bound(kind, by.unit().time(position)))
        .replace("\n", "\n    ");
  }

  /** Must agree, value for value, with BigQuery's checksum statement. */
  String checksum(Projection projection, Reading reading) {
    List<String> hashes = new ArrayList<>();
    List<String> row = new ArrayList<>();
    List<String> sums = new ArrayList<>();
    for (int i = 0; i < projection.columns().size(); i++) {
      String hash = "\"h" + i + "\"";
      hashes.add("MD5(" + canonical(projection.columns().get(i)) + ") AS " + hash);
      row.add("COALESCE(" + hash + ", '-')");
      sums.add(sum(hash));
    }
    return """
        SELECT
          COUNT(*),
          %s,
          %s
        FROM (
          SELECT
            %s
          FROM %s)"""
        .formatted(
            sum("MD5(CONCAT('row', " + String.join(", ", row) + "))"),
            String.join(",\n  ", sums),
            String.join(",\n    ", hashes),
            rows(projection, reading));
  }

  private static String sum(String hash) {
    return "COALESCE(SUM(" + number(hash, 0) + "), 0)";
  }

  /** The first or a later group of a hash's digits, as a number. */
  static String number(String hash, int group) {
    return "TO_NUMBER(UPPER(SUBSTR(%s, %s, %s)), '%s')"
        .formatted(hash, 1 + group * HEX_DIGITS, HEX_DIGITS, "X".repeat(HEX_DIGITS));
  }

  private String value(Column column) {
    return ParquetValue.value(column);
  }

  /**
   * The unloaded value as text. A float is unloaded as it is, and its own text adds the sign of a
   * zero.
   */
  String unloadedText(Column column) {
    String value = value(column);
    return column.unloadedType().kind() == SourceType.Kind.FLOAT
        ? exactly(value) + " || TO_VARCHAR(" + value + ")"
        : uncollated(column, value);
  }

  /** Texts of two collations cannot be concatenated, so none may reach a row's hash. */
  private static String uncollated(Column column, String value) {
    return column.unloadedType().kind() == SourceType.Kind.TEXT
        ? "COLLATE(" + value + ", '')"
        : value;
  }

  /** The value as text, in the one spelling that BigQuery can give too. */
  String canonical(Column column) {
    String value = value(column);
    SourceType source = column.unloadedType();
    if (!column.comparable()) {
      return "IFF(" + column.source().name().sql() + " IS NULL, NULL, 'set')";
    }
    if (source.kind() == SourceType.Kind.FLOAT) {
      return exactly(value);
    }
    if (column.type() == TargetType.STRING) {
      return uncollated(column, value);
    }
    if (source.kind() == SourceType.Kind.NUMBER && source.scale() > 0) {
      return "RTRIM(RTRIM(" + value + ", '0'), '.')";
    }
    return switch (column.type()) {
      case DATE -> "SUBSTR(" + value + ", 1, 10)";
      case TIME -> "SUBSTR(" + value + ", 1, 15)";
      case DATETIME, TIMESTAMP ->
          source.timestamp() ? "SUBSTR(" + value + ", 1, 26)" : value + " || ' 00:00:00.000000'";
      case INT64, NUMERIC, BIGNUMERIC, FLOAT64, BOOL, STRING, BYTES, JSON, GEOGRAPHY -> value;
    };
  }

  /**
   * A float to the last bit, as a whole mantissa and an exponent: no two engines print floats
   * alike, but dividing by a power of two is exact. The odd offset keeps rounding in LN from
   * mattering at the powers of two.
   */
  private static String exactly(String x) {
    String exponent =
        "GREATEST(-1022, LEAST(1023, FLOOR(LN(ABS(NULLIF(%s, 0))) / LN(2) + 0.3137)))".formatted(x);
    return ("CASE WHEN %1$s = 'NaN'::FLOAT THEN 'nan' WHEN %1$s = 'inf'::FLOAT THEN 'inf'"
            + " WHEN %1$s = '-inf'::FLOAT THEN '-inf' WHEN %1$s = 0 THEN '0'"
            + " ELSE TO_VARCHAR((%1$s / POW(2, %2$s) * 9007199254740992)::NUMBER(38,0))"
            + " || 'p' || TO_VARCHAR(%2$s::NUMBER(38,0)) END")
        .formatted(x, exponent);
  }

  /** What follows FROM in a query of the rows that pass the filter. */
  String rows(Projection projection, Reading reading) {
    return from(reading, "DEFAULT") + where(projection, List.of());
  }

  private String from(Reading reading, String information) {
    if (reading instanceof Reading.At at) {
      return transfer.tableSql(at.table()) + " AT(TIMESTAMP => " + Sql.instant(at.instant()) + ")";
    }
    if (reading instanceof Reading.Changes changes) {
      return "%s CHANGES(INFORMATION => %s)\n    AT(TIMESTAMP => %s)\n    END(TIMESTAMP => %s)"
          .formatted(
              transfer.tableSql(changes.table()),
              information,
              Sql.instant(changes.from()),
              Sql.instant(changes.to()));
    }
    return reading instanceof Reading.Current current
        ? transfer.tableSql(current.table())
        : Sample.relation((Reading.Sample) reading);
  }

  private static String where(Projection projection, List<String> more) {
    List<String> conditions =
        Stream.concat(projection.filter().stream().map(Sql::condition), more.stream()).toList();
    return conditions.isEmpty() ? "" : "\n  WHERE " + String.join("\n    AND ", conditions);
  }
}
