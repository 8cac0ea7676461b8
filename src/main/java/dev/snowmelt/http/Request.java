package dev.snowmelt.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.TransferException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * An HTTP request, whichever server took it.
 *
 * @param query what follows the ? of its address, still encoded; empty if nothing does
 * @param headers gives a header's first value, by a name in any case
 */
public record Request(
    String method,
    String path,
    String query,
    Function<String, Optional<String>> headers,
    Body body) {
  /** Opens the body. */
  public interface Body {
    InputStream open() throws IOException;
  }

  /**
   * A query parameter's first value, unless that is empty.
   *
   * @throws TransferException if the value is wrongly encoded
   */
  Optional<String> parameter(String name) {
    return Splitter.on('&')
        .splitToStream(query)
        .filter(pair -> pair.startsWith(name + "="))
        .findFirst()
        .map(pair -> decoded(pair.substring(name.length() + 1), "The parameter " + name))
        .filter(value -> !value.isEmpty());
  }

  static String decoded(String encoded, String subject) {
    try {
      return URLDecoder.decode(encoded, UTF_8);
    } catch (IllegalArgumentException e) {
      throw ErrorCode.BAD_REQUEST.exception("%s has a stray %%. Write it as %%25.", subject);
    }
  }

  boolean flag(String name) {
    return parameter(name).map(Boolean::parseBoolean).orElse(false);
  }

  public Optional<String> header(String name) {
    return headers.apply(name);
  }

  /**
   * Whether a browser sent it for a page of another site, on the strength of the user's sign-in.
   */
  boolean crossSite() {
    Optional<String> site = header("Sec-Fetch-Site");
    if (site.isPresent()) {
      return !Set.of("same-origin", "none").contains(site.get());
    }
    String host = header("Host").orElse("");
    return header("Origin").filter(origin -> !origin.endsWith("://" + host)).isPresent();
  }

  boolean scheduled() {
    return header("User-Agent")
        .filter(agent -> agent.startsWith("Google-Cloud-Scheduler"))
        .isPresent();
  }

  boolean wantsPage() {
    return header("Accept").filter(accept -> accept.contains("text/html")).isPresent();
  }
}
