package dev.snowmelt.sandbox.benchmark;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.hash.Hashing;
import dev.snowmelt.sandbox.Sandbox;
import dev.snowmelt.sandbox.client.Rows;
import dev.snowmelt.sandbox.client.SnowflakeClient;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A transfer of many tables that are all up to date. The sandbox needs many minutes for thousands
 * of first copies, so the function copies one table, and the rest get its destination and stored
 * state under their own names. Values in the state are replaced wherever they stand, so its fields
 * may be renamed or moved. A mistake here shows as a table that the next run does not find
 * unchanged.
 */
final class Fleet {
  private static final String FIRST_TABLE = "T0";
  private static final String FIRST_SCHEMA = "S0";

  private final Sandbox sandbox;
  private final String collection;
  private final Map<String, Object> document;
  private final JsonNode destination;
  private final Listed first;

  /** Has the function copy the first table, which a call names in this way. */
  private Fleet(Rig rig, String transfer, String schema, String table) {
    sandbox = rig.sandbox();
    first = list(rig, schema, 1).get(0);
    JsonNode entry =
        rig.call(Map.of("transfer", transfer, "tables", List.of(table)), 1)
            .report()
            .at("/tables/0");
    collection = "snowmelt_transfers/" + transfer + "/tables/";
    document = Iterables.getOnlyElement(sandbox.firestore().documents(collection).values());
    destination = sandbox.bigQueryClient().table(entry.path("dataset").asText(), FIRST_TABLE);
  }

  static void ofOneSchema(Rig rig, String name, int tables) {
    rig.transfer(name, Map.of());
    rig.createTables(tables);
    var fleet = new Fleet(rig, name, "db." + name, FIRST_TABLE);
    for (Listed table : list(rig, "db." + name, tables)) {
      fleet.add(name, null, table);
    }
  }

  /** A database of this name, whose schemas have a dataset each. */
  static void ofSchemas(Rig rig, String name, int schemas, int tables) {
    rig.source("CREATE DATABASE " + name);
    for (int n = 0; n < schemas; n++) {
      rig.source("CREATE SCHEMA " + name + ".s" + n, "USE SCHEMA " + name + ".s" + n);
      rig.createTables(tables);
    }
    rig.sandbox()
        .writeTransfer(
            name,
            name + "_{schema}",
            Map.of(
                "database", name,
                "schema_name_patterns", "S.*",
                "dataset_location", "US",
                "ingestion_mode", "INCREMENTAL",
                "write_mode", "UPSERT"));
    var fleet = new Fleet(rig, name, name + "." + FIRST_SCHEMA, FIRST_SCHEMA + "." + FIRST_TABLE);
    for (int n = 0; n < schemas; n++) {
      String schema = "S" + n;
      if (n > 0) {
        rig.sandbox().bigQueryClient().createDataset(name + "_" + schema, "US");
      }
      for (Listed table : list(rig, name + "." + schema, tables)) {
        fleet.add(name + "_" + schema, schema, table);
      }
    }
  }

  private record Listed(String name, String version, String token) {}

  private static List<Listed> list(Rig rig, String schema, int tables) {
    SnowflakeClient snowflake = rig.sandbox().snowflakeClient();
    snowflake.execute("USE SCHEMA " + schema);
    Rows shown = snowflake.query("SHOW TABLES IN SCHEMA " + schema + " LIMIT " + tables);
    int nameAt = shown.columns().indexOf("name");
    int versionAt = shown.columns().indexOf("created_on");
    List<Listed> listed = new ArrayList<>();
    for (List<List<String>> some : Lists.partition(shown.values(), 500)) {
      String tokens =
          some.stream()
              .map(row -> "SYSTEM$LAST_CHANGE_COMMIT_TIME('" + row.get(nameAt) + "')")
              .collect(Collectors.joining(", ", "SELECT ", ""));
      List<String> token = snowflake.query(tokens).values().get(0);
      for (int i = 0; i < some.size(); i++) {
        listed.add(new Listed(some.get(i).get(nameAt), some.get(i).get(versionAt), token.get(i)));
      }
    }
    return listed;
  }

  /** {@code schema} is null in a transfer of one schema. */
  private void add(String dataset, @Nullable String schema, Listed table) {
    String text = schema == null ? table.name() : schema + "." + table.name();
    if (text.equals(document.get("table"))) {
      return;
    }
    String identity = text.replace('.', '\0');
    ObjectNode resource =
        ((ObjectNode) destination.deepCopy())
            .retain("tableReference", "schema", "labels", "clustering");
    resource
        .withObjectProperty("tableReference")
        .put("datasetId", dataset)
        .put("tableId", table.name());
    resource.withObjectProperty("labels").put("snowmelt_table", digest(identity, 12));
    JsonNode created =
        sandbox.bigQueryClient().send("POST", "datasets/" + dataset + "/tables", resource);

    String state = document.get("state").toString();
    state = replace(state, FIRST_TABLE, table.name());
    state = schema == null ? state : replace(state, FIRST_SCHEMA, schema);
    state = replace(state, destination.at("/tableReference/datasetId").asText(), dataset);
    state = replace(state, first.version(), table.version());
    state = replace(state, first.token(), table.token());
    for (String time : List.of("lastModifiedTime", "creationTime")) {
      state = replace(state, destination.get(time).asText(), created.get(time).asText());
    }
    Map<String, Object> fields = new HashMap<>(document);
    fields.putAll(Map.of("table", text, "state", state));
    sandbox
        .firestore()
        .put(collection + text.replace('.', '_') + "-" + digest(identity, 20), fields);
  }

  private static String replace(String state, String value, String with) {
    Matcher found = Pattern.compile("\\b" + Pattern.quote(value) + "\\b").matcher(state);
    checkState(found.find(), "The first table's state does not hold %s: %s", value, state);
    return found.replaceAll(Matcher.quoteReplacement(with));
  }

  private static String digest(String text, int digits) {
    return Hashing.sha256().hashString(text, UTF_8).toString().substring(0, digits);
  }
}
