package dev.snowmelt.snowflake;

import static java.util.Objects.requireNonNullElse;

import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.Retry;
import dev.snowmelt.error.TransferException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;

/** Runs statements that only read, and so may be repeated. */
record Statements(Connection connection, Errors errors) {
  /** Reads a result, or its current row. */
  interface Reader<T> {
    T read(ResultSet row) throws SQLException;
  }

  <T> List<T> rows(String sql, Reader<T> reader) {
    return result(
        sql,
        result -> {
          List<T> rows = new ArrayList<>();
          while (result.next()) {
            rows.add(reader.read(result));
          }
          return rows;
        });
  }

  /** The reader gets the result before its first row, and reads all of it. */
  <T> T result(String sql, Reader<T> reader) {
    return Retry.request(
        () -> {
          try (Statement statement = connection.createStatement();
              ResultSet result = statement.executeQuery(sql)) {
            return reader.read(result);
          } catch (SQLException e) {
            throw errors.of(e);
          }
        });
  }

  /** No rows if the object is gone, or hidden from the role. */
  static <T> List<T> unlessGone(Supplier<List<T>> rows) {
    try {
      return rows.get();
    } catch (TransferException e) {
      if (e.code() == ErrorCode.NOT_FOUND) {
        return List.of();
      }
      throw e;
    }
  }

  /** Each row by its lower-case column names, since the columns of SHOW vary between accounts. */
  List<Map<String, String>> show(String sql) {
    return rows(sql, Statements::byName);
  }

  static Map<String, String> byName(ResultSet row) throws SQLException {
    Map<String, String> values = new HashMap<>();
    for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
      String name = row.getMetaData().getColumnLabel(i).toLowerCase(Locale.ROOT);
      String value =
          name.equals("created_on") && row.getTimestamp(i) != null
              ? row.getTimestamp(i).toInstant().toString()
              : row.getString(i);
      values.put(name, requireNonNullElse(value, ""));
    }
    return values;
  }
}
