package dev.snowmelt.http;

import dev.snowmelt.app.Application;
import dev.snowmelt.app.JsonLog;
import dev.snowmelt.call.RunLog.Severity;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.report.Reply;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.function.Consumer;

/** Answers requests. Everything that it starts has ended, or been stored, when it returns. */
public final class Handler {
  private final String project;
  private final Application application;
  private final Consumer<String> logLines;

  public Handler(String project, Application application, Consumer<String> logLines) {
    this.project = project;
    this.application = application;
    this.logLines = logLines;
  }

  public Response handle(Request request) {
    JsonLog log = JsonLog.of(logLines, project, request::header);
    try {
      return request.method().equals("POST") && request.path().matches("/?")
          ? call(request, log)
          : new StatusRoutes(application, request).answer();
    } catch (RuntimeException e) {
      ErrorInfo problem = ErrorInfo.of(e);
      return Response.error(request, statusOf(problem), problem);
    }
  }

  private Response call(Request request, JsonLog anonymous) {
    if (request.crossSite()) {
      return refuse(
          403,
          ErrorCode.BAD_REQUEST.error("A browser's POST from another site is refused."),
          anonymous);
    }
    Call call;
    try (InputStream body = request.body().open()) {
      call = Call.parse(body.readNBytes(Call.MAX_BYTES + 1));
    } catch (InvalidInputException | IOException e) {
      return refuse(400, ErrorCode.BAD_REQUEST.error("%s", e.getMessage()), anonymous);
    }
    JsonLog log = anonymous.about(call.transfer());
    Reply report =
        application.call(
            call,
            request.scheduled() ? Application.Caller.SCHEDULER : Application.Caller.PERSON,
            log.runId(),
            log);
    ErrorInfo error = report.error();
    if (error != null && error.code().refusesCall()) {
      return refuse(statusOf(error), error, log);
    }
    int status =
        switch (report.state()) {
          case SUCCEEDED -> 200;
          case RUNNING -> 202;
          case FAILED -> 500;
        };
    return Response.json(status, report);
  }

  private static Response refuse(int status, ErrorInfo problem, JsonLog log) {
    log.write(Severity.ERROR, "call_refused", problem.message(), Map.of("error", problem));
    return Response.error(status, problem);
  }

  private static int statusOf(ErrorInfo problem) {
    if (problem.code() == ErrorCode.UNKNOWN_TRANSFER) {
      return 404;
    }
    return problem.code().refusesCall() ? 400 : 500;
  }
}
