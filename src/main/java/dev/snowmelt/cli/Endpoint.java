package dev.snowmelt.cli;

import java.io.IOException;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Snowmelt, deployed or in this process. An {@link IOException} means that no answer came from it,
 * and that asking again may help.
 */
interface Endpoint extends AutoCloseable {
  /** Takes what {@link dev.snowmelt.config.Call#parse} reads. */
  Answer call(byte[] body) throws IOException, InterruptedException;

  /** The status of one transfer, or of all. */
  Answer status(@Nullable String transfer) throws IOException, InterruptedException;

  /** One page of the runs that began before a time, or of the latest. */
  Answer runs(String transfer, @Nullable Instant before) throws IOException, InterruptedException;

  @Override
  default void close() {}
}
