package dev.snowmelt.sandbox.bigquery;

import static dev.snowmelt.sandbox.bigquery.Failure.invalid;
import static dev.snowmelt.sandbox.bigquery.Failure.invalidQuery;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.sandbox.core.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** CREATE, ALTER and DROP, of tables, views and row access policies. */
final class Definitions {
  private final Analysis analysis;
  private final Catalog.Changes changes;
  private final Engine engine;
  private final Options options;

  Definitions(Analysis analysis, Catalog.Changes changes, Engine engine) {
    this.analysis = analysis;
    this.changes = changes;
    this.engine = engine;
    this.options = new Options(analysis, engine);
  }

  Plan plan(Statement.Definition definition) {
    if (definition instanceof Statement.CreateTable create) {
      return createTable(create);
    } else if (definition instanceof Statement.CreateView create) {
      ObjectNode metadata =
          Json.object().set("schema", Column.schema(analysis.view(create.query()).columns()));
      analysis.scans().clear();
      metadata.putObject("view").put("query", create.query()).put("useLegacySql", false);
      options.applyToTable(create.options(), metadata);
      Table view = changes.define(analysis.names().resolve(create.table()), "VIEW", metadata);
      return Plan.of("CREATE_VIEW", () -> create(view, create.onExisting(), () -> view));
    } else if (definition instanceof Statement.CreateSnapshot create) {
      return createSnapshot(create);
    } else if (definition instanceof Statement.Drop drop) {
      return drop(drop);
    } else if (definition instanceof Statement.Alter alter) {
      if (alter.ifExists() && changes.find(analysis.names().resolve(alter.table())).isEmpty()) {
        return Plan.of("ALTER_TABLE", () -> {});
      }
      Table table = analysis.table(alter.table());
      return Plan.of(
          "ALTER_TABLE",
          () -> changes.put(new Alterations(options, engine).apply(table, alter.alterations())));
    } else if (definition instanceof Statement.RenameTable rename) {
      return rename(rename);
    } else if (definition instanceof Statement.CreatePolicy create) {
      return createPolicy(create);
    }
    return dropPolicy((Statement.DropPolicy) definition);
  }

  private Plan createTable(Statement.CreateTable create) {
    Names names = analysis.names();
    Optional<Relation> query = Optional.ofNullable(create.query()).map(analysis::query);
    List<Column> columns = create.columns().stream().map(options::column).toList();
    if (columns.isEmpty()) {
      if (query.isEmpty()
          || query.get().fields().stream().anyMatch(field -> field.name().isEmpty())) {
        throw invalidQuery("CREATE TABLE needs a name for each of its columns");
      }
      columns = query.get().columns();
    }
    ObjectNode metadata = Json.object().set("schema", Column.schema(columns));
    if (create.partitionBy() != null) {
      options.partition(create.partitionBy(), columns, metadata);
    }
    create.clusterBy().forEach(name -> metadata.withArray("/clustering/fields").add(name));
    create
        .primaryKey()
        .forEach(name -> metadata.withArray("/tableConstraints/primaryKey/columns").add(name));
    options.applyToTable(create.options(), metadata);
    if (create.temporary()) {
      names
          .temporaryTables()
          .computeIfAbsent(
              String.join(".", create.table()), name -> Names.anonymous(names.project()));
    }
    Table table = changes.define(names.resolve(create.table()), "TABLE", metadata);
    Optional<String> rows =
        query.map(relation -> relation.select(Inserts.row(table, List.of(), relation.values())));
    return Plan.of(
        rows.isPresent() ? "CREATE_TABLE_AS_SELECT" : "CREATE_TABLE",
        () ->
            create(
                table,
                create.onExisting(),
                () -> rows.map(sql -> engine.append(table, sql)).orElse(table)));
  }

  /** Unlike a copy job, the statement keeps the source's Cloud KMS key. */
  private Plan createSnapshot(Statement.CreateSnapshot create) {
    Table source = analysis.table(create.source()).requireWritable().requireFullAccess();
    ObjectNode metadata =
        Resources.take(CopyJob.copied(source), source.metadata(), "encryptionConfiguration");
    options.applyToTable(create.options(), metadata);
    Table snapshot =
        CopyJob.snapshot(changes, source, analysis.names().resolve(create.table()), metadata);
    return Plan.of(
        "CREATE_SNAPSHOT_TABLE", () -> create(snapshot, create.onExisting(), () -> snapshot));
  }

  private void create(Table table, Statement.OnExisting onExisting, Supplier<Table> filled) {
    Optional<Table> old = changes.find(table.id());
    if (old.isPresent() && onExisting == Statement.OnExisting.SKIP) {
      return;
    } else if (old.isPresent()) {
      if (onExisting == Statement.OnExisting.FAIL) {
        throw Failure.duplicate("Table " + table.id());
      }
      requireType(old.get(), table.type());
      Destination.requireSameLayout(table, old.get());
    }
    changes.put(filled.get());
  }

  private Plan rename(Statement.RenameTable rename) {
    if (rename.ifExists() && changes.find(analysis.names().resolve(rename.table())).isEmpty()) {
      return Plan.of("ALTER_TABLE", () -> {});
    }
    Table table = analysis.table(rename.table());
    if (table.type().equals("VIEW")) {
      requireType(table, "TABLE");
    } else if (!table.primaryKey().isEmpty()) {
      throw invalidQuery("Cannot rename " + table.id() + ", because it has a primary key.");
    }
    return Plan.of("ALTER_TABLE", () -> changes.rename(table, rename.to()));
  }

  private Plan drop(Statement.Drop drop) {
    TableId id = analysis.names().resolve(drop.table());
    return Plan.of(
        "DROP_" + drop.type().replace("SNAPSHOT", "SNAPSHOT_TABLE"),
        () -> {
          if (!drop.ifExists() || changes.find(id).isPresent()) {
            requireType(changes.drop(id), drop.type());
          }
        });
  }

  private static void requireType(Table table, String type) {
    if (!table.type().equals(type)) {
      throw invalid(
          "%s is not allowed for this operation because it currently has type %s."
              .formatted(table.id(), table.type()));
    }
  }

  private Plan createPolicy(Statement.CreatePolicy create) {
    Table table = analysis.table(create.table()).requireWritable();
    analysis.checkFilter(table, create.filter());
    boolean exists = table.policies().containsKey(create.name());
    if (exists && create.onExisting() == Statement.OnExisting.FAIL) {
      throw Failure.duplicate("Row access policy " + create.name() + " on table " + table.id());
    }
    boolean skip = exists && create.onExisting() == Statement.OnExisting.SKIP;
    return Plan.of(
        "CREATE_ROW_ACCESS_POLICY",
        () -> changes.put(skip ? table : table.withPolicy(create.name(), create.filter())));
  }

  private Plan dropPolicy(Statement.DropPolicy drop) {
    Table table = analysis.table(drop.table());
    Map<String, String> left = new HashMap<>(drop.name() == null ? Map.of() : table.policies());
    if (drop.name() != null) {
      boolean found = left.remove(drop.name()) != null;
      if (!found && !drop.ifExists()) {
        throw Failure.notFound("Row access policy " + drop.name() + " on table " + table.id());
      } else if (found && left.isEmpty()) {
        throw invalidQuery(
            "Dropping the last row access policy would make the table accessible to all its readers. Use DROP ALL ROW ACCESS POLICIES.");
      }
    }
    return Plan.of("DROP_ROW_ACCESS_POLICY", () -> changes.put(table.withPolicies(left)));
  }
}
