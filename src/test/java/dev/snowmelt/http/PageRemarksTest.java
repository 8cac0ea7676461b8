package dev.snowmelt.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.Scenario;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The pages' errors, notes and commands, read without a browser. */
class PageRemarksTest extends Scenario {
  private String page(String path) {
    return request("GET", path, "", Map.of("Accept", "text/html")).body();
  }

  @Test
  void everyPageShowsTheRemarksOfItsEntries() {
    source("CREATE TABLE t CHANGE_TRACKING = TRUE AS SELECT 1 id");
    configure("write_mode", "MIRROR");
    String transfer = "/transfers/" + id;
    String first = transfer + "/runs/" + run().body().path("runId").asText();
    String whole = "<p class=\"note\">Every row was copied. It was the table";
    assertThat(page(first)).contains(whole);
    assertThat(page(transfer)).contains(whole);

    source("ALTER TABLE t ADD COLUMN n INT");
    String failed = transfer + "/runs/" + call().is(500).body().path("runId").asText();
    for (String path : new String[] {"/", transfer, failed}) {
      assertThat(page(path))
          .contains("SCHEMA_CHANGED: ", "use the command below once")
          .containsOnlyOnce(
              "<code class=\"command\">snowmelt run " + id + " --tables T --full</code>");
    }
    assertThat(page("/transfers/nobody")).contains("<p class=\"problem\">UNKNOWN_TRANSFER: ");
  }
}
