package dev.snowmelt.action.status;

import static java.util.stream.Collectors.toSet;

import dev.snowmelt.call.Lazy;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.config.TransferFiles;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.InvalidInputException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.report.Json;
import dev.snowmelt.report.StoredReport;
import dev.snowmelt.spi.StateStore;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Gathers the status and the past runs of transfers from their files and their stored state. */
public record Statuses(TransferFiles files, StateStore stateStore) {
  private static final int LATEST_RUNS = 5;

  /** What Firestore takes as a document's id, of all that a run's id can be. */
  private static final Pattern RUN_ID = Pattern.compile("[A-Za-z0-9][\\w-]{0,99}");

  /**
   * Every transfer, removed or not, and every file that is misnamed for one. Those that need
   * attention first.
   */
  public List<Status> all() {
    List<Listed> listed =
        Lazy.map(
                Stream.concat(files.ids().stream(), storedIds().stream()).distinct().toList(),
                this::listed)
            .stream()
            .flatMap(Optional::stream)
            .toList();
    Set<String> schemaFiles = listed.stream().map(Listed::schemaFile).collect(toSet());
    return listed.stream()
        .map(Listed::status)
        .filter(
            status ->
                legal(status.transfer()) || !schemaFiles.contains(status.transfer() + ".json"))
        .sorted(Comparator.comparing(Status::health).thenComparing(Status::transfer))
        .toList();
  }

  /** Empty if there is no such transfer. */
  public Optional<Status> one(String id) {
    return legal(id) || files.ids().contains(id)
        ? listed(id).map(Listed::status)
        : Optional.empty();
  }

  /** Empty if the transfer has no such table. */
  public Optional<TableHistory> table(Status transfer, String name) {
    return TableHistory.of(transfer, StoredFacts.read(stateStore, transfer.transfer()), name);
  }

  /** The last few of a status's runs, with their full copies. */
  public List<RunHistory.Run> latestRuns(Status status) {
    return RunHistory.withFullCopies(
        stateStore, status.transfer(), status.runs().stream().limit(LATEST_RUNS).toList());
  }

  /** The latest runs that began before a time. Empty if there is no such transfer. */
  public Optional<RunHistory> runs(String id, @Nullable Instant before, boolean hideIdle) {
    return exists(id)
        ? Optional.of(RunHistory.read(stateStore, id, before, hideIdle))
        : Optional.empty();
  }

  /** Empty if there is no such transfer, or no such run is kept. */
  public Optional<StateStore.StoredRun> run(String id, String runId) {
    return RUN_ID.matcher(runId).matches() && exists(id)
        ? stateStore.run(id, runId).or(() -> deadRun(id, runId))
        : Optional.empty();
  }

  private Optional<StateStore.StoredRun> deadRun(String id, String runId) {
    return StoredFacts.deadRuns(stateStore, id).stream()
        .filter(run -> run.summary().runId().equals(runId))
        .findFirst()
        .map(
            run ->
                new StateStore.StoredRun(run.summary(), new StoredReport(Json.tree(run.report()))));
  }

  /** If Firestore fails, the status of each transfer says so. */
  private List<String> storedIds() {
    try {
      return stateStore.transfers().stream().filter(Statuses::legal).toList();
    } catch (TransferException e) {
      return List.of();
    }
  }

  private boolean hasState(String id) {
    return stateStore.transfer(id).revision() != null;
  }

  private static boolean legal(String id) {
    return Transfer.ID.matcher(id).matches();
  }

  /** A transfer whose files have a problem exists too. */
  private boolean exists(String id) {
    try {
      return legal(id) && (files.read(id).isPresent() || hasState(id));
    } catch (InvalidInputException | TransferException e) {
      return true;
    }
  }

  /** A file's status, and the path of the schema file that it names, if any. */
  private record Listed(Status status, @Nullable String schemaFile) {}

  private Optional<Listed> listed(String id) {
    if (!legal(id)) {
      return Optional.of(new Listed(misnamed(id), null));
    }
    try {
      return files
          .read(id)
          .map(this::listed)
          .or(
              () ->
                  Optional.of(id)
                      .filter(this::hasState)
                      .map(
                          removed ->
                              new Listed(
                                  status(id, stored -> Status.withoutFile(id, null, stored)),
                                  null)));
    } catch (InvalidInputException | TransferException e) {
      Status broken = status(id, stored -> Status.withoutFile(id, ErrorInfo.of(e), stored));
      return Optional.of(new Listed(broken, null));
    }
  }

  private Listed listed(Transfer transfer) {
    return new Listed(
        status(transfer.id(), stored -> Status.of(transfer, stored)), transfer.schemaFilePath());
  }

  private Status status(String id, Function<StoredFacts, Status> judge) {
    StoredFacts stored = StoredFacts.none();
    try {
      stored = StoredFacts.read(stateStore, id);
      return judge.apply(stored);
    } catch (InvalidInputException | TransferException e) {
      return Status.withoutFile(id, ErrorInfo.of(e), stored);
    }
  }

  private static Status misnamed(String name) {
    String legal =
        StringUtils.left(name.replaceAll("[^\\w-]", "_").replaceFirst("^[_-]+", ""), 100);
    return Status.withoutFile(
        name,
        ErrorCode.INVALID_CONFIG.error(
            "%s.json is never run. A transfer's id is its file's name without .json: up to 100 letters, digits, - and _. Rename it to %s.json, or end its name in .schema.json if it is a schema file.",
            name, StringUtils.defaultIfEmpty(legal, "transfer")),
        StoredFacts.none());
  }
}
