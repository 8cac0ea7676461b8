package dev.snowmelt.sandbox.bigquery;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.sandbox.core.Reply;

/** An error as BigQuery reports it, in a reply or in a job's status. */
final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String reason;

  Failure(String reason, String message) {
    super(message, null, false, false);
    this.reason = reason;
  }

  static Failure invalid(String message) {
    return new Failure("invalid", message);
  }

  static Failure invalidQuery(String message) {
    return new Failure("invalidQuery", message);
  }

  /** Something that BigQuery may well accept, but that is not modelled here. */
  static Failure unsupported(String what) {
    return invalidQuery("The sandbox does not support " + what);
  }

  static Failure notFound(String what) {
    return new Failure("notFound", "Not found: " + what);
  }

  static Failure duplicate(String what) {
    return new Failure("duplicate", "Already Exists: " + what);
  }

  static Failure denied(String why) {
    return new Failure("accessDenied", "Access Denied: " + why);
  }

  String reason() {
    return reason;
  }

  Reply reply() {
    int status =
        switch (reason) {
          case "accessDenied", "quotaExceeded", "rateLimitExceeded", "responseTooLarge" -> 403;
          case "notFound" -> 404;
          case "aborted", "duplicate" -> 409;
          case "conditionNotMet" -> 412;
          case "internalError", "sandboxError" -> 500;
          case "backendError" -> 503;
          default -> 400;
        };
    return Reply.error(status, reason, getMessage());
  }

  ObjectNode errorProto() {
    return Json.object().put("reason", reason).put("message", getMessage());
  }
}
