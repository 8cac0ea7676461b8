package dev.snowmelt.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Random histories. A failure gives its seed and its steps; {@code -Dmodel.seed} starts there. */
class ModelTest {
  private final Multiset<String> counts = ConcurrentHashMultiset.create();

  private static LongStream seeds(String property, int usualCount) {
    long first = Long.getLong("model.seed", 1);
    return LongStream.range(first, first + Integer.getInteger(property, usualCount));
  }

  @Test
  void inMemory() {
    var failures = new FailureCollector();
    seeds("model.histories", 300)
        .parallel()
        .forEach(seed -> failures.attempt(() -> play(new MemoryBackend(seed), seed)));
    show("In memory");
    failures.requireNone();
    if (counts.count("histories") >= 100) {
      assertThat(counts.count("tables waiting")).isGreaterThan(counts.count("histories") / 10);
    }
  }

  @Test
  @Tag("slow")
  void inTheSandbox(@TempDir Path folder) {
    ParallelSandboxes.run(
        folder,
        3,
        seeds("model.sandboxHistories", 3)
            .<Consumer<Backend>>mapToObj(seed -> backend -> play(backend, seed))
            .toList());
    show("In the sandbox");
  }

  @Test
  @Tag("slow")
  void aSeedReplaysExactlyAndTheHistoriesReachEveryKindOfEvent() {
    for (long seed = 1; seed <= 25; seed++) {
      Multiset<String> first = new RandomHistory(new MemoryBackend(seed), seed).play();
      assertThat(new RandomHistory(new MemoryBackend(seed), seed).play()).isEqualTo(first);
      counts.addAll(first);
    }
    assertThat(counts.elementSet())
        .contains(
            "committed: FULL",
            "committed: FULL, skipped",
            "committed: FULL, some partitions",
            "committed: INCREMENTAL",
            "outcomes repeated",
            "calls beside a waiting one",
            "calls: FORGET",
            "refused: BAD_REQUEST",
            "refused: INVALID_CONFIG",
            "tables backing off",
            "tables waiting",
            "destination edits",
            "key changes",
            "renamed keys",
            "users' columns",
            "foreign marked rows",
            "verified: EQUAL",
            "damage found and repaired")
        .containsAll(
            Stream.of(Interruption.Kind.values()).map(kind -> "interruptions: " + kind).toList());
  }

  private void play(Backend backend, long seed) {
    counts.addAll(new RandomHistory(backend, seed).play());
    counts.add("histories");
  }

  private void show(String where) {
    System.out.println(where + ": " + TreeMultiset.create(counts));
  }
}
