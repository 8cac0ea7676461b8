package dev.snowmelt.firestore.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;

/** Edits documents of format version 2 into the form of version 3. */
final class Format2 {
  private static final String COMPARISON_FAILED = "The comparison failed. ";

  private Format2() {}

  static ObjectNode table(ObjectNode state) {
    // Version 2 marked the table itself. Now a full copy is owed while the last requested one is
    // older than the time at which it was asked for, which by default is the epoch.
    boolean requested = state.at("/needsFull/reason").asText().equals("REQUESTED");
    state.put("requestedCopyAt", Instant.EPOCH.minusSeconds(requested ? 1 : 0).toString());
    state.put("createdAt", Instant.EPOCH.toString());
    if (requested) {
      state.remove("needsFull");
      // A batch that was under way when the request came does not meet it.
      if (state.get("batch") instanceof ObjectNode batch
          && batch.has("reason")
          && !batch.at("/fulfils/reason").asText().equals("REQUESTED")) {
        batch.put("reason", "CONFIGURED");
      }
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

  static ObjectNode transfer(ObjectNode state, Function<String, Optional<String>> workDigests) {
    for (JsonNode run : state.path("pending")) {
      String key = run.path("key").asText();
      // Once the wish for a full copy was noted, it is with the tables.
      ((ObjectNode) run)
          .put("full", run.path("fullToNote").asBoolean())
          .put("workDigest", workDigests.apply(key).orElse(key));
    }
    state.set("requests", state.get("pending"));
    state
        .putObject("foundCurrent")
        .put("usual", state.path("checkedAt").asText())
        .set("exceptions", state.get("checkedOtherwise"));
    state.putObject("fullCopyAsked").put("usual", Instant.EPOCH.toString());
    return state;
  }
}
