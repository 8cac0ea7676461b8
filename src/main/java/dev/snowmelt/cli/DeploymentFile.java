package dev.snowmelt.cli;

import dev.snowmelt.error.InvalidInputException;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Properties;

/** What {@code init} and {@code deploy/deploy} remember beside the transfer files. */
record DeploymentFile(Properties values) {
  static final String NAME = "deployment.properties";
  static final String USUAL_FOLDER = "transfers";

  /** Empty if the folder has none. */
  static DeploymentFile in(Path folder) {
    var values = new Properties();
    Path file = folder.resolve(NAME);
    if (Files.exists(file)) {
      try (Reader text = Files.newBufferedReader(file)) {
        values.load(text);
      } catch (IOException | IllegalArgumentException e) {
        throw new InvalidInputException(file + " cannot be read: " + e);
      }
    }
    return new DeploymentFile(values);
  }

  /** This folder if it has the file, or else its folder of transfers. */
  static Path folderNear(Path folder) {
    return Files.exists(folder.resolve(NAME)) ? folder : folder.resolve(USUAL_FOLDER);
  }

  Optional<String> get(String key) {
    return Optional.ofNullable(values.getProperty(key)).filter(value -> !value.isEmpty());
  }
}
