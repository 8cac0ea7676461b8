package dev.snowmelt.cli;

import dev.snowmelt.app.GoogleAccount;
import dev.snowmelt.spi.Platform;
import java.io.BufferedReader;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;

/** Runs the command line in this JVM. Its pauses are recorded and take no time. */
final class Terminal implements Platform {
  record Result(int status, String out, String err) {}

  final List<Duration> pauses = new ArrayList<>();

  /** By default one that remembers no deployment, which the checkout's root may. */
  Path directory = Path.of("src");

  /** What a person answers. Empty if there is none. */
  String typed = "";

  private final Map<String, String> environment;
  private final GoogleAccount.Finder credentials;

  /** With no environment, and failing the test if credentials are looked for. */
  Terminal() {
    this(
        Map.of(),
        () -> {
          throw new AssertionError("Credentials were looked for.");
        });
  }

  Terminal(Map<String, String> environment, GoogleAccount.Finder credentials) {
    this.environment = environment;
    this.credentials = credentials;
  }

  Result run(String... arguments) {
    var out = new StringWriter();
    var err = new StringWriter();
    int status = SnowmeltCommand.execute(host(out, err, arguments), arguments);
    return new Result(status, out.toString(), err.toString());
  }

  Host host(Writer out, Writer err, String... arguments) {
    return new Host(
        environment,
        credentials,
        this,
        Launch.of(List.of("snowmelt"), arguments),
        directory,
        !typed.isEmpty(),
        new BufferedReader(new StringReader(typed)),
        new PrintWriter(out, true),
        new PrintWriter(err, true));
  }

  @Override
  public Duration elapsed() {
    return pauses.stream().reduce(Duration.ZERO, Duration::plus);
  }

  @Override
  public void sleep(Duration time) {
    pauses.add(time);
  }

  @Override
  public ExecutorService threads(int count) {
    return REAL.threads(count);
  }

  @Override
  public Timer repeat(Duration interval, Runnable task) {
    return REAL.repeat(interval, task);
  }
}
