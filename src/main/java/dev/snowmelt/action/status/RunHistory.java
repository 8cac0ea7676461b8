package dev.snowmelt.action.status;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.snowmelt.call.Lazy;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.spi.StateStore;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One page of a transfer's past runs.
 *
 * @param runs newest first
 * @param nextBefore what to ask for as {@code before} to get the next page; null on the last
 */
public record RunHistory(
    @JsonInclude(JsonInclude.Include.ALWAYS) List<Run> runs, @Nullable Instant nextBefore) {
  private static final int PAGE_SIZE = 50;
  private static final int MAX_NAMED_TABLES = 3;

  /** How many runs one page looks through for those that were not idle. */
  private static final int MAX_SEARCHED = 1000;

  /** A run's figures, and its full copies, which are what a reader most often looks for. */
  public record Run(@JsonUnwrapped RunSummary summary, List<FullCopies> fullCopies) {}

  /**
   * The tables that a run copied in full for one reason.
   *
   * @param tables the first few
   */
  public record FullCopies(String reason, int count, List<String> tables) {
    static FullCopies of(String reason, List<String> all) {
      return new FullCopies(reason, all.size(), all.stream().limit(MAX_NAMED_TABLES).toList());
    }
  }

  static RunHistory read(StateStore store, String id, @Nullable Instant before, boolean hideIdle) {
    int most = hideIdle ? MAX_SEARCHED : PAGE_SIZE;
    Stream<RunSummary> dead =
        StoredFacts.deadRuns(store, id).stream()
            .map(StateStore.FinishedRun::summary)
            .filter(run -> before == null || run.startedAt().isBefore(before));
    List<RunSummary> found = StoredFacts.newestFirst(dead, store.runs(id, before, most + 1));
    List<RunSummary> page =
        found.stream()
            .limit(most)
            .filter(run -> !(hideIdle && run.idle()))
            .limit(PAGE_SIZE)
            .toList();
    int covered = page.size() < PAGE_SIZE ? most : found.indexOf(page.get(PAGE_SIZE - 1)) + 1;
    return new RunHistory(
        withFullCopies(store, id, page),
        covered < found.size() ? found.get(covered - 1).startedAt() : null);
  }

  static List<Run> withFullCopies(StateStore store, String id, List<RunSummary> runs) {
    return Lazy.map(runs, run -> new Run(run, fullCopies(store, id, run)));
  }

  private static List<FullCopies> fullCopies(StateStore store, String id, RunSummary run) {
    if (run.transferred() == 0) {
      return List.of();
    }
    Map<String, List<String>> byReason =
        store.run(id, run.runId()).stream()
            .flatMap(stored -> stored.report().json().path("tables").valueStream())
            .filter(table -> table.has("reason") && table.has("rows"))
            .collect(
                groupingBy(
                    table -> table.path("reason").asText(),
                    TreeMap::new,
                    mapping(table -> table.path("table").asText(), toList())));
    return byReason.entrySet().stream().map(e -> FullCopies.of(e.getKey(), e.getValue())).toList();
  }
}
