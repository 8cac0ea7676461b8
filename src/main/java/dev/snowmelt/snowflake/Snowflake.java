package dev.snowmelt.snowflake;

import com.google.common.reflect.Reflection;
import dev.snowmelt.config.Account;
import dev.snowmelt.config.Secret;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.spi.Source;
import java.net.URI;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.logging.Level;
import java.util.logging.Logger;
import net.snowflake.client.api.driver.SnowflakeDriver;
import org.apache.commons.lang3.StringUtils;
import org.apache.http.client.utils.HttpClientUtils;
import org.apache.http.impl.client.HttpClients;
import org.jspecify.annotations.Nullable;

/** Signs in to Snowflake. */
public final class Snowflake implements Source {
  /** Held here, since the JDK forgets the level of a logger that nobody holds. */
  private static final List<Logger> DRIVER_LOGS =
      List.of(Logger.getLogger("net.snowflake"), Logger.getLogger("org.apache.http"));

  static {
    // The driver's lines can quote rows. Under Google's invoker, Quarkus's log settings miss them.
    DRIVER_LOGS.forEach(log -> log.setLevel(Level.OFF));
  }

  private final @Nullable URI endpoint;

  /** With no endpoint, each account is reached at its own address. */
  public Snowflake(@Nullable URI endpoint) {
    this.endpoint = endpoint;
  }

  /** Loads the driver and its HTTP client, and contacts nothing. */
  public static void warmUp() {
    avoidDotlessI();
    Reflection.initialize(SnowflakeDriver.class);
    HttpClientUtils.closeQuietly(HttpClients.createDefault());
  }

  @Override
  public Session open(Transfer transfer, String runId) {
    avoidDotlessI();
    String url =
        endpoint != null
            ? endpoint.toString()
            : "https://"
                + transfer.account().identifier().replace('_', '-')
                + ".snowflakecomputing.com";
    try {
      Connection connection =
          SnowflakeDriver.INSTANCE.connect("jdbc:snowflake://" + url, properties(transfer, runId));
      return new SnowflakeSession(connection, transfer);
    } catch (SQLException e) {
      throw new Errors(transfer).ofSignIn(e);
    }
  }

  /**
   * The driver lower-cases the names of its properties in the JVM's locale. Where I becomes a
   * dotless i, as in Turkish, it would not find its private key.
   */
  private static void avoidDotlessI() {
    if (!"I".toLowerCase(Locale.getDefault()).equals("i")) {
      Locale.setDefault(Locale.ROOT);
    }
  }

  Properties properties(Transfer transfer, String runId) {
    Account account = transfer.account();
    var properties = new Properties();
    properties.putAll(Parameters.SESSION);
    properties.put("QUERY_TAG", "snowmelt transfer=" + transfer.id() + " run=" + runId);
    properties.put("account", StringUtils.substringBefore(account.identifier(), '.'));
    properties.put("warehouse", account.warehouse().sql());
    Optional.ofNullable(account.role()).ifPresent(role -> properties.put("role", role.sql()));
    Optional.ofNullable(account.user()).ifPresent(user -> properties.put("user", user));
    properties.putAll(credentials(account));
    if (!transfer.tableConfigs().hashes().isEmpty()) {
      String digest = transfer.tableConfigs().defaults().saltDigest().get();
      properties.put(ParquetValue.saltVariable(digest), transfer.salt().get());
    }
    properties.put("loginTimeout", "60");
    properties.put("maxHttpRetries", "3");
    // The driver would otherwise probe every cloud's metadata address at the first sign-in.
    properties.put("disablePlatformDetection", "true");
    if (endpoint != null && "http".equals(endpoint.getScheme())) {
      properties.put("ssl", "off");
      properties.put("disableOCSPChecks", "true");
    } else {
      // Without this the driver never asks whether a certificate is revoked.
      properties.put("ocspFailOpen", "true");
    }
    return properties;
  }

  private static Map<String, Object> credentials(Account account) {
    String secret = Optional.ofNullable(account.secret()).map(Secret::reveal).orElse("");
    return switch (account.mechanism()) {
      case WORKLOAD_IDENTITY ->
          Map.of("authenticator", "WORKLOAD_IDENTITY", "workloadIdentityProvider", "GCP");
      case KEY_PAIR ->
          Map.of(
              "authenticator",
              "SNOWFLAKE_JWT",
              "privateKey",
              PrivateKeys.read(secret, account.passphrase()));
      case ACCESS_TOKEN ->
          Map.of("authenticator", "PROGRAMMATIC_ACCESS_TOKEN", "token", secret.strip());
      case PASSWORD -> Map.of("password", secret);
    };
  }
}
