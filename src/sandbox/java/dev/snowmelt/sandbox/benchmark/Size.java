package dev.snowmelt.sandbox.benchmark;

/** How much work the rows do. */
enum Size {
  FULL,

  /**
   * Just enough to show that a row still runs, for the tests. There are no latencies and no new
   * processes, so the figures mean nothing.
   */
  SMALL;

  int of(int full, int small) {
    return this == FULL ? full : small;
  }
}
