package dev.snowmelt.state;

import dev.snowmelt.table.TableId;
import java.time.Instant;

/** The rows that an unload or a checksum reads. */
public sealed interface Reading {
  /** A table as it was at one instant. */
  record At(TableId table, Instant instant) implements Reading {}

  /** An object without Time Travel, as it is when the statement runs. */
  record Current(TableId table, Cache cache) implements Reading {
    public Current(TableId table) {
      this(table, Cache.ALLOWED);
    }
  }

  /** Whether Snowflake's result cache may answer a query. */
  enum Cache {
    ALLOWED,
    OFF
  }

  /** The changes committed after {@code from}, up to and including {@code to}. */
  record Changes(TableId table, Instant from, Instant to) implements Reading {}

  /** Built-in awkward values, which {@code check} sends through both warehouses. */
  enum Sample implements Reading {
    /** Each row as an insert. */
    INSERTED,
    /** Each row as a delete and an insert. */
    UPDATED
  }
}
