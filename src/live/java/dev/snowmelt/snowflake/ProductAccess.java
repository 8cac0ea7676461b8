package dev.snowmelt.snowflake;

import static java.util.Objects.requireNonNullElse;

import dev.snowmelt.config.Transfer;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Reading;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.range.RangeFitting;
import dev.snowmelt.table.range.RangeSelection;
import dev.snowmelt.table.range.Ranges;
import java.net.URI;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import net.snowflake.client.api.driver.SnowflakeDriver;
import org.jspecify.annotations.Nullable;

/**
 * Lends the live test the product's own sign-in and statements, which are private to this package.
 */
public final class ProductAccess {
  private ProductAccess() {}

  /** Signs in as the product does. With no endpoint, the account is reached at its own address. */
  public static Connection connect(
      Transfer transfer, @Nullable URI endpoint, Map<String, String> variables)
      throws SQLException {
    Snowflake.warmUp();
    String host = transfer.account().identifier().replace('_', '-') + ".snowflakecomputing.com";
    Properties properties = new Snowflake(endpoint).properties(transfer, "live-test");
    properties.putAll(variables);
    return SnowflakeDriver.INSTANCE.connect(
        "jdbc:snowflake://" + (endpoint == null ? "https://" + host : endpoint), properties);
  }

  public static String literal(String text) {
    return Sql.text(text);
  }

  public static String literal(Instant time) {
    return Sql.instant(time);
  }

  /** The parameters with which the product sends a query of a table. */
  public static Map<String, String> fixedFormats() {
    return Parameters.FIXED_FORMATS;
  }

  /** The query by which the product fingerprints a view of the transfer's schema. */
  public static String fingerprintQuery(Transfer transfer, Connection connection, String name) {
    return Described.of(transfer, connection, name).fingerprint(List.of());
  }

  /**
   * Measures and fingerprints the only column of a table, as the product does. Gives the condition
   * by which it would unload each range, and how many rows the fingerprint counted there.
   */
  public static Map<String, Long> rowsByRange(Transfer transfer, Connection connection, String name)
      throws SQLException {
    var table = Described.of(transfer, connection, name);
    Layout layout = table.layout();
    try (Statement statement = connection.createStatement()) {
      ResultSet rows =
          statement.executeQuery(table.queries().measure(layout.projection(), table.reading()));
      rows.next();
      Ranges by =
          new RangeFitting(layout.columns().get(0), RangeQueries.spread(rows).percentiles().get(0))
              .ranges();
      Map<String, Long> counts = new HashMap<>();
      for (rows = statement.executeQuery(table.fingerprint(List.of(by))); rows.next(); ) {
        String key = requireNonNullElse(rows.getString("key"), "");
        counts.put(
            Queries.among(layout, RangeSelection.of(by, List.of(key))), rows.getLong("rows"));
      }
      return counts;
    }
  }

  /** A table or view of the transfer's schema. */
  private record Described(RangeQueries queries, Layout layout, Reading reading) {
    static Described of(Transfer transfer, Connection connection, String name) {
      var session = new SnowflakeSession(connection, transfer);
      SourceTable source =
          session.tables().stream()
              .map(Source.Listed::table)
              .filter(table -> table.id().name().text().equals(name))
              .findFirst()
              .orElseThrow();
      Layout layout =
          transfer
              .tableConfigs()
              .resolve(Set.of(source.id()), new ArrayList<>())
              .get(source.id())
              .layout(new TableName(name), session.columns(source).list(), List.of(), null);
      return new Described(
          new RangeQueries(new Queries(transfer)), layout, new Reading.Current(source.id()));
    }

    String fingerprint(List<Ranges> by) {
      return queries.fingerprint(layout, by, reading);
    }
  }
}
