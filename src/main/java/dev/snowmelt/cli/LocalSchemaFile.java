package dev.snowmelt.cli;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import dev.snowmelt.config.Param;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.config.TransferFiles;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.report.Json;
import dev.snowmelt.storage.FolderConfigStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** The schema file of one transfer in a local folder, whether or not it has one yet. */
record LocalSchemaFile(Path folder, String id) {
  private static final String PARAM = Param.CUSTOM_SCHEMA_FILE_PATH.key();
  private static final ObjectWriter PRETTY =
      new ObjectMapper()
          .writer(
              new DefaultPrettyPrinter(
                      Separators.createDefaultInstance()
                          .withObjectFieldValueSpacing(Separators.Spacing.AFTER))
                  .withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE));

  /**
   * Writes only over the content that the proposal was made from. Over any other, it would undo
   * what was added, changed or removed since the last deployment.
   *
   * @param basedOn the digest of that content
   */
  Path replace(String basedOn, JsonNode proposed) throws IOException {
    Path transferFile = folder.resolve(id + ".json");
    var files =
        new TransferFiles(
            new FolderConfigStore(
                folder,
                (remote, limit) -> {
                  throw new InvalidInputException(
                      remote
                          + " is not local. Run this with --json, and upload its schemaFile there.");
                }));
    Transfer transfer =
        files
            .read(id)
            .orElseThrow(
                () ->
                    new InvalidInputException(
                        "There is no transfer file "
                            + transferFile
                            + ". Run this where the transfers are."));
    if (!files.schemaFile(transfer).basedOn().equals(basedOn)) {
      throw new InvalidInputException(
          "Nothing was written, since the local schema file differs from the deployed one. Run deploy/deploy, and then this again.");
    }
    String named = transfer.schemaFilePath();
    Path file = folder.resolve(requireNonNullElse(named, id + ".schema.json"));
    String content = PRETTY.writeValueAsString(proposed) + "\n";
    if (named != null) {
      write(file, content);
    } else if (Files.exists(file, NOFOLLOW_LINKS)) {
      throw new InvalidInputException(
          "Nothing was written, since %s exists but the transfer does not use it. Name it in %s, or move it away."
              .formatted(file, PARAM));
    } else {
      String naming = withParam(Files.readString(transferFile), Json.write(id + ".schema.json"));
      write(file, content);
      write(transferFile, naming);
    }
    return file;
  }

  /** Edits the text, so that its author's layout stays. A blank value may be there already. */
  private static String withParam(String text, String value) throws IOException {
    // A byte order mark becomes a space, which keeps the offsets.
    try (JsonParser json = new JsonFactory().createParser(text.replace('\uFEFF', ' '))) {
      int first = 0;
      while (json.nextValue() != null) {
        String place = json.getParsingContext().pathAsPointer().toString().replace("_", "");
        int start = (int) json.currentTokenLocation().getCharOffset();
        if (json.currentToken().isStructStart() && place.equalsIgnoreCase("/params")) {
          first = start + 1;
        } else if (place.equalsIgnoreCase("/params/" + PARAM.replace("_", ""))) {
          json.skipChildren().finishToken();
          return text.substring(0, start)
              + value
              + text.substring((int) json.currentLocation().getCharOffset());
        }
      }
      String indent = text.substring(first, text.indexOf('"', first));
      return text.substring(0, first)
          + indent
          + Json.write(PARAM)
          + ": "
          + value
          + ","
          + text.substring(first);
    }
  }

  /** All or nothing. A file keeps its permissions, and a link stays a link. */
  private static void write(Path path, String content) throws IOException {
    Path file = Files.exists(path) ? path.toRealPath() : path;
    Path draft = file.resolveSibling("." + UUID.randomUUID());
    try {
      if (Files.exists(file)) {
        Files.copy(file, draft, COPY_ATTRIBUTES);
      }
      Files.move(Files.writeString(draft, content), file, ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
