package dev.snowmelt.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.google.auth.oauth2.IdTokenCredentials;
import com.google.common.base.CharMatcher;
import com.google.common.net.InetAddresses;
import dev.snowmelt.app.GoogleAccount;
import dev.snowmelt.config.Call;
import dev.snowmelt.error.InvalidInputException;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Calls a deployed function.
 *
 * @param base its address, with no slash at the end
 * @param identity null for a loopback address
 */
record RemoteEndpoint(String base, @Nullable IdTokenCredentials identity, HttpClient client)
    implements Endpoint {
  /** Keeps every digit, since a schema file's numbers are written back. */
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .configure(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES, false);

  /** Added to a call's own time, for an instance to start. */
  private static final Duration MARGIN = Duration.ofMinutes(3);

  static RemoteEndpoint at(URI url, GoogleAccount.Finder credentials) {
    if (!url.toString().matches("https?://[^?#]+")
        || url.getHost() == null
        || url.getUserInfo() != null) {
      throw new InvalidInputException(
          "--url takes the function's address, such as https://snowmelt-abc123-ew.a.run.app.");
    }
    boolean loopback = isLoopback(url.getHost());
    if (!loopback && !url.getScheme().equals("https")) {
      throw new InvalidInputException(
          "An identity token is never sent over plain http. Start --url with https://.");
    }
    String base = CharMatcher.is('/').trimTrailingFrom(url.toString());
    return new RemoteEndpoint(
        base,
        loopback ? null : IdentityTokens.of(credentials, base),
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NEVER)
            .connectTimeout(Duration.ofSeconds(20))
            .build());
  }

  /** Judged by its text, with no DNS lookup. */
  private static boolean isLoopback(String host) {
    return host.equalsIgnoreCase("localhost")
        || (InetAddresses.isUriInetAddress(host)
            && InetAddresses.forUriString(host).isLoopbackAddress());
  }

  @Override
  public Answer call(byte[] body) throws IOException, InterruptedException {
    return send(
        HttpRequest.newBuilder(URI.create(base + "/"))
            .timeout(MARGIN.plusSeconds(Call.DEFAULT_SECONDS))
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofByteArray(body)));
  }

  @Override
  public Answer status(@Nullable String transfer) throws IOException, InterruptedException {
    return get(transfer == null ? "/" : "/transfers/" + transfer);
  }

  @Override
  public Answer runs(String transfer, @Nullable Instant before)
      throws IOException, InterruptedException {
    return get("/transfers/" + transfer + "/runs" + (before == null ? "" : "?before=" + before));
  }

  private Answer get(String path) throws IOException, InterruptedException {
    return send(HttpRequest.newBuilder(URI.create(base + path)).timeout(MARGIN));
  }

  private Answer send(HttpRequest.Builder request) throws IOException, InterruptedException {
    if (identity != null) {
      identity.refreshIfExpired();
      request.header("Authorization", "Bearer " + identity.getIdToken().getTokenValue());
    }
    HttpResponse<String> response =
        client.send(
            request.header("Accept", "application/json").build(),
            HttpResponse.BodyHandlers.ofString());
    Optional<Answer> answer = parse(response.body());
    if (answer.isPresent()) {
      return answer.get();
    }
    int status = response.statusCode();
    if (status >= 500 || status == 408 || status == 429) {
      throw new IOException("HTTP " + status);
    }
    throw new InvalidInputException(base + " answered HTTP " + status + ". " + advice(status));
  }

  private static Optional<Answer> parse(String body) {
    try {
      return Optional.of(new Answer(JSON.readTree(body))).filter(Answer::recognized);
    } catch (JsonProcessingException e) {
      return Optional.empty();
    }
  }

  private static String advice(int status) {
    if (status == 401 || status == 403) {
      return "Your account may not call it. Run: gcloud run services add-iam-policy-binding SERVICE"
          + " --region=REGION --member=user:EMAIL --role=roles/run.invoker";
    }
    return (status / 100 == 3 ? "Redirects are not followed." : "That is no answer of Snowmelt's.")
        + " Give --url the address that deploy/deploy printed.";
  }
}
