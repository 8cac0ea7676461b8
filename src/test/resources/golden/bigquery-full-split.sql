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
  WHERE MOD(n, 3990) = 0);
SELECT IF(COUNT(*) = 4001, TRUE, ERROR('snowmelt:ROW_COUNT:0')) AS whole,
  COUNTIF(n5)
FROM `sandbox.sales_snowmelt.work_table`;
BEGIN TRANSACTION;
TRUNCATE TABLE `sandbox.sales.ORDERS`;
SET (slice_BATCH, other_BATCH) = (0, 0);
WHILE other_BATCH <= IFNULL(ARRAY_LENGTH(cuts_BATCH), 0) DO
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
  WHERE IF(copies > 1, ERROR('snowmelt:DUPLICATE_KEY:0'), TRUE)
    AND IFNULL(RANGE_BUCKET(c1, cuts_BATCH), 0) = slice_BATCH;
  IF FALSE AND slice_BATCH > 0 THEN
    SET slice_BATCH = slice_BATCH - 1;
  ELSE
    SET (slice_BATCH, other_BATCH) = (other_BATCH + 1, other_BATCH + 1);
  END IF;
END WHILE;
COMMIT TRANSACTION;
