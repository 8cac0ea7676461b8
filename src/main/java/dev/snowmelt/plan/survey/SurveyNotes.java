package dev.snowmelt.plan.survey;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.partitioningBy;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Iterables;
import dev.snowmelt.call.TableStates;
import dev.snowmelt.config.NamePatterns;
import dev.snowmelt.config.Schemas;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.report.Finding;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.SourceColumn;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.Spelling;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.mapping.ColumnRule;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.lang3.StringUtils;

/** What a user should know about patterns and tables that have no entry in the report. */
public final class SurveyNotes {
  private static final int MAX_LISTED_CHARS = 2000;
  private static final int MAX_PATTERNS = 20;

  /**
   * A pattern that matches nothing.
   *
   * @param corrected whether the message says how to write it instead
   */
  public record UnusedPattern(String setting, String message, boolean corrected) {
    /** Only a pattern that has no correction gets the grant as its fix. */
    public Finding finding(Transfer transfer) {
      return Finding.warning(setting, message, corrected ? null : grant(transfer));
    }
  }

  private SurveyNotes() {}

  public static List<String> of(Transfer transfer, Survey survey, TableStates states) {
    List<String> notes = new ArrayList<>();
    unusedPatterns(transfer, survey.matched()).forEach(unused -> notes.add(unused.message()));
    notes.addAll(unusedRules(transfer, survey, states));
    Map<Boolean, List<TableId>> absent =
        survey.selected().stream()
            .filter(table -> survey.table(table).isEmpty() && states.of(table).synced() != null)
            .filter(table -> !survey.config(table).overlay().paused())
            .collect(partitioningBy(table -> survey.includes(states.of(table))));
    List<TableId> missing = requireNonNull(absent.get(true));
    List<TableId> leftOut = requireNonNull(absent.get(false));
    if (!missing.isEmpty()) {
      notes.add(
          "Dropped in the source, or hidden from the role, with their destinations kept: "
              + list(missing));
    }
    if (!leftOut.isEmpty()) {
      notes.add("No longer in the patterns, with their destinations kept: " + list(leftOut));
    }
    return notes;
  }

  /** The first few patterns that match none of these tables. */
  public static List<UnusedPattern> unusedPatterns(Transfer transfer, Collection<TableId> tables) {
    List<UnusedPattern> found = new ArrayList<>();
    if (transfer.schemas() instanceof Schemas.Matching schemas) {
      Set<Identifier> names =
          tables.stream().map(TableId::schema).filter(Objects::nonNull).collect(toSet());
      found.addAll(unused(transfer, schemas.patterns(), names));
    }
    found.addAll(
        unused(transfer, transfer.tables(), tables.stream().map(TableId::name).collect(toSet())));
    return found;
  }

  private static List<UnusedPattern> unused(
      Transfer transfer, NamePatterns patterns, Set<Identifier> names) {
    String setting = patterns.param().key();
    List<String> unused = patterns.unused(names);
    List<UnusedPattern> found = new ArrayList<>();
    for (String pattern : Iterables.limit(unused, MAX_PATTERNS)) {
      String shown = StringUtils.abbreviate(pattern, 300);
      String note =
          "The pattern %s of %s matches no table that the role can see in %s."
              .formatted(shown, setting, transfer.scopeSql());
      found.add(
          patterns
              .correction(shown)
              .map(correction -> new UnusedPattern(setting, note + " " + correction, true))
              .orElse(new UnusedPattern(setting, note, false)));
    }
    if (unused.size() > MAX_PATTERNS) {
      String note =
          "%s more patterns of %s match nothing.".formatted(unused.size() - MAX_PATTERNS, setting);
      found.add(new UnusedPattern(setting, note, false));
    }
    return found;
  }

  /**
   * Rules that apply to nothing. They are not refused, since their table or column may be yet to
   * come.
   */
  public static List<String> unusedRules(Transfer transfer, Survey survey, TableStates states) {
    List<String> notes = new ArrayList<>();
    List<String> unbuilt = survey.unbuilt().names();
    if (!unbuilt.isEmpty()) {
      notes.add(
          "The schema file has entries for tables that do not exist yet, or that the role cannot see: "
              + list(unbuilt));
    }
    List<ColumnRule> everywhere = transfer.tableConfigs().protectedEverywhere();
    Optional<Set<Identifier>> columns =
        everywhere.isEmpty() ? Optional.empty() : columnNames(survey, states);
    columns.ifPresent(
        names ->
            everywhere.stream()
                .filter(rule -> names.stream().noneMatch(rule::covers))
                .map(ColumnRule::written)
                .limit(MAX_PATTERNS)
                .map(
                    name ->
                        "*.%s matches no column of any table.%s"
                            .formatted(name, Spelling.hint(name, names)))
                .forEach(notes::add));
    return notes;
  }

  /** The names of all columns. Empty if some table's are not known. */
  private static Optional<Set<Identifier>> columnNames(Survey survey, TableStates states) {
    Set<Identifier> names = new TreeSet<>();
    for (TableId table : survey.matched()) {
      Optional<List<SourceColumn>> columns = survey.knownColumns(states.of(table));
      if (columns.isEmpty() && !survey.config(table).overlay().paused()) {
        return Optional.empty();
      }
      columns.orElse(List.of()).forEach(column -> names.add(column.name()));
    }
    return Optional.of(names);
  }

  static String nothingMatches(Transfer transfer, Set<TableId> visible) {
    List<String> corrections =
        unusedPatterns(transfer, visible).stream()
            .filter(UnusedPattern::corrected)
            .map(UnusedPattern::message)
            .toList();
    if (!corrections.isEmpty()) {
      return String.join(" ", corrections);
    }
    String settings =
        transfer.schemas() instanceof Schemas.Matching
            ? "schema_name_patterns and table_name_patterns match"
            : "table_name_patterns matches";
    String advice =
        visible.isEmpty()
            ? "Check the names, then:\n" + grant(transfer)
            : "The role sees %s. Give patterns as a list, and write .* for any text."
                .formatted(list(new TreeSet<>(visible)));
    return "params.%s no table that the role can see in %s. %s"
        .formatted(settings, transfer.scopeSql(), advice);
  }

  /** The statements that let the role read all of the transfer's tables, also after a rebuild. */
  public static String grant(Transfer transfer) {
    String schema =
        transfer.schemas() instanceof Schemas.One
            ? transfer.scopeSql()
            : "SCHEMA " + transfer.database().sql() + ".<each schema>";
    return grant(transfer, SourceTable.Kind.TABLE, schema);
  }

  /** The same for the objects of this table's kind. */
  public static String grant(Transfer transfer, SourceTable table) {
    return grant(transfer, table.kind(), "SCHEMA " + transfer.schemaSql(table.id()));
  }

  /**
   * A schema's future grants, to any role, make Snowflake ignore the database's for that kind of
   * object. So one is needed in a schema that has some, and does harm in a schema that has none.
   */
  private static String grant(Transfer transfer, SourceTable.Kind kind, String schema) {
    String usage =
        transfer.schemas() instanceof Schemas.Matching
            ? "  GRANT USAGE ON ALL SCHEMAS IN %2$s TO ROLE %3$s;\n  GRANT USAGE ON FUTURE SCHEMAS IN %2$s TO ROLE %3$s;\n"
            : "";
    return (usage
            + "  GRANT SELECT ON ALL %1$sS IN %2$s TO ROLE %3$s;\n  GRANT SELECT ON FUTURE %1$sS IN DATABASE %4$s TO ROLE %3$s;\n  SHOW FUTURE GRANTS IN %5$s;"
            + "\nIf that lists a grant on %1$s, Snowflake ignores the database's, so also run:\n  GRANT SELECT ON FUTURE %1$sS IN %5$s TO ROLE %3$s;"
            + "\nIf it lists none, that last statement would cancel other roles' future grants.")
        .formatted(
            kind.noun(),
            transfer.scopeSql(),
            transfer.account().roleSql(),
            transfer.database().sql(),
            schema);
  }

  private static String list(Collection<?> tables) {
    return StringUtils.abbreviate(tables.toString(), MAX_LISTED_CHARS);
  }
}
