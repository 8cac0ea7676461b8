package dev.snowmelt.sandbox.snowflake.engine;

import com.google.common.base.Ascii;
import dev.snowmelt.sandbox.snowflake.value.Type;
import dev.snowmelt.sandbox.snowflake.value.Type.Kind;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Functions of the session, the clock or the row's position, and not of their arguments alone. */
record SessionFunctions(Queries queries, Scope scope) {
  /** The name under which a generator's scope holds the row's number. */
  static final String SEQUENCE = "";

  Optional<Value> call(Invocation call) {
    Optional<Value> value = translate(call);
    if (value.isPresent() && !call.name().startsWith("SEQ")) {
      queries.context().inputs.forbidReuse();
    }
    return value;
  }

  private Optional<Value> translate(Invocation call) {
    Context context = queries.context();
    Session session = context.session;
    return Optional.ofNullable(
        switch (call.name()) {
          case "CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "GETDATE", "SYSTIMESTAMP" ->
              now(Type.LTZ, context.parameters.zone());
          case "CURRENT_DATE" -> now(Type.DATE, context.parameters.zone());
          case "CURRENT_TIME" -> now(Type.TIME, context.parameters.zone());
          case "SYSDATE" -> now(Type.NTZ, ZoneOffset.UTC);
          case "CURRENT_WAREHOUSE" -> text(call, session.warehouse);
          case "CURRENT_DATABASE" -> text(call, session.database);
          case "CURRENT_SCHEMA" -> text(call, session.schema);
          case "CURRENT_ROLE" -> text(call, session.role.name);
          case "CURRENT_USER" -> text(call, session.user.name);
          case "CURRENT_SESSION" -> text(call, Long.toString(session.id));
          case "CURRENT_ACCOUNT", "CURRENT_ACCOUNT_NAME" ->
              text(call, Ascii.toUpperCase(Account.NAME));
          case "CURRENT_REGION" -> text(call, "AWS_US_WEST_2");
          case "LAST_QUERY_ID" -> text(call, session.lastQueryId);
          case "SYSTEM$LAST_CHANGE_COMMIT_TIME" -> {
            Table table = queries.catalog().table(context.path(call.takes(1, 1).constant(0)));
            yield Value.stored(
                Type.fixed(19, 0), new History(queries).lastChange(table) + "000000");
          }
          case "SYSTEM$CANCEL_QUERY" -> {
            Optional<Execution> target =
                context
                    .account
                    .execution(session, call.takes(1, 1).constant(0))
                    .filter(e -> e.ended() == 0);
            target.ifPresent(Execution::cancel);
            yield Value.constant(
                Type.TEXT,
                target
                    .map(e -> "query [" + e.id + "] terminated.")
                    .orElse("Identified SQL statement is not currently executing."));
          }
          case "SYSTEM$WAIT" -> {
            long seconds = Long.parseLong(call.takes(1, 1).constant(0));
            Engine.Code waits =
                none -> {
                  context.execution.linger(Duration.ofSeconds(seconds));
                  return "waited " + seconds + " seconds";
                };
            yield Value.parsed(context.duck.call(waits, List.of()), Type.TEXT);
          }
          case "SEQ4", "SEQ8" ->
              Value.coerced(sequence(), Type.fixed(call.name().equals("SEQ4") ? 10 : 19, 0));
          case "RANDOM" ->
              Value.coerced(
                  "hash(%s)::HUGEINT - 9223372036854775808"
                      .formatted(
                          call.size() == 0 ? "random()" : sequence() + ", " + call.only().sql()),
                  Type.fixed(19, 0));
          case "UUID_STRING" ->
              call.size() == 0 ? Value.coerced("uuid()", Type.of(Kind.TEXT, 36, 0)) : null;
          default -> null;
        });
  }

  private String sequence() {
    return scope.find(List.of(SEQUENCE)).map(Value::sql).orElse("row_number() OVER () - 1");
  }

  private Value now(Type type, ZoneId zone) {
    return Value.constant(
        type, OffsetDateTime.ofInstant(Instant.ofEpochMilli(queries.context().now()), zone));
  }

  private static Value text(Invocation call, @Nullable String text) {
    call.takes(0, 0);
    return Value.constant(Type.TEXT, text);
  }
}
