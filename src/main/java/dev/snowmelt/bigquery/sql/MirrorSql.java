package dev.snowmelt.bigquery.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.snowmelt.spi.Destination.Matching;
import dev.snowmelt.state.Tally;

/**
 * Keeps an exact copy by the cheapest statement that serves: an INSERT, or a MERGE by key or by
 * content.
 */
record MirrorSql() implements WriteSql {
  /** BigQuery takes a megabyte of SQL. */
  private static final int MAX_SCRIPT = 1_000_000;

  @Override
  public String increment(BatchSql sql, Matching matching) {
    PartitionSql partitions = PartitionSql.ofDeletedRows(sql);
    String merge =
        partitions.assignment()
            + (matching == Matching.PLAIN && !sql.key().isEmpty()
                ? byKey(sql, partitions)
                : byContent(sql, partitions));
    String start = partitions.declaration() + sql.rowCountCheck();
    String cheapest =
        start
            + new Template(
                    """
                    IF (SELECT COUNTIF(op = 'DELETE') FROM {work}) = 0 THEN
                      {insert}
                    ELSE
                      {merge}
                    END IF;
                    """)
                .with("work", sql.work())
                .with("insert", sql.insertAll(SplitSql.of(sql, matching)))
                .with("merge", merge)
                .fill();
    // The MERGE serves every batch, so the script of a very wide table can do without the INSERT.
    return cheapest.getBytes(UTF_8).length <= MAX_SCRIPT ? cheapest : start + merge + "\n";
  }

  /**
   * Deletes all rows of a key if the batch deletes as many as the destination has. If it deletes
   * fewer, the key does not say which, and the statement declines.
   */
  private static String byKey(BatchSql sql, PartitionSql partitions) {
    String sameKey = sql.sameKey(Matching.PLAIN);
    String checked =
        "IF(deletes > copies, %s, IF(deletes < copies, %s, TRUE))"
            .formatted(Marker.DRIFT.raise(), Marker.DECLINED.raise());
    return sql.template(
            """
            MERGE {target} AS t
            USING (
              WITH changed AS (
                SELECT *,
                  COUNTIF(op = 'DELETE') OVER (PARTITION BY {key}) AS deletes,
                  ROW_NUMBER() OVER (PARTITION BY op, {key}) AS n
                FROM (
                  {converted})),
              held AS (
                SELECT {keyNames}, COUNT(*) AS found
                FROM (
                  SELECT {heldKey}
                  FROM {target} AS t
                  JOIN changed AS s
                  ON s.op = 'DELETE' AND s.n = 1 AND {sameKey}{inPartitions})
                GROUP BY {keyNames}),
              counted AS (
                SELECT s.*, IFNULL(h.found, 0) AS copies
                FROM changed AS s
                LEFT JOIN held AS h ON {countedKey})
              SELECT * FROM counted
              WHERE IF(op = 'INSERT', TRUE, n = 1 AND {check})) AS s
            ON {match}
            WHEN MATCHED THEN DELETE
            WHEN NOT MATCHED AND s.op = 'INSERT' THEN
              {insert};""")
        .with("keyNames", BatchSql.each(sql.key(), sql::staged))
        .with(
            "heldKey",
            BatchSql.each(
                sql.key(),
                c -> Conversion.identity(c, sql.target().value(c)) + " AS " + sql.staged(c)))
        .with("sameKey", sameKey)
        .with("inPartitions", partitions.where())
        .with(
            "countedKey",
            sql.key().stream()
                .map(
                    c ->
                        "h." + sql.staged(c) + " = " + Conversion.identity(c, "s." + sql.staged(c)))
                .collect(joining(" AND ")))
        .with("check", sql.unlessNullKey(Matching.PLAIN, checked))
        .with("match", BatchSql.and("s.op = 'DELETE'", sameKey, partitions.filter()))
        .with("insert", sql.insertClause())
        .fill();
  }

  /**
   * MERGE cannot delete some of several identical rows. So where any are to go, all go, and as many
   * as should remain are inserted again.
   */
  private static String byContent(BatchSql sql, PartitionSql partitions) {
    String sameContent = "s.content = " + sql.content(sql.target()::value);
    return sql.template(
            """
            MERGE {target} AS t
            USING (
              WITH changed AS (
                SELECT *, {content} AS content
                FROM (
                  {converted})),
              held AS (
                SELECT 'HELD' AS op, *, {content} AS content
                FROM (
                  SELECT {held}
                  FROM {target} AS t{inPartitions})),
              pool AS (
                SELECT * FROM changed
                UNION ALL
                SELECT * FROM held WHERE content IN (SELECT content FROM changed WHERE op = 'DELETE')),
              counted AS (
                SELECT *,
                  COUNTIF(op = 'HELD') OVER (PARTITION BY content) AS copies,
                  COUNTIF(op = 'INSERT') OVER (PARTITION BY content) AS inserts,
                  COUNTIF(op = 'DELETE') OVER (PARTITION BY content) AS deletes,
                  ROW_NUMBER() OVER (PARTITION BY content, op = 'DELETE') AS n
                FROM pool)
              SELECT * FROM counted
              WHERE IF(deletes > copies, {drift},
                n <= IF(op = 'DELETE', 1, copies + inserts - deletes))) AS s
            ON {match}
            WHEN MATCHED THEN DELETE
            WHEN NOT MATCHED AND s.op != 'DELETE' THEN
              {insert};""")
        .with("content", sql.content(sql::staged))
        .with("held", sql.held())
        .with("inPartitions", partitions.where())
        .with("drift", Marker.DRIFT.raise())
        .with("match", BatchSql.and("s.op = 'DELETE'", sameContent, partitions.filter()))
        .with("insert", sql.insertClause())
        .fill();
  }

  /**
   * Identical rows that remain are deleted and inserted again, which cancels out of the difference.
   */
  @Override
  public Tally.Rows tally(Tally.Rows merged, Counts counts) {
    long added = (counts.staged() + merged.inserted() - merged.deleted()) / 2;
    return new Tally.Rows(added, 0, counts.staged() - added);
  }
}
