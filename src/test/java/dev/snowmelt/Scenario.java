package dev.snowmelt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.snowmelt.http.Request;
import dev.snowmelt.http.Response;
import dev.snowmelt.sandbox.Sandbox;
import dev.snowmelt.sandbox.client.BigQueryClient;
import dev.snowmelt.sandbox.client.SnowflakeClient;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.sandbox.core.Service;
import dev.snowmelt.table.TargetType;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * A Snowflake schema, a BigQuery dataset and a transfer of one test's own, all named {@link #id}.
 */
public class Scenario {
  private static final AtomicInteger COUNT = new AtomicInteger();

  public final String id = "s" + COUNT.incrementAndGet();
  public final Stack stack;
  public final Sandbox sandbox;
  public final SnowflakeClient snowflake;
  public final BigQueryClient bigQuery;

  public Scenario() {
    this(Stack.shared());
  }

  public Scenario(Stack stack) {
    this.stack = stack;
    sandbox = stack.sandbox();
    snowflake = sandbox.snowflakeClient();
    bigQuery = sandbox.bigQueryClient();
    snowflake.execute(
        "CREATE DATABASE IF NOT EXISTS MY_DB",
        "CREATE SCHEMA MY_DB." + id,
        "USE SCHEMA MY_DB." + id);
    bigQuery.createDataset(id, "EU");
  }

  public void source(String... statements) {
    snowflake.execute(statements);
  }

  /** Runs a statement in BigQuery; {@code DS.} stands for the scenario's dataset. */
  public void destination(String sql) {
    bigQuery.query(sql.replace("DS.", id + "."));
  }

  /**
   * Writes an incremental transfer of the whole schema, with these params: name, value, name,
   * value.
   */
  public void configure(Object... params) {
    Map<String, Object> all =
        new HashMap<>(Map.of("database", "MY_DB", "schema", id, "ingestion_mode", "INCREMENTAL"));
    all.putAll(pairs(params));
    sandbox.writeTransfer(id, id, all);
  }

  /** Adds top-level fields, in JSON with ' for ", to the transfer file. */
  public void extend(String fields) {
    try {
      String file = Files.readString(sandbox.transfers().resolve(id + ".json"));
      sandbox.write(id + ".json", "{" + fields.replace('\'', '"') + "," + file.substring(1));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes a schema file from its tables' entries, in JSON with ' for ", and gives its path. */
  public String schemaFile(String... tables) {
    String name = id + ".schema.json";
    String text =
        "{'databases': [{'originalName': 'MY_DB', 'tables': [" + String.join(", ", tables) + "]}]}";
    sandbox.write(name, text.replace('\'', '"'));
    return name;
  }

  /** A schema file in which ID is the key of T. */
  public String keyed() {
    return schemaFile(
        "{'originalName': 'T', 'columns': [{'originalName': 'ID', 'usageType': ['PRIMARY_KEY']}]}");
  }

  /** The usual beginning: T(ID, V) holds (1, a) and (2, b), and has been transferred once. */
  public void start(Object... params) {
    source(
        "CREATE TABLE t(id INT PRIMARY KEY, v VARCHAR) CHANGE_TRACKING = TRUE",
        "INSERT INTO t VALUES (1, 'a'), (2, 'b')");
    configure(params);
    run();
  }

  public void advance(Duration time) {
    sandbox.clock().advance(time);
  }

  public Response request(String method, String path, String body, Map<String, String> headers) {
    return stack
        .handler()
        .handle(
            new Request(
                method,
                StringUtils.substringBefore(path, "?"),
                StringUtils.substringAfter(path, "?"),
                name -> Optional.ofNullable(headers.get(name)),
                () -> new ByteArrayInputStream(body.getBytes(UTF_8))));
  }

  /** Calls the transfer with these further fields: name, value, name, value. */
  public Answer call(Object... fields) {
    Map<String, Object> body = pairs(fields);
    body.put("transfer", id);
    Response response = request("POST", "/", Json.MAPPER.valueToTree(body).toString(), Map.of());
    return new Answer(response.status(), Json.parse(response.body()));
  }

  /** A call that must succeed. */
  public Answer run(Object... fields) {
    return call(fields).is(200);
  }

  /** A run in which something happens just before the first request that has this text. */
  public Answer runWith(Service service, String text, Runnable event) {
    var happened = new AtomicBoolean();
    try (var unused =
        sandbox
            .traffic()
            .before(
                call -> {
                  if (call.service() == service
                      && call.body().contains(text)
                      && !happened.getAndSet(true)) {
                    event.run();
                  }
                })) {
      Answer answer = run();
      assertThat(happened).isTrue();
      return answer;
    }
  }

  /** Asserts that {@code verify} finds every table equal to its source. */
  public void assertVerified() {
    Answer answer = run("action", "verify");
    assertThat(answer.body().findValuesAsText("verdict"))
        .as(answer.body().toString())
        .isNotEmpty()
        .containsOnly("EQUAL");
  }

  /** Deletes all that the transfer has stored. */
  public void loseState() {
    sandbox.firestore().wipe("snowmelt_transfers/" + id + "/");
  }

  /** Writes a file for {@code hash_salt_file}, and gives its path. */
  public String saltFile(String salt) {
    sandbox.write(id + ".salt", salt + "\n");
    return sandbox.transfers().resolve(id + ".salt").toString();
  }

  /**
   * Makes a role with no future grants, and gives its name. Each grant is like {@code SELECT ON
   * TABLE t}.
   */
  public String roleWith(String... grants) {
    String role = "R_" + id;
    source("CREATE ROLE " + role, "GRANT ROLE " + role + " TO USER SNOWMELT");
    Stream.concat(
            Stream.of("USAGE ON WAREHOUSE XS", "USAGE ON INTEGRATION GCS_INT"), Stream.of(grants))
        .forEach(grant -> source("GRANT " + grant + " TO ROLE " + role));
    return role;
  }

  /** A destination's rows, each like {@code 1|a|NULL}. */
  public List<String> rows(String table) {
    return bigQuery.rows(id, table).lines();
  }

  /** A destination's table resource. */
  public JsonNode resource(String table) {
    return bigQuery.table(id, table);
  }

  /** A destination's columns in order, each like {@code ID BIGNUMERIC}. */
  public List<String> columns(String table) {
    return resource(table)
        .at("/schema/fields")
        .valueStream()
        .map(
            field ->
                field.path("name").asText()
                    + " "
                    + TargetType.named(field.path("type").asText()).orElseThrow())
        .toList();
  }

  /** Puts a policy tag on the column of T that has this position. */
  public void tagColumn(int position) {
    JsonNode schema = resource("T").path("schema");
    ((ObjectNode) schema.path("fields").get(position))
        .putObject("policyTags")
        .putArray("names")
        .add("projects/p/locations/eu/taxonomies/1/policyTags/2");
    bigQuery.send("PATCH", BigQueryClient.tablePath(id, "T"), Map.of("schema", schema));
  }

  /** How much a counter rises during some work. */
  public long cost(Counter counter, Runnable work) {
    long before = sandbox.traffic().total(counter);
    work.run();
    return sandbox.traffic().total(counter) - before;
  }

  /** A map from: name, value, name, value. */
  public static Map<String, Object> pairs(Object... namesAndValues) {
    Map<String, Object> pairs = new HashMap<>();
    for (int i = 0; i < namesAndValues.length; i += 2) {
      pairs.put((String) namesAndValues[i], namesAndValues[i + 1]);
    }
    return pairs;
  }
}
