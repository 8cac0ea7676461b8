package dev.snowmelt.plan;

import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TableId;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What to do with one table. */
public sealed interface Decision {
  /** The error with which the decision fails the table, if it does. */
  default Optional<ErrorInfo> failure() {
    if (this instanceof Refused refused) {
      return Optional.of(refused.error());
    }
    if (this instanceof Unprotected unprotected) {
      return Optional.of(unprotected.error());
    }
    if (this instanceof BackingOff backingOff) {
      return Optional.of(backingOff.error());
    }
    return this instanceof Absent absent ? Optional.ofNullable(absent.error()) : Optional.empty();
  }

  /** The layout in which the table is copied, unless something stops it. */
  default Optional<Layout> copiedAs() {
    if (this instanceof Work work) {
      return Optional.of(work.layout());
    }
    if (this instanceof Paced paced) {
      return Optional.of(paced.layout());
    }
    return this instanceof Unchanged unchanged ? Optional.of(unchanged.layout()) : Optional.empty();
  }

  /** The destination is current. The layout may differ from the stored one in what it excludes. */
  record Unchanged(Layout layout) implements Decision {}

  /** A batch is due. */
  record Work(Layout layout, Scope scope, List<String> schemaChanges) implements Decision {}

  /** A batch is due, but waits for the budget. */
  record Paced(Layout layout, Instant until) implements Decision {}

  /** A person must act first. */
  record Refused(ErrorInfo error) implements Decision {}

  /**
   * It may hold protected data, and has no rule for that.
   *
   * @param columns those that need a rule or an entry in {@code allow_columns}
   * @param needsWhere whether it needs a {@code where}, if only an empty one
   */
  record Unprotected(TableId table, List<Identifier> columns, boolean needsWhere, ErrorInfo error)
      implements Decision {}

  /** It has failed too often to be tried now. */
  record BackingOff(ErrorInfo error) implements Decision {}

  /** The schema file says to leave it alone. */
  record Paused() implements Decision {}

  /**
   * It has left the source or the patterns.
   *
   * @param error null unless that fails the table
   */
  record Absent(TableState.Absence absence, @Nullable ErrorInfo error) implements Decision {}

  /** It is absent, and its state is no longer needed. */
  record Expired() implements Decision {}
}
