package dev.snowmelt.bigquery.sql;

import static java.util.Objects.requireNonNullElse;

import com.google.api.services.bigquery.model.Clustering;
import com.google.api.services.bigquery.model.RangePartitioning;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableFieldSchema;
import com.google.api.services.bigquery.model.TableReference;
import com.google.api.services.bigquery.model.TableSchema;
import com.google.api.services.bigquery.model.TimePartitioning;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Partitioning;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * What SQL must know of a table as it really is, which may not be as it was configured.
 *
 * @param name quoted for SQL
 * @param sortedBy its first clustering column, unless that compares without case
 * @param nullUnlessWritten the columns that are NULL in a row whose INSERT leaves them out
 * @param collated the folded names of the columns that compare without case
 * @param everyRow a filter that passes all rows of {@code t}, if the table demands a partition
 *     filter
 */
public record SqlTable(
    String name,
    @Nullable Partitioning partitioning,
    @Nullable ColumnName sortedBy,
    List<ColumnName> columns,
    List<ColumnName> nullUnlessWritten,
    Set<String> collated,
    @Nullable String everyRow) {
  public static SqlTable of(Table table) {
    Optional<TimePartitioning> time = Optional.ofNullable(table.getTimePartitioning());

    List<ColumnName> nullUnlessWritten =
        names(
            fields(table).stream()
                .filter(
                    field ->
                        !"REPEATED".equals(field.getMode())
                            && field.getDefaultValueExpression() == null));
    Set<String> collated =
        fields(table).stream()
            .filter(field -> StringUtils.isNotEmpty(field.getCollation()))
            .map(TableFieldSchema::getName)
            .map(ColumnName::fold)
            .collect(Collectors.toSet());
    boolean demanded =
        Objects.equals(table.getRequirePartitionFilter(), true)
            || time.map(TimePartitioning::getRequirePartitionFilter).orElse(false);
    String everyRow = null;
    if (demanded) {
      String column =
          partitionColumn(table)
              .map(name -> "t." + new ColumnName(name).sql())
              .orElse("t._PARTITIONTIME");
      String pivot = time.isPresent() ? "'2000-01-01'" : "0";
      everyRow = "(%1$s IS NULL OR %1$s < %2$s OR %1$s >= %2$s)".formatted(column, pivot);
    }
    return new SqlTable(
        quote(table.getTableReference()),
        partitioning(table),
        Optional.ofNullable(table.getClustering())
            .map(Clustering::getFields)
            .flatMap(names -> names.stream().findFirst())
            .filter(name -> ColumnName.allowed(name) && !collated.contains(ColumnName.fold(name)))
            .map(ColumnName::new)
            .orElse(null),
        names(fields(table).stream()),
        nullUnlessWritten,
        collated,
        everyRow);
  }

  private static List<ColumnName> names(Stream<TableFieldSchema> fields) {
    return fields
        .map(TableFieldSchema::getName)
        .filter(ColumnName::allowed)
        .map(ColumnName::new)
        .toList();
  }

  /** Null if it has none, or is partitioned by ingestion time. */
  private static @Nullable Partitioning partitioning(Table table) {
    RangePartitioning numbers = table.getRangePartitioning();
    if (numbers != null) {
      RangePartitioning.Range range = numbers.getRange();
      return new Partitioning.ByNumber(
          new ColumnName(numbers.getField()),
          range.getStart(),
          range.getEnd(),
          range.getInterval());
    }
    TimePartitioning time = table.getTimePartitioning();
    return time == null || time.getField() == null
        ? null
        : new Partitioning.ByTime(
            new ColumnName(time.getField()),
            Partitioning.Unit.valueOf(requireNonNullElse(time.getType(), "DAY")));
  }

  /** A table's name in SQL. No part can hold a backtick or a backslash. */
  public static String quote(TableReference table) {
    return "`" + table.getProjectId() + "." + table.getDatasetId() + "." + table.getTableId() + "`";
  }

  public static List<TableFieldSchema> fields(Table table) {
    return Optional.ofNullable(table.getSchema()).map(TableSchema::getFields).orElse(List.of());
  }

  public static Optional<String> partitionColumn(Table table) {
    return Optional.ofNullable(table.getTimePartitioning())
        .map(TimePartitioning::getField)
        .or(() -> Optional.ofNullable(table.getRangePartitioning()).map(range -> range.getField()));
  }

  /** A column of the table, which every statement calls {@code t}. */
  String value(Column column) {
    String value = "t." + column.name().sql();
    return collated.contains(ColumnName.fold(column.name().text()))
        ? "COLLATE(" + value + ", '')"
        : value;
  }

  String whereEveryRow() {
    return everyRow == null ? "" : " WHERE " + everyRow;
  }
}
