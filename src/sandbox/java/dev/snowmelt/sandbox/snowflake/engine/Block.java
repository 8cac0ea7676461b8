package dev.snowmelt.sandbox.snowflake.engine;

import dev.snowmelt.sandbox.snowflake.value.SnowflakeException;
import dev.snowmelt.sandbox.sql.Token;
import dev.snowmelt.sandbox.sql.Tokens;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An anonymous block of Snowflake Scripting: variables of VARCHAR and RESULTSET, IF, FOR over a
 * RESULTSET, and EXECUTE IMMEDIATE of a variable. The whole block is read before any of it runs.
 */
final class Block {
  private final Context context;
  private final Tokens in;
  private final String source;
  private final Map<String, @Nullable String> texts = new HashMap<>();
  private final Set<String> resultSets = new HashSet<>();
  private final Map<String, Result> results = new HashMap<>();

  /** Each loop's variable, with a result that holds only its current row. */
  private final Map<String, Result> rows = new HashMap<>();

  Block(Context context, String source) {
    this.context = context;
    this.source = source;
    this.in = context.tokens(source);
  }

  Result run() {
    if (in.accept("DECLARE")) {
      while (!in.at("BEGIN")) {
        String name = in.name();
        if (in.accept("RESULTSET")) {
          resultSets.add(name);
        } else {
          in.expect("VARCHAR");
          texts.put(name, null);
        }
        in.expect(";");
      }
    }
    in.expect("BEGIN");
    Runnable body = statements();
    in.accept(";");
    if (!in.atEnd()) {
      throw in.unexpected();
    }
    body.run();
    return Result.of(
        Result.Category.SELECT, "anonymous block", Stream.of(Result.row((Object) null)));
  }

  /** Up to and with the END that closes them. */
  private Runnable statements() {
    List<Runnable> steps = new ArrayList<>();
    do {
      steps.add(statement());
      in.expect(";");
    } while (!in.accept("END"));
    return () -> steps.forEach(Runnable::run);
  }

  private Runnable statement() {
    if (in.accept("FOR")) {
      return loop();
    } else if (in.accept("IF")) {
      if (!in.at("(")) {
        throw in.unexpected();
      }
      List<Token> condition = tokensUpTo("THEN");
      in.expect("THEN");
      Runnable body = statements();
      in.expect("IF");
      return () -> {
        if ("true".equals(evaluate(condition))) {
          body.run();
        }
      };
    } else if (in.at("EXECUTE")) {
      String sql = executed();
      return () -> execute(texts.get(sql));
    }
    boolean resultSet = resultSets.contains(in.peek().text());
    String name = declared(resultSet ? resultSets : texts.keySet());
    in.expect(":", "=");
    if (resultSet) {
      in.expect("(");
      String sql = executed();
      in.expect(")");
      return () -> results.put(name, execute(texts.get(sql)));
    }
    List<Token> value = tokensUpTo(";");
    return () -> texts.put(name, evaluate(value));
  }

  private Runnable loop() {
    String variable = in.name();
    in.expect("IN");
    String resultSet = declared(resultSets);
    in.expect("DO");
    Runnable body = statements();
    in.expect("FOR");
    return () -> {
      Result all = results.get(resultSet);
      if (all == null) {
        throw SnowflakeException.unsupported("a loop over a RESULTSET that has no query");
      }
      for (List<@Nullable String> row : all.rows()) {
        rows.put(variable, new Result(all.category(), all.fields(), List.of(row)));
        body.run();
      }
      rows.remove(variable);
    };
  }

  /** The variable of an EXECUTE IMMEDIATE. */
  private String executed() {
    in.expect("EXECUTE", "IMMEDIATE", ":");
    return declared(texts.keySet());
  }

  private String declared(Set<String> variables) {
    if (!variables.contains(in.peek().text())) {
      throw in.unexpected();
    }
    return in.name();
  }

  private List<Token> tokensUpTo(String end) {
    List<Token> tokens = new ArrayList<>();
    while (!in.at(end)) {
      tokens.add(in.next());
    }
    return tokens;
  }

  /** Selects the expression, with a literal in place of each variable. */
  private @Nullable String evaluate(List<Token> expression) {
    var sql = new StringBuilder("SELECT");
    for (int i = 0; i < expression.size(); i++) {
      Token token = expression.get(i);
      boolean word = token.kind() == Token.Kind.WORD;
      sql.append(' ');
      if (word && rows.containsKey(token.text()) && expression.get(i + 1).is(".")) {
        i += 2;
        sql.append(literal(cell(rows.get(token.text()), expression.get(i).text())));
      } else if (word && texts.containsKey(token.text())) {
        sql.append(literal(texts.get(token.text())));
      } else {
        sql.append(source, token.start(), token.end());
      }
    }
    return execute(sql.toString()).rows().get(0).get(0);
  }

  private static @Nullable String cell(Result row, String column) {
    int place = row.fields().stream().map(Result.Field::name).toList().indexOf(column);
    if (place < 0) {
      throw SnowflakeException.compilation(904, "42000", "invalid identifier '" + column + "'");
    }
    return row.rows().get(0).get(place);
  }

  private static String literal(@Nullable String text) {
    return text == null ? "NULL" : "'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
  }

  private Result execute(@Nullable String sql) {
    return context.account.submit(context.session, String.valueOf(sql), Map.of()).await();
  }
}
