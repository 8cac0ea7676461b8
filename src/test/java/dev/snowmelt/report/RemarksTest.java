package dev.snowmelt.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.snowmelt.error.Advice;
import dev.snowmelt.error.AdvisedCall;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.report.Remark.Kind;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.range.WholeBecause;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What the command line and the pages say of an answer. */
class RemarksTest {
  private static final AdvisedCall COPY = AdvisedCall.fullCopy("s", TableId.of("T"));
  private static final String BODY = "{\"transfer\": \"s\", \"tables\": [\"T\"], \"full\": true}";
  private static final String ARGUMENTS = "run s --tables T --full";

  private static List<Remark> remarks(String json) throws IOException {
    return Remarks.of(new ObjectMapper().readTree(json.replace('\'', '"')));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {'error': {'code': 'NEW', 'message': 'Gone.'}}             | PROBLEM | NEW: Gone.
      {'retryAt': '2026-03-01T10:15:00.456Z'}                    | NOTE    | Next try: 2026-03-01 10:15:00 UTC.
      {'warning': '100%s'}                                       | WARNING | 100%s
      {'warnings': ['Late.']}                                    | WARNING | Late.
      {'notes': ['Mind.']}                                       | WARNING | Mind.
      {'lostNanoseconds': {'AT': 1200}}                          | WARNING | 1,200 value(s) of AT lost digits beyond the microsecond.
      {'verification': {'verdict': 'EQUAL', 'explanation': 'A.'}}        | DETAIL  | Verification: equal. A.
      {'verification': {'verdict': 'NOT_COMPARED', 'explanation': 'B.'}} | WARNING | Verification: not compared. B.
      {'schemaChanges': ['N was added']}                         | NOTE    | Columns: N was added
      {'mode': 'PAUSED'}                                         | NOTE    | It was left alone, since its entry in the schema file has "paused".
      {'preservedAs': 'T_1'}                                     | NOTE    | The earlier rows were kept as the snapshot T_1.
      {'partitions': {'replaced': 2, 'kept': 9}}                 | NOTE    | Ranges: 2 replaced, 9 kept.
      {'mode': 'FULL', 'layout': {'partitioning': {'value': {'column': 'AT', 'unit': 'DAY'}}}} | NOTE | Layout: partitioned by the day of AT.
      {'mode': 'INCREMENTAL', 'layout': {'clustering': {'value': ['A', 'B']}, 'mergeKey': {'value': ['A']}}} | NOTE | Layout: clustered by A, B; merged by A.
      """)
  void eachFieldHasItsSentence(String entry, Kind kind, String text) throws IOException {
    assertThat(remarks(entry)).containsExactly(new Remark(kind, text, null));
  }

  @Test
  void aLayoutIsLeftOutIfItIsIdleOrEmpty() throws IOException {
    assertThat(remarks("{'mode': 'FULL', 'layout': {'mergeKey': {'value': []}}}")).isEmpty();
    assertThat(remarks("{'mode': 'UNCHANGED', 'layout': {'clustering': {'value': ['A']}}}"))
        .isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aWholeCopyIsExplainedInAReportAndInAStatus(WholeBecause cause) throws IOException {
    String entry = "{'wholeBecause': '" + cause + "'}";
    assertThat(remarks(entry))
        .isEqualTo(remarks("{'lastBatch': " + entry + "}"))
        .extracting(Remark::text)
        .containsExactly("Every row was copied. " + cause.explanation());
  }

  @Test
  void aCallerIsToldWhatToSendAndAPersonWhatToRun() throws IOException {
    ErrorInfo error = ErrorCode.DATA_DIFFERS.error("To mend it,").advising(COPY, null);
    assertThat(error.message()).isEqualTo("To mend it, send: " + BODY);
    assertThat(Json.tree(error).at("/advice/request")).isEqualTo(new ObjectMapper().readTree(BODY));
    assertThat(Remark.of(error))
        .isEqualTo(new Remark(Kind.PROBLEM, "DATA_DIFFERS: To mend it, use:", ARGUMENTS));

    ErrorInfo longer = error.and("It waits.");
    assertThat(longer.message()).isEqualTo("To mend it, send " + BODY + ". It waits.");
    assertThat(Remark.of(longer).text()).endsWith("To mend it, use the command below. It waits.");
  }

  @Test
  void onlyTheNoteThatHasAdviceGetsACommand() {
    var advice = new Advice("Or", COPY, " once.");
    Report report =
        Report.empty("s", "r", null)
            .plusNote("Send " + BODY)
            .plusNote(advice.message())
            .withAdvice(List.of(advice));
    assertThat(Remarks.of(Json.tree(report)))
        .containsExactly(
            new Remark(Kind.WARNING, "Send " + BODY, null),
            new Remark(Kind.WARNING, "Or use the command below once.", ARGUMENTS));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      null
      {}
      {'before': 'Then', 'request': {'transfer': 's', 'action': 'new'}}
      {'before': 'Then', 'request': {'transfer': 's', 'new': true}}
      """)
  void anotherReleasesErrorKeepsItsMessage(String advice) throws IOException {
    assertThat(
            remarks(
                "{'error': {'code': 'X', 'message': 'Then send it.', 'advice': " + advice + "}}"))
        .containsExactly(new Remark(Kind.PROBLEM, "X: Then send it.", null));
  }
}
