package dev.snowmelt.sandbox.bigquery;

import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.sandbox.core.Traffic;

/** Turns the bytes that a statement processed into those that it bills. */
final class Billing {
  private static final long MIB = 1 << 20;

  private final Traffic traffic;
  private volatile long unit = MIB;

  Billing(Traffic traffic) {
    this.traffic = traffic;
  }

  void setScale(double scale) {
    unit = (long) Math.ceil(MIB / scale);
  }

  /** Whole MiB, and at least ten for each table read. */
  long charge(long bytes, long tablesRead) {
    return bytes == 0 ? 0 : Math.max((bytes + unit - 1) / unit, 10 * tablesRead) * unit;
  }

  void count(long charge) {
    traffic.add(Counter.BYTES_BILLED, charge);
  }
}
