package dev.snowmelt.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.usage.Ledger;
import dev.snowmelt.state.usage.TableUsage;
import dev.snowmelt.state.usage.Tariff;
import dev.snowmelt.state.usage.Usage;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the pages say, read with no browser. */
class PagesTest extends Scenario {
  private static final Map<String, String> BROWSER = Map.of("Accept", "text/html");

  private String page(String path) {
    Response response = request("GET", "/transfers/" + id + path, "", BROWSER);
    assertThat(response.status()).as(response.body()).isEqualTo(200);
    return response.body().replace("&#x3D;", "=").replace("&#x60;", "`").replace("&quot;", "\"");
  }

  private Answer get(String path) {
    Response response = request("GET", path, "", Map.of());
    return new Answer(response.status(), Json.parse(response.body()));
  }

  private static List<String> all(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().map(found -> found.group(1)).toList();
  }

  private List<String> listed(String path) {
    return all(
        "<a class=\"name\"[^>]*>([^<]*)",
        StringUtils.substringBefore(page(path), "<h2 id=\"settings\""));
  }

  /** Replaces a table's ledger: it spent these dollars so many days ago. */
  private void spent(String table, Map<Long, Double> dollarsByDaysAgo) {
    StateStore store = stack.wiring().services().stateStore();
    Instant now = store.transfer(id).now();
    List<Ledger.Entry> entries = new ArrayList<>();
    dollarsByDaysAgo.forEach(
        (ago, dollars) ->
            entries.add(
                new Ledger.Entry(
                    Ledger.dayOf(now).minusDays(ago),
                    Ledger.Kind.RECURRING,
                    new Usage(1, 1000, 2048, 4096, false, 7000),
                    0,
                    0,
                    new Ledger.Dollars(dollars, 0, 0))));
    var usage =
        new TableUsage(Ledger.EMPTY.plus(entries, new Tariff(0, 0, 0)), "", Usage.NONE, now);
    store.save(
        id,
        store.tables(id).stream()
            .filter(stored -> stored.state().table().text().equals(table))
            .map(
                stored -> new StateStore.Stored(stored.state().withUsage(usage), stored.revision()))
            .toList());
  }

  @Test
  void theLinkOfEachTableLeadsToItWhateverItsName() {
    List<String> names =
        List.of(
            "a/b",
            "c/",
            "100%",
            "%2F",
            "d e+f",
            "g.h",
            "..",
            "é漢😀",
            "i?j#k&l=m",
            "n;o\\p",
            "runs",
            "Q",
            "q",
            "r\ns");
    List<String> entries = new ArrayList<>();
    for (String name : names) {
      source("CREATE TABLE \"" + name + "\"(id INT)");
      entries.add(
          "{'originalName': %s, 'name': 't%d'}"
              .formatted(Json.MAPPER.valueToTree(name), entries.size()));
    }
    configure("custom_schema_file_path", schemaFile(entries.toArray(String[]::new)));
    run();

    List<String> reached = new ArrayList<>();
    for (String link : Set.copyOf(all("<a class=\"name\" href=\"([^\"]*)", page("")))) {
      URI address = URI.create("/transfers/" + id).resolve(link);
      assertThat(address.getRawPath()).doesNotContain("%2F", "%25", "%5C", "%3B", "%0A");
      assertThat(request("GET", address.toString(), "", BROWSER).body()).contains("Last batch");
      reached.add(get(address.toString()).is(200).body().path("table").asText());
    }
    assertThat(reached).containsExactlyInAnyOrderElementsOf(names);
    Map.of("a%2Fb", "a/b", "100%25", "100%", "d%20e+f", "d e+f", "G.H/", "g.h")
        .forEach(
            (path, name) ->
                assertThat(
                        get("/transfers/" + id + "/tables/" + path)
                            .is(200)
                            .body()
                            .path("table")
                            .asText())
                    .isEqualTo(name));
  }

  @Test
  void aWrongAddressOfATableSaysWhatIsWrong() {
    String tables = "/transfers/" + id + "/tables";
    get(tables + "/T").refused(404, "UNKNOWN_TRANSFER");
    start();

    get(tables + "/NO%20SUCH").refused(404, "NOT_FOUND", "no table NO SUCH");
    get(tables + "/100%").refused(400, "BAD_REQUEST", "%25");
    get(tables).refused(400, "BAD_REQUEST", "Name a table");
    assertThat(request("GET", tables + "/U", "", BROWSER).body())
        .contains("Not found", "no table U");
  }

  @Test
  void aTablesPageHasItsDaysWithGapsItsLayoutAndItsLastBatch() {
    start("write_mode", "MIRROR");
    spent("T", Map.of(41L, 0.001, 40L, 2.0, 0L, 8.0));

    String page = page("/tables/T");

    String dollars = StringUtils.substringBetween(page, "<svg", "</svg>");
    assertThat(dollars).contains("0 0 42 100", "aria-label=\"Dollars by day. Latest: $8.00 on");
    assertThat(all("<rect x=\"(\\d+)", dollars)).containsExactly("0", "1", "41");
    assertThat(all("height=\"(\\d+)", dollars)).containsExactly("2", "25", "100");
    assertThat(page)
        .contains(
            "\"Rows\" class=\"number\">1,000",
            "2.0 KiB",
            "4.0 KiB",
            "7 s",
            "Merged by ID, the primary key in Snowflake",
            "full copy: its first run",
            "2 inserted");
  }

  @Test
  @Tag("slow")
  void everyTablesSnapshotsCanBeReachedAndTheirLifeIsTheSetting() {
    IntStream.range(0, 21)
        .forEach(n -> source("CREATE TABLE t" + n + " CHANGE_TRACKING = TRUE AS SELECT 1 id"));
    configure();
    run();
    IntStream.range(0, 21).forEach(n -> source("INSERT INTO t" + n + " VALUES (2)"));
    run();
    run("full", true);
    assertThat(page("")).contains("It stays until you drop it");
    configure("snapshot_days", 7);

    assertThat(all("tables/(\\w+)#snapshots", page(""))).hasSize(21).contains("T9");
    assertThat(List.of(page(""), page("/tables/T9")))
        .allMatch(page -> page.contains("expires after 7 day"));
    destination(StringUtils.substringBetween(page("/tables/T9"), "<pre>", "</pre>"));
    assertThat(bigQuery.tableIds(id)).noneMatch(name -> name.startsWith("T9_snapshot"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"paused", "left out", "removed"})
  void noCommandIsAdvisedForATableThatRunsLeaveAlone(String how) throws IOException {
    start();
    source("ALTER TABLE t ADD COLUMN w INT");
    call().is(500);
    String command = "snowmelt run " + id + " --tables T --full";
    assertThat(page("/tables/T")).contains(command);

    String step =
        switch (how) {
          case "paused" -> {
            configure(
                "custom_schema_file_path", schemaFile("{'originalName': 'T', 'paused': true}"));
            yield "first remove \"paused\"";
          }
          case "left out" -> {
            configure("table_name_patterns", "U");
            yield "first bring the table back";
          }
          default -> {
            Files.delete(sandbox.transfers().resolve(id + ".json"));
            yield "first restore " + id + ".json";
          }
        };

    for (String path : List.of("", "/tables/T")) {
      assertThat(page(path)).contains("SCHEMA_CHANGED", step).doesNotContain(command, "Next try");
    }
    configure();
    assertThat(page("")).contains(command);
  }

  @Test
  void theRunsPageKeepsItsDate() {
    configure();
    assertThat(page("/runs?before=2026-03-05")).contains("value=\"2026-03-05\"");
    assertThat(page("/runs?before=2026-03-04T10:00:00Z")).contains("value=\"2026-03-05\"");
  }

  @Test
  void aTableIsFoundByItsFullNameOnEitherSideAndByItsDataset() {
    source(
        "CREATE TABLE a(id INT)",
        "CREATE TABLE t_001(id INT)",
        "CREATE TABLE x_" + id + "(id INT)");
    configure();
    run();

    for (String search :
        List.of(
            "MY_DB.%s.T_001",
            "my_db.%s.t_0", "%%22MY_DB%%22.%s.%%22T_001%%22", "project.%s.T_001")) {
      assertThat(listed("?table=" + search.formatted(id))).containsExactly("T_001");
    }
    assertThat(listed("?table=" + id))
        .containsExactly("X_" + id.toUpperCase(Locale.ROOT), "A", "T_001");
    assertThat(listed("?table=MY_DB." + id + ".T_002")).isEmpty();
  }

  @Test
  void theLatestRunsSayWhyACopyWasFullAndThatATableWasRepaired() {
    start("write_mode", "MIRROR");
    destination("UPDATE DS.T SET V = 'x' WHERE TRUE");
    run("action", "verify", "repair", true);

    assertThat(page(""))
        .containsSubsequence(
            "Latest runs",
            "1 of 1 table compared, 1 copied again",
            "found to differ",
            "Full copy of T: its first run");
  }

  @Test
  void eachStatementToPasteStandsAlone() {
    start();
    source("DROP TABLE t");
    run();
    advance(Duration.ofMinutes(11));
    call().failed("T", "SOURCE_MISSING");

    List<String> commands = all("<code class=\"command\">([^<]*)", page("/tables/T"));

    assertThat(commands).endsWith("snowmelt forget " + id + " --tables T").hasSize(5);
    assertThat(commands.subList(0, 4))
        .allMatch(line -> line.matches("(GRANT|SHOW) (&#?\\w+;|[^;])+;"));
  }

  @Test
  void noDirectionMarkReachesAPage() {
    String marks = "\u061C\u200E\u200F\u202A\u202B\u202C\u202D\u202E\u2066\u2067\u2068\u2069";
    source("CREATE TABLE \"a" + marks + "\"(id INT) CHANGE_TRACKING = TRUE");
    configure();
    run();
    source("ALTER TABLE \"a" + marks + "\" ADD COLUMN \"b\u202E\" INT");
    String runId = call().is(500).body().path("runId").asText();
    String name = URLEncoder.encode("a" + marks, StandardCharsets.UTF_8);

    for (String path :
        List.of("", "?table=" + name, "/runs", "/runs/" + runId, "/tables/" + name)) {
      assertThat(page(path)).contains("a[U+061C][U+200E]").doesNotContainPattern("[" + marks + "]");
    }
    assertThat(listed("?table=" + name)).hasSize(1);
  }

  @Test
  void lastMonthsCostliestTableIsRankedEvenIfItIsNowTheCheapest() {
    IntStream.range(0, 11).forEach(n -> source("CREATE TABLE a" + n + " AS SELECT 1 id"));
    start();
    spent("T", Map.of((long) Ledger.dayOf(sandbox.clock().now()).getDayOfMonth(), 500.0));
    IntStream.range(0, 11).forEach(n -> spent("A" + n, Map.of(0L, n + 1.0)));

    String ranking = StringUtils.substringAfter(page(""), "cost the most");

    assertThat(all("<a class=\"name\"[^>]*>([^<]*)", ranking))
        .hasSize(11)
        .startsWith("A10")
        .endsWith("A1", "T");
    assertThat(ranking).contains("$500.00");
  }
}
