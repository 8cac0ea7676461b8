package dev.snowmelt.plan.demand;

import com.google.common.collect.Comparators;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.Request;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.VerificationState;
import dev.snowmelt.table.FullCopyReason;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one table is owed. A request is a time, and so is each thing that a table has been through,
 * so this is a pure comparison of the two. Nothing about it is stored.
 *
 * @param fullCopyAskedAt when any request, open or ended, last asked for a full copy of the table
 * @param endsBackOff whether a request has asked for another try since the table last failed
 * @param acceptsColumns whether an open request for a full copy still waits for the table. One that
 *     has failed or ended leaves its copy owed, but accepts no change of columns, since that may
 *     have come later
 * @param mayBePaced whether only plain runs cover the table. Such a run is not owed the changes of
 *     a table that waits for the budget
 */
public record Demand(
    Owed owed,
    Instant fullCopyAskedAt,
    boolean endsBackOff,
    boolean acceptsColumns,
    boolean mayBePaced) {

  /** The kinds of work, in the order in which a run does them. */
  public enum Stage {
    FORGET,
    SYNC,
    VERIFY
  }

  /** A table is owed the first of these that any request is waiting for. */
  public enum Owed {
    FORGETTING(Stage.FORGET),
    FULL_COPY(Stage.SYNC),
    /** A full copy, because a verification found a difference. */
    REPAIR(Stage.SYNC),
    SYNC(Stage.SYNC),
    /** A sync of the changes that are newer than the request. The request does not wait for it. */
    REFRESH(Stage.SYNC),
    VERIFICATION(Stage.VERIFY),
    NOTHING(null);

    private final @Nullable Stage stage;

    Owed(@Nullable Stage stage) {
      this.stage = stage;
    }

    public boolean isIn(Stage wanted) {
      return stage == wanted;
    }
  }

  /**
   * The requests that cover one table.
   *
   * @param served those that the call works for
   * @param refresh what a plain call asks for as of now, which matters if it continues a request
   * @param others the other open ones. They cause no work, but shape the work that is done
   * @param endedFullCopyAt when a request that has ended last asked for a full copy
   */
  record Asked(
      List<Request> served, List<Request> refresh, List<Request> others, Instant endedFullCopyAt) {}

  /**
   * Compares the requests with the table.
   *
   * @param currentAt as {@link TransferState#currentAt} gives it
   * @param skipped the stages whose work is not to count
   */
  static Demand of(Asked asked, TableState state, Instant currentAt, List<Stage> skipped) {
    List<Request> all =
        Stream.of(asked.served(), asked.refresh(), asked.others()).flatMap(List::stream).toList();
    Instant fullCopyAskedAt =
        all.stream()
            .filter(Request::full)
            .map(Request::since)
            .reduce(asked.endedFullCopyAt(), Comparators::max);
    Instant tryAskedAt =
        all.stream()
            .filter(Request::endsBackOff)
            .map(Request::since)
            .reduce(fullCopyAskedAt, Comparators::max);
    Owed owed =
        Stream.concat(
                asked.served().stream().map(request -> owedTo(request, state, currentAt)),
                asked.refresh().stream()
                    .filter(request -> owedTo(request, state, currentAt) != Owed.NOTHING)
                    .map(request -> Owed.REFRESH))
            .filter(work -> skipped.stream().noneMatch(work::isIn))
            .reduce(Owed.NOTHING, Comparators::min);
    return new Demand(
        owed.isIn(Stage.SYNC) && state.requestedCopyAt().isBefore(fullCopyAskedAt)
            ? Owed.FULL_COPY
            : owed,
        fullCopyAskedAt,
        state.failure() != null && state.failure().at().isBefore(tryAskedAt),
        all.stream()
            .anyMatch(
                request -> request.full() && owedTo(request, state, currentAt) == Owed.FULL_COPY),
        all.stream().allMatch(Request::plainRun));
  }

  /**
   * What one request still waits for. A failure since it was made serves it as well as a success.
   */
  public static Owed owedTo(Request request, TableState state, Instant currentAt) {
    Instant since = request.since();
    return switch (request.action()) {
      case FORGET ->
          state.createdAt() != null && state.createdAt().isBefore(since)
              ? Owed.FORGETTING
              : Owed.NOTHING;
      case VERIFY -> verification(request, state);
      case RESUME -> state.batch() != null ? Owed.SYNC : sync(request, state, currentAt);
      case RUN, PLAN, CHECK, SUGGEST -> sync(request, state, currentAt);
    };
  }

  private static Owed sync(Request request, TableState state, Instant currentAt) {
    if (state.failedSince(request.since())) {
      return Owed.NOTHING;
    }
    if (request.full() && state.requestedCopyAt().isBefore(request.since())) {
      return Owed.FULL_COPY;
    }
    boolean current =
        state.synced() != null && state.needsFull() == null && !currentAt.isBefore(request.since());
    return current ? Owed.NOTHING : Owed.SYNC;
  }

  private static Owed verification(Request request, TableState state) {
    VerificationState known = state.verification();
    if (known.last() == null || known.last().at().isBefore(request.since())) {
      return Owed.VERIFICATION;
    }
    return request.repair()
            && known.last().equals(known.difference())
            && !state.failedSince(known.last().at())
        ? Owed.REPAIR
        : Owed.NOTHING;
  }

  /** Why the table's next batch must be a full copy, whatever has changed; null if it need not. */
  public @Nullable FullCopyReason fullCopy(TableState state) {
    return switch (owed) {
      case FULL_COPY -> FullCopyReason.REQUESTED;
      case REPAIR -> FullCopyReason.DESTINATION_CHANGED;
      case FORGETTING, SYNC, REFRESH, VERIFICATION, NOTHING -> state.needsFull();
    };
  }

  /** Whether a requested full copy would still be owed after this batch. */
  public boolean fullCopyOwedAfter(Batch batch) {
    return owed == Owed.FULL_COPY
        && !(batch.meetsFullCopyRequests() && !batch.plannedAt().isBefore(fullCopyAskedAt));
  }
}
