package dev.snowmelt.snowflake;

import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.error.Retry;
import dev.snowmelt.error.SnowmeltException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.report.Finding;
import dev.snowmelt.spi.Checksums;
import dev.snowmelt.spi.Profile;
import dev.snowmelt.spi.Source;
import dev.snowmelt.spi.Source.Progress;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Reading;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.state.usage.Rates;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Projection;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.range.Ranges;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import net.snowflake.client.api.connection.SnowflakeConnection;
import net.snowflake.client.api.resultset.QueryStatus;
import net.snowflake.client.api.resultset.SnowflakeResultSet;
import net.snowflake.client.api.statement.SnowflakeStatement;
import org.apache.commons.lang3.StringUtils;

/** One signed-in session. */
final class SnowflakeSession implements Source.Session {
  private final Connection connection;
  private final Transfer transfer;
  private final Errors errors;
  private final Statements statements;
  private final Queries queries;
  private final Catalog catalog;
  private final ColumnCatalog columnCatalog;

  /** The queries that this session started and has not seen end. */
  private final Set<String> underWay = ConcurrentHashMap.newKeySet();

  /** Of the queries that it has seen end, those that a warehouse ran. */
  private final Map<String, Long> warehouseMillis = new ConcurrentHashMap<>();

  SnowflakeSession(Connection connection, Transfer transfer) {
    this.connection = connection;
    this.transfer = transfer;
    errors = new Errors(transfer);
    statements = new Statements(connection, errors);
    queries = new Queries(transfer);
    catalog = new Catalog(statements, transfer);
    columnCatalog = new ColumnCatalog(statements, transfer);
  }

  @Override
  public Instant clock() {
    return statements
        .rows("SELECT CURRENT_TIMESTAMP()", row -> row.getTimestamp(1).toInstant())
        .get(0);
  }

  @Override
  public List<Source.Listed> tables() {
    return catalog.tables();
  }

  @Override
  public Map<TableId, String> tokens(List<TableId> tables) {
    return catalog.tokens(tables);
  }

  @Override
  public Map<TableId, Source.Columns> allColumns() {
    return columnCatalog.allIn(transfer.scopeSql());
  }

  @Override
  public Map<TableId, Source.Columns> columnsIn(Identifier schema) {
    return columnCatalog.allIn("SCHEMA " + Sql.name(List.of(transfer.database(), schema)));
  }

  @Override
  public Source.Columns columns(SourceTable table) {
    return columnCatalog.of(table);
  }

  @Override
  public List<Identifier> maskedColumns(SourceTable table) {
    return columnCatalog.masked(table);
  }

  @Override
  public String clusteringKey(SourceTable table) {
    return catalog.listed(table, "cluster_by").orElse("");
  }

  @Override
  public Rates rates(String location) {
    Map<String, String> warehouse =
        statements.show("SHOW WAREHOUSES").stream()
            .filter(row -> transfer.account().warehouse().text().equals(row.get("name")))
            .findFirst()
            .orElse(Map.of());
    return PriceList.rates(
        statements.rows("SELECT CURRENT_REGION()", row -> row.getString(1)).get(0),
        warehouse,
        location);
  }

  @Override
  public List<Identifier> declaredKey(TableId table) {
    return catalog.declaredKey(table);
  }

  @Override
  public Optional<String> version(SourceTable table) {
    return catalog.listed(table, "created_on");
  }

  @Override
  public String unload(Batch batch, Reading reading) {
    return start(queries.unload(batch, reading), reading, batch.layout().projection());
  }

  @Override
  public String profile(Projection table, List<Column> columns, Reading reading) {
    return start(new ProfileQuery(queries, columns).sql(table, reading), reading, table);
  }

  @Override
  public Profile profiled(List<Column> columns, String queryId) {
    return result(queryId, new ProfileQuery(queries, columns)::read).get(0);
  }

  @Override
  public String measure(Projection projection, Reading reading) {
    return start(new RangeQueries(queries).measure(projection, reading), reading, projection);
  }

  @Override
  public String fingerprint(Layout layout, List<Ranges> by, Reading reading) {
    return start(
        new RangeQueries(queries).fingerprint(layout, by, reading), reading, layout.projection());
  }

  @Override
  public String findDuplicateKey(Layout layout, Reading reading) {
    return start(
        new RangeQueries(queries).duplicateKeys(layout, reading), reading, layout.projection());
  }

  @Override
  public String checksum(Projection projection, Reading reading) {
    return start(queries.checksum(projection, reading), reading, projection);
  }

  private String start(String sql, Reading reading, Projection projection) {
    // Views and external tables are only ever read as they are now, with no Time Travel.
    Catalog.Form form =
        reading instanceof Reading.Current current
            ? catalog.form(current.table())
            : Catalog.Form.PLAIN;
    try (Statement statement = connection.createStatement()) {
      SnowflakeStatement query = statement.unwrap(SnowflakeStatement.class);
      for (var parameter : Parameters.ofQuery(form, projection.columns()).entrySet()) {
        query.setParameter(parameter.getKey(), parameter.getValue());
      }
      if (reading instanceof Reading.Current current && current.cache() == Reading.Cache.OFF) {
        query.setParameter("USE_CACHED_RESULT", "false");
      }
      try (ResultSet pending = query.executeAsyncQuery(sql)) {
        String id = pending.unwrap(SnowflakeResultSet.class).getQueryID();
        underWay.add(id);
        return id;
      }
    } catch (SQLException e) {
      throw errors.of(e);
    }
  }

  @Override
  public Progress progress(String queryId) {
    QueryStatus status = Retry.request(() -> status(queryId));
    if (status.isEmpty()) {
      return Progress.UNKNOWN;
    }
    if (!status.isStillRunning() && StringUtils.isNotEmpty(status.getWarehouseExternalSize())) {
      warehouseMillis.put(queryId, Math.max(1, status.getEndTime() - status.getStartTime()));
    }
    Progress progress =
        switch (status.getStatus()) {
          // The driver also says this of a status whose name it does not know.
          case NO_DATA ->
              status.getName().equalsIgnoreCase("NO_DATA") ? Progress.UNKNOWN : Progress.QUEUED;
          case QUEUED, RESUMING_WAREHOUSE, QUEUED_REPAIRING_WAREHOUSE, BLOCKED, RESTARTED ->
              Progress.QUEUED;
          case RUNNING -> Progress.EXECUTING;
          case SUCCESS -> Progress.DONE;
          case ABORTING, ABORTED, FAILED_WITH_ERROR, FAILED_WITH_INCIDENT, DISCONNECTED -> {
            underWay.remove(queryId);
            throw errors.ofQuery(status.getErrorCode(), status.getErrorMessage(), queryId);
          }
        };
    if (progress == Progress.DONE) {
      underWay.remove(queryId);
    }
    return progress;
  }

  @Override
  public Usage used(String queryId) {
    return Usage.NONE.withWarehouseMillis(warehouseMillis.getOrDefault(queryId, 0L));
  }

  private QueryStatus status(String queryId) {
    try {
      return connection.unwrap(SnowflakeConnection.class).getQueryStatus(queryId);
    } catch (SQLException e) {
      SnowmeltException error = errors.of(e);
      if (error.isRetryable()) {
        throw error;
      }
      return QueryStatus.empty();
    }
  }

  @Override
  public Unloaded unloaded(String queryId) {
    long rows = 0;
    long bytes = 0;
    List<String> files = new ArrayList<>();
    for (Map<String, String> file : result(queryId, Statements::byName)) {
      // With no rows there is no file, and the result may be empty or a summary.
      String count = file.getOrDefault("row_count", file.get("rows_unloaded"));
      if (count == null) {
        throw ErrorCode.SNOWFLAKE_ERROR.exception(
            "The unload %s gave no row count, but %s.", queryId, file.keySet());
      }
      if (!count.isEmpty() && Long.parseLong(count) > 0) {
        rows += Long.parseLong(count);
        bytes += Long.parseLong(file.getOrDefault("file_size", "0"));
        Optional.ofNullable(file.get("file_name"))
            .map(name -> name.substring(name.lastIndexOf('/') + 1))
            .ifPresent(files::add);
      }
    }
    return new Unloaded(rows, bytes, files);
  }

  @Override
  public Source.Spread spread(String queryId) {
    return result(queryId, RangeQueries::spread).get(0);
  }

  @Override
  public Source.Hashes fingerprints(Layout layout, List<Ranges> by, String queryId) {
    return scan(
        queryId, sql -> statements.result(sql, rows -> RangeQueries.hashes(layout, by, rows)));
  }

  @Override
  public boolean foundDuplicateKey(String queryId) {
    return result(queryId, row -> row.getLong(1) > 0).get(0);
  }

  @Override
  public Checksums checksums(String queryId) {
    Statements.Reader<List<BigInteger>> numbers =
        row -> {
          List<BigInteger> sums = new ArrayList<>();
          for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
            sums.add(row.getBigDecimal(i).toBigIntegerExact());
          }
          return sums;
        };
    return Checksums.of(result(queryId, numbers).get(0), Usage.NONE);
  }

  private <T> List<T> result(String queryId, Statements.Reader<T> reader) {
    return scan(queryId, sql -> statements.rows(sql, reader));
  }

  private static <T> T scan(String queryId, Function<String, T> run) {
    try {
      return run.apply("SELECT * FROM TABLE(RESULT_SCAN(" + Sql.text(queryId) + "))");
    } catch (TransferException e) {
      if (e.isRetryable()) {
        throw e;
      }
      throw new RestartBatchException(
          "the result of the query " + queryId + " is gone. " + e.getMessage());
    }
  }

  @Override
  public void cancel(String queryId) {
    underWay.remove(queryId);
    try (Statement statement = connection.createStatement()) {
      statement.execute("SELECT SYSTEM$CANCEL_QUERY(" + Sql.text(queryId) + ")");
    } catch (SQLException e) {
      // It has ended, or will: its files are swept either way.
    }
  }

  @Override
  public List<SourceColumn> sampleColumns() {
    return Sample.columns();
  }

  @Override
  public List<Finding> check() {
    return new SetUpCheck(statements, transfer, errors).findings();
  }

  /**
   * Signing out would cancel the queries under way, so a session that has some is left to expire.
   */
  @Override
  public void close() {
    try {
      if (underWay.isEmpty()) {
        connection.close();
      }
    } catch (SQLException e) {
      // It expires by itself.
    }
  }
}
