package dev.snowmelt.exactlyonce;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.state.Reading;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A Snowflake table in memory, with Time Travel and CHANGES by row id. */
final class MemoryTable {
  private static final Duration RETENTION = Duration.ofDays(1);

  private record Commit(Instant at, Map<Long, Row> rows) {}

  private final Instant created;
  private final List<SourceColumn> columns = new ArrayList<>();
  private final List<Commit> commits = new ArrayList<>();
  private @Nullable Instant trackedSince;
  private @Nullable Instant retainedSince;

  MemoryTable(Instant created) {
    this.created = created;
    trackedSince = created;
    retainedSince = created;
    commits.add(new Commit(created, Map.of()));
    var number = new SourceType(SourceType.Kind.NUMBER, "FIXED", 38, 0);
    columns.add(new SourceColumn(new Identifier(Row.KEY), number, false, false, null));
    addColumn("V", null);
    var date = new SourceType(SourceType.Kind.DATE, "DATE", 0, 0);
    columns.add(new SourceColumn(new Identifier(Row.DAY), date, true, false, null));
  }

  MemoryTable cloned(Instant at) {
    var clone = new MemoryTable(at);
    clone.columns.clear();
    clone.columns.addAll(columns);
    clone.write(at, rows -> rows.putAll(latest().rows()));
    return clone;
  }

  SourceTable listed(TableId name) {
    return new SourceTable(
        name,
        created.toString(),
        SourceTable.Kind.TABLE,
        retainedSince == null ? 0 : 1,
        trackedSince != null);
  }

  List<SourceColumn> columns() {
    return List.copyOf(columns);
  }

  String token() {
    return latest().at().toString();
  }

  private Commit latest() {
    return commits.get(commits.size() - 1);
  }

  void write(Instant at, Consumer<Map<Long, Row>> change) {
    Map<Long, Row> rows = new LinkedHashMap<>(latest().rows());
    change.accept(rows);
    commits.add(new Commit(at, rows));
  }

  /** Like any column change, it shows in the past too, and is no commit. */
  void addColumn(String name, @Nullable String fill) {
    var text = new SourceType(SourceType.Kind.TEXT, "TEXT", 100, 0);
    columns.add(new SourceColumn(new Identifier(name), text, true, fill != null, null));
    if (fill != null) {
      commits.replaceAll(
          commit ->
              new Commit(
                  commit.at(),
                  new LinkedHashMap<>(
                      Maps.transformValues(commit.rows(), row -> row.with(name, fill)))));
    }
  }

  void dropColumn(String name) {
    columns.removeIf(column -> column.name().text().equals(name));
  }

  void startTracking(Instant at) {
    trackedSince = requireNonNullElse(trackedSince, at);
  }

  void setRetentionDays(int days, Instant at) {
    retainedSince = days == 0 ? null : requireNonNullElse(retainedSince, at);
  }

  void stopTracking() {
    trackedSince = null;
  }

  /**
   * Reads some columns of the table or of its changes.
   *
   * @param seen the last commit that the reading session knows of
   * @param deletes whether changes are the net ones, or only the inserts
   */
  StagedRows read(
      Reading reading, List<Column> wanted, boolean deletes, Instant seen, Instant now) {
    if (!names(columns).containsAll(names(wanted.stream().map(Column::source).toList()))) {
      throw ErrorCode.SNOWFLAKE_ERROR.exception("invalid identifier");
    }
    Set<String> names = names(wanted.stream().map(Column::source).toList());
    Function<Collection<Row>, List<Row>> select =
        rows ->
            rows.stream()
                .map(row -> new Row(Maps.filterKeys(row.values(), names::contains)))
                .toList();
    if (reading instanceof Reading.Current) {
      return new StagedRows("", now, select.apply(latest().rows().values()), List.of());
    }
    if (reading instanceof Reading.At at) {
      requireRetained(at.instant(), now);
      return new StagedRows(
          "", now, select.apply(rowsAt(Comparators.min(at.instant(), seen)).values()), List.of());
    }
    var changes = (Reading.Changes) reading;
    requireRetained(changes.from(), now);
    if (trackedSince == null || trackedSince.isAfter(changes.from())) {
      throw new RestartBatchException(
          "Change tracking was off.", FullCopyReason.CHANGE_HISTORY_GAP);
    }
    Instant to = Comparators.min(changes.to(), seen);
    Map<Long, Row> before = rowsAt(changes.from());
    if (deletes) {
      Map<Long, Row> after = rowsAt(to);
      return new StagedRows(
          "", now, select.apply(notIn(after, before)), select.apply(notIn(before, after)));
    }
    Map<Long, Row> inserted = new LinkedHashMap<>();
    commits.stream()
        .filter(commit -> commit.at().isAfter(changes.from()) && !commit.at().isAfter(to))
        .forEach(commit -> commit.rows().forEach(inserted::putIfAbsent));
    inserted.keySet().removeAll(before.keySet());
    return new StagedRows("", now, select.apply(inserted.values()), List.of());
  }

  private static Set<String> names(List<SourceColumn> some) {
    return some.stream().map(column -> column.name().text()).collect(Collectors.toSet());
  }

  private static Collection<Row> notIn(Map<Long, Row> rows, Map<Long, Row> other) {
    return Maps.filterEntries(rows, row -> !row.getValue().equals(other.get(row.getKey())))
        .values();
  }

  private void requireRetained(Instant instant, Instant now) {
    if (retainedSince == null
        || instant.isBefore(retainedSince)
        || instant.isBefore(now.minus(RETENTION))) {
      throw new RestartBatchException(
          "Time travel data is not available.", FullCopyReason.RETENTION_EXPIRED);
    }
  }

  private Map<Long, Row> rowsAt(Instant instant) {
    return commits.stream()
        .filter(commit -> !commit.at().isAfter(instant))
        .reduce((earlier, later) -> later)
        .map(Commit::rows)
        .orElse(Map.of());
  }
}
