DECLARE listed_BATCH ARRAY<INT64>;
DECLARE low0_BATCH, high0_BATCH, low1_BATCH, high1_BATCH, low2_BATCH, high2_BATCH, low3_BATCH, high3_BATCH, low4_BATCH, high4_BATCH, low5_BATCH, high5_BATCH, low6_BATCH, high6_BATCH, low7_BATCH, high7_BATCH, low8_BATCH, high8_BATCH, low9_BATCH, high9_BATCH, low10_BATCH, high10_BATCH, low11_BATCH, high11_BATCH, low12_BATCH, high12_BATCH, low13_BATCH, high13_BATCH, low14_BATCH, high14_BATCH, low15_BATCH, high15_BATCH INT64;
SELECT IF(COUNT(*) = 1, TRUE, ERROR('snowmelt:ROW_COUNT:0')) AS whole,
  COUNTIF(op = 'INSERT' AND n5)
FROM `sandbox.sales_snowmelt.work_table`;
SET (listed_BATCH, low0_BATCH, high0_BATCH, low1_BATCH, high1_BATCH, low2_BATCH, high2_BATCH, low3_BATCH, high3_BATCH, low4_BATCH, high4_BATCH, low5_BATCH, high5_BATCH, low6_BATCH, high6_BATCH, low7_BATCH, high7_BATCH, low8_BATCH, high8_BATCH, low9_BATCH, high9_BATCH, low10_BATCH, high10_BATCH, low11_BATCH, high11_BATCH, low12_BATCH, high12_BATCH, low13_BATCH, high13_BATCH, low14_BATCH, high14_BATCH, low15_BATCH, high15_BATCH) = (
  WITH parts AS (
    SELECT DIV(LEAST(GREATEST(id, 0), 1000), 10) AS part, MIN(id) AS low, MAX(id) AS high,
      COUNT(DISTINCT id) AS size, ARRAY_AGG(DISTINCT id LIMIT 100) AS ids
    FROM (
      SELECT c0 AS id
      FROM (
        SELECT op,
          IF(c0 IS NULL, NULL, IFNULL(SAFE_CAST(c0 AS INT64), ERROR('snowmelt:DOES_NOT_FIT:0'))) AS c0
        FROM `sandbox.sales_snowmelt.work_table`))
    WHERE id IS NOT NULL
    GROUP BY part),
  sized AS (SELECT *, size <= 100 AND SUM(size) OVER (ORDER BY size, part) <= 10000 AS listed FROM parts),
  gaps AS (SELECT *, part - LAG(part) OVER (PARTITION BY listed ORDER BY part) AS gap FROM sized),
  cuts AS (SELECT *, NOT listed AND ROW_NUMBER() OVER (PARTITION BY listed ORDER BY gap DESC) < 16 AS cut FROM gaps),
  runs AS (SELECT *, IF(listed, NULL, COUNTIF(cut) OVER (ORDER BY part)) AS run FROM cuts)
  SELECT AS STRUCT ARRAY_CONCAT_AGG(IF(listed, ids, NULL)),
    MIN(IF(run = 0, low, NULL)), MAX(IF(run = 0, high, NULL)),
    MIN(IF(run = 1, low, NULL)), MAX(IF(run = 1, high, NULL)),
    MIN(IF(run = 2, low, NULL)), MAX(IF(run = 2, high, NULL)),
    MIN(IF(run = 3, low, NULL)), MAX(IF(run = 3, high, NULL)),
    MIN(IF(run = 4, low, NULL)), MAX(IF(run = 4, high, NULL)),
    MIN(IF(run = 5, low, NULL)), MAX(IF(run = 5, high, NULL)),
    MIN(IF(run = 6, low, NULL)), MAX(IF(run = 6, high, NULL)),
    MIN(IF(run = 7, low, NULL)), MAX(IF(run = 7, high, NULL)),
    MIN(IF(run = 8, low, NULL)), MAX(IF(run = 8, high, NULL)),
    MIN(IF(run = 9, low, NULL)), MAX(IF(run = 9, high, NULL)),
    MIN(IF(run = 10, low, NULL)), MAX(IF(run = 10, high, NULL)),
    MIN(IF(run = 11, low, NULL)), MAX(IF(run = 11, high, NULL)),
    MIN(IF(run = 12, low, NULL)), MAX(IF(run = 12, high, NULL)),
    MIN(IF(run = 13, low, NULL)), MAX(IF(run = 13, high, NULL)),
    MIN(IF(run = 14, low, NULL)), MAX(IF(run = 14, high, NULL)),
    MIN(IF(run = 15, low, NULL)), MAX(IF(run = 15, high, NULL))
  FROM runs);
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
  AND (t.`ID` IN UNNEST(listed_BATCH)
  OR t.`ID` BETWEEN low0_BATCH AND high0_BATCH
  OR t.`ID` BETWEEN low1_BATCH AND high1_BATCH
  OR t.`ID` BETWEEN low2_BATCH AND high2_BATCH
  OR t.`ID` BETWEEN low3_BATCH AND high3_BATCH
  OR t.`ID` BETWEEN low4_BATCH AND high4_BATCH
  OR t.`ID` BETWEEN low5_BATCH AND high5_BATCH
  OR t.`ID` BETWEEN low6_BATCH AND high6_BATCH
  OR t.`ID` BETWEEN low7_BATCH AND high7_BATCH
  OR t.`ID` BETWEEN low8_BATCH AND high8_BATCH
  OR t.`ID` BETWEEN low9_BATCH AND high9_BATCH
  OR t.`ID` BETWEEN low10_BATCH AND high10_BATCH
  OR t.`ID` BETWEEN low11_BATCH AND high11_BATCH
  OR t.`ID` BETWEEN low12_BATCH AND high12_BATCH
  OR t.`ID` BETWEEN low13_BATCH AND high13_BATCH
  OR t.`ID` BETWEEN low14_BATCH AND high14_BATCH
  OR t.`ID` BETWEEN low15_BATCH AND high15_BATCH OR t.`ID` IS NULL)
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
