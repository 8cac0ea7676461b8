package dev.snowmelt.action.status;

/** How a table or a transfer is doing, from worst to best. */
public enum Health {
  FAILED,
  /** Not found current within the schedule's allowance. */
  OVERDUE,
  /** The last run could not see the table, which the transfer still follows. */
  MISSING,
  /** Work was begun, and no call is doing it now. */
  UNFINISHED,
  /** The transfer's file cannot be read, so there is no schedule to judge the table by. */
  UNKNOWN,
  /** Older than the allowance, while the schedule was not in force for all of that time. */
  STALE,
  /** A live call holds the lease. */
  RUNNING,
  /** Never copied. */
  WAITING,
  /** Its changes wait, so that the transfer keeps to its budget. */
  PACED,
  CURRENT,
  PAUSED,
  /** A table that has left the source or the patterns, and is no longer followed. */
  GONE,
  /** The file of the transfer has been removed, and its state is still stored. */
  REMOVED;

  /** Whether a table in this state counts towards its transfer's health and lag. */
  boolean counts() {
    return this != PAUSED && this != GONE && this != REMOVED;
  }
}
