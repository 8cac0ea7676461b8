package dev.snowmelt.sandbox.snowflake.engine;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.snowmelt.sandbox.snowflake.value.SnowflakeException;
import dev.snowmelt.sandbox.snowflake.value.Storage;
import dev.snowmelt.sandbox.snowflake.value.Type;
import dev.snowmelt.sandbox.snowflake.value.Type.Kind;
import dev.snowmelt.sandbox.sql.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** ALTER TABLE and ALTER VIEW. None of its forms makes a change row or moves the change token. */
final class AlterTable {
  private final Context context;
  private final Tokens in;

  AlterTable(Context context) {
    this.context = context;
    this.in = context.in;
  }

  void run(Table.Form named) {
    boolean optional = in.accept("IF", "EXISTS");
    List<String> path = in.path();
    if (optional && context.catalog.find(path).isEmpty()) {
      return;
    }
    Table table = context.catalog.table(path);
    if (in.accept("RENAME", "TO")) {
      rename(table, in.path());
    } else if (in.accept("SWAP", "WITH")) {
      swap(table, context.catalog.table(in.path()));
    } else if (in.accept("SET")) {
      if ((table.form == Table.Form.ICEBERG || table.form == Table.Form.DYNAMIC)
          && named != table.form) {
        throw SnowflakeException.unsupported(
            "ALTER " + named + " on a table that is " + table.form);
      }
      Options options = Options.read(in);
      context.end();
      new TableStatements(context).alterOptions(table, options);
    } else if (in.accept("UNSET", "DATA_RETENTION_TIME_IN_DAYS")) {
      context.end();
      table.purgedUpTo =
          Math.max(
              table.purgedUpTo, context.now() - table.retention(context.parameters) * Timeline.DAY);
      table.retentionDays = null;
    } else if (in.accept("UNSET", "COMMENT")) {
      context.end();
      table.comment = "";
    } else if (in.accept("REFRESH")) {
      context.end();
      new TableStatements(context).refresh(table);
    } else if (in.accept("CLUSTER", "BY")) {
      String key = new TableStatements(context).clusteringKey();
      context.end();
      table.clusterBy = key;
    } else if (in.accept("DROP", "PRIMARY", "KEY")) {
      context.end();
      table.primaryKey = List.of();
    } else if (table.query != null && !in.at("ALTER") && !in.at("MODIFY")) {
      throw in.unexpected();
    } else if (in.accept("ADD")) {
      add(table);
    } else {
      List<Column> columns = changedColumns(table);
      context.end();
      new ColumnList(context, table.form).assign(table, columns);
      if (!Lists.transform(columns, Column::id).containsAll(table.primaryKey)) {
        table.primaryKey = List.of();
      }
    }
  }

  private void rename(Table table, List<String> path) {
    context.end();
    Schema schema = context.catalog.schemaOf(path);
    String name = Iterables.getLast(path);
    if (schema.tables.containsKey(name)) {
      throw Creation.alreadyExists(name);
    }
    table.schema.tables.remove(table.name);
    place(table, schema, name);
  }

  private void swap(Table table, Table other) {
    context.end();
    Schema schema = table.schema;
    String name = table.name;
    place(table, other.schema, other.name);
    place(other, schema, name);
  }

  private static void place(Table table, Schema schema, String name) {
    table.schema = schema;
    table.name = name;
    schema.tables.put(name, table);
  }

  /** A new column's default shows on every old version of every row. */
  private void add(Table table) {
    in.accept("COLUMN");
    boolean optional = in.accept("IF", "NOT", "EXISTS");
    boolean parenthesized = in.accept("(");
    ColumnList list = new ColumnList(context, table.form).read();
    if (parenthesized) {
      in.expect(")");
    }
    context.end();
    List<Column> added =
        list.columns.stream().filter(c -> !optional || table.find(c.name()).isEmpty()).toList();
    for (Column column : added) {
      if (column.type().is(Kind.NULL) || (column.identity() != null && table.rows() > 0)) {
        throw SnowflakeException.unsupported("adding column " + column.name() + " in this form");
      }
      Value initial =
          column.initial() == null
              ? Value.NULL
              : Queries.of(context).constant(column.initial().expr());
      initial = context.evaluate(new Casts(context).coerce(initial, column.type()));
      if (!column.nullable() && initial.stored() == null && table.rows() > 0) {
        throw SnowflakeException.compilation(
            2132,
            "42601",
            "Non-nullable column '%s' cannot be added to non-empty table '%s' unless it has a non-null default value."
                .formatted(column.name(), table.name));
      }
      if (table.stored) {
        context.duck.run(
            "ALTER TABLE %s ADD COLUMN %s %s"
                .formatted(table.physical(), column.physical(), Storage.duckType(column.type())));
        if (initial.stored() != null) {
          context.duck.run(
              "UPDATE %s SET %s = %s"
                  .formatted(table.physical(), column.physical(), initial.sql()));
        }
      }
    }
    list.assign(table, Stream.concat(table.columns.stream(), added.stream()).toList());
  }

  private List<Column> changedColumns(Table table) {
    var columns = new ArrayList<>(table.columns);
    if (in.accept("RENAME", "COLUMN")) {
      Column column = table.column(in.name());
      in.expect("TO");
      columns.set(columns.indexOf(column), column.withName(in.name()));
    } else if (in.accept("DROP")) {
      in.accept("COLUMN");
      boolean optional = in.accept("IF", "EXISTS");
      in.list(in::name).stream()
          .filter(name -> !optional || table.find(name).isPresent())
          .map(table::column)
          .forEach(columns::remove);
      if (columns.isEmpty()) {
        throw SnowflakeException.compilation(
            2133, "42601", "cannot drop all columns of table '" + table.name + "'");
      }
    } else {
      in.expect(in.at("MODIFY") ? "MODIFY" : "ALTER");
      boolean parenthesized = in.accept("(");
      do {
        in.accept("COLUMN");
        int index = table.columns.indexOf(table.column(in.name()));
        columns.set(index, modified(table, columns.get(index)));
      } while (in.accept(","));
      if (parenthesized) {
        in.expect(")");
      }
    }
    return columns;
  }

  private Column modified(Table table, Column column) {
    if (in.accept("COMMENT")) {
      return column.withComment(in.string());
    } else if (in.accept("UNSET", "COMMENT")) {
      return column.withComment("");
    } else if (in.accept("SET", "MASKING", "POLICY")) {
      table.masks.put(column.id(), String.join(".", in.path()));
      return column;
    } else if (table.query != null) {
      throw in.unexpected();
    } else if (in.accept("DROP", "NOT", "NULL")) {
      return column.optional();
    } else if (in.accept("SET", "NOT", "NULL") || in.accept("NOT", "NULL")) {
      if (anyRow(table, column.physical() + " IS NULL")) {
        throw new SnowflakeException(
            100072,
            "22000",
            "Column '"
                + column.name()
                + "' contains null values. Not null constraint cannot be added.");
      }
      return column.required();
    } else if (in.accept("DROP", "DEFAULT")) {
      return column.withInitial(null);
    } else if (!in.accept("SET", "DATA", "TYPE")) {
      in.accept("TYPE");
    }
    Type from = column.type();
    Type to = context.type(context.parser.type()).collated(from.collation());
    boolean allowed =
        from.kind() == to.kind()
            && from.scale() == to.scale()
            && (from.is(Kind.FIXED)
                ? !anyRow(
                    table,
                    "abs(trunc(%s))::HUGEINT > '0%s'::HUGEINT"
                        .formatted(column.physical(), "9".repeat(to.precision() - to.scale())))
                : from.equals(to) || (from.is(Kind.TEXT) && to.precision() >= from.precision()));
    if (!allowed) {
      throw SnowflakeException.compilation(
          40050,
          "22000",
          "cannot change column %s from type %s to %s".formatted(column.name(), from, to));
    }
    return column.withType(to);
  }

  private boolean anyRow(Table table, String condition) {
    return table.stored
        && context.duck.count(
                "SELECT count(*) FROM %s WHERE died = %s AND %s"
                    .formatted(table.physical(), Table.ALIVE, condition))
            > 0;
  }
}
