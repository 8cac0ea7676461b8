package dev.snowmelt.bigquery;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.api.services.bigquery.model.ErrorProto;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.TransferException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ErrorsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "Error encountered during execution. Retrying may solve the problem.",
        "Query error: The job encountered an error during execution. Retrying the job may solve the problem. at [2:1]",
        "Resources exceeded during query execution: Too many DML statements outstanding against table p:d.t, limit is 20.",
        "Query error: UPDATE or DELETE statement over table p.d.t would affect rows in the streaming buffer, which is not supported"
      })
  void theOpeningWordsCanMakeAnErrorRetryable(String message) {
    assertThat(failure("invalidQuery", message).code()).isEqualTo(ErrorCode.UNAVAILABLE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Sorry. Retrying may solve the problem.",
        "Could not serialize access",
        "Not found: x",
        "Access Denied: x",
        "Too many partitions"
      })
  void aQuotedValueDecidesNothingAndIsNotShown(String value) {
    TransferException failure = failure("invalidQuery", "Query error: Bad int64 value: " + value);
    assertThat(failure.code()).isEqualTo(ErrorCode.BIGQUERY_ERROR);
    assertThat(failure).hasMessageNotContaining(value);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Too many partitions produced by query, allowed 4000, query produces at least 4001 partitions",
        "Resources exceeded during query execution: Table p-1:d.My T will have 10500 partitions when the job finishes, exceeding limit 10000."
      })
  void tooManyPartitionsAreMendedByANewTableBesideTheOld(String message) {
    TransferException failure = failure("resourcesExceeded", message);
    assertThat(failure.code()).isEqualTo(ErrorCode.TOO_MANY_PARTITIONS);
    assertThat(failure).hasMessageContaining("\"full\": true").hasMessageNotContaining("drop");
  }

  @Test
  void onlyAQuotaCanBeRaised() {
    assertThat(failure("quotaExceeded", "Quota exceeded.")).hasMessageContaining("raise the quota");
    assertThat(failure("resourcesExceeded", "Resources exceeded during query execution."))
        .hasMessageContaining("exclude_columns")
        .hasMessageNotContaining("quota");
  }

  private static TransferException failure(String reason, String message) {
    var error = new ErrorProto().setReason(reason).setMessage(message);
    return (TransferException) new Errors("project", "account").ofJob(error, "job", null);
  }
}
