package dev.snowmelt.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.snowmelt.cli.Terminal.Result;
import dev.snowmelt.cli.deploy.TransferFolder;
import dev.snowmelt.config.Transfer;
import dev.snowmelt.deploy.Worksheet;
import dev.snowmelt.sandbox.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InitCommandTest {
  private final Terminal terminal = new Terminal();
  private Path transfers;

  @BeforeEach
  void startIn(@TempDir Path dir) {
    terminal.directory = dir;
    transfers = dir.resolve("transfers");
  }

  @Test
  void itAsksForWhatIsMissingOrWrongAndNotForWhatTheFolderKnows() {
    terminal.typed = "my-erp\nhttps://a-b.snowflakecomputing.com\na-b\ndb\neurope-west1\n";
    assertThat(terminal.run("init", "--project=my-project").err()).contains("no valid --account");
    terminal.typed = "";
    assertThat(terminal.run("init", "crm", "--account=a-b", "--database=crm").status()).isZero();

    assertThat(TransferFolder.read(transfers).transfers())
        .extracting(t -> t.datasets().destination() + " " + t.stage().location())
        .containsExactly(
            "crm_{schema} gs://my-project-snowmelt-staging/crm/",
            "my_erp_{schema} gs://my-project-snowmelt-staging/my-erp/");
    assertThat(
            terminal.run("init", "hr", "--account=a-b", "--database=hr", "--project=another").err())
        .contains("have the project my-project");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "db\nDROP DATABASE prod;", "db\u2028DROP DATABASE prod;"})
  void withNoTerminalABadValueWritesNothing(String database) {
    assertThat(init(database).err()).contains("--database");
    assertThat(transfers).doesNotExist();
  }

  @Test
  void itNeverOverwrites() throws IOException {
    Files.writeString(Files.createDirectory(transfers).resolve("erp.sql"), "mine");

    assertThat(init("db").status()).isEqualTo(2);

    assertThat(transfers.toFile().list()).containsExactly("erp.sql");
    assertThat(transfers.resolve("erp.sql")).hasContent("mine");
  }

  @Test
  void aNameStaysTextInBothFiles(@TempDir Path dir) throws IOException {
    String name = "my-staging\"; DROP ROLE x; --'\\ $1 $$ %s";
    init(name);

    Transfer transfer = TransferFolder.read(transfers).transfers().get(0);
    assertThat(transfer.database().text()).isEqualTo(name);
    try (Sandbox sandbox = Sandbox.start(dir)) {
      var snowflake = sandbox.snowflakeClient();
      String database = transfer.database().sql();
      snowflake.execute(
          "CREATE DATABASE " + database, "CREATE TABLE " + database + ".public.t (id INT)");
      assertThat(Worksheet.run(snowflake, transfers.resolve("erp.sql")))
          .endsWith("ALTER TABLE " + database + ".\"PUBLIC\".\"T\" SET CHANGE_TRACKING = TRUE;");
    }
  }

  private Result init(String database) {
    return terminal.run(
        "init",
        "erp",
        "--account=a-b",
        "--database",
        database,
        "--project=my-project",
        "--region=europe-west1");
  }
}
