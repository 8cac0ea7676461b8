package dev.snowmelt.spi;

import dev.snowmelt.config.Transfer;
import dev.snowmelt.report.Finding;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Reading;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.state.usage.Rates;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Projection;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.range.RangeFitting;
import dev.snowmelt.table.range.Ranges;
import java.math.BigInteger;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Snowflake. Every method throws {@link TransferException} for what a retry cannot mend. */
public interface Source {
  /** A new session, which sees everything that was committed before this call. */
  Session open(Transfer transfer, String runId);

  /** A session on the transfer's schemas, safe for many threads. Only queries need a warehouse. */
  interface Session extends AutoCloseable {
    Instant clock();

    /** Every table and view that the role can see in the transfer's schemas. */
    List<Listed> tables();

    /** Opaque values that move with each commit. A table may be missing from the answer. */
    Map<TableId, String> tokens(List<TableId> tables);

    /** The columns of every table; or of none, if Snowflake cannot list them all at once. */
    Map<TableId, Columns> allColumns();

    /** The same for one of several schemas. */
    Map<TableId, Columns> columnsIn(Identifier schema);

    /** Has no columns if the table is gone. */
    Columns columns(SourceTable table);

    /** The columns that have a masking policy of their own, and not through a tag. */
    List<Identifier> maskedColumns(SourceTable table);

    List<Identifier> declaredKey(TableId table);

    /** The text of the table's clustering key; empty if it has none. */
    String clusteringKey(SourceTable table);

    /** The table's {@link SourceTable#version}, if it exists. */
    Optional<String> version(SourceTable table);

    /** Starts writing the rows as Parquet under the batch's prefix, and returns the query's id. */
    String unload(Batch batch, Reading reading);

    /**
     * Starts computing a {@link Profile} of these of the table's columns, and returns the query's
     * id.
     */
    String profile(Projection table, List<Column> columns, Reading reading);

    /**
     * Starts finding the percentiles of these columns' {@linkplain Ranges positions}, and returns
     * the query's id.
     */
    String measure(Projection projection, Reading reading);

    /** Starts hashing the unloaded rows in each range, in one scan, and returns the query's id. */
    String fingerprint(Layout layout, List<Ranges> by, Reading reading);

    /** Starts looking for two rows with the same unique key, and returns the query's id. */
    String findDuplicateKey(Layout layout, Reading reading);

    /** Starts computing {@link Checksums}, and returns the query's id. */
    String checksum(Projection projection, Reading reading);

    /**
     * How far a query has come, whichever session started it.
     *
     * @throws TransferException if it failed for good
     * @throws RestartBatchException if it failed in a way that another query may not
     */
    Progress progress(String queryId);

    /**
     * The warehouse's time for a query that {@link #progress} has seen end or fail, by Snowflake's
     * own clock. It is none for any other, and for one that the result cache answered.
     */
    Usage used(String queryId);

    /**
     * The result of an unload that is done. Like those of the other queries below, it asks for a
     * restart if that has expired.
     */
    Unloaded unloaded(String queryId);

    Profile profiled(List<Column> columns, String queryId);

    Spread spread(String queryId);

    /** {@code by} is what the query was given, or empty if only the total is wanted. */
    Hashes fingerprints(Layout layout, List<Ranges> by, String queryId);

    boolean foundDuplicateKey(String queryId);

    Checksums checksums(String queryId);

    /** Asks Snowflake to stop a query. It may not. */
    void cancel(String queryId);

    /** The columns of {@link Reading.Sample}. */
    List<SourceColumn> sampleColumns();

    /** The list prices of the warehouse, and of unloading to this location of Google Cloud. */
    Rates rates(String location);

    /** What is wrong with the warehouse and the stage. */
    List<Finding> check();

    /** Queries that are under way go on. */
    @Override
    void close();
  }

  /**
   * A table with what Snowflake lists beside it. Views have no counts.
   *
   * @param definition a view's or a dynamic table's statement, else null. Empty if a view hides it
   */
  record Listed(
      SourceTable table,
      @Nullable Long rows,
      @Nullable Long bytes,
      String comment,
      @Nullable String definition) {}

  /** A table's columns, and the comments of those that have one. */
  record Columns(List<SourceColumn> list, Map<Identifier, String> comments) {}

  /**
   * How values are spread in a sample of a table's rows.
   *
   * @param percentiles for each column asked for, as {@link RangeFitting} takes them
   */
  record Spread(long sampledRows, List<List<BigInteger>> percentiles) {}

  /**
   * The fingerprints of a table.
   *
   * @param byRange for each of the ranges asked for, in order, the sums by key. A column that has
   *     rows in too many ranges to store is left out
   * @param constants as in {@link Fingerprints}
   */
  record Hashes(
      Sum total, Map<Ranges, Map<String, Sum>> byRange, Map<Identifier, String> constants) {
    /** How many of these ranges hold rows, if that is known. */
    public Optional<Integer> rangeCount(Ranges ranges) {
      return Optional.ofNullable(byRange.get(ranges)).map(Map::size);
    }
  }

  /** A count of rows and the sum of their hashes, which does not depend on their order. */
  record Sum(long rows, BigInteger hashes) {
    public static final Sum NONE = new Sum(0, BigInteger.ZERO);

    public Sum plus(Sum other) {
      return new Sum(rows + other.rows, hashes.add(other.hashes));
    }

    public String digest() {
      return Digest.of(rows + " " + hashes, 24);
    }
  }

  /** The life of a query that has not failed. */
  enum Progress {
    /** Snowflake has no word of it: not yet, or no longer. */
    UNKNOWN,
    /** It may still bind the table's name to another table. */
    QUEUED,
    EXECUTING,
    DONE
  }
}
