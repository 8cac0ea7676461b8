package dev.snowmelt.live;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Iterables;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.snowmelt.sandbox.client.Rows;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import net.snowflake.client.api.connection.SnowflakeConnection;
import net.snowflake.client.api.resultset.QueryStatus;
import net.snowflake.client.api.resultset.SnowflakeResultSet;
import net.snowflake.client.api.statement.SnowflakeStatement;
import org.jspecify.annotations.Nullable;

/** One session of Snowflake's driver. An error is a {@link RefusedException}. */
record SnowflakeSql(Connection connection) implements AutoCloseable {
  /** Snowflake's error, with its code. */
  static final class RefusedException extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private final int code;

    RefusedException(int code, @Nullable String message) {
      super("Snowflake error " + code + ": " + message);
      this.code = code;
    }

    RefusedException(SQLException cause) {
      this(cause.getErrorCode(), cause.getMessage());
    }
  }

  /** The code of the error that the work ends with; 0 if it succeeds. */
  static int errorOf(Runnable work) {
    try {
      work.run();
      return 0;
    } catch (RefusedException e) {
      return e.code;
    }
  }

  void execute(String... statements) {
    try (Statement statement = connection.createStatement()) {
      for (String sql : statements) {
        statement.execute(sql);
      }
    } catch (SQLException e) {
      throw new RefusedException(e);
    }
  }

  Rows query(String sql) {
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      List<String> columns = new ArrayList<>();
      for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
        columns.add(result.getMetaData().getColumnLabel(i));
      }
      List<List<@Nullable String>> rows = new ArrayList<>();
      while (result.next()) {
        List<@Nullable String> row = new ArrayList<>();
        for (int i = 1; i <= columns.size(); i++) {
          row.add(text(result, i));
        }
        rows.add(row);
      }
      return new Rows(columns, rows);
    } catch (SQLException e) {
      throw new RefusedException(e);
    }
  }

  /** The value in the form that {@link Rows} describes. */
  private static @Nullable String text(ResultSet row, int column) throws SQLException {
    String text = row.getString(column);
    if (text == null) {
      return null;
    }
    return switch (row.getMetaData().getColumnType(column)) {
      case Types.DECIMAL -> new BigDecimal(text).stripTrailingZeros().toPlainString();
      case Types.TIMESTAMP, Types.TIMESTAMP_WITH_TIMEZONE ->
          row.getTimestamp(column).toInstant().toString();
      case Types.BOOLEAN -> String.valueOf(row.getBoolean(column));
      default -> text;
    };
  }

  String value(String sql) {
    return String.valueOf(query(sql).single());
  }

  List<String> column(String sql, String name) {
    Rows rows = query(sql);
    int position = Iterables.indexOf(rows.columns(), name::equalsIgnoreCase);
    checkState(position >= 0, "The result has no column %s, only %s", name, rows.columns());
    return rows.values().stream().map(row -> String.valueOf(row.get(position))).toList();
  }

  /** What SHOW TABLES says of a table in the session's schema. */
  String shown(String table, String column) {
    return Iterables.getOnlyElement(column("SHOW TABLES LIKE '" + table + "' IN SCHEMA", column));
  }

  /** Sends a query asynchronously, and gives its id. */
  String start(String sql) {
    return start(sql, Map.of());
  }

  /** The same, with parameters for this statement alone. */
  String start(String sql, Map<String, String> parameters) {
    try (Statement statement = connection.createStatement()) {
      SnowflakeStatement query = statement.unwrap(SnowflakeStatement.class);
      for (var parameter : parameters.entrySet()) {
        query.setParameter(parameter.getKey(), parameter.getValue());
      }
      return query.executeAsyncQuery(sql).unwrap(SnowflakeResultSet.class).getQueryID();
    } catch (SQLException e) {
      throw new RefusedException(e);
    }
  }

  QueryStatus status(String id) {
    try {
      return connection.unwrap(SnowflakeConnection.class).getQueryStatus(id);
    } catch (SQLException e) {
      throw new RefusedException(e);
    }
  }

  /** Waits until the query has the wanted status or has succeeded, and gives the status. */
  QueryStatus.Status await(String id, QueryStatus.Status wanted) {
    Instant limit = Instant.now().plus(Duration.ofMinutes(10));
    for (long pause = 5; Instant.now().isBefore(limit); pause = Math.min(pause * 2, 500)) {
      QueryStatus status = status(id);
      if (status.isAnError()) {
        throw new RefusedException(status.getErrorCode(), status.getErrorMessage());
      } else if (status.getStatus() == wanted || status.isSuccess()) {
        return status.getStatus();
      }
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(pause));
    }
    execute("SELECT SYSTEM$CANCEL_QUERY('" + id + "')");
    throw new IllegalStateException("The query " + id + " did not end in ten minutes.");
  }

  /** Waits for an asynchronous query, and reads its result as the product does. */
  Rows result(String id) {
    await(id, QueryStatus.Status.SUCCESS);
    return query("SELECT * FROM TABLE(RESULT_SCAN('" + id + "'))");
  }

  @Override
  public void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      // The session expires by itself.
    }
  }
}
