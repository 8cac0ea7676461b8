package dev.snowmelt.action.status;

import com.google.common.collect.Iterables;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.Advice;
import dev.snowmelt.error.AdvisedCall;
import dev.snowmelt.plan.budget.Pacing;
import dev.snowmelt.plan.survey.SurveyNotes;
import dev.snowmelt.report.Bill;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.mapping.Overlay;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What needs an operator's attention and is not an error, each with the request that mends it. */
final class Warnings {
  private static final int MAX_NAMED_TABLES = 5;

  final List<String> messages = new ArrayList<>();

  /** The parts of each message that advises a request. */
  final List<Advice> advice = new ArrayList<>();

  private void add(String message) {
    messages.add(message);
  }

  void add(Advice warning) {
    add(warning.message());
    advice.add(warning);
  }

  static Warnings of(
      Transfer transfer,
      Scheduling scheduling,
      StoredFacts stored,
      List<TableStatus> tables,
      Optional<Pacing> pacing) {
    String id = transfer.id();
    var warnings = new Warnings();
    calls(id, scheduling, stored, tables).ifPresent(warnings::add);
    unfinished(id, stored, tables).ifPresent(warnings::add);
    pacing.filter(found -> !found.fits()).map(Warnings::overBudget).ifPresent(warnings::add);
    if (!tables.isEmpty()) {
      unusedPatterns(transfer, tables).forEach(warnings::add);
    }
    names(tables, table -> table.health() == Health.MISSING)
        .map(
            names ->
                new Advice(
                    "The last run could not see "
                        + names
                        + ". A lost grant looks just like a drop. To check the grants,",
                    AdvisedCall.of(id, "check")))
        .ifPresent(warnings::add);
    names(tables, table -> table.warning() != null)
        .map(
            "Snapshots or earlier versions of %s still hold values that are now excluded, hashed or filtered. Each table's entry says which to drop."
                ::formatted)
        .ifPresent(warnings::add);
    return warnings;
  }

  private static String overBudget(Pacing pacing) {
    return "Even with the longest waits, a month costs about %s, which is over the monthly_budget of %s. Raise that, or lower the cost of the tables that wait."
        .formatted(Bill.money(pacing.pacedDollars()), Bill.money(pacing.monthlyBudget()));
  }

  /** Says so if the scheduled calls have never come, or have stopped coming. */
  private static Optional<Advice> calls(
      String id, Scheduling scheduling, StoredFacts stored, List<TableStatus> tables) {
    if (scheduling.state() != Scheduling.State.ACTIVE || stored.callIsLive()) {
      return Optional.empty();
    }
    Function<String, Advice> advised =
        cause ->
            new Advice(
                cause
                    + " Check its job with:\n  gcloud scheduler jobs list --location=REGION\nTo run it now,",
                AdvisedCall.of(id, null));
    if (stored.runs().isEmpty() && tables.isEmpty() && stored.state().requests().isEmpty()) {
      return Optional.of(
              "No run has ever been started. A new transfer file gets its Cloud Scheduler job only from the deploy script.")
          .map(advised);
    }
    if (callsStopped(scheduling, stored, tables)) {
      return Optional.of("No run has been started for longer than the schedule allows.")
          .map(advised);
    }
    // An overdue table that has an error or a batch is explained by that.
    boolean runsFail =
        stored.runs().stream()
            .filter(TransferHealth::transfers)
            .findFirst()
            .filter(TransferHealth::stopped)
            .isPresent();
    return names(tables, table -> table.health() == Health.OVERDUE && table.batch() == null)
        .filter(names -> !runsFail)
        .map(names -> "No scheduled run has brought " + names + " up to date in time.")
        .map(advised);
  }

  /** Judged by the calls, since a failed table stays failed whether or not they come. */
  private static boolean callsStopped(
      Scheduling scheduling, StoredFacts stored, List<TableStatus> tables) {
    Instant limit = stored.now().minusSeconds(scheduling.allowanceSeconds());
    return stored.state().createdAt().isBefore(limit)
        && (scheduling.startTime() == null || scheduling.startTime().isBefore(limit))
        && tables.stream().noneMatch(table -> table.health() == Health.CURRENT)
        && stored.state().calls().stream().allMatch(call -> call.renewedAt().isBefore(limit))
        && stored.runs().stream()
            .filter(TransferHealth::transfers)
            .allMatch(run -> run.startedAt().isBefore(limit));
  }

  private static Optional<Advice> unfinished(
      String id, StoredFacts stored, List<TableStatus> tables) {
    boolean batchesLeft =
        tables.stream().anyMatch(table -> table.health().counts() && table.batch() != null);
    if (stored.callIsLive() || !(stored.workIsLeft() || batchesLeft)) {
      return Optional.empty();
    }
    // A call that ends gives its lease back, so one that is still listed has died.
    String cause =
        stored.state().calls().stream()
            .map(TransferState.ActiveCall::renewedAt)
            .max(Comparator.naturalOrder())
            .map(
                at ->
                    "A call died: it was last heard from at " + at.truncatedTo(ChronoUnit.SECONDS))
            .orElse("A call ran out of time or was stopped before its work was done");
    return Optional.of(
        new Advice(
            cause + ". No call is working on the rest. To continue now,",
            AdvisedCall.of(id, "resume")));
  }

  /** A table that was paused before its first copy has no state, so the schema file stands in. */
  private static List<Advice> unusedPatterns(Transfer transfer, List<TableStatus> tables) {
    Stream<TableId> found = tables.stream().filter(TableStatus::present).map(TableStatus::table);
    Stream<TableId> paused =
        transfer.tableConfigs().overlays().stream()
            .filter(Overlay::paused)
            .map(entry -> TableId.of(entry.originalName()));
    return SurveyNotes.unusedPatterns(transfer, Stream.concat(found, paused).toList()).stream()
        .map(
            unused ->
                new Advice(
                    "As far as runs have found: " + unused.message() + " To look again,",
                    AdvisedCall.of(transfer.id(), "plan")))
        .toList();
  }

  /** The first few of the tables that pass a test; empty if none does. */
  private static Optional<String> names(List<TableStatus> tables, Predicate<TableStatus> test) {
    List<String> names = tables.stream().filter(test).map(table -> table.table().text()).toList();
    int more = names.size() - MAX_NAMED_TABLES;
    return Optional.of(
            String.join(", ", Iterables.limit(names, MAX_NAMED_TABLES))
                + (more > 0 ? " and " + more + " more" : ""))
        .filter(text -> !names.isEmpty());
  }
}
