package dev.snowmelt.cli.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import dev.snowmelt.error.InvalidInputException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Properties;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code init} and {@code deploy/deploy} remember beside the transfer files. This is the
 * file's only reader: the script asks {@link DeploymentCommand}.
 *
 * @param values one for each key, except that {@code checked} has one for each transfer
 */
public record DeploymentFile(SetMultimap<String, String> values) {
  public static final String NAME = "deployment.properties";
  public static final String USUAL_FOLDER = "transfers";

  /** Empty if the folder has none. */
  public static DeploymentFile in(Path folder) {
    SetMultimap<String, String> values = LinkedHashMultimap.create();
    var collector =
        new Properties() {
          @Override
          public synchronized @Nullable Object put(Object key, Object value) {
            if (!value.toString().isBlank()) {
              values.put(key.toString(), value.toString().strip());
            }
            return null;
          }
        };
    Path file = folder.resolve(NAME);
    if (Files.exists(file)) {
      try (Reader text =
          new InputStreamReader(BOMInputStream.builder().setPath(file).get(), UTF_8.newDecoder())) {
        collector.load(text);
      } catch (IOException | IllegalArgumentException e) {
        throw new InvalidInputException(file + " cannot be read as UTF-8 text: " + e);
      }
    }
    for (String key : values.keySet()) {
      if (!key.matches("[a-z]+") || (values.get(key).size() > 1 && !key.equals("checked"))) {
        throw new InvalidInputException(
            "%s has a wrong or repeated key, %s. Write each once, as in project=my-project."
                .formatted(file, key));
      }
    }
    return new DeploymentFile(values);
  }

  /** This folder if it has the file, or else its folder of transfers. */
  public static Path folderNear(Path folder) {
    return Files.exists(folder.resolve(NAME)) ? folder : folder.resolve(USUAL_FOLDER);
  }

  public Optional<String> get(String key) {
    return values.get(key).stream().findFirst();
  }
}
