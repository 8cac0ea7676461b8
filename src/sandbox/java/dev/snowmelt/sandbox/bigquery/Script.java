package dev.snowmelt.sandbox.bigquery;

import static dev.snowmelt.sandbox.bigquery.Failure.invalid;
import static dev.snowmelt.sandbox.bigquery.Failure.invalidQuery;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.sandbox.core.Journal;
import dev.snowmelt.sandbox.core.Json;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs a query job: one statement, or several with a child job for each. */
final class Script {
  private static final int MAX_VARIABLE_BYTES = 1 << 20;

  private final Job job;
  private final Catalog.Changes changes;
  private final Engine engine;
  private final Journal journal;
  private final Billing billing;
  private final Consumer<Job> children;
  private final JsonNode configuration;
  private final boolean dryRun;
  private final Names names;
  private boolean inTransaction;
  private boolean conditionHeld;
  private int childCount;
  private long processed;
  private long billed;

  /** BigQuery hides the statistics of a query that reads a table with row access policies. */
  private boolean hidden;

  Script(
      Job job,
      Catalog.Changes changes,
      Engine engine,
      Journal journal,
      Billing billing,
      Consumer<Job> children) {
    this.billing = billing;
    this.job = job;
    this.changes = changes;
    this.engine = engine;
    this.journal = journal;
    this.children = children;
    this.configuration = job.resource().at("/configuration/query");
    this.dryRun = job.text("/configuration/dryRun").equals("true");
    this.names = Names.of(job.text("/jobReference/projectId"), configuration);
  }

  Job run() {
    List<Statement.Source> statements = StatementParser.script(configuration.get("query").asText());
    if (statements.size() == 1 && !isProcedural(statements.get(0).statement())) {
      execute(statements.get(0), job);
      return job;
    }
    if (!TableId.of(configuration.get("destinationTable")).dataset().equals(Catalog.RESULTS)) {
      throw invalid("configuration.query.destinationTable cannot be set for scripts");
    }
    job.set("/statistics/query", Json.object().put("statementType", "SCRIPT"));
    boolean pastDeclarations = false;
    for (Statement.Source source : statements) {
      if (pastDeclarations && source.statement() instanceof Statement.Declare) {
        throw invalidQuery(
            "Variable declarations are allowed only at the start of a block or script at "
                + source.position());
      }
      pastDeclarations |= !(source.statement() instanceof Statement.Declare);
    }
    runAll(statements);
    if (inTransaction) {
      changes.rollBack();
    }
    return job;
  }

  private void runAll(List<Statement.Source> statements) {
    for (Statement.Source source : statements) {
      if (dryRun && source.statement() instanceof Statement.If) {
        return;
      }
      runAsChild(source);
      if (source.statement() instanceof Statement.If branches) {
        while (branches.repeats() && conditionHeld) {
          runAll(branches.then());
          runAsChild(source);
        }
        runAll(conditionHeld ? branches.then() : branches.otherwise());
      } else if (dryRun && source.statement() instanceof Statement.Definition) {
        return;
      }
    }
  }

  /** A statement that only evaluates an expression. */
  private static boolean isExpression(Statement statement) {
    return statement instanceof Statement.Declare
        || statement instanceof Statement.Assign
        || statement instanceof Statement.If;
  }

  private static boolean isProcedural(Statement statement) {
    return isExpression(statement) || statement instanceof Statement.Transaction;
  }

  private void runAsChild(Statement.Source source) {
    ObjectNode childConfiguration =
        Resources.take(Json.object(), job.resource().get("configuration"), "labels", "jobType");
    ObjectNode destination =
        Json.object().set("destinationTable", Names.anonymous(names.project()).reference());
    childConfiguration
        .putObject("query")
        .put("query", source.text())
        .put("useLegacySql", false)
        .setAll(destination);
    String id = "script_job_" + UUID.randomUUID().toString().replace("-", "") + "_" + childCount;
    Job child = new Job(names.project(), job.location(), id, childConfiguration, changes.now());
    child.set("/statistics", Json.object().put("parentJobId", job.id()));
    child.set(
        "/statistics/scriptStatistics",
        Json.object()
            .put("evaluationKind", isExpression(source.statement()) ? "EXPRESSION" : "STATEMENT"));
    Optional<Failure> failure = Optional.empty();
    boolean isJob = true;
    try {
      isJob = execute(source, child);
      job.set("/configuration/query", destination);
    } catch (Failure e) {
      failure = Optional.of(e);
      String prefix = e.reason().equals("invalidQuery") ? "Query error: " : "";
      throw new Failure(e.reason(), prefix + e.getMessage() + " at " + source.position());
    } finally {
      if (isJob && !dryRun) {
        child.end(changes.now(), failure);
        children.accept(child);
        job.set("/statistics", Json.object().put("numChildJobs", String.valueOf(++childCount)));
      }
      bill(job, processed, billed);
    }
  }

  /** Gives whether the statement is a job: an expression with no subquery is not. */
  private boolean execute(Statement.Source source, Job as) {
    Analysis analysis = new Analysis(changes, names);
    Statement statement = source.statement();
    Plan plan = plan(statement, analysis, as);
    analysis.scans().forEach(Scan::checkRequiredFilter);
    checkedText(source).ifPresent(sql -> journal.append(analysis.journalEntry(sql)));
    as.set(
        "/statistics/query",
        Json.object().put("statementType", plan.type()).put("cacheHit", false));
    long bytes = analysis.bytesRead(engine);
    if (!dryRun || isProcedural(statement)) {
      Plan.Outcome outcome = plan.run().get();
      bytes += outcome.bytesUpdated();
      checkLimit(billed + billing.charge(bytes, analysis.tablesRead()));
      as.set("/statistics/query", outcome.statistics());
    }
    long charge = dryRun ? 0 : billing.charge(bytes, analysis.tablesRead());
    hidden |= analysis.scans().stream().anyMatch(scan -> !scan.table().policies().isEmpty());
    bill(as, bytes, charge);
    processed += bytes;
    billed += charge;
    billing.count(charge);
    if (!inTransaction) {
      changes.commit();
    }
    return !isExpression(statement) || analysis.hasSubquery();
  }

  /** The docs do not say how it bounds a script. Here it bounds the sum of the statements. */
  private void checkLimit(long charge) {
    long limit = configuration.path("maximumBytesBilled").asLong(Long.MAX_VALUE);
    if (charge > limit) {
      throw new Failure(
          "bytesBilledLimitExceeded",
          "Query exceeded limit for bytes billed: %s. %s or higher required."
              .formatted(limit, charge));
    }
  }

  private void bill(Job job, long processed, long billed) {
    ObjectNode totals = Json.object().put("totalBytesProcessed", String.valueOf(processed));
    job.set("/statistics", totals);
    job.set("/statistics/query", totals.put("totalBytesBilled", String.valueOf(billed)));
    if (hidden) {
      job.unset("/statistics", "totalBytesProcessed");
      job.unset("/statistics/query", "totalBytesProcessed", "totalBytesBilled");
    }
  }

  /** What an analyzer of single statements can check. */
  private static Optional<String> checkedText(Statement.Source source) {
    if (source.statement() instanceof Statement.Declare declare) {
      return Optional.ofNullable(declare.initial()).map(initial -> "SELECT " + initial.text());
    } else if (source.statement() instanceof Statement.If branches) {
      return Optional.of("SELECT " + branches.condition().text());
    }
    return Optional.of(
        source.statement() instanceof Statement.Assign assign
            ? "SELECT " + assign.value().text()
            : source.text());
  }

  private Plan plan(Statement statement, Analysis analysis, Job as) {
    if (inTransaction && !isAllowedInTransaction(statement)) {
      throw invalidQuery(
          "This statement is not supported in a transaction, which may hold queries, DML, and DDL on temporary tables");
    }
    Expressions expressions = new Expressions(analysis, Scope.EMPTY);
    if (statement instanceof Statement.Select select) {
      Relation relation = analysis.query(select.query());
      as.set("/statistics/query", Json.object().set("schema", Column.schema(relation.columns())));
      return Plan.of("SELECT", () -> writeResult(as, relation));
    } else if (statement instanceof Statement.Insert insert) {
      return new Inserts(analysis, changes, engine).insert(insert);
    } else if (statement instanceof Statement.Truncate truncate) {
      return new Inserts(analysis, changes, engine).truncate(truncate);
    } else if (statement instanceof Statement.Merge merge) {
      return new Merging(analysis, changes, engine, merge).plan();
    } else if (statement instanceof Statement.Declare declare) {
      return declare(declare, expressions);
    } else if (statement instanceof Statement.Assign assign) {
      return assign(assign, expressions.value(assign.value().expr()));
    } else if (statement instanceof Statement.If branches) {
      String test = "SELECT 1 WHERE " + expressions.condition(branches.condition().expr(), "IF");
      return Plan.of("SELECT", () -> conditionHeld = !engine.query(test).isEmpty());
    } else if (statement instanceof Statement.Assert assertion) {
      String holds = expressions.condition(assertion.condition(), "ASSERT");
      String error = JavaCalls.error(Values.quote(assertion.description()));
      return Plan.of(
          "ASSERT",
          () -> engine.query("SELECT CASE WHEN %s THEN true ELSE %s END".formatted(holds, error)));
    } else if (statement instanceof Statement.Transaction transaction) {
      return Plan.of(transaction.name(), () -> transact(transaction));
    }
    return new Definitions(analysis, changes, engine).plan((Statement.Definition) statement);
  }

  /** ASSERT is not among the statements that the docs allow there. */
  private boolean isAllowedInTransaction(Statement statement) {
    return (statement instanceof Statement.CreateTable create && create.temporary())
        || (statement instanceof Statement.Drop drop
            && names.temporaryTables().containsKey(String.join(".", drop.table())))
        || !(statement instanceof Statement.Definition || statement instanceof Statement.Assert);
  }

  private void transact(Statement.Transaction statement) {
    boolean begin = statement == Statement.Transaction.BEGIN_TRANSACTION;
    if (begin == inTransaction) {
      throw invalidQuery(
          begin ? "Nested transactions are not supported" : "There is no active transaction");
    } else if (statement == Statement.Transaction.ROLLBACK_TRANSACTION) {
      changes.rollBack();
    }
    inTransaction = begin;
  }

  private void writeResult(Job as, Relation relation) {
    new Destination(changes, engine, as.resource().at("/configuration/query"), "WRITE_EMPTY")
        .write(relation.columns(), relation.select(relation.values()));
  }

  private Plan declare(Statement.Declare declare, Expressions expressions) {
    Value given =
        declare.initial() == null
            ? Value.untyped("NULL")
            : expressions.value(declare.initial().expr());
    Value value = declare.type() == null ? given : coerce(given, Type.of(declare.type()));
    for (String name : declare.names()) {
      if (names.variables().containsKey(name)) {
        throw invalidQuery("Variable '" + name + "' redeclaration");
      }
    }
    return Plan.of(
        "SELECT",
        () -> {
          Value constant = evaluate(List.of(value), "").get(0);
          declare.names().forEach(name -> names.variables().put(name, constant));
        });
  }

  private Plan assign(Statement.Assign assign, Value given) {
    List<String> targets = assign.names();
    if (targets.size() > 1
        && (given.kind() != Kind.STRUCT || given.type().members().size() != targets.size())) {
      throw invalidQuery(
          "Cannot assign a value of type " + given.type() + " to " + targets.size() + " variables");
    }
    List<Value> values = new ArrayList<>();
    for (String name : targets) {
      Value old = names.variables().get(name);
      if (old == null) {
        throw invalidQuery("Undeclared variable: " + name);
      }
      values.add(
          coerce(
              targets.size() == 1
                  ? given
                  : Expressions.member(Value.of("whole", given.type()), values.size()),
              old.type()));
    }
    return Plan.of(
        "SELECT",
        () -> {
          Iterator<Value> constants =
              evaluate(
                      values,
                      targets.size() == 1 ? "" : " FROM (SELECT " + given.sql() + " AS whole)")
                  .iterator();
          targets.forEach(name -> names.variables().put(name, constants.next()));
        });
  }

  private static Value coerce(Value value, Type type) {
    return Casts.coerce(value, type)
        .orElseThrow(
            () ->
                invalidQuery(
                    "Cannot coerce an expression of type " + value.type() + " to type " + type));
  }

  /** The values as constants. They are not literals, so they do not coerce as literals do. */
  private List<Value> evaluate(List<Value> values, String from) {
    String list =
        values.stream()
            .map(v -> v.type().asText(Column.of("variable", v.type()).constrained(v.sql())))
            .collect(joining(", "));
    Iterator<@Nullable String> texts = engine.query("SELECT " + list + from).get(0).iterator();
    List<Value> constants = new ArrayList<>();
    for (Value value : values) {
      String text = texts.next();
      if (text != null && text.length() > MAX_VARIABLE_BYTES) {
        throw invalidQuery("Variable quota exceeded: a variable may hold at most 1 MB");
      }
      constants.add(
          Value.of(Values.literal(value.type(), Values.read(value.type(), text)), value.type()));
    }
    return constants;
  }
}
