package dev.snowmelt.action.check;

import dev.snowmelt.table.WriteMode;

/**
 * What BigQuery bills on demand for one table that has a small change before every run.
 *
 * @param bytes the table's logical size
 * @param keyShare the part of that which its key columns take; 0 if it has no key
 * @param increments false if every change is a full copy
 * @param runs in a month
 */
record CostModel(
    double bytes,
    WriteMode mode,
    double keyShare,
    Partitions partitions,
    boolean increments,
    double runs) {
  static final double DOLLARS_PER_TIB = 6.25;

  /** The part of a partitioned table that is in the partitions which one change touches. */
  static final int TOUCHED_PERCENT = 1;

  /** BigQuery bills at least 10 MiB for each table that each statement reads. */
  private static final double LEAST_BYTES = 30 << 20;

  /** Staged values are mostly text, which is longer than what is stored. */
  private static final double STAGED_PER_STORED = 1.25;

  /** How a change finds the partitions that it touches. */
  enum Partitions {
    /** It cannot, so it pays for the whole table. */
    NONE,
    /** From the changed rows, or from fingerprints. */
    KNOWN,
    /** By reading the key and partition columns of the whole table. */
    SEARCHED
  }

  double dollars() {
    return runs * Math.max(LEAST_BYTES, bytesPerRun()) / (1L << 40) * DOLLARS_PER_TIB;
  }

  /** A MERGE pays for the columns that it reads, and again for all that it may rewrite. */
  private double bytesPerRun() {
    double touched = partitions == Partitions.NONE ? bytes : bytes * TOUCHED_PERCENT / 100;
    if (!increments) {
      return mode.mergesFullCopies()
          ? bytes * (STAGED_PER_STORED + 2)
          : touched * STAGED_PER_STORED;
    }
    double search = partitions == Partitions.SEARCHED ? bytes * keyShare * 2 : 0;
    return switch (mode) {
      case APPEND, REPLACE -> 0;
      case UPSERT -> search + touched * (1 + keyShare);
      case MIRROR -> touched * (keyShare > 0 ? 1 + keyShare : 2);
      case HISTORY -> search + touched * 2;
    };
  }

  CostModel with(Partitions other) {
    return new CostModel(bytes, mode, keyShare, other, increments, runs);
  }

  CostModel withKeyShare(double other) {
    return new CostModel(bytes, mode, other, partitions, increments, runs);
  }

  CostModel withIncrements() {
    return new CostModel(bytes, mode, keyShare, partitions, true, runs);
  }

  CostModel withRuns(double other) {
    return new CostModel(bytes, mode, keyShare, partitions, increments, other);
  }
}
