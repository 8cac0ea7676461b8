package dev.snowmelt.action.check;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.SortedSetMultimap;
import com.google.common.collect.TreeMultimap;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.plan.survey.Survey;
import dev.snowmelt.report.Finding;
import dev.snowmelt.report.Json;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.Layout;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.mapping.Naming;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the columns that are copied in the clear although their names suggest personal data or
 * secrets.
 */
final class SensitiveColumns {
  private static final Pattern SENSITIVE =
      Pattern.compile(
          "(^|[^a-z])(e_?mail|phone|mobile|ssn|social_?security|passport|national_?id|tax_?id|iban|card_?(number|no)|credit_?card|cvv"
              + "|password|passwd|secret|token|api_?key|dob|birth_?(date|day)?|(first|last|full|sur)_?name|street|address|ip|salary)(e?s)?([^a-z]|$)");

  private SensitiveColumns() {}

  static Optional<Finding> finding(Transfer transfer, Survey survey, Map<TableId, Layout> layouts) {
    SortedSetMultimap<Identifier, TableId> found = TreeMultimap.create();
    layouts.forEach(
        (table, layout) ->
            layout.columns().stream()
                .filter(column -> !column.hashed())
                .map(column -> column.source().name())
                .filter(name -> !survey.config(table).allowed().mentions(name))
                .filter(name -> SENSITIVE.matcher(Naming.SNAKE_CASE.apply(name)).find())
                .forEach(name -> found.put(name, table)));
    if (found.isEmpty()) {
      return Optional.empty();
    }
    List<String> entries =
        Stream.concat(
                transfer.tableConfigs().exclusions().stream(),
                found.keySet().stream().map(name -> "*." + name.text()))
            .toList();
    return Optional.of(
        Finding.warning(
            "protection",
            "These columns are copied in the clear, and their names look sensitive: %s. This line in params keeps them in Snowflake. To join on one, list it in hash_columns instead."
                .formatted(
                    found.keySet().stream()
                        .map(name -> name + " in " + found.get(name))
                        .collect(joining(", "))),
            "\"exclude_columns\": " + Json.write(entries)));
  }
}
