package dev.snowmelt.exactlyonce;

import org.jspecify.annotations.Nullable;

/** What users do to a table, which begins as (ID, V, D), and to a spare table beside it. */
interface SourceEdits {
  void insert(Row row);

  default void insertCopies(Row row, int count) {
    for (int i = 0; i < count; i++) {
      insert(row);
    }
  }

  void update(String key, String column, String value);

  void delete(String key);

  /** Adds a text column, in which the existing rows have {@code fill}. */
  void addColumn(String name, @Nullable String fill);

  void dropColumn(String name);

  /** CREATE OR REPLACE, as an empty (ID, V, D) that has change tracking and Time Travel. */
  void replace();

  /** The clone has change tracking and Time Travel. */
  void replaceByClone();

  /** Makes a new spare table that holds this row. */
  void replaceSpare(Row row);

  void swapWithSpare();

  void drop();

  void undrop();

  void startTracking();

  void stopTracking();

  void setRetentionDays(int days);

  /** Renames the table, and gives its name to a view of it. Later edits go to the table. */
  void putBehindView();
}
