package dev.snowmelt.http;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.sandbox.core.Json;
import java.io.File;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Headless Chromium, driven over its DevTools protocol. It can resolve no name. Without one on the
 * PATH the test is skipped, except in CI.
 */
final class Browser implements AutoCloseable {
  private static final String LISTENING = "DevTools listening on ";

  private final Process process;
  private final WebSocket socket;
  private final BlockingQueue<JsonNode> replies = new LinkedBlockingQueue<>();
  private final BlockingQueue<JsonNode> loads = new LinkedBlockingQueue<>();
  private String session = "";
  private int width;
  private int lastId;

  Browser(Path profile) throws Exception {
    process = new ProcessBuilder(command(profile)).redirectErrorStream(true).start();
    var address = new CompletableFuture<String>();
    var output =
        new Thread(
            () ->
                process
                    .inputReader()
                    .lines()
                    .filter(line -> line.startsWith(LISTENING))
                    .forEach(line -> address.complete(line.substring(LISTENING.length()))));
    output.setDaemon(true);
    output.start();
    try {
      socket =
          HttpClient.newHttpClient()
              .newWebSocketBuilder()
              .buildAsync(URI.create(address.get(2, MINUTES)), new Listener())
              .get(2, MINUTES);
      String tab =
          send("Target.createTarget", Map.of("url", "about:blank")).path("targetId").asText();
      session =
          send("Target.attachToTarget", Map.of("targetId", tab, "flatten", true))
              .path("sessionId")
              .asText();
      send("Page.enable", Map.of());
    } catch (Exception | AssertionError e) {
      stop();
      throw e;
    }
  }

  private static List<String> command(Path profile) {
    Optional<Path> browser =
        Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .flatMap(
                folder ->
                    Stream.of("chromium", "chromium-browser", "google-chrome")
                        .map(name -> Path.of(folder, name)))
            .filter(Files::isExecutable)
            .findFirst();
    assumeTrue(browser.isPresent() || System.getenv("CI") != null, "Chromium is not installed");
    List<String> command =
        new ArrayList<>(
            List.of(
                browser.orElseThrow().toString(),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--no-proxy-server",
                "--hide-scrollbars",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--remote-debugging-port=0",
                "--user-data-dir=" + profile));
    if (System.getProperty("user.name").equals("root")) {
      command.add("--no-sandbox");
    }
    return command;
  }

  /** Opens a page in a window of this width. */
  void open(String address, int pixels) throws Exception {
    width = pixels;
    send(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", 400, "deviceScaleFactor", 1, "mobile", false));
    loads.clear();
    send("Page.navigate", Map.of("url", address));
    take(loads);
  }

  /** The value of a JavaScript expression in the page. */
  JsonNode evaluate(String expression) throws Exception {
    JsonNode reply =
        send("Runtime.evaluate", Map.of("expression", expression, "returnByValue", true));
    if (reply.has("exceptionDetails")) {
      throw new AssertionError(reply.toString());
    }
    return reply.at("/result/value");
  }

  /** The page as a reader sees it. */
  String text() throws Exception {
    return evaluate("document.body.innerText").asText();
  }

  /** Presses Tab until the focus is on something whose text, label or name has this. */
  void tabTo(String text) throws Exception {
    for (int presses = 0; presses < 200; presses++) {
      press("Tab", 9, "");
      String focused =
          evaluate(
                  "(e => e === document.body ? '' : [e.innerText, e.ariaLabel, e.name].join())(document.activeElement)")
              .asText();
      if (focused.contains(text)) {
        return;
      }
    }
    throw new AssertionError("The keyboard does not reach " + text + " in: " + text());
  }

  void type(String text) throws Exception {
    send("Input.insertText", Map.of("text", text));
  }

  void pressEnter() throws Exception {
    press("Enter", 13, "\r");
  }

  void pressSpace() throws Exception {
    press(" ", 32, " ");
  }

  /** Presses Enter, and waits for the page that this opens. */
  void submit() throws Exception {
    loads.clear();
    pressEnter();
    take(loads);
  }

  /** Opens a link by the keyboard alone. */
  void follow(String link) throws Exception {
    tabTo(link);
    submit();
  }

  private void press(String key, int code, String text) throws Exception {
    for (String type : List.of("keyDown", "keyUp")) {
      send(
          "Input.dispatchKeyEvent",
          Map.of("type", type, "key", key, "windowsVirtualKeyCode", code, "text", text));
    }
  }

  /** Saves a picture of the page, down to at most this height. */
  void screenshot(Path file, int maxHeight) throws Exception {
    int height = Math.min(maxHeight, evaluate("document.documentElement.scrollHeight").asInt());
    Map<String, Integer> clip =
        Map.of("x", 0, "y", 0, "width", width, "height", height, "scale", 1);
    JsonNode picture =
        send("Page.captureScreenshot", Map.of("captureBeyondViewport", true, "clip", clip));
    Files.write(file, Base64.getDecoder().decode(picture.path("data").asText()));
  }

  @CanIgnoreReturnValue
  private JsonNode send(String method, Map<String, ?> params) throws Exception {
    ObjectNode message = Json.object().put("id", ++lastId).put("method", method);
    message.set("params", Json.MAPPER.valueToTree(params));
    if (!session.isEmpty()) {
      message.put("sessionId", session);
    }
    socket.sendText(message.toString(), true).get(2, MINUTES);
    JsonNode reply = take(replies);
    if (reply.has("error")) {
      throw new AssertionError(method + ": " + reply);
    }
    return reply.path("result");
  }

  @CanIgnoreReturnValue
  private static JsonNode take(BlockingQueue<JsonNode> queue) throws InterruptedException {
    return requireNonNull(queue.poll(2, MINUTES), "Chromium did not answer");
  }

  @Override
  public void close() {
    socket.abort();
    stop();
  }

  private void stop() {
    List<ProcessHandle> all =
        Stream.concat(process.descendants(), Stream.of(process.toHandle())).toList();
    all.forEach(ProcessHandle::destroyForcibly);
    process.onExit().join();
  }

  private final class Listener implements WebSocket.Listener {
    private final StringBuilder parts = new StringBuilder();

    @Override
    public @Nullable CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
      parts.append(part);
      if (last) {
        JsonNode message = Json.parse(parts.toString());
        parts.setLength(0);
        if (message.has("id")) {
          replies.add(message);
        } else if (message.path("method").asText().equals("Page.loadEventFired")) {
          loads.add(message);
        }
      }
      from.request(1);
      return null;
    }
  }
}
