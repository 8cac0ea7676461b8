package dev.snowmelt.action.check;

import dev.snowmelt.action.Action;
import dev.snowmelt.action.TableScheduler;
import dev.snowmelt.call.CallContext;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.budget.Spending;
import dev.snowmelt.plan.survey.DatasetListings;
import dev.snowmelt.plan.survey.Selection;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.plan.survey.SurveyNotes;
import dev.snowmelt.report.Finding;
import dev.snowmelt.report.Report;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Source;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.BatchLocations;
import dev.snowmelt.state.TransferState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The action {@code check}: every set-up problem at once, each with its fix. A part that fails
 * stops only the parts that depend on it. No destination and no state is touched.
 */
public final class Check implements Action {
  private final CallContext context;
  private final Transfer transfer;
  private final List<Finding> findings = new CopyOnWriteArrayList<>();

  public Check(CallContext context) {
    this.context = context;
    this.transfer = context.transfer();
  }

  @Override
  public Report perform() {
    all();
    return report(null);
  }

  @Override
  public Report stoppedBy(RuntimeException cause) {
    return report(ErrorInfo.of(cause));
  }

  private Report report(@Nullable ErrorInfo error) {
    return Report.ended(transfer.id(), context.runId(), error, List.of(), List.of(), findings);
  }

  private void all() {
    StateStore store = context.stateStore();
    Optional<StateStore.StoredTransfer> stored =
        attempt("Firestore", () -> store.transfer(transfer.id()));
    TableStates states =
        stored
            .flatMap(found -> attempt("Firestore", () -> TableStates.read(store, transfer.id())))
            .orElseGet(TableStates::inMemory);
    var listings = new DatasetListings(context);
    Optional<BatchLocations> locations = attempt("dataset", listings::requireShared);
    locations.ifPresent(at -> gather("work dataset", () -> workDataset(at)));
    gather(
        "bucket",
        () ->
            context
                .services()
                .staging()
                .check(
                    transfer.stage().location(),
                    locations.map(BatchLocations::location).orElse("")));
    Optional<Source.Session> session = attempt("sign-in", context::openSource);
    if (session.isEmpty()) {
      return;
    }
    try (Source.Session catalog = session.get()) {
      gather("Snowflake", catalog::check);
      Optional<BatchLocations> ready =
          locations.filter(
              at -> findings.stream().noneMatch(found -> found.level() == Finding.Level.ERROR));
      List<String> problems = new ArrayList<>();
      StateStore.StoredTransfer known =
          stored.orElse(
              new StateStore.StoredTransfer(
                  TransferState.blank(Instant.EPOCH), null, Instant.EPOCH));
      Optional<Survey> survey =
          attempt(
              "schema",
              () ->
                  Survey.take(
                      context,
                      known,
                      states,
                      Selection.named(context.call().tables()),
                      catalog,
                      listings,
                      problems));
      problems.forEach(problem -> findings.add(Finding.error("configuration", problem, null)));
      survey.ifPresent(taken -> tables(taken, states, ready));
    }
  }

  private List<Finding> workDataset(BatchLocations locations) {
    return context.bigQuery().workDataset(locations) == Destination.Access.SHARED
        ? List.of(
            Finding.warning(
                "work dataset",
                locations.workDataset()
                    + " is open to a whole project, a domain or the public, so tables with policy tags or row access policies are refused.",
                "Remove those entries from its access list, or set work_dataset to a new name."))
        : List.of();
  }

  private void tables(Survey survey, TableStates states, Optional<BatchLocations> ready) {
    SurveyNotes.unusedPatterns(transfer, survey.matched())
        .forEach(unused -> findings.add(unused.finding(transfer)));
    var tables = new TableCheck(context, survey, states, ready.isPresent());
    TableScheduler.each(
        context,
        survey.selected(),
        table -> gather(table.text(), () -> tables.findings(states.of(table))));
    tables
        .protectionAdvice()
        .forEach(line -> findings.add(Finding.warning("protection", line, null)));
    gather(
        "cost",
        () ->
            new CostEstimate(transfer, survey.rates(), tables.costs())
                .findings(
                    Spending.pacing(
                        transfer, survey.transferState(), states.all(), survey.calledAt())));
    SurveyNotes.unusedRules(transfer, survey, states)
        .forEach(note -> findings.add(Finding.warning("configuration", note, null)));
    if (ready.isPresent()) {
      new Trial(context, survey, ready.get()).run(tables.layouts()).forEach(findings::add);
    } else {
      findings.add(
          Finding.warning(
              "trial", "The trial transfer waits until the errors above are mended.", null));
    }
  }

  private void gather(String subject, Supplier<List<Finding>> part) {
    attempt(subject, part).ifPresent(findings::addAll);
  }

  private <T> Optional<T> attempt(String subject, Supplier<T> part) {
    try {
      context.deadline().check();
      return Optional.of(part.get());
    } catch (RuntimeException e) {
      findings.add(Finding.of(subject, ErrorInfo.of(e)));
      return Optional.empty();
    }
  }
}
