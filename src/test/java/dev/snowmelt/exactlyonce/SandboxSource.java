package dev.snowmelt.exactlyonce;

import static java.util.stream.Collectors.joining;

import dev.snowmelt.Scenario;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/** Edits one table of the sandbox's Snowflake, in SQL. */
final class SandboxSource implements SourceEdits {
  private static final String COLUMNS =
      "(id INT PRIMARY KEY, v VARCHAR, d DATE) CHANGE_TRACKING = TRUE";

  private final Scenario scenario;
  private final String name;
  private final String spare;

  /** The table that holds the rows. It has another name once it is behind a view. */
  private String table;

  SandboxSource(Scenario scenario, String name) {
    this.scenario = scenario;
    this.name = name;
    spare = "spare_" + name;
    table = name;
  }

  @Override
  public void insert(Row row) {
    insertCopies(row, 1);
  }

  @Override
  public void insertCopies(Row row, int count) {
    insert(table, row, count);
  }

  /** A column that the row lacks is NULL in the model, so it must not get its default. */
  private void insert(String table, Row row, int count) {
    String values =
        scenario.snowflake.query("SELECT * FROM " + table + " LIMIT 0").columns().stream()
            .map(column -> row.has(column) ? "'" + row.values().get(column) + "'" : "NULL")
            .collect(joining(", ", "(", ")"));
    scenario.source(
        "INSERT INTO %s VALUES %s"
            .formatted(table, String.join(", ", Collections.nCopies(count, values))));
  }

  @Override
  public void update(String key, String column, String value) {
    scenario.source("UPDATE %s SET %s = '%s' WHERE id = %s".formatted(table, column, value, key));
  }

  @Override
  public void delete(String key) {
    scenario.source("DELETE FROM " + table + " WHERE id = " + key);
  }

  @Override
  public void addColumn(String column, @Nullable String fill) {
    scenario.source(
        "ALTER TABLE "
            + table
            + " ADD COLUMN "
            + column
            + " VARCHAR"
            + (fill == null ? "" : " DEFAULT '" + fill + "'"));
  }

  @Override
  public void dropColumn(String column) {
    scenario.source("ALTER TABLE " + table + " DROP COLUMN " + column);
  }

  @Override
  public void replace() {
    scenario.source("CREATE OR REPLACE TABLE " + table + COLUMNS);
  }

  @Override
  public void replaceByClone() {
    scenario.source(
        "CREATE OR REPLACE TABLE twin CLONE " + table,
        "CREATE OR REPLACE TABLE " + table + " CLONE twin");
    setRetentionDays(1);
    startTracking();
  }

  @Override
  public void replaceSpare(Row row) {
    scenario.source("CREATE OR REPLACE TABLE " + spare + COLUMNS);
    insert(spare, row, 1);
  }

  @Override
  public void swapWithSpare() {
    scenario.source("ALTER TABLE " + table + " SWAP WITH " + spare);
  }

  @Override
  public void drop() {
    scenario.source("DROP TABLE " + name);
  }

  @Override
  public void undrop() {
    scenario.source("UNDROP TABLE " + name);
  }

  @Override
  public void startTracking() {
    scenario.source("ALTER TABLE " + table + " SET CHANGE_TRACKING = TRUE");
  }

  @Override
  public void stopTracking() {
    scenario.source("ALTER TABLE " + table + " SET CHANGE_TRACKING = FALSE");
  }

  @Override
  public void setRetentionDays(int days) {
    scenario.source("ALTER TABLE " + table + " SET DATA_RETENTION_TIME_IN_DAYS = " + days);
  }

  @Override
  public void putBehindView() {
    table = "base_" + name;
    scenario.source(
        "ALTER TABLE " + name + " RENAME TO " + table,
        "CREATE VIEW " + name + " AS SELECT id, v, d FROM " + table);
  }
}
