package dev.snowmelt.batch;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Streams;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Source;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The columns by whose ranges a full copy may be compared. Which of them serves best is measured.
 */
record RangeCandidates(Layout layout, Destination.Target target) {
  private static final int MAX_CANDIDATES = 5;

  /** A smaller table costs less to copy whole than to replace in part. */
  static final long MIN_ROWS = 2000;

  /** Whether the destination has partitions, or will get them. They are then the only ranges. */
  boolean partitioned() {
    return partitioning().isPresent();
  }

  private Optional<Partitioning> partitioning() {
    return target.table().isPresent()
        ? target.partitioning()
        : Optional.ofNullable(layout.partitioning());
  }

  /**
   * The ranges to hash by: the partitions, or else those of the earlier ranges that still apply.
   */
  List<Ranges> ranges(List<Ranges> earlier) {
    if (!partitioned()) {
      Set<Identifier> usable = usable().map(column -> column.source().name()).collect(toSet());
      return earlier.stream().filter(by -> usable.contains(by.column())).toList();
    }
    Partitioning by = partitioning().orElseThrow();
    return layout
        .columnNamed(by.column())
        .filter(column -> Ranges.unitOf(column).isPresent())
        .map(column -> Ranges.ofPartitions(column.source().name(), by.unit()))
        .stream()
        .toList();
  }

  /** The function may not be allowed to read a tagged column, and its values must not be stored. */
  private Stream<Column> usable() {
    Set<String> tagged = target.taggedColumns();
    return layout.columns().stream()
        .filter(column -> Ranges.unitOf(column).isPresent())
        .filter(column -> !tagged.contains(ColumnName.fold(column.name().text())));
  }

  /**
   * The columns to measure. Changes tend to follow Snowflake's clustering key, the key, the times
   * and the first number, in that order. The clustering key is asked for only if there is a choice.
   */
  List<Column> toMeasure(Supplier<String> clusteringKey) {
    List<Column> all = partitioned() ? List.of() : usable().toList();
    if (all.size() <= MAX_CANDIDATES) {
      return all;
    }
    Set<Identifier> clustered = Identifier.allIn(clusteringKey.get());
    Predicate<Column> time = column -> column.type().partitions();
    return Streams.concat(
            all.stream().filter(column -> clustered.contains(column.source().name())),
            all.stream().filter(layout.keyColumns()::contains).limit(1),
            all.stream().filter(time).limit(MAX_CANDIDATES - 1),
            all.stream().filter(time.negate()),
            all.stream())
        .distinct()
        .limit(MAX_CANDIDATES)
        .toList();
  }

  /**
   * Ranges for the measured columns. Earlier ones stay while they serve, so that they can be
   * compared.
   */
  List<Ranges> measured(List<Identifier> columns, Source.Spread spread, List<Ranges> earlier) {
    List<Ranges> ranges = new ArrayList<>();
    for (int i = 0; i < columns.size() && spread.sampledRows() >= MIN_ROWS; i++) {
      Ranges fresh =
          Ranges.ofDeciles(layout.column(columns.get(i)).orElseThrow(), spread.deciles().get(i));
      ranges.add(
          earlier.stream().filter(old -> old.serveAsWellAs(fresh)).findFirst().orElse(fresh));
    }
    return ranges;
  }
}
