package dev.snowmelt.sandbox.snowflake.engine;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import com.google.common.util.concurrent.MoreExecutors;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.sandbox.core.Environment;
import dev.snowmelt.sandbox.core.Journal;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.sandbox.snowflake.value.Parameters;
import dev.snowmelt.sandbox.snowflake.value.SnowflakeException;
import dev.snowmelt.sandbox.snowflake.value.Type;
import dev.snowmelt.sandbox.sql.SyntaxException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The account: its objects, sessions and statements. The object itself is the lock on all of them.
 * A write holds it throughout; a read holds it only while its names are resolved.
 */
public final class Account implements AutoCloseable {
  public static final String NAME = "sandbox";

  private static final long DETACHED_MILLIS = Duration.ofMinutes(5).toMillis();

  /** Enough for the nesting of a query that concatenates thousands of columns. */
  private static final long STACK_BYTES = 256L << 20;

  /** A warehouse or storage integration. */
  record Resource(String kind, String name) {}

  private record Failure(Pattern sql, SnowflakeException error) {}

  final Environment environment;
  final Timeline timeline;
  final Engine engine = new Engine();
  final ResultCache results = new ResultCache();
  final Map<String, Schema.Database> databases = new TreeMap<>();
  final Map<String, User> users = new HashMap<>();
  final Map<String, Role> roles = new HashMap<>();
  final Map<Resource, Map<String, String>> resources = new LinkedHashMap<>();
  final Map<String, String> parameters = new HashMap<>();

  /** The session whose open transaction has written each table. */
  final Map<Table, Session> locks = new HashMap<>();

  private final Compute compute = new Compute();
  private final Map<String, Execution> executions = new ConcurrentHashMap<>();
  private final Set<Execution> unfinished = ConcurrentHashMap.newKeySet();
  private final List<Failure> failures = new ArrayList<>();
  private final AtomicLong ids = new AtomicLong();
  private final Journal journal;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(
          task -> {
            var thread = new Thread(null, task, "snowflake-statement", STACK_BYTES);
            thread.setDaemon(true);
            return thread;
          });

  /** An account with one administrator, and one role that reads whatever is not revoked from it. */
  public Account(Environment environment, String administrator, String readerRole) {
    this.environment = environment;
    timeline = new Timeline(environment.clock());
    journal = new Journal(environment.dir().resolve("snowflake-statements.jsonl"));
    var user = new User(administrator);
    users.put(administrator, user);
    user.properties.put("DEFAULT_ROLE", "ACCOUNTADMIN");
    for (String name : List.of("ACCOUNTADMIN", "SYSADMIN", "SECURITYADMIN")) {
      roles.put(name, new Role(name, Role.Reach.ADMINISTRATOR));
      user.roles.add(name);
    }
    roles.put(readerRole, new Role(readerRole, Role.Reach.ALL_BUT_REVOKED));
    roles.put("PUBLIC", new Role("PUBLIC", Role.Reach.ONLY_GRANTED));
  }

  public Compute compute() {
    return compute;
  }

  public synchronized List<User> users() {
    return List.copyOf(users.values());
  }

  /**
   * Opens a session. An unusable role refuses it; an unusable warehouse, database or schema is
   * silently left unset, and so is an unknown parameter.
   *
   * @param wanted the login request's roleName, warehouse, databaseName and schemaName
   */
  public synchronized Session open(
      User user, Map<String, String> wanted, Map<String, String> parameters) {
    String roleName = identifier(wanted.get("roleName"));
    if (roleName == null) {
      roleName = user.property("DEFAULT_ROLE").filter(user.roles::contains).orElse("PUBLIC");
    }
    Role role = roles.get(roleName);
    if (role == null || !user.roles.contains(roleName)) {
      throw new SnowflakeException(
          role == null ? 390189 : 390186,
          "08004",
          "Role '%s' specified in the connect string %s."
              .formatted(
                  roleName,
                  role == null
                      ? "does not exist or not authorized"
                      : "is not granted to this user"));
    }
    var session = new Session(nextId(), user, role);
    session.parameters.putAll(sessionParameters(parameters));
    Maps.filterKeys(parameters, name -> name.startsWith("$"))
        .forEach(
            (name, text) ->
                session.variables.put(Ascii.toUpperCase(name), Value.constant(Type.TEXT, text)));
    session.caughtUpTo = timeline.lastCommit();
    String warehouse =
        requireNonNullElse(
            identifier(wanted.get("warehouse")), user.property("DEFAULT_WAREHOUSE").orElse(""));
    var resource = new Resource("WAREHOUSE", warehouse);
    session.warehouse = resources.containsKey(resource) && role.mayUse(resource) ? warehouse : null;
    Schema.Database database =
        databases.get(requireNonNullElse(identifier(wanted.get("databaseName")), ""));
    if (database != null && role.mayUse(database)) {
      session.database = database.name;
      Schema schema =
          database.schemas.get(requireNonNullElse(identifier(wanted.get("schemaName")), "PUBLIC"));
      session.schema = schema != null && role.mayUse(schema) ? schema.name : null;
    }
    return session;
  }

  /** Ends a session, and with it its running statements and its transaction. */
  public void logOut(Session session) {
    unfinished.stream().filter(e -> e.session == session).forEach(Execution::cancel);
    var rollback = new Execution(session, "ROLLBACK", parametersOf(session), timeline.roughly());
    run(rollback);
  }

  public synchronized Parameters parametersOf(Session session) {
    return new Parameters(List.of(parameters, session.user.parameters, session.parameters));
  }

  /** Notes that the session's client is still there, and aborts what absent clients left. */
  public void hear(Session session) {
    long now = timeline.roughly();
    session.lastHeard = now;
    unfinished.stream()
        .filter(
            e ->
                e.parameters.flag("ABORT_DETACHED_QUERY")
                    && now - e.session.lastHeard > DETACHED_MILLIS)
        .forEach(Execution::cancel);
  }

  /** Starts a statement, with parameters of its own, and returns at once. */
  public Execution submit(Session session, String sql, Map<String, String> own) {
    Execution execution;
    synchronized (this) {
      var inForce =
          new Parameters(
              List.of(
                  parameters, session.user.parameters, session.parameters, sessionParameters(own)));
      execution = new Execution(session, sql, inForce, timeline.roughly());
    }
    executions.put(execution.id, execution);
    unfinished.add(execution);
    threads.execute(() -> run(execution));
    return execution;
  }

  /** Counts and journals a statement that a client sent. */
  public void record(Execution execution) {
    environment.traffic().count(Counter.SNOWFLAKE_STATEMENTS);
    journal.append(
        Json.object()
            .put("sql", execution.sql)
            .put("queryTag", execution.parameters.text("QUERY_TAG")));
  }

  /** A user finds only their own statements. */
  public Optional<Execution> execution(Session asking, String id) {
    return Optional.ofNullable(executions.get(id)).filter(e -> e.session.user == asking.user);
  }

  public synchronized void failNext(Pattern sql, SnowflakeException error) {
    failures.add(new Failure(sql, error));
  }

  /** Lets the session see all that has committed, as if it had just opened. */
  public synchronized void catchUp(Session session) {
    session.caughtUpTo = timeline.lastCommit();
  }

  long nextId() {
    return ids.incrementAndGet();
  }

  private void run(Execution execution) {
    int seconds = execution.parameters.number("STATEMENT_TIMEOUT_IN_SECONDS");
    var timer =
        new CompletableFuture<Boolean>()
            .completeOnTimeout(true, seconds == 0 ? 604_800 : seconds, TimeUnit.SECONDS);
    var unused =
        timer.thenRun(
            () ->
                execution.aborted.complete(
                    new SnowflakeException(
                        630,
                        "57014",
                        "Statement reached its statement or warehouse timeout of %s second(s) and was canceled."
                            .formatted(seconds))));
    try {
      execution.succeed(result(execution), timeline.roughly());
    } catch (SnowflakeException e) {
      execution.fail(e, timeline.roughly());
    } catch (SyntaxException e) {
      execution.fail(
          SnowflakeException.compilation(1003, "42000", e.getMessage()), timeline.roughly());
    } catch (RuntimeException | StackOverflowError e) {
      System.getLogger(Account.class.getName()).log(System.Logger.Level.ERROR, execution.sql, e);
      execution.fail(
          new SnowflakeException(603, "XX000", "SQL execution internal error: " + e),
          timeline.roughly());
    } finally {
      timer.cancel(false);
      unfinished.remove(execution);
    }
  }

  private Result result(Execution execution) {
    try (Engine.Link duck = engine.new Link(execution)) {
      throwPlannedFailure(execution.sql);
      Result result = new Statements(new Context(this, execution, duck)).run();
      int most = execution.parameters.number("ROWS_PER_RESULTSET");
      return most == 0 || most >= result.rows().size()
          ? result
          : new Result(result.category(), result.fields(), result.rows().subList(0, most));
    } finally {
      compute.leave(execution);
      synchronized (this) {
        execution.session.lastQueryId = execution.id;
        execution.position = timeline.lastCommit();
      }
    }
  }

  private synchronized void throwPlannedFailure(String sql) {
    for (int i = 0; i < failures.size(); i++) {
      if (failures.get(i).sql.matcher(sql).find()) {
        throw failures.remove(i).error;
      }
    }
  }

  private static Map<String, String> sessionParameters(Map<String, String> given) {
    var known = new HashMap<String, String>();
    given.forEach(
        (key, value) -> {
          String name = Ascii.toUpperCase(key);
          if (Parameters.isOfSessions(name)) {
            known.put(name, Parameters.checked(name, value));
          }
        });
    return known;
  }

  private static @Nullable String identifier(@Nullable String text) {
    if (text == null || text.isEmpty()) {
      return null;
    }
    return text.matches("(?s)\".+\"")
        ? text.substring(1, text.length() - 1).replace("\"\"", "\"")
        : Ascii.toUpperCase(text);
  }

  @Override
  public void close() {
    unfinished.forEach(Execution::cancel);
    MoreExecutors.shutdownAndAwaitTermination(threads, Duration.ofSeconds(30));
    engine.close();
  }
}
