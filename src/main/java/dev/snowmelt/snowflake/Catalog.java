package dev.snowmelt.snowflake;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

import com.google.common.base.Strings;
import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import dev.snowmelt.config.Schemas;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.error.SnowmeltException;
import dev.snowmelt.error.TransferException;
import dev.snowmelt.spi.Source;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.SourceTable;
import dev.snowmelt.table.SourceTable.Kind;
import dev.snowmelt.table.TableId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** What Snowflake says about a transfer's tables without waking a warehouse. */
final class Catalog {
  /** Past this many rows, SHOW TABLES fails and SHOW COLUMNS silently stops. */
  static final int SHOW_LIMIT = 10_000;

  private static final int TOKENS_PER_STATEMENT = 500;

  private final Statements statements;
  private final Transfer transfer;

  private final Map<TableId, Form> forms = new ConcurrentHashMap<>();

  /** What a listed object is, as far as statements must treat it differently. */
  enum Form {
    PLAIN,
    VIEW,
    EXTERNAL,
    EVENT_OR_DYNAMIC
  }

  /** Whether a database is the account's own, imported from a share, or a replica. */
  private enum Origin {
    LOCAL,
    SHARE,
    REPLICA
  }

  Catalog(Statements statements, Transfer transfer) {
    this.statements = statements;
    this.transfer = transfer;
  }

  List<Source.Listed> tables() {
    Map<TableId, Map<String, String>> listed = list("TABLES");
    Map<TableId, Map<String, String>> dynamic = detail(listed, "is_dynamic", "DYNAMIC TABLES");
    Map<TableId, Map<String, String>> iceberg = detail(listed, "is_iceberg", "ICEBERG TABLES");
    Origin origin = origin();
    Map<TableId, Source.Listed> tables = new LinkedHashMap<>();
    listed.forEach(
        (id, row) -> {
          Kind local =
              kind(row, dynamic.getOrDefault(id, Map.of()), iceberg.getOrDefault(id, Map.of()));
          String definition = Strings.emptyToNull(cell(dynamic.getOrDefault(id, Map.of()), "text"));
          tables.put(id, table(id, row, inDatabase(local, origin), definition));
          forms.put(id, form(row));
        });
    list("VIEWS")
        .forEach(
            (id, row) -> {
              tables.put(id, table(id, row, Kind.VIEW, cell(row, "text")));
              forms.put(id, Form.VIEW);
            });
    return List.copyOf(tables.values());
  }

  /** Lists the tables first, unless this session has seen the one asked about. */
  Form form(TableId table) {
    if (!forms.containsKey(table)) {
      tables();
    }
    return forms.getOrDefault(table, Form.PLAIN);
  }

  private static Form form(Map<String, String> row) {
    if (yes(row, "is_external")) {
      return Form.EXTERNAL;
    }
    return yes(row, "is_event") || yes(row, "is_dynamic") ? Form.EVENT_OR_DYNAMIC : Form.PLAIN;
  }

  private Origin origin() {
    String name = transfer.database().text();
    Map<String, String> database =
        statements.show("SHOW DATABASES STARTS WITH " + Sql.text(name) + " LIMIT 1").stream()
            .filter(row -> cell(row, "name").equals(name))
            .findFirst()
            .orElse(Map.of());
    return switch (cell(database, "kind")) {
      case "IMPORTED DATABASE" -> Origin.SHARE;
      case "STANDARD" -> cell(database, "origin").isEmpty() ? Origin.LOCAL : Origin.REPLICA;
      default -> Origin.LOCAL;
    };
  }

  /** What is left of a kind's abilities in a database that another account writes. */
  private static Kind inDatabase(Kind kind, Origin origin) {
    return switch (origin) {
      case LOCAL -> kind;
      case SHARE ->
          Set.of(Kind.TABLE, Kind.DYNAMIC, Kind.RECOMPUTED).contains(kind)
              ? Kind.SHARED
              : Kind.WITHOUT_HISTORY;
      case REPLICA ->
          kind == Kind.TABLE
              ? Kind.REPLICA
              : kind == Kind.ICEBERG ? Kind.ICEBERG_WRITTEN_ELSEWHERE : kind;
    };
  }

  private Map<TableId, Map<String, String>> detail(
      Map<TableId, Map<String, String>> tables, String flag, String objects) {
    return tables.values().stream().anyMatch(row -> yes(row, flag)) ? list(objects) : Map.of();
  }

  private Map<TableId, Map<String, String>> list(String objects) {
    List<Map<String, String>> rows =
        transfer.schemas() instanceof Schemas.Matching schemas
            ? inDatabase(objects, schemas)
            : paged(objects + " IN " + transfer.scopeSql());
    Map<TableId, Map<String, String>> all = new LinkedHashMap<>();
    rows.forEach(
        row ->
            transfer
                .schemas()
                .idOf(new Identifier(cell(row, "schema_name")), new Identifier(cell(row, "name")))
                .ifPresent(id -> all.put(id, row)));
    return all;
  }

  /**
   * A database's list cannot be paged. Its rows are sorted by schema, so a full page has all the
   * rows of each of its schemas but the last; the other schemas are listed one by one.
   */
  private List<Map<String, String>> inDatabase(String objects, Schemas.Matching schemas) {
    List<Map<String, String>> rows =
        new ArrayList<>(
            statements.show(
                "SHOW " + objects + " IN " + transfer.scopeSql() + " LIMIT " + SHOW_LIMIT));
    if (rows.size() < SHOW_LIMIT) {
      return rows;
    }
    Set<String> complete =
        rows.stream().map(row -> cell(row, "schema_name")).collect(toCollection(HashSet::new));
    complete.remove(cell(rows.get(rows.size() - 1), "schema_name"));
    for (Map<String, String> row : paged("SCHEMAS IN " + transfer.scopeSql())) {
      var schema = new Identifier(cell(row, "name"));
      if (!complete.contains(schema.text()) && schemas.includes(schema)) {
        rows.addAll(inSchema(objects, schema));
      }
    }
    return rows;
  }

  /** A schema that cannot be read stops no other: its tables are then missing. */
  private List<Map<String, String>> inSchema(String objects, Identifier schema) {
    try {
      return paged(objects + " IN SCHEMA " + Sql.name(List.of(transfer.database(), schema)));
    } catch (TransferException e) {
      if (e.isRetryable()) {
        throw e;
      }
      return List.of();
    }
  }

  private List<Map<String, String>> paged(String objects) {
    List<Map<String, String>> all = new ArrayList<>();
    String from = "";
    while (true) {
      List<Map<String, String>> page =
          statements.show("SHOW " + objects + " LIMIT " + SHOW_LIMIT + from);
      all.addAll(page);
      if (page.size() < SHOW_LIMIT) {
        return all;
      }
      from = " FROM " + Sql.text(cell(page.get(page.size() - 1), "name"));
    }
  }

  private static Kind kind(
      Map<String, String> row, Map<String, String> dynamic, Map<String, String> iceberg) {
    if (yes(row, "is_external") || yes(row, "is_hybrid") || yes(row, "is_event")) {
      return Kind.WITHOUT_HISTORY;
    }
    if (yes(row, "is_dynamic")) {
      return cell(dynamic, "refresh_mode").matches(".*INCREMENTAL|ADAPTIVE")
          ? Kind.DYNAMIC
          : Kind.RECOMPUTED;
    }
    if (yes(row, "is_iceberg")) {
      if (cell(iceberg, "catalog_name").equals("SNOWFLAKE")
          || cell(iceberg, "iceberg_table_type").equals("MANAGED")) {
        return Kind.ICEBERG;
      }
      return cell(iceberg, "iceberg_table_format_version").equals("3")
          ? Kind.ICEBERG_WRITTEN_ELSEWHERE
          : Kind.ICEBERG_INSERT_ONLY;
    }
    return Kind.TABLE;
  }

  private static Source.Listed table(
      TableId id, Map<String, String> row, Kind kind, @Nullable String definition) {
    var table =
        new SourceTable(
            id,
            cell(row, "created_on"),
            kind,
            NumberUtils.toInt(cell(row, "retention_time")),
            cell(row, "change_tracking").equalsIgnoreCase("ON"));
    return new Source.Listed(
        table,
        Longs.tryParse(cell(row, "rows")),
        Longs.tryParse(cell(row, "bytes")),
        cell(row, "comment"),
        definition);
  }

  private static boolean yes(Map<String, String> row, String column) {
    return Set.of("Y", "TRUE").contains(cell(row, column).toUpperCase(Locale.ROOT));
  }

  private static String cell(Map<String, String> row, String column) {
    return row.getOrDefault(column, "");
  }

  /**
   * One cell of the table's listing. STARTS WITH has no wildcards and heeds case, and a name sorts
   * before its extensions.
   */
  Optional<String> listed(SourceTable table, String column) {
    String name = table.id().name().text();
    String sql =
        "SHOW %sS IN SCHEMA %s STARTS WITH %s LIMIT 1"
            .formatted(noun(table), transfer.schemaSql(table.id()), Sql.text(name));
    return Statements.unlessGone(() -> statements.show(sql)).stream()
        .filter(row -> cell(row, "name").equals(name))
        .map(row -> cell(row, column))
        .findFirst();
  }

  static String noun(SourceTable table) {
    return table.kind() == Kind.VIEW ? "VIEW" : "TABLE";
  }

  Map<TableId, String> tokens(List<TableId> tables) {
    Map<TableId, String> tokens = new HashMap<>();
    Lists.partition(tables, TOKENS_PER_STATEMENT).forEach(some -> readTokens(some, tokens));
    return tokens;
  }

  /** One table that was just dropped fails the whole statement, so a failed one is halved. */
  private void readTokens(List<TableId> tables, Map<TableId, String> tokens) {
    String sql =
        tables.stream()
            .map(
                table ->
                    "SYSTEM$LAST_CHANGE_COMMIT_TIME(" + Sql.text(transfer.tableSql(table)) + ")")
            .collect(joining(", ", "SELECT ", ""));
    try {
      statements.rows(
          sql,
          row -> {
            for (int i = 0; i < tables.size(); i++) {
              String token = row.getString(i + 1);
              if (token != null) {
                tokens.put(tables.get(i), token);
              }
            }
            return true;
          });
    } catch (SnowmeltException e) {
      if (e.isRetryable() || e.error().code() == ErrorCode.WAREHOUSE_UNAVAILABLE) {
        throw e;
      }
      if (tables.size() > 1) {
        Lists.partition(tables, (tables.size() + 1) / 2).forEach(half -> readTokens(half, tokens));
      }
    }
  }

  /** Empty for an event or dynamic table on which Snowflake refuses the statement. */
  List<Identifier> declaredKey(TableId table) {
    String sql = "SHOW PRIMARY KEYS IN TABLE " + transfer.tableSql(table);
    try {
      return Statements.unlessGone(() -> statements.show(sql)).stream()
          .map(row -> new Identifier(cell(row, "column_name")))
          .toList();
    } catch (SnowmeltException e) {
      if (e.isRetryable() || form(table) != Form.EVENT_OR_DYNAMIC) {
        throw e;
      }
      return List.of();
    }
  }
}
