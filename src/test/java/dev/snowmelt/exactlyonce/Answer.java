package dev.snowmelt.exactlyonce;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.google.common.collect.Streams;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.report.Json;
import dev.snowmelt.report.Reply;
import dev.snowmelt.report.RunState;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A reply as its caller reads it. */
record Answer(JsonNode json) {
  static Answer of(Reply reply) {
    return new Answer(Json.tree(reply));
  }

  RunState state() {
    return RunState.valueOf(json.path("state").asText());
  }

  boolean succeeded() {
    return state() == RunState.SUCCEEDED;
  }

  boolean replayed() {
    return json.path("replayed").asBoolean();
  }

  String runId() {
    return json.path("runId").asText();
  }

  /** What stopped the whole call. */
  Optional<ErrorCode> error() {
    return code(json);
  }

  boolean refused() {
    return error().filter(ErrorCode::refusesCall).isPresent();
  }

  /** Whether a repeat of the call's requestId must get this answer again. */
  boolean isOutcome() {
    return state() != RunState.RUNNING
        && !refused()
        && error().filter(ErrorCode::isRetryable).isEmpty();
  }

  /** Whether each of the call's tables has been served, or has failed. */
  boolean leavesNothingUnfinished() {
    return state() != RunState.RUNNING
        && error().isEmpty()
        && tables().noneMatch(table -> table.path("state").asText().equals("RUNNING"));
  }

  Stream<JsonNode> tables() {
    return Streams.stream(json.path("tables"));
  }

  JsonNode table(ModelledTable wanted) {
    return tables()
        .filter(table -> table.path("table").asText().equals(wanted.name()))
        .findAny()
        .orElse(MissingNode.getInstance());
  }

  boolean served(ModelledTable table) {
    return table(table).path("state").asText().equals("SUCCEEDED");
  }

  boolean differs(ModelledTable table) {
    return table(table).at("/verification/verdict").asText().equals("DIFFERS");
  }

  boolean backingOff(ModelledTable table) {
    return table(table).at("/error/message").asText().contains("is not tried again before");
  }

  List<ErrorCode> codes() {
    return Stream.concat(Stream.of(json), tables()).flatMap(part -> code(part).stream()).toList();
  }

  private static Optional<ErrorCode> code(JsonNode part) {
    return Optional.ofNullable(part.at("/error/code").textValue()).map(ErrorCode::named);
  }

  /** The state and error of the call and of each table. */
  String summary() {
    return outline(json)
        + tables()
            .map(table -> table.path("table").asText() + " " + outline(table))
            .sorted()
            .toList();
  }

  private static String outline(JsonNode part) {
    return part.path("state").asText() + code(part).map(code -> " " + code).orElse("");
  }
}
