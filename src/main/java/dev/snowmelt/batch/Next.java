package dev.snowmelt.batch;

import dev.snowmelt.state.Step;
import dev.snowmelt.state.Unloaded;

/** What follows a step of a batch in Snowflake. */
sealed interface Next {
  /** A query has been sent, and is to be awaited. */
  record Await(Step.Querying query) implements Next {}

  /** The rows in the batch's scope are to be unloaded. */
  record Unload() implements Next {}

  /** Snowflake's part is done, and these files are to be loaded. */
  record Load(Unloaded files) implements Next {}
}
