package dev.snowmelt.plan.range;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Streams;
import dev.snowmelt.spi.Source;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.range.RangeFitting;
import dev.snowmelt.table.range.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The columns by whose ranges a full copy may be compared. Which of them serves best is found out
 * by each comparison.
 *
 * @param partitioning what the destination has or will get; null if nothing
 * @param tagged the folded names of its columns that have a policy tag
 */
public record RangeColumns(Layout layout, @Nullable Partitioning partitioning, Set<String> tagged) {
  private static final int MAX_MEASURED = 5;

  /** The function may not be allowed to read a tagged column, and its values must not be stored. */
  public List<Column> usable() {
    return layout.columns().stream()
        .filter(column -> Ranges.unitOf(column).isPresent())
        .filter(column -> !tagged.contains(ColumnName.fold(column.name().text())))
        .toList();
  }

  /** A range for each partition, if the partition column is usable. */
  public Optional<Ranges> partitions() {
    return partitionColumn()
        .map(column -> Ranges.ofPartitions(column.source().name(), requireNonNull(partitioning)));
  }

  private Optional<Column> partitionColumn() {
    return Optional.ofNullable(partitioning)
        .flatMap(by -> layout.columnNamed(by.column()))
        .filter(usable()::contains)
        .filter(
            column -> column.type().partitions() == partitioning instanceof Partitioning.ByTime);
  }

  /** The ranges to hash by: the partitions, and those of the given ones whose column is usable. */
  public List<Ranges> toHash(List<Ranges> known) {
    Set<Identifier> usable =
        usable().stream().map(column -> column.source().name()).collect(toSet());
    return Stream.concat(
            partitions().stream(),
            known.stream().filter(ranges -> usable.contains(ranges.column())))
        .distinct()
        .limit(MAX_MEASURED + 1)
        .toList();
  }

  /**
   * The columns to measure. Changes tend to follow the partition column, Snowflake's clustering
   * key, the key, the times and the first number, in that order. The clustering key costs a
   * request, so it is asked for only if there is a choice.
   */
  public List<Column> toMeasure(Supplier<String> clusteringKey) {
    List<Column> all = usable();
    if (all.size() <= MAX_MEASURED) {
      return all;
    }
    Set<Identifier> clustered = Identifier.allIn(clusteringKey.get());
    Predicate<Column> time = column -> column.type().partitions();
    return Streams.concat(
            partitionColumn().stream(),
            all.stream().filter(column -> clustered.contains(column.source().name())),
            all.stream().filter(layout.keyColumns()::contains).limit(1),
            all.stream().filter(time).limit(MAX_MEASURED - 1),
            all.stream().filter(time.negate()),
            all.stream())
        .distinct()
        .limit(MAX_MEASURED)
        .toList();
  }

  /** Ranges for the measured columns. Earlier ones stay while they serve, which saves a scan. */
  public List<Ranges> fitted(List<Identifier> columns, Source.Spread spread, List<Ranges> earlier) {
    List<Ranges> fitted = new ArrayList<>();
    for (int i = 0; i < columns.size() && spread.sampledRows() >= Comparison.MIN_ROWS; i++) {
      var fitting =
          new RangeFitting(
              layout.column(columns.get(i)).orElseThrow(), spread.percentiles().get(i));
      fitted.add(earlier.stream().filter(fitting::servedBy).findFirst().orElseGet(fitting::ranges));
    }
    return toHash(fitted);
  }
}
