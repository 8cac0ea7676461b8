package dev.snowmelt.plan.range;

import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Fingerprints;
import dev.snowmelt.state.usage.Tariff;
import dev.snowmelt.table.range.WholeBecause;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** What a full copy must move. {@link #decide} is a pure function. */
public sealed interface Comparison {
  /** A smaller table is not divided into ranges, unless it has partitions. */
  long MIN_ROWS = 2000;

  /** The destination already holds the source's rows. */
  record Equal() implements Comparison {}

  /** Only some ranges have to move. */
  record Replace(Difference ranges) implements Comparison {}

  /** Every row has to move. */
  record Whole(WholeBecause reason) implements Comparison {}

  /**
   * Chooses the cheapest way, in dollars, to make the destination equal to the source. Each column
   * whose ranges were hashed both times is one way, and a whole copy is another.
   */
  static Comparison decide(
      Baseline stored, Source.Hashes taken, CopyCost.Table destination, Tariff prices) {
    if (stored instanceof Baseline.None none) {
      return new Whole(none.because());
    }
    Fingerprints baseline = ((Baseline.Trusted) stored).fingerprints();
    if (baseline.whole().equals(taken.total().digest())) {
      return new Equal();
    }
    List<Difference> differences = Difference.all(baseline, taken, destination.layout());
    var cost = new CopyCost(destination, prices, taken, differences);
    Optional<Difference> cheapest =
        differences.stream()
            .filter(
                some -> some.kept() > 0 && cost.allowed(some) && cost.of(some) <= cost.ofWhole())
            .min(Comparator.comparingDouble(cost::of).thenComparingLong(Difference::rows));
    return cheapest.isPresent()
        ? new Replace(cheapest.get())
        : new Whole(whyNoRanges(baseline, taken, destination, differences));
  }

  private static WholeBecause whyNoRanges(
      Fingerprints baseline,
      Source.Hashes taken,
      CopyCost.Table destination,
      List<Difference> differences) {
    long rows = taken.total().rows();
    if (rows < MIN_ROWS) {
      return WholeBecause.SMALL_TABLE;
    }
    if (!baseline.stampedIn(taken.constants()).isEmpty()) {
      return WholeBecause.STAMPED_COLUMN;
    }
    if (differences.isEmpty()) {
      return destination.hasRangeColumn()
          ? WholeBecause.NO_FINGERPRINTS
          : WholeBecause.NO_RANGE_COLUMN;
    }
    return differences.stream().allMatch(some -> some.rows() * 2 > rows)
        ? WholeBecause.SCATTERED_CHANGES
        : WholeBecause.CHEAPER;
  }
}
