package dev.snowmelt.cli;

import dev.snowmelt.action.status.Statuses;
import dev.snowmelt.app.Application;
import dev.snowmelt.call.RunLog;
import dev.snowmelt.config.Call;
import dev.snowmelt.firestore.FirestoreStateStore;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Does the work in this process. */
record LocalEndpoint(Application application, RunLog log) implements Endpoint {
  @Override
  public Answer call(byte[] body) {
    return Answer.of(
        application.call(
            Call.parse(body), Application.Caller.PERSON, UUID.randomUUID().toString(), log));
  }

  @Override
  public Answer status(@Nullable String transfer) {
    return Answer.of(
        transfer == null
            ? Map.of("transfers", application.status(Statuses::all))
            : application
                .status(statuses -> statuses.one(transfer))
                .orElseThrow(() -> Application.unknown(transfer)));
  }

  @Override
  public Answer runs(String transfer, @Nullable Instant before) {
    return Answer.of(
        application
            .status(statuses -> statuses.runs(transfer, before, /* hideIdle= */ false))
            .orElseThrow(() -> Application.unknown(transfer)));
  }

  @Override
  public void close() {
    if (application.services().stateStore() instanceof FirestoreStateStore firestore) {
      firestore.close();
    }
  }
}
