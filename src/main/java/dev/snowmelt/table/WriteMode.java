package dev.snowmelt.table;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How batches are written to a destination. Other code asks a mode what it needs and keeps, or
 * switches over all modes, so a new one does not compile until each question has its answer.
 */
public enum WriteMode {
  /** Inserted rows only; updates and deletes are ignored. */
  APPEND(KeyUse.NONE, OldRows.KEPT),
  /** Inserts, updates and deletes, by key. */
  UPSERT(KeyUse.REQUIRED, OldRows.REMOVED),
  /** An exact copy: by the key where that identifies the deleted rows, and else by whole rows. */
  MIRROR(KeyUse.OPTIONAL, OldRows.REMOVED),
  /** Every version of each key's row, with the watermarks between which it was current. */
  HISTORY(KeyUse.REQUIRED, OldRows.MARKED),
  /** An upsert in which a deleted row stays, with its last values and a mark. */
  SOFT_DELETE(KeyUse.PREFERRED, OldRows.MARKED),
  /**
   * Every batch is a full copy. No setting names it: it is what {@code ingestion_mode} FULL does.
   */
  REPLACE(KeyUse.NONE, OldRows.REMOVED);

  public static final List<WriteMode> SETTINGS =
      Stream.of(values()).filter(WriteMode::incremental).toList();
  public static final ColumnName VALID_FROM = new ColumnName("_valid_from");
  public static final ColumnName VALID_TO = new ColumnName("_valid_to");

  /** What a mode asks of a table's key. */
  public enum KeyUse {
    NONE,
    /** A key makes the writing cheaper, and need not be unique. */
    OPTIONAL,
    /** Rows are found by their key, which must be unique. With none, the whole row is the key. */
    PREFERRED,
    /** Rows are found by their key alone, so it must be unique. */
    REQUIRED;

    public boolean unique() {
      return this == PREFERRED || this == REQUIRED;
    }
  }

  /** What a destination keeps of rows that its source has updated or deleted. */
  public enum OldRows {
    /** Nothing. The destination equals its source. */
    REMOVED,
    /** They stay as they were, among the others, so {@code verify} cannot compare the table. */
    KEPT,
    /** They stay, and a column tells them from the current rows, which equal the source. */
    MARKED
  }

  private final KeyUse keyUse;
  private final OldRows oldRows;

  WriteMode(KeyUse keyUse, OldRows oldRows) {
    this.keyUse = keyUse;
    this.oldRows = oldRows;
  }

  public KeyUse keyUse() {
    return keyUse;
  }

  public OldRows oldRows() {
    return oldRows;
  }

  /** Whether it can apply the changes since a watermark. */
  public boolean incremental() {
    return switch (this) {
      case APPEND, UPSERT, MIRROR, HISTORY, SOFT_DELETE -> true;
      case REPLACE -> false;
    };
  }

  /** Whether an increment holds the source's deletes as well as its inserts. */
  public boolean appliesDeletes() {
    return oldRows != OldRows.KEPT;
  }

  /** Whether a full copy is merged with the destination's rows, where others replace them. */
  public boolean mergesFullCopies() {
    return oldRows == OldRows.MARKED;
  }

  /** Whether no two of the destination's rows share a key. */
  public boolean oneRowPerKey() {
    return switch (this) {
      case UPSERT -> true;
      // Rows that were marked under an earlier key may share today's.
      case APPEND, MIRROR, HISTORY, SOFT_DELETE, REPLACE -> false;
    };
  }

  /** The mode as reports give it: none where every run replaces the rows. */
  public @Nullable WriteMode reported() {
    return incremental() ? this : null;
  }
}
