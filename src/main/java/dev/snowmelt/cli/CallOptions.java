package dev.snowmelt.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.report.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What all commands that make a call have in common. Each gives its own fields of the call. */
final class CallOptions {
  static final String TRANSFER = "The transfer file's name, without .json.";

  private static final Splitter COMMAS = Splitter.onPattern("(?<!\\\\),");

  /** A command that waits for its outcome. */
  static final class Waiting {
    @Option(
        names = "--request-id",
        paramLabel = "ID",
        description =
            "Repeating the command with this id joins the same work, or gives its outcome again."
                + " Default: a new id.")
    String requestId = UUID.randomUUID().toString();
  }

  @Parameters(paramLabel = "TRANSFER", description = TRANSFER)
  String transfer = "";

  @Option(
      names = "--tables",
      paramLabel = "TABLE[,TABLE...]",
      description =
          "Only these tables, named as in reports. Put a backslash before a name's own comma or leading dash.")
  @Nullable List<String> tables;

  @Mixin Target target = new Target();

  /** Makes one call. */
  Answer ask(Host host, Map<String, Object> fields) throws InterruptedException {
    byte[] body = body(fields, null);
    return target.ask(host, endpoint -> endpoint.call(body));
  }

  /** Calls until the work has ended. */
  Answer await(Host host, Map<String, Object> fields, Waiting waiting) throws InterruptedException {
    byte[] body = body(fields, waiting.requestId);
    try (Endpoint endpoint = target.open(host)) {
      host.tell("Waiting for " + transfer + ", with --request-id " + waiting.requestId);
      return new Poller(host, endpoint).await(transfer, body);
    }
  }

  private byte[] body(Map<String, Object> fields, @Nullable String requestId) {
    Map<String, Object> call = new HashMap<>(fields);
    call.put("transfer", transfer);
    // A script whose variable is empty must not get all tables, or a call that cannot be repeated.
    if (tables != null) {
      List<String> names =
          tables.stream()
              .flatMap(COMMAS::splitToStream)
              .map(name -> name.replaceAll("\\\\([,-])", "$1"))
              .toList();
      if (names.contains("")) {
        throw ErrorCode.BAD_REQUEST.exception(
            "--tables is empty: name a table, or leave it out for all.");
      }
      call.put("tables", names);
    }
    if (requestId != null) {
      if (requestId.isBlank()) {
        throw ErrorCode.BAD_REQUEST.exception(
            "--request-id is empty: give an id, or leave it out.");
      }
      call.put("requestId", requestId);
    }
    byte[] body = Json.write(call).getBytes(UTF_8);
    try {
      Call.parse(body);
    } catch (InvalidInputException e) {
      throw ErrorCode.BAD_REQUEST.exception("%s", e.getMessage());
    }
    return body;
  }
}
