package dev.snowmelt.app;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.call.RunLog;
import dev.snowmelt.report.Json;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Writes one call's log as lines of JSON, in the fields that Cloud Logging reads.
 *
 * @param trace the full name of the request's trace
 */
public record JsonLog(
    Consumer<String> lines, String runId, @Nullable String transfer, @Nullable String trace)
    implements RunLog {
  private static final Pattern TRACE_ID = Pattern.compile("^(?:\\p{XDigit}{2}-)?(\\p{XDigit}{32})");

  public static JsonLog of(
      Consumer<String> lines, String project, Function<String, Optional<String>> headers) {
    String trace =
        headers
            .apply("X-Cloud-Trace-Context")
            .or(() -> headers.apply("traceparent"))
            .map(TRACE_ID::matcher)
            .filter(Matcher::find)
            .map(id -> "projects/" + project + "/traces/" + id.group(1))
            .orElse(null);
    return new JsonLog(lines, UUID.randomUUID().toString(), null, trace);
  }

  public JsonLog about(String id) {
    return new JsonLog(lines, runId, id, trace);
  }

  @Override
  public void write(Severity severity, String event, String message, Object detail) {
    ObjectNode line =
        Json.tree(Map.of("severity", severity))
            .put("message", message)
            .put("event", event)
            .put("runId", runId);
    Optional.ofNullable(transfer).ifPresent(id -> line.put("transfer", id));
    Optional.ofNullable(trace).ifPresent(name -> line.put("logging.googleapis.com/trace", name));
    line.setAll(Json.tree(detail));

    lines.accept(Json.ascii(line));
  }
}
