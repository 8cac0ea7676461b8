package dev.snowmelt.snowflake;

import dev.snowmelt.config.Transfer;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Reading;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableName;
import java.net.URI;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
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
    var session = new SnowflakeSession(connection, transfer);
    SourceTable view =
        session.tables().stream()
            .map(Source.Listed::table)
            .filter(table -> table.id().name().text().equals(name))
            .findFirst()
            .orElseThrow();
    Layout layout =
        transfer
            .tableConfigs()
            .resolve(Set.of(view.id()), new ArrayList<>())
            .get(view.id())
            .layout(new TableName(name), session.columns(view).list(), List.of(), null);
    return new RangeQueries(new Queries(transfer))
        .fingerprint(layout, List.of(), new Reading.Current(view.id()));
  }
}
