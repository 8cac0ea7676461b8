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
  SELECT *
  FROM (
    SELECT *,
      COUNTIF(op = 'INSERT') OVER (PARTITION BY c0) AS inserts,
      COUNTIF(op = 'DELETE') OVER (PARTITION BY c0) AS deletes,
      ROW_NUMBER() OVER (PARTITION BY c0 ORDER BY op DESC) AS n
    FROM (
      SELECT op,
        IF(c0 IS NULL, NULL, IFNULL(SAFE_CAST(c0 AS INT64), ERROR('snowmelt:DOES_NOT_FIT:0'))) AS c0,
        IF(c1 IS NULL, NULL, IFNULL(SAFE_CAST(c1 AS DATE), ERROR('snowmelt:DOES_NOT_FIT:1'))) AS c1,
        IF(c2 IS NULL, NULL, IFNULL(SAFE_CAST(c2 AS NUMERIC), ERROR('snowmelt:DOES_NOT_FIT:2'))) AS c2,
        c3 AS c3,
        c4 AS c4,
        IF(c5 IS NULL, NULL, IFNULL(SAFE_CAST(CONCAT(SUBSTR(c5, 1, 26), '+00:00') AS TIMESTAMP), ERROR('snowmelt:DOES_NOT_FIT:5'))) AS c5,
        IF(c6 IS NULL, NULL, IFNULL(IFNULL(SAFE.PARSE_JSON(c6), IF(REGEXP_CONTAINS(REGEXP_REPLACE(c6, r'"(?:[^"\\]|\\.)*"|\d\.\d{15,16}e|(\d+\.\d+|-\d{19,}|\d{20,})|\d+', r' \1'), r'[1-9](\.?\d){15}'), NULL, SAFE.PARSE_JSON(c6, wide_number_mode => 'round'))), ERROR('snowmelt:DOES_NOT_FIT:6'))) AS c6
      FROM `sandbox.sales_snowmelt.work_table`))
  WHERE IF(c0 IS NULL, ERROR('snowmelt:DECLINED:0'),
    IF(inserts > 1, ERROR('snowmelt:DUPLICATE_KEY:0'), n = 1))) AS s
ON t.`ID` = s.c0
  AND (t.`ID` BETWEEN low_BATCH AND high_BATCH OR t.`ID` IS NULL)
WHEN MATCHED AND s.op = 'DELETE' THEN DELETE
WHEN MATCHED THEN UPDATE SET
  t.`ID` = IF(s.deletes = 0, ERROR('snowmelt:DUPLICATE_KEY:0'), s.c0),
  t.`DAY` = s.c1,
  t.`PRICE` = s.c2,
  t.`RATIO` = s.c3,
  t.`note` = s.c4,
  t.`PLACED` = s.c5,
  t.`EXTRA` = s.c6
WHEN NOT MATCHED AND s.op = 'INSERT' THEN
  INSERT (`ID`, `DAY`, `PRICE`, `RATIO`, `note`, `PLACED`, `EXTRA`)
  VALUES (s.c0, s.c1, s.c2, s.c3, s.c4, s.c5, s.c6);
