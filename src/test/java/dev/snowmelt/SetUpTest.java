package dev.snowmelt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.sandbox.core.Counter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PKCS8Generator;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.openssl.jcajce.JceOpenSSLPKCS8EncryptorBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Signing in, and what a run, a plan and a check say about a wrong set-up. */
class SetUpTest extends Scenario {
  @Test
  void eachSecretSignsInHoweverItIsWritten(@TempDir Path mounted) throws Exception {
    String pem = sandbox.snowflake().privateKeyPem();
    Path token =
        Files.writeString(mounted.resolve("token"), sandbox.snowflake().accessToken() + "\n");
    source("CREATE TABLE t(id INT)");
    List<List<Object>> ways =
        List.of(
            List.of("private_key", pem.replace("\n", " ")),
            List.of("private_key", pem.replace("\n", "\\n")),
            List.of(
                "private_key",
                encrypted(pem, "open sesame"),
                "private_key_passphrase",
                "open sesame"),
            List.of(
                "auth_mechanism", "PASSWORD", "password", sandbox.snowflake().servicePassword()),
            List.of("auth_mechanism", "", "private_key", "", "token_file", token.toString()));

    for (List<Object> way : ways) {
      configure(way.toArray());
      run("action", "plan").moved("T", "FULL FIRST_RUN");
    }
    configure(
        "private_key", encrypted(pem, "open sesame"), "private_key_passphrase", "open barley");
    call().refused(400, "INVALID_CONFIG", "private_key_passphrase");
  }

  /** As Snowflake's own recipe does it. */
  private static String encrypted(String pem, String passphrase) throws Exception {
    byte[] der = Base64.getMimeDecoder().decode(pem.replaceAll("-----[A-Z ]+-----", ""));
    PrivateKey key = KeyFactory.getInstance("RSA").generatePrivate(new PKCS8EncodedKeySpec(der));
    var encryptor =
        new JceOpenSSLPKCS8EncryptorBuilder(PKCS8Generator.DES3_CBC)
            .setProvider(new BouncyCastleProvider())
            .setPassword(passphrase.toCharArray())
            .build();
    var text = new StringWriter();
    try (var writer = new JcaPEMWriter(text)) {
      writer.writeObject(new JcaPKCS8Generator(key, encryptor));
    }
    return text.toString();
  }

  @Test
  void aWrongSetUpGetsItsCauseAndFixAndChangesNothing() throws Exception {
    source("CREATE TABLE t(id INT)", "INSERT INTO t VALUES (1)");
    byte[] stranger =
        KeyPairGenerator.getInstance("RSA").generateKeyPair().getPrivate().getEncoded();

    configure("private_key", Base64.getEncoder().encodeToString(stranger));
    call().refused(500, "SIGN_IN_FAILED", "RSA_PUBLIC_KEY");
    configure("auth_mechanism", "PASSWORD", "password", "not it");
    call().refused(500, "SIGN_IN_FAILED", "password");
    configure("role", "NOBODY");
    call().refused(500, "SIGN_IN_FAILED", "GRANT ROLE \"NOBODY\"");
    configure("schema", "NOWHERE");
    call().refused(500, "NOT_FOUND", "GRANT USAGE ON SCHEMA \"MY_DB\".\"NOWHERE\"");
    configure("warehouse", "NONE");
    call().failed("T", "WAREHOUSE_UNAVAILABLE", "GRANT USAGE ON WAREHOUSE \"NONE\"");
    configure("storage_integration_object_name", "NONE");
    call().failed("T", "NOT_FOUND", "GRANT USAGE ON INTEGRATION \"NONE\"");
    configure();
    call("tables", List.of("TT"), "full", true).refused(400, "BAD_REQUEST", "Did you mean T?");
    var denied = sandbox.bigQuery().faults().denyDataset(id);
    try (denied) {
      call().refused(500, "PERMISSION_DENIED", "roles/bigquery");
    }
    sandbox.writeTransfer(id, "nowhere", Map.of("database", "MY_DB", "schema", id));
    call().refused(500, "NOT_FOUND", "bq mk");

    assertThat(bigQuery.tableIds(id)).isEmpty();
  }

  @Test
  void aRefusedCallLeavesNoRequestBehindAndAMistypedOneIsNoRun() {
    start();
    call("tables", List.of("typo")).is(400);
    assertThat(request("GET", "/transfers/" + id, "", Map.of()).body()).doesNotContain("FAILED");
    configure("exclude_columns", List.of("TYPO.X"));
    call("full", true).is(400);
    configure("role", "NOBODY");
    call("full", true).is(500);
    configure();

    run().moved("T", "UNCHANGED");
  }

  @Test
  void failuresThatCostNothingCauseNoWait() {
    start();
    source("INSERT INTO t VALUES (3, 'c')");
    for (int i = 0; i < 3; i++) {
      sandbox
          .snowflake()
          .failNext("COPY INTO", 606, "No active warehouse selected in the current session.");
      call().failed("T", "WAREHOUSE_UNAVAILABLE");
    }
    sandbox.snowflake().failNext("LAST_CHANGE_COMMIT_TIME", 2, "Unsupported feature.");

    run().moved("T", "INCREMENTAL");
  }

  @Test
  void aNamedStageServesInPlaceOfTheIntegration() {
    source(
        "CREATE STAGE \"my stage\" URL = 'gcs://sandbox-staging/named/' STORAGE_INTEGRATION = GCS_INT");
    start(
        "stage",
        "\"my stage\"",
        "storage_integration_object_name",
        "",
        "staging_gcs_uri",
        "gs://sandbox-staging/named");
    assertThat(rows("T")).hasSize(2);

    configure("stage", "\"my stage\"");
    assertThat(findings(call("action", "check").is(500), "ERROR"))
        .singleElement()
        .asString()
        .contains("ALTER STAGE");
  }

  @Test
  void aPlanCostsAndChangesNothing() {
    source(
        "CREATE TABLE idle(id INT) CHANGE_TRACKING = TRUE",
        "CREATE TABLE altered(id INT) CHANGE_TRACKING = TRUE");
    start();
    source("CREATE OR REPLACE TABLE t(id INT)", "ALTER TABLE altered ADD COLUMN w INT");
    var stored = sandbox.firestore().documents("snowmelt_transfers/" + id + "/");
    long spent =
        sandbox.traffic().total(Counter.WAREHOUSE_STATEMENTS)
            + sandbox.traffic().total(Counter.BIGQUERY_JOBS);

    Answer plan = call("action", "plan");
    run("action", "plan", "full", true).moved("IDLE", "FULL REQUESTED");

    plan.moved("T", "FULL TABLE_REPLACED");
    plan.moved("IDLE", "UNCHANGED");
    plan.failed("ALTERED", "SCHEMA_CHANGED");
    assertThat(
            sandbox.traffic().total(Counter.WAREHOUSE_STATEMENTS)
                + sandbox.traffic().total(Counter.BIGQUERY_JOBS))
        .isEqualTo(spent);
    assertThat(sandbox.firestore().documents("snowmelt_transfers/" + id + "/"))
        .isNotEmpty()
        .isEqualTo(stored);
  }

  @Test
  void aCheckTriesTheWholePathAndLeavesNothing() {
    source("CREATE TABLE t(id INT) CHANGE_TRACKING = TRUE", "INSERT INTO t VALUES (1)");
    configure("write_mode", "MIRROR");
    extend("'schedule': 'every 15 minutes'");

    Answer answer = run("action", "check");

    assertThat(findings(answer, "OK")).hasSize(15).anyMatch(finding -> finding.contains("CHANGES"));
    assertThat(answer.findings("OK")).contains("STORAGE_GCP_SERVICE_ACCOUNT: snowflake@sandbox.");
    assertThat(findings(answer, "WARNING"))
        .singleElement()
        .asString()
        .contains("bucket is in US and the dataset in EU");
    assertThat(bigQuery.tableIds(id)).isEmpty();
    assertThat(bigQuery.tableIds(id + "_snowmelt")).isEmpty();
    assertThat(sandbox.buckets().list("sandbox-staging", "snowmelt/" + id + "/")).isEmpty();
  }

  @Test
  void aCheckReportsEveryProblemAtOnceWithItsFix() {
    start();
    destination(
        "CREATE ROW ACCESS POLICY some_rows ON DS.T GRANT TO ('allAuthenticatedUsers') FILTER USING (ID = 1)");
    source("CREATE TABLE untracked(id INT)", "CREATE TABLE keyless(id INT) CHANGE_TRACKING = TRUE");
    bigQuery.createDataset(id + "_us", "US");
    configure(
        "warehouse",
        "NONE",
        "staging_gcs_uri",
        "gs://no-such-bucket/",
        "work_dataset",
        id + "_us",
        "custom_schema_file_path",
        schemaFile(
            "{'originalName': 'KEYLESS', 'writeMode': 'UPSERT'}", "{'originalName': 'UNTRACKD'}"));
    extend("'schedule': 'every 26 hours'");

    Answer answer = call("action", "check").is(500);

    assertThat(String.join("\n", findings(answer, "ERROR")))
        .contains(
            "GRANT USAGE ON WAREHOUSE",
            "SET STORAGE_ALLOWED_LOCATIONS = ('gcs://",
            "/', 'gcs://no-such-bucket/",
            "gcloud storage buckets create gs://no-such-bucket",
            "is in US, but the destination",
            "KEYLESS declares no primary key",
            "names the table UNTRACKD",
            "FILTER USING (TRUE)");
    assertThat(String.join("\n", findings(answer, "WARNING")))
        .contains(
            "\"UNTRACKED\" SET CHANGE_TRACKING = TRUE;",
            "SET DATA_RETENTION_TIME_IN_DAYS = 2;",
            "declares the primary key [ID]");
  }

  @Test
  void aCheckGoesOnPastARefusedSignIn() {
    sandbox.writeTransfer(
        id, "nowhere", Map.of("database", "MY_DB", "schema", id, "username", "NOBODY"));

    assertThat(String.join("\n", findings(call("action", "check").is(500), "ERROR")))
        .contains("refused the sign-in", "bq mk");
  }

  private static List<String> findings(Answer answer, String level) {
    return answer
        .body()
        .path("findings")
        .valueStream()
        .filter(finding -> finding.path("level").asText().equals(level))
        .map(finding -> finding.path("message").asText() + " " + finding.path("fix").asText())
        .toList();
  }
}
