package dev.snowmelt.exactlyonce;

import dev.snowmelt.config.Call;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a caller asked for, and what callers can know of it from their answers. Each plain call
 * makes one, and the calls with one requestId share one. Its times are {@linkplain
 * ModelledTransfer#tick ticks}.
 */
final class Request {
  static final int NEVER = Integer.MAX_VALUE;

  final Call call;
  final int askedAt;

  /** From when its promises count. That is before it was asked, if it may continue another. */
  final int since;

  /** The same by the backend's clock. */
  final Instant sinceInstant;

  /** When one of its calls last ran. */
  int lastActiveAt;

  /** From when it is certain that the request was stored. */
  int acceptedAt = NEVER;

  /** From when it is certain that the request is not unfinished. */
  int endedAt = NEVER;

  /** Whether its only call was refused, with no other call in between. */
  boolean refused;

  /** Whether the product may have dropped it, so that its id starts anew. */
  boolean lost;

  /** The answer that its id must get from now on. */
  @Nullable Answer outcome;

  /** By table: from when it is certain that a full copy is no longer owed. */
  final Map<ModelledTable, Integer> copiedAt = new HashMap<>();

  Request(Call call, int askedAt, Instant now, @Nullable Request continued) {
    this.call = call;
    this.askedAt = askedAt;
    lastActiveAt = askedAt;
    since = continued == null ? askedAt : continued.since;
    sinceInstant = continued == null ? now : continued.sinceInstant;
  }

  boolean is(Call.Action action) {
    return call.action() == action;
  }

  boolean covers(ModelledTable table) {
    return !is(Call.Action.RESUME)
        && (call.tables().isEmpty() || call.tables().contains(table.name()));
  }

  /** Whether a plain call with this body continues the request. */
  boolean hasBodyOf(Call other) {
    return call.requestId() == null
        && other.requestId() == null
        && call.workDigest().equals(other.workDigest());
  }

  /** Whether it is certain that the request was stored and has ended. */
  boolean done() {
    return acceptedAt != NEVER && endedAt != NEVER;
  }

  /** Until when the table may be copied in full on its behalf. That outlasts a failure. */
  int copyOwedUntil(ModelledTable table) {
    return call.full() && covers(table) ? copiedAt.getOrDefault(table, NEVER) : 0;
  }

  @Override
  public String toString() {
    return describe(call) + " from tick " + askedAt;
  }

  static String describe(Call call) {
    return call.action()
        + (call.full() ? " in full" : "")
        + (call.repair() ? " and repair" : "")
        + (call.tables().isEmpty() ? "" : " " + call.tables())
        + (call.requestId() == null ? "" : " #" + call.requestId());
  }
}
