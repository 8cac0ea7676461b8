package dev.snowmelt.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.auth.oauth2.ServiceAccountCredentials;
import com.google.common.net.HostAndPort;
import dev.snowmelt.Stack;
import dev.snowmelt.firestore.FirestoreStateStore;
import dev.snowmelt.spi.Platform;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import org.junit.jupiter.api.Test;

class WiringTest {
  @Test
  void everyProblemOfTheEnvironmentIsReportedTogether() {
    Settings settings =
        Settings.of(
            Map.of(
                "GOOGLE_CLOUD_PROJECT", "p",
                "SNOWMELT_TRANSFERS", "gs://",
                "SNOWMELT_MAX_SECONDS", "0",
                "SNOWMELT_BIGQUERY_URL", "localhost",
                "FIRESTORE_EMULATOR_HOST", "localhost:port"));

    assertThatThrownBy(
            () ->
                Wiring.of(
                    settings,
                    () -> {
                      throw new IOException("None were found.");
                    }))
        .hasMessageContainingAll(
            "SNOWMELT_TRANSFERS is",
            "SNOWMELT_MAX_SECONDS is",
            "SNOWMELT_BIGQUERY_URL is",
            "FIRESTORE_EMULATOR_HOST is",
            "None were found.");
  }

  @Test
  void theLongestCallComesFromTheEnvironment() throws IOException {
    Stack stack = Stack.shared();
    Map<String, String> environment = new HashMap<>(stack.sandbox().functionEnvironment());
    environment.put("SNOWMELT_MAX_SECONDS", "500");
    try (InputStream key =
        Files.newInputStream(Path.of(environment.get("GOOGLE_APPLICATION_CREDENTIALS")))) {
      Wiring wiring =
          Wiring.of(Settings.of(environment), () -> ServiceAccountCredentials.fromStream(key));
      ((FirestoreStateStore) wiring.services().stateStore()).close();

      assertThat(wiring.application().longestCall()).hasSeconds(500);
      assertThat(stack.wiring().longestCall()).hasSeconds(1740);
    }
  }

  @Test
  void theStartWaitsForTheNetworkOnlyUpToTheLimit() throws IOException {
    var time = new SkippedTime();
    HostAndPort address;
    try (var listening = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      address =
          HostAndPort.fromParts(
              listening.getInetAddress().getHostAddress(), listening.getLocalPort());
      NetworkWait.untilReachable(address, Duration.ofSeconds(5), time);
      assertThat(time.elapsed()).isZero();
    }

    NetworkWait.untilReachable(address, Duration.ofSeconds(5), time);
    assertThat(time.elapsed()).hasSeconds(5);
  }

  private static final class SkippedTime implements Platform {
    @Override
    public Timer repeat(Duration interval, Runnable task) {
      return REAL.repeat(interval, task);
    }

    private Duration elapsed = Duration.ZERO;

    @Override
    public Duration elapsed() {
      return elapsed;
    }

    @Override
    public void sleep(Duration time) {
      elapsed = elapsed.plus(time);
    }

    @Override
    public ExecutorService threads(int count) {
      return REAL.threads(count);
    }
  }
}
