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
    SELECT *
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
  pool AS (
    SELECT *, SHA256(TO_JSON_STRING(STRUCT(c0 AS c0, c1 AS c1, c2 AS c2, CAST(c3 AS STRING) AS c3, c4 AS c4, c5 AS c5, IF(c6 IS NULL, NULL, TO_JSON_STRING(c6)) AS c6))) AS content
    FROM (
      SELECT *, FALSE AS stale, NULL AS o0 FROM changed
      UNION ALL
      SELECT IF(t.`_deleted`, 'MARKED', 'HELD') AS op, t.`ID` AS c0, t.`DAY` AS c1, t.`PRICE` AS c2, t.`RATIO` AS c3, t.`note` AS c4, t.`PLACED` AS c5, t.`EXTRA` AS c6, t.`_deleted` IS NULL AS stale, t.`_deleted` AS o0
      FROM `sandbox.sales.ORDERS` AS t
      JOIN (SELECT c0, ROW_NUMBER() OVER (PARTITION BY c0) AS n FROM changed) AS s
      ON s.n = 1 AND t.`ID` = s.c0
      WHERE (t.`ID` BETWEEN low_BATCH AND high_BATCH OR t.`ID` IS NULL))),
  counted AS (
    SELECT *,
      COUNTIF(op = 'HELD') OVER (PARTITION BY c0) AS copies,
      COUNTIF(op = 'MARKED') OVER (PARTITION BY c0) AS marked,
      COUNTIF(op = 'INSERT') OVER (PARTITION BY c0) AS inserts,
      COUNTIF(op = 'DELETE') OVER (PARTITION BY c0) AS deletes,
      COUNTIF(op = 'HELD') OVER (PARTITION BY c0, content) AS present,
      COUNTIF(op = 'INSERT') OVER (PARTITION BY c0, content) AS wanted,
      COUNTIF(op = 'HELD' AND stale) OVER (PARTITION BY c0, content) AS stales,
      ROW_NUMBER() OVER (PARTITION BY c0, content, op) AS n
    FROM pool),
  decided AS (
    SELECT *,
      CASE
        WHEN NOT IF(c0 IS NULL, ERROR('snowmelt:DECLINED:0'),
          IF(inserts > 1 OR (inserts = 1 AND deletes = 0 AND copies > 0), ERROR('snowmelt:DUPLICATE_KEY:0'), TRUE)) THEN NULL
        WHEN copies = 1 AND inserts = 1 THEN IF(op = 'INSERT' AND (present = 0 OR stales > 0), 'UPDATE', NULL)
        WHEN op = 'HELD' AND (present > wanted OR stales > 0) THEN IF(n > wanted, 'MARK', 'KEEP')
        WHEN op != 'INSERT' OR n > wanted - present THEN NULL
        WHEN n = 1 AND copies = 0 AND marked = 1 THEN 'UNMARK'
        ELSE 'INSERT'
      END AS action
    FROM counted)
  SELECT *
  FROM decided
  CROSS JOIN (SELECT FALSE AS removes UNION ALL SELECT TRUE AS removes) AS twice
  WHERE action IS NOT NULL AND (NOT removes OR (op = 'HELD' AND n = 1))) AS s
ON (s.removes OR s.action IN ('UPDATE', 'UNMARK'))
  AND IFNULL(t.`_deleted`, FALSE) = (s.action = 'UNMARK')
  AND t.`ID` = s.c0
  AND (NOT s.removes OR s.content = SHA256(TO_JSON_STRING(STRUCT(t.`ID` AS c0, t.`DAY` AS c1, t.`PRICE` AS c2, CAST(t.`RATIO` AS STRING) AS c3, t.`note` AS c4, t.`PLACED` AS c5, IF(t.`EXTRA` IS NULL, NULL, TO_JSON_STRING(t.`EXTRA`)) AS c6))))
  AND (t.`ID` BETWEEN low_BATCH AND high_BATCH OR t.`ID` IS NULL)
WHEN MATCHED AND s.removes THEN DELETE
WHEN MATCHED THEN UPDATE SET
  `ID` = s.c0, `DAY` = s.c1, `PRICE` = s.c2, `RATIO` = s.c3, `note` = s.c4, `PLACED` = s.c5, `EXTRA` = s.c6, `_deleted` = FALSE
WHEN NOT MATCHED AND NOT s.removes THEN
  INSERT (`ID`, `DAY`, `PRICE`, `RATIO`, `note`, `PLACED`, `EXTRA`, `_deleted`)
  VALUES (s.c0, s.c1, s.c2, s.c3, s.c4, s.c5, s.c6, s.action = 'MARK');
