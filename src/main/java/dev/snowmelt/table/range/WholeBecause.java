package dev.snowmelt.table.range;

import dev.snowmelt.table.FullCopyReason;

/** Why a full copy moved every row, and not only the ranges that differ. */
public enum WholeBecause {
  FIRST_COPY("It was the table's first copy."),
  REQUESTED("A full copy was asked for, and such a copy skips nothing."),
  NO_FINGERPRINTS("The rows in the destination had no fingerprints to compare with."),
  RECONFIGURED("The columns or their settings changed, so no row could be compared."),
  DESTINATION_MODIFIED(
      "Something else modified the destination or its settings, or a verification found a difference. Leave the destination to Snowmelt, and make your changes in a view."),
  RESTARTED(
      "Moving only some rows was tried and given up, as when a view changes while it is read."),
  SMALL_TABLE("The table has under 2,000 rows, so it costs little to copy."),
  NO_RANGE_COLUMN(
      "The table has no date, time or whole-number column to divide into ranges; hashed and policy-tagged ones do not count. Add one that grows with new rows, or turn on change tracking."),
  STAMPED_COLUMN(
      "Each build gives a column a new value in every row. Add that column to exclude_columns."),
  SCATTERED_CHANGES(
      "The changed rows are spread over most ranges of every column. Change the table in place, with change tracking on, or copy it less often."),
  CHEAPER(
      "Replacing only some rows would make BigQuery read or change too much of the table. Partition it by a column that the changes follow."),
  DUPLICATE_KEYS("Two of the source's rows have the same key.");

  private final String explanation;

  WholeBecause(String explanation) {
    this.explanation = explanation;
  }

  /** The cause, and then the remedy if there is one. */
  public String explanation() {
    return explanation;
  }

  /** What a full copy's reason alone says, before anything is compared. */
  public static WholeBecause of(FullCopyReason reason) {
    return switch (reason) {
      case FIRST_RUN -> FIRST_COPY;
      case REQUESTED -> REQUESTED;
      case CONFIG_CHANGED, SCHEMA_CHANGED -> RECONFIGURED;
      case DESTINATION_CHANGED -> DESTINATION_MODIFIED;
      case TOO_MANY_PARTITIONS -> RESTARTED;
      case CONFIGURED,
          TABLE_REPLACED,
          NOT_TRACKABLE,
          CHANGE_TRACKING_OFF,
          RETENTION_EXPIRED,
          CHANGE_HISTORY_GAP ->
          NO_FINGERPRINTS;
    };
  }
}
