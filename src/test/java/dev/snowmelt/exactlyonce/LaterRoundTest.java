package dev.snowmelt.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.sandbox.core.Service;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What a call has stored about a table is not undone by what it found earlier. */
class LaterRoundTest extends Scenario {
  private JsonNode status() {
    return Json.parse(request("GET", "/transfers/" + id, "", Map.of()).body()).at("/tables/0");
  }

  @Test
  void aRepairThatFailsAfterTheTableWasFoundUnchangedKeepsItsFailure() {
    start("write_mode", "MIRROR");
    destination("DELETE FROM DS.T WHERE ID = 1");
    runWith(
        Service.SNOWFLAKE,
        "CURRENT_TIMESTAMP",
        () -> {
          call("requestId", "run").is(202);
          call("action", "verify", "repair", true).is(202);
        });

    configure("write_mode", "MIRROR", "storage_integration_object_name", "NO_SUCH_INTEGRATION");
    call("action", "resume").is(500);

    assertThat(status().toString()).contains("NO_SUCH_INTEGRATION");
  }

  @Test
  void aSnapshotTakenForAResumedBatchIsListed() {
    start();
    source("INSERT INTO t VALUES (3, 'c')");
    run();
    var held = sandbox.bigQuery().faults().holdJobs(new TransferResources(this).jobs("_load"));
    try (held) {
      call("full", true, "maxSeconds", 2).is(202);
    }

    String snapshot = run().table("T").path("preservedAs").asText();

    assertThat(snapshot).isNotEmpty();
    assertThat(status().at("/snapshots/0").asText()).isEqualTo(snapshot);
  }
}
