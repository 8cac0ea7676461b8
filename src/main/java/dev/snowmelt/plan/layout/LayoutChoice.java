package dev.snowmelt.plan.layout;

import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.DestinationTable;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.StorageLayout;
import dev.snowmelt.table.StorageLayout.Choice;
import dev.snowmelt.table.StorageLayout.Chooser;
import dev.snowmelt.table.TargetType;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.mapping.TableConfig;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one place that chooses a destination's {@link StorageLayout}. It is a pure function, in which
 * the schema file always wins. Its result is {@code batch.storage()}, and not {@code
 * batch.layout()}.
 *
 * @param layout the table's columns and key, with what the schema file asks for
 * @param keyChosenBy who chose that key, if there is one
 * @param measured null unless the source was profiled for this choice
 */
public record LayoutChoice(Layout layout, Chooser keyChosenBy, @Nullable Measured measured) {
  private static final int MAX_CLUSTERING = 4;

  /** How much a batch may change of a layout. */
  public enum Occasion {
    /** There is no table, or only the empty one that a batch created before it failed. */
    NEW_TABLE,
    /** Somebody asked for a full copy, which may replace the table by one with other partitions. */
    REQUESTED_COPY,
    /**
     * The first copy into a table that exists. It writes every row anew, so it can sort them anew.
     */
    TAKEOVER,
    /** Any other batch, also after a rebuild of the source: partitions and clustering stay. */
    ROUTINE;

    public static Occasion of(TableState state, Scope scope, Destination.Target target) {
      boolean unfilled =
          state.preparation().createdTable()
              && target.rows() == 0
              && target.table().map(DestinationTable::owner).isPresent();
      if (target.table().isEmpty() || (unfilled && scope.whole())) {
        return NEW_TABLE;
      }
      if (scope.reason() == FullCopyReason.REQUESTED) {
        return REQUESTED_COPY;
      }
      return state.synced() == null ? TAKEOVER : ROUTINE;
    }

    public boolean mayRepartition() {
      return this == NEW_TABLE || this == REQUESTED_COPY;
    }
  }

  public static LayoutChoice of(Layout layout, TableConfig config) {
    return new LayoutChoice(
        layout, config.usesDeclaredKey() ? Chooser.SNOWFLAKE : Chooser.SCHEMA_FILE, null);
  }

  public LayoutChoice with(Measured found) {
    return new LayoutChoice(layout, keyChosenBy, found);
  }

  /** The layout of a table about which nothing is known but its columns and its schema file. */
  public static StorageLayout ofNewTable(Layout layout) {
    return new LayoutChoice(layout, Chooser.SCHEMA_FILE, null)
        .choose(Occasion.NEW_TABLE, StorageLayout.NONE);
  }

  /** The layout that the destination is to have. */
  public StorageLayout choose(Occasion occasion, StorageLayout existing) {
    Choice<List<Identifier>> key = mergeKey(existing.mergeKey());
    var fresh = new StorageLayout(partitioning(), clustering(key), key);
    var kept =
        new StorageLayout(
            sameChoice(existing.partitioning(), fresh.partitioning()),
            sameChoice(existing.clustering(), fresh.clustering()),
            key);
    StorageLayout sorted =
        layout.clustering().isEmpty() ? kept : kept.withClustering(fresh.clustering());
    return switch (occasion) {
      case NEW_TABLE -> fresh;
      case REQUESTED_COPY ->
          partitionsStay(existing.partitioning(), fresh.partitioning())
              ? sorted
              : replacing(sorted, fresh);
      case TAKEOVER -> sorted;
      case ROUTINE -> kept;
    };
  }

  /** Partitions that still serve are never exchanged for others that Snowmelt merely prefers. */
  private boolean partitionsStay(
      @Nullable Choice<Partitioning> existing, @Nullable Choice<Partitioning> fresh) {
    if (existing == null) {
      return fresh == null;
    }
    if (layout.partitioning() != null) {
      return existing.value().equals(layout.partitioning());
    }
    Partitioning by = existing.value();
    Optional<Column> column = layout.columnNamed(by.column());
    if (column.isEmpty()) {
      // Such as another tool's load time, which synced_at_column or a mode's old rows may keep.
      return fresh == null
          && existing.chosenBy() != Chooser.SNOWMELT
          && (layout.writeMode().mergesFullCopies()
              || layout.foldedNames().contains(ColumnName.fold(by.column().text())));
    }
    boolean suits =
        by instanceof Partitioning.ByTime
            ? column.get().type().partitions()
            : column.get().type() == TargetType.INT64;
    return suits
        && !(existing.chosenBy() == Chooser.SNOWMELT && measured != null && measured.outgrew(by));
  }

  /** The new table keeps a clustering that was set in BigQuery. */
  private static StorageLayout replacing(StorageLayout old, StorageLayout fresh) {
    return old.clustering() != null && old.clustering().chosenBy() == Chooser.BIGQUERY
        ? fresh.withClustering(old.clustering())
        : fresh;
  }

  /** A part that was found on the table, and is what would be chosen now, counts as chosen so. */
  private static <T> @Nullable Choice<T> sameChoice(
      @Nullable Choice<T> existing, @Nullable Choice<T> fresh) {
    return existing != null && fresh != null && existing.value().equals(fresh.value())
        ? fresh
        : existing;
  }

  private @Nullable Choice<Partitioning> partitioning() {
    return layout.partitioning() != null
        ? new Choice<>(layout.partitioning(), Chooser.SCHEMA_FILE)
        : Optional.ofNullable(measured)
            .flatMap(Measured::partitioning)
            .map(by -> new Choice<>(by, Chooser.SNOWMELT))
            .orElse(null);
  }

  /**
   * A MERGE on a clustered key reads only the blocks that hold the changed keys. BigQuery cannot
   * mask a clustering column, so a guessed key clusters only if it is named like one.
   */
  private @Nullable Choice<List<String>> clustering(@Nullable Choice<List<Identifier>> mergeKey) {
    if (!layout.clustering().isEmpty()) {
      return new Choice<>(
          layout.clustering().stream().map(ColumnName::text).toList(), Chooser.SCHEMA_FILE);
    }
    Stream<Column> key =
        layout.key().isEmpty() && mergeKey != null
            ? mergeKey.value().stream()
                .flatMap(name -> layout.column(name).stream())
                .filter(LayoutColumns::namedLikeKey)
            : layout.keyColumns().stream();
    List<String> names =
        key.filter(column -> column.type().clusters())
            .limit(MAX_CLUSTERING)
            .map(column -> column.name().text())
            .toList();
    return names.isEmpty() ? null : new Choice<>(names, Chooser.SNOWMELT);
  }

  /** A guess stands while its column does, and so does the finding that it was wrong. */
  private @Nullable Choice<List<Identifier>> mergeKey(@Nullable Choice<List<Identifier>> existing) {
    if (layout.writeMode() != WriteMode.MIRROR) {
      return null;
    }
    if (!layout.key().isEmpty()) {
      return new Choice<>(layout.key(), keyChosenBy);
    }
    if (existing != null
        && existing.chosenBy() == Chooser.SNOWMELT
        && existing.value().stream().allMatch(name -> layout.column(name).isPresent())) {
      return existing;
    }
    return Optional.ofNullable(measured)
        .flatMap(Measured::likelyKey)
        .map(column -> new Choice<>(List.of(column.source().name()), Chooser.SNOWMELT))
        .orElse(null);
  }
}
