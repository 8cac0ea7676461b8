package dev.snowmelt.firestore.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.range.Ranges;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;

/** Edits documents of format version 2 into the form of version 3. */
final class Format2 {
  private static final String COMPARISON_FAILED = "The comparison failed. ";

  private Format2() {}

  static ObjectNode table(ObjectNode state) {
    group(state, "table", "schema", "table>name");
    group(state, "preparation", "addedColumns", "preserved>snapshot");
    if (state.at("/preparation/snapshot") instanceof ObjectNode snapshot) {
      snapshot.set("name", snapshot.get("snapshot"));
    }
    state.put("createdAt", Instant.EPOCH.toString());
    requestedCopy(state);
    if (state.get("copy") instanceof ObjectNode copy) {
      state.set("synced", copy);
      group(copy, "dataset", "project", "dataset>id");
      group(copy, "contents", "pure", "rows", "fingerprinted");
      group(copy, "kept", "snapshots", "laterRules", "unprotected");
      sourceAndLayout(copy, "watermark");
    }
    if (state.get("batch") instanceof ObjectNode batch) {
      batch(batch);
    }
    String explanation = state.at("/verification/last/explanation").asText();
    if (explanation.startsWith(COMPARISON_FAILED)) {
      state
          .withObjectProperty("verification")
          .putObject("failure")
          .put("code", "UNAVAILABLE")
          .put("message", explanation.substring(COMPARISON_FAILED.length()));
    }
    return state;
  }

  /**
   * Version 2 marked the table itself. Now a full copy is owed while the last requested one is
   * older than the time at which it was asked for, which by default is the epoch.
   */
  private static void requestedCopy(ObjectNode state) {
    JsonNode reason = state.path("needsFull").get("reason");
    boolean requested = reason != null && reason.asText().equals("REQUESTED");
    state.put("requestedCopyAt", Instant.EPOCH.minusSeconds(requested ? 1 : 0).toString());
    state.set("needsFull", requested ? null : reason);
    // A full copy that was already under way when the request came does not meet it.
    if (requested
        && state.get("batch") instanceof ObjectNode batch
        && batch.has("reason")
        && !batch.at("/fulfils/reason").asText().equals("REQUESTED")) {
      batch.put("reason", "CONFIGURED");
    }
  }

  private static void batch(ObjectNode batch) {
    sourceAndLayout(batch, "end");
    ObjectNode locations = batch.withObjectProperty("site");
    batch.set("locations", locations);
    group(locations, "dataset", "project", "dataset>id");
    group(locations, "workDataset", "workDataset>id");
    ObjectNode step = batch.withObjectProperty("step");
    group(step, "query", "queryId>id", "confirmed");
    // Rows are now hashed in another way, so the results of such queries are of no use.
    if (step.path("is").asText().equals("fingerprinting")) {
      step.put("is", "starting");
    } else if (step.path("is").asText().equals("rechecking")) {
      step.put("is", "loading");
      batch.remove("compared");
    }
    ObjectNode scope = group(batch, "scope", "from", "reason");
    if (batch.get("compared") instanceof ObjectNode compared) {
      scope.set("totals", compared.deepCopy());
      if (compared.has("modified")) {
        compared.remove("rows");
        scope.set(
            "partial",
            compared.has("by")
                ? ranges(batch, compared)
                : compared.set("kept", compared.get("partitions")));
      }
    }
  }

  /** A partition's key was the beginning that its values share as text, such as 2026-03. */
  private static ObjectNode ranges(ObjectNode batch, ObjectNode compared) {
    String partitionedBy = compared.at("/by/column").asText();
    String column =
        batch
            .at("/layout/projection/columns")
            .valueStream()
            .filter(one -> one.path("name").asText().equalsIgnoreCase(partitionedBy))
            .map(one -> one.at("/source/name").asText())
            .findFirst()
            .orElse(partitionedBy);
    var by =
        Ranges.ofPartitions(
            new Identifier(column),
            new Partitioning.ByTime(
                new ColumnName(partitionedBy),
                Partitioning.Unit.valueOf(compared.at("/by/unit").asText())));
    compared
        .withObjectProperty("by")
        .put("column", column)
        .put("first", 0)
        .put("width", 1)
        .put("last", by.last());
    JsonNode texts = compared.get("keys");
    ArrayNode keys = compared.putArray("keys");
    for (JsonNode key : texts) {
      String start =
          key.asText().replace(' ', 'T') + "0001-01-01T00:00".substring(key.asText().length());
      keys.add(
          key.asText().isEmpty() ? "" : by.unit().position(LocalDateTime.parse(start)).toString());
    }
    return compared;
  }

  private static void sourceAndLayout(ObjectNode holder, String watermark) {
    group(
        holder.withObjectProperty(watermark).withObjectProperty("source"), "id", "schema", "name");
    group(holder.withObjectProperty("layout"), "projection", "columns", "filter");
  }

  /**
   * Moves fields into a new object of this name. A field written {@code old>new} is renamed too.
   */
  @CanIgnoreReturnValue
  private static ObjectNode group(ObjectNode holder, String name, String... fields) {
    ObjectNode group = holder.objectNode();
    for (String field : fields) {
      group.set(
          field.substring(field.indexOf('>') + 1),
          holder.remove(StringUtils.substringBefore(field, ">")));
    }
    holder.set(name, group);
    return group;
  }

  static ObjectNode transfer(ObjectNode state, Function<String, Optional<String>> workDigests) {
    for (JsonNode run : state.path("pending")) {
      String key = run.path("key").asText();
      // Once the wish for a full copy was noted, it is with the tables.
      ((ObjectNode) run)
          .put("full", run.path("fullToNote").asBoolean())
          .put("workDigest", workDigests.apply(key).orElse(key));
    }
    state
        .path("calls")
        .forEach(
            call ->
                ((ObjectNode) call).put("action", "RUN").set("startedAt", call.get("renewedAt")));
    state.set("requests", state.get("pending"));
    group(state, "foundCurrent", "checkedAt>usual", "checkedOtherwise>exceptions");
    state.putObject("fullCopyAsked").put("usual", Instant.EPOCH.toString());
    return state;
  }
}
