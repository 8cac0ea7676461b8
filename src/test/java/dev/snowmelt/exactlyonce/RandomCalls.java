package dev.snowmelt.exactlyonce;

import com.google.common.collect.Iterables;
import dev.snowmelt.config.Call;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Chooses the calls of a history, good and bad. */
final class RandomCalls {
  /** Too short for the wait before a batch; enough for a few polls; enough for most jobs. */
  private static final List<Duration> SHORT_BUDGETS =
      Stream.of(8, 8, 14, 200).map(Duration::ofSeconds).toList();

  private final ModelledTransfer transfer;
  private final Random random;
  private final boolean forgets;
  private final int fullPercent;
  private final List<Call> withIds = new ArrayList<>();

  RandomCalls(ModelledTransfer transfer, Random random) {
    this.transfer = transfer;
    this.random = random;
    forgets = random.nextInt(3) == 0;
    fullPercent = any(List.of(0, 10, 30));
  }

  /** A new request, or the repeat of an id. */
  Call next() {
    int roll = random.nextInt(12);
    Call call =
        roll > 2 || withIds.isEmpty()
            ? newRequest()
            : roll == 0 ? any(withIds) : Iterables.getLast(withIds);
    Duration budget = random.nextInt(call.full() ? 3 : 6) == 0 ? any(SHORT_BUDGETS) : call.budget();
    return new Call(
        call.transfer(),
        call.action(),
        call.tables(),
        call.full(),
        call.repair(),
        budget,
        call.requestId());
  }

  Call newRequest() {
    Call.Action action =
        switch (random.nextInt(12)) {
          case 0, 1 -> Call.Action.RESUME;
          case 2 -> Call.Action.VERIFY;
          case 3, 4, 5 -> forgets ? Call.Action.FORGET : Call.Action.RUN;
          default -> Call.Action.RUN;
        };
    boolean named =
        action == Call.Action.FORGET || (action != Call.Action.RESUME && random.nextInt(3) == 0);
    var call =
        new Call(
            transfer.backend().transferId(),
            action,
            named ? names() : List.of(),
            action == Call.Action.RUN && random.nextInt(100) < fullPercent,
            action == Call.Action.VERIFY && random.nextInt(4) > 0,
            ModelledTransfer.BUDGET,
            random.nextInt(5) < 2 ? String.valueOf(withIds.size()) : null);
    if (call.requestId() != null) {
      withIds.add(call);
    }
    return call;
  }

  private List<String> names() {
    List<String> all = transfer.settings().tables();
    return switch (random.nextInt(10)) {
      case 0 -> List.of(any(all), "UNKNOWN");
      case 1 -> all;
      default -> List.of(any(all));
    };
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
