package dev.snowmelt.sandbox.snowflake.engine;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import dev.snowmelt.sandbox.snowflake.value.SnowflakeException;
import dev.snowmelt.sandbox.sql.From;
import dev.snowmelt.sandbox.sql.Query;
import dev.snowmelt.sandbox.sql.Tokens;
import java.util.Optional;
import java.util.stream.Stream;

/** Tells a statement by its first words and runs it. */
final class Statements {
  private final Context context;
  private final Tokens in;
  private final Account account;

  Statements(Context context) {
    this.context = context;
    this.in = context.in;
    this.account = context.account;
  }

  Result run() {
    if (context.parser.atQuery()) {
      return select();
    } else if (in.accept("COPY", "INTO")) {
      return new Unload(context).run();
    } else if (in.accept("EXECUTE", "IMMEDIATE")) {
      String block = in.string();
      context.end();
      return new Block(context, block).run();
    } else if (Stream.of("INSERT", "UPDATE", "DELETE", "MERGE").anyMatch(in::at)) {
      context.enterWarehouse();
    }
    synchronized (account) {
      context.execution.start();
      int start = in.mark();
      String verb = in.keyword();
      return switch (verb) {
        case "SHOW" -> new Show(context).run();
        case "DESC", "DESCRIBE" -> new Describe(context).run();
        case "USE", "SET" -> new SessionStatements(context).run(verb);
        case "BEGIN", "START", "COMMIT", "ROLLBACK" -> new Transactions(context).run(verb);
        case "INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE" -> {
          mayWrite();
          yield new RowStatements(context).run(verb);
        }
        case "CREATE", "ALTER", "DROP", "UNDROP", "GRANT", "REVOKE", "COMMENT" -> {
          if (verb.equals("ALTER") && in.accept("SESSION")) {
            yield new SessionStatements(context).run(verb);
          }
          mayWrite();
          new Transactions(context).commit();
          yield define(verb);
        }
        default -> {
          in.reset(start);
          throw in.unexpected();
        }
      };
    }
  }

  private Result select() {
    Query query = context.parser.query();
    context.end();
    Queries queries = Queries.of(context);
    Relation relation;
    synchronized (account) {
      // Assumed, not documented: fetching a stored result as it is takes no warehouse.
      if (query instanceof Query.Select select
          && select.from() instanceof From.Function scan
          && scan.call().name().equals("RESULT_SCAN")
          && scan.call().arguments().size() == 1
          && select.equals(Selection.everything(scan))) {
        Result result = new Sources(queries, null).resultScan(scan.call().arguments().get(0));
        return new Result(Result.Category.SELECT, result.fields(), result.rows());
      }
      relation = queries.relation(query, null);
    }
    if (!context.readsData) {
      return execute(relation);
    }
    Optional<Result> cached =
        account.results.find(context.execution, context.inputs, account.timeline.roughly());
    if (cached.isPresent()) {
      return cached.get();
    }
    context.enterWarehouse();
    synchronized (account) {
      // The tables may have changed while the query was queued.
      context.inputs = new ResultCache.Inputs();
      relation = queries.relation(query, null);
    }
    Result result = execute(relation);
    account.results.keep(context.execution, context.inputs, result, account.timeline.roughly());
    return result;
  }

  private Result execute(Relation relation) {
    context.execution.start();
    String cells =
        relation.values().stream().map(v -> v.sql() + "::VARCHAR").collect(joining(", "));
    return new Result(
        Result.Category.SELECT,
        relation.fields().stream().map(f -> new Result.Field(f.name(), f.value().type())).toList(),
        context.duck.run("SELECT " + cells + " FROM (" + relation.sql() + ")"));
  }

  private Result define(String verb) {
    Creation creation =
        verb.equals("CREATE") && in.accept("OR", "REPLACE") ? Creation.OR_REPLACE : Creation.NEW;
    var tables = new TableStatements(context);
    var objects = new ObjectStatements(context);
    Table.Form form = TableStatements.form(in);
    switch (verb + (form == null ? "" : " TABLE")) {
      case "CREATE TABLE" -> tables.create(form, creation.orIfNotExists(in));
      case "ALTER TABLE" -> new AlterTable(context).run(form);
      case "DROP TABLE" -> tables.drop(form);
      case "UNDROP TABLE" -> tables.undrop();
      case "CREATE" -> objects.create(creation);
      case "ALTER" -> objects.alter();
      case "DROP" -> objects.drop();
      case "GRANT", "REVOKE" -> new Grants(context).run(verb);
      case "COMMENT" -> tables.comment();
      default -> throw in.unexpected();
    }
    return Result.done(Result.Category.DDL);
  }

  /** A write starts from the latest commit, whatever the session has seen so far. */
  private void mayWrite() {
    if (!context.session.role.administers()) {
      throw new SnowflakeException(
          3001,
          "42501",
          "SQL access control error:\nInsufficient privileges to operate on account '"
              + Ascii.toUpperCase(Account.NAME)
              + "'");
    }
    account.catchUp(context.session);
  }
}
