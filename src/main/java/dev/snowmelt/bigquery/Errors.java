package dev.snowmelt.bigquery;

import static java.util.Objects.requireNonNullElse;

import com.google.api.services.bigquery.model.ErrorProto;
import dev.snowmelt.bigquery.sql.Marker;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.IamMember;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.SnowmeltException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.EnumUtils;
import org.jspecify.annotations.Nullable;

/** Turns BigQuery's errors into causes and fixes, leaving out any text that may quote a row. */
record Errors(String project, String identity) {
  private static final Set<String> RETRYABLE =
      Set.of(
          "backendError",
          "internalError",
          "rateLimitExceeded",
          "jobBackendError",
          "jobInternalError",
          "jobRateLimitExceeded",
          "tableUnavailable",
          "stopped",
          "timeout");

  /**
   * BigQuery reports these as an invalid query or as exceeded resources, but a retry can succeed.
   */
  private static final Pattern RETRYABLE_TEXT =
      opening(
          "Could not serialize access|Exceeded rate limits|Too many DML statements outstanding"
              + "|Transaction is aborted due to concurrent update");

  private static final Pattern STREAMING =
      opening("UPDATE or DELETE statement over table .* would affect rows in the streaming buffer");

  /** Plain sentences, with no colon or quote to bring in a value, and then the advice to retry. */
  private static final Pattern SAYS_TO_RETRY =
      opening("[\\w ,.-]*\\. (Retrying|Please retry|Please try again)\\b");

  private static final Pattern PARTITIONS =
      opening(
          "Too many partitions|Table [\\w.:-]+\\.[^:]* will have \\d+ partitions when the job finishes");
  private static final Pattern NOT_FOUND = opening("Not found: ");
  private static final Pattern ACCESS_DENIED = opening("Access Denied: ");

  /**
   * Matches only at the start of a message, after the prefixes that BigQuery adds. The rest may
   * quote a user's name or value, which must not decide what the error means.
   */
  private static Pattern opening(String regex) {
    return Pattern.compile(
        "\\A(?:(?:Query error|Resources exceeded during query execution): )*(" + regex + ")");
  }

  private static final Pattern MARKER = opening("snowmelt:(?<marker>[A-Z_]+):(?<column>\\d{1,9})");

  TransferException ofRequest(int status, String reason, String text) {
    if (status >= 500 || status == 429 || status == 408) {
      return ErrorCode.UNAVAILABLE.exception("BigQuery failed a request: %s", text);
    }
    return common(reason, text)
        .orElseGet(
            () ->
                (status == Api.NOT_FOUND ? ErrorCode.NOT_FOUND : ErrorCode.BIGQUERY_ERROR)
                    .exception("BigQuery refused a request: %s", text));
  }

  /**
   * The failure of a job that worked on these columns, as a {@link TransferException} or a {@link
   * RestartBatchException}.
   */
  SnowmeltException ofJob(ErrorProto error, String job, @Nullable Layout layout) {
    String reason = requireNonNullElse(error.getReason(), "");
    String text = requireNonNullElse(error.getMessage(), "");
    if (reason.equals("bytesBilledLimitExceeded")) {
      return ErrorCode.QUOTA_EXCEEDED.exception(
          "The job %s would have billed more than max_bytes_billed, so it was stopped and changed nothing. Raise that setting; or partition the table, so that a batch reads less.",
          job);
    }
    Matcher raised = MARKER.matcher(text);
    if (layout != null
        && raised.find()
        && EnumUtils.isValidEnum(Marker.class, raised.group("marker"))) {
      return ofMarker(
          Marker.valueOf(raised.group("marker")), Integer.parseInt(raised.group("column")), layout);
    }
    if (reason.equals("notFound") || NOT_FOUND.matcher(text).find()) {
      return new RestartBatchException(
          "BigQuery did not find the staged files, the work table or the destination of the job "
              + job
              + ". If a named stage is used, its URL must be staging_gcs_uri.");
    }
    if (PARTITIONS.matcher(text).find()) {
      return ErrorCode.TOO_MANY_PARTITIONS.exception(
          "BigQuery lets a job touch 4,000 partitions and a table have 10,000, and the batch needs more."
              + " In the schema file, give the PARTITIONING column a longer \"partitionUnit\", such as \"MONTH\". If the table has rows, then copy it once with \"full\": true.");
    }
    return common(reason, text)
        .orElseGet(
            () ->
                ErrorCode.BIGQUERY_ERROR.exception(
                    "A BigQuery job failed (%s). Its text may quote a row, so it is left out here:\n  bq show -j %s",
                    reason, job));
  }

  String grantToSeeMissing(String datasetProject) {
    return "If the dataset is one that Snowmelt should create, it needs bigquery.datasets.get and bigquery.datasets.create on the project:\n  gcloud projects add-iam-policy-binding %s --member=%s --role=roles/bigquery.user"
        .formatted(datasetProject, IamMember.of(identity));
  }

  /** Whether a script raised {@link Marker#DECLINED}. */
  static boolean declined(@Nullable ErrorProto error) {
    return error != null
        && MARKER
            .matcher(requireNonNullElse(error.getMessage(), ""))
            .results()
            .anyMatch(found -> found.group(2).equals(Marker.DECLINED.name()));
  }

  /** Whether a statement would have changed more partitions than one job may. */
  static boolean tooManyForOneJob(ErrorProto error) {
    return opening("Too many partitions").matcher(String.valueOf(error.getMessage())).find();
  }

  /** Why a retry can succeed, in words that quote nothing of the user's; empty if it cannot. */
  private static Optional<String> retryableCause(String reason, String text) {
    if (RETRYABLE.contains(reason) || SAYS_TO_RETRY.matcher(text).find()) {
      return Optional.of(reason);
    }
    if (STREAMING.matcher(text).find()) {
      return Optional.of("the statement would affect rows in the streaming buffer");
    }
    return RETRYABLE_TEXT.matcher(text).results().findFirst().map(found -> found.group(1));
  }

  private Optional<TransferException> common(String reason, String text) {
    Optional<String> cause = retryableCause(reason, text);
    if (cause.isPresent()) {
      return Optional.of(
          ErrorCode.UNAVAILABLE.exception(
              "BigQuery kept failing (%s). The next call tries again.", cause.get()));
    }
    if (reason.equals("accessDenied") || ACCESS_DENIED.matcher(text).find()) {
      return Optional.of(
          ErrorCode.PERMISSION_DENIED.exception(
              "BigQuery: %s Run deploy/deploy again, or by hand:\n  gcloud projects add-iam-policy-binding %s"
                  + " --member=%s --role=roles/bigquery.jobUser\nAnd for each dataset:\n  GRANT"
                  + " `roles/bigquery.dataOwner` ON SCHEMA <dataset> TO '%s';\nThe action check"
                  + " lists what policy tags and row access policies need besides.",
              text, project, IamMember.of(identity), IamMember.of(identity)));
    }
    if (reason.equals("resourcesExceeded") || reason.equals("billingTierLimitExceeded")) {
      return Optional.of(
          ErrorCode.QUOTA_EXCEEDED.exception(
              "BigQuery: %s One job needed more memory or CPU than BigQuery gave it. Copy fewer columns with"
                  + " exclude_columns, mark a key so that the table is merged by UPSERT, or assign the project a reservation.",
              text));
    }
    if (reason.equals("quotaExceeded")) {
      return Optional.of(
          ErrorCode.QUOTA_EXCEEDED.exception(
              "BigQuery: %s Run less often, or raise the quota.", text));
    }
    return Optional.empty();
  }

  private static SnowmeltException ofMarker(Marker marker, int index, Layout layout) {
    Column column = layout.columns().get(Math.min(index, layout.columns().size() - 1));
    Identifier name = column.source().name();
    return switch (marker) {
      case FORFEITED, DECLINED ->
          ErrorCode.UNAVAILABLE.exception(
              "The batch's job did not reach BigQuery. The next call tries again.");
      case ROW_COUNT ->
          new RestartBatchException(
              "the work table did not hold exactly the rows that were unloaded.");
      case DRIFT ->
          new RestartBatchException(
              "the destination lacks a row that the source deleted.",
              FullCopyReason.DESTINATION_CHANGED);
      case DUPLICATE_KEY ->
          ErrorCode.DUPLICATE_KEY.exception(
              "Two rows for %s have the same key %s, as BigQuery's types hold it; nothing was changed."
                  + " Remove the duplicate in Snowflake, mark a key that is unique, or use the write mode MIRROR."
                  + " If the row was put in the destination by hand, call once with \"full\": true.",
              layout.destination(), layout.key());
      case DOES_NOT_FIT ->
          ErrorCode.VALUE_DOES_NOT_FIT.exception(
              "A value in the column %s (%s) of %s does not fit %s unchanged; nothing was changed. Give the"
                  + " column \"type\": \"STRING\" or a wider type in the schema file, or add it to exclude_columns.",
              name, column.source().type(), layout.destination(), column.type());
      case NULL_VALUE ->
          ErrorCode.VALUE_DOES_NOT_FIT.exception(
              "The column %s of %s holds a NULL; nothing was changed. Remove its isRequired from the schema file.",
              name, layout.destination());
    };
  }
}
