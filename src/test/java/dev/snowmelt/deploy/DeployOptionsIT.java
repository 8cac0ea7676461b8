package dev.snowmelt.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Repeated deployments, other projects, networks and Cloud Build. */
class DeployOptionsIT extends DeployScript {
  private static final String SIGN_IN = "\"auth_mechanism\": \"WORKLOAD_IDENTITY\"";

  @Test
  void aChangeOfTransferFilesAloneDoesNotRedeploy() throws Exception {
    transfer("sales", "\"disabled\": false");
    deployed();
    List<String> labels = calls("gcloud storage buckets update gs://my-project-snowmelt-transfers");
    answer(
        "gcloud storage buckets describe gs://my-project-snowmelt-transfers",
        labels.get(labels.size() - 1).replaceAll(".*=", ""));

    transfer("more", "\"schedule\": \"every 45 minutes\"");
    assertThat(deployed()).contains("not deployed again");
    assertThat(calls("gcloud functions deploy")).hasSize(1);
    assertThat(calls("gcloud storage rsync")).hasSize(2);

    assertThat(deployed("--redeploy", "--dry-run")).contains("+ gcloud functions deploy");
    transfer("more", "\"disabled\": false", "\"token_file\": \"/secrets/new/value\"");
    answer("gcloud secrets describe new", "");
    assertThat(deployed("--dry-run")).contains("+ gcloud functions deploy");
  }

  @Test
  void aFailedDeploymentIsNotRecordedAsDone() throws Exception {
    transfer("sales", "\"disabled\": false");
    answer("gcloud functions deploy", 1, "");

    assertThat(deploy().status()).isEqualTo(1);

    assertThat(call("gcloud storage buckets update gs://my-project-snowmelt-transfers"))
        .endsWith("=unfinished");
  }

  @Test
  void aDatasetInAnotherProjectGetsARoleOfThatProject() throws Exception {
    transfer(
        "sales", "\"disabled\": false", SIGN_IN + ", \"destination_project\": \"other-project\"");

    deployed();

    assertThat(call("gcloud iam roles create snowmelt_destination"))
        .contains("--project=other-project");
    assertThat(calls("bq"))
        .anyMatch(call -> call.endsWith("mk --dataset other-project:sales"))
        .anyMatch(
            call ->
                call.contains(
                    "`projects/other-project/roles/snowmelt_destination` ON SCHEMA `other-project.sales`"));
    assertThat(call("curl")).contains("projects/my-project/datasets", "sales_snowmelt");
    assertThat(calls("gcloud projects add-iam-policy-binding other-project")).isEmpty();
  }

  @Test
  void theFunctionMayCreateTheDatasetsOfSchemasAndReadItsSalt() throws Exception {
    transfer(
        "all",
        "\"disabled\": false",
        SIGN_IN
            + ", \"destination_project\": \"other-project\", \"dataset_location\": \"EU\","
            + " \"hash_columns\": [\"*.EMAIL\"], \"hash_salt_file\": \"/secrets/salt/value\"");
    Path file = dir.resolve("transfers/all.json");
    Files.writeString(
        file,
        Files.readString(file)
            .replace("\"sales\"", "\"raw_{schema}\"")
            .replace("\"schema\": \"PUBLIC\"", "\"schema_name_patterns\": \".*\""));
    answer("gcloud secrets describe salt", "");

    deployed();

    assertThat(call("gcloud iam roles create snowmelt_datasets"))
        .contains("--project=other-project")
        .endsWith("--permissions=bigquery.datasets.create,bigquery.datasets.get");
    assertThat(call("gcloud projects add-iam-policy-binding other-project"))
        .contains(ACCOUNT, "projects/other-project/roles/snowmelt_datasets");
    assertThat(calls("bq"))
        .allMatch(call -> call.endsWith("show --dataset my-project:snowmelt_all"));
    assertThat(call("curl")).contains("snowmelt_all", "\"location\": \"EU\"");
    assertThat(call("gcloud storage buckets create gs://my-staging")).contains("--location=EU");
    assertThat(call("gcloud functions deploy")).contains("/secrets/salt/value=salt:latest");
    assertThat(call("gcloud secrets add-iam-policy-binding salt")).contains(ACCOUNT);
  }

  @Test
  void aNetworkCarriesAllTrafficAndNeedsItsSubnet() throws Exception {
    transfer("sales", "\"disabled\": false");
    assertThat(refused("--network", "vpc")).contains("go together");

    deployed("--network", "vpc", "--subnet", "egress");

    assertThat(call("gcloud functions deploy"))
        .contains(
            "--network=vpc --subnet=egress --direct-vpc-egress=all",
            "SNOWMELT_NETWORK_WAIT_SECONDS");
  }

  @Test
  void theNativeExecutableIsBuiltInCloudBuildFromAnyMachine() throws Exception {
    transfer("sales", "\"disabled\": false");
    answer("uname", "Darwin arm64");
    for (String file :
        List.of("pom.xml", "mvnw", ".mvn/jvm.config", "src/main/a", "src/server/b", "key.p8")) {
      Shell.writeScript(dir.resolve(file), "");
    }
    answer("gcloud builds submit", 1, "");
    assertThat(deploy("--native").output()).contains("was not built");
    assertThat(calls("gcloud run deploy")).isEmpty();

    answer("gcloud builds submit", "");
    deployed("--native", "--network=vpc", "--subnet=egress");

    assertThat(dir.resolve("files/sources").toFile().list())
        .containsExactlyInAnyOrder("pom.xml", "mvnw", ".mvn", "src", "deploy");
    assertThat(calls("gcloud builds submit")).allMatch(call -> call.contains("--region=global"));
    assertThat(call("gcloud storage cp"))
        .matches(
            ".* gs://my-project-snowmelt-builds/\\w+/snowmelt-runner .*/source/snowmelt-runner");
    assertThat(call("gcloud run deploy snowmelt-native")).contains("--vpc-egress=all-traffic");
  }
}
