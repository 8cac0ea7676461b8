package dev.snowmelt.sandbox.snowflake.engine;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.sandbox.snowflake.value.Parameters;
import dev.snowmelt.sandbox.snowflake.value.SnowflakeException;
import dev.snowmelt.sandbox.sql.Tokens;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The SHOW commands. They need no warehouse, and list only what the role may use. */
final class Show {
  private static final String OWNER = "ACCOUNTADMIN";

  private final Context context;
  private final Tokens in;
  private final ShowClauses clauses;

  Show(Context context) {
    this.context = context;
    this.in = context.in;
    this.clauses = new ShowClauses(context);
  }

  Result run() {
    if (in.accept("FUTURE", "GRANTS", "IN", "SCHEMA")) {
      return futureGrants(context.catalog.schema(in.path()));
    }
    String kind = in.keyword();
    if (List.of("DYNAMIC", "ICEBERG", "HYBRID", "EXTERNAL", "MATERIALIZED", "PRIMARY")
        .contains(kind)) {
      kind += " " + in.keyword();
    }
    if (!kind.equals("PRIMARY KEYS")) {
      clauses.readLike();
    }
    return switch (kind) {
      case "TABLES" -> tables();
      case "VIEWS" -> views(Table::isView);
      case "MATERIALIZED VIEWS" -> views(table -> table.form == Table.Form.MATERIALIZED);
      case "DYNAMIC TABLES" ->
          result(
              "created_on@, name, database_name, schema_name, rows#, bytes#, owner, refresh_mode, comment, text, scheduling_state",
              clauses.page(t -> t.form == Table.Form.DYNAMIC),
              t ->
                  Result.row(
                      t.created,
                      t.name,
                      t.schema.database.name,
                      t.schema.name,
                      t.rows(),
                      t.bytes(),
                      OWNER,
                      t.refreshMode,
                      t.comment,
                      t.text,
                      "ACTIVE"));
      case "ICEBERG TABLES" ->
          result(
              "created_on@, name, database_name, schema_name, owner, catalog_name, iceberg_table_type, iceberg_table_format_version#, comment",
              clauses.page(t -> t.form == Table.Form.ICEBERG),
              t ->
                  Result.row(
                      t.created,
                      t.name,
                      t.schema.database.name,
                      t.schema.name,
                      OWNER,
                      t.icebergCatalog,
                      t.isExternallyManaged() ? "UNMANAGED" : "MANAGED",
                      t.icebergVersion,
                      t.comment));
      case "HYBRID TABLES", "EXTERNAL TABLES" -> {
        var form = Table.Form.valueOf(kind.replace(" TABLES", ""));
        yield result(
            "created_on@, name, database_name, schema_name, owner, comment",
            clauses.page(t -> t.form == form),
            t ->
                Result.row(
                    t.created, t.name, t.schema.database.name, t.schema.name, OWNER, t.comment));
      }
      case "COLUMNS" -> columns();
      case "PRIMARY KEYS" -> primaryKeys();
      case "DATABASES" ->
          result(
              "created_on@, name, origin, kind",
              clauses.page(clauses.databases(), d -> d.name),
              d ->
                  Result.row(
                      d.created, d.name, d.origin, d.imported ? "IMPORTED DATABASE" : "STANDARD"));
      case "SCHEMAS" ->
          result(
              "created_on@, name, database_name, owner, comment",
              clauses.page(clauses.schemasOfDatabases(), s -> s.name),
              s ->
                  Result.row(
                      s.created,
                      s.name,
                      s.database.name,
                      s.isInformationSchema() ? "" : OWNER,
                      s.comment));
      case "WAREHOUSES" -> warehouses();
      case "PARAMETERS" -> {
        Parameters shown =
            in.accept("IN", "ACCOUNT")
                ? new Parameters(List.of(context.account.parameters))
                : context.parameters;
        boolean ofAccount = shown != context.parameters;
        in.accept("IN", "SESSION");
        yield result(
            "key, value",
            shown.all().entrySet().stream()
                .filter(
                    e ->
                        clauses.isLike(e.getKey())
                            && (ofAccount || Parameters.isOfSessions(e.getKey()))),
            e -> Result.row(e.getKey(), e.getValue()));
      }
      default -> throw SnowflakeException.unsupported("SHOW " + kind);
    };
  }

  private Result futureGrants(Schema schema) {
    return result(
        "privilege, grant_on, grant_to, grantee_name",
        context.account.roles.values().stream()
            .flatMap(
                role ->
                    role.future.stream()
                        .filter(objects -> objects.container().equals(schema))
                        .map(objects -> Map.entry(role.name, objects.type()))),
        e ->
            Result.row(
                "SELECT", e.getValue().replaceAll("S$", "").replace(' ', '_'), "ROLE", e.getKey()));
  }

  private Result tables() {
    return result(
        """
        created_on@, name, database_name, schema_name, kind, comment, cluster_by, rows#, bytes#, owner, retention_time,
        automatic_clustering, change_tracking, search_optimization, is_external, enable_schema_evolution, owner_role_type,
        is_event, is_hybrid, is_iceberg, is_dynamic, is_immutable, is_interactive""",
        clauses.page(table -> !table.isView()),
        t ->
            Result.row(
                t.created,
                t.name,
                t.schema.database.name,
                t.schema.name,
                t.form == Table.Form.TRANSIENT || t.form == Table.Form.TEMPORARY
                    ? t.form
                    : Table.Form.TABLE,
                t.comment,
                t.clusterBy,
                t.form == Table.Form.EXTERNAL ? null : t.rows(),
                t.bytes(),
                OWNER,
                t.retention(context.parameters),
                "OFF",
                t.trackedSince == null ? "OFF" : "ON",
                "OFF",
                is(t, Table.Form.EXTERNAL),
                "N",
                "ROLE",
                is(t, Table.Form.EVENT),
                is(t, Table.Form.HYBRID),
                is(t, Table.Form.ICEBERG),
                is(t, Table.Form.DYNAMIC),
                "N",
                "N"));
  }

  private Result views(Predicate<Table> wanted) {
    return result(
        "created_on@, name, reserved, database_name, schema_name, owner, comment, text, is_secure, is_materialized, owner_role_type, change_tracking",
        clauses.page(wanted),
        t ->
            Result.row(
                t.created,
                t.name,
                "",
                t.schema.database.name,
                t.schema.name,
                OWNER,
                t.comment,
                secure(t) && !context.session.role.administers() ? "" : t.text,
                secure(t),
                t.form == Table.Form.MATERIALIZED,
                "ROLE",
                t.trackedSince == null ? "off" : "on"));
  }

  /** Only its owner sees the definition of a secure view. */
  private static boolean secure(Table view) {
    return view.text.matches("(?is)\\s*CREATE\\s+(OR\\s+REPLACE\\s+)?SECURE\\s.*");
  }

  /**
   * Past the limit, columns are left out with no warning, even those that the filter would keep.
   */
  private Result columns() {
    List<Table> tables = clauses.scope().toList();
    var history = new History(Queries.of(context));
    tables.stream()
        .filter(t -> t.isView() && t.query != null)
        .forEach(view -> history.expand(view, null));
    return result(
        "table_name, schema_name, column_name, data_type, null?, default, kind, expression, comment, database_name, autoincrement, schema_evolution_record",
        tables.stream()
            .flatMap(t -> t.columns.stream().map(c -> Map.entry(t, c)))
            .limit(ShowClauses.MOST_ROWS)
            .filter(e -> clauses.isLike(e.getValue().name())),
        e -> {
          Table t = e.getKey();
          Column c = e.getValue();
          return Result.row(
              t.name,
              t.schema.name,
              c.name(),
              Json.write(c.type().describe().put("nullable", c.nullable())),
              c.nullable(),
              c.initial() == null ? "" : c.initial().text(),
              "COLUMN",
              "",
              c.comment(),
              t.schema.database.name,
              c.identity() == null ? "" : "IDENTITY",
              null);
        });
  }

  /** A key's columns come in no promised order, so they come last first. */
  private Result primaryKeys() {
    boolean ofOne = in.at("IN", "TABLE");
    List<Table> tables = clauses.scope().toList();
    if (ofOne && List.of(Table.Form.EVENT, Table.Form.DYNAMIC).contains(tables.get(0).form)) {
      throw SnowflakeException.unsupported(
          "SHOW PRIMARY KEYS on a " + tables.get(0).form + " table");
    }
    return result(
        "created_on@, database_name, schema_name, table_name, column_name, key_sequence#, constraint_name, comment",
        tables.stream()
            .flatMap(
                t ->
                    Lists.reverse(t.columns).stream()
                        .filter(c -> t.primaryKey.contains(c.id()))
                        .map(c -> Map.entry(t, c)))
            .limit(ShowClauses.MOST_ROWS),
        e -> {
          Table t = e.getKey();
          return Result.row(
              t.created,
              t.schema.database.name,
              t.schema.name,
              t.name,
              e.getValue().name(),
              t.primaryKey.indexOf(e.getValue().id()) + 1,
              "SYS_CONSTRAINT_" + t.id,
              null);
        });
  }

  private Result warehouses() {
    return result(
        "name, type, size, is_current, auto_suspend#, auto_resume, owner, enable_query_acceleration, generation",
        context.account.resources.entrySet().stream()
            .filter(
                e ->
                    e.getKey().kind().equals("WAREHOUSE")
                        && clauses.isLike(e.getKey().name())
                        && context.session.role.mayUse(e.getKey())),
        e ->
            Result.row(
                e.getKey().name(),
                "STANDARD",
                e.getValue().getOrDefault("WAREHOUSE_SIZE", "X-Small"),
                e.getKey().name().equals(context.session.warehouse) ? "Y" : "N",
                Longs.tryParse(e.getValue().getOrDefault("AUTO_SUSPEND", "600")),
                Ascii.toLowerCase(e.getValue().getOrDefault("AUTO_RESUME", "true")),
                OWNER,
                Ascii.toLowerCase(e.getValue().getOrDefault("ENABLE_QUERY_ACCELERATION", "true")),
                e.getValue().getOrDefault("GENERATION", "2")));
  }

  private <T> Result result(
      String header, Stream<T> objects, Function<T, List<@Nullable Object>> row) {
    context.end();
    return Result.of(Result.Category.SHOW, header, objects.map(row));
  }

  private static String is(Table table, Table.Form form) {
    return table.form == form ? "Y" : "N";
  }
}
