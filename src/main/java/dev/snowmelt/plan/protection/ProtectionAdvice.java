package dev.snowmelt.plan.protection;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Iterables;
import com.google.common.collect.SortedSetMultimap;
import com.google.common.collect.TreeMultimap;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.ErrorInfo;
import dev.snowmelt.plan.Decision;
import dev.snowmelt.report.Json;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.TableId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * What to tell, and what to paste, when {@link ProtectionGuard} stops tables. Each piece of advice
 * is about one column name or one table, so that allowing a harmless one never allows another. The
 * way to protect comes first.
 */
public final class ProtectionAdvice {
  private static final int MAX_EXPLAINED = 10;

  private ProtectionAdvice() {}

  static ErrorInfo error(
      TableId table, Map<Identifier, String> suspects, Optional<String> unfiltered) {
    List<String> sentences = new ArrayList<>();
    suspects.entrySet().stream()
        .limit(MAX_EXPLAINED)
        .map(
            e ->
                "The column %s of %s %s. %s"
                    .formatted(
                        e.getKey(), table, e.getValue(), forColumn(e.getKey(), List.of(table))))
        .forEach(sentences::add);
    if (suspects.size() > MAX_EXPLAINED) {
      sentences.add("The action plan lists %s more.".formatted(suspects.size() - MAX_EXPLAINED));
    }
    unfiltered.ifPresent(why -> sentences.add("%s %s. %s".formatted(table, why, forRows(table))));
    return ErrorCode.UNPROTECTED_COPY.error("%s", String.join(" ", sentences));
  }

  /**
   * One piece of advice for each column name that stops tables, and each table that needs a where.
   */
  public static List<String> of(Collection<Decision> decisions) {
    SortedSetMultimap<Identifier, TableId> byColumn = TreeMultimap.create();
    Set<TableId> unfiltered = new TreeSet<>();
    for (Decision.Unprotected stop : Iterables.filter(decisions, Decision.Unprotected.class)) {
      stop.columns().forEach(column -> byColumn.put(column, stop.table()));
      if (stop.needsWhere()) {
        unfiltered.add(stop.table());
      }
    }
    return Stream.concat(
            byColumn.keySet().stream()
                .map(
                    name ->
                        "The column %s may hold protected values. %s"
                            .formatted(name, forColumn(name, byColumn.get(name)))),
            unfiltered.stream()
                .map(
                    table ->
                        "%s may hold rows that a filter holds back. %s"
                            .formatted(table, forRows(table))))
        .toList();
  }

  private static String forColumn(Identifier column, Collection<TableId> tables) {
    return "To withhold it, add to exclude_columns or hash_columns: %1$s. To copy it as it is, add to allow_columns: %1$s."
        .formatted(
            tables.stream().map(table -> Json.write(table + "." + column)).collect(joining(", ")));
  }

  private static String forRows(TableId table) {
    String schema =
        table.schema() == null ? "" : "\"schema\": " + Json.write(table.schema()) + ", ";
    return "To hold rows back, give it a where of its own in the schema file. To copy every row, add there: {%s\"originalName\": %s, \"where\": []}"
        .formatted(schema, Json.write(table.name()));
  }
}
