package dev.snowmelt.state;

import dev.snowmelt.config.Call;
import dev.snowmelt.table.Digest;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Work that a caller asked for. It is stored from its first call until nothing is owed to it.
 *
 * @param key a digest of its id, or else the {@code workDigest}. A call with the same key continues
 *     it
 * @param tables as the caller wrote them; empty for all
 * @param since when it was first asked for, by the state store's clock
 * @param openedBy the run id of the only call that has asked for it; null once another call has
 */
@RecordBuilder
public record Request(
    String key,
    String workDigest,
    Call.Action action,
    List<String> tables,
    boolean full,
    boolean repair,
    Instant since,
    @Nullable String openedBy)
    implements RequestBuilder.With {

  public static Request of(Call call, String runId, Instant since) {
    String key =
        call.requestId() == null ? call.workDigest() : Digest.of("id " + call.requestId(), 32);
    return new Request(
        key,
        call.workDigest(),
        call.action(),
        call.tables(),
        call.full(),
        call.repair(),
        since,
        runId);
  }

  /** Work that a call takes on unasked. It is never stored. */
  public static Request unasked(Call.Action action, List<String> tables, Instant since) {
    return new Request("", "", action, tables, false, false, since, null);
  }

  /** Whether only one call has asked for it. */
  public boolean askedOnce() {
    return openedBy != null;
  }

  public boolean hasId() {
    return !key.equals(workDigest);
  }

  /**
   * Whether it is what the scheduler sends, or the plan of that: all tables, no id, no full copy.
   */
  public boolean plainRun() {
    return (action == Call.Action.RUN || action == Call.Action.PLAN) && !endsBackOff();
  }

  /** After another call has asked for it too, so that a refusal of the first cannot withdraw it. */
  public Request repeated() {
    return withOpenedBy(null);
  }

  /** For a request that format 2 ended with no outcome: it is opened again only to get one. */
  public Request alreadyServedSince(Instant askedAt) {
    return withFull(false).withSince(askedAt).repeated();
  }

  /** Whether the two are one request, read at different times. */
  public boolean sameAs(Request other) {
    return key.equals(other.key) && since.equals(other.since);
  }

  /** Whether it asks that a table be tried even while it waits after failures. */
  public boolean endsBackOff() {
    return switch (action) {
      case RUN, PLAN, CHECK, SUGGEST -> hasId() || full || !tables.isEmpty();
      case VERIFY -> repair;
      case RESUME, FORGET -> false;
    };
  }
}
