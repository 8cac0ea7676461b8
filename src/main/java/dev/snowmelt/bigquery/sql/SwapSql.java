package dev.snowmelt.bigquery.sql;

import static java.util.stream.Collectors.joining;

import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableReference;

/** The statements that put a table with other partitions in a destination's place. */
public final class SwapSql {
  private SwapSql() {}

  /** No column's name can hold a backtick or a backslash. */
  public static String copyRows(Table from, TableReference to) {
    String names =
        SqlTable.fields(from).stream().map(f -> "`" + f.getName() + "`").collect(joining(", "));
    SqlTable source = SqlTable.of(from);
    return "INSERT INTO %s (%s)\nSELECT %s\nFROM %s AS t%s;\n"
        .formatted(SqlTable.quote(to), names, names, source.name(), source.whereEveryRow());
  }

  /** It reads the work table first, since deleting that is what stops a forgotten batch. */
  public static String swap(
      TableReference work, TableReference live, TableReference kept, TableReference replacement) {
    return "SELECT COUNT(*) FROM %s;\nALTER TABLE %s SET OPTIONS (expiration_timestamp = NULL);\n"
            .formatted(SqlTable.quote(work), SqlTable.quote(replacement))
        + rename(live, kept)
        + rename(replacement, live);
  }

  public static String rename(TableReference from, TableReference to) {
    return "ALTER TABLE %s RENAME TO `%s`;\n".formatted(SqlTable.quote(from), to.getTableId());
  }
}
