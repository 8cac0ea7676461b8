SELECT "index" AS "index", DECODE("index", 0, "k0") AS "key", COUNT(*) AS "rows",
  SUM("first") AS "low", SUM("second") AS "high",
  IFF(MIN("w1") = MAX("w1"), SHA2(MIN("w1"), 256), '') AS "w1",
  IFF(MIN("w0") = MAX("w0"), SHA2(MIN("w0"), 256), '') AS "w0"
FROM (
  SELECT *, TO_NUMBER(UPPER(SUBSTR("hash", 1, 15)), 'XXXXXXXXXXXXXXX') AS "first", TO_NUMBER(UPPER(SUBSTR("hash", 16, 15)), 'XXXXXXXXXXXXXXX') AS "second"
  FROM (
    SELECT
      "p0" AS "k0",
      COALESCE("c1", '') AS "w1",
      COALESCE("c0", '') AS "w0",
      SHA2(CONCAT_WS('|', 'row',
        COALESCE("c0", ''),
        COALESCE("c1", '')), 256) AS "hash"
    FROM (
      SELECT
        TO_VARCHAR("ID") AS "c0",
        TO_VARCHAR("PRICE") AS "c1",
        NULL AS "p0"
      FROM "MY_DB"."PUBLIC"."BIG_ORDERS")))
CROSS JOIN (SELECT COLUMN1 AS "index" FROM (VALUES (0)))
GROUP BY 1, 2
