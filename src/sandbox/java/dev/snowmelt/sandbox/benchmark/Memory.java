package dev.snowmelt.sandbox.benchmark;

import static dev.snowmelt.sandbox.benchmark.Figure.text;

import dev.snowmelt.sandbox.client.FunctionClient;
import dev.snowmelt.sandbox.client.Response;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** An instance that serves as many calls as it is deployed for, all with large fingerprints. */
final class Memory {
  static final int DEPLOYED_MEBIBYTES = 1024;
  static final int DEPLOYED_CONCURRENCY = 4;

  /** The middle 60% of a column's values are consecutive, and those in its two tails 11 apart. */
  private static final String LONG_TAILED =
      """
      CREATE TABLE db.public.long_tailed AS SELECT v AS a, v + 1 AS b, v + 2 AS c, v + 3 AS d, v + 4 AS e
      FROM (SELECT (n + 10 * (LEAST(n - %1$s, 0) + GREATEST(n - 4 * %1$s, 0)))::INT AS v
        FROM (SELECT SEQ8() AS n FROM TABLE(GENERATOR(ROWCOUNT => %2$s))))""";

  private Memory() {}

  /** The transfers read the same tables, which have no change tracking. */
  static List<Figure> measure(Rig rig) {
    int tables = rig.size().of(100, 1);
    int rows = rig.size().of(10_000, 2_000);
    List<String> transfers =
        IntStream.range(0, DEPLOYED_CONCURRENCY).mapToObj(n -> "memory" + n).toList();
    transfers.forEach(
        name -> rig.transfer(name, Map.of("schema", "MEMORY", "write_mode", "MIRROR")));
    rig.source(LONG_TAILED.formatted(rows / 5, rows), "CREATE SCHEMA db.memory");
    for (int n = 0; n < tables; n++) {
      rig.source("CREATE TABLE db.memory.t%s CLONE db.public.long_tailed".formatted(n));
    }

    rig.useInstanceOf(DEPLOYED_MEBIBYTES);
    FunctionClient client = rig.function().client();
    List<CompletableFuture<Long>> calls =
        transfers.stream()
            .map(
                name ->
                    CompletableFuture.supplyAsync(
                        () -> copy(client, name), call -> new Thread(call).start()))
            .toList();
    long copied = calls.stream().mapToLong(CompletableFuture::join).sum();
    long peak = rig.peakMebibytes();
    return List.of(
        Figure.judged(
            text(
                "%s calls at once, each of %s tables with five long-tailed range columns",
                transfers.size(), tables),
            "",
            text("%s tables copied; a peak of %s MiB", copied, peak),
            text("all; ≤ %,d MiB", DEPLOYED_MEBIBYTES),
            copied == (long) tables * transfers.size() && peak <= DEPLOYED_MEBIBYTES));
  }

  /** Gives how many tables were copied. A call that runs out of time is sent again. */
  private static long copy(FunctionClient client, String transfer) {
    Response response;
    do {
      response = client.run(transfer);
    } while (response.status() == 202);
    return response
        .json()
        .path("tables")
        .valueStream()
        .filter(table -> table.path("state").asText().equals("SUCCEEDED"))
        .count();
  }
}
