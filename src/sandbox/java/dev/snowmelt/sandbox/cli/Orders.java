package dev.snowmelt.sandbox.cli;

import dev.snowmelt.sandbox.core.Json;
import java.util.Map;

/** A table shaped like TPC-H's orders, and the transfer {@code sales} that upserts it. */
final class Orders {
  private static final String SCHEMA_FILE =
      """
      {"databases": [{"name": "my_db", "originalName": "my_db", "tables": [
        {"name": "orders", "originalName": "orders", "columns": [
          {"name": "O_ORDERKEY", "originalName": "O_ORDERKEY", "usageType": ["PRIMARY_KEY"]}]}]}]}
      """;

  private Orders() {}

  static void create(DemoSite site, int count) {
    site.execute(
        """
        CREATE TABLE orders (
          o_orderkey NUMBER(38,0), o_custkey NUMBER(38,0), o_orderstatus VARCHAR(1),
          o_totalprice NUMBER(12,2), o_orderdate DATE, o_orderpriority VARCHAR(15),
          o_clerk VARCHAR(15), o_shippriority NUMBER(38,0), o_comment VARCHAR(79)
        ) CHANGE_TRACKING = TRUE\
        """);
    site.execute(insert(1, count));
    site.write("sales.schema.json", SCHEMA_FILE.replace("\"my_db\"", Json.write(site.database())));
    site.writeTransfer(
        "sales",
        Map.of(
            "table_name_patterns", "orders",
            "ingestion_mode", "INCREMENTAL",
            "on_schema_change", "EVOLVE",
            "custom_schema_file_path", "sales.schema.json"));
  }

  /** Adds orders with consecutive keys. Every value follows from the key. */
  static String insert(int firstKey, int count) {
    return """
        INSERT INTO orders
        SELECT n, MOD(n * 7919, 15000) + 1,
          CASE MOD(n, 3) WHEN 0 THEN 'F' WHEN 1 THEN 'O' ELSE 'P' END,
          (MOD(n * 104729, 50000000) + 90000) * 0.01,
          DATEADD(day, MOD(n * 31, 2406), '1992-01-01'::DATE),
          CASE MOD(n, 5) WHEN 0 THEN '1-URGENT' WHEN 1 THEN '2-HIGH' WHEN 2 THEN '3-MEDIUM'
            WHEN 3 THEN '4-NOT SPECIFIED' ELSE '5-LOW' END,
          'Clerk#' || LPAD((MOD(n * 37, 1000) + 1)::VARCHAR, 9, '0'),
          0, 'order number ' || n::VARCHAR
        FROM (SELECT ROW_NUMBER() OVER (ORDER BY SEQ4()) + %s AS n
              FROM TABLE(GENERATOR(ROWCOUNT => %s)))\
        """
        .formatted(firstKey - 1, count);
  }
}
