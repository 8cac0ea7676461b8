package dev.snowmelt.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.error.Advice;
import dev.snowmelt.error.ErrorInfo;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a call did.
 *
 * @param error what stopped the whole call
 * @param advice the parts of each note that advises a request
 * @param findings those of {@code check} or {@code suggest}
 * @param schemaFile what {@code suggest} proposes
 * @param basedOn the digest of the schema file to which it added the proposals
 */
@RecordBuilder
public record Report(
    String transfer,
    String runId,
    RunState state,
    @Nullable ErrorInfo error,
    List<String> notes,
    List<Advice> advice,
    @JsonInclude(JsonInclude.Include.ALWAYS) List<TableReport> tables,
    List<Finding> findings,
    @Nullable JsonNode schemaFile,
    @Nullable String basedOn)
    implements Reply, ReportBuilder.With {
  /** A stored report of up to this many tables lists the unchanged ones too. */
  private static final int FEW_TABLES = 100;

  /** The report of a call that has left nothing unfinished. It has failed if any part of it has. */
  public static Report ended(
      String transfer,
      String runId,
      @Nullable ErrorInfo error,
      List<String> notes,
      List<TableReport> tables,
      List<Finding> findings) {
    boolean failed =
        error != null
            || tables.stream().anyMatch(table -> table.state() == RunState.FAILED)
            || findings.stream().anyMatch(finding -> finding.level() == Finding.Level.ERROR);
    return new Report(
        transfer,
        runId,
        failed ? RunState.FAILED : RunState.SUCCEEDED,
        error,
        notes,
        List.of(),
        tables,
        Finding.grouped(findings),
        null,
        null);
  }

  /** The report of a call that has dealt with no table. */
  public static Report empty(String transfer, String runId, @Nullable ErrorInfo error) {
    return ended(transfer, runId, error, List.of(), List.of(), List.of());
  }

  public Report running() {
    return withState(RunState.RUNNING);
  }

  public Report plusNote(String note) {
    return withNotes(Stream.concat(notes.stream(), Stream.of(note)).toList());
  }

  /** The report with at most this many tables, failures first. Many unchanged ones are left out. */
  public Report abridged(int most) {
    List<TableReport> kept =
        tables.stream()
            .filter(
                table ->
                    tables.size() <= FEW_TABLES
                        || (table.mode() != Mode.UNCHANGED && table.mode() != Mode.PACED)
                        || table.error() != null
                        || table.verification() != null)
            .sorted(Comparator.comparing(TableReport::state).reversed())
            .limit(most)
            .toList();
    return kept.size() == tables.size()
        ? withTables(kept)
        : withTables(kept)
            .plusNote(
                "This stored report leaves out %d tables, the unchanged ones first."
                    .formatted(tables.size() - kept.size()));
  }
}
