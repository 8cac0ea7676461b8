package dev.snowmelt.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.report.Finding;
import dev.snowmelt.report.Json;
import dev.snowmelt.report.Report;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the deploy script takes from the answer to a check. */
class DeploymentCommandTest {
  private static final String ACCOUNT = "sf@sfc.iam.gserviceaccount.com";

  private static String printed(String command, Finding... findings) {
    var terminal = new Terminal();
    terminal.typed =
        Json.write(Report.ended("s", "r", null, List.of(), List.of(), List.of(findings)));
    return terminal.run("deployment", command).out().strip();
  }

  @Test
  void theAccountComesFromItsFieldAndNeverFromAMessage() {
    Finding found = Finding.ofStorageAccount(ACCOUNT);
    assertThat(printed("storage-account", found)).isEqualTo(ACCOUNT);
    assertThat(printed("storage-account", Finding.ok(found.subject(), ACCOUNT))).isEmpty();
  }

  @Test
  void soDoesARefusedBucket() {
    Finding words = Finding.error("a", "Snowflake cannot write to it.", null);
    Finding refusal =
        Finding.of("b", new ErrorInfo(ErrorCode.PERMISSION_DENIED, "No.", null, true));
    assertThat(printed("bucket-refused", words)).isEqualTo("false");
    assertThat(printed("bucket-refused", words, refusal)).isEqualTo("true");
  }
}
