package dev.snowmelt.action.check;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.action.verify.TableComparison;
import dev.snowmelt.batch.BatchDriver;
import dev.snowmelt.batch.QueryPolling;
import dev.snowmelt.call.BestEffort;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.plan.layout.LayoutChoice;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.report.Finding;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.spi.Checksums;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.DestinationTable;
import dev.snowmelt.spi.Source;
import dev.snowmelt.state.Batch;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.Owner;
import dev.snowmelt.state.Reading;
import dev.snowmelt.state.Scope;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.Tally;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.state.Watermark;
import dev.snowmelt.state.usage.Rates;
import dev.snowmelt.state.usage.TableUsage;
import dev.snowmelt.state.usage.Tariff;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.SourceType;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.TableName;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.mapping.Naming;
import dev.snowmelt.table.mapping.Overlay;
import dev.snowmelt.table.mapping.TableConfig;
import dev.snowmelt.table.mapping.TypeMapping;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Tries on the user's own accounts what the services' documentation leaves open. It sends built-in
 * awkward values through the code that real batches use, into a table in the work dataset, and
 * reads none of the user's rows.
 */
final class Trial {
  private final CallContext context;
  private final Survey survey;
  private final Destination.Session bigQuery;
  private final BatchLocations locations;
  private final TableId table = TableId.of("trial " + Batch.newId());
  private final TableStates states = TableStates.inMemory();
  private final List<Finding> findings = new ArrayList<>();
  private int batches;

  /** Named like a work table, so that the sweep deletes it if this call dies. */
  private final TableName destination;

  Trial(CallContext context, Survey survey, BatchLocations real) {
    this.context = context;
    this.survey = survey;
    bigQuery = context.bigQuery();
    locations =
        new BatchLocations(
            real.location(), real.workDataset(), real.workDataset(), real.staging(), real.kmsKey());
    destination = new TableName(Owner.prefix(context.transfer().id(), table) + table.digest(32));
  }

  /** Runs every experiment; {@code layouts} are those of the user's tables. */
  List<Finding> run(Map<TableId, Layout> layouts) {
    try (Source.Session session = survey.openSettled()) {
      bigQuery.createWorkDataset(locations);
      onSample(session);
      onSource(session, layouts);
    } catch (RuntimeException e) {
      findings.add(Finding.of("trial", ErrorInfo.of(e)));
    } finally {
      for (TableName made : List.of(destination, destination.with("new"))) {
        BestEffort.run(context.log(), "delete " + made, () -> bigQuery.dropTrial(locations, made));
      }
    }
    return findings;
  }

  private void onSample(Source.Session session) {
    Layout upsert = sampleLayout(session, TypeMapping.NATIVE, WriteMode.UPSERT, true);
    if (!experiment(
        "Awkward values of each type arrive exactly, and both warehouses agree on their checksums",
        () -> copy(session, upsert))) {
      return;
    }
    experiment(
        "An upsert finds and counts its rows in a partitioned table",
        () -> update(session, upsert, new Tally.Rows(0, 2, 0)));
    experiment(
        "A mirror recognises rows by their key",
        () ->
            update(
                session,
                sampleLayout(session, TypeMapping.NATIVE, WriteMode.MIRROR, true),
                new Tally.Rows(2, 0, 2)));
    experiment(
        "A mirror recognises rows of every type by their content",
        () ->
            update(
                session,
                sampleLayout(session, TypeMapping.NATIVE, WriteMode.MIRROR, false),
                new Tally.Rows(2, 0, 2)));
    experiment(
        "An upsert refuses a row whose key the table already has",
        () -> insertAgain(session, upsert));
    experiment(
        "A snapshot can be kept from expiring",
        () ->
            bigQuery
                .target(locations, destination)
                .preserve(batch(upsert, whole()), destination.with("new"), null));
    experiment(
        "A table can be rebuilt with other types, and stays this transfer's",
        () -> copy(session, sampleLayout(session, TypeMapping.DTS, WriteMode.UPSERT, true)));
    Layout history = sampleLayout(session, TypeMapping.DTS, WriteMode.HISTORY, true);
    experiment(
        "A history opens versions for new rows, and none for unchanged rows",
        () -> {
          copy(session, history);
          update(session, history, new Tally.Rows(0, 0, 0));
        });
    Layout soft = sampleLayout(session, TypeMapping.DTS, WriteMode.SOFT_DELETE, true);
    experiment(
        "Soft deletes mark no row that has stayed",
        () -> {
          // A change of mode would keep the history as a snapshot.
          bigQuery.dropTrial(locations, destination);
          copy(session, soft);
          update(session, soft, new Tally.Rows(0, 0, 0));
        });
    experiment("A job id that was given up cannot run again", () -> forfeit(upsert));
    if (!context.transfer().tableConfigs().hashes().isEmpty()) {
      experiment("An unload hashes with the salt that was sent at sign-in", () -> hash(session));
    }
  }

  /** The sample's ids are 1 and 2, so the checksum of their hashes is known. */
  @SuppressWarnings("deprecation") // MD5 is what both warehouses use for checksums.
  private void hash(Source.Session session) {
    String id = session.sampleColumns().get(0).name().text();
    bigQuery.dropTrial(locations, destination);
    Checksums copied =
        copy(session, sampleLayout(session, TypeMapping.NATIVE, WriteMode.MIRROR, false, id));
    BigInteger expected =
        Stream.of("1", "2")
            .map(value -> Digest.of(context.transfer().salt().get() + value, 64))
            .map(hash -> Hashing.md5().hashString(hash, UTF_8).toString())
            .map(md5 -> new BigInteger(md5.substring(0, 15), 16))
            .reduce(BigInteger.ZERO, BigInteger::add);
    require(copied.columns().get(0).equals(expected), "The hashes are not those of this salt.");
  }

  private void onSource(Source.Session session, Map<TableId, Layout> layouts) {
    Optional<SourceTable> tracked =
        survey.tables().stream()
            .filter(
                one ->
                    one.tracking()
                        && layouts.containsKey(one.id())
                        && one.trackable(requireNonNull(layouts.get(one.id()))))
            .findFirst();
    if (tracked.isEmpty()) {
      if (context.transfer().tableConfigs().defaults().incremental()) {
        findings.add(
            Finding.warning(
                "trial",
                "An unload over CHANGES was not tried, since no table has change tracking.",
                null));
      }
      return;
    }
    SourceTable source = tracked.get();
    Layout layout = requireNonNull(layouts.get(source.id()));
    experiment(
        "Snowflake unloads the result of CHANGES, tried on an empty window of " + source.id(),
        () ->
            drive(
                batch(survey.watermark(source.id()), layout, Scope.changesSince(survey.end())),
                driver -> {
                  driver.unload(session);
                  require(
                      requireNonNull(states.of(source.id()).batch()).step()
                              instanceof Step.Loading loading
                          && loading.unloaded().rows() == 0,
                      "The window was not empty.");
                  return true;
                }));
    experiment(
        "Snowflake describes " + source.id() + " alike in its schema's list and on its own",
        () -> require(layout.fits(session.columns(source).list()), "The columns differ."));
    if (source.tokenTrusted()) {
      experiment(
          "Snowflake gives a change token for " + source.id() + ", so idle runs are free",
          () -> require(survey.watermark(source.id()).token() != null, "It gave none."));
    }
  }

  @CanIgnoreReturnValue
  private Checksums copy(Source.Session session, Layout layout) {
    Map<String, Long> lost =
        transfer(session, batch(layout, whole()), Reading.Sample.INSERTED).lostNanoseconds();
    require(lost.size() == 2, "Lost nanoseconds were counted as " + lost + ".");
    Optional<Owner> owner =
        bigQuery.target(locations, destination).table().map(DestinationTable::owner);
    require(
        owner.equals(Optional.of(Owner.of(context.transfer().id(), table))),
        "The table lost its labels.");
    String query = session.checksum(layout.projection(), Reading.Sample.INSERTED);
    Checksums copied =
        bigQuery.checksums(locations, bigQuery.checksum(locations, layout, layout.columns()));
    QueryPolling.await(context, session, query, Source.Progress.DONE, QueryPolling.LONGEST_SILENCE);
    Optional<String> difference =
        TableComparison.difference(session.checksums(query), copied, layout.columns());
    require(difference.isEmpty(), "In the copy, " + difference.orElse("") + ".");
    return copied;
  }

  private void update(Source.Session session, Layout layout, Tally.Rows expected) {
    Tally.Rows rows =
        transfer(session, batch(layout, Scope.changesSince(survey.end())), Reading.Sample.UPDATED)
            .rows();
    require(rows.equals(expected), "It reported " + rows + ".");
  }

  private void insertAgain(Source.Session session, Layout layout) {
    try {
      transfer(session, batch(layout, Scope.changesSince(survey.end())), Reading.Sample.INSERTED);
    } catch (TransferException e) {
      if (e.code() == ErrorCode.DUPLICATE_KEY) {
        return;
      }
      throw e;
    }
    require(false, "It did not.");
  }

  /** A stored id with no job is what a crash leaves. Settling it twice must find it failed. */
  private void forfeit(Layout layout) {
    Batch batch = batch(layout, whole());
    Batch crashed =
        batch.withStep(new Step.Applying(batch.applyId(1), 1, Unloaded.NOTHING, 0, 0, null));
    for (int i = 0; i < 2; i++) {
      require(drive(crashed, BatchDriver::commitIfApplied).isEmpty(), "The job did not fail.");
    }
  }

  @CanIgnoreReturnValue
  private TableReport.Effects transfer(Source.Session session, Batch batch, Reading rows) {
    return drive(
        batch,
        driver -> {
          driver.unload(session, rows);
          return requireNonNull(driver.apply(List.of()).effects());
        });
  }

  /** Stores the batch in memory, does some of its steps, and drops what is left of it. */
  @CanIgnoreReturnValue
  private <T> T drive(Batch batch, Function<BatchDriver, T> steps) {
    states.save(states.of(batch.table()).withBatch(batch));
    var driver =
        new BatchDriver(
            context,
            states,
            batch.table(),
            new TableUsage.Payer(
                context.runId(),
                survey.calledAt(),
                Tariff.of(context.transfer().prices(), Rates.ASSUMED)));
    try {
      return steps.apply(driver);
    } finally {
      BestEffort.run(
          context.log(),
          "drop a trial batch",
          () -> driver.drop(states.of(batch.table()), survey.catalog()::cancel));
    }
  }

  private Layout sampleLayout(
      Source.Session session,
      TypeMapping mapping,
      WriteMode mode,
      boolean keyed,
      String... hashed) {
    List<SourceColumn> columns = session.sampleColumns();
    List<Overlay.Entry> partitioned =
        columns.stream()
            .filter(column -> column.type().kind() == SourceType.Kind.DATE)
            .map(
                day ->
                    new Overlay.Entry(
                        day.name().text(),
                        null,
                        null,
                        false,
                        Set.of(Overlay.Usage.PARTITIONING),
                        Partitioning.Unit.DAY))
            .toList();
    var defaults =
        new TableConfig.Defaults(
            true,
            mode,
            mapping,
            false,
            Naming.SOURCE,
            new ColumnName("_deleted"),
            null,
            context.transfer().tableConfigs().defaults().saltDigest());
    var overlay = new Overlay(null, table.text(), null, mode, partitioned, List.of(), false, false);
    return new TableConfig(
            table,
            defaults,
            overlay,
            TableConfig.Columns.NONE,
            new TableConfig.Columns(List.of(hashed), Set.of()),
            TableConfig.Columns.NONE)
        .layout(destination, columns, keyed ? List.of(columns.get(0).name()) : List.of(), null);
  }

  private static Scope whole() {
    return Scope.everyRow(FullCopyReason.REQUESTED);
  }

  /** Each has a later watermark than the last, or the destination would not admit it. */
  private Batch batch(Layout layout, Scope scope) {
    return batch(
        new Watermark(
            "trial",
            new SourceTable(table, "", SourceTable.Kind.TABLE, 1, true),
            survey.end().plusMillis(batches++),
            null,
            null),
        layout,
        scope);
  }

  private Batch batch(Watermark end, Layout layout, Scope scope) {
    return new Batch(
        Batch.newId(),
        context.transfer().id(),
        "",
        survey.calledAt(),
        locations,
        end,
        layout,
        LayoutChoice.ofNewTable(layout),
        false,
        scope,
        List.of(),
        new Step.Starting());
  }

  @CanIgnoreReturnValue
  private boolean experiment(String claim, Runnable test) {
    try {
      test.run();
      findings.add(Finding.ok("trial", claim + "."));
      return true;
    } catch (RuntimeException e) {
      Finding cause = Finding.of("trial", ErrorInfo.of(e));
      findings.add(cause.withMessage("Not confirmed: " + claim + ". " + cause.message()));
      return false;
    }
  }

  private static void require(boolean held, String otherwise) {
    if (!held) {
      throw ErrorCode.INTERNAL.exception("%s Please report this.", otherwise);
    }
  }
}
