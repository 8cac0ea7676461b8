package dev.snowmelt.bigquery.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.config.GcsPath;
import dev.snowmelt.plan.range.Difference;
import dev.snowmelt.spi.Destination.Matching;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.Watermark;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.Projection;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.SourceType.Kind;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.range.RangeSelection;
import dev.snowmelt.table.range.Ranges;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** BigQuery refuses more than a megabyte of SQL. */
class ScriptSizeTest {
  private record Mapping(Kind from, TargetType to) {}

  private static final List<Mapping> TYPES =
      List.of(
          new Mapping(Kind.TEXT, TargetType.STRING),
          new Mapping(Kind.NUMBER, TargetType.BIGNUMERIC),
          new Mapping(Kind.TIMESTAMP_NTZ, TargetType.DATETIME),
          new Mapping(Kind.FLOAT, TargetType.FLOAT64),
          new Mapping(Kind.VARIANT, TargetType.JSON));

  @ParameterizedTest
  @EnumSource
  void everyScriptWithLongNamesAndManyRangesFits(WriteMode mode) {
    IntStream.of(2, 500, 1000, 1500, 2000).forEach(width -> assertFits(mode, width));
  }

  /** As many intervals as a comparison may give, with the longest literals. */
  private static Scope someRanges(Layout layout) {
    Identifier column = layout.columns().get(1).source().name();
    BigInteger far = BigInteger.ONE.subtract(BigInteger.TEN.pow(38));
    var selection =
        new RangeSelection(
            column,
            Ranges.Unit.NUMBER,
            Collections.nCopies(
                Difference.mostIntervals(layout, column), new RangeSelection.Interval(far, far)),
            true);
    return replacing(selection);
  }

  private static Scope replacing(RangeSelection selection) {
    return new Scope.SomeRanges(
        FullCopyReason.TABLE_REPLACED, new Scope.Totals(0, 1, 1, List.of()), selection, 1L, 1, 1);
  }

  /** Integer ranges have the longest filter. */
  private static Partitioning numbers(Layout layout) {
    return new Partitioning.ByNumber(layout.columns().get(1).name(), 0, 1000, 10);
  }

  private static void assertFits(WriteMode mode, int width) {
    List<Column> columns = IntStream.range(0, width).mapToObj(ScriptSizeTest::column).toList();
    Layout layout = layout(mode, columns, mode.keyUse() == WriteMode.KeyUse.NONE ? 0 : 1);
    var target =
        new SqlTable(
            "`project.dataset.T`", numbers(layout), null, List.of(), List.of(), Set.of(), null);
    for (Scope scope :
        List.of(
            Scope.changesSince(Instant.EPOCH),
            Scope.everyRow(FullCopyReason.FIRST_RUN),
            someRanges(layout))) {
      for (Matching matching : Matching.values()) {
        var sql = new BatchSql(batch(layout, scope), "`project.dataset.work`", target, Set.of(), 1);
        assertThat(WriteSql.script(sql, matching).getBytes(UTF_8).length)
            .as("%s columns, %s, %s", width, scope.getClass(), matching)
            .isLessThanOrEqualTo(1_000_000);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "REPLACE, 0, true, 1",
    "UPSERT, 1, true, 1",
    "MIRROR, 0, true, 1",
    "HISTORY, 1, true, 2",
    "SOFT_DELETE, 0, true, 2",
    "SOFT_DELETE, 1, true, 2",
    "SOFT_DELETE, 1, false, 1",
    "SOFT_DELETE, 3, true, 2"
  })
  void theConditionOnRangesIsSeldomRepeated(
      WriteMode mode, int keyColumns, boolean partitioned, int times) {
    assertThat(
            StringUtils.countMatches(replacingRanges(mode, keyColumns, partitioned), ">= DATETIME"))
        .isEqualTo(times);
  }

  @Test
  void aNewRowLeavesOutAUsersColumnThatHasADefault() {
    assertThat(replacingRanges(WriteMode.SOFT_DELETE, 1, false))
        .containsPattern("AND s.action = 'INSERT' THEN\\nINSERT \\((`C\\w+`, ){3}`_deleted`\\)");
  }

  /** The ranges divide the third column. The table also has a user's column with a default. */
  static String replacingRanges(WriteMode mode, int keyColumns, boolean partitioned) {
    List<Column> columns = IntStream.range(0, 3).mapToObj(ScriptSizeTest::column).toList();
    Layout layout = layout(mode, columns, keyColumns);
    Column time = columns.get(2);
    var day = new RangeSelection.Interval(BigInteger.valueOf(700_001), BigInteger.valueOf(700_002));
    Scope scope =
        replacing(new RangeSelection(time.source().name(), Ranges.Unit.DAY, List.of(day), false));
    List<ColumnName> names = layout.destinationColumns().stream().map(Column::name).toList();
    var target =
        new SqlTable(
            "`project.dataset.T`",
            partitioned ? new Partitioning.ByTime(time.name(), Partitioning.Unit.DAY) : null,
            null,
            Stream.concat(names.stream(), Stream.of(new ColumnName("note"))).toList(),
            names,
            Set.of(),
            null);
    return WriteSql.script(
        new BatchSql(batch(layout, scope), "`project.dataset.work`", target, Set.of(), 1),
        Matching.PLAIN);
  }

  private static Layout layout(WriteMode mode, List<Column> columns, int keyColumns) {
    return new Layout(
        new TableName("T"),
        mode,
        columns.stream().limit(keyColumns).map(column -> column.source().name()).toList(),
        new Projection(columns, List.of()),
        List.of(),
        null,
        mode == WriteMode.SOFT_DELETE ? new ColumnName("_deleted") : null,
        null,
        List.of(),
        List.of(),
        List.of());
  }

  private static Column column(int index) {
    Mapping type = TYPES.get(index % TYPES.size());
    String name = StringUtils.rightPad("C" + index, 63, '_');
    var source =
        new SourceColumn(
            new Identifier(name),
            new SourceType(type.from(), type.from().name(), 38, 9),
            true,
            false,
            null);
    return new Column(source, new ColumnName(name), type.to(), false, null);
  }

  private static Batch batch(Layout layout, Scope scope) {
    var dataset = new DatasetName(null, "dataset");
    var source = new SourceTable(TableId.of("T"), "1", SourceTable.Kind.TABLE, 1, true);
    return new Batch(
        Batch.newId(),
        "sales",
        "digest",
        Instant.EPOCH,
        new BatchLocations("EU", dataset, dataset, new GcsPath("bucket", ""), null),
        new Watermark("origin", source, Instant.EPOCH, null, null),
        layout,
        StorageLayout.NONE.withPartitioning(
            new StorageLayout.Choice<>(numbers(layout), StorageLayout.Chooser.SNOWMELT)),
        false,
        scope,
        List.of(),
        new Step.Starting());
  }
}
