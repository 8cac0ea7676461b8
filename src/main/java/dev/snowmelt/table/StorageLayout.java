package dev.snowmelt.table;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How BigQuery stores a destination's rows, and who chose each part. A part that is null is absent.
 *
 * @param clustering the names of the columns in BigQuery
 * @param mergeKey the source's columns by which a mirror finds the rows to delete. It is empty once
 *     a key that Snowmelt guessed has proved wrong
 */
@RecordBuilder
public record StorageLayout(
    @Nullable Choice<Partitioning> partitioning,
    @Nullable Choice<List<String>> clustering,
    @Nullable Choice<List<Identifier>> mergeKey)
    implements StorageLayoutBuilder.With {
  public static final StorageLayout NONE = new StorageLayout(null, null, null);

  /** One part of the layout. */
  public record Choice<T>(T value, Chooser chosenBy) {}

  /** Who chose a part. */
  public enum Chooser {
    SCHEMA_FILE,
    /** It is the primary key that the source declares. */
    SNOWFLAKE,
    SNOWMELT,
    /** It was found on the table, so a user or another tool set it. */
    BIGQUERY
  }

  public Optional<Partitioning> partitions() {
    return Optional.ofNullable(partitioning).map(Choice::value);
  }

  public List<String> clusteringColumns() {
    return clustering == null ? List.of() : clustering.value();
  }

  /** The partition column, if Snowmelt chose it and it is no longer copied. It stays as NULLs. */
  public Optional<ColumnName> emptiedColumn(Layout layout) {
    return Optional.ofNullable(partitioning)
        .filter(choice -> choice.chosenBy() == Chooser.SNOWMELT)
        .map(choice -> choice.value().column())
        .filter(name -> !layout.foldedNames().contains(ColumnName.fold(name.text())));
  }

  /** After a merge by the key was declined. A guess of Snowmelt's is then not tried again. */
  public StorageLayout afterDeclinedMerge() {
    return mergeKey != null && mergeKey.chosenBy() == Chooser.SNOWMELT
        ? withMergeKey(new Choice<>(List.of(), Chooser.SNOWMELT))
        : this;
  }

  /**
   * This layout, corrected by what a table really has. A part that is as recorded keeps its
   * chooser.
   */
  public StorageLayout asFound(Optional<Partitioning> partitions, List<String> clusteredOn) {
    return withPartitioning(found(partitions, partitioning))
        .withClustering(
            found(Optional.of(clusteredOn).filter(names -> !names.isEmpty()), clustering));
  }

  private static <T> @Nullable Choice<T> found(Optional<T> actual, @Nullable Choice<T> recorded) {
    return actual
        .map(
            value ->
                recorded != null && recorded.value().equals(value)
                    ? recorded
                    : new Choice<>(value, Chooser.BIGQUERY))
        .orElse(null);
  }
}
