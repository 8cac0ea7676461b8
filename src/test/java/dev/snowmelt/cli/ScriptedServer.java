package dev.snowmelt.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.auth.oauth2.UserCredentials;
import com.google.common.io.BaseEncoding;
import com.google.common.net.InetAddresses;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A server on loopback that gives these replies in turn, and then the last one again. */
public final class ScriptedServer implements AutoCloseable {
  /** Closes the connection with no answer. */
  static final String HANG_UP = "000";

  public record Received(String path, String authorization, String body) {}

  public final List<Received> received = new CopyOnWriteArrayList<>();
  private final List<String> replies;
  private final HttpServer server;

  /** Each reply is a status and then a body, in which ' stands for ". */
  public ScriptedServer(String... replies) throws IOException {
    this.replies = List.of(replies);
    server = HttpServer.create(new InetSocketAddress(InetAddresses.forString("127.0.0.1"), 0), 0);
    server.createContext("/", this::answer);
    server.start();
  }

  /** Google's token endpoint, for a person with this address. */
  static ScriptedServer tokensOf(String email) throws IOException {
    String token =
        encoded("{'alg': 'RS256'}")
            + "."
            + encoded("{'email': '" + email + "', 'exp': 99999999999}")
            + ".AAAA";
    return new ScriptedServer(
        "200 {'access_token': 'a', 'expires_in': 3600, 'id_token': '" + token + "'}");
  }

  private static String encoded(String json) {
    return BaseEncoding.base64Url().omitPadding().encode(json.replace('\'', '"').getBytes(UTF_8));
  }

  /** A person's credentials, which get their tokens here. */
  UserCredentials person() {
    return UserCredentials.newBuilder()
        .setClientId("client")
        .setClientSecret("secret")
        .setRefreshToken("refresh")
        .setTokenServerUri(URI.create(url()))
        .build();
  }

  public String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      // A slow test may be asked for its progress, which is no part of the script.
      if (exchange.getRequestURI().getPath().matches("/transfers/[^/]*")) {
        exchange.sendResponseHeaders(503, -1);
        return;
      }
      String reply = replies.get(Math.min(received.size(), replies.size() - 1));
      received.add(
          new Received(
              exchange.getRequestURI().toString(),
              exchange.getRequestHeaders().getFirst("Authorization"),
              new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
      if (!reply.equals(HANG_UP)) {
        exchange.getResponseHeaders().add("Location", url() + "/elsewhere");
        exchange.sendResponseHeaders(Integer.parseInt(reply.substring(0, 3)), 0);
        exchange.getResponseBody().write(reply.substring(3).replace('\'', '"').getBytes(UTF_8));
      }
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
