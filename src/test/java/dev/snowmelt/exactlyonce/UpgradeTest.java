package dev.snowmelt.exactlyonce;

import static dev.snowmelt.exactlyonce.CallControl.storing;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.state.Step;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A batch that was left unfinished in format version 1 goes on. */
class UpgradeTest extends Scenario {
  @RegisterExtension final CallControl control = new CallControl(this);
  private final TransferResources resources = new TransferResources(this);
  private final SampleTables sample = new SampleTables(this);

  UpgradeTest() {
    super(CallControl.stack());
  }

  /**
   * A batch that is only starting has no stored query, so it alone is unloaded after the upgrade.
   */
  @ParameterizedTest
  @CsvSource({
    "starting, write_mode, APPEND, INCREMENTAL, 1",
    "unloading, write_mode, MIRROR, INCREMENTAL, 0",
    "loading, write_mode, UPSERT, INCREMENTAL, 0",
    "applying, write_mode, APPEND, INCREMENTAL, 0",
    "loading, ingestion_mode, FULL, FULL CONFIGURED, 0"
  })
  void withNoFullCopyAndNoSecondUnload(
      String step, String setting, String value, String mode, int unloads) {
    sample.startAppend(setting, value);
    Instant lastCompleteRun = sandbox.clock().now();
    advance(Duration.ofHours(1));
    leaveBatch(step);
    // Nobody can cancel an unload whose id is not stored. A file that it wrote after the run would
    // stay until the sweep.
    for (int i = 0; i < 500 && step.equals("starting") && resources.leftovers().isEmpty(); i++) {
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(20));
    }
    rewriteInVersion1(step, lastCompleteRun);

    assertThat(cost(Counter.UNLOADS, () -> run().moved("T", mode))).isEqualTo(unloads);

    sample.assertAppendedOnce();
    assertThat(resources.leftovers()).isEmpty();
    assertThat(bigQuery.tableIds(id)).containsExactly("T");
  }

  @Test
  void aResumeServesTheTablesThatTheUnfinishedRunHadNotReached() {
    sample.startAppend();
    Instant lastCompleteRun = sandbox.clock().now();
    advance(Duration.ofHours(1));
    rewriteInVersion1("", lastCompleteRun);

    run("action", "resume").moved("T", "INCREMENTAL");

    sample.assertAppendedOnce();
  }

  private void leaveBatch(String step) {
    if (step.equals("applying")) {
      control.leaveApplying();
    } else if (step.equals("loading")) {
      control.cutOffAfter(storing(Step.Loading.class));
    } else {
      control.leaveUnloading();
    }
  }

  private void rewriteInVersion1(String step, Instant lastCompleteRun) {
    String path = sandbox.firestore().documents(resources.documents() + "/tables/").firstKey();
    var state =
        (ObjectNode) Json.parse((String) sandbox.firestore().get(path).orElseThrow().get("state"));
    state.set("table", state.at("/table/name"));
    ObjectNode copy = state.withObjectProperty("synced");
    state.set("copy", copy);
    state.retain("table", "copy", "batch").put("absent", false).putObject("audit");
    copy.set("reason", copy.at("/lastBatch/reason"));
    copy.set("pure", copy.at("/contents/pure"));
    copy.set("dataset", copy.at("/dataset/id"));
    copy.retain("watermark", "dataset", "layout", "created", "pure", "reason")
        .put("heavyBatches", 0);
    if (state.get("batch") instanceof ObjectNode batch) {
      ObjectNode site = batch.withObjectProperty("locations");
      List.of("dataset", "workDataset").forEach(name -> site.set(name, site.get(name).get("id")));
      batch.setAll(batch.withObjectProperty("scope").retain("from", "reason"));
      batch
          .remove(List.of("configDigest", "plannedAt", "scope", "locations"))
          .put("fingerprint", "00112233aabbccdd")
          .set("site", site);
      ObjectNode stored = batch.withObjectProperty("step");
      if (stored.remove("query") instanceof ObjectNode query) {
        stored.put("queryId", query.path("id").asText()).set("confirmed", query.get("confirmed"));
      }
      stored.remove("attempts");
      if (step.equals("starting")) {
        batch.putObject("step").put("is", step);
      }
      assertThat(batch.at("/step/is").asText()).isEqualTo(step);
    }
    for (JsonNode watermark : state.findParents("origin")) {
      ((ObjectNode) watermark).remove("rows");
      ObjectNode source = watermark.withObjectProperty("source");
      source.set("name", source.remove("id").get("name"));
    }
    for (JsonNode parent : state.findParents("destination")) {
      var layout = (ObjectNode) parent;
      layout.set("columns", layout.remove("projection").get("columns"));
      if (layout.path("writeMode").asText().equals("REPLACE")) {
        layout.remove("writeMode");
      } else if (layout.path("writeMode").asText().equals("MIRROR")) {
        layout.putArray("key");
      }
    }
    resources.loseState();
    sandbox
        .firestore()
        .put(path, Map.of("formatVersion", 1L, "table", "T", "state", state.toString()));
    sandbox
        .firestore()
        .put(
            resources.documents(),
            Map.of(
                "formatVersion",
                1L,
                "holder",
                "",
                "renewedAt",
                sandbox.clock().now(),
                "unfinished",
                true,
                "fullAll",
                false,
                "checkedAt",
                lastCompleteRun));
  }
}
