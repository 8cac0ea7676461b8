package dev.snowmelt.state;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.snowmelt.error.AdvisedCall;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.TableId;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What verification knows of a table.
 *
 * @param failure why the last comparison could not be made, if that was an error
 * @param difference the last one found, until the table is copied in full or found equal
 * @param provenAt when the copy was last found equal
 * @param pending checksums that were still being computed when a call ran out of time
 * @param edited whether something else has modified the destination since the last comparison
 */
@RecordBuilder
public record VerificationState(
    @Nullable Result last,
    @Nullable ErrorInfo failure,
    @Nullable Result difference,
    @Nullable Instant provenAt,
    @Nullable Pending pending,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean edited)
    implements VerificationStateBuilder.With {
  public static final VerificationState NONE =
      new VerificationState(null, null, null, null, null, false);

  /**
   * The queries of an unfinished verification, which count only while the watermark and the
   * destination's modification time stand.
   */
  public record Pending(
      Instant at,
      Instant watermark,
      long modified,
      List<Identifier> columns,
      String queryId,
      String jobId) {}

  /** The result of one verification. */
  public record Result(
      Verdict verdict,
      Instant at,
      @Nullable Long rows,
      List<String> notCompared,
      String explanation) {
    public ErrorInfo error(String transfer, TableId table) {
      return ErrorCode.DATA_DIFFERS
          .error("%s To copy the table again,", explanation)
          .advising(AdvisedCall.repair(transfer, table), null);
    }
  }

  /** How the two sides compared. */
  public enum Verdict {
    EQUAL,
    DIFFERS,
    NOT_COMPARED
  }

  public Instant lastTried() {
    return pending != null ? pending.at() : last != null ? last.at() : Instant.EPOCH;
  }

  public VerificationState concluded(Result result) {
    return switch (result.verdict()) {
      case EQUAL -> new VerificationState(result, null, null, result.at(), null, false);
      case DIFFERS -> new VerificationState(result, null, result, provenAt, null, false);
      case NOT_COMPARED -> new VerificationState(result, null, difference, provenAt, null, false);
    };
  }

  /** The attempt is kept, so that a schedule does not pay for it again on every run. */
  public VerificationState failed(ErrorInfo error, Instant at) {
    var result =
        new Result(
            Verdict.NOT_COMPARED, at, null, List.of(), "The comparison failed. " + error.message());
    return new VerificationState(result, error, difference, provenAt, null, false);
  }

  /** After a full copy, which mends any difference. */
  public VerificationState recopied() {
    return difference == null
        ? withEdited(false)
        : new VerificationState(last, failure, null, provenAt, null, false);
  }
}
