package dev.snowmelt.deploy;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.deploy.Shell.Result;
import dev.snowmelt.sandbox.core.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What the deploy script creates, changes and refuses. */
class DeployIT extends DeployScript {
  @Test
  void aFirstDeploymentCreatesEverything() throws Exception {
    transfer(
        "sales",
        "\"schedule\": \"every 15 minutes\", \"notificationPubsubTopic\": \"projects/my-project/topics/runs\"",
        "\"private_key_file\": \"/secrets/snowflake-key/value\"");
    Files.writeString(dir.resolve("transfers/key.p8"), "not for upload");
    answer("gcloud secrets describe snowflake-key", "");

    deployed("--snowflake-account", "sf@example.com", "--alert-email=me@example.com");

    assertThat(calls("gcloud iam service-accounts create")).hasSize(3);
    assertThat(calls("gcloud projects add-iam-policy-binding"))
        .extracting(call -> call.replaceAll(".*--role=(\\S+).*", "$1"))
        .containsExactly(
            "roles/run.builder",
            "roles/storage.objectViewer",
            "roles/bigquery.jobUser",
            "roles/datastore.user",
            "projects/my-project/roles/snowmelt_jobs");
    assertThat(call("gcloud iam roles create snowmelt_jobs")).contains("=bigquery.jobs.list");
    assertThat(calls("gcloud firestore fields ttls update expiresAt"))
        .extracting(call -> call.replaceAll(".*group=(\\S+).*--enable-ttl.*", "$1"))
        .containsExactly("runs", "requests");
    assertThat(call("gcloud secrets add-iam-policy-binding snowflake-key")).contains(ACCOUNT);
    assertThat(call("gcloud pubsub topics add-iam-policy-binding")).contains("pubsub.publisher");
    assertThat(calls("gcloud storage buckets create"))
        .hasSize(2)
        .allMatch(call -> call.contains("--public-access-prevention"));
    assertThat(calls("gcloud storage buckets add-iam-policy-binding gs://my-staging"))
        .anyMatch(call -> call.matches(".*sf@example.com --role=\\S+snowmelt_unload .*"));
    assertThat(Json.parse(file("lifecycle.json")).at("/rule/0/condition/matchesPrefix").toString())
        .isEqualTo("[\"sales/snowmelt/\"]");
    assertThat(call("gcloud functions deploy snowmelt"))
        .contains(
            "--gen2", "--no-allow-unauthenticated", "--timeout=1800s", "SNOWMELT_MAX_SECONDS=1740")
        .contains("--set-secrets=/secrets/snowflake-key/value=snowflake-key:latest");
    assertThat(dir.resolve("files/source").toFile().list()).containsExactly("snowmelt-runner.jar");
    assertThat(dir.resolve("files/transfers").toFile().list()).containsExactly("sales.json");
    assertThat(call("gcloud scheduler jobs create http snowmelt-sales"))
        .contains(
            "--schedule=*/15 * * * *",
            "--attempt-deadline=30m",
            "{\"transfer\": \"sales\", \"maxSeconds\": 870}")
        .contains("--uri=" + function.url(), "--oidc-token-audience=" + function.url());
    assertThat(function.received).isEmpty();
    assertThat(calls("curl"))
        .anyMatch(call -> call.matches(".*Channels --data .*me@example.com.*"));
    assertThat(call("gcloud scheduler jobs create http snowmelt_resume_sales"))
        .contains("--schedule=*/10 * * * *", "\"action\": \"resume\"");
    assertThat(calls("gcloud monitoring policies create")).hasSize(4);
    assertThat(file("missing-runs.yaml"))
        .contains("\"sales\"", "snowmelt_freshness")
        .doesNotContain("@");
    assertThat(file("stale-tables.yaml")).contains("jsonPayload.stale=true").doesNotContain("@");
    assertThat(file("over-budget.yaml"))
        .contains("its budget (snowmelt)", "jsonPayload.overBudget=true", "raise `monthly_budget`")
        .doesNotContain("@");
  }

  @Test
  void theWorkDatasetIsPrivateAndBesideItsDestination() throws Exception {
    transfer("sales", "\"schedule\": \"every 24 hours\"");
    answer(SHOW + " --dataset my-project:sales", "{\"location\":\"EU\"}");
    answer(SHOW + " --dataset my-project:sales_snowmelt", 2, "Not found");

    deployed();

    JsonNode work = Json.parse(call("curl").replaceAll(".*--data ", ""));
    assertThat(work.at("/datasetReference/datasetId").asText()).isEqualTo("sales_snowmelt");
    assertThat(work.path("location").asText()).isEqualTo("EU");
    assertThat(work.path("defaultTableExpirationMs").asLong()).isEqualTo(259_200_000);
    assertThat(work.path("access").toString())
        .isEqualTo("[{\"role\":\"OWNER\",\"userByEmail\":\"" + ACCOUNT + "\"}]");
    assertThat(calls("bq")).noneMatch(call -> call.contains(" mk "));
    assertThat(call("gcloud storage buckets create gs://my-staging")).contains("--location=EU");
  }

  @Test
  void aLaterDeploymentFollowsTheFilesAndLeavesWhatIsNotItsOwn() throws Exception {
    transfer("edited", "\"schedule\": \"5 3 * * 1\"");
    transfer("stopped", "\"disabled\": true");
    transfer("resumed", "\"schedule\": \"*/5 * * * *\"");
    for (String kind : List.of("iam service-accounts", "iam roles", "firestore databases")) {
      answer("gcloud " + kind + " describe", "");
    }
    answer("gcloud logging metrics describe", "");
    answer("gcloud storage buckets describe", "");
    answer("gcloud storage buckets list", "my-project-snowmelt-transfers\\nmy-staging");
    answer(SHOW, "{\"datasetReference\":{},\"access\":[{\"userByEmail\":\"" + ACCOUNT + "\"}]}");
    answer(
        "gcloud scheduler jobs list",
        String.join(
            "\\n",
            "snowmelt-edited\\tENABLED\\t" + MARK,
            "snowmelt-stopped\\tENABLED\\t" + MARK,
            "snowmelt-resumed\\tPAUSED\\t" + MARK,
            "snowmelt-removed\\tENABLED\\t" + MARK,
            "snowmelt_resume_edited\\tENABLED\\t" + MARK,
            "snowmelt_resume_resumed\\tENABLED\\t" + MARK,
            "snowmelt-two-sales\\tENABLED\\t" + MARK + "-two"));
    answer(
        "gcloud monitoring policies list",
        "Snowmelt run failed (snowmelt)\\tprojects/p/alertPolicies/1\\tchannel/a;channel/b\\n"
            + "Snowmelt runs stopped (snowmelt)\\tprojects/p/alertPolicies/2\\t");

    assertThat(deployed()).contains("were left as they are");

    assertThat(calls(""))
        .filteredOn(call -> call.matches("curl.*|.* (create|mk) .*"))
        .allMatch(call -> call.matches(".*(snowmelt_resume_stopped|stale-tables|over-budget).*"));
    assertThat(calls("gcloud storage buckets update gs://my-staging")).isEmpty();
    assertThat(calls("gcloud scheduler jobs"))
        .extracting(call -> call.replaceAll("gcloud scheduler jobs (.*?) --.*", "$1"))
        .containsExactly(
            "list",
            "delete snowmelt-removed",
            "update http snowmelt-edited",
            "resume snowmelt-resumed",
            "update http snowmelt-resumed",
            "pause snowmelt-stopped",
            "update http snowmelt_resume_edited",
            "update http snowmelt_resume_resumed",
            "create http snowmelt_resume_stopped");
    assertThat(calls("gcloud monitoring policies update")).hasSize(2);
    assertThat(file("failed-runs.yaml")).contains("notificationChannels: [channel/a,channel/b]");
    assertThat(file("stale-tables.yaml")).contains("notificationChannels: [channel/a,channel/b]");
    assertThat(file("over-budget.yaml")).contains("notificationChannels: [channel/a,channel/b]");
    assertThat(call("gcloud logging metrics delete")).endsWith("snowmelt_runs");
  }

  @Test
  void withNoTransfersLeftNothingIsWatchedForSilence() throws Exception {
    answer(
        "gcloud monitoring policies list",
        "Snowmelt runs stopped (snowmelt)\\tprojects/p/alertPolicies/2\\t");

    Files.writeString(dir.resolve("transfers/sales.yml"), "");

    assertThat(deployed()).contains("nothing is scheduled", "sales.yml is ignored");

    assertThat(call("gcloud monitoring policies delete")).endsWith("alertPolicies/2");
  }

  @Test
  void aDryRunOnlyLooks() throws Exception {
    transfer("sales", "\"disabled\": true");
    assertThat(deployed("--dry-run"))
        .contains("+ gcloud functions deploy", "+ gcloud scheduler jobs pause snowmelt-sales");
    assertOnlyLooked();
    assertThat(function.received).isEmpty();
    assertThat(dir.resolve("transfers").toFile().list()).containsExactly("sales.json");
  }

  @Test
  void anInvalidFileStopsItBeforeAnyChange() throws Exception {
    transfer("good", "\"disabled\": false");
    transfer("bad", "\"schedule\": \"now and then\"");
    assertThat(refused()).contains("bad.json", "schedule");
  }

  @Test
  void aRegionWithoutSchedulerStopsItBeforeAnythingIsCreated() throws Exception {
    transfer("sales", "\"disabled\": false");

    Result result = deploy("--region", "europe-west10");

    assertThat(result.status()).isEqualTo(1);
    assertThat(result.output()).contains("not run in europe-west10", "europe-west1 us-central1");
    assertThat(calls(""))
        .allMatch(call -> call.matches("gcloud (services|scheduler locations) .*"));
  }

  @Test
  void everyProblemWithSecretsIsReportedTogether() throws Exception {
    transfer("inline", "\"disabled\": false", "\"passWord\":\n\"hunter2\"");
    Path inline = dir.resolve("transfers/inline.json");
    Files.writeString(inline, Files.readString(inline), UTF_16);
    transfer("missing", "\"disabled\": false", "\"token_file\": \"/secrets/absent/value\"");
    transfer("odd", "\"disabled\": false", "\"password_file\": \"/tmp/password\"");

    assertThat(refused())
        .contains("inline.json holds a secret", "gcloud secrets create absent", "/tmp/password")
        .doesNotContain("hunter2");
  }

  @Test
  void aNativeExecutableIsDeployedOnlyOnceItPassesTheSmokeTest() throws Exception {
    transfer("sales", "\"disabled\": false");
    String executable = Shell.writeScript(dir.resolve("runner"), "#!/bin/sh").toString();

    Shell.writeScript(dir.resolve("deploy/smoke-test"), "#!/bin/sh\nexit 1");
    assertThat(refused("--executable", executable)).contains("failed its smoke test");

    Shell.writeScript(dir.resolve("deploy/smoke-test"), "#!/bin/sh\necho tested $1");
    assertThat(deployed("--executable", executable)).contains("tested " + executable);
    assertThat(call("gcloud run deploy snowmelt-native")).contains("--no-allow-unauthenticated");
    assertThat(calls("gcloud functions")).isEmpty();
    assertThat(dir.resolve("files/source").toFile().list())
        .containsExactlyInAnyOrder("Dockerfile", "snowmelt-runner");
  }

  @Test
  void aFailedChangeEndsTheDeployment() throws Exception {
    transfer("sales", "\"disabled\": false");
    answer("gcloud functions deploy", 1, "");
    assertThat(deploy().status()).isEqualTo(1);
    assertThat(calls("gcloud scheduler jobs")).isEmpty();
  }

  @Test
  void aDomainRestrictionIsExplainedAndTheDeploymentFinishes() throws Exception {
    transfer("sales", "\"disabled\": false");
    refuseSnowflake("One or more users named in the policy do not belong to a permitted customer.");

    assertThat(deployed("--snowflake-account", "sf@example.com"))
        .contains("Deployed at", "refused sf@example.com", "iam.allowedPolicyMemberDomains");
    assertThat(calls("gcloud scheduler jobs create")).hasSize(2);
  }

  @Test
  void anyOtherRefusalOfSnowflakesAccountEndsTheDeployment() throws Exception {
    transfer("sales", "\"disabled\": false");
    refuseSnowflake("Service account sf@example.com does not exist.");

    Result result = deploy("--snowflake-account", "sf@example.com");

    assertThat(result.status()).isEqualTo(1);
    assertThat(result.output()).contains("does not exist");
  }

  @Test
  void thePrintedStatementsNameTheUsersOfTheFiles() throws Exception {
    for (var user : Map.of("a", "loader", "b", "etl@example.com").entrySet()) {
      transfer(user.getKey(), "\"disabled\": false");
      Path file = dir.resolve("transfers/" + user.getKey() + ".json");
      Files.writeString(file, Files.readString(file).replaceFirst("SNOWMELT", user.getValue()));
    }

    assertThat(deployed("--dry-run"))
        .contains("ALTER USER LOADER SET", "ALTER USER \"etl@example.com\" SET")
        .doesNotContain("ALTER USER SNOWMELT");
  }

  private void refuseSnowflake(String error) throws IOException {
    answer(
        "gcloud storage buckets add-iam-policy-binding gs://my-staging --member=serviceAccount:sf@",
        1,
        error);
  }
}
