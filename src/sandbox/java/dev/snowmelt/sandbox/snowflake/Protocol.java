package dev.snowmelt.sandbox.snowflake;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import dev.snowmelt.sandbox.core.Handler;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.sandbox.core.Refusal;
import dev.snowmelt.sandbox.core.Reply;
import dev.snowmelt.sandbox.core.Request;
import dev.snowmelt.sandbox.snowflake.engine.Account;
import dev.snowmelt.sandbox.snowflake.engine.Execution;
import dev.snowmelt.sandbox.snowflake.engine.Result;
import dev.snowmelt.sandbox.snowflake.engine.Session;
import dev.snowmelt.sandbox.snowflake.value.Parameters;
import dev.snowmelt.sandbox.snowflake.value.SnowflakeException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The endpoints that Snowflake's drivers call. Nearly every reply is a 200 with {@code success}
 * inside.
 */
final class Protocol implements Handler {
  private static final Pattern AUTHORIZATION = Pattern.compile("Snowflake Token=\"(.*)\"");
  private static final int SESSION_SECONDS = 14_400;

  /** A session as its client holds it, with its statements by request id. */
  private record Client(
      Session session, String token, boolean jdbc, Map<String, Execution> requests) {}

  private final Account account;
  private final Authentication authentication;
  private final Map<String, Client> clients = new ConcurrentHashMap<>();

  /** Results whose chunks can be fetched. As with a presigned URL, knowing the id is enough. */
  private final Map<String, ResultJson> chunked = new ConcurrentHashMap<>();

  Protocol(Account account, Authentication authentication) {
    this.account = account;
    this.authentication = authentication;
  }

  @Override
  public Reply handle(Request request) {
    List<String> path = request.path();
    if (path.size() == 3 && path.get(0).equals("chunks") && chunked.containsKey(path.get(1))) {
      return Reply.bytes(
          200, "application/json", chunked.get(path.get(1)).chunk(Integer.parseInt(path.get(2))));
    }
    try {
      return Reply.json(
          200,
          request.pathText().equals("/session/v1/login-request")
              ? logIn(request)
              : route(request, client(request)));
    } catch (SnowflakeException e) {
      return Reply.json(200, failure(e));
    }
  }

  private ObjectNode route(Request request, Client client) {
    List<String> path = request.path();
    String route =
        request.method() + " " + request.pathText().replaceFirst("/[-\\p{XDigit}]{36}", "/{id}");
    return switch (route) {
      case "POST /queries/v1/query-request" -> query(request, client);
      case "GET /queries/{id}/result" ->
          outcome(
              request,
              client,
              account
                  .execution(client.session, path.get(1))
                  .orElseThrow(
                      () ->
                          new SnowflakeException(
                              709, "02000", "Statement " + path.get(1) + " not found")));
      case "GET /monitoring/queries/{id}" -> status(account.execution(client.session, path.get(2)));
      case "POST /queries/v1/abort-request" -> {
        Optional.ofNullable(client.requests.get(request.json().path("requestId").asText()))
            .ifPresent(Execution::cancel);
        yield success(null);
      }
      case "POST /session" -> {
        if (request.parameter("delete").isPresent()) {
          clients.remove(client.token);
          account.logOut(client.session);
        }
        yield success(null);
      }
      case "POST /session/token-request" ->
          success(Json.object().put("sessionToken", client.token).put("masterToken", client.token));
      case "POST /session/heartbeat", "POST /telemetry/send" -> success(null);
      default -> throw new Refusal(404, "notFound", "No such endpoint: " + route);
    };
  }

  private ObjectNode logIn(Request request) {
    JsonNode login = request.json().path("data");
    Session session =
        account.open(
            authentication.authenticate(login),
            request.query(),
            texts(login.path("SESSION_PARAMETERS")));
    String token = UUID.randomUUID().toString();
    clients.put(
        token,
        new Client(
            session,
            token,
            login.path("CLIENT_APP_ID").asText().equals("JDBC"),
            new ConcurrentHashMap<>()));
    ObjectNode data =
        Json.object()
            .put("token", token)
            .put("masterToken", token)
            .put("validityInSeconds", SESSION_SECONDS)
            .put("masterValidityInSeconds", SESSION_SECONDS)
            .put("sessionId", session.id())
            .put("serverVersion", "10.0.0")
            .putNull("newClientForUpgrade");
    data.set("parameters", parameters(session));
    data.putObject("sessionInfo")
        .put("databaseName", session.database())
        .put("schemaName", session.schema())
        .put("warehouseName", session.warehouse())
        .put("roleName", session.role());
    return success(data);
  }

  private Client client(Request request) {
    Matcher matcher = AUTHORIZATION.matcher(request.header("Authorization").orElse(""));
    Client client = matcher.matches() ? clients.get(matcher.group(1)) : null;
    if (client == null) {
      throw new SnowflakeException(
          390111, "08001", "Session no longer exists.  New login required to access the service.");
    }
    account.hear(client.session);
    return client;
  }

  /** A retried request has its first id, and gets the first one's statement. */
  private ObjectNode query(Request request, Client client) {
    JsonNode body = request.json();
    if (body.path("describeOnly").asBoolean() || !body.path("bindings").isEmpty()) {
      throw SnowflakeException.unsupported("prepared statements");
    }
    String requestId =
        request
            .parameter("requestId")
            .orElseThrow(() -> new Refusal(400, "invalid", "requestId is missing"));
    Execution execution =
        client.requests.computeIfAbsent(
            requestId,
            id -> {
              Execution started =
                  account.submit(
                      client.session,
                      body.path("sqlText").asText(),
                      texts(body.path("parameters")));
              account.record(started);
              return started;
            });
    if (!body.path("asyncExec").asBoolean()) {
      return outcome(request, client, execution);
    }
    return success(
            Json.object()
                .put("queryId", execution.id())
                .put("getResultUrl", "/queries/" + execution.id() + "/result"))
        .put("code", "333334")
        .put("message", "Asynchronous execution in progress.");
  }

  private ObjectNode outcome(Request request, Client client, Execution execution) {
    try {
      Result result = execution.await();
      if (client.jdbc
          && result.category() == Result.Category.SELECT
          && !execution.parameters().text("JDBC_QUERY_RESULT_FORMAT").equalsIgnoreCase("JSON")) {
        throw SnowflakeException.unsupported("Arrow results; set JDBC_QUERY_RESULT_FORMAT to JSON");
      }
      var json = new ResultJson(result, execution.parameters());
      if (result.rows().size() > ResultJson.CHUNK_ROWS) {
        chunked.put(execution.id(), json);
      }
      Session session = client.session;
      ObjectNode data =
          json.data(
                  "http://"
                      + request.header("Host").orElseThrow()
                      + "/chunks/"
                      + execution.id()
                      + "/")
              .put("queryId", execution.id())
              .put("finalDatabaseName", session.database())
              .put("finalSchemaName", session.schema())
              .put("finalWarehouseName", session.warehouse())
              .put("finalRoleName", session.role())
              .putNull("queryContext");
      return success(data.set("parameters", parameters(session)));
    } catch (SnowflakeException e) {
      ObjectNode reply = failure(e);
      reply.withObjectProperty("data").put("queryId", execution.id());
      return reply;
    }
  }

  private static ObjectNode status(Optional<Execution> found) {
    ObjectNode data = Json.object();
    ArrayNode queries = data.putArray("queries");
    found.ifPresent(
        execution -> {
          ObjectNode entry =
              queries
                  .addObject()
                  .put("id", execution.id())
                  .put("status", execution.status().name())
                  .put("sqlText", execution.sql())
                  .put("sessionId", execution.session().id())
                  .put("startTime", execution.submitted())
                  .put("endTime", execution.ended())
                  .put("warehouseExternalSize", execution.warehouseSize());
          execution
              .error()
              .ifPresent(e -> entry.put("errorCode", code(e)).put("errorMessage", e.getMessage()));
        });
    return success(data);
  }

  private ArrayNode parameters(Session session) {
    ArrayNode list = Json.array();
    account
        .parametersOf(session)
        .all()
        .forEach(
            (name, value) -> {
              if (Parameters.isOfSessions(name)) {
                ObjectNode entry = list.addObject().put("name", name).put("value", value);
                if (!name.equals("QUERY_TAG") && value.matches("(?i)true|false|[1-9]\\d{0,8}|0")) {
                  entry.set("value", Json.parse(Ascii.toLowerCase(value)));
                }
              }
            });
    return list;
  }

  private static Map<String, String> texts(JsonNode object) {
    return object
        .propertyStream()
        .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().asText()));
  }

  private static ObjectNode success(@Nullable ObjectNode data) {
    return Json.object().put("success", true).putNull("code").putNull("message").set("data", data);
  }

  private static ObjectNode failure(SnowflakeException e) {
    return Json.object()
        .put("success", false)
        .put("code", code(e))
        .put("message", e.getMessage())
        .set("data", Json.object().put("errorCode", code(e)).put("sqlState", e.sqlState()));
  }

  private static String code(SnowflakeException e) {
    return String.format(Locale.ROOT, "%06d", e.code());
  }
}
