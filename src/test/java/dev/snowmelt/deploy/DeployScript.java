package dev.snowmelt.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.cli.ScriptedServer;
import dev.snowmelt.deploy.Shell.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs deploy/deploy with the built jar, and with recorders in place of gcloud, bq, curl and sleep.
 */
abstract class DeployScript {
  static final String ACCOUNT = "snowmelt@my-project.iam.gserviceaccount.com";
  static final String MARK = "Managed by the Snowmelt deployment snowmelt";
  static final String SHOW = "bq --project_id=my-project --headless --format=json show";

  @TempDir Path dir;

  ScriptedServer function;
  private Shell shell;

  @BeforeEach
  void installRecorders() throws Exception {
    shell = new Shell(dir.resolve("bin"));
    for (String command : List.of("gcloud", "bq", "curl", "uname", "sleep")) {
      shell.install(command, Files.readString(Path.of("src/test/resources/deploy/recorder")));
    }
    for (String folder : List.of("transfers", "files", "tmp")) {
      Files.createDirectory(dir.resolve(folder));
    }
    Files.createFile(dir.resolve("calls"));
    Files.createFile(dir.resolve("answers"));
    shell.run(Map.of(), List.of("cp", "-R", "deploy", dir.toString()));
    answer("gcloud scheduler locations list", "europe-west1\\nus-central1");
    functionAnswers("200 {'transfer': 's', 'state': 'SUCCEEDED'}");
    answer("gcloud storage buckets describe gs://my-project-snowmelt-transfers", "");
    answer("uname", "Linux x86_64");
  }

  @AfterEach
  void stopFunction() {
    if (function != null) {
      function.close();
    }
  }

  /** Puts the deployed function at a new address, where it gives these replies in turn. */
  void functionAnswers(String... replies) throws IOException {
    stopFunction();
    function = new ScriptedServer(replies);
    answer("gcloud run services describe", function.url());
  }

  void transfer(String id, String fields) throws IOException {
    transfer(id, fields, "\"auth_mechanism\": \"WORKLOAD_IDENTITY\"");
  }

  void transfer(String id, String fields, String signIn) throws IOException {
    Files.writeString(
        dir.resolve("transfers/" + id + ".json"),
        """
        {"destinationDatasetId": "sales", %s, "params": {%s,
          "account_identifier": "myorg-myaccount", "username": "SNOWMELT", "warehouse": "SNOWMELT",
          "database": "MY_DB", "schema": "PUBLIC", "storage_integration_object_name": "SNOWMELT_GCS",
          "staging_gcs_uri": "gs://my-staging/sales/"}}
        """
            .formatted(fields, signIn));
  }

  void answer(String prefix, String output) throws IOException {
    answer(prefix, 0, output);
  }

  /** A later answer overrides an earlier one. */
  void answer(String prefix, int status, String output) throws IOException {
    Path answers = dir.resolve("answers");
    Files.writeString(
        answers, prefix + "\t" + status + "\t" + output + "\n" + Files.readString(answers));
  }

  Result deploy(String... options) throws Exception {
    List<String> words = new ArrayList<>(List.of("--project=my-project", "--region=europe-west1"));
    words.addAll(List.of("--transfers", dir.resolve("transfers").toString()));
    words.addAll(List.of(options));
    return script("deploy", words.toArray(String[]::new));
  }

  /** Runs a script of deploy/ from the test's folder. */
  Result script(String name, String... words) throws Exception {
    String jar = Path.of("target/deployment/snowmelt-runner.jar").toAbsolutePath().toString();
    List<String> command =
        new ArrayList<>(
            List.of("sh", "-c", "cd \"$RECORDING\" && exec \"$0\" \"$@\"", "deploy/" + name));
    command.addAll(List.of(words));
    command.addAll(name.equals("deploy") ? List.of("--jar", jar) : List.of());
    return shell.run(
        Map.of(
            "RECORDING",
            dir.toString(),
            "TMPDIR",
            dir.resolve("tmp").toString(),
            "SNOWMELT_JAR",
            jar),
        command);
  }

  String deployed(String... options) throws Exception {
    Result result = deploy(options);
    assertThat(result.status()).as(result.output()).isZero();
    return result.output();
  }

  String refused(String... options) throws Exception {
    Result result = deploy(options);
    assertThat(result.status()).as(result.output()).isEqualTo(1);
    assertOnlyLooked();
    return result.output();
  }

  void assertOnlyLooked() throws IOException {
    assertThat(calls("")).allMatch(call -> call.matches("uname.*|.* (describe|list|show) .*"));
  }

  List<String> calls(String prefix) throws IOException {
    return Files.readAllLines(dir.resolve("calls")).stream()
        .map(call -> call.replace('\t', ' '))
        .filter(call -> call.startsWith(prefix))
        .toList();
  }

  String call(String prefix) throws IOException {
    assertThat(calls(prefix)).as(prefix).hasSize(1);
    return calls(prefix).get(0);
  }

  String file(String name) throws IOException {
    return Files.readString(dir.resolve("files").resolve(name));
  }
}
