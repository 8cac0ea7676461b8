package dev.snowmelt.exactlyonce;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Random DML and DDL on one table's source. */
final class RandomSourceEdits {
  /** What the source is for most of a history. */
  enum Kind {
    TRACKED,
    /** It is often replaced by a table with the same or nearly the same rows. */
    REBUILT,
    UNTRACKED,
    WITHOUT_TIME_TRAVEL,
    VIEW
  }

  private final ModelledTable table;
  private final SourceModel model;
  private final BooleanSupplier quiet;
  private final Random random;
  private final Kind kind;
  private final BiConsumer<String, Object> log;

  /** For how long the table has been dropped, if it is. */
  private @Nullable Duration droppedFor;

  private boolean spareHasServed;
  private @Nullable Row lastDeleted;

  /** {@code quiet} says whether no call, request or batch is unfinished. */
  RandomSourceEdits(
      ModelledTable table,
      BooleanSupplier quiet,
      Random random,
      Kind kind,
      BiConsumer<String, Object> log) {
    this.table = table;
    this.model = table.model();
    this.quiet = quiet;
    this.random = random;
    this.kind = kind;
    this.log = log;
    if (kind == Kind.VIEW) {
      table.edit(SourceEdits::putBehindView);
    }
    restoreKind();
  }

  boolean dropped() {
    return droppedFor != null;
  }

  void timePassed(Duration time) {
    droppedFor = droppedFor == null ? null : droppedFor.plus(time);
  }

  void changeRows() {
    if (kind == Kind.REBUILT && random.nextBoolean()) {
      define("clone", SourceEdits::replaceByClone);
      return;
    }
    int roll = random.nextInt(20);
    if (roll < 6 && lastDeleted != null && returnsInPart(lastDeleted, roll < 3 ? Row.KEY : "V")) {
      return;
    }
    if (roll < 10 || model.rows().isEmpty()) {
      table.insert();
      log.accept("row changes", "insert " + Iterables.getLast(model.rows()));
      return;
    }
    Row row = any(model.rows());
    if (roll < 15) {
      String column = roll == 10 ? Row.KEY : any(model.columns());
      String value = column.equals(Row.DAY) ? nextDay(row) : table.fresh();
      table.edit(source -> source.update(row.key(), column, value));
      log.accept("row changes", "set " + column + " = " + value + " in " + row);
    } else if (roll < 19) {
      table.edit(source -> source.delete(row.key()));
      lastDeleted = row;
      log.accept("row changes", "delete " + row);
    } else {
      insertTwin();
    }
  }

  /** Inserts a row that shares one column with a deleted row, unless another has that value. */
  private boolean returnsInPart(Row deleted, String column) {
    Row shared = deleted.only(Set.of(column));
    if (model.rows().stream().anyMatch(row -> row.only(Set.of(column)).equals(shared))) {
      return false;
    }
    Row row = shared.with(column.equals(Row.KEY) ? "V" : Row.KEY, table.fresh());
    table.edit(source -> source.insert(row));
    log.accept("row changes", "insert " + row);
    lastDeleted = null;
    return true;
  }

  /** Every batch of a write mode that needs a key then fails. */
  void insertTwin() {
    table.insert();
    Row row = any(model.rows());
    table.edit(source -> source.insert(row));
    log.accept(
        "row changes",
        "insert " + model.rows().get(model.rows().size() - 2) + " and a twin of " + row);
  }

  /**
   * Never an earlier day: a change that is undone under an unload without Time Travel is a limit.
   */
  private static String nextDay(Row row) {
    return row.day().isEmpty() ? "2030-01-01" : LocalDate.parse(row.day()).plusDays(1).toString();
  }

  void define() {
    switch (random.nextInt(kind == Kind.VIEW ? 4 : 12)) {
      case 0 -> define("replace", SourceEdits::replace);
      case 1 -> define("clone", SourceEdits::replaceByClone);
      case 2, 3 -> swap();
      case 4 -> {
        define("drop", SourceEdits::drop);
        droppedFor = Duration.ZERO;
        table.setSourceDropped(true);
      }
      case 5 -> {
        define("stop tracking", SourceEdits::stopTracking);
        if (random.nextBoolean()) {
          changeRows();
          define("start tracking", SourceEdits::startTracking);
        }
      }
      case 6 -> define("start tracking", SourceEdits::startTracking);
      case 7 -> {
        // A name is never used again: that is one of the changes that Snowflake does not record.
        List<String> added = model.columns().subList(2, model.columns().size());
        if (!added.isEmpty()) {
          String name = any(added);
          define("drop " + name, source -> source.dropColumn(name));
        }
      }
      case 8 -> changeRetention();
      default -> {
        String name = "C" + table.fresh();
        String fill = random.nextInt(3) == 0 ? "default" : null;
        define("add " + name + " " + fill, source -> source.addColumn(name, fill));
      }
    }
  }

  /**
   * A batch without Time Travel may read past the end of the next, so it returns only between runs.
   */
  private void changeRetention() {
    int days = !model.timeTravels() && quiet.getAsBoolean() ? 1 : 0;
    table.edit(source -> source.setRetentionDays(days));
    log.accept("DDL statements", "keep " + days + " days");
  }

  private void define(String what, Consumer<SourceEdits> edit) {
    table.edit(edit);
    log.accept("DDL statements", what);
    if (Set.of("replace", "clone", "swap").contains(what)) {
      restoreKind();
    }
  }

  private void restoreKind() {
    if (kind == Kind.UNTRACKED) {
      table.edit(SourceEdits::stopTracking);
    } else if (kind == Kind.WITHOUT_TIME_TRAVEL) {
      table.edit(source -> source.setRetentionDays(0));
    }
  }

  /** A table that is swapped away and back under one batch is outside the guarantee. */
  private void swap() {
    if (spareHasServed && !quiet.getAsBoolean()) {
      Row row = new Row(Map.of(Row.KEY, table.fresh(), "V", "spare"));
      define("replace the spare", source -> source.replaceSpare(row));
    }
    define("swap", SourceEdits::swapWithSpare);
    spareHasServed = true;
  }

  void bringBack() {
    if (model.timeTravels() && requireNonNull(droppedFor).toHours() < 12) {
      define("undrop", SourceEdits::undrop);
    } else {
      define("replace", SourceEdits::replace);
    }
    droppedFor = null;
    table.setSourceDropped(false);
  }

  /** Deletes the rows that share a key. */
  void removeTwins() {
    Multiset<String> keys = LinkedHashMultiset.create(Lists.transform(model.rows(), Row::key));
    keys.elementSet().stream()
        .filter(key -> keys.count(key) > 1)
        .forEach(key -> table.edit(source -> source.delete(key)));
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
