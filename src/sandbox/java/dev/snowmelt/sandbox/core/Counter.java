package dev.snowmelt.sandbox.core;

/** The running totals of the meter. */
public enum Counter {
  /** Counted by {@link Traffic} itself. */
  REQUESTS,
  SNOWFLAKE_STATEMENTS,
  /** Statements that need a running warehouse. */
  WAREHOUSE_STATEMENTS,
  UNLOADS,
  /** Top-level jobs, not a script's children. */
  BIGQUERY_JOBS,
  /** Of the files that Snowflake wrote. */
  BYTES_UNLOADED,
  /** By BigQuery, for statements that succeeded. */
  BYTES_BILLED
}
