package dev.snowmelt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeType;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import dev.snowmelt.sandbox.core.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a team's own tools get: the log's events and the jobs' labels. */
class MonitoringTest extends Scenario {
  private Stream<JsonNode> batches() {
    return stack.log().stream()
        .map(Json::parse)
        .filter(line -> line.path("transfer").asText().equals(id))
        .filter(line -> line.path("event").asText().equals("batch_ended"));
  }

  @Test
  void eachBatchIsLoggedOnceWithPlainFields() {
    start("write_mode", "UPSERT");
    run();
    source("UPDATE t SET v = 'c' WHERE id = 1");
    run();
    source("INSERT INTO t VALUES (3, 'x'), (3, 'y')");
    call().is(500);
    call("action", "check");

    assertThat(batches())
        .allSatisfy(line -> assertThat(line).allMatch(JsonNode::isValueNode))
        .extracting(
            line ->
                Stream.of("table", "committed", "mode", "inserted", "updated")
                    .map(field -> line.path(field).asText())
                    .toList())
        .containsExactly(
            List.of("T", "true", "FULL", "2", "0"),
            List.of("T", "true", "INCREMENTAL", "0", "1"),
            List.of("T", "false", "INCREMENTAL", "0", "0"));
  }

  @Test
  void theGuidesQueriesReadFieldsThatAreLoggedEachWithOneType() throws IOException {
    start();
    Set<String> events = Set.of("batch_ended", "run_finished", "freshness");
    SetMultimap<String, JsonNodeType> types = HashMultimap.create();
    stack.log().stream()
        .map(Json::parse)
        .filter(line -> events.contains(line.path("event").asText()))
        .forEach(
            line -> line.forEachEntry((field, value) -> types.put(field, value.getNodeType())));

    assertThat(types.size()).isEqualTo(types.keySet().size());
    assertThat(
            Pattern.compile("jsonPayload\\.(\\w+)")
                .matcher(Files.readString(Path.of("docs/monitoring.md")))
                .results()
                .map(field -> field.group(1)))
        .isNotEmpty()
        .isSubsetOf(types.keySet());
  }

  /** The deploy script waits for its grant for as long as check says this. */
  @Test
  void checkMarksARefusedBucket() {
    source("CREATE TABLE t AS SELECT 1 id");
    configure();
    sandbox.snowflake().failNext("COPY INTO", 100089, "Access denied.");

    assertThat(call("action", "check").is(500).body().path("findings"))
        .filteredOn(finding -> finding.path("bucketRefused").asBoolean())
        .singleElement()
        .asString()
        .contains("Snowflake cannot write to");
    assertThat(call("action", "check").body().findValuesAsText("storageAccount"))
        .singleElement()
        .asString()
        .startsWith("snowflake@sandbox.");
  }

  @Test
  void everyJobOfATableNamesIt() {
    String name = "Ä " + "x".repeat(70);
    for (String table : List.of("ORDERS", name + "1", name + "2")) {
      source("CREATE TABLE \"" + table + "\" AS SELECT 1 id");
    }
    configure("write_mode", "MIRROR");
    run();
    assertVerified();

    List<JsonNode> labels =
        sandbox.bigQuery().jobs().stream()
            .<JsonNode>map(job -> job.at("/configuration/labels"))
            .filter(found -> found.path("snowmelt_transfer").asText().equals(id))
            .toList();
    assertThat(labels).allMatch(found -> found.path("snowmelt_dataset").asText().equals(id));
    assertThat(labels.stream().map(found -> found.path("snowmelt_destination").asText()).distinct())
        .hasSize(3)
        .contains("orders")
        .allMatch(value -> value.matches("[a-z0-9_-]{1,63}"));
  }
}
