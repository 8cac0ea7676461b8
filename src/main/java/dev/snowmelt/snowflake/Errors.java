package dev.snowmelt.snowflake;

import static java.util.Objects.requireNonNull;

import dev.snowmelt.config.Account;
import dev.snowmelt.config.NamePatterns;
import dev.snowmelt.config.Schemas;
import dev.snowmelt.config.Stage;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.SnowmeltException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.table.FullCopyReason;
import java.sql.SQLException;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Turns Snowflake's errors into causes and fixes, leaving out any text that may quote a row. An
 * error is classified by its code and its {@link #opening}, never by text that may hold a name.
 */
final class Errors {
  private static final int UNSUPPORTED_FEATURE = 2;
  private static final int NO_WAREHOUSE = 606;
  private static final int WAREHOUSE_SUSPENDED = 608;
  private static final int TIMED_OUT = 630;
  private static final int BEYOND_TIME_TRAVEL = 707;
  private static final int FUTURE_DATA = 708;
  private static final int INSUFFICIENT_PRIVILEGES = 3001;
  private static final int STAGE_FAILED = 91003;
  private static final int TRACKING_GAP = 91930;
  private static final int BUCKET_REFUSED = 100089;
  private static final Set<Integer> NOT_FOUND = Set.of(2003, 2043);
  private static final Set<Integer> BROKEN_VIEW = Set.of(2037, 2057);
  private static final Set<Integer> CANNOT_RESUME = Set.of(90073, 90082);

  /** The causes of a stage's failure that a grant mends. Closed billing gives a 403 too. */
  private static final Pattern ACCESS_DENIED =
      Pattern.compile("(?i)does not have storage\\.|access denied");

  /** An incident or a cancellation; a lost session; the driver's own network errors. */
  private static final Set<Integer> RETRYABLE =
      Set.of(
          603, 604, 390111, 390112, 390114, 200002, 200003, 200005, 200015, 200016, 200022, 200062);

  private final Transfer transfer;

  Errors(Transfer transfer) {
    this.transfer = transfer;
  }

  TransferException ofSignIn(SQLException e) {
    Account account = transfer.account();
    if (RETRYABLE.contains(e.getErrorCode())) {
      return ErrorCode.UNAVAILABLE.exception(
          "Snowflake did not answer for the account %s: %s If this lasts, check account_identifier"
              + " and the account's network policy.",
          account.identifier(), sentence(e.getMessage()));
    }
    String fix =
        switch (account.mechanism()) {
          case WORKLOAD_IDENTITY ->
              "that the user's WORKLOAD_IDENTITY has the unique id of the function's service account";
          case KEY_PAIR -> "username, and that the user's RSA_PUBLIC_KEY belongs to private_key";
          case ACCESS_TOKEN ->
              "username, that token has not expired, and that the user has a network policy";
          case PASSWORD -> "username and password; Snowflake is ending passwords for service users";
        };
    return ErrorCode.SIGN_IN_FAILED.exception(
        "Snowflake refused the sign-in to %s (%s): %s Check %s.%s",
        account.identifier(),
        e.getErrorCode(),
        sentence(e.getMessage()),
        fix,
        account.role() == null
            ? ""
            : " The user also needs the role:\n  GRANT ROLE %s TO USER <user>;"
                .formatted(account.roleSql()));
  }

  /** The failure of a statement, or of a request about one. */
  SnowmeltException of(SQLException e) {
    return e.getErrorCode() <= 0 || RETRYABLE.contains(e.getErrorCode())
        ? ErrorCode.UNAVAILABLE.exception(
            "Snowflake failed to answer: %s", sentence(e.getMessage()))
        : of(e.getErrorCode(), e.getMessage(), "");
  }

  /** The failure of a query that ran in the background, which only another query can mend. */
  SnowmeltException ofQuery(int code, @Nullable String text, String queryId) {
    return code <= 0 || RETRYABLE.contains(code)
        ? new RestartBatchException("Snowflake aborted the query " + queryId + " (" + code + ").")
        : of(code, text, " " + queryId);
  }

  private SnowmeltException of(int code, @Nullable String text, String queryId) {
    String said = sentence(text);
    boolean aboutData = code >= 100_000 && code < 200_000;
    if (code == BEYOND_TIME_TRAVEL) {
      return new RestartBatchException(said, FullCopyReason.RETENTION_EXPIRED);
    }
    if (code == TRACKING_GAP) {
      return new RestartBatchException(said, FullCopyReason.CHANGE_HISTORY_GAP);
    }
    if (code == UNSUPPORTED_FEATURE) {
      return new RestartBatchException(said, FullCopyReason.NOT_TRACKABLE);
    }
    if (code == TIMED_OUT) {
      return ErrorCode.SNOWFLAKE_ERROR.exception(
          "Snowflake: %s Raise STATEMENT_TIMEOUT_IN_SECONDS, or use a larger warehouse.", said);
    }
    if (code == FUTURE_DATA) {
      return new RestartBatchException(said + " Raise settle_seconds.");
    }
    if (code == NO_WAREHOUSE || CANNOT_RESUME.contains(code)) {
      return ErrorCode.WAREHOUSE_UNAVAILABLE.exception(
          "Snowflake cannot use the warehouse %s: %s Check params.warehouse, then:\n  %s",
          transfer.account().warehouse(), said, warehouseGrant());
    }
    if (code == WAREHOUSE_SUSPENDED) {
      return ErrorCode.WAREHOUSE_UNAVAILABLE.exception(
          "Snowflake: %s Let queries resume it:\n  ALTER WAREHOUSE %s SET AUTO_RESUME = TRUE;",
          said, transfer.account().warehouse().sql());
    }
    if (BROKEN_VIEW.contains(code)
        || opening(said).equals("SQL compilation error: Failure during expansion of view")) {
      return ErrorCode.SNOWFLAKE_ERROR.exception(
          "The view's definition no longer works. Snowflake: %s Its owner must repair it with"
              + " CREATE OR REPLACE VIEW ... COPY GRANTS; or leave it out of table_name_patterns.",
          said);
    }
    if (NOT_FOUND.contains(code) || code == INSUFFICIENT_PRIVILEGES) {
      return (code == INSUFFICIENT_PRIVILEGES ? ErrorCode.PERMISSION_DENIED : ErrorCode.NOT_FOUND)
          .exception("Snowflake: %s Check the name in params, then:%s", said, grantFor(said));
    }
    if (code == BUCKET_REFUSED || (code == STAGE_FAILED && ACCESS_DENIED.matcher(said).find())) {
      return bucketRefused(ErrorCode.PERMISSION_DENIED, said);
    }
    if (code == STAGE_FAILED) {
      return bucketRefused(
          ErrorCode.SNOWFLAKE_ERROR,
          said
              + " Check that the bucket exists and that its project's billing is open. If access is what is missing:");
    }
    return ErrorCode.SNOWFLAKE_ERROR.exception(
        "Snowflake failed the query%s with error %s%s",
        queryId,
        code,
        aboutData
            ? ". Its text may quote a row, so it is left out here: see Snowflake's query history."
            : ": " + said);
  }

  private TransferException bucketRefused(ErrorCode code, String said) {
    String message =
        "Snowflake cannot write to %s: %s %s"
            .formatted(transfer.stage().location(), said, bucketGrant());
    return new TransferException(new ErrorInfo(code, message, null, true));
  }

  private String bucketGrant() {
    return ("Take STORAGE_GCP_SERVICE_ACCOUNT from DESC INTEGRATION, then:"
            + "\n  gcloud storage buckets add-iam-policy-binding gs://%s --member=serviceAccount:<that account>"
            + " --role=roles/storage.objectAdmin\nDo the same with --role=roles/storage.legacyBucketReader")
        .formatted(transfer.stage().location().bucket());
  }

  String warehouseGrant() {
    return grant("USAGE ON WAREHOUSE " + transfer.account().warehouse().sql());
  }

  String stageGrant() {
    Stage stage = transfer.stage();
    return grant(
        stage.named().isEmpty()
            ? "USAGE ON INTEGRATION " + requireNonNull(stage.integration()).sql()
            : "USAGE ON STAGE " + Sql.name(stage.named()));
  }

  private String grantFor(String said) {
    if (opening(said).matches("(?i)SQL [a-z ]+ error:[a-z ]* (integration|stage)")) {
      return "\n  " + stageGrant();
    }
    if (transfer.schemas() instanceof Schemas.One one
        && StringUtils.containsAny(one.name().text(), ",;")) {
      return " schema takes one name. For several, replace it with \"schema_name_patterns\": "
          + NamePatterns.asList(one.name().text());
    }
    String scope = transfer.scopeSql();
    return String.join(
            "\n  ",
            "",
            grant("USAGE ON DATABASE " + transfer.database().sql()),
            grant(
                transfer.schemas() instanceof Schemas.One
                    ? "USAGE ON " + scope
                    : "USAGE ON ALL SCHEMAS IN " + scope),
            grant("SELECT ON ALL TABLES IN " + scope))
        + "\nA shared database needs GRANT IMPORTED PRIVILEGES instead.";
  }

  private String grant(String privilege) {
    return "GRANT " + privilege + " TO ROLE " + transfer.account().roleSql() + ";";
  }

  /** Snowflake's own words, up to the first name that it quotes. Empty if it quotes none. */
  private static String opening(String said) {
    return said.substring(0, Math.max(0, said.indexOf(" '")));
  }

  /** An error can quote the value of a variable, and one holds the salt. */
  private String sentence(@Nullable String text) {
    String said = String.valueOf(text);
    if (!transfer.tableConfigs().hashes().isEmpty()) {
      said =
          said.replace(Sql.text(transfer.salt().get()), "(salt)")
              .replace(transfer.salt().get(), "(salt)");
    }
    String line = StringUtils.abbreviate(StringUtils.normalizeSpace(said), 600);
    return line.endsWith(".") ? line : line + ".";
  }
}
