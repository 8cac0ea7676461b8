package dev.snowmelt.live;

import static com.google.common.base.Preconditions.checkState;
import static com.google.common.collect.MoreCollectors.onlyElement;
import static dev.snowmelt.live.Probe.expect;
import static java.util.stream.Collectors.joining;

import com.google.api.services.bigquery.model.DmlStatistics;
import com.google.api.services.bigquery.model.ErrorProto;
import com.google.api.services.bigquery.model.Job;
import com.google.api.services.bigquery.model.JobConfiguration;
import com.google.api.services.bigquery.model.JobList;
import com.google.api.services.bigquery.model.TableFieldSchema;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.IntStream;

/** BigQuery's SQL: what it does, what its jobs report, and what it bills. */
record ScriptProbes(Scratch scratch) {
  private static final String TRANSACTION = "BEGIN TRANSACTION";
  private static final String COMMIT = "COMMIT TRANSACTION";
  private static final String NO_CLUSTERING = "the sandbox does not model clustering";

  List<Probe> all() {
    return List.of(
        new Probe("lazy-error", this::lazyError),
        new Probe("merge-reads-target", this::mergeReadsTarget),
        new Probe("json-text", this::jsonText),
        new Probe("widen-column", this::widenColumn),
        new Probe("child-jobs", this::childJobs),
        new Probe("child-jobs-after-failure", this::childJobsAfterFailure),
        new Probe("expression-jobs", this::expressionJobs),
        new Probe("bytes-limit", this::bytesLimit),
        new Probe("hidden-bill", this::hiddenBill),
        new Probe("free-truncate", this::freeTruncate),
        new Probe("prune-date", () -> prunes("DATE", "x", "x", "DATE")),
        new Probe(
            "prune-date-trunc",
            () -> prunes("DATE", "DATE_TRUNC(x, MONTH)", "DATE_TRUNC(x, MONTH)", "DATE")),
        new Probe(
            "prune-timestamp-trunc",
            () ->
                prunes(
                    "TIMESTAMP",
                    "TIMESTAMP_TRUNC(x, DAY)",
                    "TIMESTAMP_TRUNC(x, DAY)",
                    "TIMESTAMP")),
        new Probe(
            "prune-datetime-diff",
            () ->
                prunes(
                    "DATETIME",
                    "DATETIME_TRUNC(x, DAY)",
                    "DATETIME_DIFF(x, DATETIME '1970-01-01 00:00:00', DAY)",
                    "INT64")),
        new Probe("many-partitions", this::manyPartitions),
        new Probe("prune-numbers", this::pruneNumbers),
        new Probe("prune-ranges", this::pruneRanges),
        new Probe("prune-clustered", this::pruneClustered, NO_CLUSTERING),
        new Probe("prune-by-bounds", this::pruneByBounds, NO_CLUSTERING),
        new Probe("many-ranges", this::manyRanges));
  }

  private void lazyError() throws IOException {
    BigQuerySql sql = twoRows("guarded");
    sql.run(
        "SELECT IF(id > 2, ERROR('IF'), v), IFNULL(v, ERROR('IFNULL')) FROM guarded",
        "MERGE guarded AS t USING (SELECT id FROM guarded) AS s ON t.id = s.id"
            + " WHEN MATCHED AND s.id = 2 THEN DELETE"
            + " WHEN MATCHED THEN UPDATE SET v = IF(s.id = 2, ERROR('UPDATE SET'), 'c')");
    expect("the rows", sql.query("SELECT * FROM guarded").lines(), List.of("1|c"));
    Job reached = sql.attempt(sql.queryJob("SELECT IF(id = 1, ERROR('reached'), v) FROM guarded"));
    expect(
        "an ERROR that a row reaches is raised",
        String.valueOf(reached.getStatus().getErrorResult()).contains("reached"),
        true);
  }

  private void mergeReadsTarget() throws IOException {
    BigQuerySql sql = twoRows("merged");
    sql.run(
        "MERGE merged AS t USING (SELECT id + 1 AS id, v FROM merged) AS s ON t.id = s.id"
            + " WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.id, s.v)");
    expect(
        "the rows", sql.query("SELECT * FROM merged ORDER BY id").lines(), List.of("1|a", "3|b"));
  }

  private void jsonText() throws IOException {
    BigQuerySql sql = scratch.bigQuery();
    String parsed =
        "PARSE_JSON('{\"b\": [1.0, 1e2, 0.1, -0.0, 9007199254740993, null], \"a\": {\"é\": \"\", \"Z\": 1.5e300}}')";
    sql.run("CREATE TABLE documents (v JSON)", "INSERT INTO documents (v) SELECT " + parsed);
    expect(
        "the stored value",
        sql.query("SELECT TO_JSON_STRING(v) FROM documents").single(),
        sql.query("SELECT TO_JSON_STRING(" + parsed + ")").single());
  }

  private void widenColumn() throws IOException {
    BigQuerySql sql = scratch.bigQuery();
    sql.run(
        "CREATE TABLE widened (a INT64, b NUMERIC)",
        "INSERT INTO widened (a, b) VALUES (1, 2.5)",
        "ALTER TABLE widened ALTER COLUMN a SET DATA TYPE NUMERIC, ALTER COLUMN b SET DATA TYPE BIGNUMERIC");
    expect(
        "the types",
        Lists.transform(sql.table("widened").getSchema().getFields(), TableFieldSchema::getType),
        List.of("NUMERIC", "BIGNUMERIC"));
    expect("the rows", sql.query("SELECT * FROM widened").lines(), List.of("1|2.5"));
  }

  private void childJobs() throws IOException {
    BigQuerySql sql = twoRows("counted");
    List<JobList.Jobs> children =
        sql.children(
            sql.run(
                "SELECT COUNT(*) FROM counted",
                TRANSACTION,
                "MERGE counted AS t USING (SELECT id FROM UNNEST([1, 2, 3, 4]) AS id) AS s ON t.id = s.id"
                    + " WHEN MATCHED AND s.id = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET v = 'c'"
                    + " WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)",
                COMMIT));
    expect(
        "the statements",
        Lists.transform(children, ScriptProbes::type),
        List.of("SELECT", "BEGIN_TRANSACTION", "MERGE", "COMMIT_TRANSACTION"));
    DmlStatistics rows = children.get(2).getStatistics().getQuery().getDmlStats();
    expect(
        "the rows inserted, updated and deleted",
        List.of(rows.getInsertedRowCount(), rows.getUpdatedRowCount(), rows.getDeletedRowCount()),
        List.of(2L, 1L, 1L));
  }

  private void childJobsAfterFailure() throws IOException {
    BigQuerySql sql = twoRows("failing");
    Job script =
        sql.attempt(
            sql.queryJob(
                "INSERT INTO failing (id) VALUES (3); SELECT IF(id = 3, ERROR('stop'), v) FROM failing"));
    List<JobList.Jobs> children = sql.children(script);
    expect("numChildJobs", script.getStatistics().getNumChildJobs(), (long) children.size());
    expect(
        "the states", Lists.transform(children, JobList.Jobs::getState), List.of("DONE", "DONE"));
    expect("the first statement", type(children.get(0)), "INSERT");
    expect(
        "which failed",
        Lists.transform(
            children,
            child -> child.getErrorResult() != null || child.getStatus().getErrorResult() != null),
        List.of(false, true));
  }

  private void expressionJobs() throws IOException {
    BigQuerySql sql = twoRows("tested");
    Job script =
        sql.run(
            "DECLARE most INT64",
            "SET most = (SELECT MAX(id) FROM tested)",
            "IF (SELECT COUNTIF(id = most) FROM tested) = 1 THEN DELETE FROM tested WHERE id = most; END IF");
    expect(
        "the child jobs",
        Lists.transform(
            sql.children(script),
            child -> child.getStatistics().getScriptStatistics().getEvaluationKind()),
        List.of("EXPRESSION", "EXPRESSION", "STATEMENT"));
  }

  /** Each statement bills the minimum of 10 MiB, so only their sum passes 15. */
  private void bytesLimit() throws IOException {
    BigQuerySql sql = twoRows("limited");
    JobConfiguration script =
        sql.queryJob("SELECT MAX(v) FROM limited; SELECT MIN(v) FROM limited");
    script.getQuery().setMaximumBytesBilled(25L << 20);
    sql.run(script);
    script.getQuery().setMaximumBytesBilled(15L << 20);
    ErrorProto error = sql.attempt(script).getStatus().getErrorResult();
    expect("the error", error == null ? null : error.getReason(), "bytesBilledLimitExceeded");
  }

  private void hiddenBill() throws IOException {
    BigQuerySql sql = twoRows("restricted");
    sql.run("CREATE ROW ACCESS POLICY one_row ON restricted FILTER USING (id = 1)");
    Job script = sql.run("SELECT MAX(v) FROM restricted", "SELECT MIN(v) FROM restricted");
    expect("the bytes billed", script.getStatistics().getQuery().getTotalBytesBilled(), null);
  }

  private void freeTruncate() throws IOException {
    BigQuerySql sql = scratch.bigQuery();
    sql.run("CREATE TABLE truncated (x DATE) PARTITION BY x");
    List<String> days =
        IntStream.range(0, 4002)
            .mapToObj(day -> "(DATE '" + LocalDate.ofEpochDay(day) + "')")
            .toList();
    for (List<String> half : Lists.partition(days, 2001)) {
      sql.run("INSERT INTO truncated (x) VALUES " + String.join(", ", half));
    }
    expect(
        "the bytes billed",
        sql.run(TRANSACTION, "TRUNCATE TABLE truncated", COMMIT)
            .getStatistics()
            .getQuery()
            .getTotalBytesBilled(),
        0L);
    expect("the rows", sql.query("SELECT COUNT(*) FROM truncated").single(), "0");
  }

  /** The filter of PartitionSql.touched, in a MERGE of one row. */
  private void prunes(String type, String partitioning, String partitionOf, String partitionType)
      throws IOException {
    String table = partitioned(type, partitioning);
    String ofTarget = partitionOf.replace("x", "t.x");
    String merge =
        "MERGE "
            + table
            + " AS t USING (SELECT 1 AS id) AS s ON t.id = s.id%s WHEN MATCHED THEN UPDATE SET id = s.id";
    expectPruning(
        merge.replace("%s", ""),
        "DECLARE touched ARRAY<" + partitionType + ">",
        "SET touched = (SELECT ARRAY_AGG(DISTINCT "
            + partitionOf
            + " IGNORE NULLS) FROM "
            + table
            + " WHERE id = 1)",
        merge.replace("%s", " AND (" + ofTarget + " IN UNNEST(touched) OR t.x IS NULL)"));
  }

  /** The filter of PartitionSql.ofFullCopy. */
  private void manyPartitions() throws IOException {
    BigQuerySql sql = scratch.bigQuery();
    String rows = IntStream.range(0, 4200).mapToObj(i -> "(" + i + ")").collect(joining(", "));
    String insert = "INSERT INTO sliced (x) SELECT x FROM unsliced";
    sql.run(
        "CREATE TABLE sliced (x INT64) PARTITION BY RANGE_BUCKET(x, GENERATE_ARRAY(0, 5000, 1))",
        "CREATE TABLE unsliced (x INT64)",
        "INSERT INTO unsliced (x) VALUES " + rows);
    Job whole = sql.attempt(sql.queryJob(insert));
    expect(
        "one statement is refused",
        String.valueOf(whole.getStatus().getErrorResult()).contains("Too many partitions"),
        true);
    sql.run(
        "DECLARE slice INT64 DEFAULT 0",
        TRANSACTION,
        "WHILE slice < 2 DO " + insert + " WHERE MOD(x, 2) = slice",
        "SET slice = slice + 1",
        "END WHILE",
        COMMIT);
    expect("the rows", sql.query("SELECT COUNT(*) FROM sliced").single(), "4200");
  }

  /** An interval that the batch does not need has NULL for its bounds. */
  private void pruneNumbers() throws IOException {
    String rows = IntStream.range(0, 40).mapToObj(i -> "(" + i + ", 0)").collect(joining(", "));
    scratch
        .bigQuery()
        .run(
            "CREATE TABLE numbered (x INT64, v INT64) PARTITION BY RANGE_BUCKET(x, GENERATE_ARRAY(0, 100, 2))",
            "INSERT INTO numbered (x, v) VALUES " + rows);
    expectPruning(
        "SELECT MAX(x), MAX(v) FROM numbered",
        "DECLARE listed ARRAY<INT64>",
        "DECLARE low, high, unset INT64",
        "SET (listed, low, high) = (SELECT AS STRUCT ARRAY_AGG(x), 38, 39 FROM numbered WHERE x = 3)",
        "MERGE numbered AS t USING (SELECT 3 AS x) AS s ON t.x = s.x AND (t.x IN UNNEST(listed)"
            + " OR t.x BETWEEN low AND high OR t.x BETWEEN unset AND unset OR t.x IS NULL)"
            + " WHEN MATCHED THEN UPDATE SET v = 1");
  }

  private void pruneRanges() throws IOException {
    for (String type : List.of("DATE", "DATETIME", "TIMESTAMP")) {
      String table = partitioned(type, type + "_TRUNC(x, YEAR)");
      String range = "(t.x >= " + type + " '%d-01-01' AND t.x < " + type + " '%d-01-01')";
      expectPruning(
          "SELECT MAX(id), MAX(x) FROM " + table,
          TRANSACTION,
          "DELETE FROM %s AS t WHERE %s OR %s OR t.x IS NULL"
              .formatted(table, range.formatted(2001, 2002), range.formatted(2005, 2006)),
          COMMIT);
    }
  }

  /** The same filter, on a table with no partitions. */
  private void pruneClustered() throws IOException {
    expectPruning(
        "SELECT MAX(x), MAX(v) FROM " + clustered("by_ranges"),
        TRANSACTION,
        "DELETE FROM by_ranges AS t WHERE (t.x >= 3000 AND t.x < 6000) OR t.x >= 2997000",
        COMMIT);
  }

  /** The bounds are variables, since the function must not see a batch's values. */
  private void pruneByBounds() throws IOException {
    expectPruning(
        "SELECT MAX(x), MAX(v) FROM " + clustered("by_bounds"),
        "DECLARE low, high INT64",
        "CREATE TEMP TABLE batch AS SELECT x FROM UNNEST(GENERATE_ARRAY(2997000, 2997100)) AS x",
        "SET (low, high) = (SELECT AS STRUCT MIN(x), MAX(x) FROM batch)",
        TRANSACTION,
        "MERGE by_bounds AS t USING batch AS s"
            + " ON t.x = s.x AND (t.x BETWEEN low AND high OR t.x IS NULL)"
            + " WHEN MATCHED THEN UPDATE SET v = 'new'"
            + " WHEN NOT MATCHED THEN INSERT (x) VALUES (s.x)",
        COMMIT);
  }

  /** Creates a table of 400 MB, since a small one is stored as one block. */
  private String clustered(String table) throws IOException {
    scratch
        .bigQuery()
        .run(
            """
            CREATE TABLE %s CLUSTER BY x AS
            SELECT a * 2000 + b AS x, TO_HEX(SHA512(CAST(a * 2000 + b AS STRING))) AS v
            FROM UNNEST(GENERATE_ARRAY(0, 1499)) AS a, UNNEST(GENERATE_ARRAY(0, 1999)) AS b"""
                .formatted(table));
    return table;
  }

  /** As many ranges as a copy replaces at most. No two touch, so none can be joined. */
  private void manyRanges() throws IOException {
    String ranges =
        IntStream.range(0, 2000)
            .mapToObj(i -> "(x >= %s AND x < %s)".formatted(i * 10, i * 10 + 5))
            .collect(joining(" OR ", "(", " OR x IS NULL)"));
    String numbers =
        "(SELECT ROW_NUMBER() OVER (ORDER BY SEQ4()) AS x FROM TABLE(GENERATOR(ROWCOUNT => 100)))";
    expect(
        "the rows that Snowflake selects",
        scratch.snowflake().value("SELECT COUNT(*) FROM " + numbers + " WHERE " + ranges),
        "50");
    BigQuerySql sql = scratch.bigQuery();
    sql.run(
        "CREATE TABLE many_ranges AS SELECT x FROM UNNEST(GENERATE_ARRAY(1, 100)) AS x",
        TRANSACTION,
        "DELETE FROM many_ranges WHERE " + ranges,
        COMMIT);
    expect(
        "the rows that BigQuery leaves",
        sql.query("SELECT COUNT(*) FROM many_ranges").single(),
        "50");
  }

  /**
   * The script's DML must process under half the bytes of a statement that reads every partition.
   */
  private void expectPruning(String unpruned, String... script) throws IOException {
    BigQuerySql sql = scratch.bigQuery();
    long whole = sql.run(unpruned).getStatistics().getQuery().getTotalBytesProcessed();
    long pruned =
        sql.children(sql.run(script)).stream()
            .filter(child -> List.of("MERGE", "DELETE").contains(type(child)))
            .collect(onlyElement())
            .getStatistics()
            .getQuery()
            .getTotalBytesProcessed();
    checkState(
        pruned * 2 < whole, "It processed %s bytes, against %s with no filter.", pruned, whole);
  }

  /** Creates a table with a row in each of 40 years, and one with NULL. */
  private String partitioned(String type, String partitioning) throws IOException {
    String table = type + "_by_" + partitioning.replaceAll("\\W", "_");
    String rows =
        IntStream.rangeClosed(1, 40)
            .mapToObj(i -> "(" + i + ", " + type + " '" + (2000 + i) + "-02-03')")
            .collect(joining(", "));
    scratch
        .bigQuery()
        .run(
            "CREATE TABLE " + table + " (id INT64, x " + type + ") PARTITION BY " + partitioning,
            "INSERT INTO " + table + " (id, x) VALUES (0, NULL), " + rows);
    return table;
  }

  private BigQuerySql twoRows(String table) throws IOException {
    scratch
        .bigQuery()
        .run(
            "CREATE TABLE " + table + " (id INT64, v STRING)",
            "INSERT INTO " + table + " (id, v) VALUES (1, 'a'), (2, 'b')");
    return scratch.bigQuery();
  }

  private static String type(JobList.Jobs child) {
    return String.valueOf(child.getStatistics().getQuery().getStatementType());
  }
}
