package dev.snowmelt.error;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.google.errorprone.annotations.FormatMethod;
import java.util.Locale;
import org.apache.commons.lang3.EnumUtils;
import org.jspecify.annotations.Nullable;

/** Every way in which a call or a table can fail. The reference page is made from this list. */
public enum ErrorCode {
  BAD_REQUEST("The call is malformed, or names a table that the transfer does not have."),
  UNKNOWN_TRANSFER("No transfer file has that id."),
  INVALID_CONFIG("The transfer file or the schema file is wrong, or does not fit the table."),
  SIGN_IN_FAILED("Snowflake refused the credentials or the role."),
  PERMISSION_DENIED("A role or service account lacks a privilege."),
  WAREHOUSE_UNAVAILABLE("The warehouse does not exist, may not be used or cannot resume."),
  NOT_FOUND("A schema, stage, dataset, bucket, database or topic does not exist or is hidden."),
  SCHEMA_CHANGED("The source's columns changed, and `on_schema_change` is `FAIL`."),
  SOURCE_MISSING(
      "A table that was copied cannot be seen: it was dropped, or the role lost its grant."),
  UNPROTECTED_COPY(
      "A table or column looks like a protected one, and has no rule and no allowance of its own."),
  UNSUPPORTED_TYPE("A column has a type that Snowmelt does not know."),
  NO_KEY(
      "The write mode is `UPSERT` or `HISTORY`, and neither the schema file nor Snowflake names a key."),
  DUPLICATE_KEY("Two rows of an `UPSERT`, `SOFT_DELETE` or `HISTORY` table have the same key."),
  VALUE_DOES_NOT_FIT("A value would change in its column's BigQuery type, or is a forbidden NULL."),
  DESTINATION_NOT_OWNED("The destination table is not this transfer's."),
  DESTINATION_INCOMPATIBLE(
      "BigQuery cannot give the destination its new columns and keep its policies or partitions."),
  POLICY_TAG_AT_RISK("A tagged column vanished while an untagged one appeared."),
  WORK_DATASET_EXPOSED("A protected table's rows would be readable in the work dataset."),
  TOO_MANY_PARTITIONS("A batch needs more partitions than BigQuery allows a job or a table."),
  QUOTA_EXCEEDED("A BigQuery quota or resource limit was reached, or `max_bytes_billed`."),
  DATA_DIFFERS("`verify` found that the destination differs from its source."),
  KEEPS_RESTARTING(
      "Three batches in a row were given up: the table kept changing, or staged data vanished."),
  STATE_UNREADABLE("A Firestore document was written by a newer release, or was edited."),
  SNOWFLAKE_ERROR("Snowflake failed a statement for another reason."),
  BIGQUERY_ERROR("BigQuery failed a request or a job for another reason."),
  UNAVAILABLE("A service kept failing with a retryable error. The next call carries on."),
  INTERNAL("A fault in Snowmelt.");

  private final String meaning;

  ErrorCode(String meaning) {
    this.meaning = meaning;
  }

  /** Reads a stored code. One that a later release added reads as INTERNAL. */
  @JsonCreator
  public static ErrorCode named(String name) {
    return EnumUtils.getEnum(ErrorCode.class, name, INTERNAL);
  }

  public String meaning() {
    return meaning;
  }

  /** Whether trying again may succeed with nobody acting. Nothing else decides this. */
  public boolean isRetryable() {
    return this == UNAVAILABLE;
  }

  /** Whether a call that fails with it as a whole was wrongly made, and changed nothing. */
  public boolean refusesCall() {
    return this == BAD_REQUEST || this == UNKNOWN_TRANSFER || this == INVALID_CONFIG;
  }

  /** An error of this kind. The format is ours; only the arguments may come from elsewhere. */
  @FormatMethod
  public ErrorInfo error(String format, @Nullable Object... arguments) {
    return new ErrorInfo(this, String.format(Locale.ROOT, format, arguments));
  }

  @FormatMethod
  public TransferException exception(String format, @Nullable Object... arguments) {
    return new TransferException(error(format, arguments));
  }
}
