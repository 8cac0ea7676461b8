package dev.snowmelt.snowflake;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.Scenario;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.config.TransferFiles;
import dev.snowmelt.storage.FolderConfigStore;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class SnowflakeTest extends Scenario {
  /** Signing in would contact the responders, so only what the driver is given is checked. */
  @Test
  void theDriverIsAskedToCheckRevocation() {
    configure();
    Transfer transfer =
        new TransferFiles(
                new FolderConfigStore(sandbox.transfers(), (path, most) -> Optional.empty()))
            .read(id)
            .orElseThrow();

    assertThat(new Snowflake(null).properties(transfer, "run"))
        .containsEntry("ocspFailOpen", "true")
        .doesNotContainKey("disableOCSPChecks");
  }
}
