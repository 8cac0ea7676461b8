package dev.snowmelt.plan.layout;

import com.google.common.collect.Streams;
import dev.snowmelt.plan.range.RangeColumns;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.WriteMode;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The columns that could partition a table or be its key, the likeliest first. Only these are
 * profiled.
 *
 * @param tagged the folded names of the destination's columns that have a policy tag
 */
public record LayoutColumns(SourceTable source, Layout layout, Set<String> tagged) {
  private static final int MAX_TIMES = 8;
  private static final int MAX_OTHERS = 3;
  private static final Pattern KEY_SUFFIX = Pattern.compile("(?i)y?(uuid|id|key|sk)$");

  public List<Column> all() {
    return Streams.concat(times().stream(), numbers().stream(), keys().stream())
        .distinct()
        .toList();
  }

  List<Column> times() {
    return partitionable().filter(column -> column.type().partitions()).limit(MAX_TIMES).toList();
  }

  /** BigQuery has integer ranges only for INT64. */
  List<Column> numbers() {
    return likeliestKeys(partitionable().filter(column -> column.type() == TargetType.INT64));
  }

  /**
   * Only a mirror's increments are merged by a key that is not known to be one, and a view has
   * none.
   */
  public List<Column> keys() {
    return layout.writeMode() == WriteMode.MIRROR
            && layout.key().isEmpty()
            && source.kind() != SourceTable.Kind.VIEW
        ? likeliestKeys(
            layout.columns().stream()
                .filter(
                    column ->
                        column.type().clusters()
                            && column.type() != TargetType.GEOGRAPHY
                            && !column.type().partitions()
                            && untagged(column))
                .filter(column -> namedLikeKey(column) || column.equals(layout.columns().get(0))))
        : List.of();
  }

  /** BigQuery cannot mask a partition column, and a partition's name gives its values away. */
  private Stream<Column> partitionable() {
    return new RangeColumns(layout, null, tagged).usable().stream();
  }

  private boolean untagged(Column column) {
    return !tagged.contains(ColumnName.fold(column.name().text()));
  }

  private List<Column> likeliestKeys(Stream<Column> columns) {
    return columns
        .sorted(
            Comparator.comparing((Column column) -> !layout.key().contains(column.source().name()))
                .thenComparing(column -> !namedAfterTable(column))
                .thenComparing(column -> !namedLikeKey(column)))
        .limit(MAX_OTHERS)
        .toList();
  }

  static boolean namedLikeKey(Column column) {
    return KEY_SUFFIX.matcher(column.source().name().folded()).find();
  }

  /** As ID is in any table, and ORDER_ID in FCT_ORDERS. */
  private boolean namedAfterTable(Column column) {
    String noun = KEY_SUFFIX.matcher(column.source().name().folded()).replaceFirst("");
    return namedLikeKey(column)
        && source.id().name().folded().matches("(?is).*" + Pattern.quote(noun) + "(y|ies|e?s)?");
  }
}
