package dev.snowmelt.exactlyonce;

import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One name in Snowflake in memory: the table that has it now, or the view of that table. */
final class MemorySource implements SourceEdits {
  private final TableId name;
  private final VirtualClock clock;
  private Instant committed = Instant.EPOCH;
  private MemoryTable table = new MemoryTable(Instant.EPOCH);
  private MemoryTable spare = table;
  private boolean dropped;
  private boolean behindView;

  MemorySource(TableId name, VirtualClock clock) {
    this.name = name;
    this.clock = clock;
  }

  TableId name() {
    return name;
  }

  MemoryTable table() {
    return table;
  }

  boolean dropped() {
    return dropped;
  }

  SourceTable listing() {
    return behindView
        ? new SourceTable(name, "view", SourceTable.Kind.VIEW, 0, false)
        : table.listed(name);
  }

  void commit(Instant at, Consumer<SourceEdits> edit) {
    committed = at;
    edit.accept(this);
  }

  @Override
  public void insert(Row row) {
    table.write(committed, rows -> rows.put(clock.next(), row));
  }

  @Override
  public void update(String key, String column, String value) {
    table.write(
        committed,
        rows ->
            rows.replaceAll((id, row) -> row.key().equals(key) ? row.with(column, value) : row));
  }

  @Override
  public void delete(String key) {
    table.write(committed, rows -> rows.values().removeIf(row -> row.key().equals(key)));
  }

  @Override
  public void addColumn(String name, @Nullable String fill) {
    table.addColumn(name, fill);
  }

  @Override
  public void dropColumn(String name) {
    table.dropColumn(name);
  }

  @Override
  public void replace() {
    table = new MemoryTable(committed);
    dropped = false;
  }

  @Override
  public void replaceByClone() {
    table = table.cloned(committed);
  }

  @Override
  public void replaceSpare(Row row) {
    spare = new MemoryTable(committed);
    spare.write(committed, rows -> rows.put(clock.next(), row));
  }

  @Override
  public void swapWithSpare() {
    MemoryTable former = table;
    table = spare;
    spare = former;
  }

  @Override
  public void drop() {
    dropped = true;
  }

  @Override
  public void undrop() {
    dropped = false;
  }

  @Override
  public void startTracking() {
    table.startTracking(committed);
  }

  @Override
  public void stopTracking() {
    table.stopTracking();
  }

  @Override
  public void setRetentionDays(int days) {
    table.setRetentionDays(days, committed);
  }

  @Override
  public void putBehindView() {
    behindView = true;
  }
}
