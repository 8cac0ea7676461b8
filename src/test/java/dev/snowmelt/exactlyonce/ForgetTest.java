package dev.snowmelt.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Service;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** The action {@code forget} leaves nothing that a later transfer or call could mistake. */
class ForgetTest extends Scenario {
  private final TransferResources resources = new TransferResources(this);

  @Test
  void aTransferThatIsCreatedAgainFindsNothingOfTheRemovedOne() throws IOException {
    start("write_mode", "MIRROR");
    run("requestId", "nightly");
    source("INSERT INTO t VALUES (3, 'c')");
    var held = sandbox.bigQuery().faults().holdJobs(resources.jobs("_apply"));
    try (held) {
      call("maxSeconds", 2).is(202);
      assertThat(resources.leftovers()).hasSize(2);
      Files.delete(sandbox.transfers().resolve(id + ".json"));
      run("action", "forget");
      assertThat(resources.leftovers()).isEmpty();
    }

    configure("write_mode", "MIRROR");
    run("requestId", "nightly").moved("T", "FULL FIRST_RUN");
    assertThat(rows("T")).containsExactlyInAnyOrder("1|a", "2|b", "3|c");
  }

  @Test
  void aMisspeltTableIsRefusedEvenWhileAnotherCallHasTheLease() {
    start();
    source("INSERT INTO t VALUES (3, 'c')");
    var answer = new AtomicReference<dev.snowmelt.Answer>();
    runWith(
        Service.SNOWFLAKE,
        "COPY INTO",
        () -> answer.set(call("action", "forget", "tables", List.of("TT"))));

    answer.get().refused(400, "BAD_REQUEST", "TT");
    call("action", "forget", "tables", List.of("TT")).refused(400, "BAD_REQUEST", "TT");
  }
}
