package dev.snowmelt.exactlyonce;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Buckets;
import dev.snowmelt.sandbox.core.StoredObject;
import dev.snowmelt.state.Owner;
import dev.snowmelt.table.TableId;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What a scenario's transfer keeps between calls: files, work tables, jobs and documents. */
record TransferResources(Scenario scenario) {
  String stagingFolder() {
    return "snowmelt/" + scenario.id + "/";
  }

  List<String> files() {
    return scenario.sandbox.buckets().list(Buckets.STAGING, stagingFolder()).stream()
        .map(StoredObject::name)
        .toList();
  }

  private String workDataset() {
    return scenario.id + "_snowmelt";
  }

  List<String> workTables() {
    return scenario.bigQuery.hasDataset(workDataset())
        ? scenario.bigQuery.tableIds(workDataset())
        : List.of();
  }

  List<String> leftovers() {
    return Stream.concat(files().stream(), workTables().stream()).toList();
  }

  void expireFiles() {
    files().forEach(name -> scenario.sandbox.buckets().delete(Buckets.STAGING, name));
  }

  void expireWorkTables() {
    workTables()
        .forEach(
            name -> scenario.destination("DROP TABLE IF EXISTS " + workDataset() + "." + name));
  }

  /** The path of the transfer's document. */
  String documents() {
    return "snowmelt_transfers/" + scenario.id;
  }

  /** Other transfers' ids may begin with this one's, but none of them is still in use. */
  void loseState() {
    scenario.sandbox.firestore().wipe(documents());
  }

  /** Matches this transfer's jobs whose id holds this text. */
  Predicate<JsonNode> jobs(String kind) {
    return job -> {
      String name = job.at("/jobReference/jobId").asText();
      return name.startsWith(Owner.prefix(scenario.id)) && name.contains(kind);
    };
  }

  /** Matches one table's jobs whose id holds this text. */
  Predicate<JsonNode> jobs(String table, String kind) {
    return jobs(Owner.prefix(scenario.id, TableId.of(table))).and(jobs(kind));
  }
}
