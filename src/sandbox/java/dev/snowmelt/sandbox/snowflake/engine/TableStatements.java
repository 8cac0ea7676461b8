package dev.snowmelt.sandbox.snowflake.engine;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterables;
import dev.snowmelt.sandbox.snowflake.value.SnowflakeException;
import dev.snowmelt.sandbox.snowflake.value.Type;
import dev.snowmelt.sandbox.snowflake.value.Type.Kind;
import dev.snowmelt.sandbox.sql.Expr;
import dev.snowmelt.sandbox.sql.From;
import dev.snowmelt.sandbox.sql.Query;
import dev.snowmelt.sandbox.sql.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** CREATE, DROP, UNDROP and COMMENT, for tables and views. */
final class TableStatements {
  private static final String OPTIONS =
      "CHANGE_TRACKING|DATA_RETENTION_TIME_IN_DAYS|MAX_DATA_EXTENSION_TIME_IN_DAYS|COMMENT|ENABLE_SCHEMA_EVOLUTION";
  private static final Map<Table.Form, String> MORE_OPTIONS =
      Map.of(
          Table.Form.DYNAMIC, "|(TARGET_)?LAG|WAREHOUSE|REFRESH_MODE|INITIALIZE",
          Table.Form.ICEBERG,
              "|CATALOG|EXTERNAL_VOLUME|BASE_LOCATION|CATALOG_TABLE_NAME|ICEBERG_VERSION",
          Table.Form.EXTERNAL, "|LOCATION|FILE_FORMAT.*|AUTO_REFRESH");

  private final Context context;
  private final Tokens in;
  private final Queries queries;

  TableStatements(Context context) {
    this.context = context;
    this.in = context.in;
    this.queries = Queries.of(context);
  }

  /** Reads words such as TRANSIENT TABLE or SECURE VIEW, if they come next. */
  static Table.@Nullable Form form(Tokens in) {
    in.accept("SECURE");
    if (in.accept("TRANSIENT", "DYNAMIC", "TABLE")) {
      return Table.Form.DYNAMIC;
    } else if (in.accept("LOCAL", "TEMPORARY", "TABLE") || in.accept("VOLATILE", "TABLE")) {
      return Table.Form.TEMPORARY;
    }
    for (Table.Form form : Table.Form.values()) {
      if (in.accept(form.name(), form == Table.Form.MATERIALIZED ? "VIEW" : "TABLE")) {
        return form;
      }
    }
    if (in.accept("TEMP", "TABLE")) {
      return Table.Form.TEMPORARY;
    }
    return in.at("TABLE") || in.at("VIEW") ? Table.Form.valueOf(in.keyword()) : null;
  }

  void create(Table.Form form, Creation creation) {
    List<String> path = in.path();
    Schema schema = context.catalog.schemaOf(path);
    Schema.checkWritable(schema.name);
    String name = Iterables.getLast(path);
    var declared = new ColumnList(context, form);
    var options = new Options();
    From.Table original = null;
    String clusterBy = null;
    boolean cloned = false;
    boolean copyGrants = false;
    for (int mark = -1; mark != in.mark(); ) {
      mark = in.mark();
      if (in.accept("(")) {
        declared.read();
        in.expect(")");
      } else if (in.at("CLONE") || in.at("LIKE")) {
        cloned = in.keyword().equals("CLONE");
        original = original();
      } else if (in.accept("CLUSTER", "BY")) {
        clusterBy = clusteringKey();
      }
      copyGrants |= in.accept("COPY", "GRANTS");
      options.readMore(in);
    }
    Query query = in.accept("AS") ? context.parser.query() : null;
    context.end();
    Table replaced = schema.tables.get(name);
    if (!creation.proceeds(replaced, name)) {
      return;
    }
    Table source = original == null ? null : context.catalog.table(original.path());
    String visible = cloned ? new History(queries).visible(source, original.suffixes()) : "";
    boolean derived =
        form == Table.Form.VIEW || form == Table.Form.MATERIALIZED || form == Table.Form.DYNAMIC;
    Relation rows =
        query == null
            ? null
            : new Queries(
                    context, derived ? context.catalog.in(schema) : context.catalog, Map.of(), null)
                .relation(query, null);
    var table =
        new Table(context.account.nextId(), form, schema, name, context.commit(), context.session);
    if (replaced != null && replaced.isView() != table.isView()) {
      throw Creation.alreadyExists(name);
    }
    if (form == Table.Form.EVENT) {
      declared.columns.addAll(eventColumns());
    }
    declared.assign(table, source != null ? source.columns : columns(declared.columns, rows));
    if (table.columns.isEmpty()
        || table.columns.stream().anyMatch(c -> c.type().is(Kind.NULL))
        || (derived && query == null)) {
      throw in.unexpected();
    }
    table.clusterBy = requireNonNullElse(clusterBy, source == null ? "" : source.clusterBy);
    table.query = derived ? query : null;
    table.text = context.execution.sql;
    table.refreshMode =
        options.text("REFRESH_MODE").orElse("AUTO").equalsIgnoreCase("FULL")
            ? "FULL"
            : "INCREMENTAL";
    table.icebergCatalog = options.text("CATALOG").orElse(table.icebergCatalog);
    table.icebergVersion = options.number("ICEBERG_VERSION", 3).orElse(table.icebergVersion);
    table.trackedSince =
        form == Table.Form.DYNAMIC || (cloned && source.trackedSince != null)
            ? table.created
            : null;
    if (source != null) {
      table.primaryKey = source.primaryKey;
      table.retentionDays = cloned ? source.retentionDays : null;
      table.comment = cloned ? source.comment : "";
    }
    configure(table, options.allow(OPTIONS + MORE_OPTIONS.getOrDefault(form, "")), table.created);
    if (cloned && source.stored) {
      new Writes(context, table).copy(source, visible);
    } else if (rows != null && !table.isView()) {
      context.useWarehouse();
      new Writes(context, table).fill(fitted(table, rows), "FROM (" + rows.sql() + ")");
    }
    install(table, copyGrants ? replaced : null);
  }

  /** Reads what follows CLUSTER BY, and gives it as SHOW TABLES lists it. */
  String clusteringKey() {
    in.accept("LINEAR");
    List<String> expressions =
        in.parenthesized(
            () -> {
              int mark = in.mark();
              context.parser.expression();
              return in.textSince(mark);
            });
    return "LINEAR(" + String.join(", ", expressions) + ")";
  }

  /** Applies the options of CREATE or ALTER, as of a commit time. */
  void configure(Table table, Options options, long time) {
    boolean tracking = options.flag("CHANGE_TRACKING");
    if (tracking && (table.form == Table.Form.HYBRID || table.form == Table.Form.EXTERNAL)) {
      throw SnowflakeException.unsupported("change tracking on " + table.form + " tables");
    }
    boolean brief = table.form == Table.Form.TRANSIENT || table.form == Table.Form.TEMPORARY;
    options
        .number("DATA_RETENTION_TIME_IN_DAYS", brief ? 1 : 90)
        .ifPresent(
            days -> {
              table.purgedUpTo =
                  Math.max(
                      table.purgedUpTo, time - table.retention(context.parameters) * Timeline.DAY);
              table.retentionDays = days.intValue();
            });
    if (options.text("CHANGE_TRACKING").isPresent()) {
      table.trackedSince = tracking ? requireNonNullElse(table.trackedSince, time) : null;
    }
    options.text("COMMENT").ifPresent(comment -> table.comment = comment);
  }

  void alterOptions(Table table, Options options) {
    configure(
        table,
        options.allow(OPTIONS + MORE_OPTIONS.getOrDefault(table.form, "")),
        context.commit());
  }

  /** A dynamic table is refreshed only on request. */
  void refresh(Table table) {
    if (table.form != Table.Form.DYNAMIC) {
      throw SnowflakeException.unsupported("REFRESH of " + table.form + " " + table.name);
    }
    Relation rows = new History(queries).view(table, null);
    new Writes(context, table).become(fitted(table, rows), "FROM (" + rows.sql() + ")");
  }

  void drop(Table.Form form) {
    boolean optional = in.accept("IF", "EXISTS");
    List<String> path = in.path();
    in.accept("CASCADE");
    context.end();
    if (!optional || context.catalog.find(path).isPresent()) {
      Table table = context.catalog.table(path);
      if (table.isView() != (form == Table.Form.VIEW || form == Table.Form.MATERIALIZED)) {
        throw SnowflakeException.compilation(
            2203,
            "42601",
            "Object found is of type '%s', not specified type '%s'.".formatted(table.form, form));
      }
      retire(table.schema.tables.remove(table.name));
    }
  }

  void undrop() {
    List<String> path = in.path();
    context.end();
    Schema schema = context.catalog.schemaOf(path);
    String name = Iterables.getLast(path);
    if (schema.tables.containsKey(name)) {
      throw Creation.alreadyExists(name);
    }
    Schema.Dropped latest =
        schema.dropped.stream()
            .filter(
                d ->
                    d.table().name.equals(name)
                        && context.now() - d.at()
                            < d.table().retention(context.parameters) * Timeline.DAY)
            .findFirst()
            .orElseThrow(
                () ->
                    SnowflakeException.compilation(
                        2003, "02000", "Table " + name + " did not exist or was purged."));
    schema.dropped.remove(latest);
    schema.tables.put(name, latest.table());
  }

  void comment() {
    in.expect("ON");
    boolean onColumn = in.accept("COLUMN");
    if (!onColumn && form(in) == null) {
      throw in.unexpected();
    }
    List<String> path = in.path();
    in.expect("IS");
    String comment = in.string();
    context.end();
    if (onColumn && path.size() > 1) {
      Table table = context.catalog.table(path.subList(0, path.size() - 1));
      Column column = table.column(Iterables.getLast(path));
      table.columns =
          table.columns.stream().map(c -> c.equals(column) ? c.withComment(comment) : c).toList();
    } else {
      context.catalog.table(path).comment = comment;
    }
  }

  /** Three of the columns that every event table has. */
  private List<Column> eventColumns() {
    return List.of(
        Column.of(context.account.nextId(), "TIMESTAMP", Type.NTZ),
        Column.of(context.account.nextId(), "RECORD_TYPE", Type.TEXT),
        Column.of(context.account.nextId(), "VALUE", Type.VARIANT));
  }

  /** The table after CLONE or LIKE; what follows it is never an alias. */
  private From.Table original() {
    List<String> path = in.path();
    if ((in.at("AT") || in.at("BEFORE"))
        && context.parser.expression() instanceof Expr.Call clause) {
      return new From.Table(
          path, List.of(new From.Suffix(clause.name(), clause.arguments())), null);
    }
    return new From.Table(path, List.of(), null);
  }

  /** The declared columns, with what they leave unsaid taken from the query. */
  private List<Column> columns(List<Column> declared, @Nullable Relation rows) {
    if (rows == null) {
      return declared;
    } else if (!declared.isEmpty() && declared.size() != rows.fields().size()) {
      throw SnowflakeException.compilation(2026, "42601", "Invalid column definition list");
    }
    var columns = new ArrayList<Column>();
    for (Relation.Field field : rows.fields()) {
      Column implied = Column.of(context.account.nextId(), field.name(), field.value().type());
      Column given = declared.isEmpty() ? implied : declared.get(columns.size());
      columns.add(given.type().is(Kind.NULL) ? given.withType(implied.type()) : given);
    }
    return columns;
  }

  private List<Value> fitted(Table table, Relation rows) {
    var casts = new Casts(context);
    List<Value> values = rows.values();
    return IntStream.range(0, values.size())
        .mapToObj(i -> casts.coerce(values.get(i), table.columns.get(i).type()))
        .toList();
  }

  private void install(Table table, @Nullable Table grantsFrom) {
    retire(table.schema.tables.put(table.name, table));
    if (grantsFrom == null) {
      new Grants(context).applyFuture(table);
    } else {
      context.account.roles.values().stream()
          .filter(role -> role.mayUse(grantsFrom))
          .forEach(role -> role.grant(table));
    }
  }

  private void retire(@Nullable Table table) {
    if (table != null && !table.isView()) {
      table.schema.dropped.addFirst(new Schema.Dropped(table, context.account.timeline.roughly()));
    }
  }
}
