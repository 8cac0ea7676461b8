package dev.snowmelt.state;

import com.google.common.base.CaseFormat;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.range.Ranges;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How far a batch has come. Each step is stored before the work that it names can take effect. */
public sealed interface Step {
  /** A query may have been sent. Whoever finds this step drops the batch. */
  record Starting() implements Step {}

  /** A step in which Snowflake runs a query. */
  sealed interface Querying extends Step {
    Query query();

    /** The same step, with the query confirmed. */
    Querying confirmed();
  }

  /**
   * A query in Snowflake.
   *
   * @param confirmed whether the table was seen unchanged after the query began to execute
   */
  record Query(String id, boolean confirmed) {}

  /** Snowflake is sampling these columns, so that the destination's layout can be chosen. */
  record Profiling(Query query, List<Identifier> columns) implements Querying {
    @Override
    public Querying confirmed() {
      return new Profiling(new Query(query.id(), true), columns);
    }
  }

  /**
   * Snowflake is finding how the values of these columns are spread, to divide them into ranges.
   */
  record Measuring(Query query, List<Identifier> columns) implements Querying {
    @Override
    public Querying confirmed() {
      return new Measuring(new Query(query.id(), true), columns);
    }
  }

  /**
   * Snowflake is computing fingerprints, to find what a full copy can skip.
   *
   * @param by empty if the table is hashed only as a whole
   * @param current whether the query reads the table as it is now, and not at the batch's end
   */
  record Fingerprinting(Query query, List<Ranges> by, boolean current) implements Querying {
    @Override
    public Querying confirmed() {
      return new Fingerprinting(new Query(query.id(), true), by, current);
    }
  }

  /**
   * Snowflake is looking for a key that two rows share, which replacing some ranges cannot show.
   */
  record CheckingKeys(Query query) implements Querying {
    @Override
    public Querying confirmed() {
      return new CheckingKeys(new Query(query.id(), true));
    }
  }

  /** Snowflake has the unload. */
  record Unloading(Query query) implements Querying {
    @Override
    public Querying confirmed() {
      return new Unloading(new Query(query.id(), true));
    }
  }

  /**
   * An object without Time Travel is fingerprinted again, to see if it changed under the unload.
   */
  record Rechecking(Query query, Unloaded unloaded) implements Querying {
    @Override
    public Querying confirmed() {
      return new Rechecking(new Query(query.id(), true), unloaded);
    }
  }

  /**
   * The files are complete, and no job of the batch has changed the destination or still can.
   *
   * @param attempts how many apply jobs have failed
   */
  record Loading(Unloaded unloaded, int attempts) implements Step {}

  /**
   * The job that changes the destination may have been sent. The batch cannot be dropped or applied
   * again until the outcome of this id is known.
   *
   * @param created the destination's creation time
   * @param rowsBefore the destination's row count
   */
  record Applying(
      String jobId,
      int attempt,
      Unloaded unloaded,
      long created,
      long rowsBefore,
      @Nullable Rebuilt rebuilt)
      implements Step {
    public Optional<String> swapId() {
      return Optional.ofNullable(rebuilt).map(Rebuilt::swapId);
    }
  }

  /**
   * A replacement for the destination, waiting to take its place.
   *
   * @param settings the destination's labels and other settings, as a table resource in JSON
   * @param swapId the id in its name, if it waits beside the destination to be renamed; null if it
   *     waits in the work dataset to be copied
   */
  record Rebuilt(Tally tally, String settings, @Nullable String swapId) {}

  /** What the unload wrote, once that is known. */
  default Optional<Unloaded> files() {
    if (this instanceof Rechecking rechecking) {
      return Optional.of(rechecking.unloaded());
    }
    if (this instanceof Loading loading) {
      return Optional.of(loading.unloaded());
    }
    return this instanceof Applying applying ? Optional.of(applying.unloaded()) : Optional.empty();
  }

  default boolean inBigQuery() {
    return this instanceof Loading || this instanceof Applying;
  }

  /** The step's name, for people. */
  default String label() {
    return CaseFormat.UPPER_CAMEL
        .to(CaseFormat.LOWER_UNDERSCORE, getClass().getSimpleName())
        .replace('_', ' ');
  }
}
