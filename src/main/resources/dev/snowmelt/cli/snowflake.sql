-- Sets Snowflake up for Snowmelt. Run all of it in a worksheet, after the first deploy/deploy.
-- It is for the database MY_DB and the bucket my-staging, and is safe to run again.
-- Snowmelt itself only reads: it creates no stream, table or grant.
USE ROLE ACCOUNTADMIN;

-- 1. A warehouse of its own, so that its cost shows apart. It wakes only when a table has changed.
-- By default a new one is of generation 2, which costs up to 35% more an hour, and has query
-- acceleration, which is billed apart. If your account refuses GENERATION, leave that setting out.
CREATE WAREHOUSE IF NOT EXISTS SNOWMELT
  WAREHOUSE_SIZE = XSMALL GENERATION = '1' ENABLE_QUERY_ACCELERATION = FALSE
  AUTO_SUSPEND = 30 AUTO_RESUME = TRUE INITIALLY_SUSPENDED = TRUE;

-- 2. A role that can read the database. Future grants cover what is created or replaced later.
CREATE ROLE IF NOT EXISTS SNOWMELT;
GRANT USAGE ON WAREHOUSE SNOWMELT TO ROLE SNOWMELT;
GRANT USAGE ON DATABASE MY_DB TO ROLE SNOWMELT;
GRANT USAGE ON ALL SCHEMAS IN DATABASE MY_DB TO ROLE SNOWMELT;
GRANT USAGE ON FUTURE SCHEMAS IN DATABASE MY_DB TO ROLE SNOWMELT;
GRANT SELECT ON ALL TABLES IN DATABASE MY_DB TO ROLE SNOWMELT;
GRANT SELECT ON ALL DYNAMIC TABLES IN DATABASE MY_DB TO ROLE SNOWMELT;
GRANT SELECT ON ALL VIEWS IN DATABASE MY_DB TO ROLE SNOWMELT;
GRANT SELECT ON FUTURE TABLES IN DATABASE MY_DB TO ROLE SNOWMELT;
GRANT SELECT ON FUTURE DYNAMIC TABLES IN DATABASE MY_DB TO ROLE SNOWMELT;
GRANT SELECT ON FUTURE VIEWS IN DATABASE MY_DB TO ROLE SNOWMELT;
-- In a schema that has future grants of its own, to any role, Snowflake ignores the database's for that
-- kind of object. SHOW FUTURE GRANTS IN SCHEMA MY_DB.MY_SCHEMA lists them. For each kind listed, add:
-- GRANT SELECT ON FUTURE TABLES IN SCHEMA MY_DB.MY_SCHEMA TO ROLE SNOWMELT;
--
-- For a transfer of one schema, grant less. Replace the two SCHEMAS lines with
-- GRANT USAGE ON SCHEMA MY_DB.MY_SCHEMA TO ROLE SNOWMELT;
-- and write IN SCHEMA MY_DB.MY_SCHEMA in the others and in step 5. But if other roles rely on the
-- database's future grants, keep IN DATABASE in the FUTURE lines, or yours would hide theirs.
--
-- An object without a grant is not listed, and so not copied. If the database has them, repeat an ALL
-- and a FUTURE line for ICEBERG TABLES, EXTERNAL TABLES, EVENT TABLES and MATERIALIZED VIEWS.
-- Dynamic tables are incremental only if the role sees their refresh mode, which may take MONITOR.
-- A database made from a share takes one grant in place of all these:
-- GRANT IMPORTED PRIVILEGES ON DATABASE MY_DB TO ROLE SNOWMELT;

-- 3. A service user, as which the function signs in with no secret.
CREATE USER IF NOT EXISTS SNOWMELT
  TYPE = SERVICE DEFAULT_ROLE = SNOWMELT DEFAULT_WAREHOUSE = SNOWMELT;
GRANT ROLE SNOWMELT TO USER SNOWMELT;
-- deploy/deploy completes the next line. A user has one identity, so a second deployment needs its own.
-- ALTER USER SNOWMELT SET WORKLOAD_IDENTITY = (TYPE = GCP SUBJECT = 'UNIQUE_ID');
-- Or, for a key pair:
-- ALTER USER SNOWMELT SET RSA_PUBLIC_KEY = 'MIIBIjANBgkq...';

-- 4. The way to the staging bucket. The next deploy/deploy opens it to this integration's account.
CREATE STORAGE INTEGRATION IF NOT EXISTS SNOWMELT_GCS
  TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'GCS' ENABLED = TRUE
  STORAGE_ALLOWED_LOCATIONS = ('gcs://my-staging/');
GRANT USAGE ON INTEGRATION SNOWMELT_GCS TO ROLE SNOWMELT;

-- If the account sets PREVENT_UNLOAD_TO_INLINE_URL, add a stage at the transfer's staging_gcs_uri, and name
-- it in the `stage` parameter:
-- CREATE STAGE MY_DB.PUBLIC.SNOWMELT URL = 'gcs://my-staging/sales/' STORAGE_INTEGRATION = SNOWMELT_GCS;
-- GRANT USAGE ON STAGE MY_DB.PUBLIC.SNOWMELT TO ROLE SNOWMELT;

-- 5. Change tracking, without which a table is copied in full each time it changes. This prints one
-- statement for each table that lacks it. Run them as the tables' owner; each briefly locks its table.
USE WAREHOUSE SNOWMELT;
SHOW TABLES IN DATABASE MY_DB;
SELECT 'ALTER TABLE "' || REPLACE("database_name", '"', '""') || '"."'
  || REPLACE("schema_name", '"', '""') || '"."'
  || REPLACE("name", '"', '""') || '" SET CHANGE_TRACKING = TRUE;'
FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))
WHERE "change_tracking" = 'OFF' AND "is_external" = 'N' AND "is_hybrid" = 'N' AND "is_iceberg" = 'N';
