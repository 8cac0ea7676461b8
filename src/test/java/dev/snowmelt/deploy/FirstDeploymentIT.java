package dev.snowmelt.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.deploy.Shell.Result;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The README's steps, from init to a run. */
class FirstDeploymentIT extends DeployScript {
  private static final String BUCKET = "gs://my-project-snowmelt-staging";
  private static final String PASSED = "200 {'transfer': 'erp', 'state': 'SUCCEEDED'}";

  private static final String BUCKET_REFUSED =
      """
      500 {'transfer': 'erp', 'state': 'FAILED', 'findings': [
        {'level': 'OK', 'subject': 'STORAGE_GCP_SERVICE_ACCOUNT', 'storageAccount': 'sf@sfc.iam.gserviceaccount.com'},
        {'level': 'ERROR', 'subject': 'trial', 'message': 'Refused.', 'bucketRefused': true}]}""";

  @BeforeEach
  void init() throws Exception {
    String words =
        "init erp --account a-b --database db --project my-project --region europe-west1";
    assertThat(script("snowmelt", words.split(" ", -1)).status()).isZero();
  }

  @Test
  void noValueIsCopiedByHand() throws Exception {
    answer("gcloud iam service-accounts describe " + ACCOUNT + " --format", "1234567890");
    functionAnswers(
        failed("ERROR", "sign-in", "Snowflake refused the sign-in."),
        BUCKET_REFUSED,
        BUCKET_REFUSED,
        BUCKET_REFUSED,
        PASSED);

    assertThat(script("deploy").output())
        .contains("refused the sign-in", "the file transfers/erp.sql")
        .endsWith(": deploy/deploy\n");
    assertThat(Files.readAllLines(dir.resolve("transfers/erp.sql")))
        .contains(
            "ALTER USER SNOWMELT_MY_PROJECT SET WORKLOAD_IDENTITY = (TYPE = GCP SUBJECT = '1234567890');");

    assertThat(script("deploy").output()).endsWith("deploy/snowmelt run erp\n");
    assertThat(
            call(
                "gcloud storage buckets add-iam-policy-binding "
                    + BUCKET
                    + " --member=serviceAccount:sf@sfc."))
        .contains("snowmelt_unload");

    assertThat(script("deploy").output()).doesNotContain("Checking erp");
    assertThat(script("snowmelt", "run", "erp").status()).isZero();
    assertThat(function.received).hasSize(6);
    assertThat(calls("sleep 30")).hasSize(3);
  }

  @Test
  void aFunctionThatCannotBeCalledFailsTheDeployment() throws Exception {
    functionAnswers("403 Forbidden");

    Result result = script("deploy");
    assertThat(result.status()).isEqualTo(1);
    assertThat(result.output())
        .contains("may not call it", "Not finished")
        .doesNotContain("Errors are expected");
  }

  @ParameterizedTest
  @CsvSource({
    "--location=EU, dataset_location",
    "--region=EU, give it as --location",
    "--transfers=.\\transfers, backslash"
  })
  void anOptionThatCannotWorkIsRefusedWithItsCause(String option, String cause) throws Exception {
    assertThat(script("deploy", option).output()).contains(cause);
    assertOnlyLooked();
  }

  @Test
  void theScriptReadsWhatIsRememberedAsTheCommandLineDoes() throws Exception {
    Files.writeString(
        dir.resolve("transfers/deployment.properties"),
        "\uFEFFproject = my-project \r\nregion: us-central1\r\n");

    assertThat(script("deploy", "--dry-run").output()).contains("--region=us-central1");
  }

  @Test
  void adviceStartsAsTheCommandDid() throws Exception {
    functionAnswers(
        "200 {'transfer': 'erp', 'notes': ['Now send: {\\'transfer\\': \\'erp\\'}'],"
            + " 'advice': [{'before': 'Now', 'request': {'transfer': 'erp'}}]}");

    assertThat(script("snowmelt", "plan", "erp", "--url", function.url()).output())
        .contains("\n  deploy/snowmelt run erp --url " + function.url() + "\n");
  }

  @Test
  void aScriptThatWouldTakeAnotherDeploymentsUserIsPointedOut() throws Exception {
    answer("gcloud iam service-accounts describe " + ACCOUNT + " --format", "111");
    assertThat(script("deploy").output()).doesNotContain("another deployment");

    answer("gcloud iam service-accounts describe " + ACCOUNT + " --format", "222");
    assertThat(script("deploy").output()).contains("erp.sql was written for another deployment");
  }

  @Test
  void theJarKnowsItsVersion() throws Exception {
    assertThat(script("snowmelt", "--version").output()).matches("snowmelt \\d+\\.\\d+\\.\\d+\n");
  }

  @Test
  void optionsAreRememberedUntilAProjectIsGiven() throws Exception {
    answer("gcloud storage buckets describe gs://my-project-second-transfers", "");
    script("deploy", "--name=second", "--network=vpc", "--subnet=egress");

    assertThat(script("deploy", "--dry-run").output())
        .containsPattern("functions deploy second .*--network=vpc");
    assertThat(deployed("--dry-run")).contains("functions deploy snowmelt").doesNotContain("vpc");
  }

  @Test
  void whatIsRememberedIsNeverRun() throws Exception {
    Path file = dir.resolve("transfers/deployment.properties");
    Files.writeString(
        file,
        Files.readString(file).replaceAll("location=.*", "")
            + "native=touch ran\nlocation=$(touch ran)\n");

    assertThat(script("deploy", "--dry-run").output()).contains("functions deploy");
    assertThat(dir.resolve("ran")).doesNotExist();
  }

  @Test
  void aStrangersBucketOfTheSameNameGetsNoRows() throws Exception {
    answer("gcloud storage buckets describe " + BUCKET, "");

    Result result = script("deploy");

    assertThat(result.status()).isEqualTo(1);
    assertThat(result.output()).contains("belongs to another project");
    assertThat(calls("gcloud storage rsync")).isEmpty();
  }

  private static String failed(String level, String subject, String message) {
    return "500 {'transfer': 'erp', 'state': 'FAILED', 'findings': [{'level': '%s', 'subject': '%s', 'message': '%s'}]}"
        .formatted(level, subject, message);
  }
}
