package dev.snowmelt.packaged;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.snowmelt.sandbox.FunctionProcess;
import dev.snowmelt.sandbox.Sandbox;
import dev.snowmelt.sandbox.client.FunctionClient;
import dev.snowmelt.sandbox.client.Response;
import dev.snowmelt.sandbox.core.Buckets;
import dev.snowmelt.sandbox.core.Json;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PKCS8Generator;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.openssl.jcajce.JceOpenSSLPKCS8EncryptorBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The deployed jar, away from the checkout, on every path that needs a library of its own. */
@Timeout(180)
class JarIT {
  private static final String TOPIC = "projects/sandbox/topics/runs";
  private static final Map<String, String> PLAN = Map.of("transfer", "sales", "action", "plan");

  @TempDir Path dir;

  @ParameterizedTest
  @ValueSource(strings = {"2.0.0", "1.4.1"})
  void runsUnderGooglesInvoker(String invoker) throws Exception {
    var standard = FunctionProcess.Options.standard();
    var options =
        standard
            .withJar(Files.copy(standard.jar(), dir.resolve("copy.jar")))
            .withInvoker(invoker)
            // A deployed driver tries to load its optional native library.
            .withEnvironment(
                Map.of(
                    "SNOWMELT_TRANSFERS",
                    "gs://files/transfers/",
                    "SNOWFLAKE_DISABLE_MINICORE",
                    "false"));
    try (Sandbox sandbox = Sandbox.start(dir.resolve("sandbox"));
        FunctionProcess function = FunctionProcess.start(sandbox, options)) {
      transfersAndNotifies(sandbox, function.client());
      signsInEachWay(sandbox, function.client());
      assertThat(function.client().page("/transfers/sales").body())
          .contains("<html", "ORDERS", "5 3 * * 1");

      List<String> log = Files.readAllLines(function.log());
      assertThat(log)
          .noneMatch(
              line -> line.matches(".*(NoClassDefFound|ClassNotFound|Exception|net.snowflake).*"));
      assertThat(log.stream().filter(line -> line.contains("runId")))
          .hasSizeGreaterThanOrEqualTo(4)
          .allMatch(line -> Json.parse(line).hasNonNull("severity"));
    }
  }

  @Test
  void aWrongEnvironmentStopsTheStartAndSaysAllThatIsWrong() throws Exception {
    var options =
        FunctionProcess.Options.standard()
            .withEnvironment(Map.of("SNOWMELT_TRANSFERS", "", "SNOWMELT_MAX_SECONDS", "soon"));
    try (Sandbox sandbox = Sandbox.start(dir)) {
      assertThatThrownBy(() -> FunctionProcess.start(sandbox, options))
          .hasMessageContaining("did not start");

      assertThat(sandbox.dir().resolve("function.log"))
          .content()
          .contains("start_failed", "Set SNOWMELT_TRANSFERS", "SNOWMELT_MAX_SECONDS is")
          .doesNotContain("Exception");
    }
  }

  @Test
  void theCommandLineRunsATransferInItsOwnProcess() throws Exception {
    try (Sandbox sandbox = Sandbox.start(dir)) {
      sandbox.bigQueryClient().createDataset("sales", "US");
      sandbox
          .snowflake()
          .execute("CREATE DATABASE db", "CREATE TABLE db.public.t AS SELECT 1 AS id");
      sandbox.writeTransfer("sales", "sales", Map.of("database", "DB", "schema", "PUBLIC"));
      String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
      String jar = FunctionProcess.Options.standard().jar().toAbsolutePath().toString();
      var command =
          new ProcessBuilder(java, "-jar", jar, "run", "sales", "--json").directory(dir.toFile());
      command.environment().keySet().retainAll(List.of("PATH", "JAVA_HOME"));
      command.environment().putAll(sandbox.functionEnvironment());
      Path progress = dir.resolve("stderr");
      Process process = command.redirectError(progress.toFile()).start();

      String printed = new String(process.getInputStream().readAllBytes(), UTF_8);

      assertThat(process.waitFor()).as(printed + Files.readString(progress)).isZero();
      assertThat(printed).hasLineCount(1).contains("SUCCEEDED");
      assertThat(Files.readAllLines(progress))
          .isNotEmpty()
          .allMatch(line -> line.matches("(Waiting|In progress).*"));
      assertThat(sandbox.bigQueryClient().rows("sales", "T").lines()).containsExactly("1");
    }
  }

  private static void transfersAndNotifies(Sandbox sandbox, FunctionClient function) {
    sandbox.buckets().create("files", "US");
    sandbox.pubSub().createTopic(TOPIC);
    sandbox.bigQueryClient().createDataset("sales", "US");
    // These columns are listed first, and push those of ORDERS into a chunk of the result.
    String many = IntStream.range(0, 2100).mapToObj(n -> "c" + n + " INT").collect(joining(", "));
    sandbox
        .snowflake()
        .execute(
            "CREATE DATABASE db",
            "USE SCHEMA db.public",
            "CREATE TABLE broad(" + many + ")",
            "CREATE TABLE orders(id INT PRIMARY KEY, v VARCHAR) CHANGE_TRACKING = TRUE",
            "INSERT INTO orders VALUES (1, 'a'), (2, 'b')");
    var chunks = new AtomicInteger();
    sandbox.traffic().before(call -> chunks.addAndGet(call.path().contains("/chunks/") ? 1 : 0));
    configure(sandbox, Map.of());

    assertThat(mode(function.run("sales"))).isEqualTo("FULL");
    sandbox
        .snowflake()
        .execute("UPDATE orders SET v = 'c' WHERE id = 1", "DELETE FROM orders WHERE id = 2");
    assertThat(mode(function.run("sales"))).isEqualTo("INCREMENTAL");

    assertThat(sandbox.bigQueryClient().rows("sales", "ORDERS").lines()).containsExactly("1|c");
    assertThat(chunks).hasValue(2);
    assertThat(sandbox.buckets().list(Buckets.STAGING, "")).isEmpty();
    assertThat(sandbox.pubSub().messages(TOPIC))
        .hasSize(2)
        .allMatch(message -> message.data().contains("SUCCEEDED"));
  }

  private static void signsInEachWay(Sandbox sandbox, FunctionClient function) throws Exception {
    var account = sandbox.snowflake();
    for (Map<String, String> way :
        List.of(
            Map.of(
                "private_key",
                encrypted(account.privateKeyPem()),
                "private_key_passphrase",
                "sesame"),
            Map.of(
                "auth_mechanism",
                "PASSWORD",
                "private_key",
                "",
                "password",
                account.servicePassword()),
            Map.of(
                "auth_mechanism",
                "ACCESS_TOKEN",
                "private_key",
                "",
                "token",
                account.accessToken()))) {
      configure(sandbox, way);
      assertThat(mode(function.call(PLAN))).isEqualTo("UNCHANGED");
    }
    configure(
        sandbox, Map.of("auth_mechanism", "PASSWORD", "private_key", "", "password", "wrong"));
    assertThat(function.call(PLAN).body()).contains("SIGN_IN_FAILED");
  }

  private static void configure(Sandbox sandbox, Map<String, String> signIn) {
    Map<String, Object> params = sandbox.params();
    params.putAll(
        Map.of(
            "database",
            "DB",
            "schema",
            "PUBLIC",
            "table_name_patterns",
            "orders",
            "ingestion_mode",
            "INCREMENTAL",
            "write_mode",
            "UPSERT"));
    params.putAll(signIn);
    String file =
        Json.write(
            Map.of(
                "destinationDatasetId",
                "sales",
                "schedule",
                "5 3 * * 1",
                "notificationPubsubTopic",
                TOPIC,
                "params",
                params));
    sandbox.buckets().put("files", "transfers/sales.json", file.getBytes(UTF_8));
  }

  private static String mode(Response response) {
    assertThat(response.status()).as(response.body()).isEqualTo(200);
    return response.table("ORDERS").path("mode").asText();
  }

  private static String encrypted(String pem) throws Exception {
    byte[] der = Base64.getMimeDecoder().decode(pem.replaceAll("-----[A-Z ]+-----", ""));
    PrivateKey key = KeyFactory.getInstance("RSA").generatePrivate(new PKCS8EncodedKeySpec(der));
    var encryptor =
        new JceOpenSSLPKCS8EncryptorBuilder(PKCS8Generator.AES_256_CBC)
            .setProvider(new BouncyCastleProvider())
            .setPassword("sesame".toCharArray())
            .build();
    var text = new StringWriter();
    try (var writer = new JcaPEMWriter(text)) {
      writer.writeObject(new JcaPKCS8Generator(key, encryptor));
    }
    return text.toString();
  }
}
