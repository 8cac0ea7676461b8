package dev.snowmelt.plan.range;

import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.table.Layout;
import java.util.Set;

/**
 * When a table's ranges are measured anew. That costs a scan, and does nothing for changes that are
 * scattered, so it backs off.
 */
public final class Remeasuring {
  /** Ranges that leave over one row in this many to move may have been outgrown. */
  private static final int POOR_SHARE = 20;

  private static final int LONGEST_WAIT = 64;

  private Remeasuring() {}

  /** Whether a comparison left many rows to move, for a cause that other ranges might remove. */
  public static boolean poor(Fingerprints baseline, Source.Hashes taken, Layout layout) {
    long rows = taken.total().rows();
    return rows >= Comparison.MIN_ROWS
        && baseline.stampedIn(taken.constants()).isEmpty()
        && Difference.all(baseline, taken, layout).stream()
            .allMatch(some -> some.rows() * POOR_SHARE > rows);
  }

  /** After the 1st, the 4th and the 16th poor comparison in a row, and then after every 64th. */
  public static boolean due(int poorInARow) {
    return Set.of(1, 4, 16).contains(poorInARow)
        || (poorInARow > 0 && poorInARow % LONGEST_WAIT == 0);
  }
}
