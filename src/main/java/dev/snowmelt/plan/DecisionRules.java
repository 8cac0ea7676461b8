package dev.snowmelt.plan;

import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.AdvisedCall;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.state.LastCopy;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.Watermark;
import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SchemaChange;
import dev.snowmelt.table.SourceColumn;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Decides a table from its stored state, its source and its destination. It is a pure function.
 *
 * @param fullCopy why a full copy is due whatever has changed; null if none is
 * @param acceptsColumns as in {@link Demand}
 * @param layout what the configuration makes of the source's columns now
 * @param now where a new batch would end
 * @param destinationIntact whether the destination is still the table that was last written to
 */
record DecisionRules(
    Transfer transfer,
    TableState state,
    @Nullable FullCopyReason fullCopy,
    boolean acceptsColumns,
    Layout layout,
    List<SourceColumn> columns,
    Watermark now,
    DatasetName dataset,
    boolean destinationIntact) {
  Decision decide() {
    SyncedTable synced = state.synced();
    if (synced == null) {
      LastCopy forgotten = state.forgotten();
      return forgotten != null
              && stopsAtChanges(forgotten.watermark())
              && gainedColumn(forgotten.layout())
          ? new Decision.Refused(schemaChanged(SchemaChange.between(forgotten.layout(), layout)))
          : fullCopyFor(FullCopyReason.FIRST_RUN, List.of());
    }
    SchemaChange change = SchemaChange.between(synced.layout(), layout);
    if (change.inPlace() && synced.watermark().sameTable(now)) {
      change = change.plusReadded(synced.layout(), columns);
    }
    Optional<FullCopyReason> reason = reset(synced);
    if (reason.isEmpty() && fullCopy == null && change.isEmpty() && current(synced)) {
      return new Decision.Unchanged(layout);
    }
    reason = reason.or(this::untracked);
    // A rebuild may drop or retype columns. Only a new one, which may be sensitive, stops it.
    if (stopsAtChanges(synced.watermark())
        && (gainedColumn(synced.layout()) || (reason.isEmpty() && change.altersDestination()))) {
      return new Decision.Refused(schemaChanged(change));
    }
    if (fullCopy == FullCopyReason.REQUESTED) {
      reason = Optional.of(FullCopyReason.REQUESTED);
    } else if (reason.isEmpty() && !change.isEmpty() && !(change.inPlace() && movesOn(synced))) {
      reason = Optional.of(FullCopyReason.SCHEMA_CHANGED);
    }
    List<String> differences = change.differences();
    return reason
        .or(() -> lostHistory(synced))
        .map(why -> fullCopyFor(why, differences))
        .orElse(
            new Decision.Work(
                layout, Scope.changesSince(synced.watermark().instant()), differences));
  }

  private Decision fullCopyFor(FullCopyReason reason, List<String> differences) {
    return new Decision.Work(layout, Scope.everyRow(reason), differences);
  }

  private boolean incremental() {
    return transfer.tableConfigs().defaults().incremental();
  }

  /** Why the stored copy is of no use, whatever has changed in the source's rows. */
  private Optional<FullCopyReason> reset(SyncedTable synced) {
    Watermark last = synced.watermark();
    boolean sameOrigin = last.origin().equals(now.origin());

    if (!incremental()) {
      return Optional.of(FullCopyReason.CONFIGURED);
    }
    if (sameOrigin && !last.sameTable(now)) {
      return Optional.of(FullCopyReason.TABLE_REPLACED);
    }
    if (!sameOrigin
        || !synced.dataset().equals(dataset)
        || layout.reconfiguredSince(synced.layout())) {
      return Optional.of(FullCopyReason.CONFIG_CHANGED);
    }
    return destinationIntact ? Optional.empty() : Optional.of(FullCopyReason.DESTINATION_CHANGED);
  }

  private boolean current(SyncedTable synced) {
    return synced.watermark().unchangedAt(now) || !movesOn(synced);
  }

  /**
   * False only if a call with a longer settle time has already gone further than this one would.
   */
  private boolean movesOn(SyncedTable synced) {
    return now.instant().isAfter(synced.watermark().instant());
  }

  private Optional<FullCopyReason> untracked() {
    if (!now.source().trackable(layout)) {
      return Optional.of(FullCopyReason.NOT_TRACKABLE);
    }
    return now.source().tracking()
        ? Optional.empty()
        : Optional.of(FullCopyReason.CHANGE_TRACKING_OFF);
  }

  private Optional<FullCopyReason> lostHistory(SyncedTable synced) {
    Watermark last = synced.watermark();
    if (!now.source().retains(last.instant(), now.instant())) {
      return Optional.of(FullCopyReason.RETENTION_EXPIRED);
    }
    if (fullCopy != null) {
      return Optional.of(fullCopy);
    }
    return last.exact() ? Optional.empty() : Optional.of(FullCopyReason.CHANGE_HISTORY_GAP);
  }

  private boolean stopsAtChanges(Watermark last) {
    return incremental()
        && transfer.onSchemaChange() == Transfer.OnSchemaChange.FAIL
        && !acceptsColumns
        && last.origin().equals(now.origin());
  }

  /** A column of a new name may be sensitive, however it arrived. */
  private boolean gainedColumn(Layout before) {
    Set<Identifier> known = before.sourceNames();
    return layout.sources().stream().anyMatch(column -> !known.contains(column.name()));
  }

  private ErrorInfo schemaChanged(SchemaChange change) {
    return ErrorCode.SCHEMA_CHANGED
        .error(
            "The columns of %s changed: %s. To withhold a new column, add it to exclude_columns. To accept the change,",
            state.table(), StringUtils.abbreviate(String.join("; ", change.differences()), 10_000))
        .advising(
            AdvisedCall.fullCopy(transfer.id(), state.table()),
            " once, or set on_schema_change to EVOLVE.");
  }
}
