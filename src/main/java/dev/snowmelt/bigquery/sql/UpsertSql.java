package dev.snowmelt.bigquery.sql;

import dev.snowmelt.spi.Destination.Matching;
import dev.snowmelt.state.Tally;
import dev.snowmelt.table.Column;
import java.util.ArrayList;
import java.util.List;

/** Inserts, updates and deletes by key. */
record UpsertSql() implements WriteSql {
  /**
   * One row stands for each key, the insert if there is one. An insert whose key the destination
   * has, with no delete of that key beside it, is a duplicate.
   */
  @Override
  public String increment(BatchSql sql, Matching matching) {
    List<String> updates = new ArrayList<>();
    for (Column column : sql.columns()) {
      String value = "s." + sql.staged(column);
      String checked =
          updates.isEmpty()
              ? "IF(s.deletes = 0, %s, %s)".formatted(Marker.DUPLICATE_KEY.raise(), value)
              : value;
      updates.add("t." + column.name().sql() + " = " + checked);
    }
    sql.addedColumns()
        .forEach(column -> updates.add("t." + column.name().sql() + " = " + sql.watermark()));
    PartitionSql partitions = PartitionSql.ofKeys(sql, matching);
    return partitions.declaration()
        + sql.rowCountCheck()
        + partitions.assignment()
        + sql.template(
                """
                MERGE {target} AS t
                USING (
                  SELECT *
                  FROM (
                    SELECT *,
                      COUNTIF(op = 'INSERT') OVER (PARTITION BY {key}) AS inserts,
                      COUNTIF(op = 'DELETE') OVER (PARTITION BY {key}) AS deletes,
                      ROW_NUMBER() OVER (PARTITION BY {key} ORDER BY op DESC) AS n
                    FROM (
                      {converted}))
                  WHERE {first}) AS s
                ON {match}
                WHEN MATCHED AND s.op = 'DELETE' THEN DELETE
                WHEN MATCHED THEN UPDATE SET
                  {updates}
                WHEN NOT MATCHED AND s.op = 'INSERT' THEN
                  {insert};
                """)
            .with(
                "first",
                sql.unlessNullKey(
                    matching, "IF(inserts > 1, " + Marker.DUPLICATE_KEY.raise() + ", n = 1)"))
            .with("match", BatchSql.and(sql.sameKey(matching), partitions.filter()))
            .with("updates", String.join(",\n", updates))
            .with("insert", sql.insertClause())
            .fill();
  }

  @Override
  public Tally.Rows tally(Tally.Rows merged, Counts counts) {
    return merged;
  }
}
