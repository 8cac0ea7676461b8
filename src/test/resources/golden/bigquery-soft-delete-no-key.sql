DECLARE touched_BATCH ARRAY<DATE>;
SELECT IF(COUNT(*) = 1, TRUE, ERROR('snowmelt:ROW_COUNT:0')) AS whole,
  COUNTIF(op = 'INSERT' AND n5),
  COUNT(*) - 2 * COUNTIF(op = 'DELETE')
FROM `sandbox.sales_snowmelt.work_table`;
SET touched_BATCH = (
  SELECT ARRAY_AGG(DISTINCT c1 IGNORE NULLS)
  FROM (
    SELECT op,
      IF(c1 IS NULL, NULL, IFNULL(SAFE_CAST(c1 AS DATE), ERROR('snowmelt:DOES_NOT_FIT:1'))) AS c1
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
      WHERE (t.`DAY` IN UNNEST(touched_BATCH) OR t.`DAY` IS NULL))),
  counted AS (
    SELECT *,
      COUNTIF(op = 'HELD') OVER (PARTITION BY content) AS copies,
      COUNTIF(op = 'MARKED') OVER (PARTITION BY content) AS marked,
      COUNTIF(op = 'INSERT') OVER (PARTITION BY content) AS inserts,
      COUNTIF(op = 'DELETE') OVER (PARTITION BY content) AS deletes,
      COUNTIF(op = 'HELD') OVER (PARTITION BY content) AS present,
      SUM(CASE op WHEN 'DELETE' THEN -1 WHEN 'MARKED' THEN 0 ELSE 1 END) OVER (PARTITION BY content) AS wanted,
      COUNTIF(op = 'HELD' AND stale) OVER (PARTITION BY content) AS stales,
      ROW_NUMBER() OVER (PARTITION BY content, op) AS n
    FROM pool
    WHERE content IN (SELECT content FROM pool WHERE op IN ('INSERT', 'DELETE'))),
  decided AS (
    SELECT *,
      CASE
        WHEN NOT IF(deletes > copies, ERROR('snowmelt:DRIFT:0'), TRUE) THEN NULL
        WHEN FALSE THEN IF(op = 'INSERT' AND (present = 0 OR stales > 0), 'UPDATE', NULL)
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
  AND s.content = SHA256(TO_JSON_STRING(STRUCT(t.`ID` AS c0, t.`DAY` AS c1, t.`PRICE` AS c2, CAST(t.`RATIO` AS STRING) AS c3, t.`note` AS c4, t.`PLACED` AS c5, IF(t.`EXTRA` IS NULL, NULL, TO_JSON_STRING(t.`EXTRA`)) AS c6)))
  AND (t.`DAY` IN UNNEST(touched_BATCH) OR t.`DAY` IS NULL)
WHEN MATCHED AND s.removes THEN DELETE
WHEN MATCHED THEN UPDATE SET
  `_deleted` = FALSE
WHEN NOT MATCHED AND NOT s.removes THEN
  INSERT (`ID`, `DAY`, `PRICE`, `RATIO`, `note`, `PLACED`, `EXTRA`, `_deleted`)
  VALUES (s.c0, s.c1, s.c2, s.c3, s.c4, s.c5, s.c6, s.action = 'MARK');
