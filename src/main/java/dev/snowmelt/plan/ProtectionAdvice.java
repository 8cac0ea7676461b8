package dev.snowmelt.plan;

import static java.util.stream.Collectors.joining;

import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.report.Json;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.TableId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What to tell, and what to paste, when {@link ProtectionGuard} stops tables. */
public final class ProtectionAdvice {
  private static final int MAX_EXPLAINED = 10;

  private ProtectionAdvice() {}

  static ErrorInfo error(
      TableId table, Map<Identifier, String> suspects, Optional<String> filtered) {
    List<String> sentences = new ArrayList<>();
    suspects.entrySet().stream()
        .limit(MAX_EXPLAINED)
        .forEach(
            e ->
                sentences.add(
                    "The column %s of %s %s.".formatted(e.getKey(), table, e.getValue())));
    if (!suspects.isEmpty()) {
      sentences.add(
          "To withhold it, add it to exclude_columns or hash_columns. To copy it as it is, add to params: "
              + allowColumns(suspects.keySet().stream().map(column -> table + "." + column)));
    }
    filtered.ifPresent(
        original ->
            sentences.add(
                "%s looks like %s, which has a filter. Give it a where of its own in the schema file. To copy every row, add there: %s"
                    .formatted(table, original, everyRow(table))));
    return ErrorCode.UNPROTECTED_COPY.error("%s", String.join(" ", sentences));
  }

  /** What to paste so that all of these tables are copied as they are. */
  public static List<String> waivers(Transfer transfer, Collection<Decision> decisions) {
    List<Decision.Unprotected> stopped =
        decisions.stream()
            .filter(Decision.Unprotected.class::isInstance)
            .map(Decision.Unprotected.class::cast)
            .sorted(Comparator.comparing(Decision.Unprotected::table))
            .toList();
    List<String> columns =
        stopped.stream()
            .flatMap(stop -> stop.columns().stream().map(column -> stop.table() + "." + column))
            .toList();
    String entries =
        stopped.stream()
            .filter(Decision.Unprotected::needsWhere)
            .map(stop -> everyRow(stop.table()))
            .collect(joining(", "));
    List<String> lines = new ArrayList<>();
    if (!columns.isEmpty()) {
      lines.add(
          "If none of the stopped columns holds protected data, set in params: "
              + allowColumns(
                  Stream.concat(transfer.tableConfigs().allowances().stream(), columns.stream())));
    }
    if (!entries.isEmpty()) {
      lines.add("If none of the stopped tables needs a filter, add to the schema file: " + entries);
    }
    return lines;
  }

  private static String allowColumns(Stream<String> entries) {
    return entries.map(Json::write).collect(joining(", ", "\"allow_columns\": [", "]"));
  }

  private static String everyRow(TableId table) {
    String schema =
        table.schema() == null ? "" : "\"schema\": " + Json.write(table.schema()) + ", ";
    return "{%s\"originalName\": %s, \"where\": []}".formatted(schema, Json.write(table.name()));
  }
}
