package dev.snowmelt.config;

import dev.snowmelt.table.Identifier;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A Snowflake account and how to sign in to it.
 *
 * @param secret the key, token or password; null with workload identity
 */
public record Account(
    String identifier,
    @Nullable String user,
    @Nullable Identifier role,
    Identifier warehouse,
    Mechanism mechanism,
    @Nullable Secret secret,
    @Nullable Secret passphrase) {

  /** It becomes a host name, so nothing may pass that could lead the credentials elsewhere. */
  public static final Pattern IDENTIFIER =
      Pattern.compile(
          "(?i)(?!.*snowflake(computing|\\.com))[a-z0-9][\\w-]{0,127}(\\.[a-z0-9][\\w-]{0,62}){0,4}");

  /** The ways to sign in. */
  public enum Mechanism {
    WORKLOAD_IDENTITY,
    KEY_PAIR,
    ACCESS_TOKEN,
    PASSWORD
  }

  /**
   * In lower case, with the hyphen of a host name where Snowsight shows MYORG.MYACCOUNT. A
   * locator's dot stays: its region has a hyphen, as in xy12345.us-east-1.
   */
  public static String identifierOf(String written) {
    return written
        .toLowerCase(Locale.ROOT)
        .replaceAll("^(\\w+)\\.(?!privatelink$)(\\w+)$", "$1-$2");
  }

  /** The role as it stands in a GRANT statement. */
  public String roleSql() {
    return role == null ? "<the user's default role>" : role.sql();
  }

  static Account read(Params params) {
    Optional<Secret> key = secret(params, Param.PRIVATE_KEY, Param.PRIVATE_KEY_FILE);
    Optional<Secret> token = secret(params, Param.TOKEN, Param.TOKEN_FILE);
    Optional<Secret> password = secret(params, Param.PASSWORD, Param.PASSWORD_FILE);
    Optional<Secret> passphrase =
        secret(params, Param.PRIVATE_KEY_PASSPHRASE, Param.PRIVATE_KEY_PASSPHRASE_FILE);
    Optional<Mechanism> chosen =
        params
            .find(Param.AUTH_MECHANISM)
            .or(() -> key.map(given -> Mechanism.KEY_PAIR))
            .or(() -> token.map(given -> Mechanism.ACCESS_TOKEN))
            .or(() -> password.map(given -> Mechanism.PASSWORD));
    if (chosen.isEmpty()) {
      params.fields().require(Param.AUTH_MECHANISM.key());
    }
    Mechanism mechanism = chosen.orElse(Mechanism.WORKLOAD_IDENTITY);
    Secret secret =
        switch (mechanism) {
          case WORKLOAD_IDENTITY -> null;
          case KEY_PAIR -> needed(params, key, Param.PRIVATE_KEY);
          case ACCESS_TOKEN -> needed(params, token, Param.TOKEN);
          case PASSWORD -> needed(params, password, Param.PASSWORD);
        };
    if (mechanism != Mechanism.WORKLOAD_IDENTITY) {
      params.fields().require(Param.USERNAME.key());
    }
    if (params.get(Param.IS_PRIVATE_KEY_ENCRYPTED) && mechanism == Mechanism.KEY_PAIR) {
      needed(params, passphrase, Param.PRIVATE_KEY_PASSPHRASE);
    }
    return new Account(
        params.find(Param.ACCOUNT_IDENTIFIER).orElse(""),
        params.find(Param.USERNAME).orElse(null),
        params.find(Param.ROLE).orElse(null),
        params.find(Param.WAREHOUSE).orElse(new Identifier("")),
        mechanism,
        secret,
        passphrase.orElse(null));
  }

  private static Optional<Secret> secret(Params params, Param<Secret> inline, Param<Secret> file) {
    if (params.has(inline) && params.has(file)) {
      params.problem(inline, "and " + file.key() + " are both given: keep one.");
    }
    return params.find(inline).or(() -> params.find(file));
  }

  private static @Nullable Secret needed(Params params, Optional<Secret> secret, Param<?> param) {
    if (secret.isEmpty()) {
      params.problem(param, "or " + param.key() + "_file is required to sign in this way.");
    }
    return secret.orElse(null);
  }
}
