package dev.snowmelt.firestore.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.snowmelt.config.Call;
import dev.snowmelt.state.Request;
import dev.snowmelt.state.TableTimes;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.state.usage.Ledger;
import dev.snowmelt.table.ColumnName;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

/**
 * Reads documents of format version 1. Each is written in the current version when it next changes.
 */
public final class Format1 {
  /** A batch ended at most this long after the call that planned it began to survey. */
  private static final Duration LONGEST_SETTLE = Duration.ofMinutes(5);

  private Format1() {}

  /** Edits a table's state into the form of version 2. */
  static ObjectNode table(ObjectNode state, Instant storedAt) {
    if (state.get("copy") instanceof ObjectNode copy) {
      copy(copy);
    }
    if (state.get("batch") instanceof ObjectNode batch) {
      batch.put("plannedAt", plannedAt(batch.path("end")));
      layout(batch);
      fullCopy(batch, "fulfils");
      // The batch may have added its new columns already.
      batch
          .at("/layout/columns")
          .forEach(
              column ->
                  state
                      .withArrayProperty("addedColumns")
                      .add(ColumnName.fold(column.path("name").asText())));
    }
    fullCopy(state, "needsFull");
    if (state.get("setback") instanceof ObjectNode setback) {
      setback
          .put("billedAttempts", setback.path("paid").asInt())
          .put("configDigest", "")
          .set("error", setback.get("problem"));
      state.set("failure", setback);
    }
    ObjectNode audit = state.withObjectProperty("audit");
    if (audit.at("/last/verdict").asText().equals("DIFFERS")) {
      audit.set("difference", audit.get("last"));
    }
    state.set("verification", audit);
    if (state.path("absent").asBoolean()) {
      state.putObject("absence").put("since", storedAt.toString()).put("missing", false);
    }
    return state;
  }

  private static void copy(ObjectNode copy) {
    layout(copy);
    String plannedAt = plannedAt(copy.path("watermark"));
    copy.put("checkedAt", plannedAt);
    copy.putObject("lastBatch")
        .put("plannedAt", plannedAt)
        .put("heavyInARow", copy.path("heavyBatches").asInt())
        .set("reason", copy.get("reason"));
    if (copy.has("preservedAs")) {
      copy.putArray("snapshots").add(copy.get("preservedAs"));
    }
    // Version 1 still called an APPEND table pure after an increment of no rows.
    if (copy.at("/layout/writeMode").asText().equals("APPEND") && !copy.has("reason")) {
      copy.put("pure", false);
    }
  }

  private static void layout(ObjectNode holder) {
    holder.withObjectProperty("layout").putIfAbsent("writeMode", TextNode.valueOf("REPLACE"));
  }

  private static void fullCopy(ObjectNode holder, String field) {
    if (holder.get(field) instanceof TextNode reason) {
      holder.putObject(field).set("reason", reason);
    }
  }

  private static String plannedAt(JsonNode watermark) {
    return Instant.parse(watermark.path("instant").asText()).minus(LONGEST_SETTLE).toString();
  }

  /** A transfer's state from the plain fields of its document, whose times are instants. */
  public static TransferState transfer(Map<String, Object> fields, Instant createdAt) {
    Function<String, Instant> time =
        name -> fields.get(name) instanceof Instant at ? at : Instant.EPOCH;
    List<String> named =
        fields.get("fullTables") instanceof List<?> list
            ? list.stream().map(String::valueOf).toList()
            : List.of();
    List<Request> pending = new ArrayList<>();
    if (Objects.equals(fields.get("unfinished"), true)) {
      // It began after the last complete run, so what that one found does not count for it.
      pending.add(run(List.of(), false, time.apply("checkedAt").plusMillis(1)));
    }
    if (Objects.equals(fields.get("fullAll"), true)) {
      pending.add(run(List.of(), true, time.apply("renewedAt")));
    }
    if (!named.isEmpty()) {
      pending.add(run(named, true, time.apply("renewedAt")));
    }
    List<TransferState.ActiveCall> calls =
        fields.get("holder") instanceof String holder && !holder.isEmpty()
            ? List.of(
                new TransferState.ActiveCall(
                    holder,
                    Call.Action.RUN,
                    time.apply("renewedAt"),
                    time.apply("renewedAt"),
                    Set.of()))
            : List.of();
    return new TransferState(
        createdAt,
        calls,
        List.of(),
        pending,
        new TableTimes(time.apply("checkedAt"), Map.of()),
        TableTimes.NEVER,
        time.apply("sweptAt"),
        null,
        Ledger.EMPTY,
        null);
  }

  private static Request run(List<String> tables, boolean full, Instant since) {
    var call = new Call("", Call.Action.RUN, tables, full, false, Duration.ZERO, null);
    return Request.of(call, "", since).repeated();
  }
}
