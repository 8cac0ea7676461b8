package dev.snowmelt.cli.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Streams;
import dev.snowmelt.config.Fields;
import dev.snowmelt.config.Param;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.config.TransferFiles;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.storage.FolderConfigStore;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A local folder of valid transfer files, read with no network.
 *
 * @param notes what could not be checked
 */
public record TransferFolder(List<Transfer> transfers, List<String> notes) {
  /** Stands for a schema file in Cloud Storage. */
  private static final byte[] UNREAD = "{\"databases\": []}".getBytes(UTF_8);

  /**
   * Reads one file or all of a folder's, or throws {@link InvalidInputException} with the problems
   * of all.
   */
  public static TransferFolder read(Path path) {
    requireExisting(path);
    boolean whole = Files.isDirectory(path);
    Set<String> notes = new TreeSet<>();
    var store =
        new FolderConfigStore(
            whole ? path : path.resolveSibling(""),
            (remote, limit) -> {
              notes.add("The schema file " + remote + " was not checked, since it is not local.");
              return Optional.of(UNREAD);
            });
    Predicate<String> wanted = name -> whole ? !name.startsWith(".") : path.endsWith(name);
    notes.addAll(ignored(store.names().stream().filter(wanted)));
    var files = new TransferFiles(store);
    List<Transfer> transfers = new ArrayList<>();
    List<String> problems = new ArrayList<>();
    for (String id : files.ids().stream().filter(name -> wanted.test(name + ".json")).toList()) {
      try {
        files.read(id).ifPresent(transfers::add);
      } catch (InvalidInputException e) {
        problems.add((Transfer.ID.matcher(id).matches() ? "" : id + ".json: ") + e.getMessage());
      }
    }
    if (!problems.isEmpty()) {
      throw new InvalidInputException(problems);
    }
    return new TransferFolder(transfers, List.copyOf(notes));
  }

  public static void requireExisting(Path path) {
    if (!Files.exists(path)) {
      String hint = path.toString().contains("\\") ? " Write / in place of each backslash." : "";
      throw new InvalidInputException("There is no file or folder " + path + "." + hint);
    }
  }

  /** A note on each of these files that may have been meant as a transfer. */
  static List<String> ignored(Stream<String> names) {
    return names
        .filter(name -> name.matches("(?i).*\\.ya?ml"))
        .map(name -> name + " is ignored, since a transfer file is JSON and ends in .json.")
        .toList();
  }

  /** Copies only JSON files that are not hidden, so a key kept beside them is never uploaded. */
  static void copy(Path from, Path to) throws IOException {
    Files.createDirectories(to);
    for (Path file : jsonFiles(from)) {
      Files.createDirectories(to.resolve(file).getParent());
      Files.copy(from.resolve(file), to.resolve(file));
    }
  }

  /** Looks in every file, whether it is a transfer or not, since all of them are uploaded. */
  static List<String> inlineSecrets(Path folder) throws IOException {
    List<String> keys =
        Param.values().stream().filter(p -> p.use() == Param.Use.SECRET).map(Param::key).toList();
    List<String> found = new ArrayList<>();
    for (Path file : jsonFiles(folder)) {
      try {
        if (Fields.givesAny(folder.resolve(file), keys)) {
          found.add(file + " holds a secret");
        }
      } catch (IOException e) {
        found.add(file + " is not valid JSON and may hold a secret");
      }
    }
    return found;
  }

  /** Relative to the folder. */
  private static List<Path> jsonFiles(Path folder) throws IOException {
    try (Stream<Path> paths = Files.walk(folder, FileVisitOption.FOLLOW_LINKS)) {
      return paths
          .filter(path -> Files.isRegularFile(path) && path.toString().endsWith(".json"))
          .map(folder::relativize)
          .filter(path -> Streams.stream(path).noneMatch(part -> part.toString().startsWith(".")))
          .sorted()
          .toList();
    }
  }
}
