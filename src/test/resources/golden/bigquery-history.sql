DECLARE low_BATCH, high_BATCH INT64;
SELECT IF(COUNT(*) = 1, TRUE, ERROR('snowmelt:ROW_COUNT:0')) AS whole,
  COUNTIF(op = 'INSERT' AND n5)
FROM `sandbox.sales_snowmelt.work_table`;
SET (low_BATCH, high_BATCH) = (
  SELECT AS STRUCT MIN(c0), MAX(c0)
  FROM (
    SELECT op,
      IF(c0 IS NULL, NULL, IFNULL(SAFE_CAST(c0 AS INT64), ERROR('snowmelt:DOES_NOT_FIT:0'))) AS c0
    FROM `sandbox.sales_snowmelt.work_table`));
MERGE `sandbox.sales.ORDERS` AS t
USING (
  WITH changed AS (
    SELECT *, TRUE AS may_stay
    FROM (
      SELECT op,
        IF(c0 IS NULL, NULL, IFNULL(SAFE_CAST(c0 AS INT64), ERROR('snowmelt:DOES_NOT_FIT:0'))) AS c0,
        IF(c1 IS NULL, NULL, IFNULL(SAFE_CAST(c1 AS DATE), ERROR('snowmelt:DOES_NOT_FIT:1'))) AS c1,
        IF(c2 IS NULL, NULL, IFNULL(SAFE_CAST(c2 AS NUMERIC), ERROR('snowmelt:DOES_NOT_FIT:2'))) AS c2,
        c3 AS c3,
        c4 AS c4,
        IF(c5 IS NULL, NULL, IFNULL(SAFE_CAST(CONCAT(SUBSTR(c5, 1, 26), '+00:00') AS TIMESTAMP), ERROR('snowmelt:DOES_NOT_FIT:5'))) AS c5,
        IF(c6 IS NULL, NULL, IFNULL(IFNULL(SAFE.PARSE_JSON(c6), IF(REGEXP_CONTAINS(REGEXP_REPLACE(c6, r'"(?:[^"\\]|\\.)*"|\d\.\d{15,16}e|(\d+\.\d+|-\d{19,}|\d{20,})|\d+', r' \1'), r'[1-9](\.?\d){15}'), NULL, SAFE.PARSE_JSON(c6, wide_number_mode => 'round'))), ERROR('snowmelt:DOES_NOT_FIT:6'))) AS c6
      FROM `sandbox.sales_snowmelt.work_table`)),
  held AS (
    SELECT 'HELD' AS op, t.`ID` AS c0, t.`DAY` AS c1, t.`PRICE` AS c2, t.`RATIO` AS c3, t.`note` AS c4, t.`PLACED` AS c5, t.`EXTRA` AS c6, t.`_valid_from` IS NOT NULL AS may_stay
    FROM `sandbox.sales.ORDERS` AS t
    JOIN (SELECT c0, ROW_NUMBER() OVER (PARTITION BY c0) AS n FROM changed) AS s
    ON s.n = 1 AND t.`ID` = s.c0
    WHERE t.`_valid_to` IS NULL
      AND (t.`ID` BETWEEN low_BATCH AND high_BATCH OR t.`ID` IS NULL)),
  pool AS (
    SELECT *, SHA256(TO_JSON_STRING(STRUCT(c0 AS c0, c1 AS c1, c2 AS c2, CAST(c3 AS STRING) AS c3, c4 AS c4, c5 AS c5, IF(c6 IS NULL, NULL, TO_JSON_STRING(c6)) AS c6))) AS content
    FROM (SELECT * FROM changed UNION ALL SELECT * FROM held)),
  counted AS (
    SELECT *,
      COUNTIF(op = 'HELD') OVER (PARTITION BY c0) AS copies,
      COUNTIF(op = 'INSERT') OVER (PARTITION BY c0) AS inserts,
      COUNTIF(op = 'DELETE') OVER (PARTITION BY c0) AS deletes,
      COUNTIF(op != 'DELETE' AND may_stay) OVER (PARTITION BY c0, content) AS alike,
      ROW_NUMBER() OVER (PARTITION BY c0, op) AS n
    FROM pool)
  SELECT * FROM counted
  WHERE IF(IF(c0 IS NULL, ERROR('snowmelt:DECLINED:0'),
    IF(inserts > 1 OR (inserts = 1 AND deletes = 0 AND copies > 0), ERROR('snowmelt:DUPLICATE_KEY:0'), TRUE)),
    op != 'DELETE' AND n = 1 AND NOT (copies = 1 AND inserts = 1 AND alike = 2),
    FALSE)) AS s
ON s.op = 'HELD'
  AND t.`_valid_to` IS NULL
  AND t.`ID` = s.c0
  AND (t.`ID` BETWEEN low_BATCH AND high_BATCH OR t.`ID` IS NULL)
WHEN MATCHED AND t.`_valid_from` IS NULL THEN DELETE
WHEN MATCHED THEN UPDATE SET t.`_valid_to` = TIMESTAMP '2026-03-01 10:15:00+00:00', t.`_synced_at` = TIMESTAMP '2026-03-01 10:15:00+00:00'
WHEN NOT MATCHED AND s.op = 'INSERT' THEN
  INSERT (`ID`, `DAY`, `PRICE`, `RATIO`, `note`, `PLACED`, `EXTRA`, `_valid_from`, `_synced_at`)
  VALUES (s.c0, s.c1, s.c2, s.c3, s.c4, s.c5, s.c6, TIMESTAMP '2026-03-01 10:15:00+00:00', TIMESTAMP '2026-03-01 10:15:00+00:00');
