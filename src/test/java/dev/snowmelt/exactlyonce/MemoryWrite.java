package dev.snowmelt.exactlyonce;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Tally;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.WriteMode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/** What a batch's job makes of a destination's rows, in each write mode. */
record MemoryWrite(List<Row> rows, Tally tally) {
  /** Throws what the job would fail with. */
  static MemoryWrite of(Batch batch, List<Row> before, StagedRows staged, Set<String> former) {
    WriteMode mode = batch.layout().writeMode();
    if (mode.mergesFullCopies()) {
      return mode == WriteMode.HISTORY
          ? versions(batch, before, staged)
          : marks(batch, before, staged, former);
    }
    List<Row> rows = new ArrayList<>(before);
    rows.removeIf(row -> copiedAgain(batch, row));
    boolean keyed = !batch.layout().uniqueKey().isEmpty();
    for (Row deleted : staged.deletes()) {
      if (keyed) {
        rows.removeIf(row -> row.key().equals(deleted.key()));
      } else if (!rows.remove(deleted)) {
        throw new RestartBatchException(
            "the destination has drifted.", FullCopyReason.DESTINATION_CHANGED);
      }
    }
    if (keyed) {
      requireUnique(staged.inserts(), batch.full() ? List.of() : rows);
    }
    int deleted = batch.full() ? 0 : before.size() - rows.size();
    rows.addAll(staged.inserts());
    return counted(rows, staged.inserts().size(), deleted);
  }

  private static MemoryWrite versions(Batch batch, List<Row> before, StagedRows staged) {
    String watermark = batch.end().instant().toString();
    List<String> columns =
        Lists.transform(batch.layout().columns(), column -> column.name().text());
    Set<String> deleted = staged.deletes().stream().map(Row::key).collect(toSet());
    Predicate<Row> replaced =
        row -> !row.has(Row.VALID_TO) && (copiedAgain(batch, row) || deleted.contains(row.key()));
    requireUnique(
        staged.inserts(),
        before.stream().filter(row -> !row.has(Row.VALID_TO) && !replaced.test(row)).toList());
    List<Row> opened = new ArrayList<>(staged.inserts());
    List<Row> rows = new ArrayList<>();
    int closed = 0;
    for (Row row : before) {
      if (!replaced.test(row) || (row.has(Row.VALID_FROM) && opened.remove(row.only(columns)))) {
        rows.add(row);
      } else if (row.has(Row.VALID_FROM)) {
        rows.add(row.with(Row.VALID_TO, watermark));
        closed++;
      }
    }
    opened.forEach(row -> rows.add(row.with(Row.VALID_FROM, watermark)));
    return counted(rows, opened.size(), closed);
  }

  private static MemoryWrite marks(
      Batch batch, List<Row> before, StagedRows staged, Set<String> former) {
    Layout layout = batch.layout();
    List<String> columns = Lists.transform(layout.columns(), column -> column.name().text());
    List<Row> rows = new ArrayList<>(before);
    List<Row> retired = new ArrayList<>();
    before.stream().filter(row -> row.current() && copiedAgain(batch, row)).forEach(retired::add);
    retired.forEach(rows::remove);
    for (Row deleted : staged.deletes()) {
      Optional<Row> held =
          rows.stream()
              .filter(row -> row.current() && row.identity(layout).equals(deleted.identity(layout)))
              .findFirst();
      if (held.isEmpty() && layout.key().isEmpty()) {
        throw new RestartBatchException(
            "the destination has drifted.", FullCopyReason.DESTINATION_CHANGED);
      }
      held.filter(rows::remove).ifPresent(retired::add);
    }
    if (!layout.key().isEmpty()) {
      requireUnique(
          staged.inserts(),
          rows.stream().filter(Row::current).toList(),
          row -> row.identity(layout));
    }
    for (Row row : staged.inserts()) {
      List<Row> ofKey =
          before.stream().filter(old -> old.identity(layout).equals(row.identity(layout))).toList();
      List<Row> live = ofKey.stream().filter(Row::current).toList();
      // The row that this one goes on as: an equal one, the key's live one, or its only one.
      Optional<Row> old =
          live.stream()
              .filter(held -> live.size() == 1 || held.only(columns).equals(row))
              .filter(retired::remove)
              .findFirst()
              .or(
                  () ->
                      ofKey.stream()
                          .filter(held -> ofKey.size() == 1 && held.marked())
                          .filter(rows::remove)
                          .findFirst());
      Map<String, String> values = new HashMap<>(old.map(Row::values).orElse(Map.of()));
      values
          .keySet()
          .removeIf(name -> columns.contains(name) || former.contains(ColumnName.fold(name)));
      values.putAll(row.values());
      rows.add(new Row(values).with(Row.DELETED, "false"));
    }
    retired.forEach(row -> rows.add(row.with(Row.DELETED, "true")));
    return counted(rows, rows.size() - before.size(), retired.size());
  }

  private static boolean copiedAgain(Batch batch, Row row) {
    return row.isIn(batch.scope());
  }

  private static void requireUnique(List<Row> inserts, List<Row> held) {
    requireUnique(inserts, held, Row::key);
  }

  private static void requireUnique(List<Row> inserts, List<Row> held, Function<Row, Object> key) {
    Set<Object> keys = held.stream().map(key).collect(toCollection(HashSet::new));
    for (Row row : inserts) {
      if (!keys.add(key.apply(row))) {
        throw ErrorCode.DUPLICATE_KEY.exception("Two rows have the same key.");
      }
    }
  }

  private static MemoryWrite counted(List<Row> rows, int inserted, int deleted) {
    return new MemoryWrite(rows, new Tally(new Tally.Rows(inserted, 0, deleted), Map.of(), 0L));
  }
}
