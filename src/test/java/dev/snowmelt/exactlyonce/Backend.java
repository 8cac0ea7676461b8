package dev.snowmelt.exactlyonce;

import com.google.common.collect.Multiset;
import dev.snowmelt.config.TransferFiles;
import dev.snowmelt.spi.Services;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The four services around one transfer. Each request passes the {@link RequestGate}. */
interface Backend {
  /** What can happen to the services' contents or to their next piece of work. */
  enum ServiceFault {
    JOB_FAILS_RETRYABLY,
    JOB_FAILS_PERMANENTLY,
    SCRIPT_FAILS_AFTER_COMMIT,
    UNLOAD_IS_ABORTED,
    FILES_EXPIRE,
    WORK_TABLES_EXPIRE,
    STATE_IS_LOST
  }

  /** What somebody else does to the destination. */
  enum DestinationEdit {
    UPDATE_KEY,
    DELETE_KEY,
    DELETE_ALL,
    DROP
  }

  RequestGate gate();

  /** Roughly how many a run makes. */
  int requestsPerTable();

  Services services();

  String transferId();

  /** Gives files that hold the transfer with these settings. */
  TransferFiles configure(TransferSettings settings);

  /** Commits one edit, and gives the time from which Time Travel shows it. */
  Instant commit(String table, Consumer<SourceEdits> edit);

  Instant now();

  void advance(Duration time);

  /** Lets the time pass for which an instance sleeps. */
  void sleep(Duration time) throws InterruptedException;

  void inject(ServiceFault fault);

  /** Cancels the failures that are planned; from now on jobs are quick. */
  void stopFaults();

  /** An update sets V to "edited". */
  void editDestination(String table, DestinationEdit edit, String key);

  /** Gives the rows of a key a value in {@link Row#NOTE}, which is added if need be. */
  void addNote(String table, String key, String note);

  /** Inserts a marked row, as other tools leave them. */
  void addMarkedRow(String table, String key, String value);

  /** False between the two renames of a swap. */
  default boolean named(String table) {
    return true;
  }

  /** Empty if there is no such table. Between two renames, the rows of its replacement. */
  Optional<Multiset<Row>> destination(String table);

  List<Multiset<Row>> snapshots(String table);

  /** The names of the staged files and work tables. */
  List<String> leftovers();
}
