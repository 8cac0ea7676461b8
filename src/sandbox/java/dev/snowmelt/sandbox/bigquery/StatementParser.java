package dev.snowmelt.sandbox.bigquery;

import static dev.snowmelt.sandbox.bigquery.Failure.invalidQuery;

import dev.snowmelt.sandbox.sql.Dialect;
import dev.snowmelt.sandbox.sql.Expr;
import dev.snowmelt.sandbox.sql.From;
import dev.snowmelt.sandbox.sql.Parser;
import dev.snowmelt.sandbox.sql.Query;
import dev.snowmelt.sandbox.sql.SyntaxException;
import dev.snowmelt.sandbox.sql.Tokens;
import dev.snowmelt.sandbox.sql.TypeName;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads a script's queries, DML and procedural statements. */
final class StatementParser {
  private final Tokens in;
  private final Parser parser;
  private final String sql;
  private long line = 1;
  private int counted;

  private StatementParser(String sql) {
    this.sql = sql;
    this.in = new Tokens(Dialect.BIGQUERY, sql);
    this.parser = new Parser(in);
  }

  static List<Statement.Source> script(String sql) {
    return whole(sql, StatementParser::statements);
  }

  static Query query(String sql) {
    return whole(sql, self -> self.parser.query());
  }

  static Expr expression(String sql) {
    return whole(sql, self -> self.parser.expression());
  }

  private static <T> T whole(String sql, Function<StatementParser, T> read) {
    try {
      StatementParser self = new StatementParser(sql);
      T result = read.apply(self);
      if (!self.in.atEnd()) {
        throw self.in.unexpected();
      }
      return result;
    } catch (SyntaxException e) {
      throw invalidQuery(e.getMessage().replaceFirst("syntax error", "Syntax error:"));
    }
  }

  private List<Statement.Source> statements() {
    List<Statement.Source> statements = new ArrayList<>();
    do {
      statements.add(located(this::statement));
    } while (in.accept(";") && !in.atEnd());
    return statements;
  }

  private Statement.Source located(Supplier<Statement> read) {
    int mark = in.mark();
    int start = in.peek().start();
    line += sql.substring(counted, start).chars().filter(c -> c == '\n').count();
    counted = start;
    String position = "[" + line + ":" + (start - sql.lastIndexOf('\n', start)) + "]";
    return new Statement.Source(read.get(), in.textSince(mark), position);
  }

  private Statement.If branches() {
    Expr.Aliased condition = withText();
    in.expect("THEN");
    List<Statement.Source> then = branch();
    if (in.accept("ELSEIF")) {
      return new Statement.If(condition, then, List.of(located(this::branches)), false);
    }
    return new Statement.If(condition, then, in.accept("ELSE") ? branch() : List.of(), false);
  }

  private List<Statement.Source> branch() {
    List<Statement.Source> statements = new ArrayList<>();
    while (!in.at("ELSEIF") && !in.at("ELSE") && !in.at("END")) {
      if (in.at("DECLARE")) {
        throw invalidQuery(
            "Variable declarations are allowed only at the start of a block or script");
      }
      statements.add(located(this::statement));
      in.expect(";");
    }
    return statements;
  }

  private Statement statement() {
    if (parser.atQuery()) {
      return new Statement.Select(parser.query());
    } else if (in.accept("INSERT")) {
      in.accept("INTO");
      List<String> table = in.path();
      List<String> columns =
          in.at("(") && !parser.atQuery() ? in.parenthesized(in::name) : List.of();
      return new Statement.Insert(
          table, columns, in.at("VALUES") ? parser.values() : parser.query());
    } else if (in.accept("UPDATE")) {
      From.Table target = target();
      Statement.Clause clause = update(Statement.Side.MATCHED, null);
      From source = in.accept("FROM") ? parser.from() : null;
      return new Statement.Merge("UPDATE", target, source, where("UPDATE"), List.of(clause));
    } else if (in.accept("DELETE")) {
      in.accept("FROM");
      return new Statement.Merge(
          "DELETE", target(), null, where("DELETE"), List.of(delete(Statement.Side.MATCHED, null)));
    } else if (in.accept("MERGE")) {
      return merge();
    } else if (in.accept("TRUNCATE", "TABLE")) {
      return new Statement.Truncate(in.path());
    } else if (in.accept("DECLARE")) {
      List<String> names = in.list(in::name);
      TypeName type = in.at("DEFAULT") ? null : parser.type();
      return new Statement.Declare(names, type, in.accept("DEFAULT") ? withText() : null);
    } else if (in.accept("SET")) {
      List<String> names = in.at("(") ? in.parenthesized(in::name) : List.of(in.name());
      in.expect("=");
      return new Statement.Assign(names, withText());
    } else if (in.accept("IF")) {
      Statement.If branches = branches();
      in.expect("END", "IF");
      return branches;
    } else if (in.accept("WHILE")) {
      Expr.Aliased condition = withText();
      in.expect("DO");
      List<Statement.Source> body = branch();
      in.expect("END", "WHILE");
      return new Statement.If(condition, body, List.of(), true);
    } else if (in.accept("ASSERT")) {
      return new Statement.Assert(
          parser.expression(), in.accept("AS") ? in.string() : "Assertion failed");
    } else if (in.at("BEGIN") || in.at("COMMIT") || in.at("ROLLBACK")) {
      String verb = in.keyword();
      in.accept("TRANSACTION");
      return Statement.Transaction.valueOf(verb + "_TRANSACTION");
    }
    return new DefinitionParser(in, parser).definition();
  }

  private Statement merge() {
    in.accept("INTO");
    From.Table target = target();
    in.expect("USING");
    From source = parser.table();
    in.expect("ON");
    Expr on = parser.expression();
    List<Statement.Clause> clauses = new ArrayList<>();
    do {
      clauses.add(clause());
    } while (in.at("WHEN"));
    return new Statement.Merge("MERGE", target, source, on, clauses);
  }

  private Statement.Clause clause() {
    in.expect("WHEN");
    Statement.Side side = Statement.Side.MATCHED;
    if (in.accept("NOT", "MATCHED", "BY", "SOURCE")) {
      side = Statement.Side.TARGET_ONLY;
    } else if (in.accept("NOT", "MATCHED")) {
      in.accept("BY", "TARGET");
      side = Statement.Side.SOURCE_ONLY;
    } else {
      in.expect("MATCHED");
    }
    Expr condition = parser.clause("AND");
    in.expect("THEN");
    if (side == Statement.Side.SOURCE_ONLY) {
      in.expect("INSERT");
      List<String> columns = in.at("(") ? in.parenthesized(in::name) : List.of();
      List<Expr> values = List.of();
      if (!in.accept("ROW")) {
        in.expect("VALUES");
        values = in.parenthesized(parser::expression);
      }
      return new Statement.Clause(side, condition, Statement.Action.INSERT, columns, values);
    } else if (in.accept("DELETE")) {
      return delete(side, condition);
    }
    in.expect("UPDATE");
    return update(side, condition);
  }

  private static Statement.Clause delete(Statement.Side side, @Nullable Expr condition) {
    return new Statement.Clause(side, condition, Statement.Action.DELETE, List.of(), List.of());
  }

  private Statement.Clause update(Statement.Side side, @Nullable Expr condition) {
    in.expect("SET");
    List<String> columns = new ArrayList<>();
    List<Expr> values = new ArrayList<>();
    do {
      columns.add(String.join(".", in.path()));
      in.expect("=");
      values.add(parser.expression());
    } while (in.accept(","));
    return new Statement.Clause(side, condition, Statement.Action.UPDATE, columns, values);
  }

  private From.Table target() {
    return new From.Table(in.path(), List.of(), parser.alias());
  }

  private Expr where(String verb) {
    if (!in.accept("WHERE")) {
      throw invalidQuery(verb + " must have a WHERE clause");
    }
    return parser.expression();
  }

  private Expr.Aliased withText() {
    int mark = in.mark();
    return new Expr.Aliased(parser.expression(), null, in.textSince(mark));
  }
}
