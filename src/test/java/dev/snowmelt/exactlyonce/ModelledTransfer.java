package dev.snowmelt.exactlyonce;

import dev.snowmelt.config.Call;
import dev.snowmelt.config.TransferFiles;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A transfer on a backend, with its tables and the calls that can be made of it. */
final class ModelledTransfer {
  static final Duration BUDGET = Duration.ofMinutes(25);

  private final Backend backend;
  private final List<ModelledTable> tables;
  private TransferSettings settings;
  private TransferFiles files;
  private int ticks;

  ModelledTransfer(Backend backend, TransferSettings first) {
    this.backend = backend;
    tables =
        first.tables().stream().map(name -> new ModelledTable(backend, name, this::tick)).toList();
    configure(first);
  }

  /** A number greater than all before. It puts in order the events that a clock cannot. */
  int tick() {
    return ++ticks;
  }

  Backend backend() {
    return backend;
  }

  List<ModelledTable> tables() {
    return tables;
  }

  ModelledTable table(String name) {
    return tables.get(settings.tables().indexOf(name));
  }

  TransferSettings settings() {
    return settings;
  }

  TransferFiles files() {
    return files;
  }

  void configure(TransferSettings next) {
    settings = next;
    files = backend.configure(next);
    tables.forEach(table -> table.checker().expect(next.writeMode()));
  }

  void inspect() {
    tables.forEach(table -> table.checker().inspect());
  }

  void requireCurrent() {
    tables.forEach(table -> table.checker().requireCurrent(settings.writeMode()));
  }

  Call run() {
    return call(Call.Action.RUN);
  }

  Call full(@Nullable String requestId) {
    return new Call(
        backend.transferId(), Call.Action.RUN, List.of(), true, false, BUDGET, requestId);
  }

  /** A verify also repairs. */
  Call call(Call.Action action, String... names) {
    return new Call(
        backend.transferId(),
        action,
        List.of(names),
        false,
        action == Call.Action.VERIFY,
        BUDGET,
        null);
  }
}
