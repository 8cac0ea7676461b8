package dev.snowmelt.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpServer;
import dev.snowmelt.Scenario;
import dev.snowmelt.Stack;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.SyncedTable;
import dev.snowmelt.state.TableState;
import dev.snowmelt.table.TableId;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * The status pages in headless Chromium, served under a path prefix. With {@code
 * -Dscreenshot=docs/status.png} it also takes the README's picture, and leaves one of each page in
 * {@code target/screenshots}.
 */
@Tag("slow")
class StatusPageTest extends Scenario {
  private static final String PREFIX = "/some/prefix";
  private static final int WIDE = 1280;
  private static final int NARROW = 320;

  /** The elements that stick out of the window, or whose content sticks out of them. */
  private static final String OVERFLOWING =
      """
      [...document.querySelectorAll('html, body *')]
        .filter(e => e.getBoundingClientRect().right > innerWidth + 1
            || (e.clientWidth > 0 && e.scrollWidth > e.clientWidth + 1 && e.tagName !== 'INPUT'))
        .map(e => e.outerHTML.slice(0, 200))
      """;

  @TempDir static Path folder;
  private static Stack ownStack;
  private static Browser browser;

  private final List<String> requested = new CopyOnWriteArrayList<>();
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

  StatusPageTest() throws IOException {
    super(ownStack);
  }

  @BeforeAll
  static void startBrowser() throws Exception {
    browser =
        new Browser(Files.createTempDirectory(Path.of("target"), "chromium").toAbsolutePath());
    ownStack = Stack.start(folder);
  }

  @AfterAll
  static void stopBrowser() {
    Optional.ofNullable(browser).ifPresent(Browser::close);
    Optional.ofNullable(ownStack).ifPresent(Stack::close);
  }

  @BeforeEach
  void serve() {
    server.createContext(
        PREFIX + "/",
        exchange -> {
          String target = exchange.getRequestURI().toString().substring(PREFIX.length());
          requested.add(target);
          String accept = exchange.getRequestHeaders().getFirst("Accept");
          Response response = request("GET", target, "", Map.of("Accept", accept));
          response.headers().forEach(exchange.getResponseHeaders()::add);
          byte[] body = response.body().getBytes(UTF_8);
          exchange.sendResponseHeaders(response.status(), body.length);
          exchange.getResponseBody().write(body);
          exchange.close();
        });
    server.start();
  }

  @AfterEach
  void stopServing() throws IOException {
    server.stop(0);
    try (Stream<Path> files = Files.list(sandbox.transfers())) {
      for (Path file : files.toList()) {
        Files.delete(file);
      }
    }
  }

  private void open(String path, int width) throws Exception {
    browser.open("http://127.0.0.1:" + server.getAddress().getPort() + PREFIX + path, width);
  }

  @Test
  void beforeItsFirstRunATransferSaysWhatItCopiesWhereToHowAndWhen() throws Exception {
    configure(
        "table_name_patterns",
        "ORDERS;EVENTS_.*",
        "destination_project",
        "analytics",
        "hash_columns",
        List.of("*.EMAIL"),
        "hash_salt_file",
        Files.writeString(folder.resolve("salt"), "pepper").toString(),
        "custom_schema_file_path",
        schemaFile(
            "{'originalName': 'ORDERS', 'writeMode': 'HISTORY', 'where': [{'column': 'REGION', 'in': ['EU']}]}",
            "{'originalName': 'EVENTS_OLD', 'paused': true}"));
    extend(
        "'schedule': 'every day 02:00', 'scheduleOptions': {'startTime': '2990-01-01T05:00:00Z'}");

    open("/transfers/" + id, WIDE);

    assertThat(browser.text())
        .contains(
            "never run",
            "ORDERS;EVENTS_.*",
            "MY_DB",
            "The BigQuery dataset " + id + ", in the project analytics",
            "APPEND, which adds inserted rows only, and omits updates and deletes",
            "ORDERS: HISTORY",
            "only rows with REGION in EU",
            "EVENTS_OLD: paused",
            "*.EMAIL",
            "starts 2990-01-01 05:00:00 UTC",
            "next run is due at 2990-01-02 02:00:00 UTC")
        .doesNotContain("pepper", "PRIVATE KEY");
  }

  @Test
  void theKeyboardLeadsFromTheOverviewToWhyATableWasCopiedInFullLongAgo() throws Exception {
    start();
    source("INSERT INTO t VALUES (3, 'c')");
    run();
    source("CREATE OR REPLACE TABLE t CHANGE_TRACKING = TRUE AS SELECT * FROM t WHERE id = 1");
    String runId = run().body().path("runId").asText();
    for (int i = 0; i < 50; i++) {
      run();
    }

    open("/", NARROW);
    browser.follow(id);
    assertThat(browser.text()).contains("1 inserted", "omits updates and deletes", "Unloaded");
    browser.follow("T: 1 snapshot");
    assertThat(browser.text()).contains("DROP SNAPSHOT TABLE IF EXISTS `" + id + ".T_snapshot_");
    open("/transfers/" + id, NARROW);
    browser.follow("All runs");
    browser.follow("Older runs");
    assertThat(browser.text()).contains("Full copy of T: the table was replaced in Snowflake");
    browser.follow("UTC");

    assertThat(browser.text()).contains(runId, "TABLE_REPLACED", "1 inserted", "T_snapshot_");
    browser.follow("Snowmelt");
    assertThat(requested).endsWith("/");
  }

  @Test
  void namesStayTextAndNothingIsCutOffAtAnyWidth() throws Exception {
    String markup = "<img src=x onerror=alert(1)>";
    source(
        "CREATE TABLE \"" + markup + "\"(id INT)", "CREATE TABLE " + "W".repeat(200) + "(id INT)");
    start("table_name_patterns", ".*;<b>" + "X".repeat(150));
    source("ALTER TABLE t ADD COLUMN \"</p><b>\" INT");
    String runId = call().is(500).body().path("runId").asText();
    sandbox.write("<b>sales.prod.json", "{}");
    String transfer = "/transfers/" + id;

    for (int width : List.of(NARROW, 1000, 1160, WIDE)) {
      for (String path :
          List.of(
              "/",
              transfer,
              transfer + "/tables/T",
              transfer + "/tables/" + "W".repeat(200),
              transfer + "/runs",
              transfer + "/runs/" + runId,
              "/transfers/no")) {
        open(path, width);

        assertThat(browser.evaluate(OVERFLOWING)).as("%s at %d px", path, width).isEmpty();
        assertThat(browser.evaluate("[...document.querySelectorAll('img, script')]")).isEmpty();
      }
    }
    open(transfer + "?table=%22%3E%3Cimg", NARROW);
    assertThat(browser.evaluate("document.querySelector('input').value").asText())
        .isEqualTo("\"><img");
    open(transfer, NARROW);
    assertThat(browser.text())
        .contains(
            markup,
            "</p><b>",
            "SCHEMA_CHANGED",
            "The pattern <b>X",
            "snowmelt run " + id + " --tables T --full",
            "snowmelt plan " + id)
        .doesNotContain("\"transfer\"");
    open("/", NARROW);
    assertThat(browser.text()).contains("<b>sales.prod.json is never run");
  }

  @Test
  void thousandsOfTablesArePagedWithFailuresFirstAndCanBeSearched() throws Exception {
    source("CREATE TABLE model(id INT)");
    start();
    source("ALTER TABLE t ADD COLUMN w INT");
    call().is(500);
    StateStore store = stack.wiring().services().stateStore();
    SyncedTable model =
        store.tables(id).stream()
            .map(StateStore.Stored::state)
            .filter(state -> state.table().equals(TableId.of("MODEL")))
            .findFirst()
            .orElseThrow()
            .synced();
    store.save(
        id,
        IntStream.range(1000, 4000)
            .mapToObj(i -> TableState.blank(TableId.of("TABLE_" + i)).withSynced(model))
            .map(state -> new StateStore.Stored(state, null))
            .toList());

    open("/transfers/" + id + "/", WIDE);

    assertThat(browser.text())
        .containsSubsequence("3,001 current", "1 to 100 of 3,002", "SCHEMA_CHANGED", "TABLE_1000")
        .hasSizeLessThan(30_000);
    assertThat(requested).hasSize(1);
    browser.follow("Next");
    assertThat(browser.text()).contains("101 to 200 of 3,002", "TABLE_1100");
    browser.tabTo("table");
    browser.type("table_3999");
    browser.submit();
    assertThat(browser.text()).contains("TABLE_3999").doesNotContain("TABLE_1100");
  }

  @Test
  void aTableIsFoundByItsNameInBigQuery() throws Exception {
    source("CREATE TABLE other(id INT)");
    configure(
        "custom_schema_file_path", schemaFile("{'originalName': 'OTHER', 'name': 'Clients'}"));
    source("CREATE TABLE t(id INT)");
    String report = "/transfers/" + id + "/runs/" + run().body().path("runId").asText();

    for (String path : List.of("/transfers/" + id, report)) {
      for (String search : List.of("other", "CLIENT", id + ".cl")) {
        open(path + "?table=" + search, WIDE);
        assertThat(browser.text()).contains("→ " + id + ".Clients").doesNotContain(id + ".T");
      }
      open(path + "?table=nothing", WIDE);
      assertThat(browser.text()).contains("No table's name contains that");
    }
  }

  @Test
  void theRowsOfUsageAddUpToTheTotalAndLargeFiguresFitANarrowScreen() throws Exception {
    start();
    String path = "snowmelt_transfers/" + id;
    Map<String, Object> document = new HashMap<>(sandbox.firestore().documents(path).get(path));
    var state = (ObjectNode) Json.parse(String.valueOf(document.get("state")));
    ArrayNode usage = state.putObject("ledger").putArray("entries");
    for (int day = 1; day <= 10; day++) {
      usage
          .addObject()
          .put("day", LocalDate.of(2026, 3, day).toString())
          .put("kind", "ONE_OFF")
          .putObject("used")
          .put("batches", 1)
          .put("billedUnknown", false)
          .put("warehouseMillis", 0)
          .put("rows", 100_000_000_000L)
          .put("bytesUnloaded", 1000L << 30)
          .put("bytesBilled", 100L << 40);
    }
    document.put("state", state.toString());
    sandbox.firestore().put(path, document);

    open("/transfers/" + id, NARROW);

    assertThat(browser.text())
        .containsSubsequence(
            "2026-03-10",
            "2026-03-05",
            "4 earlier days\t400,000,000,000",
            "Total\t1,000,000,000,002");
    browser.tabTo("The earlier days");
    browser.pressEnter();
    assertThat(browser.text()).containsSubsequence("Total", "2026-03-03", "2026-03-01");
    assertThat(browser.evaluate(OVERFLOWING)).isEmpty();
  }

  @Test
  void costIsShownByCauseAndByTableAndAHiddenBillIsUnknown() throws Exception {
    source("CREATE TABLE a(id INT)");
    start("write_mode", "MIRROR", "prices", Map.of("bigquery_tib", 104_857.6));
    source("UPDATE t SET v = 'x'");
    run();
    destination(
        "CREATE ROW ACCESS POLICY everything ON DS.T GRANT TO ('allAuthenticatedUsers') FILTER USING (TRUE)");
    source("UPDATE t SET v = 'y'");
    run();

    open("/", NARROW);
    browser.follow("at least $");

    assertThat(browser.text())
        .containsSubsequence(
            "Latest runs",
            "unknown",
            "Cause",
            "BigQuery",
            "at least $",
            "Egress",
            "Warehouse",
            "min",
            "Bytes are measured",
            "cost the most",
            "\nT\n",
            "\nA\n",
            "Usage by day",
            "at least");
    assertThat(browser.evaluate(OVERFLOWING)).isEmpty();
  }

  @Test
  void idleRunsCanBeHiddenAndAVerifyThatComparedNothingIsNoSuccess() throws Exception {
    start();
    run();
    run("action", "verify");

    open("/transfers/" + id + "/runs", NARROW);
    assertThat(browser.text()).contains("none of 1 table moved");
    browser.tabTo("hideIdle");
    browser.pressSpace();
    browser.follow("Show");

    assertThat(browser.text())
        .containsSubsequence(
            "not compared", "0 of 1 table compared", "succeeded", "1 of 1 table moved")
        .containsOnlyOnce("succeeded");
  }

  @Test
  void theOverviewReloadsOnlyWhenAsked() throws Exception {
    String reloads = "[...document.querySelectorAll('meta[http-equiv=refresh]')].length";
    open("/", WIDE);

    browser.follow("Reload every two minutes");
    assertThat(browser.evaluate(reloads).asInt()).isOne();
    browser.follow("Stop reloading");
    assertThat(browser.evaluate(reloads).asInt()).isZero();
  }

  @Test
  void aBrokenFileShowsItsProblemBesideTheTablesAndTheHistory() throws Exception {
    start();
    configure("write_mod", "MIRROR");

    open("/transfers/" + id, NARROW);

    assertThat(browser.text()).contains("INVALID_CONFIG", "write_mod", "→ " + id + ".T");
    browser.follow("ago");
    assertThat(browser.text()).contains("2 inserted", "FIRST_RUN");
  }

  @Test
  void aWrongAddressGetsAPageThatLeadsBack() throws Exception {
    configure();
    Map<String, String> headings =
        Map.of(
            "/no/such/page/",
            "Not found 404",
            "/transfers/nothing",
            "Not found 404",
            "/transfers/" + id + "/runs/nothing",
            "Not found 404",
            "/transfers/" + id + "/runs?before=yesterday",
            "Bad request 400");

    for (Map.Entry<String, String> heading : headings.entrySet()) {
      open(heading.getKey(), NARROW);
      assertThat(browser.text()).contains(heading.getValue());
      browser.follow("All transfers");
      assertThat(browser.text()).contains("Transfers", id);
    }
  }

  @Test
  @EnabledIfSystemProperty(named = "screenshot", matches = ".+")
  void screenshots() throws Exception {
    String runId = tenHoursOfSales();
    Path pictures = Files.createDirectories(Path.of("target", "screenshots"));
    Map<String, String> pages =
        Map.of(
            "overview", "/",
            "transfer", "/transfers/sales",
            "new-transfer", "/transfers/finance",
            "runs", "/transfers/sales/runs",
            "run", "/transfers/sales/runs/" + runId);
    for (Map.Entry<String, String> page : pages.entrySet()) {
      for (int width : List.of(WIDE, NARROW)) {
        open(page.getValue(), width);
        browser.screenshot(pictures.resolve(page.getKey() + "-" + width + ".png"), 3600);
      }
    }
    Path picture = Path.of(System.getProperty("screenshot"));

    open("/transfers/sales", WIDE);
    browser.screenshot(
        picture, browser.evaluate("document.querySelectorAll('h2')[1].offsetTop").asInt());

    assertThat(picture).isNotEmptyFile();
  }

  @Test
  @EnabledIfSystemProperty(named = "screenshot", matches = ".+")
  void screenshotsOfATableThatOutgrowsItsBudget() throws Exception {
    sixWeeksOfGrowth();
    open("/transfers/" + id, WIDE);
    assertThat(browser.text()).contains("1 paced", "21 snapshots of 21 tables");
    Path pictures = Files.createDirectories(Path.of("target", "screenshots"));
    Map<String, String> pages =
        Map.of(
            "budget",
            "?table=events",
            "table",
            "/tables/EVENTS",
            "snapshots",
            "/tables/SHOP_9",
            "failed-table",
            "/tables/OLD%E2%80%AENAME");
    for (Map.Entry<String, String> page : pages.entrySet()) {
      for (int width : List.of(WIDE, NARROW)) {
        open("/transfers/" + id + page.getValue(), width);
        browser.screenshot(pictures.resolve(page.getKey() + "-" + width + ".png"), 12_000);
        browser.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)");
        assertThat(browser.evaluate(OVERFLOWING)).isEmpty();
      }
    }
  }

  /**
   * EVENTS grows on six days of seven, until it waits. Beside it are many snapshots, and a lost
   * table.
   */
  private void sixWeeksOfGrowth() {
    List<String> shops = IntStream.range(0, 21).mapToObj(n -> "SHOP_" + n).toList();
    String lost = "\"OLD\u202ENAME\"";
    source(
        "CREATE TABLE events(id INT PRIMARY KEY, v VARCHAR) CHANGE_TRACKING = TRUE",
        "CREATE TABLE " + lost + " CHANGE_TRACKING = TRUE AS SELECT 1 id");
    configure(
        "snapshot_days",
        30,
        "monthly_budget",
        100,
        "prices",
        Map.of("egress_tb", 15_000_000),
        "custom_schema_file_path",
        schemaFile("{'originalName': 'EVENTS', 'writeMode': 'MIRROR'}"));
    extend("'schedule': 'every 1 hours'");
    for (int step = 1; step <= 45; step++) {
      advance(step <= 42 ? Duration.ofDays(1).minusMinutes(5) : Duration.ofHours(1));
      if (step == 40) {
        shops.forEach(name -> source("CREATE TABLE " + name + "(id INT) CHANGE_TRACKING = TRUE"));
      } else if (step == 41) {
        shops.forEach(name -> source("INSERT INTO " + name + " VALUES (1)"));
      } else if (step == 42) {
        run("full", true, "tables", shops);
      } else if (step == 43) {
        source("DROP TABLE " + lost);
      }
      if (step % 7 != 4) {
        source(
            "INSERT INTO events SELECT %d + SEQ4(), UUID_STRING() FROM TABLE(GENERATOR(ROWCOUNT => %d))"
                .formatted(step * 10_000, step * step * 3));
      }
      call();
    }
  }

  /** Gives the id of the run in which a column change first stopped a table. */
  private String tenHoursOfSales() throws IOException {
    List<String> busy = List.of("events", "lineitem", "orders", "customer");
    Stream.concat(busy.stream(), Stream.of("nation", "part", "supplier"))
        .forEach(
            name ->
                source(
                    "CREATE TABLE " + name + "(id INT PRIMARY KEY, n INT) CHANGE_TRACKING = TRUE"));
    source("INSERT INTO part VALUES (1, 1), (2, 2)", "INSERT INTO supplier VALUES (1, 1)");
    bigQuery.createDataset("sales", "EU");
    Map<String, Object> params =
        new HashMap<>(Map.of("database", "MY_DB", "schema", id, "ingestion_mode", "INCREMENTAL"));
    sandbox.writeTransfer("finance", "finance", params);
    sandbox.write("sales.prod.json", "{}");
    params.put("write_mode", "UPSERT");
    params.put("verify_every_hours", 24);
    params.put(
        "custom_schema_file_path",
        schemaFile(
            "{'originalName': 'EVENTS', 'writeMode': 'APPEND'}",
            "{'originalName': 'LINEITEM', 'writeMode': 'MIRROR'}",
            "{'originalName': 'CUSTOMER', 'writeMode': 'HISTORY'}"));
    sandbox.writeTransfer("sales", "sales", params);
    sandbox.write(
        "sales.json",
        Files.readString(sandbox.transfers().resolve("sales.json"))
            .replaceFirst("\\{", "{\"schedule\": \"every 15 minutes\","));
    var random = new Random(1);
    String stopped = "";
    for (int run = 0; run < 40; run++) {
      for (String name : busy.subList(0, run % 5 < 3 ? 1 + random.nextInt(4) : 0)) {
        source(
            "INSERT INTO %s SELECT %s + SEQ4(), 1 FROM TABLE(GENERATOR(ROWCOUNT => %s))"
                .formatted(name, run * 100_000, random.nextInt(3000)));
      }
      if (run == 37) {
        source(
            "CREATE OR REPLACE TABLE events CLONE events",
            "ALTER TABLE supplier ADD COLUMN iban VARCHAR(34)");
      }
      String report = request("POST", "/", "{\"transfer\": \"sales\"}", Map.of()).body();
      stopped = run == 37 ? Json.parse(report).path("runId").asText() : stopped;
      advance(Duration.ofMinutes(run == 39 ? 4 : 15));
    }
    return stopped;
  }
}
