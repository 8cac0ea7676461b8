package dev.snowmelt.cost;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.snowmelt.Answer;
import dev.snowmelt.Scenario;
import dev.snowmelt.config.Call;
import dev.snowmelt.sandbox.core.Json;
import dev.snowmelt.spi.StateStore;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.state.usage.Ledger;
import dev.snowmelt.state.usage.Rates;
import java.time.Duration;
import java.time.Instant;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the status says that a transfer has cost. */
@Tag("slow")
class UsageTest extends Scenario {
  private Answer status() {
    return new Answer(200, Json.parse(request("GET", "/transfers/" + id, "", Map.of()).body()));
  }

  private long billed(String month) {
    Answer status = status();
    long ofTable = status.table("T").path(month).path("bytesBilled").asLong();
    assertThat(status.body().path(month).path("bytesBilled").asLong()).isEqualTo(ofTable);
    return ofTable;
  }

  private long billedBy(Answer answer) {
    long billed = answer.table("T").path("bytesBilled").asLong();
    assertThat(billed).isPositive();
    return billed;
  }

  @Test
  void aMonthHoldsItsRunsAndVerificationsAndThenBecomesLastMonth() {
    start("write_mode", "UPSERT", "prices", Map.of("bigquery_tib", 1024, "credit", 60));
    long expected = billed("monthToDate");
    source("UPDATE t SET v = 'x'");
    expected += billedBy(run()) + billedBy(run("action", "verify"));
    run();

    assertThat(billed("monthToDate")).isEqualTo(expected);
    JsonNode bill = status().body().path("monthToDate");
    assertThat(bill.path("bigqueryDollars").asDouble())
        .isCloseTo(expected / (double) (1 << 30), within(1e-6));
    assertThat(bill.path("warehouseDollars").asDouble())
        .as("a minute for each call but the idle one, at 1.35 credits an hour")
        .isEqualTo(4.05);

    Instant now = sandbox.clock().now();
    advance(
        Duration.between(
            now,
            YearMonth.from(Ledger.dayOf(now)).plusMonths(1).atDay(2).atStartOfDay(ZoneOffset.UTC)));
    assertThat(List.of(billed("monthToDate"), billed("lastMonth"))).containsExactly(0L, expected);
  }

  @Test
  void neitherNewPricesNorABrokenFileNorForgetChangeThePast() {
    start("write_mode", "UPSERT", "prices", Map.of("bigquery_tib", 1024, "credit", 60));
    JsonNode before = status().body().path("monthToDate");

    configure("write_mode", "UPSERT");
    assertThat(status().body().path("monthToDate")).isEqualTo(before);
    run("action", "forget", "tables", List.of("T"));
    assertThat(status().body().path("monthToDate")).isEqualTo(before);
    configure("write_mod", "UPSERT");
    assertThat(status().body().path("monthToDate")).isEqualTo(before);
  }

  @Test
  void anUnloadIsChargedEvenIfItsBatchFails() {
    start("write_mode", "UPSERT");
    long before = status().table("T").at("/monthToDate/bytesUnloaded").asLong();
    source("INSERT INTO t VALUES (1, 'twin')");
    long unloaded = call().failed("T", "DUPLICATE_KEY").path("bytesUnloaded").asLong();

    assertThat(unloaded).isPositive();
    JsonNode days =
        Json.parse(request("GET", "/transfers/" + id + "/tables/T", "", Map.of()).body())
            .path("usage");
    assertThat(days.findValues("bytesUnloaded").stream().mapToLong(JsonNode::asLong).sum())
        .isEqualTo(before + unloaded);
  }

  @Test
  void anIdleViewCostsTheWarehouseOnlyIfTheResultCacheCannotAnswer() {
    source(
        "CREATE TABLE t AS SELECT 1 id",
        "CREATE VIEW plain AS SELECT * FROM t",
        "CREATE VIEW clock AS SELECT * FROM t WHERE CURRENT_TIMESTAMP() > '2000-01-01'::TIMESTAMP_LTZ");
    configure("write_mode", "MIRROR");
    run();
    ToLongFunction<String> secondsFor =
        view -> {
          long before = status().body().at("/monthToDate/warehouseSeconds").asLong();
          run("tables", List.of(view));
          return status().body().at("/monthToDate/warehouseSeconds").asLong() - before;
        };

    assertThat(secondsFor.applyAsLong("PLAIN")).isZero();
    assertThat(secondsFor.applyAsLong("CLOCK")).isGreaterThanOrEqualTo(60);
  }

  @ParameterizedTest
  @CsvSource({
    "30, 5, 900, 60",
    "30, 100, 900, 130",
    "3600, 5, 900, 900",
    "3600, 5, 86400, 3605",
    "0, 5, 86400, 86400"
  })
  void aWarehouseIsNeverAwakeForLongerThanThereIsTime(
      int autoSuspend, int busy, int sinceLastWork, int awake) {
    assertThat(
            new Rates(0, 1, autoSuspend)
                .secondsAwake(Duration.ofSeconds(busy), Duration.ofSeconds(sinceLastWork)))
        .isEqualTo(awake);
  }

  @Test
  void aBillThatBigQueryHidesIsUnknown() {
    start("write_mode", "UPSERT");
    destination(
        "CREATE ROW ACCESS POLICY everything ON DS.T GRANT TO ('allAuthenticatedUsers') FILTER USING (TRUE)");
    source("UPDATE t SET v = 'x'");

    assertThat(run().table("T").has("bytesBilled")).isFalse();
    assertThat(status().body().findValuesAsText("billedUnknown"))
        .hasSizeGreaterThan(2)
        .contains("true");
    assertThat(status().table("T").at("/monthToDate/billedUnknown").asBoolean()).isTrue();
  }

  @Test
  void aCallThatDiedIsListedAndCountedOnce() {
    start("write_mode", "UPSERT");
    long billed = billed("monthToDate");
    String runId = status().body().at("/runs/0/runId").asText();
    StateStore store = stack.wiring().services().stateStore();
    StateStore.StoredTransfer stored = store.transfer(id);
    var call =
        new TransferState.ActiveCall(runId, Call.Action.RUN, stored.now(), stored.now(), Set.of());
    store.saveTransfer(
        id,
        stored.state().withCalls(List.of(call)).withLedger(Ledger.EMPTY),
        stored.revision(),
        List.of());
    sandbox.firestore().wipe("snowmelt_transfers/" + id + "/runs/");
    advance(TransferState.LEASE);

    for (int later = 0; later < 3; later++) {
      Answer status = status();
      assertThat(status.body().path("runs")).hasSize(1 + later);
      JsonNode dead = status.body().path("runs").get(later);
      assertThat(dead.at("/error/message").asText()).contains("died");
      assertThat(
              request("GET", "/transfers/" + id + "/runs", "", Map.of("Accept", "text/html"))
                  .body())
          .containsOnlyOnce("health died");
      assertThat(List.of(dead.path("rows").asLong(), dead.path("bytesBilled").asLong()))
          .containsExactly(2L, billed);
      assertThat(billed("monthToDate")).isEqualTo(billed);
      run();
    }
    assertThat(stack.log())
        .filteredOn(line -> line.contains("run_died") && line.contains(runId))
        .hasSize(1);
  }
}
