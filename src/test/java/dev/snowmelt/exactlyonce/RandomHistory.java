package dev.snowmelt.exactlyonce;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.snowmelt.config.Call;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.config.TransferFiles;
import dev.snowmelt.error.ErrorCode;
import dev.snowmelt.exactlyonce.AnswerChecker.Caller;
import dev.snowmelt.exactlyonce.Backend.DestinationEdit;
import dev.snowmelt.exactlyonce.Backend.ServiceFault;
import dev.snowmelt.exactlyonce.RequestGate.Timing;
import dev.snowmelt.report.RunState;
import dev.snowmelt.state.TransferState;
import dev.snowmelt.table.Partitioning;
import dev.snowmelt.table.WriteMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * One random sequence of edits, faults and calls. The destinations are checked after every step.
 */
final class RandomHistory {
  private static final int STEPS = 60;
  private static final List<String> TABLES = List.of("T", "U");
  private static final TransferFiles INVALID_FILES = MemoryBackend.files("{}", "{}");
  private static final int MOST_STALLED = 3;

  /**
   * Each call sends one query or job. That is enough for two batches, a repair and a restart of
   * each table.
   */
  private static final int MOST_SHORT_CALLS = 20 * TABLES.size();

  private static final List<WriteMode> MODES =
      Stream.concat(
              Stream.of(WriteMode.APPEND, WriteMode.SOFT_DELETE), Stream.of(WriteMode.values()))
          .toList();
  private static final List<List<String>> KEYS =
      List.of(
          List.of(Row.KEY),
          List.of("V"),
          List.of(Row.KEY, "V"),
          List.of(Row.KEY, Row.DAY),
          List.of());
  private static final List<RandomSourceEdits.Kind> SOURCES =
      Stream.concat(
              Collections.nCopies(7, RandomSourceEdits.Kind.TRACKED).stream(),
              Stream.of(RandomSourceEdits.Kind.values()))
          .toList();
  private static final List<Duration> JUMPS =
      Stream.of("PT3S", "PT3M", "PT3M", "PT3M", "PT15M", "PT7H", "PT7H", "PT25H", "P4D")
          .map(Duration::parse)
          .toList();

  /**
   * Half of all interruptions aim at the requests around which the order of events matters most.
   */
  private static final List<String> AIMS =
      List.of("send (unload|fingerprint)", "send apply", "send apply", "STORAGE");

  /** By seed. No wait can meet the first budget, and waits of an hour or two meet the second. */
  private static final List<Integer> BUDGETS = List.of(0, 1, 0, 0, 40, 0, 0);

  private final Backend backend;
  private final long seed;
  private final Random random;
  private final ModelledTransfer transfer;
  private final AnswerChecker answers;
  private final RandomCalls calls;
  private final Map<ModelledTable, RandomSourceEdits> sources = new LinkedHashMap<>();
  private final boolean hasView;
  private final List<String> log = new ArrayList<>();
  private final Multiset<String> counts = HashMultiset.create();

  // Each history leaves some things out, or full copies would crowd out the increments.
  private final List<ServiceFault> faults;
  private final List<Duration> jumps;
  private final int ddlPercent;
  private final boolean editsDestination;
  private final boolean changesLayout;

  RandomHistory(Backend backend, long seed) {
    this.backend = backend;
    this.seed = seed;
    random = new Random(new SplittableRandom(seed).nextLong());
    faults = Stream.of(ServiceFault.values()).filter(fault -> random.nextInt(3) == 0).toList();
    jumps = JUMPS.subList(0, random.nextBoolean() ? 4 : JUMPS.size());
    ddlPercent = any(List.of(0, 2, 5, 15));
    editsDestination = random.nextInt(3) == 0;
    changesLayout = random.nextInt(3) == 0;
    List<RandomSourceEdits.Kind> kinds = TABLES.stream().map(name -> any(SOURCES)).toList();
    hasView = kinds.contains(RandomSourceEdits.Kind.VIEW);
    transfer = new ModelledTransfer(backend, settings());
    answers = new AnswerChecker(transfer);
    calls = new RandomCalls(transfer, random);
    for (ModelledTable table : transfer.tables()) {
      RandomSourceEdits.Kind kind = kinds.get(sources.size());
      note("source: " + kind, table);
      sources.put(
          table,
          new RandomSourceEdits(
              table,
              answers::quiet,
              random,
              kind,
              (event, what) ->
                  note(
                      event,
                      "%s at moment %s: %s".formatted(table, table.model().latest(), what))));
    }
  }

  /** Plays it, and counts what happened by kind. */
  Multiset<String> play() {
    try {
      log.add(transfer.settings().toString());
      insertIntoAll();
      for (int i = 0; i < STEPS; i++) {
        step();
        transfer.inspect();
      }
      counts.add("steps", STEPS);
      finish();
      return counts;
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "Seed %s: %s\n%s".formatted(seed, e.getMessage(), String.join("\n", log)), e);
    } finally {
      answers.stalled().forEach(caller -> caller.instance.kill());
    }
  }

  private void step() {
    int roll = random.nextInt(100);
    ModelledTable table = any(transfer.tables());
    RandomSourceEdits source = sources.get(table);
    if (roll < 28) {
      if (answers.leaseMayBeHeld() && random.nextInt(4) > 0) {
        jump(TransferState.LEASE.plusSeconds(1));
      }
      call();
    } else if (roll < 30) {
      leaveToResume();
    } else if (roll < 42 && !answers.stalled().isEmpty()) {
      proceed(any(answers.stalled()), interruption(12));
    } else if (roll >= 42 && roll < 47) {
      jump(any(jumps));
    } else if (roll >= 47 && roll < 53 && !faults.isEmpty()) {
      ServiceFault fault = any(faults);
      answers.inject(fault);
      note("faults", fault);
    } else if (roll == 53 && !source.dropped() && needsKey()) {
      backOff(source);
    } else if (roll == 54) {
      transfer.configure(settings());
      note("configuration edits", transfer.settings());
    } else if (roll > 54 && roll < 61 && editsDestination && backend.named(table.name())) {
      editDestination(table, any(List.of(DestinationEdit.values())));
    } else if (roll >= 61 && roll < 64 && marksRows()) {
      transfer.configure(transfer.settings().withKey(any(KEYS)));
      note("key changes", transfer.settings().key());
    } else if (roll >= 64
        && roll < 70
        && answers.quiet()
        && table.checker().holdsMarks()
        && backend.named(table.name())) {
      addToMarkedTable(table);
    } else if (roll >= 70 && roll < 73 && changesLayout) {
      changeLayout();
    } else if (source.dropped()) {
      source.bringBack();
    } else if (roll >= 73 && roll < 79 && transfer.settings().budget() > 0) {
      scheduledRuns(source);
    } else if (roll >= 100 - ddlPercent) {
      source.define();
    } else {
      source.changeRows();
    }
  }

  /** A request runs out of time early, a resume takes it over, and its caller comes back late. */
  private void leaveToResume() {
    Call call = calls.newRequest();
    proceed(
        begin(call),
        new Interruption(Interruption.Kind.TIME_OUT, 2 + random.nextInt(4), Timing.AFTER));
    complete(transfer.call(Call.Action.RESUME));
    if (call.requestId() != null) {
      complete(transfer.run());
      complete(call);
    }
  }

  /** The schema file asks for other partitions, and a call for the copy that swaps the tables. */
  private void changeLayout() {
    transfer.configure(transfer.settings().withOtherPartitions());
    note("layout changes", transfer.settings().unit());
    jump(TransferState.LEASE.plusSeconds(1));
    proceed(begin(transfer.full(null)), interruption(backend.requestsPerTable() * TABLES.size()));
  }

  /** Only plain runs wait, and hours must pass between them for a wait to reach its limit. */
  private void scheduledRuns(RandomSourceEdits source) {
    for (int runs = 0; runs < 4 && !source.dropped(); runs++) {
      source.changeRows();
      jump(Duration.ofMinutes(any(List.of(15, 15, 240, 400))));
      proceed(begin(transfer.run()), interruption(backend.requestsPerTable() * TABLES.size()));
    }
  }

  /** A table fails often enough to back off, and is then asked for. */
  private void backOff(RandomSourceEdits source) {
    source.insertTwin();
    jump(TransferState.LEASE.plusSeconds(1));
    for (int failures = 0; failures < 3; failures++) {
      complete(transfer.run());
    }
    leaveToResume();
    if (random.nextBoolean()) {
      source.removeTwins();
    }
  }

  private boolean needsKey() {
    return transfer.settings().writeMode().keyUse().unique();
  }

  private boolean marksRows() {
    return transfer.settings().writeMode() == WriteMode.SOFT_DELETE;
  }

  private void addToMarkedTable(ModelledTable table) {
    String key = any(List.copyOf(backend.destination(table.name()).orElseThrow())).key();
    String value = "user" + table.fresh();
    if (random.nextBoolean()) {
      table.checker().addToMarkedTable(() -> backend.addNote(table.name(), key, value));
      note("users' columns", table + " " + key);
    } else {
      table.checker().addToMarkedTable(() -> backend.addMarkedRow(table.name(), key, value));
      note("foreign marked rows", table + " " + key);
    }
  }

  private void renameKey() {
    TransferSettings settings = transfer.settings();
    transfer.configure(settings.withRenamedKey());
    note("renamed keys", Row.KEY);
    assertThat(complete(transfer.full(null)).codes())
        .containsOnly(ErrorCode.DESTINATION_INCOMPATIBLE);
    transfer.requireCurrent();
    transfer.configure(settings);
    succeed(transfer.run());
  }

  /** A view declares no key, so it needs the schema file. */
  private TransferSettings settings() {
    return new TransferSettings(
        TABLES,
        BUDGETS.get(Math.floorMod(seed, BUDGETS.size())),
        any(MODES),
        any(List.of(Transfer.OnSchemaChange.values())),
        any(List.of(64, 512)),
        random.nextInt(3) > 0 || hasView,
        random.nextInt(3) == 0,
        List.of(Row.KEY),
        false,
        Partitioning.Unit.DAY);
  }

  private void insertIntoAll() {
    transfer.tables().forEach(ModelledTable::insert);
  }

  private void jump(Duration time) {
    answers.advance(time);
    sources.values().forEach(source -> source.timePassed(time));
    note("clock jumps", time);
  }

  private void editDestination(ModelledTable table, DestinationEdit edit) {
    if (!table.checker().rows().isEmpty()) {
      String key = any(table.checker().rows()).key();
      table.editDestination(edit, key, !answers.stalled().isEmpty());
      note("destination edits", table + " " + edit + " " + key);
    }
  }

  private void call() {
    proceed(
        begin(calls.next(), random.nextInt(30) == 0 ? INVALID_FILES : transfer.files()),
        interruption(backend.requestsPerTable() * TABLES.size()));
  }

  private Caller begin(Call call) {
    return begin(call, transfer.files());
  }

  private Caller begin(Call call, TransferFiles files) {
    note("calls: " + call.action(), Request.describe(call) + " within " + call.budget());
    return answers.begin(call, files);
  }

  private Interruption interruption(int horizon) {
    int roll = random.nextInt(20);
    if (roll < 7 || (roll < 14 && answers.stalled().size() >= MOST_STALLED)) {
      return Interruption.NONE;
    }
    if (roll < 9) {
      return new Interruption(
          Interruption.Kind.LONG_WAIT, Interruption.SENDING, 1 + random.nextInt(4), Timing.AFTER);
    }
    Interruption.Kind kind =
        roll < 14
            ? Interruption.Kind.STALL
            : any(
                List.of(
                    Interruption.Kind.CRASH, Interruption.Kind.FAIL, Interruption.Kind.TIME_OUT));
    Timing timing = any(List.of(Timing.values()));
    return random.nextBoolean()
        ? new Interruption(kind, any(AIMS), 1 + random.nextInt(2), timing)
        : new Interruption(kind, 1 + random.nextInt(horizon), timing);
  }

  @CanIgnoreReturnValue
  private Optional<Answer> proceed(Caller caller, Interruption interruption) {
    log.add("  " + Request.describe(caller.call) + " proceeds, " + interruption);
    Optional<Answer> reply;
    try {
      reply = answers.proceed(caller, interruption);
    } finally {
      caller
          .instance
          .interruptedAt()
          .ifPresent(request -> note("interruptions: " + interruption.kind(), request));
      caller.instance.reply().map(Answer::of).ifPresent(answer -> count(caller, answer));
    }
    RandomSourceEdits source = sources.get(any(transfer.tables()));
    if (caller.instance.stalled() && !source.dropped() && random.nextInt(30) < ddlPercent) {
      source.define();
    }
    if (caller.instance.stalled() && interruption.kind() == Interruption.Kind.LONG_WAIT) {
      counts.add("calls beside a waiting one");
      call();
    }
    return reply;
  }

  private void count(Caller caller, Answer answer) {
    log.add("  " + answer.summary());
    if (answer.refused()) {
      counts.add("refused: " + answer.error().orElseThrow());
    } else if (!answer.runId().equals(caller.instance.runId())) {
      counts.add("outcomes repeated");
    } else {
      transfer.tables().forEach(table -> count(answer.table(table), answer.backingOff(table)));
    }
  }

  private void count(JsonNode table, boolean backingOff) {
    if (table.has("rows")) {
      String kept =
          table.at("/partitions/kept").asInt() == 0
              ? ""
              : table.at("/partitions/replaced").asInt() == 0 ? ", skipped" : ", some partitions";
      note(
          "committed: " + table.path("mode").asText() + kept,
          table.path("table") + " " + table.path("reason"));
    }
    if (table.has("verification")) {
      counts.add("verified: " + table.at("/verification/verdict").asText());
    }
    counts.add("tables waiting", table.path("mode").asText().equals("PACED") ? 1 : 0);
    counts.add("tables backing off", backingOff ? 1 : 0);
  }

  /**
   * With the faults over and the source mended, the transfer catches up and cleans up by itself.
   */
  private void finish() {
    while (!answers.stalled().isEmpty()) {
      proceed(any(answers.stalled()), Interruption.NONE);
    }
    log.add("no more faults");
    backend.stopFaults();
    transfer.configure(transfer.settings().withoutBudget());
    for (RandomSourceEdits source : sources.values()) {
      if (source.dropped()) {
        source.bringBack();
      }
      if (needsKey()) {
        source.removeTwins();
      }
    }
    jump(Duration.ofHours(1)); // Longer than a lease or any job.
    repeatShortCalls(calls.newRequest());
    repeatShortCalls(transfer.call(Call.Action.RESUME));
    catchUp();
    if (marksRows()) {
      transfer.tables().forEach(this::addToMarkedTable);
      sources.values().forEach(RandomSourceEdits::changeRows);
      sources.values().forEach(RandomSourceEdits::removeTwins);
      catchUp();
      renameKey();
    }
    ModelledTable damaged = any(transfer.tables());
    if (transfer.settings().writeMode() != WriteMode.APPEND
        && damaged.checker().stored().orElseThrow().synced().watermark().exact()) {
      findDamage(damaged);
    }
    jump(Duration.ofHours(25));
    succeed(transfer.run());
    assertThat(backend.leftovers()).isEmpty();
    Caller idle = begin(transfer.call(Call.Action.RESUME));
    assertThat(proceed(idle, Interruption.NONE).orElseThrow().state())
        .isEqualTo(RunState.SUCCEEDED);
    assertThat(idle.instance.contactedOnlyFirestore()).as("an idle resume does no work").isTrue();
  }

  /**
   * Repeating a call ends, even if no call has time for a whole batch and the source keeps
   * changing.
   */
  private void repeatShortCalls(Call call) {
    var cutOff =
        new Interruption(Interruption.Kind.TIME_OUT, Interruption.SENDING, 1, Timing.AFTER);
    for (int made = 1; ; made++) {
      Answer answer = proceed(begin(call), cutOff).orElseThrow();
      if (answer.state() != RunState.RUNNING) {
        return;
      }
      assertThat(made).as("calls that answered 202").isLessThan(MOST_SHORT_CALLS);
      // A plain run also moves served tables. With one thread and no queue, those would starve the
      // rest.
      boolean plainRun = call.action() == Call.Action.RUN && call.requestId() == null;
      transfer.tables().stream()
          .filter(table -> !plainRun || !answer.served(table))
          .forEach(ModelledTable::insert);
      jump(Duration.ofSeconds(10));
    }
  }

  private void catchUp() {
    insertIntoAll();
    Answer answer = callAfterLongestBackOff();
    if (answer.state() == RunState.FAILED) {
      answer = callAfterLongestBackOff(); // The first may have reported an old batch's failure.
    }
    if (answer.codes().contains(ErrorCode.SCHEMA_CHANGED)
        || transfer.tables().stream().anyMatch(table -> table.checker().editedByOthers())) {
      answer = complete(transfer.full(null));
    }
    assertThat(answer.state()).as("%s", answer).isEqualTo(RunState.SUCCEEDED);
    transfer.requireCurrent();
  }

  private Answer callAfterLongestBackOff() {
    jump(Duration.ofHours(6).plusMinutes(1));
    return complete(transfer.run());
  }

  @CanIgnoreReturnValue
  private Answer complete(Call call) {
    return proceed(begin(call), Interruption.NONE).orElseThrow();
  }

  @CanIgnoreReturnValue
  private Answer succeed(Call call) {
    Answer answer = complete(call);
    assertThat(answer.state()).as("%s", answer).isEqualTo(RunState.SUCCEEDED);
    transfer.requireCurrent();
    return answer;
  }

  private void findDamage(ModelledTable table) {
    editDestination(table, DestinationEdit.DELETE_KEY);
    Answer answer = succeed(transfer.call(Call.Action.VERIFY));
    assertThat(answer.differs(table)).as("%s", answer).isTrue();
    counts.add("damage found and repaired");
  }

  private void note(String kind, Object what) {
    counts.add(kind);
    log.add(transfer.tick() + " " + kind + ": " + what);
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
