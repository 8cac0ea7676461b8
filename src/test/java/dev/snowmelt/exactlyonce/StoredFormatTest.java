package dev.snowmelt.exactlyonce;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.snowmelt.Scenario;
import dev.snowmelt.config.Call;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.firestore.format.StoredFormat;
import dev.snowmelt.report.Reply;
import dev.snowmelt.report.Report;
import dev.snowmelt.report.RunSummary;
import dev.snowmelt.report.StoredReport;
import dev.snowmelt.sandbox.core.Counter;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.Owner;
import dev.snowmelt.state.Request;
import dev.snowmelt.state.Step;
import dev.snowmelt.state.TableState;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.state.Unloaded;
import dev.snowmelt.table.Digest;
import dev.snowmelt.table.Identifier;
import dev.snowmelt.table.TableId;
import dev.snowmelt.table.WriteMode;
import dev.snowmelt.table.mapping.TableConfig;
import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Users' databases hold documents like the samples in {@code state/}. Once released, a sample is
 * never edited: a change that breaks one needs a new format version.
 */
class StoredFormatTest extends Scenario {
  private static final TableId RESTING =
      new TableId(new Identifier("PUBLIC"), new Identifier("RESTING"));
  private static final Path SAMPLES = Path.of("src/test/resources/state");
  private static final Set<String> JSON_FIELDS = Set.of("state", "summary", "report");

  /** Each turns the path of a value in an earlier version into its path in the next. */
  private static final Map<String, String> MOVED =
      ImmutableMap.<String, String>builder()
          // From version 1 to 2.
          .put("^/setback/problem", "/failure/error")
          .put("^/setback/paid", "/failure/billedAttempts")
          .put("^/setback", "/failure")
          .put("^/audit", "/verification")
          .put("^/copy/reason", "/copy/lastBatch/reason")
          .put("^/copy/heavyBatches", "/copy/lastBatch/heavyInARow")
          .put("^/copy/preservedAs", "/copy/snapshots/0")
          // From version 2 to 3.
          .put("^/pending", "/requests")
          .put("^/checkedAt", "/foundCurrent/usual")
          .put("^/checkedOtherwise", "/foundCurrent/exceptions")
          .put("^/table", "/table/name")
          .put("^/schema", "/table/schema")
          .put("^/addedColumns", "/preparation$0")
          .put("^/preserved/snapshot", "/preserved/name")
          .put("^/preserved", "/preparation/snapshot")
          .put("^/copy/(pure|rows|fingerprinted)", "/copy/contents/$1")
          .put("^/copy/(snapshots|laterRules|unprotected)", "/copy/kept/$1")
          .put("^/copy", "/synced")
          .put("^/batch/site", "/batch/locations")
          .put("/(dataset|workDataset)$", "$0/id")
          .put("/project$", "/dataset$0")
          .put("(/watermark|/end)/source/(schema|name)", "$1/source/id/$2")
          .put("/layout/(columns|filter)", "/layout/projection/$1")
          .put("/step/queryId", "/step/query/id")
          .put("/step/confirmed", "/step/query/confirmed")
          .put("^/batch/(from|reason)", "/batch/scope/$1")
          .put("/compared/(rows|partitions)", "/scope/totals/$1")
          .put("/compared", "/scope/partial")
          .buildOrThrow();

  /** The same from version 3 to 4. */
  private static final Map<String, String> MOVED_IN_4 =
      ImmutableMap.<String, String>builder()
          .put("/fingerprinted/batch", "/fingerprints/batch")
          .put("/partial/by/(column|unit)", "/selection/$1")
          .put("/partial/(rows|kept)", "/$1")
          .put("/fingerprinted/", "/")
          .put("^/usage/inMonthBefore", "/usage/ledger/entries/0/used")
          .put("^/usage/inMonth", "/usage/ledger/entries/1/used")
          .put("^/usage/(\\d+)/day", "/ledger/entries/$1/day")
          .put("^/usage/(\\d+)/warehouseSeconds", "/ledger/entries/$1/awakeSeconds")
          .put("^/usage/(\\d+)", "/ledger/entries/$1/used")
          .buildOrThrow();

  /**
   * What has no place of its own today: digests that cannot be computed again, what is now worked
   * out from the configuration, the tables or the ledger, and the marks that tests of their own
   * follow.
   */
  private static final Pattern NOT_KEPT =
      Pattern.compile(
          ".*/(fingerprint|fullToNote|compared/kept|(compared|partial)/(modified|keys/.*|by/(first|width|last)))|/(usage/month|usage/recurring|absent|inherited|batchesLeft|needsFull|batch/fulfils).*");

  private static final String FEBRUARY_AND_NULLS =
      """
      {"column": "day", "unit": "MONTH", "intervals": [{"from": 24301, "before": 24302}], "nulls": true}""";

  private final StateStore stateStore = stack.wiring().services().stateStore();
  private final String documents = new TransferResources(this).documents();
  private final String rewritten = "rewritten-" + id;

  /** Documents by path. The fields that are stored as JSON text are spelled out in the file. */
  private static JsonNode samples(String file) throws IOException {
    return Json.parse(Files.readString(SAMPLES.resolve(file)));
  }

  private static Map<String, Object> fields(JsonNode sample) {
    Map<String, Object> fields = new TreeMap<>();
    sample.forEachEntry((name, value) -> fields.put(name, field(name, value)));
    return fields;
  }

  private static Object field(String name, JsonNode value) {
    if (value.isTextual()) {
      return name.endsWith("At") ? Instant.parse(value.asText()) : value.asText();
    }
    if (value.isArray()) {
      return value.valueStream().map(JsonNode::asText).toList();
    }
    return value.isNumber()
        ? (Object) value.asLong()
        : value.isBoolean() ? value.asBoolean() : value.toString();
  }

  private void put(JsonNode samples) {
    samples.forEachEntry(
        (path, sample) -> sandbox.firestore().put(documents + path, fields(sample)));
  }

  private void rewriteTables() {
    stateStore.save(
        rewritten,
        Lists.transform(
            stateStore.tables(id), stored -> new StateStore.Stored(stored.state(), null)));
  }

  private Map<String, Object> written(String path) {
    return comparable(
        sandbox.firestore().get("snowmelt_transfers/" + rewritten + path).orElseThrow());
  }

  /** With the JSON text parsed, and without the id that differs with every write. */
  private static Map<String, Object> comparable(Map<String, Object> fields) {
    return new TreeMap<>(
        Maps.transformEntries(
            Maps.filterKeys(fields, name -> !name.equals("writeId")),
            (name, value) -> JSON_FIELDS.contains(name) ? Json.parse((String) value) : value));
  }

  private void assertRewrittenAlike(JsonNode samples) {
    samples.forEachEntry(
        (path, sample) -> assertThat(written(path)).as(path).isEqualTo(comparable(fields(sample))));
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void everyValueOfAnEarlierTableIsKept(String version) throws IOException {
    JsonNode samples = samples(version + "/tables.json");
    put(samples);
    rewriteTables();

    samples.forEachEntry(
        (path, sample) -> {
          JsonNode old = sample.get("state");
          var state = (JsonNode) written(path).get("state");
          // The results of the earlier fingerprint queries cannot be used, so those steps are left.
          String step = old.at("/batch/step/is").asText();
          if (step.equals("fingerprinting") || step.equals("rechecking")) {
            assertThat(state.at("/batch/step/is").asText())
                .isEqualTo(step.equals("rechecking") ? "loading" : "starting");
            assertThat(state.at("/batch/step/unloaded")).isEqualTo(old.at("/batch/step/unloaded"));
            old.withObjectProperty("batch").remove(List.of("step", "compared"));
          }
          if (old.at("/batch/compared/by").isObject()) {
            // The keys were "" and "2026-02", of months.
            assertThat(state.at("/batch/scope/selection"))
                .isEqualTo(Json.parse(FEBRUARY_AND_NULLS));
            old.withObject("/batch/compared").remove(List.of("by", "keys"));
          }
          assertKept(old, state, List.of(MOVED, MOVED_IN_4));
          assertThat(state.has("absence"))
              .isEqualTo(old.has("absence") || old.path("absent").asBoolean());
          String mark = old.path("needsFull").toString();
          assertThat(Instant.parse(state.path("requestedCopyAt").asText()).isBefore(Instant.EPOCH))
              .as("a requested copy is owed")
              .isEqualTo(mark.contains("REQUESTED"));
          assertThat(state.has("needsFull"))
              .isEqualTo(old.has("needsFull") && !mark.contains("REQUESTED"));
        });
  }

  @Test
  void aVersion2TransferKeepsItsRequestsAndOutcomes() throws IOException {
    JsonNode samples = samples("v2/transfer.json");
    ((ObjectNode) samples.at("//state/pending/0")).put("key", keyOf("nightly"));
    put(samples);

    TransferState state = stateStore.transfer(id).state();

    assertKept(
        samples.at("//state"), Json.parse(StoredFormat.write(state)), List.of(MOVED, MOVED_IN_4));
    assertThat(state.requests())
        .map(
            request ->
                request.hasId() + " " + request.full() + " " + request.workDigest().charAt(0))
        .containsExactly("true false c", "false true b");
    assertThat(stateStore.outcome(id, keyOf("nightly")).orElseThrow().reply())
        .isEqualTo(new StoredReport(samples.get("/requests/" + keyOf("nightly")).get("report")));
  }

  @Test
  void everyValueOfVersion3IsKept() throws IOException {
    JsonNode tables = samples("v3/tables.json");
    JsonNode others = samples("v3/transfer.json");
    put(tables);
    put(others);
    rewriteTables();
    tables.forEachEntry(
        (path, sample) -> {
          JsonNode old = sample.get("state");
          var state = (JsonNode) written(path).get("state");
          // The results of these queries cannot be read any more, so their batches start again.
          if (old.at("/batch/step/is").asText().matches("measuring|fingerprinting")) {
            old.withObjectProperty("batch").putObject("step").put("is", "starting");
          }
          if (old.at("/batch/step/is").asText().equals("unloading")) {
            assertThat(state.at("/batch/scope/selection"))
                .isEqualTo(Json.parse(FEBRUARY_AND_NULLS));
          }
          if (state.at("/batch/scope/moves").asText().equals("noRange")) {
            assertThat(state.at("/batch/scope/totals/partitions"))
                .isEqualTo(old.withObject("/batch/scope/partial").remove("kept"));
          }
          if (old.has("usage")) {
            assertThat(state.at("/usage/ledger").findValuesAsText("day"))
                .containsExactly("2026-02-01", "2026-03-01");
          }
          assertKept(old, state, List.of(MOVED_IN_4));
        });
    assertThat(
            Json.parse(StoredFormat.write(stateStore.fingerprints(id, RESTING, 0).orElseThrow())))
        .isEqualTo(samples("v4/transfer.json").findParent("basis"));
    assertKept(
        others.at("//state"),
        Json.parse(StoredFormat.write(stateStore.transfer(id).state())),
        List.of(MOVED_IN_4));
  }

  private static void assertKept(JsonNode old, JsonNode state, List<Map<String, String>> moves) {
    assertKept("", old, state, moves);
  }

  private static void assertKept(
      String path, JsonNode old, JsonNode state, List<Map<String, String>> moves) {
    if (old.isObject()) {
      old.forEachEntry((name, value) -> assertKept(path + "/" + name, value, state, moves));
    } else if (old.isArray()) {
      for (int i = 0; i < old.size(); i++) {
        assertKept(path + "/" + i, old.get(i), state, moves);
      }
    } else if (!NOT_KEPT.matcher(path).matches()) {
      String moved = path;
      for (Map.Entry<String, String> move :
          Iterables.concat(Lists.transform(moves, Map::entrySet))) {
        moved = moved.replaceFirst(move.getKey(), move.getValue());
      }
      assertThat(state.at(moved)).as(path).isEqualTo(old);
    }
  }

  @Test
  void aVersion1TransferKeepsItsRequestsTimesAndRuns() throws IOException {
    JsonNode samples = samples("v1/transfer.json");
    put(samples);

    TransferState state = stateStore.transfer(id).state();

    assertThat(state.calls()).isEmpty();
    assertThat(state.requests())
        .allMatch(Request::full)
        .map(Request::tables)
        .containsExactly(List.of(), List.of("ORDERS"));
    assertThat(state.foundCurrent().usual()).isEqualTo("2026-03-01T10:00:00.123Z");
    assertThat(state.sweptAt()).isEqualTo("2026-03-01T09:30:00Z");
    JsonNode run = samples.get("/runs/run-1");
    assertThat(Json.parse(StoredFormat.write(stateStore.runs(id, null, 5).get(0))))
        .isEqualTo(run.get("summary"));
    assertThat(stateStore.run(id, "run-1").orElseThrow().report().json())
        .isEqualTo(run.get("report"));
  }

  @Test
  void tablesAreReadAndWrittenBackAlike() throws IOException {
    JsonNode samples = samples("v4/tables.json");
    put(samples);
    rewriteTables();

    assertRewrittenAlike(samples);
    assertThat(samples.findValuesAsText("is"))
        .doesNotHaveDuplicates()
        .hasSameSizeAs(
            Stream.of(Step.class, Step.Querying.class)
                .flatMap(type -> Stream.of(type.getPermittedSubclasses()))
                .filter(Class::isRecord)
                .toList());
  }

  @Test
  void theOtherDocumentsAreReadAndWrittenBackAlike() throws IOException {
    JsonNode samples = samples("v4/transfer.json");
    put(samples);

    RunSummary run = stateStore.runs(id, null, 5).get(0);
    StateStore.Outcome request = stateStore.outcome(id, keyOf("nightly")).orElseThrow();
    Reply outcome = request.reply();
    var report =
        new Report(
            "sales",
            run.runId(),
            outcome.state(),
            outcome.error(),
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            null,
            null);

    stateStore.saveTransfer(
        rewritten,
        stateStore.transfer(id).state(),
        null,
        List.of(
            new StateStore.FinishedRun(run, report),
            new StateStore.Outcome(request.key(), request.workDigest(), request.at(), report)));
    stateStore.saveFingerprints(
        rewritten, RESTING, 0, stateStore.fingerprints(id, RESTING, 0).orElseThrow());

    assertRewrittenAlike(samples);
  }

  private static String keyOf(@Nullable String requestId) {
    return Request.of(
            new Call("sales", Call.Action.RUN, List.of(), false, false, Duration.ZERO, requestId),
            "",
            Instant.EPOCH)
        .key();
  }

  @Test
  void theSamplesHoldEveryField() throws IOException {
    Map<String, Boolean> present = new TreeMap<>();
    JsonNode others = samples("v4/transfer.json");

    visit(TableState.class, samples("v4/tables.json").findValues("state"), present);
    visit(TransferState.class, List.of(others.get("").get("state")), present);
    visit(RunSummary.class, others.findValues("summary"), present);

    assertThat(present).containsKey("Applying.jobId");
    assertThat(Maps.filterValues(present, found -> !found)).isEmpty();
  }

  /** Notes, for each component of a record and of the records in it, whether a value has it. */
  private static void visit(Type type, List<JsonNode> values, Map<String, Boolean> present) {
    if (type instanceof ParameterizedType list) {
      visit(
          list.getActualTypeArguments()[0],
          values.stream().flatMap(JsonNode::valueStream).toList(),
          present);
    } else if (type instanceof Class<?> kind && kind.isSealed() && kind.isInterface()) {
      Stream.of(kind.getPermittedSubclasses()).forEach(one -> visit(one, values, present));
    } else if (type instanceof Class<?> kind
        && kind.isRecord()
        && values.stream().anyMatch(JsonNode::isObject)) {
      for (RecordComponent component : kind.getRecordComponents()) {
        List<JsonNode> inner =
            values.stream()
                .map(value -> value.get(component.getName()))
                .filter(Objects::nonNull)
                .toList();
        present.merge(
            kind.getSimpleName() + "." + component.getName(), !inner.isEmpty(), Boolean::logicalOr);
        visit(component.getGenericType(), inner, present);
      }
    }
  }

  @Test
  void anUnknownFieldIsIgnored() throws IOException {
    JsonNode samples = samples("v4/tables.json");
    JsonNode extended = samples.deepCopy();
    Stream.of("formatVersion", "name", "is", "origin", "destination", "kind")
        .flatMap(name -> extended.findParents(name).stream())
        .forEach(parent -> ((ObjectNode) parent).put("addedLater", 1));
    extended
        .findValues("state")
        .forEach(state -> ((ObjectNode) state).putObject("alsoLater").put("is", "new"));
    put(extended);

    rewriteTables();

    assertRewrittenAlike(samples);
  }

  @Test
  void aNewerFormatIsRefusedByNameAndLeftAlone() {
    start();
    source("INSERT INTO t VALUES (3, 'c')");

    for (String path :
        List.of(sandbox.firestore().documents(documents + "/tables/").firstKey(), documents)) {
      Map<String, Object> newer = new HashMap<>(sandbox.firestore().get(path).orElseThrow());
      newer.put("formatVersion", 5L);
      sandbox.firestore().put(path, newer);

      Runnable refusal =
          () ->
              call()
                  .refused(
                      500, "STATE_UNREADABLE", path + " has format version 5", "up to version 4");

      assertThat(cost(Counter.UNLOADS, refusal)).isZero();
      assertThat(sandbox.firestore().get(path)).contains(newer);
    }
  }

  @Test
  void theHashesInLabelsNamesAndDocumentIdsNeverChange() {
    TableId orders = TableId.of("ORDERS");
    stateStore.save(
        id,
        Stream.of(orders, TableId.of("lína 1/a"))
            .map(table -> new StateStore.Stored(TableState.blank(table), null))
            .toList());

    assertThat(Owner.of("sales", orders)).isEqualTo(new Owner("sales", "d0d6efb188ea"));
    assertThat(Owner.label("Sales-EU")).isEqualTo("sales-eu-1608d1a429cb");
    assertThat(Owner.prefix("sales", orders)).isEqualTo("snowmelt_e04eb29020ea_d0d6efb188ea_");
    assertThat(Owner.of("sales", new TableId(new Identifier("S"), new Identifier("T"))).table())
        .isEqualTo("625816e43d27");
    assertThat(sandbox.firestore().documents(documents + "/tables/"))
        .containsOnlyKeys(
            documents + "/tables/ORDERS-d0d6efb188ea82c3cd3b",
            documents + "/tables/l_na_1_a-c76f94a2785c4c91da74");
    assertThat(keyOf("nightly")).isEqualTo("f2f5e7a947a3eb47db77f4d5675ae5ae");
    assertThat(keyOf(null)).isEqualTo("b49832aa6e8cd720a21c88853b4e0e6b");
  }

  /** A change would drop every user's unfinished batches at an upgrade. */
  @Test
  void theDigestOfAConfigurationNeverChanges() {
    TransferSettings settings = TransferSettings.of(WriteMode.UPSERT).withPartitions();
    Transfer transfer = new MemoryBackend(1).configure(settings).read("sales").orElseThrow();

    TableConfig table =
        transfer
            .tableConfigs()
            .resolve(Set.of(TableId.of("T")), new ArrayList<>())
            .get(TableId.of("T"));

    assertThat(transfer.configDigest(table)).isEqualTo("e41c58b3ff94b245");
  }

  /** The names are random, so that compression cannot make up for their length. */
  @Test
  void aTableOf2000LongNamedColumnsFitsItsDocumentWithAnUnfinishedBatch() throws IOException {
    var random = new Random(1);
    Supplier<String> name =
        () ->
            random
                .ints(50, 0, 36)
                .mapToObj(digit -> Integer.toString(digit, 36))
                .collect(joining());
    JsonNode samples = samples("v4/tables.json");

    ObjectNode wide = (ObjectNode) samples.findValues("state").get(0);
    wide.set(
        "batch",
        samples.findValues("batch").stream()
            .filter(batch -> batch.at("/step/is").asText().equals("applying"))
            .findFirst()
            .orElseThrow());
    ArrayNode columns = wide.withArray("/synced/layout/projection/columns");
    while (columns.size() < 2000) {
      String text = name.get();
      String upper = text.toUpperCase(Locale.ROOT);
      ObjectNode column = columns.get(2).deepCopy();
      column.put("name", text).withObjectProperty("source").put("name", upper);
      columns.add(column);
      wide.withArray("/preparation/addedColumns").add(text);
      wide.withArray("/synced/described").add(Digest.of(text, 8));
      wide.withArray("/verification/pending/columns").add(upper);
      wide.withArray("/batch/schemaChanges").add("added " + upper + " TEXT(200)");
      wide.withObject("/batch/step/rebuilt/tally/lostNanoseconds").put(upper, 1);
    }
    while (wide.withArray("/batch/step/unloaded/files").size() < Unloaded.MAX_LISTED_FILES) {
      wide.withArray("/batch/step/unloaded/files").add(name.get());
    }
    wide.withObject("/batch/layout/projection").set("columns", columns);
    TableState table = StoredFormat.table(wide.toString(), 4, Instant.EPOCH);

    stateStore.save(id, List.of(new StateStore.Stored(table, null)));

    assertThat(stateStore.tables(id).get(0).state()).isEqualTo(table);
  }
}
