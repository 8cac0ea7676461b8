package dev.snowmelt.http;

import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.report.Json;
import dev.snowmelt.report.Remark;
import java.util.Map;

/** An HTTP response. */
public record Response(int status, Map<String, String> headers, String body) {
  static Response json(int status, Object value) {
    return of(status, "application/json; charset=utf-8", Json.write(value) + "\n");
  }

  static Response page(int status, String html) {
    return of(status, "text/html; charset=utf-8", html);
  }

  static Response error(int status, ErrorInfo problem) {
    return json(status, Map.of("error", problem));
  }

  /** An error as a page for a browser, and otherwise as JSON. */
  static Response error(Request request, int status, ErrorInfo problem) {
    if (!request.wantsPage()) {
      return error(status, problem);
    }
    String title = status == 404 ? "Not found" : status < 500 ? "Bad request" : "No status to show";
    return page(
        status,
        Templates.render("error", request, title, new ErrorPage(status, Remark.of(problem))));
  }

  private record ErrorPage(int status, Remark error) {}

  private static Response of(int status, String type, String body) {
    return new Response(
        status,
        Map.of(
            "Content-Type", type,
            "Cache-Control", "no-store",
            "X-Content-Type-Options", "nosniff",
            "Content-Security-Policy",
                "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"),
        body);
  }
}
