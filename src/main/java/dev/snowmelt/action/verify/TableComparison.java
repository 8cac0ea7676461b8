package dev.snowmelt.action.verify;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import dev.snowmelt.batch.QueryPolling;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.OutOfTimeException;
import dev.snowmelt.error.RestartBatchException;
import dev.snowmelt.plan.Admission;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.spi.Checksums;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.Reading;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.VerificationState;
import dev.snowmelt.state.Watermark;
import dev.snowmelt.state.usage.Usage;
import dev.snowmelt.table.Column;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.mapping.TableConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/**
 * Compares one destination with its source as it was at the watermark. Each warehouse sums hashes
 * of its own rows, so only the sums reach the function.
 */
public record TableComparison(
    CallContext context, Survey survey, TableStates states, Source.Session snowflake) {
  /** Both warehouses keep a result for a day. */
  private static final Duration RESULTS_LAST = Duration.ofHours(23);

  /** A verdict, and what reaching it cost. */
  record Compared(VerificationState.Result result, Usage used) {}

  Compared of(TableState state) {
    Optional<String> obstacle = obstacle(state);
    if (obstacle.isPresent()) {
      return notCompared(obstacle.get());
    }
    SyncedTable synced = requireNonNull(state.synced());
    Layout layout = synced.layout();
    Destination.Target target = context.bigQuery().target(locations(state), layout.destination());
    if (target.table().isEmpty()) {
      return differs(layout.destination() + " has been dropped.");
    }
    Admission.requireOwnership(context, synced.dataset(), layout.destination(), target);
    List<Column> lost =
        layout.destinationColumns().stream().filter(column -> !target.holds(column)).toList();
    if (!lost.isEmpty()) {
      return differs(
          layout.destination() + " lacks, or has retyped, the columns " + names(lost) + ".");
    }
    // Time Travel shows old rows with today's columns, so one that has changed has no past.
    Set<SourceColumn> live = Set.copyOf(survey.columns(state.table()));
    List<Column> same =
        layout.columns().stream().filter(column -> live.contains(column.source())).toList();
    if (same.isEmpty()) {
      return notCompared("Every column has changed in Snowflake since the watermark.");
    }
    try {
      return compare(state, same, target.modified());
    } catch (RestartBatchException e) {
      if (resumable(state, survey.calledAt()).isPresent()) {
        return of(state.withVerification(state.verification().withPending(null)));
      }
      if (e.fullCopy() == null) {
        throw ErrorCode.UNAVAILABLE.exception("The comparison was given up: %s", e.getMessage());
      }
      return notCompared("Snowflake no longer has the table as it was at the watermark.");
    }
  }

  private Optional<String> obstacle(TableState state) {
    SyncedTable synced = state.synced();
    if (synced == null) {
      return Optional.of("The table has not been transferred yet.");
    }
    TableId table = state.table();
    Watermark watermark = synced.watermark();
    Watermark now = survey.watermark(table);
    WriteMode mode = synced.layout().writeMode();
    String why = null;
    if (!mode.appliesDeletes() || !survey.config(table).writeMode().appliesDeletes()) {
      why =
          "An APPEND table keeps rows that its source has updated or deleted, so it need not equal it.";
    } else if (state.batch() != null && state.batch().step() instanceof Step.Applying) {
      why = "A batch is being applied. Verify again once a run has finished it.";
    } else if (!watermark.sameTable(now)
        || !synced.dataset().equals(survey.destinations().dataset(table))
        || !sameRules(state, synced.layout())) {
      why =
          "The table was replaced or reconfigured after its last transfer. Verify again after a run.";
    } else if (!watermark.exact() || !now.exact()) {
      why = "The source has no Time Travel, so it cannot be read as it was at the watermark.";
    } else if (!now.source().retains(watermark.instant(), survey.start())) {
      why = "The watermark is older than the table's retention. Verify again after a run.";
    }
    return Optional.ofNullable(why);
  }

  /**
   * Snowflake's side needs the salt that the copy was hashed with, and the columns of its filter.
   */
  private boolean sameRules(TableState state, Layout layout) {
    Supplier<String> salt = context.transfer().tableConfigs().defaults().saltDigest();
    boolean salted = !context.transfer().tableConfigs().hashes().isEmpty();
    Set<Identifier> live =
        survey.columns(state.table()).stream().map(SourceColumn::name).collect(toSet());
    return layout.columns().stream()
            .filter(Column::hashed)
            .allMatch(column -> salted && salt.get().equals(column.saltDigest()))
        && layout.projection().filter().stream()
            .allMatch(condition -> live.contains(condition.column()));
  }

  /** The queries that an earlier call left, if their results still count. */
  static Optional<VerificationState.Pending> resumable(TableState state, Instant now) {
    SyncedTable synced = state.synced();
    return Optional.ofNullable(state.verification().pending())
        .filter(
            pending -> synced != null && pending.watermark().equals(synced.watermark().instant()))
        .filter(pending -> pending.at().plus(RESULTS_LAST).isAfter(now));
  }

  private Compared compare(TableState state, List<Column> columns, long modified) {

    SyncedTable synced = requireNonNull(state.synced());
    Layout layout = synced.layout();
    Instant watermark = synced.watermark().instant();
    List<Identifier> names = columns.stream().map(column -> column.source().name()).toList();
    VerificationState.Pending pending =
        resumable(state, survey.calledAt())
            .filter(earlier -> earlier.modified() == modified && earlier.columns().equals(names))
            .orElseGet(
                () ->
                    new VerificationState.Pending(
                        survey.calledAt(),
                        watermark,
                        modified,
                        names,
                        snowflake.checksum(
                            layout.projection().with(columns),
                            new Reading.At(state.table(), watermark)),
                        context.bigQuery().checksum(locations(state), layout, columns)));
    try {
      QueryPolling.await(
          context,
          snowflake,
          pending.queryId(),
          Source.Progress.DONE,
          QueryPolling.LONGEST_SILENCE);

      Checksums source = snowflake.checksums(pending.queryId());
      Checksums destination = context.bigQuery().checksums(locations(state), pending.jobId());
      SourceTable surveyed = synced.watermark().source();
      boolean sameTable = snowflake.version(surveyed).equals(Optional.of(surveyed.version()));
      return new Compared(
          sameTable
              ? verdict(
                  state, columns, difference(source, destination, columns), destination.rows())
              : notCompared(
                      "The table was replaced during the comparison. Verify again after a run.")
                  .result(),
          destination
              .used()
              .withWarehouseMillis(
                  Math.max(1, snowflake.used(pending.queryId()).warehouseMillis())));
    } catch (OutOfTimeException e) {
      states.save(state.withVerification(state.verification().withPending(pending)));
      throw e;
    }
  }

  /** A copy that lacks one of the source's columns, or has one too many, is never called equal. */
  private VerificationState.Result verdict(
      TableState state, List<Column> compared, Optional<String> difference, long rows) {
    SyncedTable synced = requireNonNull(state.synced());
    Layout layout = synced.layout();
    Instant watermark = synced.watermark().instant();
    TableConfig.Columns excluded = survey.config(state.table()).excluded();
    Set<Identifier> live =
        survey.columns(state.table()).stream()
            .map(SourceColumn::name)
            .filter(
                name ->
                    layout.column(name).isPresent()
                        || !(layout.excludes(name) || excluded.mentions(name)))
            .collect(toSet());
    Set<Identifier> changed =
        new TreeSet<>(
            Sets.symmetricDifference(
                live, layout.sources().stream().map(SourceColumn::name).collect(toSet())));
    VerificationState.Verdict verdict = VerificationState.Verdict.EQUAL;
    String how = " equals its source at " + watermark + ".";
    if (difference.isPresent()) {
      verdict = VerificationState.Verdict.DIFFERS;
      how = " differs from its source at " + watermark + ": " + difference.get() + ".";
    } else if (!changed.isEmpty()) {
      verdict = VerificationState.Verdict.NOT_COMPARED;
      how =
          " agrees with its source in the columns that both have, but Snowflake has added or dropped "
              + abbreviate(changed)
              + ". Verify again after a run.";
    }
    return new VerificationState.Result(
        verdict, survey.calledAt(), rows, inexact(layout, compared), layout.destination() + how);
  }

  /** How two sides differ, if they do. */
  public static Optional<String> difference(
      Checksums source, Checksums destination, List<Column> columns) {
    List<Column> differing =
        IntStream.range(0, columns.size())
            .filter(i -> !source.columns().get(i).equals(destination.columns().get(i)))
            .mapToObj(columns::get)
            .toList();
    List<String> how = new ArrayList<>();
    if (source.rows() != destination.rows()) {
      how.add("it has " + destination.rows() + " rows instead of " + source.rows());
    }
    if (!differing.isEmpty()) {
      how.add("values differ in " + names(differing));
    } else if (how.isEmpty() && !source.wholeRows().equals(destination.wholeRows())) {
      how.add(
          "each column has the right values, but some are in the wrong rows, among "
              + names(columns));
    }
    return how.isEmpty() ? Optional.empty() : Optional.of(String.join(", and ", how));
  }

  private static List<String> inexact(Layout layout, List<Column> compared) {
    List<String> inexact = new ArrayList<>();
    for (Column column : layout.columns()) {
      if (!compared.contains(column)) {
        inexact.add(column.source().name() + ": it has changed in Snowflake since the watermark.");
      } else if (!column.comparable()) {
        inexact.add(
            "%s: BigQuery keeps %s values in a form of its own, so only their NULLs were compared."
                .formatted(column.source().name(), column.type()));
      }
    }
    return inexact;
  }

  private static String names(List<Column> columns) {
    return abbreviate(Lists.transform(columns, column -> column.source().name()));
  }

  private static String abbreviate(Collection<Identifier> names) {
    return StringUtils.abbreviate(
        names.stream().map(Identifier::text).collect(joining(", ")), 5000);
  }

  private BatchLocations locations(TableState state) {
    return survey.destinations().locations(state.table());
  }

  private Compared notCompared(String why) {
    return withoutQueries(VerificationState.Verdict.NOT_COMPARED, why);
  }

  private Compared differs(String how) {
    return withoutQueries(VerificationState.Verdict.DIFFERS, how);
  }

  private Compared withoutQueries(VerificationState.Verdict verdict, String explanation) {
    return new Compared(
        new VerificationState.Result(verdict, survey.calledAt(), null, List.of(), explanation),
        Usage.NONE);
  }
}
