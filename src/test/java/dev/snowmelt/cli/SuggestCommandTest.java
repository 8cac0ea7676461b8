package dev.snowmelt.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import dev.snowmelt.cli.Terminal.Result;
import dev.snowmelt.config.SchemaFileDraft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code suggest} against a function whose files may be older than the local ones. */
class SuggestCommandTest {
  private static final String NONE = "{'databases': []}";
  private static final String OWN =
      "{'databases': [{'tables': [{'originalName': 'T', 'where': [{'column': 'N', 'in': [12345678901234567890.10]}]}]}]}";
  private static final String PROPOSED =
      OWN.replace(
          "'where'", "'columns': [{'originalName': 'D', 'usageType': ['PARTITIONING']}], 'where'");
  private static final String TRANSFER =
      """
      {"destinationDatasetId": "d", "Params": {
      \t%s"account_identifier": "a-b", "auth_mechanism": "WORKLOAD_IDENTITY", "username": "U", "warehouse": "W",
      \t"database": "D", "schema": "S", "storage_integration_object_name": "I", "staging_gcs_uri": "gs://bucket/s/"}}
      """;

  @TempDir Path directory;

  private Path file(String name) throws IOException {
    return Files.createDirectories(directory.resolve("transfers")).resolve(name);
  }

  private Result suggest(String deployed, String proposed, String option) throws IOException {
    String basedOn =
        SchemaFileDraft.digest(
            new ObjectMapper()
                .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                .configure(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES, false)
                .readTree(json(deployed)));
    try (var server =
        new ScriptedServer(
            "200 {'transfer': 's', 'schemaFile': %s, 'basedOn': '%s'}"
                .formatted(proposed, basedOn))) {
      var terminal = new Terminal();
      terminal.directory = directory;
      return terminal.run("suggest", "s", "--url", server.url(), option);
    }
  }

  private static String json(String text) {
    return text.replace('\'', '"');
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "``|`'custom_schema_file_path': 's.schema.json',\n\t`",
        "'customSchemaFilePath': '',|'customSchemaFilePath': 's.schema.json',",
        "'customSchemaFilePath': null,|'customSchemaFilePath': 's.schema.json',"
      })
  void aTransferWithNoSchemaFileGetsOneAndKeepsItsLayout(String before, String after)
      throws IOException {
    Files.writeString(file("s.json"), TRANSFER.formatted(json(before)));
    assertThat(suggest(NONE, NONE, "--write").out()).contains("nothing to add");
    assertThat(suggest(NONE, PROPOSED, "--tables=T").out()).contains("with --write");
    assertThat(file("s.schema.json")).doesNotExist();

    Result result = suggest(NONE, PROPOSED, "--write");

    assertThat(result.out()).as(result.err()).contains("deploy/deploy");
    assertThat(file("s.json")).hasContent(TRANSFER.formatted(json(after)));
    assertThat(new Terminal().run("validate", file("").toString()).status()).isZero();
  }

  @Test
  void onlyTheDeployedContentIsWrittenOver() throws IOException {
    Files.writeString(file("s.json"), TRANSFER.formatted(""));
    Path schema = Files.writeString(file("s.schema.json"), json(OWN));
    assertThat(suggest(NONE, PROPOSED, "--write").err()).contains("does not use it");
    Files.writeString(
        file("s.json"), TRANSFER.formatted(json("'custom_schema_file_path': 's.schema.json',")));

    for (String older : List.of(NONE, OWN.replace("'where'", "'paused': true, 'where'"))) {
      Result refused = suggest(older, PROPOSED, "--write");
      assertThat(refused.status()).isEqualTo(2);
      assertThat(refused.err()).contains("Run deploy/deploy");
    }
    assertThat(schema).hasContent(json(OWN));

    assertThat(suggest(OWN, PROPOSED, "--write").status()).isZero();
    assertThat(schema).content().isEqualToIgnoringWhitespace(json(PROPOSED));
  }
}
