package dev.snowmelt.spi;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.SnowmeltException;
import dev.snowmelt.report.Finding;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.Tally;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.TableName;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** BigQuery. Every method throws {@link TransferException} for what a retry cannot mend. */
public interface Destination {
  /** A client whose jobs carry the run's id, and whose waits end at the deadline. */
  Session open(Transfer transfer, String runId, Deadline deadline);

  /** Deletes a batch's work tables. It needs no transfer, whose file may have been removed. */
  void discard(Batch batch);

  /**
   * A destination dataset.
   *
   * @param tables by name, compared as the dataset compares names
   */
  record Dataset(String location, SortedMap<String, DestinationTable> tables) {}

  /** Who can read the work dataset. */
  enum Access {
    /** It does not exist yet, and will be private. */
    MISSING,
    PRIVATE,
    /** It is open to a whole project, a domain or the public. */
    SHARED
  }

  /** BigQuery as one call sees it, safe for many threads. */
  interface Session {
    /** Empty if it does not exist. */
    Optional<Dataset> dataset(DatasetName name);

    /** Creates the destination dataset, unless it exists. */
    void createDataset(BatchLocations locations);

    Access workDataset(BatchLocations locations);

    /** Creates the work dataset, unless it exists. */
    void createWorkDataset(BatchLocations locations);

    /** Reads a destination table as it is now. */
    Target target(BatchLocations locations, TableName name);

    /**
     * Fills the batch's work table and waits for that. Safe to repeat.
     *
     * @throws RestartBatchException if the files are gone
     */
    void load(Batch batch, Unloaded unloaded);

    /**
     * Claims an apply id with a job that only fails. BigQuery runs an id at most once, so
     * afterwards either the real job exists or it never can.
     */
    void forfeit(Batch batch, Step.Applying applying);

    Outcome outcome(Batch batch, Step.Applying applying);

    /**
     * Once a swap has renamed the destination, gives its name to the replacement. Safe to repeat.
     *
     * @return false if the swap never got that far, and so is left alone
     */
    @CanIgnoreReturnValue
    boolean finishSwap(Batch batch, String swapId);

    /**
     * Makes sure that no forgotten batch can still change a destination: deletes the work tables
     * whose names have one of these {@linkplain Owner#prefix prefixes}, then waits for such jobs.
     */
    void fence(BatchLocations locations, Set<String> prefixes);

    /** Deletes the transfer's work tables that are older than this and of no live batch. */
    void sweep(Set<String> liveBatches, Instant before);

    /** Starts computing {@link Checksums} of these columns' current rows; gives the job's id. */
    String checksum(BatchLocations locations, Layout layout, List<Column> columns);

    /** Waits for a checksum job; throws {@link RestartBatchException} if its result has expired. */
    Checksums checksums(BatchLocations locations, String jobId);

    /** Drops a table that {@code check} made in the work dataset. */
    void dropTrial(BatchLocations locations, TableName table);
  }

  /** One reading of a destination table. A change made through it fails if the table has moved. */
  interface Target {
    /** Empty if nothing has the name. */
    Optional<DestinationTable> table();

    /** When its rows or its settings last changed. */
    long modified();

    /** The row count, plus one if rows are still streaming in. */
    long rows();

    /** Its logical size, which is what a query is billed by. */
    long bytes();

    /** Its partitioning by a column. */
    Optional<Partitioning> partitioning();

    boolean partitionsExpire();

    /** The names of its clustering columns. */
    List<String> clustering();

    /** Its columns' types, by folded name. */
    Map<String, String> columnTypes();

    /** Whether it has this column, with this type or a wider one. */
    boolean holds(Column column);

    /** The folded names of the columns that have a policy tag or a data policy. */
    Set<String> taggedColumns();

    boolean hasRowPolicies();

    /** What a swap for a table with other partitions would lose, or cannot check, as a sentence. */
    Optional<String> swapObstacle();

    /** Whether a snapshot would lose rows to the dataset's default partition expiration. */
    boolean snapshotWouldExpire();

    /**
     * Refuses, before anything is paid for, a full copy that would lose or expose something.
     *
     * @param previous what was last copied into this very table
     */
    void checkReplaceable(Batch batch, @Nullable SyncedTable previous);

    /**
     * Keeps the rows as the snapshot or {@linkplain SideTable#KEPT table} of this name, unless that
     * exists. It expires after {@code life}, or else never.
     */
    void preserve(Batch batch, TableName snapshot, @Nullable Duration life);

    /**
     * Creates the table, or gives it the batch's columns, or builds its replacement, as it does if
     * a whole copy has other partitions. Changes no row.
     *
     * @param former the folded names of the columns that live rows are to be NULL in
     * @return empty if the table has moved and must be read again
     * @throws RestartBatchException if an increment does not fit the table
     */
    Optional<Prepared> prepare(
        Batch batch, @Nullable Layout previous, Set<String> former, Unloaded unloaded);

    /**
     * Once the batch's job has changed the rows: declares the table's primary key, and puts back
     * the settings that a rebuild may have reset.
     *
     * @return the modification time afterwards; empty if the table has moved
     * @throws TransferException naming the settings that BigQuery refused; the others are in place
     */
    Optional<Long> finish(Batch batch, Step.@Nullable Rebuilt rebuilt);

    /**
     * Sets descriptions where there is none, or one of ours.
     *
     * @param descriptions as {@link Comments#descriptions} gives them
     * @param ours the {@linkplain Comments#digest digests} of those that were set earlier
     * @return the modification time afterwards; empty if the table has moved
     */
    Optional<Long> describe(Map<String, String> descriptions, Set<String> ours);

    /** The grants that its policy tags and row access policies call for. */
    List<Finding> check();
  }

  /** How a batch's rows are matched with the destination's. */
  enum Matching {
    /** By plain equality of keys, which lets BigQuery skip blocks. A job may decline it. */
    PLAIN,
    /** In a way that also serves keys that are NULL or not unique, and over 4,000 partitions. */
    GENERAL
  }

  /**
   * A destination that is ready for a batch.
   *
   * @param rebuilt present if the apply will replace the table by a rebuilt one
   * @param notes things that the user asked for and that the table does not get
   * @param labeller labels the table with the batch's watermark, and gives its modification time
   *     afterwards; empty if the table has moved
   * @param sender sends the one job that changes the rows. If it throws, the job may exist all the
   *     same.
   */
  record Prepared(
      long created,
      long modified,
      Step.@Nullable Rebuilt rebuilt,
      List<String> notes,
      Supplier<Optional<Long>> labeller,
      BiConsumer<Step.Applying, Matching> sender) {}

  /** What became of an apply id. */
  sealed interface Outcome {
    /** No job has the id, but a stalled instance may yet send one. */
    record Missing() implements Outcome {}

    /** Not known yet. Nothing may be cleaned up or sent again. */
    record Pending() implements Outcome {}

    /** It changed the rows, and ended at this time, by the clock of {@link Target#modified}. */
    record Committed(Tally tally, long endedAt) implements Outcome {}

    /** It changed no row and never will. */
    record Failed(SnowmeltException cause, Usage used) implements Outcome {}

    /** It changed no row, because the batch needs {@link Matching#GENERAL}. */
    record Declined(Usage used) implements Outcome {}

    /** What a job that changed no row was billed. */
    default Usage used() {
      return Usage.NONE;
    }

    default boolean known() {
      return !(this instanceof Missing || this instanceof Pending);
    }
  }
}
