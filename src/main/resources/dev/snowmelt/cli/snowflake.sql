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
GRANT SELECT ON FUTURE TABLES IN DATABASE MY_DB TO ROLE SNOWMELT;
GRANT SELECT ON FUTURE DYNAMIC TABLES IN DATABASE MY_DB TO ROLE SNOWMELT;
GRANT SELECT ON FUTURE VIEWS IN DATABASE MY_DB TO ROLE SNOWMELT;
-- In a schema that has future grants of its own, to any role, Snowflake ignores the database's for that
-- kind of object. This block repeats the role's grant in exactly those places, so no other role loses
-- anything. Run the script again whenever a schema gets future grants of its own.
USE WAREHOUSE SNOWMELT;
USE DATABASE MY_DB;
EXECUTE IMMEDIATE $$
DECLARE
  all_schemas RESULTSET;
  own_grants RESULTSET;
  in_schema VARCHAR;
  object_kind VARCHAR;
  stmt VARCHAR;
BEGIN
  stmt := 'SHOW SCHEMAS IN DATABASE';
  all_schemas := (EXECUTE IMMEDIATE :stmt);
  FOR s IN all_schemas DO
    IF (s."name" <> 'INFORMATION_SCHEMA') THEN
      in_schema := ' IN SCHEMA "' || REPLACE(s."name", '"', '""') || '"';
      stmt := 'SHOW FUTURE GRANTS' || in_schema;
      own_grants := (EXECUTE IMMEDIATE :stmt);
      FOR g IN own_grants DO
        object_kind := REPLACE(g."grant_on", '_', ' ') || 'S';
        IF (object_kind IN ('TABLES', 'DYNAMIC TABLES', 'VIEWS')) THEN
          stmt := 'GRANT SELECT ON FUTURE ' || object_kind || in_schema || ' TO ROLE SNOWMELT';
          EXECUTE IMMEDIATE :stmt;
        END IF;
      END FOR;
    END IF;
  END FOR;
END;
$$;
GRANT SELECT ON ALL TABLES IN DATABASE MY_DB TO ROLE SNOWMELT;
GRANT SELECT ON ALL DYNAMIC TABLES IN DATABASE MY_DB TO ROLE SNOWMELT;
GRANT SELECT ON ALL VIEWS IN DATABASE MY_DB TO ROLE SNOWMELT;
-- To let the role read only one schema, replace the two lines that grant USAGE on SCHEMAS with
-- GRANT USAGE ON SCHEMA MY_DB.MY_SCHEMA TO ROLE SNOWMELT;
-- Leave the others as they are: a future grant IN SCHEMA would cancel other roles' grants there.
--
-- An object without a grant is not listed, and so not copied. If the database has them, repeat an ALL
-- and a FUTURE line for ICEBERG TABLES, EXTERNAL TABLES, EVENT TABLES and MATERIALIZED VIEWS, and add
-- those kinds to the block's list.
-- Dynamic tables are incremental only if the role sees their refresh mode, which may take MONITOR.
-- A database made from a share takes one grant in place of all these:
-- GRANT IMPORTED PRIVILEGES ON DATABASE MY_DB TO ROLE SNOWMELT;

-- 3. A service user, as which the function signs in with no secret.
CREATE USER IF NOT EXISTS SNOWMELT
  TYPE = SERVICE DEFAULT_ROLE = SNOWMELT DEFAULT_WAREHOUSE = SNOWMELT;
GRANT ROLE SNOWMELT TO USER SNOWMELT;
-- deploy/deploy completes the next line. A user has one identity, so no two deployments may share one.
-- ALTER USER SNOWMELT SET WORKLOAD_IDENTITY = (TYPE = GCP SUBJECT = 'UNIQUE_ID');
-- Or, for a key pair:
-- ALTER USER SNOWMELT SET RSA_PUBLIC_KEY = 'MIIBIjANBgkq...';

-- 4. The way to the staging bucket. The next deploy/deploy opens it to this integration's account.
-- An integration that exists keeps its locations.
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
SHOW TABLES IN DATABASE MY_DB;
SELECT 'ALTER TABLE "' || REPLACE("database_name", '"', '""') || '"."'
  || REPLACE("schema_name", '"', '""') || '"."'
  || REPLACE("name", '"', '""') || '" SET CHANGE_TRACKING = TRUE;'
FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))
WHERE "change_tracking" = 'OFF' AND "is_external" = 'N' AND "is_hybrid" = 'N' AND "is_iceberg" = 'N';
