package dev.snowmelt.cli;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.report.Json;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine.ExitCode;

/**
 * A report, a status, past runs or an error. It stays JSON, since it may come from another release.
 */
record Answer(JsonNode json) {
  private static final Set<String> UNHEALTHY = Set.of("FAILED", "OVERDUE", "MISSING", "UNKNOWN");

  static Answer of(Object value) {
    return new Answer(Json.tree(value));
  }

  static Answer error(ErrorInfo problem) {
    return of(Map.of("error", problem));
  }

  /** Whether Snowmelt wrote it, and not a proxy or the platform. */
  boolean recognized() {
    return Stream.of("transfer", "transfers", "runs").anyMatch(json::has)
        || json.at("/error/code").isTextual();
  }

  boolean unfinished() {
    return json.path("state").asText().equals("RUNNING");
  }

  /** What stopped the whole call. The error in a status describes the transfer instead. */
  Optional<ErrorCode> failure() {
    return Optional.ofNullable(json.at("/error/code").textValue())
        .filter(code -> !json.has("health"))
        .map(ErrorCode::named);
  }

  int exitCode() {
    if (failure().filter(ErrorCode::refusesCall).isPresent()) {
      return ExitCode.USAGE;
    }
    boolean failed = failure().isPresent() || json.path("state").asText().equals("FAILED");
    return failed || unfinished() ? ExitCode.SOFTWARE : ExitCode.OK;
  }

  /** For the status of one transfer or of all. A transfer has the health of its worst table. */
  int exitCodeByHealth() {
    boolean unhealthy =
        Stream.concat(Stream.of(json), json.path("transfers").valueStream())
            .anyMatch(status -> UNHEALTHY.contains(status.path("health").asText()));
    return unhealthy ? ExitCode.SOFTWARE : exitCode();
  }
}
