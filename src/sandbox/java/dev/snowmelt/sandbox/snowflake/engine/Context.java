package dev.snowmelt.sandbox.snowflake.engine;

import com.google.common.base.Strings;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.sandbox.snowflake.value.Parameters;
import dev.snowmelt.sandbox.snowflake.value.SnowflakeException;
import dev.snowmelt.sandbox.snowflake.value.Storage;
import dev.snowmelt.sandbox.snowflake.value.Type;
import dev.snowmelt.sandbox.sql.Dialect;
import dev.snowmelt.sandbox.sql.Parser;
import dev.snowmelt.sandbox.sql.Token;
import dev.snowmelt.sandbox.sql.Tokenizer;
import dev.snowmelt.sandbox.sql.Tokens;
import dev.snowmelt.sandbox.sql.TypeName;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the parts of one statement share while it is read and run. */
final class Context {
  /** How long another session's commit may stay unseen. Snowflake gives no bound. */
  private static final long VISIBILITY_LAG_MILLIS = 1000;

  final Account account;
  final Execution execution;
  final Session session;
  final Parameters parameters;
  final Engine.Link duck;
  final Tokens in;
  final Parser parser;
  final Catalog catalog;

  /** Set once the translation has met something that takes a warehouse to read. */
  boolean readsData;

  /** What the latest translation of the statement has read. */
  ResultCache.Inputs inputs = new ResultCache.Inputs();

  private boolean admitted;
  private int names;
  private long now;

  Context(Account account, Execution execution, Engine.Link duck) {
    this.account = account;
    this.execution = execution;
    this.session = execution.session;
    this.parameters = execution.parameters;
    this.duck = duck;
    this.in = tokens(execution.sql);
    this.parser = new Parser(in);
    this.catalog = new Catalog(account, session, session.database, session.schema);
  }

  Tokens tokens(String sql) {
    List<Token> tokens = Tokenizer.tokenize(Dialect.SNOWFLAKE, sql);
    if (parameters.flag("QUOTED_IDENTIFIERS_IGNORE_CASE")) {
      tokens =
          tokens.stream()
              .map(
                  t ->
                      t.kind() == Token.Kind.QUOTED_NAME
                          ? new Token(
                              t.kind(), t.text().toUpperCase(Locale.ROOT), t.start(), t.end())
                          : t)
              .toList();
    }
    return new Tokens(Dialect.SNOWFLAKE, sql, tokens);
  }

  /** An object's name that was given inside a string. */
  List<String> path(String text) {
    Tokens name = tokens(text);
    List<String> path = name.path();
    if (!name.atEnd()) {
      throw name.unexpected();
    }
    return path;
  }

  /** Every statement calls this before it has any effect. */
  void end() {
    if (in.accept(";") && !in.atEnd()) {
      throw new SnowflakeException(
          8, "0A000", "Actual statement count did not match the desired statement count 1.");
    } else if (!in.atEnd()) {
      throw in.unexpected();
    }
  }

  /** Waits for a slot in the session's warehouse. The account's lock must not be held. */
  void enterWarehouse() {
    useWarehouse();
    account.compute().enter(execution);
  }

  void useWarehouse() {
    synchronized (account) {
      var warehouse = new Account.Resource("WAREHOUSE", Strings.nullToEmpty(session.warehouse));
      if (!account.resources.containsKey(warehouse) || !session.role.mayUse(warehouse)) {
        throw new SnowflakeException(
            606,
            "57P03",
            "No active warehouse selected in the current session.  Select an active warehouse with the 'use warehouse' command.");
      }
      Map<String, String> properties = account.resources.get(warehouse);
      if (Boolean.parseBoolean(properties.get(ObjectStatements.SUSPENDED))
          && !Boolean.parseBoolean(properties.getOrDefault("AUTO_RESUME", "true"))) {
        throw new SnowflakeException(
            608, "57P03", "Warehouse '" + warehouse.name() + "' is suspended.");
      }
      properties.remove(ObjectStatements.SUSPENDED);
      execution.warehouseSize = properties.getOrDefault("WAREHOUSE_SIZE", "X-Small");
    }
    if (!admitted) {
      admitted = true;
      account.environment.traffic().count(Counter.WAREHOUSE_STATEMENTS);
    }
  }

  /** The statement's one reading of the clock. */
  long now() {
    if (now == 0) {
      now = account.timeline.read();
    }
    return now;
  }

  /** The time of the last commit that a query of this session sees. */
  long horizon() {
    long latest = account.timeline.lastCommit();
    return parameters.text("READ_CONSISTENCY_MODE").equalsIgnoreCase("GLOBAL")
        ? latest
        : Math.min(
            latest,
            Math.max(session.caughtUpTo, account.timeline.roughly() - VISIBILITY_LAG_MILLIS));
  }

  long commit() {
    session.caughtUpTo = account.timeline.commit();
    return session.caughtUpTo;
  }

  String freshName() {
    return "v" + names++;
  }

  Type type(TypeName name) {
    return Type.named(name, parameters);
  }

  /** Java code over values in their Java form; NULL if any argument is. */
  Value call(Type type, List<Value> arguments, Function<Object[], @Nullable Object> code) {
    return callWithNulls(
        type,
        arguments,
        values -> Arrays.asList(values).contains(null) ? null : code.apply(values));
  }

  Value callWithNulls(
      Type type, List<Value> arguments, Function<@Nullable Object[], @Nullable Object> code) {
    var constants = new Object[arguments.size()];
    Arrays.setAll(constants, i -> read(arguments.get(i).type(), arguments.get(i).stored()));
    int[] varying =
        IntStream.range(0, constants.length).filter(i -> !arguments.get(i).constant()).toArray();
    Engine.Code onStored =
        stored -> {
          Object[] values = constants.clone();
          for (int i = 0; i < varying.length; i++) {
            values[varying[i]] = read(arguments.get(varying[i]).type(), stored[i]);
          }
          Object result = code.apply(values);
          return result == null ? null : Storage.write(type, result);
        };
    try {
      if (varying.length == 0) {
        return Value.stored(type, onStored.apply(new String[0]));
      }
    } catch (SnowflakeException e) {
      // It fails again when it runs, unless it is in a branch that no row takes.
    }
    return Value.parsed(
        duck.call(
            onStored, Arrays.stream(varying).mapToObj(i -> arguments.get(i).exactSql()).toList()),
        type);
  }

  /** The value of an expression that needs no row. */
  Value evaluate(Value value) {
    return value.constant()
        ? value
        : Value.stored(
            value.type(), duck.run("SELECT (" + value.sql() + ")::VARCHAR").get(0).get(0));
  }

  @Nullable Object read(Type type, @Nullable String stored) {
    return stored == null ? null : Storage.read(type, stored, parameters.zone());
  }
}
