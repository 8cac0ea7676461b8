SELECT "index" AS "index", DECODE("index", 0, "k0") AS "key", COUNT(*) AS "rows",
  SUM("first") AS "low", SUM("second") AS "high",
  IFF(MIN("w5") = MAX("w5"), SHA2(MIN("w5"), 256), '') AS "w5",
  IFF(MIN("w6") = MAX("w6"), SHA2(MIN("w6"), 256), '') AS "w6",
  IFF(MIN("w4") = MAX("w4"), SHA2(MIN("w4"), 256), '') AS "w4",
  IFF(MIN("w3") = MAX("w3"), SHA2(MIN("w3"), 256), '') AS "w3",
  IFF(MIN("w2") = MAX("w2"), SHA2(MIN("w2"), 256), '') AS "w2",
  IFF(MIN("w1") = MAX("w1"), SHA2(MIN("w1"), 256), '') AS "w1",
  IFF(MIN("w0") = MAX("w0"), SHA2(MIN("w0"), 256), '') AS "w0"
FROM (
  SELECT *, TO_NUMBER(UPPER(SUBSTR("hash", 1, 15)), 'XXXXXXXXXXXXXXX') AS "first", TO_NUMBER(UPPER(SUBSTR("hash", 16, 15)), 'XXXXXXXXXXXXXXX') AS "second"
  FROM (
    SELECT
      "p0" AS "k0",
      COALESCE("c5", '') AS "w5",
      COALESCE(LENGTH("c6") || ':' || IFF(LENGTH("c6") > 1000, SHA2("c6", 256), "c6"), '') AS "w6",
      COALESCE(LENGTH("c4") || ':' || IFF(LENGTH("c4") > 1000, SHA2("c4", 256), "c4"), '') AS "w4",
      COALESCE("c3", '') AS "w3",
      COALESCE("c2", '') AS "w2",
      COALESCE("c1", '') AS "w1",
      COALESCE("c0", '') AS "w0",
      SHA2(CONCAT_WS('|', 'row',
        COALESCE("c0", ''),
        COALESCE("c1", ''),
        COALESCE("c2", ''),
        COALESCE("c3", ''),
        COALESCE(LENGTH("c4") || ':' || IFF(LENGTH("c4") > 1000, SHA2("c4", 256), "c4"), ''),
        COALESCE("c5", ''),
        COALESCE(LENGTH("c6") || ':' || IFF(LENGTH("c6") > 1000, SHA2("c6", 256), "c6"), '')), 256) AS "hash"
    FROM (
      SELECT
        TO_VARCHAR("ID") AS "c0",
        IFF(YEAR("DAY") NOT BETWEEN 1 AND 9999, 'out of range', TO_VARCHAR("DAY", 'YYYY-MM-DD')) AS "c1",
        TO_VARCHAR("PRICE") AS "c2",
        CASE WHEN "RATIO" = 'NaN'::FLOAT THEN 'nan' WHEN "RATIO" = 'inf'::FLOAT THEN 'inf' WHEN "RATIO" = '-inf'::FLOAT THEN '-inf' WHEN "RATIO" = 0 THEN '0' ELSE TO_VARCHAR(("RATIO" / POW(2, GREATEST(-1022, LEAST(1023, FLOOR(LN(ABS(NULLIF("RATIO", 0))) / LN(2) + 0.3137)))) * 9007199254740992)::NUMBER(38,0)) || 'p' || TO_VARCHAR(GREATEST(-1022, LEAST(1023, FLOOR(LN(ABS(NULLIF("RATIO", 0))) / LN(2) + 0.3137)))::NUMBER(38,0)) END || TO_VARCHAR("RATIO") AS "c3",
        COLLATE("note", '') AS "c4",
        IFF(YEAR(CONVERT_TIMEZONE('UTC', "PLACED")) NOT BETWEEN 1 AND 9999, 'out of range', TO_VARCHAR(CONVERT_TIMEZONE('UTC', "PLACED"), 'YYYY-MM-DD HH24:MI:SS.FF9')) AS "c5",
        TO_JSON("EXTRA"::VARIANT) AS "c6",
        LEAST(GREATEST(DATEDIFF(DAY, TO_TIMESTAMP_NTZ('0001-01-01 00:00:00.000', 'YYYY-MM-DD HH24:MI:SS.FF'), "DAY"::TIMESTAMP_NTZ), 0), 3652058) AS "p0"
      FROM "MY_DB"."PUBLIC"."ORDERS" AT(TIMESTAMP => TO_TIMESTAMP_TZ('2026-03-01 10:00:00.000 +00:00', 'YYYY-MM-DD HH24:MI:SS.FF TZH:TZM')))))
CROSS JOIN (SELECT COLUMN1 AS "index" FROM (VALUES (0)))
GROUP BY 1, 2
