DECLARE slice_BATCH, other_BATCH INT64;
DECLARE cuts_BATCH DEFAULT (
  SELECT ARRAY_AGG(low ORDER BY low)
  FROM (
    SELECT MIN(x) AS low, ROW_NUMBER() OVER (ORDER BY MIN(x)) AS n
    FROM (
      SELECT t.`DAY` AS x FROM `sandbox.sales.ORDERS` AS t
      UNION ALL
      SELECT
        IF(c1 IS NULL, NULL, IFNULL(SAFE_CAST(c1 AS DATE), ERROR('snowmelt:DOES_NOT_FIT:1'))) AS c1
      FROM `sandbox.sales_snowmelt.work_table`)
    GROUP BY DATE_TRUNC(x, DAY))
  WHERE MOD(n, 1990) = 0);
SELECT IF(COUNT(*) = 4001, TRUE, ERROR('snowmelt:ROW_COUNT:0')) AS whole,
  COUNTIF(n5)
FROM `sandbox.sales_snowmelt.work_table`;
BEGIN TRANSACTION;
SET (slice_BATCH, other_BATCH) = (0, 0);
WHILE other_BATCH <= IFNULL(ARRAY_LENGTH(cuts_BATCH), 0) DO
  MERGE `sandbox.sales.ORDERS` AS t
  USING (
    WITH changed AS (
      SELECT 'INSERT' AS op, *, TRUE AS may_stay
      FROM (
        SELECT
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
      WHERE t.`_valid_to` IS NULL),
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
      FROM pool
      QUALIFY MIN(IFNULL(RANGE_BUCKET(c1, cuts_BATCH), 0)) OVER (PARTITION BY c0) = slice_BATCH
        AND MAX(IFNULL(RANGE_BUCKET(c1, cuts_BATCH), 0)) OVER (PARTITION BY c0) = other_BATCH)
    SELECT * FROM counted
    WHERE IF(IF(inserts > 1, ERROR('snowmelt:DUPLICATE_KEY:0'), TRUE),
      op != 'DELETE' AND n = 1 AND NOT (copies = 1 AND inserts = 1 AND alike = 2),
      FALSE)) AS s
  ON s.op = 'HELD'
    AND t.`_valid_to` IS NULL
    AND (t.`ID` = s.c0 OR (t.`ID` IS NULL AND s.c0 IS NULL))
  WHEN MATCHED AND t.`_valid_from` IS NULL THEN DELETE
  WHEN MATCHED THEN UPDATE SET t.`_valid_to` = TIMESTAMP '2026-03-01 10:15:00+00:00'
  WHEN NOT MATCHED AND s.op = 'INSERT' THEN
    INSERT (`ID`, `DAY`, `PRICE`, `RATIO`, `note`, `PLACED`, `EXTRA`, `_valid_from`)
    VALUES (s.c0, s.c1, s.c2, s.c3, s.c4, s.c5, s.c6, TIMESTAMP '2026-03-01 10:15:00+00:00');
  IF TRUE AND slice_BATCH > 0 THEN
    SET slice_BATCH = slice_BATCH - 1;
  ELSE
    SET (slice_BATCH, other_BATCH) = (other_BATCH + 1, other_BATCH + 1);
  END IF;
END WHILE;
COMMIT TRANSACTION;
