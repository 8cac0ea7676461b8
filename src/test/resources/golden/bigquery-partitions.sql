SELECT IF(COUNT(*) = 4, TRUE, ERROR('snowmelt:ROW_COUNT:0')) AS whole,
  COUNTIF(n5)
FROM `sandbox.sales_snowmelt.work_table`;
BEGIN TRANSACTION;
DELETE FROM `sandbox.sales.ORDERS` AS t
WHERE ((t.`DAY` >= DATE '2025-01-02' AND t.`DAY` < DATE '2025-02-02')
  OR t.`DAY` IS NULL);
INSERT INTO `sandbox.sales.ORDERS` (`ID`, `DAY`, `PRICE`, `RATIO`, `note`, `PLACED`, `EXTRA`)
SELECT c0, c1, c2, c3, c4, c5, c6
FROM (
  SELECT *, COUNT(*) OVER (PARTITION BY c0) AS copies
  FROM (
    SELECT
      IF(c0 IS NULL, NULL, IFNULL(SAFE_CAST(c0 AS INT64), ERROR('snowmelt:DOES_NOT_FIT:0'))) AS c0,
      IF(c1 IS NULL, NULL, IFNULL(SAFE_CAST(c1 AS DATE), ERROR('snowmelt:DOES_NOT_FIT:1'))) AS c1,
      IF(c2 IS NULL, NULL, IFNULL(SAFE_CAST(c2 AS NUMERIC), ERROR('snowmelt:DOES_NOT_FIT:2'))) AS c2,
      c3 AS c3,
      c4 AS c4,
      IF(c5 IS NULL, NULL, IFNULL(SAFE_CAST(CONCAT(SUBSTR(c5, 1, 26), '+00:00') AS TIMESTAMP), ERROR('snowmelt:DOES_NOT_FIT:5'))) AS c5,
      IF(c6 IS NULL, NULL, IFNULL(IFNULL(SAFE.PARSE_JSON(c6), IF(REGEXP_CONTAINS(REGEXP_REPLACE(c6, r'"(?:[^"\\]|\\.)*"|\d\.\d{15,16}e|(\d+\.\d+|-\d{19,}|\d{20,})|\d+', r' \1'), r'[1-9](\.?\d){15}'), NULL, SAFE.PARSE_JSON(c6, wide_number_mode => 'round'))), ERROR('snowmelt:DOES_NOT_FIT:6'))) AS c6
    FROM `sandbox.sales_snowmelt.work_table`))
WHERE IF(copies > 1, ERROR('snowmelt:DUPLICATE_KEY:0'), TRUE);
COMMIT TRANSACTION;
