package dev.snowmelt.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import dev.snowmelt.config.Call;
import dev.snowmelt.exactlyonce.AnswerChecker.Caller;
import dev.snowmelt.exactlyonce.Backend.ServiceFault;
import dev.snowmelt.exactlyonce.Interruption.Kind;
import dev.snowmelt.exactlyonce.RequestGate.Timing;
import dev.snowmelt.report.Json;
import dev.snowmelt.report.RunState;
import dev.snowmelt.report.TableReport;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.ColumnName;
import dev.snowmelt.table.FullCopyReason;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.WriteMode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Interrupts each service request of a run in turn, before and after it takes effect. {@code
 * -Dsweep.all} tries everything; otherwise some sweeps are whole, and each other kind of run is
 * interrupted twice, at requests that {@code -Dsweep.seed} picks.
 */
@Tag("slow")
class RequestSweepTest {
  /** The kinds of run. */
  private enum RunKind {
    FULL(WriteMode.REPLACE, FullCopyReason.CONFIGURED, 30),
    APPEND(WriteMode.APPEND, null, 30),
    UPSERT(WriteMode.UPSERT, null, 30),
    MIRROR(WriteMode.MIRROR, null, 30),
    HISTORY(WriteMode.HISTORY, null, 30),
    SOFT_DELETE(WriteMode.SOFT_DELETE, null, 30),
    /** An increment that adds a column in place. */
    EVOLUTION(WriteMode.UPSERT, null, 30),
    /** An append table is kept as a snapshot, and rebuilt with fewer columns. */
    RESET(WriteMode.APPEND, FullCopyReason.TABLE_REPLACED, 30),
    /** There is neither a state nor a destination. */
    FIRST(WriteMode.APPEND, FullCopyReason.FIRST_RUN, 30),
    /** The source is rebuilt with the same rows, so the copy is skipped. */
    SAME_ROWS(WriteMode.MIRROR, FullCopyReason.TABLE_REPLACED, 20),
    /** The source is rebuilt with a change in one partition. */
    ONE_PARTITION(WriteMode.UPSERT, FullCopyReason.TABLE_REPLACED, 30),
    /** So much of a rebuilt table differs that its ranges are measured anew before the unload. */
    RANGES(WriteMode.MIRROR, FullCopyReason.TABLE_REPLACED, 30),
    /** The source of a HISTORY table is rebuilt, and merged with the current versions. */
    MERGED_COPY(WriteMode.HISTORY, FullCopyReason.TABLE_REPLACED, 30),
    /** A view is fingerprinted before and after its unload. */
    VIEW(WriteMode.MIRROR, FullCopyReason.NOT_TRACKABLE, 30),
    /** A request with an id asks for a full copy. */
    REQUESTED(WriteMode.MIRROR, FullCopyReason.REQUESTED, 30),
    /**
     * It also asks for other partitions, so a table with a primary key is swapped for a new one.
     */
    SWAP(WriteMode.UPSERT, FullCopyReason.REQUESTED, 30),
    /** The same, for a table whose marked rows must reach the new one. */
    SWAP_WITH_OLD_ROWS(WriteMode.SOFT_DELETE, FullCopyReason.REQUESTED, 30),
    /** A resume ends an append whose call ran out of time. */
    RESUME(WriteMode.APPEND, null, 15),
    /** A forget ends such an append, whose job has been sent. */
    FORGET(WriteMode.APPEND, null, 4);

    final WriteMode writeMode;
    final @Nullable FullCopyReason reason;
    final int fewestRequests;

    RunKind(WriteMode writeMode, @Nullable FullCopyReason reason, int fewestRequests) {
      this.writeMode = writeMode;
      this.reason = reason;
      this.fewestRequests = fewestRequests;
    }
  }

  /** What each kind of run that compares fingerprints must replace and keep. */
  private static final Map<RunKind, TableReport.RangeCounts> COMPARED =
      Map.of(
          RunKind.SAME_ROWS, new TableReport.RangeCounts(null, 0, 1),
          RunKind.ONE_PARTITION, new TableReport.RangeCounts(new Identifier("D"), 1, 1),
          RunKind.RANGES, new TableReport.RangeCounts(new Identifier("ID"), 1, 1));

  private final Multiset<String> cases = ConcurrentHashMultiset.create();

  @Test
  void noRequestCanLoseOrDoubleARow(@TempDir Path folder) {
    var random = new Random(Long.getLong("sweep.seed", 1));
    boolean all = Boolean.getBoolean("sweep.all");
    List<Consumer<Backend>> tasks = new ArrayList<>();
    for (RunKind run : RunKind.values()) {
      for (Kind kind : List.of(Kind.FAIL, Kind.STALL)) {
        Timing picked = random.nextBoolean() ? Timing.BEFORE : Timing.AFTER;
        var one = new Interruption(kind, 1 + random.nextInt(run.fewestRequests), picked);
        for (Timing timing : Timing.values()) {
          if (all || always(run, kind, timing)) {
            tasks.add(0, backend -> new Sweep(backend, run).everyRequest(kind, timing));
          } else if (timing == picked) {
            tasks.add(
                backend ->
                    assertThat(new Sweep(backend, run).attempt(one))
                        .as("%s, %s", run, one)
                        .isTrue());
          }
        }
      }
    }
    try {
      ParallelSandboxes.run(folder, all ? 8 : 4, tasks);
    } finally {
      System.out.println(cases.size() + " requests interrupted: " + TreeMultiset.create(cases));
    }
  }

  /** A stall before one request is also a stall after the one before, so one timing covers both. */
  private static boolean always(RunKind run, Kind kind, Timing timing) {
    return kind == Kind.STALL
        ? timing == Timing.BEFORE
            && EnumSet.of(RunKind.FULL, RunKind.APPEND, RunKind.UPSERT, RunKind.RANGES)
                .contains(run)
        : timing == Timing.AFTER && run == RunKind.APPEND;
  }

  /** One transfer, on which a kind of run is made again and again. */
  private final class Sweep {
    private final RunKind run;
    private final ModelledTransfer transfer;
    private final ModelledTable table;
    private final AnswerChecker answers;

    Sweep(Backend backend, RunKind run) {
      this.run = run;
      TransferSettings settings = TransferSettings.of(run.writeMode);
      transfer =
          new ModelledTransfer(
              backend, run == RunKind.ONE_PARTITION ? settings.withPartitions() : settings);
      table = transfer.table("T");
      answers = new AnswerChecker(transfer);
      if (run == RunKind.VIEW) {
        table.edit(SourceEdits::putBehindView);
      }
      table.insert();
      table.insert();
      if (run == RunKind.RANGES) {
        List<Row> rows = table.model().rows();
        table.edit(source -> source.insertCopies(rows.get(0), 500));
        table.edit(source -> source.insertCopies(rows.get(1), 1500));
      }
      succeed(transfer.run());
    }

    void everyRequest(Kind kind, Timing timing) {
      int request = 1;
      while (attempt(new Interruption(kind, request, timing))) {
        request++;
      }
      assertThat(request).as("the requests of %s", run).isGreaterThan(run.fewestRequests);
    }

    /** Returns false if the run ended before the interruption came. */
    boolean attempt(Interruption interruption) {
      prepare();
      Caller caller = answers.begin(call());
      Optional<String> request = Optional.empty();
      try {
        answers.proceed(caller, interruption);
        request = caller.instance.interruptedAt();
        recover(caller);
      } catch (AssertionError e) {
        throw new AssertionError(
            "%s, %s, %s: %s".formatted(run, interruption, request, e.getMessage()), e);
      }
      request.ifPresent(reached -> cases.add(run + " " + interruption.kind()));
      return request.isPresent();
    }

    private Call call() {
      if (run == RunKind.RESUME) {
        return transfer.call(Call.Action.RESUME);
      }
      if (run == RunKind.FORGET) {
        return transfer.call(Call.Action.FORGET, "T");
      }
      return run.reason == FullCopyReason.REQUESTED ? transfer.full(table.fresh()) : transfer.run();
    }

    private void prepare() {
      // The first copy takes no fingerprints, and an interrupted one may have voided them.
      if (COMPARED.containsKey(run)) {
        rebuild();
        succeed(transfer.run());
      }
      switch (run) {
        case FULL, APPEND, UPSERT, HISTORY, SOFT_DELETE, VIEW, REQUESTED -> changeRows();
        case MIRROR -> {
          Row row = table.model().rows().get(0);
          table.edit(source -> source.insert(row));
          changeRows();
        }
        case EVOLUTION -> {
          addColumn();
          changeRows();
        }
        case RESET -> {
          addColumn();
          changeRows();
          succeed(transfer.run());
          table.edit(SourceEdits::replace);
          table.insert();
          changeRows();
        }
        case FIRST -> {
          answers.inject(ServiceFault.STATE_IS_LOST);
          table.editDestination(Backend.DestinationEdit.DROP, "", false);
          table.checker().inspect();
          changeRows();
        }
        case SWAP, SWAP_WITH_OLD_ROWS -> {
          transfer.configure(transfer.settings().withOtherPartitions());
          changeRows();
        }
        case SAME_ROWS -> rebuild();
        case ONE_PARTITION, RANGES -> {
          rebuild();
          updateRow(0);
        }
        case MERGED_COPY -> {
          rebuild();
          changeRows();
        }
        case RESUME -> leaveUnfinished("send unload");
        case FORGET -> leaveUnfinished("send apply");
      }
    }

    private void rebuild() {
      table.edit(SourceEdits::replaceByClone);
    }

    private void addColumn() {
      String name = "C" + table.fresh();
      table.edit(source -> source.addColumn(name, null));
    }

    private void updateRow(int position) {
      String key = table.model().rows().get(position).key();
      String value = table.fresh();
      table.edit(source -> source.update(key, "V", value));
    }

    private void changeRows() {
      table.insert();
      List<Row> rows = table.model().rows();
      updateRow(rows.size() - 2);
      if (rows.size() > 3) {
        table.edit(source -> source.delete(rows.get(0).key()));
      }
    }

    /** A crash leaves a stored job unsettled; a time-out stores a query. */
    private void leaveUnfinished(String request) {
      changeRows();
      Kind kind = run == RunKind.FORGET ? Kind.CRASH : Kind.TIME_OUT;
      answers.proceed(
          answers.begin(transfer.run()), new Interruption(kind, request, 1, Timing.AFTER));
      answers.advance(TransferState.LEASE.plusSeconds(1));
    }

    /**
     * Until a stalled instance wakes it is as good as dead, so a stall covers a crash too. A single
     * failed request is for the clients to retry, within the call.
     */
    private void recover(Caller caller) {
      if (caller.instance.stalled()) {
        // A new row would be in a range of its own, and change what the next attempt compares.
        if (!COMPARED.containsKey(run)) {
          table.insert();
        }
        answers.advance(TransferState.LEASE.plusSeconds(1));
        Call next = run.reason == FullCopyReason.REQUESTED ? caller.call : transfer.run();
        assertThat(reason(answers.call(next)))
            .isIn(run == RunKind.FORGET ? FullCopyReason.FIRST_RUN : run.reason, null);
        answers.proceed(caller, Interruption.NONE);
      } else {
        Answer answer = Answer.of(caller.instance.reply().orElseThrow());
        assertThat(reason(answer)).isEqualTo(run.reason);
        requirePartitions(answer.table(table).path("partitions"));
      }
      // These promise only the rows from before their run's first call, or none.
      if (run == RunKind.FORGET || run == RunKind.VIEW || run.reason == FullCopyReason.REQUESTED) {
        succeed(transfer.run());
      }
      table.checker().requireCurrent(run.writeMode);
      if (run == RunKind.SWAP || run == RunKind.SWAP_WITH_OLD_ROWS) {
        assertThat(table.checker().stored().orElseThrow().synced().recordedStorage().partitions())
            .contains(new Partitioning.ByTime(new ColumnName(Row.DAY), transfer.settings().unit()));
      }
    }

    private void requirePartitions(JsonNode partitions) {
      if (COMPARED.containsKey(run)) {
        assertThat(partitions).isEqualTo(Json.tree(COMPARED.get(run)));
      }
    }

    /** Why a run, which must have succeeded, made a full copy. */
    private @Nullable FullCopyReason reason(Answer answer) {
      assertThat(answer.state()).as("%s", answer).isEqualTo(RunState.SUCCEEDED);
      JsonNode reason = answer.table(table).path("reason");
      return reason.isTextual() ? FullCopyReason.valueOf(reason.asText()) : null;
    }

    private void succeed(Call call) {
      Answer answer = answers.call(call);
      assertThat(answer.state()).as("%s", answer).isEqualTo(RunState.SUCCEEDED);
      table.checker().requireCurrent(run.writeMode);
    }
  }
}
