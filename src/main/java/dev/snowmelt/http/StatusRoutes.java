package dev.snowmelt.http;

import dev.snowmelt.action.status.RunHistory;
import dev.snowmelt.action.status.Status;
import dev.snowmelt.action.status.Statuses;
import dev.snowmelt.app.Application;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.spi.StateStore;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Answers a request for the status: with a page for a browser, and otherwise with JSON. */
record StatusRoutes(Application application, Request request) {
  private static final Pattern PATH =
      Pattern.compile(
          "(?:/transfers/(?<id>[^/]+)(?:(?<runs>/runs(?:/(?<run>[^/]+))?)|(?<tables>/tables(?:/(?<table>.+?))?))?)?/?");

  Response answer() {
    Matcher path = PATH.matcher(request.path());
    if (!path.matches() || !request.method().equals("GET")) {
      return Response.error(
          request,
          path.matches() ? 405 : 404,
          ErrorCode.BAD_REQUEST.error(
              "Use POST / to run a transfer. For the status, use GET /, /transfers/<id>, /transfers/<id>/tables/<table>, /transfers/<id>/runs or /transfers/<id>/runs/<runId>."));
    }
    String id = path.group("id");
    if (id == null) {
      return overview();
    }
    if (path.group("tables") != null) {
      return table(id, tableName(path.group("table")));
    }
    if (path.group("runs") == null) {
      return transfer(id);
    }
    return path.group("run") == null ? history(id) : run(id, path.group("run"));
  }

  private Response overview() {
    List<Status> all = application.status(Statuses::all);
    var page = new OverviewPage(all, request.flag("reload"));
    return either(Map.of("transfers", all), "overview", "Transfers", page);
  }

  private Status status(String id) {
    return application
        .status(statuses -> statuses.one(id))
        .orElseThrow(() -> Application.unknown(id));
  }

  private Response transfer(String id) {
    Status status = status(id);
    List<RunHistory.Run> latest =
        request.wantsPage()
            ? application.status(statuses -> statuses.latestRuns(status))
            : List.of();
    return either(status, "transfer", id, new TransferPage(status, latest, request));
  }

  /** The name in the path, or else in the query. See {@link TableList.Row#link}. */
  private String tableName(@Nullable String inPath) {
    return inPath != null
        ? Request.decoded(inPath.replace("+", "%2B"), "The table's name")
        : request
            .parameter("name")
            .orElseThrow(
                () ->
                    ErrorCode.BAD_REQUEST.exception(
                        "Name a table, as in /tables/ORDERS or /tables?name=ORDERS."));
  }

  private Response table(String id, String name) {
    Status transfer = status(id);
    return application
        .status(statuses -> statuses.table(transfer, name))
        .map(
            table ->
                either(
                    table,
                    "table",
                    table.status().table() + " in " + id,
                    new TablePage(table, transfer.settings())))
        .orElseGet(
            () ->
                Response.error(
                    request,
                    404,
                    ErrorCode.NOT_FOUND.error(
                        "The transfer %s has no table %s. GET /transfers/%s lists its tables.",
                        id, name, id)));
  }

  private Response history(String id) {
    Instant before = request.parameter("before").map(StatusRoutes::time).orElse(null);
    boolean hideIdle = request.flag("hideIdle");
    RunHistory history =
        application
            .status(statuses -> statuses.runs(id, before, hideIdle))
            .orElseThrow(() -> Application.unknown(id));
    return either(
        history, "history", "Runs of " + id, new HistoryPage(id, before, hideIdle, history));
  }

  private Response run(String id, String runId) {
    Optional<StateStore.StoredRun> run = application.status(statuses -> statuses.run(id, runId));
    if (run.isEmpty()) {
      return Response.error(
          request,
          404,
          ErrorCode.NOT_FOUND.error(
              "The transfer %s has no run %s. Runs are kept for 90 days: GET /transfers/%s/runs lists them.",
              id, runId, id));
    }
    String title = "Run of " + id + " at " + Words.of(run.get().summary().startedAt());
    return either(run.get().report(), "run", title, new RunPage(id, run.get(), request));
  }

  private Response either(Object json, String template, String title, Object page) {
    return request.wantsPage()
        ? Response.page(200, Templates.render(template, request, title, page))
        : Response.json(200, json);
  }

  /** Takes a day as its first moment in UTC. */
  private static Instant time(String text) {
    try {
      Instant time = Instant.parse(text.contains("T") ? text : text + "T00:00:00Z");
      if (!time.isBefore(Instant.EPOCH) && time.atOffset(ZoneOffset.UTC).getYear() <= 9999) {
        return time;
      }
    } catch (DateTimeException e) {
      // Refused below, like a time that Firestore cannot hold.
    }
    throw ErrorCode.BAD_REQUEST.exception(
        "before must be a day or a time, as in ?before=2026-03-01 or ?before=2026-03-01T10:00:00Z");
  }
}
