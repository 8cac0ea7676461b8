package dev.snowmelt.cli.deploy;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.sandbox.core.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the deploy script learns of a folder of transfer files. */
class DeploymentPlanTest {
  @TempDir Path folder;

  /** The figures are the maxSeconds of the run job and of the resume job. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'schedule': 'every 24 hours'                     | 5   | 1500 570
          'schedule': 'every 45 minutes'                   | 5   | 1500 570
          'schedule': 'every 15 minutes'                   | 5   | 870 570
          'schedule': 'every 10 minutes'                   | 5   | 570 570
          'schedule': 'every 7 minutes'                    | 5   | 390 570
          'schedule': '* * * * *'                          | 5   | 120 570
          'schedule': 'every 5 minutes'                    | 200 | 510 570
          'schedule': 'every 5 minutes from 09:00 to 17:00'| 5   | 270 570
          'schedule': '*/5 9-17 * * 1-5'                   | 5   | 270 570
          'schedule': '5,55 0,23 * * 0,3'                  | 5   | 1500 570
          'schedule': '5,55 0,23 * * 2,3'                  | 5   | 570 570
          'schedule': 'first monday of month 03:00'        | 5   | 1500 570
          'schedule': 'every 5 minutes', 'disabled': true  | 5   | 270 570
          'schedule': 'every 5 minutes', 'scheduleOptions': {'endTime': '2030-01-01T00:00:00Z'} | 5 | 270 570
          """)
  void eachCallEndsBeforeItsJobStartsAgain(String fields, int settle, String seconds)
      throws IOException {
    write("sales", fields, "'settle_seconds': " + settle + ", 'staging_gcs_uri': 'gs://staging/'");

    List<SchedulerJob> jobs =
        SchedulerJob.of("snowmelt", TransferFolder.read(folder).transfers().get(0));

    assertThat(
            jobs.stream()
                .map(job -> Json.parse(job.body()).path("maxSeconds").asText())
                .collect(joining(" ")))
        .isEqualTo(seconds);
    assertThat(jobs.subList(1, jobs.size())).allMatch(SchedulerJob::enabled);
  }

  @Test
  void whatTransfersShareIsListedOnce() throws IOException {
    write("a", "'disabled': false", "'staging_gcs_uri': 'gs://staging/'");
    write(
        "b",
        "'disabled': true",
        "'staging_gcs_uri': 'gs://staging/b\\'c', 'dataset_location': 'US'");

    Map<String, List<String>> lists =
        new DeploymentPlan("project", "my-melt", "EU", TransferFolder.read(folder).transfers())
            .lists();

    assertThat(lists.get("datasets")).containsExactly("project\tsales\tEU");
    assertThat(lists.get("work-datasets")).containsExactly("sales_snowmelt\tproject\tsales\tEU");
    assertThat(lists.get("buckets"))
        .singleElement()
        .asString()
        .contains("[\"snowmelt/\",\"b\\\"c/snowmelt/\"]", "AbortIncompleteMultipartUpload");
    assertThat(lists.get("silence-query"))
        .singleElement()
        .asString()
        .contains("\"a\"", "\"b\"", "user_my_melt_freshness");
  }

  @Test
  void anInlineSecretIsFoundInEverySpellingThatTheParserTakes() throws IOException {
    Files.createDirectory(folder.resolve("old"));
    Files.writeString(folder.resolve("a.json"), "{\"params\": {\"privateKey\": \"k\"}}");
    Files.writeString(folder.resolve("b.json"), "{\"params\": {\" PASS_\\u0077ord\": -1}}");
    Files.writeString(
        folder.resolve("clean.json"),
        "{\"token\": \" \", \"password\": null, \"token_file\": \"/f\"}");
    Files.writeString(folder.resolve("old/c.json"), "[{\"Token\": \"t\"}]");
    Files.writeString(folder.resolve("old/d.json"), "{'token': 't'}");

    assertThat(TransferFolder.inlineSecrets(folder))
        .containsExactly(
            "a.json holds a secret",
            "b.json holds a secret",
            "old/c.json holds a secret",
            "old/d.json is not valid JSON and may hold a secret");
  }

  private void write(String id, String fields, String params) throws IOException {
    Files.writeString(
        folder.resolve(id + ".json"),
        """
        {'destinationDatasetId': 'sales', %s, 'params': {%s, 'auth_mechanism': 'WORKLOAD_IDENTITY',
          'account_identifier': 'a', 'warehouse': 'W', 'database': 'D', 'schema': 'S', 'stage': 'STAGE'}}
        """
            .formatted(fields, params)
            .replace('\'', '"'));
  }
}
