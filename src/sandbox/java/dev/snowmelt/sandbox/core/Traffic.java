package dev.snowmelt.sandbox.core;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Supplier;

/** The gate that every service request passes: it counts, delays and lets interceptors in. */
public final class Traffic {
  /** An installed interceptor; closing it removes the interceptor. */
  public interface Installed extends AutoCloseable {
    @Override
    void close();
  }

  private final AtomicLongArray totals = new AtomicLongArray(Counter.values().length);
  private final List<Interceptor> before = new CopyOnWriteArrayList<>();
  private final List<Interceptor> after = new CopyOnWriteArrayList<>();
  private volatile Duration requestTime = Duration.ZERO;
  private volatile Duration jobTime = Duration.ZERO;

  /** Intercepts each request before it takes effect. A fault here leaves the service untouched. */
  public Installed before(Interceptor interceptor) {
    before.add(interceptor);
    return () -> before.remove(interceptor);
  }

  /** Intercepts each request once it has taken effect. A fault here replaces only the reply. */
  public Installed after(Interceptor interceptor) {
    after.add(interceptor);
    return () -> after.remove(interceptor);
  }

  /**
   * Serves one request.
   *
   * @throws Fault if an interceptor spoils it
   */
  public <T> T pass(Call call, Supplier<T> effect) {
    count(Counter.REQUESTS);
    try {
      if (!requestTime.isZero()) {
        Thread.sleep(requestTime.toMillis());
      }
      for (Interceptor interceptor : before) {
        interceptor.intercept(call);
      }
      T reply = effect.get();
      for (Interceptor interceptor : after) {
        interceptor.intercept(call);
      }
      return reply;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Fault.noReply();
    }
  }

  public void setLatency(Duration request, Duration job) {
    requestTime = request;
    jobTime = job;
  }

  /** How long, in real time, each unload and each BigQuery job takes at the least. */
  public Duration jobTime() {
    return jobTime;
  }

  public void count(Counter counter) {
    add(counter, 1);
  }

  public void add(Counter counter, long amount) {
    totals.addAndGet(index(counter), amount);
  }

  public long total(Counter counter) {
    return totals.get(index(counter));
  }

  @SuppressWarnings("EnumOrdinal")
  private static int index(Counter counter) {
    return counter.ordinal();
  }
}
