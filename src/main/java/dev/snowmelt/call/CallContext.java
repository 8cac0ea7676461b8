package dev.snowmelt.call;

import dev.snowmelt.config.Call;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.spi.Deadline;
import dev.snowmelt.spi.Destination;
import dev.snowmelt.spi.Platform;
import dev.snowmelt.spi.Services;
import dev.snowmelt.spi.Source;
import dev.snowmelt.spi.StateStore;
import java.util.List;
import java.util.function.Supplier;

/**
 * One call, and all that its parts share.
 *
 * @param transferIds lists the transfer files, which tells whether a table's owner still exists
 */
public record CallContext(
    Call call,
    Transfer transfer,
    Supplier<List<String>> transferIds,
    String runId,
    Services services,
    Destination.Session bigQuery,
    Deadline deadline,
    RunLog log) {
  public Platform platform() {
    return services.platform();
  }

  public StateStore stateStore() {
    return services.stateStore();
  }

  public Source.Session openSource() {
    return services.source().open(transfer, runId);
  }
}
