package dev.snowmelt.spi;

import dev.snowmelt.report.Reply;
import dev.snowmelt.report.Report;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.report.StoredReport;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What is remembered between calls. Its clock is the store's own. */
public interface StateStore {
  /** How long the outcome of a request that has an id is kept. */
  Duration OUTCOMES_LAST = Duration.ofDays(7);

  /** The ids of the transfers that have a state. */
  List<String> transfers();

  /**
   * Deletes a transfer's outcomes, and then its own state if that is still at this revision. Its
   * runs are left to expire.
   */
  void deleteTransfer(String transfer, String revision);

  /** The transfer's state, which is blank if none is stored. */
  StoredTransfer transfer(String transfer);

  /**
   * Writes the transfer's state if it is still at that revision, and with it these records.
   *
   * @return the new revision
   * @throws SupersededException if the state has moved
   */
  String saveTransfer(
      String transfer,
      TransferState state,
      @Nullable String revision,
      List<Attachment> attachments);

  List<Stored> tables(String transfer);

  /**
   * Writes each table's state, if its document is still at that revision. If it throws, the first
   * few may have been written.
   *
   * @return the new revisions
   * @throws SupersededException if a document has moved
   * @throws TransferException if it is unknown whether a write took effect
   */
  List<String> save(String transfer, List<Stored> tables);

  /** Deletes a table's state and fingerprints. Throws as {@link #save} does. */
  void delete(String transfer, Stored table);

  Optional<Fingerprints> fingerprints(String transfer, TableId table, int slot);

  void saveFingerprints(String transfer, TableId table, int slot, Fingerprints fingerprints);

  /** The outcome of the request with this {@linkplain Request#key key}. It may have expired. */
  Optional<Outcome> outcome(String transfer, String key);

  /** The latest runs that began before a time, newest first. */
  List<RunSummary> runs(String transfer, @Nullable Instant before, int limit);

  Optional<StoredRun> run(String transfer, String runId);

  /**
   * A transfer's state.
   *
   * @param revision null if none is stored
   * @param now when it was read
   */
  record StoredTransfer(TransferState state, @Nullable String revision, Instant now) {}

  /**
   * A table's state.
   *
   * @param revision of the document that it was read from or replaces; null if there is none
   */
  record Stored(TableState state, @Nullable String revision) {}

  /** A past call. */
  record StoredRun(RunSummary summary, StoredReport report) {}

  /** A record that is written together with the transfer's state. */
  sealed interface Attachment {}

  /** A call that has ended, for the history. */
  record FinishedRun(RunSummary summary, Report report) implements Attachment {}

  /**
   * How a request that has an id ended.
   *
   * @param at when it was stored
   * @param reply null only from format 2, which stored none for a request that another call ended
   */
  record Outcome(String key, String workDigest, Instant at, @Nullable Reply reply)
      implements Attachment {}
}
